import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.decomposition import PCA
from sklearn.manifold._locally_linear import barycenter_weights

from viewsphere.kernels.gram import KERNELS, Kernel, Samples, scale_gamma
from viewsphere.kernels.kpca import fit_subspace
from viewsphere.kernels.preimage import preimages
from viewsphere.kernels.subspace import RIDGE, reconstruct
from viewsphere.kernels.tuning import tune_subspace

ROWS = np.random.default_rng(0).random((30, 4))


def circle(count, noise=0.0, seed=0):
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False) + seed
    points = np.column_stack([np.cos(turns), np.sin(turns)])
    return points + np.random.default_rng(seed).normal(0, noise, points.shape)


@pytest.mark.parametrize("name", KERNELS)
def test_projections_follow_the_centred_kernel(name):
    kernel, new = Kernel(name, 0.2), ROWS[:5] + 0.1
    samples, centring = Samples.of(ROWS, kernel), np.eye(30) - 1 / 30
    values, vectors = np.linalg.eigh(centring @ samples.gram() @ centring)
    expected = (
        (samples.against(new) - samples.gram().mean(axis=0))
        @ centring
        @ vectors[:, :-4:-1]
        / values[:-4:-1] ** 0.5
    )
    np.testing.assert_allclose(
        np.abs(fit_subspace(ROWS, kernel, 3).project(new)), np.abs(expected), atol=1e-9
    )


@pytest.mark.parametrize("name", ["rbf", "exponential", "poly", "sigmoid"])
def test_the_scale_of_the_pixels_does_not_matter(name):
    small, large = (
        fit_subspace(x, Kernel(name, scale_gamma(x, name)), 3).project(x) for x in (ROWS, 255 * ROWS)
    )
    np.testing.assert_allclose(small, large, atol=1e-6)


@given(
    st.integers(1, 6),
    st.integers(1, 70),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from([None, 4]),
)
def test_duplicates_add_no_components(distinct, copies, dtype, components):
    rows = np.tile(ROWS[:distinct], (copies, 1)).astype(dtype)
    subspace = fit_subspace(rows, Kernel("rbf", 1.0), components)
    assert np.count_nonzero(subspace.axes.eigenvalues) == min(distinct - 1, components or distinct)
    np.testing.assert_allclose(subspace.project(rows), subspace.axes.scores(), atol=1e-3)
    assert np.isfinite(subspace.denoise(rows[:3])).all()


@pytest.mark.parametrize("name", ["rbf", "exponential", "poly", "linear"])
def test_all_components_bring_a_training_row_back(name):
    subspace = fit_subspace(ROWS, Kernel(name, 0.5))
    np.testing.assert_allclose(subspace.preimages(subspace.axes.scores()), ROWS, atol=1e-4)


def test_a_linear_preimage_is_pcas_reconstruction():
    pca = PCA(2).fit(ROWS)
    expected = pca.inverse_transform(pca.transform(ROWS))
    np.testing.assert_allclose(fit_subspace(ROWS, Kernel("linear"), 2).denoise(ROWS), expected, atol=1e-9)


@pytest.mark.parametrize("name", ["rbf", "poly"])
def test_an_optimiser_cannot_improve_on_a_preimage(name):
    kernel = Kernel(name, 0.1)
    weights = np.random.default_rng(1).normal(1 / 30, 0.05, (1, 30))

    def cost(point):
        gram = Samples.of(np.vstack([point, ROWS]), kernel).gram()
        return gram[0, 0] - 2 * gram[0, 1:] @ weights[0]

    found = preimages(Samples.of(ROWS, kernel), weights)[0]
    assert cost(found) <= minimize(cost, found).fun + 1e-7


def test_a_saturated_sigmoid_does_not_send_the_preimage_away():
    rows = np.random.default_rng(2).random((100, 40))
    restored = fit_subspace(rows, Kernel("sigmoid", scale_gamma(rows)), 10).denoise(rows)
    assert np.abs(restored - rows).mean() < np.abs(rows.mean(axis=0) - rows).mean()


def test_weights_that_cancel_do_not_divide_by_zero():
    samples = Samples.of(np.array([[-1.0], [1.0]]), Kernel("rbf", 2.0))
    found = preimages(samples, np.array([[-1.0, 1.0], [0.0, 0.0]]), starts=np.zeros((2, 1)))
    assert found[0, 0] == pytest.approx(1, abs=0.01)
    assert np.isfinite(found).all()


def test_a_restart_finds_the_heavier_side():
    samples = Samples.of(np.array([[-9.0], [0.0], [9.0]]), Kernel("rbf", 1.0))
    weights = np.array([[0.44, 0.1, 0.46]])
    assert preimages(samples, weights, restarts=0)[0, 0] == pytest.approx(0, abs=1e-3)
    assert preimages(samples, weights)[0, 0] == pytest.approx(9)


def test_tuning_for_noise_pulls_points_onto_their_curve():
    clean, noisy = circle(60), circle(200, 0.15, seed=1)
    subspace = tune_subspace(clean, noisy=circle(60, 0.15))[0].fit(clean)
    before, after = (np.abs(np.linalg.norm(x, axis=1) - 1).mean() for x in (noisy, subspace.denoise(noisy)))
    assert after < 0.3 * before


def test_tuning_keeps_what_is_given():
    assert {setting.gamma for setting in tune_subspace(ROWS, gamma=0.7)} == {0.7}
    assert {setting.components for setting in tune_subspace(ROWS, components=0.9)} == {0.9}


def test_neighbour_weights_agree_with_scikit_learn():
    (found,) = reconstruct(ROWS, ROWS, [6], without=np.arange(30))
    assert (found.indices != np.arange(30)[:, None]).all()
    np.testing.assert_allclose(found.weights, barycenter_weights(ROWS, ROWS, found.indices, reg=RIDGE / 6))
    np.testing.assert_allclose(found.blend(ROWS)[0], found.weights[0] @ ROWS[found.indices[0]])
