import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm

from viewsphere.errors import ViewsphereError
from viewsphere.kernels import imed

sides = st.integers(1, 7)
sigmas = st.floats(0.3, 6)


def equation_4(height, width, sigma):
    places = np.array(list(itertools.product(range(height), range(width))))
    gaps = np.square(places[:, None] - places).sum(axis=2)
    return np.exp(-gaps / (2 * sigma**2)) / (2 * np.pi * sigma**2)


@given(sides, sides, st.sampled_from([1, 3]), sigmas)
def test_every_form_gives_the_dense_distance(height, width, channels, sigma):
    pair = np.random.default_rng(0).random((2, height, width, channels))
    difference = (pair[0] - pair[1]).reshape(-1, channels)
    expected = np.sqrt(np.einsum("ic,ij,jc", difference, equation_4(height, width, sigma), difference))
    assert imed.distance(*pair, sigma=sigma) == pytest.approx(expected)
    assert imed.pairwise_distances(pair, sigma=sigma)[0, 1] == pytest.approx(expected)
    assert imed.pairwise_distances(pair[:1], pair[1:], sigma=sigma)[0, 0] == pytest.approx(expected)
    for transform in (imed.standardize, imed.coefficients):
        assert np.linalg.norm(np.subtract(*transform(pair, sigma))) == pytest.approx(expected)


def test_both_forms_and_the_full_matrix_are_the_root_of_the_metric():
    pictures = np.random.default_rng(1).random((3, 5, 8))
    metric = equation_4(5, 8, 1.0)
    expected = (pictures.reshape(3, -1) @ sqrtm(metric)).reshape(pictures.shape)
    np.testing.assert_allclose(imed.standardize(pictures, 1.0), expected, atol=1e-10)
    np.testing.assert_allclose(imed.synthesize(imed.coefficients(pictures, 1.0), (5, 8), 1.0), expected)
    np.testing.assert_allclose(imed.dense_metric((5, 8), 1.0), metric)
    np.testing.assert_allclose(imed.dense_metric((5, 8), 1.0, root=True), sqrtm(metric), atol=1e-10)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int64, np.float16, np.float32, bool])
def test_any_dtype_gives_the_float_result(dtype):
    pictures = np.random.default_rng(2).integers(0, 256, (2, 6, 9, 3)).astype(dtype)
    exact = pictures.astype(float)
    np.testing.assert_allclose(imed.standardize(pictures, 1.5), imed.standardize(exact, 1.5), rtol=1e-5)
    assert imed.distance(*pictures, sigma=1.5) == pytest.approx(imed.distance(*exact, sigma=1.5))


@pytest.mark.parametrize("sigma", [0.5, 1, 2, 5, 20])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 3e-6), (np.float64, 1e-10)])
def test_the_short_cuts_on_large_pictures_lose_only_rounding(sigma, dtype, tolerance):
    pictures = np.random.default_rng(5).random((2, 100, 140, 2)).astype(dtype)
    down, across = imed.axis_root(100, sigma), imed.axis_root(140, sigma)
    np.testing.assert_allclose(down @ down, imed.axis_metric(100, sigma), atol=1e-12)
    expected = np.einsum("ij,njkc,lk->nilc", down, pictures, across, optimize=True)
    np.testing.assert_allclose(imed.standardize(pictures, sigma), expected, atol=tolerance)


def test_pictures_and_channels_do_not_mix():
    pictures = np.zeros((40, 48, 40, 3))
    pictures[30, :, :, 1] = 1
    touched = imed.standardize(pictures, 3.0).any(axis=(1, 2))
    assert np.argwhere(touched).tolist() == [[30, 1]]


def test_a_wide_blur_keeps_distances_in_few_coefficients():
    pair = np.random.default_rng(3).random((2, 128, 128))
    few = imed.coefficients(pair, 12.0, tolerance=0.01)
    assert few[0].size < 400
    assert np.linalg.norm(few[0] - few[1]) == pytest.approx(imed.distance(*pair, sigma=12.0), rel=1e-3)


def test_sigma_zero_is_euclidean():
    pictures = np.random.default_rng(4).random((2, 4, 5))
    np.testing.assert_allclose(imed.standardize(pictures, 0), pictures)


@pytest.mark.parametrize(
    "call",
    [
        lambda: imed.dense_metric((128, 128), 1.0),
        lambda: imed.standardize(np.zeros((4, 4)), 1.0),
        lambda: imed.standardize(np.zeros((1, 4, 4)), -1.0),
        lambda: imed.standardize(np.zeros((1, 1, imed.MAX_SIDE + 1)), 1.0),
        lambda: imed.distance(np.zeros((4, 4)), np.zeros((4, 1)), sigma=1.0),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(ViewsphereError):
        call()
