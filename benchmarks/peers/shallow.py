"""The classifiers and pose regressors that stand on the peers' features."""

from collections.abc import Callable

import cv2
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.decomposition import KernelPCA
from sklearn.dummy import DummyClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeCV
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from benchmarks.data import Pictures
from benchmarks.peers import dinov2
from benchmarks.scoring import Answers, Solver, score
from viewsphere.estimators import KernelSubspaceMap
from viewsphere.geometry.poses import direction_angles, directions


def thumbnails(images: np.ndarray) -> np.ndarray:
    """Rows of 16 x 16 RGB from 0 to 1."""
    return np.stack([cv2.resize(x, (16, 16), interpolation=cv2.INTER_AREA).ravel() for x in images]) / 255


def _gamma(rows: np.ndarray) -> float:
    return 1 / rows.var(axis=0).sum()


def grid_search(rows: np.ndarray, names: np.ndarray) -> GridSearchCV:
    """The recognition paper's pipeline, tuned over 3 x 3 settings by three-fold cross-validation."""
    grid = {"kernelpca__gamma": _gamma(rows) * np.array([0.01, 0.1, 1]), "svc__C": [1, 10, 100]}
    pipeline = make_pipeline(KernelPCA(23, kernel="rbf", random_state=0), SVC())
    return GridSearchCV(pipeline, grid, cv=3).fit(rows, names)


def _ridge(rows: np.ndarray, targets: np.ndarray) -> Pipeline:
    """RBF kernel ridge regression, tuned by leave-one-out. With every row as a landmark Nystroem is exact."""
    fits = [
        make_pipeline(
            Nystroem(gamma=gamma, n_components=len(rows), random_state=0), RidgeCV(np.logspace(-6, 0, 7))
        ).fit(rows, targets)
        for gamma in _gamma(rows) * np.array([0.01, 0.03, 0.1, 0.3, 1])
    ]
    return max(fits, key=lambda fit: fit[-1].best_score_)


def _subspace_map(rows: np.ndarray, targets: np.ndarray) -> KernelSubspaceMap:
    return KernelSubspaceMap().fit(rows, targets)


def _poses(
    regress: Callable, training: Pictures, known: np.ndarray, names: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Each row's pose by a regression of direction on the features of the object that it was named as."""
    poses = np.zeros((len(rows), 3))
    for name in np.unique(names):
        own, asked = training.objects == name, names == name
        regressor = regress(known[own].astype(float), directions(training.poses[own]))
        poses[asked, :2] = direction_angles(regressor.predict(rows[asked].astype(float)))
    return poses


def _classifier(fit: Callable, rows: np.ndarray, names: np.ndarray) -> BaseEstimator:
    return fit(rows, names) if len(set(names)) > 1 else DummyClassifier().fit(rows, names)


def _closeness(known: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return -pairwise_distances_argmin_min(rows, known)[1]


def on_pixels(training: Pictures) -> Solver:
    known = thumbnails(training.images)
    classifier = _classifier(grid_search, known, training.objects)

    def solve(test: Pictures) -> Answers:
        rows = thumbnails(test.images)
        names = classifier.predict(rows)
        return score(test, names, _closeness(known, rows), _poses(_ridge, training, known, names, rows))

    return solve


def _described(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    tokens = dinov2.tokens(images)
    return normalize(tokens[:, 0].astype(np.float32)), tokens[:, 1:].reshape(len(tokens), -1)


def on_dinov2(training: Pictures) -> Solver:
    """With the heads that served it best: an SVM beat the nearest view, and subspace mapping beat ridge."""
    known_classes, known_patches = _described(training.images)
    classifier = _classifier(SVC(kernel="linear", C=100).fit, known_classes, training.objects)

    def solve(test: Pictures) -> Answers:
        classes, patches = _described(test.images)
        names = classifier.predict(classes)
        poses = _poses(_subspace_map, training, known_patches, names, patches)
        return score(test, names, _closeness(known_classes, classes), poses)

    return solve


PEERS = {"pixels": on_pixels, "DINOv2": on_dinov2}
