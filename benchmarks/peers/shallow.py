"""The peers' classifiers and pose regressors, all from scikit-learn."""

import cv2
import numpy as np
from sklearn.decomposition import KernelPCA
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from benchmarks.data import Pictures
from benchmarks.peers import dinov2
from benchmarks.scoring import Answers, Solver, score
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


def _poses(training: Pictures, known: np.ndarray, names: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each row's pose by a regression of direction on the features of the object that it was named as."""
    poses = np.zeros((len(rows), 3))
    for name in np.unique(names):
        own, asked = training.objects == name, names == name
        ridge = _ridge(known[own].astype(float), directions(training.poses[own]))
        poses[asked, :2] = direction_angles(ridge.predict(rows[asked].astype(float)))
    return poses


def _nearest(known: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distances, indices = NearestNeighbors(n_neighbors=1).fit(known).kneighbors(rows)
    return distances[:, 0], indices[:, 0]


def on_pixels(training: Pictures) -> Solver:
    known = thumbnails(training.images)
    classifier = grid_search(known, training.objects) if len(set(training.objects)) > 1 else None

    def solve(test: Pictures) -> Answers:
        rows = thumbnails(test.images)
        distances, nearest = _nearest(known, rows)
        names = classifier.predict(rows) if classifier else training.objects[nearest]
        return score(test, names, -distances, _poses(training, known, names, rows))

    return solve


def _described(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    tokens = dinov2.tokens(images)
    return normalize(tokens[:, 0].astype(np.float32)), tokens[:, 1:].reshape(len(tokens), -1)


def on_dinov2(training: Pictures) -> Solver:
    """The name of the nearest class token, and the pose from the pooled patch tokens."""
    known_classes, known_patches = _described(training.images)

    def solve(test: Pictures) -> Answers:
        classes, patches = _described(test.images)
        distances, nearest = _nearest(known_classes, classes)
        names = training.objects[nearest]
        return score(test, names, -distances, _poses(training, known_patches, names, patches))

    return solve


PEERS = {"pixels": on_pixels, "DINOv2": on_dinov2}
