"""All that a trained model knows, as one value that never changes."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.methods.base import Entry, Method, Recogniser
from viewsphere.sources.labels import listed, object_name

METHODS = ("auto", "paper")


def find_method(name: str) -> Method:
    """Import a method. A model pays only for its own."""
    if name not in METHODS:
        raise ViewsphereError(f"The method is {' or '.join(METHODS)}, not {name!r}.")
    return cast(Method, importlib.import_module(f"viewsphere.methods.{name}"))


def find_name(name: object, objects: Mapping[str, object], holder: str) -> str:
    """A name as the readers would have spelt it, which must be among `objects`."""
    spelling = object_name(str(name))
    if spelling not in objects:
        raise ViewsphereError(f"{holder} no object named {spelling!r}, only {listed(list(objects), 8)}.")
    return spelling


@dataclass(frozen=True)
class Catalogue:
    """The trained objects, and what tells them apart."""

    method: str
    entries: dict[str, Entry]
    recogniser: Recogniser
    #: What the readers had to say about the sources.
    notes: list[str]

    def find(self, name: object) -> str:
        """The model's spelling of a name that a user typed. Raises if there is no such object."""
        return find_name(name, self.entries, "The model has")

    def info(self) -> dict[str, Any]:
        """A description in JSON values."""
        objects = {name: self._describe(name) for name in self.entries}
        views = sum(facts["views"] for facts in objects.values())
        return {"method": self.method, "views": views, "objects": objects, "notes": list(self.notes)}

    def _describe(self, name: str) -> dict[str, Any]:
        entry = self.entries[name]
        found, frame = entry.diagnosis, entry.facts.frame
        return {
            "views": len(entry.gallery.poses),
            "posed_views": int(np.isfinite(entry.gallery.poses[:, 0]).sum()),
            "pose_error": None if found.pose_error is None else float(found.pose_error),
            "confusions": list(self.recogniser.confusions(name)),
            "suspects": list(found.suspects),
            "symmetry": _order(entry.facts.symmetry.fold),
            "seen_symmetry": _order(found.symmetry),
            "advice": [{"azimuth": float(a), "elevation": float(e)} for a, e in found.advice],
            "has_scale": bool(np.isfinite(entry.gallery.extents).any()),
            "rendered": entry.facts.rendered,
            "frame": {"centre": frame.centre.tolist(), "axes": frame.axes.tolist(), "note": frame.note},
        }


def _order(fold: int | None) -> int | str | None:
    """A symmetry as users declare it."""
    if fold is None or fold == 1:
        return None
    return int(fold) or "inf"
