"""The default method's answer to a picture."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2

from viewsphere.imaging.cutout import lift
from viewsphere.imaging.locate import Region, locate
from viewsphere.imaging.noise import denoise
from viewsphere.imaging.picture import Picture
from viewsphere.methods.auto import evidence
from viewsphere.methods.auto.answers import posed
from viewsphere.methods.auto.candidates import Candidate, Inquiry
from viewsphere.methods.auto.entry import AutoEntry
from viewsphere.methods.auto.register import Register, fit_register
from viewsphere.methods.base import Query, Sighting

#: Below this confidence, a cutout may be spoilt by clutter, or be a real part that is unlike its renders.
SURE = 0.9


@dataclass(frozen=True)
class AutoRecogniser:
    names: list[str]
    register: Register

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def confusions(self, name: str) -> list[str]:
        return [self.names[number] for number in self.register.lookalikes[self._numbers[name]]]

    def answer(self, picture: Picture, query: Query, entries: Mapping[str, AutoEntry]) -> list[Sighting]:
        clean = denoise(picture)
        regions = locate(clean, query.background, split=query.everything)[: None if query.everything else 1]
        return [self._sight(clean, region, query, entries, clean is not picture) for region in regions]

    def candidates(
        self,
        picture: Picture,
        region: Region,
        only: str | None,
        entries: Mapping[str, AutoEntry],
        noisy: bool,
    ) -> list[Candidate]:
        """The ways in which a region might show a trained object, or else the object `only`."""
        cutout = lift(picture, region)
        inquiry = Inquiry(cutout, lambda number: entries[self.names[number]], self.register, noisy)
        return inquiry.candidates(None if only is None else self._numbers[only])

    def _sight(
        self, picture: Picture, region: Region, query: Query, entries: Mapping[str, AutoEntry], noisy: bool
    ) -> Sighting:
        closed = query.closed_set or query.object is not None
        allowed = entries if query.object is None else {query.object: entries[query.object]}
        if picture.box is not None and not region.plain:
            return _in_clutter(picture, allowed, closed)
        candidates = self.candidates(picture, region, query.object, entries, noisy)
        number, presence, choice = _verdict(candidates)
        if presence < SURE and region.plain:
            clean = picture.box is None or region.clean
            if clean:
                allowed = {name: entry for name, entry in allowed.items() if entry.facts.rendered}
            boxed = replace(picture, box=picture.box or region.box)
            # An outline that is in doubt and fits nothing says nothing, even beside a poor match.
            if not clean and presence < 0.5:
                return _in_clutter(boxed, allowed, closed)
            if allowed and (matched := _in_clutter(boxed, allowed, closed=False)).confidence > presence:
                return _in_clutter(boxed, allowed, closed) if closed else matched
        best = _truest([each for each in candidates if each.number == number])
        name, crop = self.names[number], cv2.cvtColor(best.crop, cv2.COLOR_RGBA2RGB)
        sighting = Sighting(name, choice if closed else presence, region.box, crop)
        return posed(sighting, best.fit, entries[name], noisy) if best.fit else sighting


def _verdict(candidates: Sequence[Candidate]) -> tuple[int, float, float]:
    """The likeliest object's number, and its probability with strangers allowed for and without."""
    ranked = sorted(candidates, key=lambda each: each.score)
    best, scores = ranked[-1], {each.number: each.score for each in ranked}
    odds = sum(math.exp(score - best.score) for score in scores.values())
    return best.number, 1 / (odds + math.exp(min(-best.score, 50))), 1 / odds


def _truest(candidates: Sequence[Candidate]) -> Candidate:
    standing = any(each.fit and not each.fit.moved for each in candidates)
    return max(candidates, key=lambda each: evidence.merit(each.cues, standing=standing))


def _in_clutter(picture: Picture, entries: Mapping[str, AutoEntry], closed: bool) -> Sighting:
    from viewsphere.methods.auto.clutter.matching import match

    return match(picture, {name: entry.templates for name, entry in entries.items()}, closed_set=closed)


def fit_recogniser(entries: Mapping[str, AutoEntry]) -> AutoRecogniser:
    """It reads only the signatures, so adding an object leaves the others' pose models as they are."""
    return AutoRecogniser(list(entries), fit_register(list(entries.values())))
