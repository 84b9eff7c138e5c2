"""Fitting one object's pose model to a cutout: as trained first, and else by searching for its place."""

import math
from typing import NamedTuple

import numpy as np

from viewsphere.geometry.camera import Camera
from viewsphere.geometry.level import STEADY_ROLL
from viewsphere.imaging.cutout import SAME_COLOUR, Cutout, restage
from viewsphere.imaging.features import COLOUR, PLACEMENT, TURN, describe, spots, turned
from viewsphere.imaging.shading import reshadings
from viewsphere.imaging.window import Window
from viewsphere.kernels.metric import small_inverse
from viewsphere.methods.auto.appearance import MOST_MODES, SEARCHING, STANDING, Match
from viewsphere.methods.auto.entry import PoseModel, Stage

#: A search stops when a step is shorter than this many spreads.
SETTLED = 0.12
#: As trained, the light is corrected while it is off by this many spreads.
RELIT = 2.0
#: A background within this factor of the trained one is the same background under other light.
SAME_BACKDROP = 1.65
#: A search is worth while when a small move would explain this share of the squared strain, unless the strain
#: is under the second number anyway.
RESTLESS, CALM = 0.35, 0.5


class Fit(NamedTuple):
    model: PoseModel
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

    @property
    def strain(self) -> float:
        """What is left unexplained, as a multiple of what held-out training views left."""
        return self.match.strain / self.model.expectations.strain

    def restless(self) -> bool:
        """Whether a small move of the window would explain much of what is left."""
        if self.strain < CALM:
            return False
        rows = np.concatenate([self.match.residual[None], self.described[1:][PLACEMENT]])
        rows = self.model.appearance.metric.whiten(rows)
        gram = (rows @ rows.T).astype(float)
        explained = gram[0, 1:] @ small_inverse(gram[1:, 1:] + 1e-9 * np.eye(4)) @ gram[0, 1:]
        return explained > RESTLESS * gram[0, 0]


class Aligner:
    """One cutout against one object that has a pose model."""

    def __init__(self, cutout: Cutout, stage: Stage, model: PoseModel) -> None:
        self._cutout, self._stage, self._model, self._appearance = cutout, stage, model, model.appearance

    def as_trained(self, *, hidden: bool = False) -> Fit | None:
        """The fit if the camera and the object's place are those of training. None if they cannot be."""
        stage, own = self._stage, self._cutout.window
        window = own if stage.centred else stage.rig and stage.rig.window(self._cutout.size)
        if not window or max(abs(own.x - window.x), abs(own.y - window.y)) > 0.3 * window.side:
            return None
        camera = self._cutout.camera if stage.rectified else None
        gain, roll, spreads = self._first_gain(), stage.roll, STANDING.copy()
        if stage.roll_spread >= STEADY_ROLL:
            spreads[TURN] = math.radians(min(2 * stage.roll_spread, 10))
        for _ in range(4):
            crop, described = self._look(window, camera, gain)
            described = turned(described, -roll) if roll else described
            match = self._appearance.match(described[0], described[1:] * spreads)
            match = self._around_spot(match) if hidden else match
            steps = match.steps[: len(spreads)] * spreads[:, 0]
            turn, light = math.degrees(steps[TURN]), steps[COLOUR]
            roll += turn
            gain = _relit(gain, light)
            if abs(turn) < 2 and max(map(abs, match.steps[COLOUR].tolist())) < RELIT:
                break
            spreads[COLOUR] = SEARCHING[COLOUR]
        return Fit(
            self._model, match, window._replace(roll=roll), camera, crop, described, gain, hidden=hidden
        )

    def search(
        self,
        window: Window,
        gain: np.ndarray | None = None,
        *,
        steps: int,
        most_modes: int = MOST_MODES,
        hidden: bool = False,
    ) -> Fit:
        """Gauss-Newton steps on the window and the light, each scoring all viewpoints afresh."""
        camera = self._cutout.camera
        gain = self._first_gain() if gain is None else gain
        for _ in range(steps):
            crop, described = self._look(window, camera, gain)
            match = self._appearance.match(
                described[0], described[1:] * SEARCHING, 1 if hidden else most_modes
            )
            if hidden:
                match = self._around_spot(self._reshaded(match, crop))
            light, move = match.steps[COLOUR] * SEARCHING[COLOUR, 0], match.steps[PLACEMENT].clip(-2.5, 2.5)
            right, down, growth, turn = (move * SEARCHING[PLACEMENT, 0]).tolist()
            window = window.moved(right, down, math.exp(growth), math.degrees(turn))
            gain = _relit(gain, light)
            if max(np.abs(move).max(), np.abs(light).max()) < SETTLED:
                break
        return Fit(self._model, match, window, camera, crop, described, gain, moved=True, hidden=hidden)

    def uncovered(self, fit: Fit) -> Fit:
        """The fit again, ignoring the one spot that disagrees most and, once moved, the shading."""
        if fit.moved:
            return self.search(fit.window, fit.gain, steps=3, hidden=True)
        return self.as_trained(hidden=True) or fit

    def _reshaded(self, match: Match, crop: np.ndarray) -> Match:
        """An object that has moved may also stand under another lamp."""
        backdrop = self._stage.backdrop
        changes = (
            np.array([describe(each, backdrop)[0] for each in reshadings(crop, backdrop)]) - match.features
        )
        return self._appearance.match(match.features, np.concatenate([match.nuisances, 0.5 * changes]), 1)

    def _around_spot(self, match: Match) -> Match:
        features, nuisances, residual, tried = match.features, match.nuisances, match.residual, []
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
        cutout, backdrop = self._cutout, self._stage.backdrop
        crop = restage(cutout.crop(window, camera), cutout.backdrop, backdrop, gain)
        return crop, describe(crop, backdrop)

    def _first_gain(self) -> np.ndarray:
        """A background much like the trained one tells how the light has changed."""
        trained, seen = self._stage.backdrop.tolist(), self._cutout.backdrop.tolist()
        ratios = [(old + 1) / (new + 1) for old, new in zip(trained, seen, strict=True)]
        low, high = min(ratios), max(ratios)
        telling = min(trained) >= 12 and 1 / SAME_BACKDROP <= low <= high <= min(SAME_BACKDROP, low + 0.35)
        return np.array(ratios) if telling and math.dist(trained, seen) > SAME_COLOUR else np.ones(3)


def _relit(gain: np.ndarray, step: np.ndarray) -> np.ndarray:
    pairs = zip(gain.tolist(), step.tolist(), strict=True)
    return np.array([min(max(old * math.exp(2 * min(max(by, -0.3), 0.3)), 1 / 4), 4) for old, by in pairs])
