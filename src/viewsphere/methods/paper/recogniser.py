"""Answering: the name by the recognition paper, then that object's pose by the pose paper."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Box
from viewsphere.geometry.poses import Pose
from viewsphere.imaging.locate import locate
from viewsphere.imaging.picture import Picture
from viewsphere.imaging.window import Window, cut
from viewsphere.methods.base import Query, Sighting
from viewsphere.methods.paper.entry import PaperEntry, check_size, frame_box, square
from viewsphere.methods.paper.identity import Identity, fit_identity, thumbnails

#: There is an SVM for each pair of objects.
MAX_OBJECTS = 1000


@dataclass(frozen=True)
class PaperRecogniser:
    #: In the order of the identity's labels.
    names: list[str]
    identity: Identity
    #: The share of a training crop that its object usually spans.
    fill: float
    #: Whether training looked at boxes, not at whole pictures.
    boxed: bool
    #: Whether an object stood out in every training view, so that a picture without one is an empty frame.
    distinct: bool

    def answer(self, picture: Picture, query: Query, entries: Mapping[str, PaperEntry]) -> list[Sighting]:
        boxes = [region.box for region in locate(picture, query.background, split=query.everything)]
        if not boxes and self.distinct:
            return []
        boxes = (boxes if query.everything else boxes[:1]) or [frame_box(picture)]
        if len(boxes) == 1 and (picture.box is not None or not self.boxed):
            return [self._sight(picture, square(frame_box(picture)), boxes[0], query, entries)]
        return [self._sight(picture, square(box, self.fill), box, query, entries) for box in boxes]

    def confusions(self, name: str) -> list[str]:
        return [self.names[rival] for rival in self.identity.rivals[self.names.index(name)]]

    def _sight(
        self, picture: Picture, window: Window, box: Box, query: Query, entries: Mapping[str, PaperEntry]
    ) -> Sighting:
        crop = cut(picture.pixels, window)
        if query.object is not None:
            name, confidence = query.object, 1.0
        else:
            verdict = self.identity.judge(crop)
            name, confidence = (
                self.names[verdict.label],
                verdict.right * (1 if query.closed_set else verdict.known),
            )
        return _posed(Sighting(name, confidence, box, crop), entries[name], picture, window)


def _posed(sighting: Sighting, entry: PaperEntry, picture: Picture, window: Window) -> Sighting:
    """The sighting with its pose, and with its place in space if the training views had theirs."""
    if entry.pose is None:
        return sighting
    poses, radii, neighbourhoods = entry.pose.estimate(sighting.crop[None])
    sighting = replace(sighting, pose=Pose(*poses[0].tolist()), radius=float(radii[0]))
    gallery = entry.gallery
    nearest = np.flatnonzero(~np.isnan(gallery.poses[:, 0]))[neighbourhoods.indices[0, 0]]
    if picture.camera is None or np.isnan(gallery.extents[nearest]):
        return sighting
    x, y, _ = (window.matrix() @ [*gallery.centres[nearest], 1]).tolist()
    depth = gallery.extents[nearest] * picture.camera.fx / window.side
    return replace(sighting, centre=(x, y), distance=float(depth / picture.camera.ray(x, y)[2]))


def fit_recogniser(entries: Mapping[str, PaperEntry]) -> PaperRecogniser:
    """Learn to tell the objects apart, from their galleries."""
    if len(entries) > MAX_OBJECTS:
        raise ViewsphereError(
            f"The paper method takes up to {MAX_OBJECTS:,} objects, not {len(entries):,}. Use auto."
        )
    galleries = [entry.gallery for entry in entries.values()]
    labels = np.repeat(np.arange(len(entries)), [len(gallery.crops) for gallery in galleries])
    check_size(len(labels))
    # In azimuth order, the views that take turns in the folds leave no side of an object unseen.
    rows = [
        thumbnails(gallery.crops[np.argsort(gallery.poses[:, 0] % 360, kind="stable"), ..., :3])
        for gallery in galleries
    ]
    fills = np.concatenate([entry.fills for entry in entries.values()])
    found = fills[~np.isnan(fills)]
    return PaperRecogniser(
        list(entries),
        fit_identity(np.concatenate(rows), labels),
        fill=float(np.median(found)) if len(found) else 1.0,
        boxed=all(entry.boxed for entry in entries.values()),
        distinct=len(found) == len(fills),
    )
