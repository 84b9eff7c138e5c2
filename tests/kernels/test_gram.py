import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import pairwise_kernels

from viewsphere.errors import ViewsphereError
from viewsphere.kernels.gram import KERNELS, Kernel, Samples, matern52, scale_gamma, squared_distances

FIRST, SECOND = np.random.default_rng(0).random((2, 9, 5))


def test_squared_distances_agree_with_scipy():
    np.testing.assert_allclose(squared_distances(FIRST, SECOND), cdist(FIRST, SECOND, "sqeuclidean"))
    assert not squared_distances(FIRST.astype(np.float32)).diagonal().any()


@pytest.mark.parametrize("name", ["rbf", "poly", "sigmoid", "linear"])
def test_kernels_agree_with_scikit_learn(name):
    expected = pairwise_kernels(FIRST, SECOND, name, filter_params=True, gamma=0.3, degree=2, coef0=0.5)
    np.testing.assert_allclose(Samples.of(SECOND, Kernel(name, 0.3, 2, 0.5)).against(FIRST), expected)


def test_the_exponential_kernel_has_no_square():
    rows = np.random.default_rng(0).random((600, 3))
    np.testing.assert_allclose(
        Samples.of(rows, Kernel("exponential", 0.3)).gram(), np.exp(-0.3 * cdist(rows, rows))
    )


def test_matern_agrees_with_scikit_learn():
    np.testing.assert_allclose(matern52(cdist(FIRST, SECOND)), Matern(nu=2.5)(FIRST, SECOND))


@pytest.mark.parametrize("name", sorted(set(KERNELS) - {"linear"}))
def test_gamma_from_the_data_undoes_its_scale(name):
    small, large = (
        Samples.of(rows, Kernel(name, scale_gamma(rows, name))).gram() for rows in (FIRST, 255 * FIRST)
    )
    np.testing.assert_allclose(small, large)


def test_an_unknown_kernel_is_refused():
    with pytest.raises(ViewsphereError, match="rbf"):
        Kernel("gaussian")
