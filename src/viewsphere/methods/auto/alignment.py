"""Fitting one object's pose model to a cutout: as trained first, and else by searching for its place."""

import math
from typing import NamedTuple

import numpy as np

from viewsphere.geometry.camera import Camera
from viewsphere.imaging.cutout import Cutout, restage
from viewsphere.imaging.features import LIGHT, PLACEMENT, TURN, describe, spots, turned
from viewsphere.imaging.window import Window
from viewsphere.methods.auto.appearance import Appearance, Match
from viewsphere.methods.auto.entry import AutoEntry
from viewsphere.methods.auto.validation import LIGHT_SPREAD

#: How far a search step may be expected to shift (in sides), grow (log) and turn (radians) the window.
PLACEMENT_SPREAD = np.array([[0.05], [0.05], [0.08], [0.15]], np.float32)
#: A search stops when a step is shorter than this many spreads.
SETTLED, MOST_STEPS = 0.12, 5
#: Labelled rolls that stray less than this many degrees are all one roll.
STEADY_ROLL = 0.5
#: A background within this factor of the trained one is the same background under other light.
SAME_BACKDROP = 1.65
#: More freedom is only believed if it brings the strain down to this share.
MOVED, HIDDEN = 0.72, 0.75
#: A search is worth while when a small move would explain this share of the squared strain.
RESTLESS = 0.35


class Fit(NamedTuple):
    match: Match
    #: The window that shows the object upright and as trained, with the camera that it looks through.
    window: Window
    camera: Camera | None
    #: What the pose model saw, RGBA, and its features with their derivatives.
    crop: np.ndarray
    described: np.ndarray
    #: The factor on each channel that brought the object to its trained brightness.
    gain: np.ndarray
    #: Whether the window was searched for, and whether a spot was ignored.
    moved: bool = False
    hidden: bool = False


class Aligner:
    """One cutout against one object that has a pose model."""

    def __init__(self, cutout: Cutout, entry: AutoEntry, appearance: Appearance) -> None:
        self._cutout, self._entry, self._appearance = cutout, entry, appearance

    def as_trained(self) -> Fit | None:
        """The fit if the camera, and the object's place before it, are those of training. None if they cannot be."""
        stage, own = self._entry.stage, self._cutout.window
        window = own if stage.centred else stage.rig and stage.rig.window(self._cutout.size)
        if not window or max(abs(own.x - window.x), abs(own.y - window.y)) > 0.3 * window.side:
            return None
        camera = self._cutout.camera if stage.rectified else None
        gain = self._first_gain()
        crop, described = self._look(window, camera, gain)
        if stage.roll_spread < STEADY_ROLL:
            described = turned(described, -stage.roll) if stage.roll else described
            match = self._appearance.match(described[0], self._light(described))
            return Fit(match, window._replace(roll=stage.roll), camera, crop, described, gain)
        roll, spread = stage.roll, math.radians(min(2 * stage.roll_spread, 10))
        for _ in range(3):
            upright = turned(described, -roll)
            nuisances = np.concatenate([self._light(upright), upright[TURN] * np.float32(spread)])
            match = self._appearance.match(upright[0], nuisances)
            step = math.degrees(match.steps[-1] * spread)
            roll += step
            if abs(step) < 2:
                break
        return Fit(match, window._replace(roll=roll), camera, crop, upright, gain)

    def restless(self, fit: Fit) -> bool:
        """Whether a small move of the window would explain much of what is left."""
        rows = self._appearance.metric.whiten(np.concatenate([fit.match.residual[None], fit.described[PLACEMENT]]))
        gram = (rows @ rows.T).astype(float)
        explained = gram[0, 1:] @ np.linalg.solve(gram[1:, 1:] + 1e-9 * np.eye(4), gram[0, 1:])
        return explained > RESTLESS * gram[0, 0]

    def search(self, window: Window, gain: np.ndarray | None = None, steps: int = MOST_STEPS, hidden: bool = False) -> Fit:
        """Gauss-Newton steps on the window and the light, each scoring all viewpoints afresh."""
        camera = self._cutout.camera
        gain = self._first_gain() if gain is None else gain
        for _ in range(steps):
            crop, described = self._look(window, camera, gain)
            nuisances = np.concatenate([self._light(described), described[PLACEMENT] * PLACEMENT_SPREAD])
            match = self._appearance.match(described[0], nuisances)
            if hidden:
                match = self._around_spot(described[0], nuisances, match)
            light, move = match.steps[:3] * LIGHT_SPREAD, match.steps[4:8].clip(-2.5, 2.5)
            right, down, growth, turn = (move * PLACEMENT_SPREAD[:, 0]).tolist()
            window = window.moved(right, down, math.exp(growth), math.degrees(turn))
            gain = (gain * np.exp(2 * light.clip(-0.3, 0.3))).clip(1 / 4, 4)
            if max(np.abs(move).max(), np.abs(light).max()) < SETTLED:
                break
        return Fit(match, window, camera, crop, described, gain, moved=True, hidden=hidden)

    def uncovered(self, fit: Fit) -> Fit:
        """The fit again, ignoring the one spot that disagrees most."""
        if fit.moved:
            return self.search(fit.window, fit.gain, steps=3, hidden=True)
        match = self._around_spot(fit.described[0], self._light(fit.described), fit.match)
        return fit._replace(match=match, hidden=True)

    def _around_spot(self, features: np.ndarray, nuisances: np.ndarray, match: Match) -> Match:
        residual, tried = match.residual, []
        for _ in range(3):
            spot = int(np.square(spots() @ residual).sum(axis=1).argmax())
            if spot in tried:
                break
            tried.append(spot)
            cover = spots()[spot] * np.linalg.norm(residual)
            match = self._appearance.match(features, np.concatenate([nuisances, cover]))
            residual = match.residual - match.steps[len(nuisances) :] @ cover
        return match

    def _look(self, window: Window, camera: Camera | None, gain: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cutout, backdrop = self._cutout, self._entry.stage.backdrop
        crop = restage(cutout.crop(window, camera), cutout.backdrop, backdrop, gain)
        return crop, describe(crop, backdrop)

    def _first_gain(self) -> np.ndarray:
        """A background much like the trained one tells how the light has changed."""
        trained, seen = self._entry.stage.backdrop, self._cutout.backdrop
        ratio = (trained + 1) / (seen + 1)
        if trained.min() < 12 or ratio.max() > SAME_BACKDROP or ratio.min() < 1 / SAME_BACKDROP or np.ptp(ratio) > 0.35:
            return np.ones(3)
        return ratio

    @staticmethod
    def _light(described: np.ndarray) -> np.ndarray:
        return described[LIGHT] * np.float32(LIGHT_SPREAD)
