"""One score for each candidate: the log odds that the picture shows it and not a stranger.

Every cue is measured against the object's own training views. The weights are the same for all models, and
come from `scripts/fit_evidence.py`.
"""

import math
import operator
from typing import NamedTuple

from viewsphere.imaging.window import Window
from viewsphere.methods.auto.alignment import Fit
from viewsphere.methods.auto.entry import Stage
from viewsphere.methods.auto.lookout import Guess
from viewsphere.methods.auto.register import Likeness

#: Views this many degrees apart predict the looks between them half as well as dense ones.
SPARSE = 45.0
#: Detail beyond this many pixels a side never reaches the signature.
AMPLE_SIDE = 128


class Cues(NamedTuple):
    """Distances, misfits and strains are logarithms."""

    bias: float
    #: As in `Likeness`.
    distance: float
    usual_distance: float
    rival: float
    few_objects: float
    #: From 0 for the trained roll to 1 for another.
    rolled: float
    #: How much smaller than in training it appears.
    small: float
    noisy: float
    noisy_distance: float
    #: Without a pose model: 1, and how far the features are from the nearest view's.
    unposed: float = 0.0
    unposed_misfit: float = 0.0
    #: With one: how well it fits, and how much that says.
    misfit: float = 0.0
    strain: float = 0.0
    dense: float = 0.0
    dense_misfit: float = 0.0
    #: From 0 at a training view to 1 a whole spacing away.
    gap: float = 0.0
    #: The liberties that the fit took.
    relit: float = 0.0
    moved: float = 0.0
    hidden: float = 0.0
    hidden_distance: float = 0.0
    hidden_strain: float = 0.0


WEIGHTS = Cues(
    bias=-4.19,
    distance=-9.3,
    usual_distance=0.68,
    rival=9.87,
    few_objects=-3.61,
    rolled=-1.08,
    small=-1.36,
    noisy=0.36,
    noisy_distance=0.42,
    unposed=-2.31,
    unposed_misfit=-3.92,
    misfit=-3.55,
    strain=-1.38,
    dense=-10.06,
    dense_misfit=-3.03,
    gap=1.35,
    relit=-2.48,
    moved=-1.22,
    hidden=-1.73,
    hidden_distance=0.91,
    hidden_strain=0.39,
)


def of_fit(fit: Fit, likeness: Likeness, stage: Stage, noisy: bool) -> Cues:
    spacing, hidden = fit.model.appearance.spacing, float(fit.hidden)
    misfit, strain = math.log(fit.match.misfit + 0.02), math.log(fit.strain + 0.05)
    dense = 1 / (1 + (spacing / SPARSE) ** 2)
    return _common(fit.window, likeness, stage, noisy)._replace(
        misfit=misfit,
        strain=strain,
        dense=dense,
        dense_misfit=dense * misfit,
        gap=min(fit.match.modes[0].gap / spacing, 1),
        relit=max(abs(math.log(gain)) for gain in fit.gain.tolist()),
        moved=float(fit.moved),
        hidden=hidden,
        hidden_distance=hidden * math.log(likeness.distance),
        hidden_strain=hidden * strain,
    )


def of_guess(guess: Guess, likeness: Likeness, stage: Stage, noisy: bool) -> Cues:
    misfit = math.log(guess.distance + 0.02)
    return _common(guess.window, likeness, stage, noisy)._replace(unposed=1.0, unposed_misfit=misfit)


def score(cues: Cues) -> float:
    return sum(map(operator.mul, cues, WEIGHTS))


def merit(cues: Cues, *, standing: bool) -> float:
    """Ranks one object's fits by their poses. Roll counts against one only if another is `standing`."""
    liberties = 0.35 * cues.moved + 0.2 * cues.hidden + 0.4 * cues.rolled * standing
    return -0.6 * cues.misfit - 0.4 * cues.strain - 0.25 * cues.distance - liberties


def _common(window: Window, likeness: Likeness, stage: Stage, noisy: bool) -> Cues:
    turn = abs((window.roll - stage.roll + 180) % 360 - 180) - 2 * stage.roll_spread
    small = math.log(min(stage.side, AMPLE_SIDE) / window.side)
    distance, usual_distance, rival = map(math.log, likeness[:3])
    return Cues(
        bias=1.0,
        distance=distance,
        usual_distance=usual_distance,
        rival=rival,
        few_objects=1 / likeness.objects,
        rolled=min(max(turn / 30, 0), 1),
        small=min(max(small, 0), 1.5),
        noisy=float(noisy),
        noisy_distance=noisy * distance,
    )
