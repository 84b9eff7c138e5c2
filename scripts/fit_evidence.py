"""Fit the weights in methods/auto/evidence.py on the benchmarks' tuning data, and print them.

VIEWSPHERE_DATA=... python -m scripts.fit_evidence

The present weights decide which candidates are tried, so run it twice after a large change.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

import viewsphere
from scripts import evidence_trials
from viewsphere.imaging.locate import locate
from viewsphere.imaging.noise import denoise
from viewsphere.imaging.picture import Picture
from viewsphere.methods.auto.evidence import Cues
from viewsphere.parallel import Workers

#: Holding cues to their known signs keeps the fit from leaning on quirks of the data.
HARMFUL = "distance", "rolled", "unposed_misfit", "misfit", "strain", "dense_misfit", "relit", "moved"
HELPFUL = "usual_distance", "rival", "gap"
RIDGE = 1e-5
MOST_OBJECTS, MOST_WAYS = 6, 5


class Attempt(NamedTuple):
    title: str
    condition: str
    known: bool
    #: (MOST_OBJECTS, MOST_WAYS, cues) for each object and each way that it was tried; NaN where unused.
    cues: np.ndarray
    #: Which of those objects it shows; -1 for none.
    truth: int


def attempts(trial):
    title, training, tests = trial
    views = viewsphere.Views(list(training.images), objects=training.objects.tolist())
    model = viewsphere.train(views if np.isnan(training.poses).all() else training.views(), jobs=1)
    found = []
    for condition, test in tests:
        for row, name in enumerate(test.objects):
            picture = Picture(test.images[row].copy(), None if test.masks is None else test.masks[row])
            clean = denoise(picture)
            region = locate(clean, split=False)[0]
            ways = {}
            for each in model.recogniser.candidates(clean, region, None, model.entries, clean is not picture):
                ways.setdefault(model.objects[each.number], []).append(each.cues)
            cues = np.full((MOST_OBJECTS, MOST_WAYS, len(Cues._fields)), np.nan, np.float32)
            for place, own in zip(cues, ways.values(), strict=False):
                place[: len(own)] = own[:MOST_WAYS]
            truth = list(ways).index(name) if name in list(ways)[:MOST_OBJECTS] else -1
            found.append(Attempt(title, condition, name in model.entries, cues, truth))
    return found


def chances(cues, weights):
    """Each object's probability and then a stranger's; and the cues of each object's best way."""
    scores = np.nan_to_num(cues @ weights.astype(np.float32), nan=-1e3)
    best = np.take_along_axis(cues, scores.argmax(axis=2)[..., None, None], 2)[:, :, 0]
    return softmax(np.pad(scores.max(axis=2), ((0, 0), (0, 1))).astype(float), axis=1), np.nan_to_num(best)


def fit(found):
    cues, truths = np.stack([each.cues for each in found]), [each.truth for each in found]
    # COIL-100 has most of the pictures, and must not have most of the say.
    shares = np.array([1.0 if "COIL" in each.title else 2.0 for each in found])
    shares /= shares.sum()

    def cost(weights):
        probabilities, best = chances(cues, weights)
        total = -shares @ np.log(probabilities[np.arange(len(found)), truths] + 1e-12)
        probabilities[np.arange(len(found)), truths] -= 1
        slope = np.tensordot(shares[:, None] * probabilities[:, :-1], best, 2)
        return total + RIDGE * weights @ weights, slope + 2 * RIDGE * weights

    bounds = [
        (None, 0) if name in HARMFUL else (0, None) if name in HELPFUL else (None, None)
        for name in Cues._fields
    ]
    start = -1.0 * np.isin(Cues._fields, HARMFUL)
    return minimize(cost, start, jac=True, bounds=bounds, options={"ftol": 1e-9, "maxcor": 40}).x


def report(found, weights):
    probabilities = chances(np.stack([each.cues for each in found]), weights)[0][:, :-1]
    titles, conditions, known, _, truths = (np.array(column) for column in zip(*found, strict=True))
    right, rejected = probabilities.argmax(axis=1) == truths, probabilities.max(axis=1) < 0.5
    groups = {title: (titles == title) & (conditions == "plain") for title in titles}
    for title, rows in (groups | {condition: conditions == condition for condition in conditions}).items():
        named, lost, caught = right[rows & known], rejected[rows & known], rejected[rows & ~known]
        print(f"{title:42} named {named.mean():6.1%}, lost {lost.mean():5.1%}, rejected {caught.mean():6.1%}")


def collect():
    trials = ((title, training, list(tests)) for title, training, tests in evidence_trials.everything())
    return [each for part in Workers().map(attempts, trials, seconds_each=2.0) for each in part]


if __name__ == "__main__":
    found = collect()
    weights = fit(found)
    report(found, weights)
    print(f"WEIGHTS = {Cues(*weights.round(2).tolist())!r}")
