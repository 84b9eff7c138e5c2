"""Weighing what was measured about a candidate."""

import math
from typing import NamedTuple

import numpy as np

from viewsphere.imaging.cutout import Cutout
from viewsphere.methods.auto.alignment import Fit
from viewsphere.methods.auto.entry import AutoEntry
from viewsphere.methods.auto.lookout import Guess
from viewsphere.methods.auto.shortlist import Likeness


class Cues(NamedTuple):
    distance: float
    usual_distance: float
    rival: float
    plain: float
    usual_plain: float
    rolled: float
    small: float
    noisy: float
    unposed: float
    misfit: float
    usual_misfit: float = 0
    strain: float = 0
    spacing: float = 0
    gap: float = 0
    moved: float = 0
    hidden: float = 0
    relit: float = 0
    shifted: float = 0
    count: float = 0


def _common(entry, likeness, cutout, window, noisy):
    turn = abs((window.roll - entry.stage.roll + 180) % 360 - 180) - 2 * entry.stage.roll_spread
    small = math.log(min(entry.stage.side, 128) / window.side)
    return (
        *(math.log(x) for x in likeness),
        min(max(turn, 0) / 30, 1),
        min(max(small, 0), 1.5),
        float(noisy),
    )


def posed(entry: AutoEntry, likeness: Likeness, cutout: Cutout, fit: Fit, noisy: bool) -> Cues:
    model = fit.model
    mode = fit.match.modes[0]
    return Cues(
        *_common(entry, likeness, cutout, fit.window, noisy),
        0.0,
        math.log(fit.match.misfit + 0.02),
        math.log(model.expectations.misfit + 0.02),
        math.log(fit.strain + 0.05),
        math.log(model.appearance.spacing),
        min(mode.gap / model.appearance.spacing, 1),
        float(fit.moved),
        float(fit.hidden),
        float(np.abs(np.log(fit.gain)).max()),
        0,
        math.log(len(entry.signatures)),
    )


def unposed(entry: AutoEntry, likeness: Likeness, cutout: Cutout, guess: Guess, noisy: bool) -> Cues:
    return Cues(
        *_common(entry, likeness, cutout, guess.window, noisy),
        1.0,
        math.log(guess.distance + 0.02),
        count=math.log(len(entry.signatures)),
    )


def presence(c: Cues) -> float:
    return (
        -8 * (c.distance - math.log(0.6))
        - (4 if c.spacing < 4 else 1) * (c.strain - 0.3) * (not c.unposed)
        - c.moved
        - c.hidden
        - c.rolled
    )


def merit(c: Cues) -> float:
    return -c.strain - 0.5 * c.distance - 0.35 * c.moved - 0.3 * c.hidden - 0.2 * c.rolled
