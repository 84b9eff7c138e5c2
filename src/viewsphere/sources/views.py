"""What every reader gives: pictures that load on demand, and their labels."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Box, Camera, ObjectFrame
from viewsphere.geometry.poses import Pose
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.imaging.loading import Lens, load_picture
from viewsphere.imaging.picture import Picture


@dataclass(frozen=True)
class Shot:
    """A picture and all that is known of it, apart from labels. It can be pickled."""

    #: A path, encoded bytes, an array or a Pillow image.
    image: Any
    #: The input as the user gave it.
    name: str | None = None
    #: Where it was listed, for messages: "views.csv, row 3".
    place: str | None = None
    mask: Any = None
    box: Box | None = None
    camera: Camera | None = None
    frame: int | None = None
    time: float | None = None
    #: BOP's scene and picture numbers.
    ids: tuple[int, int] | None = None
    #: Why this input could not even be listed; `load` raises it.
    error: str | None = None
    #: The distortion that `load` undoes in the picture and its mask. It comes with `camera`.
    lens: Lens | None = None

    @property
    def label(self) -> str:
        """What to call it in messages."""
        name = self.name or (os.fspath(self.image) if isinstance(self.image, str | os.PathLike) else None)
        return ": ".join(part for part in (self.place, name) if part) or "picture"

    def load(self, *, full_size: bool = False) -> Picture:
        """Decode and check. Large photos are reduced unless `full_size`. Raises `ViewsphereError`.

        An empty mask is let through: it is a detector's way of saying that the frame is empty.
        """
        if self.error is not None:
            raise ViewsphereError(self.error)
        try:
            return load_picture(self.image, self.mask, self.box, self.camera, self.lens, full_size=full_size)
        except ViewsphereError as error:
            raise ViewsphereError(f"{self.label}: {error}") from error


@dataclass(frozen=True)
class View:
    """A labelled picture."""

    shot: Shot
    object: str
    pose: Pose | None = None
    #: The object's centre in the camera frame, in the source's units. It comes with `shot.camera`.
    position: np.ndarray | None = None

    def reframed(self, old: ObjectFrame, new: ObjectFrame) -> "View":
        """The same camera, with its angles about another centre and axes in the same coordinates."""
        if self.pose is None or self.position is None:
            return self
        distance = float(np.linalg.norm(self.position))
        rotation, translation = old.transform(self.pose, self.position / distance, distance)
        pose, position = new.view(rotation, np.asarray(translation))
        return replace(self, pose=pose, position=position)


@dataclass(frozen=True)
class Facts:
    """What a source says about an object as a whole."""

    frame: ObjectFrame = field(default_factory=ObjectFrame)
    symmetry: Symmetry = field(default_factory=Symmetry)
    #: The views were rendered from a mesh, so their light and colour are only a guide.
    rendered: bool = False

    @property
    def anchored(self) -> bool:
        """Whether the frame lies in the coordinates of a mesh or of cameras, which a table does not have."""
        return self.rendered or self.frame.note is not None

    def joined(self, later: "Facts") -> "Facts":
        """What two sources say together. The first frame holds; bare angles are taken to be in it."""
        frame = self.frame if self.anchored else later.frame
        plain = self.symmetry.fold == 1 and self.symmetry.others is None
        # A symmetry is stated about its own frame's axes.
        symmetry = later.symmetry if plain and np.allclose(frame.axes, later.frame.axes) else self.symmetry
        return Facts(frame, symmetry, self.rendered or later.rendered)


@dataclass
class Collection:
    """The views of one or more sources."""

    views: list[View] = field(default_factory=list)
    #: Has an entry for each object in `views`, in the order of first appearance.
    facts: dict[str, Facts] = field(default_factory=dict)
    #: Rows that could not become views, each with its place and cause.
    problems: list[str] = field(default_factory=list)
    #: Things that the user should know, such as angles that look like radians.
    notes: list[str] = field(default_factory=list)
    #: The names that no label gave: those of a lone object that is called after its folder or file.
    unnamed: set[str] = field(default_factory=set)

    def add(self, view: View, facts: Facts | None = None) -> None:
        self.views.append(view)
        if view.object not in self.facts:
            self.facts[view.object] = facts or Facts()

    @contextmanager
    def noting(self, place: str) -> Iterator[None]:
        """Record a fault inside as a problem at this place, and carry on after the block."""
        try:
            yield
        except ViewsphereError as error:
            self.problems.append(f"{place}: {error}")

    def extend(self, other: "Collection") -> None:
        """Take in another source, with its poses restated in the frames that the objects already have."""
        moved = set()
        for name, new in other.facts.items():
            old = self.facts.get(name)
            if old and old.anchored and new.anchored:
                moved.add(name)
            self.facts[name] = new if old is None else old.joined(new)
        for view in other.views:
            if view.object in moved:
                view = view.reframed(other.facts[view.object].frame, self.facts[view.object].frame)
            self.views.append(view)
        self.problems += other.problems
        self.notes += other.notes
        self.unnamed |= other.unnamed
