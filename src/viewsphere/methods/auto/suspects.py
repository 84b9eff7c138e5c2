"""Finding the training views whose labels disagree with their neighbours'."""

import math

import numpy as np

from viewsphere.geometry.poses import angle_between, directions
from viewsphere.geometry.sphere import farthest_points
from viewsphere.kernels.gram import squared_distances
from viewsphere.methods.auto.lattice import typical_gap
from viewsphere.methods.auto.learning import Lessons, learn_appearance, regress

#: At most this share of the labels is doubted: those that surprise this many times more than the median.
MOST_DOUBTED, OUTLYING = 0.2, 2.5
FEWEST_VIEWS = 8
#: A label is wrong if the picture fits so many times better elsewhere: first without the doubted views,
#: and then with those that this cleared.
BETTER = 1.3, 1.9
#: Degrees.
ELSEWHERE = 20.0
#: A picture shows something else if its signature is this many times further from all others than theirs are,
#: and by this share of the way between the object's most unlike views.
ISOLATED, FOREIGN = 2.5, 0.9
#: The views of a round object are all alike, so a glint would pass both tests.
LEAST_LEVELS = 9
#: The judging model is made of this many views at most, and follows each only loosely.
MOST_JUDGES, NUGGET = 200, 3e-3


def find_strays(signatures: np.ndarray, poses: np.ndarray) -> list[int]:
    """The views that seem to show another object. Without angles, one may just be its other side."""
    rows = np.flatnonzero(np.isfinite(poses[:, 0]))
    if len(rows) < FEWEST_VIEWS:
        return []
    views = signatures[rows].astype(np.float32) - signatures[rows[0]]
    judges = views[:: 1 + len(views) // (5 * MOST_JUDGES)]
    distances = np.sqrt(np.sort(squared_distances(views, judges), axis=1))
    nearest, breadth = distances[:, 1], np.median(distances[:, -1 - len(judges) // 8])
    least = max(
        ISOLATED * np.quantile(nearest, 0.75), FOREIGN * breadth, LEAST_LEVELS * views.shape[1] ** 0.5
    )
    odd = rows[nearest > least]
    # A view that stands apart from the rest, such as the only one from above, may well look different.
    gaps = np.sort(angle_between(directions(poses[odd])[:, None], directions(poses[rows])), axis=1)[:, 1]
    return odd[gaps < 1.5 * typical_gap(poses[rows])].tolist()


def find_suspects(lessons: Lessons, described: np.ndarray) -> dict[int, np.ndarray]:
    """The views whose labels are wrong, each with the pose that its picture suggests."""
    count = len(lessons.poses)
    if count < FEWEST_VIEWS:
        return {}
    pool = farthest_points(directions(lessons.poses), MOST_JUDGES)
    doubted = np.union1d(pool[_outliers(lessons.take(pool))], np.setdiff1d(np.arange(count), pool))
    suspects = {row: lessons.poses[row] for row in doubted.tolist()}
    for better in BETTER:
        if suspects:
            rows = list(suspects)
            suspects = _judged(lessons, described, rows, lessons.take(np.setdiff1d(pool, rows)), better)
    return suspects


def _judged(
    lessons: Lessons, described: np.ndarray, rows: list[int], trusted: Lessons, better: float
) -> dict[int, np.ndarray]:
    appearance, process = learn_appearance(trusted, NUGGET), regress(trusted.knots()[0], NUGGET)
    misses = lessons.features[rows] - process.predict(lessons.poses[rows]).view(float)
    suspects = {}
    for row, strain in zip(rows, np.linalg.norm(appearance.metric.whiten(misses), axis=1), strict=True):
        match = appearance.match_standing(described[row])
        away = lessons.symmetry.rotation_error(lessons.poses[row], match.pose)
        if strain > better * match.strain and away > max(ELSEWHERE, 1.2 * appearance.spacing):
            suspects[row] = match.pose
    return suspects


def _outliers(lessons: Lessons) -> list[int]:
    """The views that their neighbours predict worst, taken out one by one so that none taints another."""
    process = regress(lessons, 0.02)
    found: list[int] = []
    for _ in range(math.ceil(MOST_DOUBTED * len(lessons.poses))):
        surprise = (np.abs(process.left_out_residuals()) ** 2 / process.left_out_variances()).sum(axis=1)
        surprise[found] = 0
        if surprise.max() <= OUTLYING * np.median(np.delete(surprise, found)):
            break
        found.append(int(surprise.argmax()))
        process.forget(found[-1])
    return found
