"""One score for each candidate object: the log odds that the picture shows it and not a stranger."""

import math

import numpy as np

from viewsphere.methods.auto.alignment import Fit
from viewsphere.methods.auto.entry import AutoEntry


def cues(entry: AutoEntry, distance: float, signature: np.ndarray, fit: Fit | None) -> list[float]:
    views = entry.signatures.astype(np.float32)
    plain = float(np.sqrt(np.square(views - signature).mean(axis=1).min()))
    out = [math.log(distance), math.log(plain + 1), math.log(entry.scatter + 1)]
    if fit is None:
        return out + [math.nan] * 6
    e = entry.expectations
    return out + [math.log(fit.match.misfit+.02), math.log(e.misfit+.02), math.log(fit.match.strain), math.log(e.strain), fit.moved, fit.hidden]


def score(entry, distance, signature, fit) -> float:
    c = cues(entry, distance, signature, fit)
    if fit is None:
        return -8 * (c[0] - math.log(.6))
    return -8 * (c[0] - math.log(.6)) - 4 * (c[5] - c[6] - .3) - 1 * c[7] - 1 * c[8]
