"""A model whose answers a test dictates, so that the figures made from them can be worked out by hand."""

from dataclasses import dataclass, field, replace

import numpy as np

from viewsphere import Model
from viewsphere.catalogue import Catalogue
from viewsphere.evaluation import evaluate
from viewsphere.geometry.camera import Box
from viewsphere.geometry.poses import Pose
from viewsphere.methods.base import Diagnosis, Entry, Gallery, Sighting
from viewsphere.sources.views import Collection, Facts, Shot, View

RING = [(azimuth, 0, 0) for azimuth in range(0, 360, 30)]


def entry(poses=RING, facts=None):
    """Each training crop is a flat grey of ten times its index."""
    count = len(poses)
    crops = np.broadcast_to((np.arange(count) * 10).astype(np.uint8)[:, None, None, None], (count, 64, 64, 4))
    names = [f"train{index}.png" for index in range(count)]
    unknown = np.full((count, 2), np.nan)
    gallery = Gallery(crops.copy(), np.array(poses, dtype=float), names, unknown, unknown[:, 0])
    return Entry(facts or Facts(), gallery, Diagnosis())


def says(nearest, confidence=1.0, pose=None, **fields):
    crop = np.zeros((64, 64, 3), np.uint8)
    return Sighting(nearest, confidence, Box(1, 1, 6, 6), crop, pose and Pose(*pose), **fields)


@dataclass
class Script:
    """Stands in for a recogniser. Each picture's colour is the number of the answer that it gets."""

    entries: dict
    collection: Collection = field(default_factory=Collection)
    answers: list = field(default_factory=list)
    asked: list = field(default_factory=list)

    def add(self, label, pose, sighting, *, facts=None, position=None, camera=None):
        """One more test view. A `sighting` of None is an empty frame."""
        number = len(self.answers)
        pixels = np.full((8, 8, 3), (number // 256, number % 256, 0), np.uint8)
        shot = Shot(pixels, f"test{number}.png", camera=camera)
        self.collection.add(View(shot, label, pose and Pose(*pose), position), facts)
        self.answers.append(sighting)
        return self

    def answer(self, picture, query, entries):
        self.asked.append(query)
        high, low, _ = picture.pixels[0, 0].tolist()
        sighting = self.answers[256 * high + low]
        return [] if sighting is None else [replace(sighting)]

    @property
    def model(self):
        return Model(Catalogue("auto", self.entries, self, []))

    def evaluate(self, **options):
        return evaluate(self.model, self.collection, jobs=1, **options)
