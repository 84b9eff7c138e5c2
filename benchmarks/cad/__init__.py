"""From CAD models to boxes on cluttered pictures. docs/cad.md has the protocol."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

import viewsphere
from benchmarks.cad import trials
from benchmarks.cad.trials import Trial
from benchmarks.suite import Row, Run, at_least, under
from scripts.make_toys import export
from viewsphere.geometry.poses import angle_between, directions, rotation_angle

PAGE = "accuracy.md"
NAMED, TURNED, MOVED = "named", "within 15° of rotation", "median translation error"
COVERED = "truth within `radius`"


def score(model: "viewsphere.Model", scenes: Sequence[Trial]) -> dict[str, float]:
    """Percentages, in closed set. A wrong name is a miss in rotation, and infinitely far in translation."""
    named, turns, moves, covered = [], [], [], []
    for trial in scenes:
        answer = model.predict(
            trial.image, box=trial.box, camera=trial.camera, closed_set=True, min_confidence=0
        )
        named.append(answer.object == trial.object)
        rotation, translation = (
            answer.to_dict()["object_to_camera"][key] for key in ("rotation", "translation")
        )
        turns.append(named[-1] and rotation_angle(rotation, trial.rotations).min() < 15)
        gap = np.linalg.norm(translation - trial.translation) / np.linalg.norm(trial.translation)
        moves.append(gap if named[-1] else np.inf)
        if named[-1]:
            frame = model.entries[trial.object].facts.frame
            truths = directions([frame.view(turn, trial.translation)[0] for turn in trial.rotations])
            covered.append(
                angle_between(truths, directions((answer.azimuth, answer.elevation))).min() <= answer.radius
            )
    shares = {
        NAMED: np.mean(named),
        TURNED: np.mean(turns),
        MOVED: np.median(moves),
        COVERED: np.mean(covered),
    }
    return {name: 100 * float(share) for name, share in shares.items()}


def _halves(run: Run) -> list[list[Trial]]:
    return [trials.linemod(half)[: run.size(None, 10)] for half in ((0,) if run.tuning else (0, 1))]


def _rows(
    case: str, model: "viewsphere.Model", halves: Sequence[list[Trial]], targets: dict
) -> Iterator[Row]:
    """Each figure over all frames, and over those held aside."""
    everything = [trial for half in halves for trial in half]
    whole, aside = score(model, everything), score(model, halves[1]) if halves[1:] else {}
    for name, target in targets.items():
        yield Row(
            f"{case}: {name}",
            whole[name],
            "%",
            target,
            aside=aside.get(name),
            note=f"{len(everything)} boxes",
        )


@cache
def _linemod_model() -> "viewsphere.Model":
    return viewsphere.train(*trials.linemod_meshes())


def true_boxes(run: Run) -> Iterator[Row]:
    targets = {NAMED: at_least(99), TURNED: at_least(87), MOVED: under(5), COVERED: None}
    yield from _rows("`bop-lmo`, true boxes", _linemod_model(), _halves(run), targets)


def loose_boxes(run: Run) -> Iterator[Row]:
    halves = [
        [trial for seed in range(run.size(3, 1)) for trial in trials.loosened(half, 0.05, 100 + seed)]
        for half in _halves(run)
    ]
    yield from _rows(
        "`bop-lmo`, edges off by 5%", _linemod_model(), halves, {NAMED: None, TURNED: at_least(80)}
    )


def colourless(run: Run) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        model = viewsphere.train(*trials.without_colour(trials.linemod_meshes(), Path(folder)))
    yield from _rows("`bop-lmo` from colourless STL", model, _halves(run), {NAMED: None, TURNED: None})


def open_set(run: Run) -> Iterator[Row]:
    def share(answers: list[list[bool]], case: str) -> Row:
        whole, aside = np.concatenate(answers), 100 * np.mean(answers[1]) if answers[1:] else None
        return Row(
            f"`bop-lmo`, open set: {case}", 100 * whole.mean(), "%", aside=aside, note=f"{len(whole)} boxes"
        )

    def named(model: "viewsphere.Model", trial: Trial) -> str | None:
        return model.predict(trial.image, box=trial.box, camera=trial.camera).object

    model, halves = _linemod_model(), _halves(run)
    yield share(
        [[named(model, trial) == trial.object for trial in half] for half in halves], "accepted and named"
    )
    empty = [trials.linemod_clutter(half, run.size(5, 1)) for half in range(len(halves))]
    yield share([[named(model, trial) is None for trial in half] for half in empty], "mere clutter unknown")
    # Each half of the objects is a stranger to a model of the other half.
    parts = [viewsphere.train(*trials.linemod_meshes()[start::2]) for start in (0, 1)]
    unknown = [
        [named(part, trial) is None for trial in half for part in parts if trial.object not in part.entries]
        for half in halves
    ]
    yield share(unknown, "untrained objects unknown")


def toys(run: Run) -> Iterator[Row]:
    """Objects that had no part in fitting the weights."""
    with tempfile.TemporaryDirectory() as folder:
        paths = list(export(Path(folder)).values())
        model = viewsphere.train(*paths)
        scenes = [
            trial for seed, path in enumerate(paths) for trial in trials.staged(path, run.size(30, 2), seed)
        ]
    targets = dict.fromkeys((NAMED, TURNED, MOVED, COVERED))
    yield from _rows("demo toys on made-up clutter", model, [trials.loosened(scenes, 0.05)], targets)


CASES = {"true": true_boxes, "loose": loose_boxes, "stl": colourless, "open": open_set, "toys": toys}
