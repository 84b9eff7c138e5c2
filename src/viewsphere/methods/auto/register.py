"""What is known of a catalogue as a whole: its shortlists, and how far its objects lie from each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from viewsphere.geometry.poses import directions
from viewsphere.imaging import signature
from viewsphere.methods.auto.entry import AutoEntry
from viewsphere.methods.auto.shortlist import MOST_ROWS, Ranking, Shortlist, chord, fit_shortlist

#: So many views of each object are compared with the other objects.
PROBES = 4
#: The usual distance between views, for an object that has only one.
LONE_VIEW = 0.6
#: An object may be taken for another that is within this many usual distances of one of its views.
CONFUSABLE = 1.25


class Likeness(NamedTuple):
    """How far a signature lies from an object's nearest view, beside what is usual for its views."""

    distance: float
    usual_distance: float
    #: The distance to the nearest other object.
    rival: float
    #: How many the catalogue has.
    objects: int


@dataclass(frozen=True)
class Register:
    upright: Shortlist
    #: For an object that may lie at any roll.
    turnable: Shortlist
    #: For each object, the usual distance from a view to the nearest other view.
    usual: list[float]
    #: For each object, the numbers of those that it may be taken for, likeliest first.
    lookalikes: list[list[int]]

    def likeness(self, ranking: Ranking, number: int) -> Likeness:
        return Likeness(ranking.distance(number), self.usual[number], ranking.rival(number), len(self.usual))


def fit_register(entries: Sequence[AutoEntry]) -> Register:
    upright = fit_shortlist(entries, signature.SIZE)
    # A copy, so that the views that it embeds on the way are let go.
    shortlist, usual, lookalikes = replace(upright), [], []
    for number, entry in enumerate(entries):
        probes = entry.own_signatures[:: math.ceil(len(entry.own_signatures) / PROBES)]
        rankings = [Ranking(shortlist, probe, entries.__getitem__) for probe in probes]
        own = _usual_distance(shortlist, entry)
        usual.append(own)
        near = sorted(
            pair for ranking in rankings for pair in ranking.within(CONFUSABLE * min(own, LONE_VIEW))
        )
        lookalikes.append(list(dict.fromkeys(other for _, other in near if other != number)))
    return Register(upright, fit_shortlist(entries, signature.TURNABLE_SIZE), usual, lookalikes)


def _usual_distance(shortlist: Shortlist, entry: AutoEntry) -> float:
    rows = slice(None, None, 1 + len(entry.signatures) // MOST_ROWS)
    views, places = shortlist.embed(entry.signatures[rows]), directions(entry.gallery.poses[rows])
    cosines = views @ views.T
    # A repeat of a view says nothing of how views differ.
    cosines[(places @ places.T > math.cos(math.radians(1))) | (cosines > 0.9995)] = -1
    nearest = cosines.max(axis=1)
    return chord(float(nearest.mean())) if nearest.min() > -1 else LONE_VIEW
