import doctest
import importlib

import numpy as np
import pandas as pd
import pytest
from sklearn import decomposition
from sklearn.base import clone
from sklearn.datasets import load_digits, make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from viewsphere.estimators import IMED, KernelPCA, KernelSubspaceMap, KernelSVC
from viewsphere.kernels.imed import dense_metric

DIGITS = load_digits()
X, Y = DIGITS.data[:500] / 16, DIGITS.target[:500]
NEW = DIGITS.data[500:700] / 16
SHARED_KERNELS = ["rbf", "poly", "sigmoid", "linear"]


@pytest.mark.parametrize("estimator", [IMED(), KernelPCA(), KernelSubspaceMap(), KernelSVC()], ids=repr)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) >= 40


@pytest.mark.parametrize("module", ["imed", "kpca", "subspace", "svc"])
def test_docstring_examples_run(module):
    results = doctest.testmod(importlib.import_module(f"viewsphere.estimators.{module}"))
    assert results.attempted and not results.failed


def test_imed_takes_stacks_flat_rows_and_signals():
    pictures = np.random.default_rng(0).random((4, 5, 7, 3))
    expected = np.einsum("ij,njc->nic", dense_metric((5, 7), 1.5, root=True), pictures.reshape(4, 35, 3))
    flat = IMED(1.5, image_shape=(5, 7, 3)).fit_transform(pictures.reshape(4, -1))
    np.testing.assert_allclose(flat, expected.reshape(4, -1))
    np.testing.assert_allclose(IMED(1.5).fit_transform(list(pictures)), flat)
    signals = pictures[:, 0, :, 0]
    np.testing.assert_allclose(
        IMED(1.5).fit_transform(signals), signals @ dense_metric((1, 7), 1.5, root=True)
    )


def test_imed_refuses_pictures_of_another_shape():
    with pytest.raises(ValueError, match="shape"):
        IMED().fit(np.zeros((2, 4, 6))).transform(np.zeros((2, 6, 4)))
    with pytest.raises(ValueError, match="shape"):
        IMED(image_shape=(5, 5)).fit(np.zeros((2, 24)))


@pytest.mark.parametrize("kernel", SHARED_KERNELS)
@pytest.mark.parametrize("components", [8, 55])
def test_kernel_pca_agrees_with_scikit_learn(kernel, components):
    theirs = decomposition.KernelPCA(components, kernel=kernel, gamma=0.02, eigen_solver="dense").fit(X)
    ours = KernelPCA(components, kernel=kernel, gamma=0.02).fit(X)
    np.testing.assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, atol=1e-8)
    np.testing.assert_allclose(ours.transform(NEW), theirs.transform(NEW), atol=1e-6)


def test_a_share_of_variance_counts_as_in_pca():
    assert KernelPCA(0.9, kernel="linear").fit(X).n_components_ == decomposition.PCA(0.9).fit(X).n_components_


def test_tuned_kernel_pca_brings_unseen_rows_back_better_than_a_poor_setting():
    tuned, poor = KernelPCA("auto", gamma="auto").fit(X[:100]), KernelPCA(4, gamma=1.0).fit(X[:100])
    assert np.square(tuned.denoise(NEW) - NEW).mean() < 0.2 * np.square(poor.denoise(NEW) - NEW).mean()


@pytest.mark.parametrize("kernel", SHARED_KERNELS)
@pytest.mark.parametrize("classes", [2, 10])
def test_kernel_svc_agrees_with_scikit_learn(kernel, classes):
    rows, names = X[classes > Y], np.char.add("digit ", Y[classes > Y].astype(str))
    theirs = SVC(C=3, kernel=kernel, gamma=0.02, coef0=1, tol=1e-3).fit(rows, names)
    ours = KernelSVC(3, kernel=kernel, gamma=0.02).fit(rows, names)
    assert np.mean(ours.predict(NEW) == theirs.predict(NEW)) >= 0.995
    assert np.mean(np.abs(ours.decision_function(NEW) - theirs.decision_function(NEW)) < 0.01) > 0.99


def test_kernel_svc_agrees_on_classes_of_very_different_sizes():
    rows, names = make_blobs([150, 150, 1, 2, 1, 3, 1], cluster_std=[9, 9, 1, 1, 1, 1, 1], random_state=0)
    ours = KernelSVC(10).fit(rows, names)
    assert len(ours.classifier_.duels.owners)
    np.testing.assert_allclose(
        ours.decision_function(rows), SVC(C=10).fit(rows, names).decision_function(rows), atol=0.01
    )


def test_kernel_svc_keeps_float64_where_float32_would_move_the_margins():
    rows, names = make_blobs(60, centers=2, cluster_std=4, random_state=0)
    assert KernelSVC().fit(rows, names).decision_function(rows).dtype == np.float32
    assert KernelSVC(1e6, gamma=1e-6).fit(rows, names).decision_function(rows).dtype == np.float64


def test_kernel_svc_checks_a_single_row_too():
    model = KernelSVC().fit(X, Y)
    assert [model.predict(row[None])[0] for row in NEW[:20]] == model.predict(NEW[:20]).tolist()
    with pytest.raises(ValueError, match="NaN"):
        model.predict(np.full((1, 64), np.nan))


def test_the_subspace_map_learns_an_output_of_many_dimensions():
    def curves(parameters, frequency):
        steps = np.linspace(0, 1, 50)
        return parameters[:, :1] * np.sin(frequency * steps + 3 * parameters[:, 1:])

    seen, unseen = np.random.default_rng(0).uniform(0.5, 1.5, (2, 80, 2))
    ours, nearest = (
        np.abs(
            model.fit(curves(seen, 4), curves(seen, 9) ** 3).predict(curves(unseen, 4))
            - curves(unseen, 9) ** 3
        )
        for model in (KernelSubspaceMap(), KNeighborsRegressor(3, weights="distance"))
    )
    assert ours.shape == (80, 50)
    assert ours.mean() < 0.3 * nearest.mean()


def test_a_pipeline_of_them_can_be_searched():
    pipeline = make_pipeline(IMED(), KernelPCA(20), KernelSVC(10))
    search = GridSearchCV(pipeline, {"imed__sigma": [0.5, 1.0], "kernelpca__n_components": [2, 0.8]}, cv=2)
    search.fit(DIGITS.images[:400], DIGITS.target[:400])
    assert search.best_params_["kernelpca__n_components"] == 0.8
    assert search.score(DIGITS.images[400:600], DIGITS.target[400:600]) > 0.8


def test_they_take_and_give_data_frames():
    frame = pd.DataFrame(X[:60], columns=DIGITS.feature_names)
    zeros = (Y[:60] == 0).astype(int)
    front = make_pipeline(IMED(image_shape=(8, 8)), KernelPCA(3)).set_output(transform="pandas")
    scores = front.fit_transform(frame)
    assert list(scores.columns) == ["kernelpca0", "kernelpca1", "kernelpca2"]
    assert list(front[0].transform(frame).columns) == DIGITS.feature_names
    assert front[1].inverse_transform(scores).shape == (60, 64)
    for last in (KernelSubspaceMap(), KernelSVC(100)):
        search = GridSearchCV(make_pipeline(clone(front), last), {"pipeline__imed__sigma": [1]}, cv=2)
        assert search.fit(frame, zeros).score(frame, zeros) > 0.8


@pytest.mark.parametrize(
    ("estimator", "word"),
    [
        (IMED(-1), "sigma"),
        (IMED("wide"), "sigma"),
        (KernelPCA(0), "n_components"),
        (KernelPCA(2.5), "n_components"),
        (KernelPCA(kernel="cosine"), "kernel"),
        (KernelPCA("auto", kernel="poly"), "rbf"),
        (KernelSubspaceMap(0), "n_neighbors"),
        (KernelSubspaceMap(output_gamma=-1), "output_gamma"),
        (KernelSVC(0), "C"),
        (KernelSVC(gamma="wide"), "gamma"),
    ],
    ids=repr,
)
def test_a_bad_parameter_is_named(estimator, word):
    with pytest.raises(ValueError, match=word):
        estimator.fit(X[:30], Y[:30])
