"""How well each guess explains the pixels that it covers."""

from typing import NamedTuple

import numpy as np

from viewsphere.methods.auto.clutter.guesses import Guesses
from viewsphere.methods.auto.clutter.patch import Patch, agreement
from viewsphere.methods.auto.clutter.pixels import as_complex, dot, likeness, sample
from viewsphere.methods.auto.clutter.templates import OUTLINE

#: The mean of `agreement` over edges of random direction.
CHANCE_AGREEMENT = 0.243
#: How far a point's colour strays from the template's once exposure and white balance are allowed for.
STRAY = np.array([0.3, 0.09, 0.09], np.float32)
#: A slope of log lightness a pixel at which its direction counts half.
FAINT_SLOPE = 0.015


class Weights(NamedTuple):
    """What each cue adds to a log probability. Every cue is a mean of bounded terms, so a part of the object
    that is hidden costs no more than its share."""

    #: The photo has edges along the outline.
    outline: float
    #: The colour changes across the outline.
    contrast: float
    #: The matched outline bends much: a plain oval or oblong fits many things.
    bends: float
    #: The matched outline is long for its box.
    length: float
    #: The photo has edges along the inner edges, beyond chance.
    inner: float
    #: The guess covers much of the box with colours that are rare round it.
    foreground: float
    #: It covers much of the box with its own colours, under some exposure and white balance.
    coverage: float
    #: Its colours are the trained ones as they stand. Nil for a mesh without colour.
    colour: float
    #: Hue changes over the surface as it does in the template.
    pattern: float
    #: Shading runs the same way.
    shading: float
    #: Shading runs along the same line, which holds under a lamp from the other side too.
    relief: float
    #: Small marks are in the same places.
    marks: float
    #: The photo has marks where the template is plain.
    strays: float
    #: The outline misses the sides of the box.
    box: float
    #: The guess is tilted far from its view.
    tilt: float


#: Which of two guesses is right. `scripts/fit_clutter_weights.py` fits these and the next.
RANKING = Weights(
    outline=30.2,
    contrast=7.15,
    bends=42.2,
    length=18.3,
    inner=15.1,
    foreground=27.9,
    coverage=7.44,
    colour=9.08,
    pattern=3.73,
    shading=24.8,
    relief=22.3,
    marks=6.04,
    strays=-105.0,
    box=-1.25,
    tilt=-8.21,
)
#: Whether the best guess shows its object at all, rather than clutter or a stranger.
PRESENCE = Weights(
    outline=0.0,
    contrast=7.65,
    bends=13.6,
    length=5.27,
    inner=4.3,
    foreground=1.23,
    coverage=2.13,
    colour=8.58,
    pattern=2.55,
    shading=18.6,
    relief=0.0,
    marks=1.02,
    strays=0.0,
    box=-0.321,
    tilt=0.0,
)
PRESENCE_BIAS = -12.08


def cues(patch: Patch, guesses: Guesses, step: int = 1) -> np.ndarray:
    """Each guess's cues (n, cues), in the order of `Weights`, from every `step`th point of its surface."""
    found = _edge_cues(patch, guesses) | _surface_cues(patch, guesses, step)
    return np.column_stack([found[name] for name in Weights._fields])


def _edge_cues(patch: Patch, guesses: Guesses) -> dict[str, np.ndarray]:
    places = guesses.place(guesses.gather("edges"))
    normals = as_complex(guesses.gather("normals")) * guesses.turns
    parallel = agreement(dot(sample(patch.doubled, places), normals * normals))
    edginess = sample(patch.edginess, places)
    inner = ((parallel - CHANCE_AGREEMENT) * edginess)[:, OUTLINE:].mean(axis=1)
    gaps = patch.box_gaps(places[:, :OUTLINE])[0] / patch.extents
    matched, outline, outward = (values[:, :OUTLINE] for values in (parallel * edginess, places, normals))
    change = sample(patch.colours, outline + 2.5 * outward) - sample(patch.colours, outline - 2 * outward)
    stride = np.median(np.abs(np.diff(outline)), axis=1)
    return {
        "outline": matched.mean(axis=1),
        "contrast": 1 - ((1 + np.square(change) @ STRAY**-2 / 3) ** -2).mean(axis=1),
        "bends": (np.abs(np.diff(outward)) * np.sqrt(matched[:, 1:] * matched[:, :-1])).mean(axis=1),
        "length": matched.mean(axis=1) * stride * OUTLINE / patch.extents.sum(),
        "inner": inner * guesses.gather("inner_weights"),
        "box": np.log1p(np.square(gaps / 0.06)).sum(axis=1),
        "tilt": np.abs(guesses.tilts) ** 2,
    }


def _surface_cues(patch: Patch, guesses: Guesses, step: int) -> dict[str, np.ndarray]:
    places = guesses.place(guesses.gather("surface", step))
    fill = np.minimum(guesses.gather("areas") * guesses.scales**2 / (patch.span.real * patch.span.imag), 1)
    coloured = np.array([guesses.catalogue[number].coloured for number in guesses.objects])

    seen, own = sample(patch.colours, places), guesses.gather("colours", step)
    difference = seen - own
    some = np.sort(difference[:, ::4], axis=1)
    misfit = np.square(difference - some[:, some.shape[1] // 2, None]) @ STRAY**-2
    # A point of quite another colour is probably hidden, so its shading and marks are not the object's.
    visible = (1 + misfit / 8) ** -2

    details = guesses.gather("details", step)
    own_slope, seen_slope = as_complex(details) * guesses.turns, sample(patch.shading, places)
    alike = (
        own_slope
        * seen_slope.conj()
        / ((np.abs(own_slope) + FAINT_SLOPE) * (np.abs(seen_slope) + FAINT_SLOPE))
    )
    own_marks, seen_marks = (
        marks / (np.abs(marks) + 0.1) for marks in (details[..., 2], sample(patch.spots, places))
    )
    deep = visible * (own_marks != 0)
    return {
        "foreground": fill * sample(patch.foreground, places).mean(axis=1),
        "coverage": fill * ((1 + misfit / 3) ** -2).mean(axis=1),
        "colour": coloured * (likeness(difference).mean(axis=1) - 0.5),
        "pattern": sum(_correlation(seen[..., axis], own[..., axis], visible) for axis in (1, 2)),
        "shading": (visible * alike.real).mean(axis=1),
        "relief": ((alike * alike).real / (np.abs(alike) + 1e-6)).mean(axis=1),
        "marks": _correlation(own_marks, seen_marks, deep),
        "strays": (deep * np.abs(seen_marks) / (1 + np.square(own_marks / 0.15))).mean(axis=1),
    }


def _correlation(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted, by rows. It fades to 0 where either hardly varies."""
    weights = weights / (weights.sum(axis=1, keepdims=True) + 1e-6)
    first, second = (values - np.vecdot(values, weights)[:, None] for values in (first, second))
    spreads = [np.vecdot(values * values, weights) + 0.05**2 for values in (first, second)]
    return np.vecdot(first * second, weights) / np.sqrt(spreads[0] * spreads[1])
