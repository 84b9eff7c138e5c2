"""From a box on a photo to one answer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from viewsphere.geometry.camera import Box
from viewsphere.geometry.poses import Pose, nearest_rotation, rotation_poses
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.imaging.picture import Picture
from viewsphere.imaging.window import CROP_SIZE
from viewsphere.methods.auto.clutter import evidence
from viewsphere.methods.auto.clutter.align import align
from viewsphere.methods.auto.clutter.guesses import Guesses
from viewsphere.methods.auto.clutter.patch import SIZE, Patch
from viewsphere.methods.auto.clutter.pixels import blurred
from viewsphere.methods.auto.clutter.search import search
from viewsphere.methods.auto.clutter.templates import Templates
from viewsphere.methods.base import Sighting

#: Guesses that go on to the second round and to the third.
SECOND, THIRD = 40, 20
#: So many objects stay in the race, each with at least so many guesses.
RIVALS, RIVAL_GUESSES = 3, 4
#: Guesses within this many degrees of rotation count as one pose.
SAME_POSE = 15.0
#: Scores are divided by these before they become probabilities of names and of poses.
NAME_TEMPERATURE, POSE_TEMPERATURE = 2.0, 1.5
#: Guesses that agree can err together, so the radius has a floor: this many degrees for a match barely
#: accepted, falling by a factor of e for each `RADIUS_DECAY` log odds of presence, up to `CLEAREST`.
BASE_RADIUS, RADIUS_DECAY, CLEAREST = 12.0, 8.0, 10.0
MAX_ALTERNATIVES, LEAST_PROBABILITY = 4, 0.02


def match(picture: Picture, templates: Mapping[str, Templates], *, closed_set: bool = False) -> Sighting:
    """The object in the picture's box, or in the whole picture if it has none. Safe to call from threads.

    The distance needs the picture's camera, and templates that know their scale.
    """
    box = picture.box or Box(0, 0, *picture.pixels.shape[1::-1])
    patch = Patch(picture, box)
    guesses, cues = finalists(patch, list(templates.values()))
    scores, presences = cues @ evidence.RANKING, cues @ evidence.PRESENCE + evidence.PRESENCE_BIAS
    # Ranking alone favours a plain shape that fits anything; presence asks for the object's own looks too.
    naming = (scores + presences) / NAME_TEMPERATURE
    odds = np.bincount(guesses.objects, np.exp(naming - naming.max()))
    number = int(odds.argmax())
    confidence = odds[number] / odds.sum()
    presence = float(presences[np.where(guesses.objects == number, naming, -np.inf).argmax()])
    if not closed_set:
        confidence /= 1 + math.exp(-presence)
    crop = cv2.resize(patch.pixels, (CROP_SIZE, CROP_SIZE), interpolation=cv2.INTER_AREA)
    sighting = Sighting(list(templates)[number], float(confidence), box, crop)

    posed = (guesses.objects == number) & ~np.isnan(guesses.gather("poses")[:, 0])
    if not posed.any():
        return sighting
    weights = np.exp((scores[posed] - scores[posed].max()) / POSE_TEMPERATURE)
    return _with_pose(sighting, patch, guesses[posed], weights / weights.sum(), presence)


def _with_pose(
    sighting: Sighting, patch: Patch, guesses: Guesses, weights: np.ndarray, presence: float
) -> Sighting:
    """Complete a sighting from the named object's guesses and their probabilities."""
    symmetry, matrices = guesses.catalogue[guesses.objects[0]].symmetry, guesses.matrices()
    poses = rotation_poses(matrices)
    (pose, _, members), *others = _modes(matrices, poses, weights, symmetry)
    spread = np.quantile(symmetry.pose_error(pose, poses), 0.9, weights=weights, method="inverted_cdf")
    least = BASE_RADIUS * math.exp(-min(presence, CLEAREST) / RADIUS_DECAY)
    # A crop pixel's size on the object, over the angle that it spans in the photo.
    distance = float(members @ (guesses.gather("pixel_sizes") / (guesses.scales * patch.pixel_angle)))
    return replace(
        sighting,
        pose=pose,
        radius=min(math.hypot(spread, least), 180.0),
        alternatives=[(other, probability) for other, probability, _ in others],
        centre=patch.to_picture(members @ guesses.placements[:, 1]),
        distance=None if math.isnan(distance) else distance,
    )


def finalists(patch: Patch, catalogue: Sequence[Templates]) -> tuple[Guesses, np.ndarray]:
    """The best guesses and their cues, after three rounds that each align fewer guesses more finely."""
    guesses = _best(patch, align(patch, search(patch, catalogue), (2, 2, 1.5, 1), step=2), SECOND)
    covered = _coverage(guesses[:10])
    patch.separate(covered**3, (1 - covered) ** 4)
    guesses = _best(patch, align(patch, guesses.neighbours(), (1.5, 1, 1)), THIRD)
    guesses += align(patch, guesses.neighbours(), (1, 1, 1))
    return guesses, evidence.cues(patch, guesses)


def _best(patch: Patch, guesses: Guesses, count: int) -> Guesses:
    """The best guesses in order, and after them a few for each of the leading objects."""
    guesses = guesses[np.argsort(-evidence.cues(patch, guesses, step=4) @ evidence.RANKING)]
    kept = np.arange(len(guesses.objects)) < count
    for number in list(dict.fromkeys(guesses.objects.tolist()))[:RIVALS]:
        kept[np.flatnonzero(guesses.objects == number)[:RIVAL_GUESSES]] = True
    return guesses[kept]


def _coverage(guesses: Guesses) -> np.ndarray:
    """A map of where the guesses agree that the object is, from 0 to 1."""
    places = guesses.place(guesses.gather("surface")).ravel()
    x, y = (np.rint(part).clip(0, SIZE - 1).astype(int) for part in (places.real, places.imag))
    counts = blurred(np.bincount(y * SIZE + x, minlength=SIZE**2).reshape(SIZE, SIZE).astype(np.float32), 1.5)
    return np.minimum(counts / np.percentile(counts[counts > counts.max() / 100], 70), 1)


def _modes(
    matrices: np.ndarray, poses: np.ndarray, weights: np.ndarray, symmetry: Symmetry
) -> list[tuple[Pose, float, np.ndarray]]:
    """The distinct poses, likeliest first: each with its probability and the shares of the guesses in it."""
    modes: list[tuple[Pose, float, np.ndarray]] = []
    left = weights.copy()
    while not modes or left.sum() >= LEAST_PROBABILITY:
        seed = poses[left.argmax()]
        alike = symmetry.rotation_error(seed, poses) < SAME_POSE
        # Equivalents add to the probability, but their mean would be no pose at all.
        members = left * (Symmetry().rotation_error(seed, poses) < SAME_POSE)
        members /= members.sum()
        azimuth, elevation, roll = rotation_poses(
            nearest_rotation(np.tensordot(members, matrices, 1))
        ).tolist()
        modes.append((Pose(float(symmetry.reduce(azimuth)), elevation, roll), float(left @ alike), members))
        left[alike] = 0
    first, *others = sorted(modes, key=lambda mode: -mode[1])
    return [first, *(mode for mode in others[:MAX_ALTERNATIVES] if mode[1] >= LEAST_PROBABILITY)]
