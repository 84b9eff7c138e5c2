"""The default method's answer to a picture."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from viewsphere.imaging import signature
from viewsphere.imaging.cutout import lift
from viewsphere.imaging.locate import Region, locate
from viewsphere.imaging.noise import denoise
from viewsphere.imaging.picture import Picture
from viewsphere.methods.auto import clutter
from viewsphere.methods.auto.answers import posed
from viewsphere.methods.auto.candidates import Inquiry
from viewsphere.methods.auto.entry import AutoEntry
from viewsphere.methods.auto.shortlist import Shortlist, fit_shortlist
from viewsphere.methods.base import Query, Sighting

#: An object may be taken for another if some view of it is nearly as close to that as to its own kind.
CONFUSABLE = 1.3


@dataclass(frozen=True)
class AutoRecogniser:
    names: list[str]
    upright: Shortlist
    #: For an object that may lie at any roll.
    turnable: Shortlist
    #: For each object, the numbers of those that it may be taken for.
    lookalikes: list[list[int]]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def confusions(self, name: str) -> list[str]:
        return [self.names[number] for number in self.lookalikes[self._numbers[name]]]

    def answer(self, picture: Picture, query: Query, entries: Mapping[str, AutoEntry]) -> list[Sighting]:
        picture = denoise(picture)
        regions = locate(picture, query.background, split=query.everything)
        return [self._sight(picture, region, query, entries) for region in regions[: None if query.everything else 1]]

    def _sight(self, picture: Picture, region: Region, query: Query, entries: Mapping[str, AutoEntry]) -> Sighting:
        if picture.box is not None and not region.plain:
            return _in_clutter(picture, query, entries)
        inquiry = Inquiry(lift(picture, region), _Numbered(self.names, entries), self.upright, self.turnable)
        candidates = inquiry.candidates(None if query.object is None else self._numbers[query.object])
        if DEBUG is not None:
            DEBUG.append(candidates)
        best = candidates[0]
        scores = [each.score for each in candidates] + [0.0] * (not query.closed_set and query.object is None)
        confidence = 1 / sum(math.exp(min(score - best.score, 50)) for score in scores)
        name = self.names[best.number]
        entry = entries[name]
        sighting = Sighting(name, confidence, region.box, cv2.cvtColor(best.crop, cv2.COLOR_RGBA2RGB))
        if best.fit and entry.appearance and entry.expectations:
            sighting = posed(sighting, best.fit, entry, entry.appearance, entry.expectations)
        return sighting

DEBUG = None

class _Numbered:
    def __init__(self, names, entries):
        self.names, self.entries = names, entries

    def __getitem__(self, number):
        return self.entries[self.names[number]]


def _in_clutter(picture: Picture, query: Query, entries: Mapping[str, AutoEntry]) -> Sighting:
    names = entries if query.object is None else [query.object]
    templates = {name: entries[name].templates for name in names}
    return clutter.match(picture, templates, closed_set=query.closed_set or query.object is not None)


def fit_recogniser(entries: Mapping[str, AutoEntry]) -> AutoRecogniser:
    """It reads only the signatures, so adding an object leaves the others' pose models as they are."""
    listed = list(entries.values())
    upright = fit_shortlist(listed, signature.SIZE)
    turnable = fit_shortlist(listed, signature.TURNABLE_SIZE)
    return AutoRecogniser(list(entries), upright, turnable, [[] for _ in listed])
