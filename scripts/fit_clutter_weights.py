"""Fit the weights in methods/auto/clutter/evidence.py on the benchmark's tuning half, and print them.

VIEWSPHERE_DATA=... python -m scripts.fit_clutter_weights

The present weights choose the guesses that the new ones are fitted on, so run it twice after a large change.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

import viewsphere
from benchmarks import data
from benchmarks.cad import trials
from viewsphere.geometry.camera import line_of_sight
from viewsphere.geometry.poses import rotation_angle
from viewsphere.imaging.picture import Picture
from viewsphere.methods.auto.clutter import evidence
from viewsphere.methods.auto.clutter.matching import finalists
from viewsphere.methods.auto.clutter.patch import Patch
from viewsphere.methods.auto.clutter.templates import fit_templates

MESHES = ("lion", "racer", "bus", "spot", "figure", "mug")
#: Each cue's sign is known, and holding it to that keeps the fit from leaning on quirks of the data.
BOUNDS = [(None, 0) if name in ("strays", "box", "tilt") else (0, None) for name in evidence.Weights._fields]
RIDGE = 0.002


def learn(sources):
    entries = viewsphere.train(*sources).entries
    return {name: fit_templates(entry.gallery, entry.facts) for name, entry in entries.items()}


def recoloured(templates):
    """A rival of the same shape in other hues."""
    turn = np.array([[1, 0, 0], [0, -0.5, 0.87], [0, -0.87, -0.5]], np.float32)
    return replace(templates, colours=templates.colours @ turn, palette=templates.palette @ turn)


def groups():
    """Catalogues, each with its trials."""
    real, visible = trials.linemod(0), trials.linemod(0, "bbox_visib")
    harder = trials.loosened(trials.linemod(0, least_visible=0.45), 0.02, 3)
    empty = trials.linemod_clutter(0, each=3)
    yield learn(trials.linemod_meshes()), real + trials.loosened(real, 0.05, 1) + visible + harder + empty
    with tempfile.TemporaryDirectory() as folder:
        grey = learn(trials.without_colour(trials.linemod_meshes(), Path(folder)))
    yield grey, trials.loosened(real, 0.03, 2) + empty

    toys, scenes = {}, []
    for seed, name in enumerate(MESHES):
        (toys[name],) = learn([data.mesh_path(name)]).values()
        scenes += trials.staged(data.mesh_path(name), 16, seed, name=name)
    toys |= {f"other {name}": recoloured(toys[name]) for name in ("lion", "racer", "bus")}
    yield toys, trials.loosened(scenes, 0.03) + empty

    photos = data.coil(range(1, 21))
    known = photos.poses[:, 0] % 20 == 0
    yield (
        learn([photos[known].views()]),
        trials.loosened(trials.staged_photos(photos[~known][::11]), 0.03) + empty,
    )


def attempt(trial, catalogue):
    """The finalists' cues, and their rotation errors: infinite for a wrong object."""
    patch = Patch(Picture(trial.image, camera=trial.camera), trial.box)
    guesses, cues = finalists(patch, list(catalogue.values()))
    if trial.object not in catalogue:
        return cues, np.full(len(cues), np.inf)
    sight = line_of_sight(trial.camera.ray(*patch.window[:2])) if trial.camera else np.eye(3)
    errors = rotation_angle(sight @ guesses.matrices()[:, None], trial.rotations).min(axis=1)
    return cues, np.where(guesses.objects == list(catalogue).index(trial.object), errors, np.inf)


def fit_ranking(attempts):
    """The weights under which the guesses near the truth get most of the probability."""
    attempts = [(cues, np.exp(-np.square(errors / 12))) for cues, errors in attempts if errors.min() < 15]
    scales = np.concatenate([cues - cues.mean(axis=0) for cues, _ in attempts]).std(axis=0)

    def cost(weights):
        total, slope = 0.0, np.zeros_like(weights)
        for cues, credit in attempts:
            chances = softmax(cues @ (weights / scales))
            earned = chances @ credit + 1e-3
            total -= np.log(earned)
            slope -= chances * (credit - chances @ credit) @ cues / scales / earned
        return total / len(attempts) + RIDGE * weights @ weights, slope / len(attempts) + 2 * RIDGE * weights

    return minimize(cost, np.zeros(len(scales)), jac=True, bounds=BOUNDS).x / scales


def fit_presence(attempts, ranking):
    """Logistic regression of whether the best guess names the right object: its weights and bias."""
    best = [(cues[(cues @ ranking).argmax()], errors[(cues @ ranking).argmax()]) for cues, errors in attempts]
    cues, errors = map(np.array, zip(*best, strict=True))
    right = np.isfinite(errors)
    # As if two boxes in three showed a trained object.
    shares = np.where(right, 2 / 3 / right.sum(), 1 / 3 / (~right).sum())
    scaled = np.column_stack([(cues - cues.mean(axis=0)) / cues.std(axis=0), np.ones(len(cues))])

    def cost(weights):
        odds = scaled @ weights
        total = shares @ np.logaddexp(0, np.where(right, -odds, odds)) + RIDGE / 4 * weights @ weights
        return total, shares * (expit(odds) - right) @ scaled + RIDGE / 2 * weights

    *weights, bias = minimize(cost, np.zeros(scaled.shape[1]), jac=True, bounds=[*BOUNDS, (None, None)]).x
    weights = weights / cues.std(axis=0)
    return weights, bias - weights @ cues.mean(axis=0)


def collect():
    """Each trial with its catalogue, and again as a stranger to the rest of it."""
    for catalogue, scenes in groups():
        for trial in scenes:
            yield attempt(trial, catalogue)
            if trial.object:
                yield attempt(
                    trial, {name: other for name, other in catalogue.items() if name != trial.object}
                )


def spelt(weights):
    return repr(evidence.Weights(*(float(f"{weight:.3g}") for weight in weights)))


if __name__ == "__main__":
    attempts = list(collect())
    ranking = fit_ranking(attempts)
    presence, bias = fit_presence(attempts, ranking)
    print(f"RANKING = {spelt(ranking)}\nPRESENCE = {spelt(presence)}\nPRESENCE_BIAS = {bias:.2f}")
