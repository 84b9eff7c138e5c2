"""What every reader gives: pictures that load on demand, and their labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from viewsphere.geometry.camera import Box, Camera, ObjectFrame
from viewsphere.geometry.poses import Pose
from viewsphere.geometry.symmetry import Symmetry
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

    def load(self, *, full_size: bool = False) -> Picture:
        """Decode and check. Large photos are reduced unless `full_size`. Raises `ViewsphereError`."""
        raise NotImplementedError


@dataclass(frozen=True)
class View:
    """A labelled picture."""

    shot: Shot
    object: str
    pose: Pose | None = None
    #: The object's centre in the camera frame, in the source's units. It comes with `shot.camera`.
    position: np.ndarray | None = None


@dataclass(frozen=True)
class Facts:
    """What a source says about an object as a whole."""

    frame: ObjectFrame = field(default_factory=ObjectFrame)
    symmetry: Symmetry = field(default_factory=Symmetry)
    #: The views were rendered from a mesh, so their light and colour are only a guide.
    rendered: bool = False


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
