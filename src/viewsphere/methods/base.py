"""What a method is given and what it gives back.

Everything fitted is a frozen dataclass of arrays, JSON values and other such dataclasses, so that it can be
saved without pickle.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from viewsphere.geometry.camera import Box
from viewsphere.geometry.poses import Pose
from viewsphere.imaging.picture import Picture
from viewsphere.sources.views import Facts, View


@dataclass(frozen=True)
class Gallery:
    """An object's training views, as the model keeps them."""

    #: uint8 RGBA (n, CROP_SIZE, CROP_SIZE, 4): the picture's own colours, and the mask as alpha.
    crops: np.ndarray
    #: (n, 3) the views' labels; NaN for a view without angles.
    poses: np.ndarray
    #: What to call each view in messages.
    names: list[str]
    #: (n, 2) where the object's centre falls in each crop, in crop pixels; NaN where unknown.
    centres: np.ndarray
    #: (n,) the crop's side at the distance of the object's centre, in the source's units; NaN where unknown.
    extents: np.ndarray


@dataclass(frozen=True)
class Diagnosis:
    """What training found out about an object."""

    #: The mean pose error on training views that were held out.
    pose_error: float | None = None
    #: One message for each view whose label disagrees with its neighbours'.
    suspects: list[str] = field(default_factory=list)
    #: An undeclared symmetry about +Z that the views show: its order, or 0 for a solid of revolution.
    symmetry: int | None = None
    #: [azimuth, elevation] of the viewpoints that would help most, best first.
    advice: list[list[float]] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    """One trained object. Each method extends this with its pose model."""

    facts: Facts
    gallery: Gallery
    diagnosis: Diagnosis


@dataclass(frozen=True)
class Query:
    """The options of one prediction."""

    object: str | None = None
    closed_set: bool = False
    #: Answer for each separate object, not only the most prominent.
    everything: bool = False
    #: The empty scene.
    background: Picture | None = None


@dataclass(frozen=True)
class Sighting:
    """A method's answer for one object, in the pixels of the `Picture` that it was given."""

    nearest: str
    confidence: float
    box: Box
    #: The uint8 RGB crop that the answer rests on.
    crop: np.ndarray
    pose: Pose | None = None
    radius: float | None = None
    #: Other likely poses with their probabilities, likeliest first.
    alternatives: Sequence[tuple[Pose, float]] = ()
    #: The pixel of the object's centre, where that is known better than by the middle of the box.
    centre: tuple[float, float] | None = None
    #: From the camera to that centre, in the source's units.
    distance: float | None = None


class Recogniser(Protocol):
    """The part of a model that spans all its objects."""

    def answer(self, picture: Picture, query: Query, entries: Mapping[str, Any]) -> list[Sighting]:
        """The objects in a picture, largest first; none for an empty frame. Safe to call from threads."""

    def confusions(self, name: str) -> list[str]:
        """The objects that this one may be taken for, likeliest first."""


class Method(Protocol):
    """A module that implements a method."""

    #: The classes that `fit_object` and `fit_recogniser` return.
    ENTRY: type[Entry]
    RECOGNISER: type[Recogniser]
    #: Whether objects and views can be added and removed after training.
    INCREMENTAL: bool

    def fit_object(
        self, views: Sequence[View], facts: Facts, *, known: Any = None, background: Picture | None = None
    ) -> Entry:
        """Learn one object, on top of the `known` entry if there is one. It runs in a worker.

        Raises `BadViewsError` with every view that cannot be used.
        """

    def fit_recogniser(self, entries: Mapping[str, Any]) -> Recogniser:
        """Learn to tell the objects apart."""
