"""What each part of the default method buys: the same cases, with one part switched off at a time."""

from collections.abc import Iterator
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

import viewsphere
from benchmarks import data, scenes, scoring, splits
from benchmarks.suite import Run, table
from viewsphere.imaging.features import SPINS
from viewsphere.kernels.metric import learn_metric

PAGE = "method.md"
#: For each row, a name in viewsphere.methods.auto and what takes its place.
SWITCHES = {
    "the learnt metric": (
        "learning.learn_metric",
        lambda looks, errors, *rest: learn_metric(looks, 0 * errors, *rest),
    ),
    "spin in the kernel": ("learning.SPINS", 0 * SPINS),
    "the visual hull": ("posing.viewpoints_between", lambda poses: None),
    "the rig's own axis": ("fitting.level_axes", lambda poses: None),
    "the fixed window": ("framing.CROPPED", 0.0),
    "polishing": ("learning.POLISHED_FROM", np.inf),
    "de-noising": ("recogniser.denoise", lambda picture: picture),
    "ignoring a spot": ("alignment.Aligner.uncovered", lambda self, fit: fit),
}


def _cases(run: Run) -> dict[str, list[splits.Split]]:
    """Tuning data only, and a share of its test pictures."""
    names = ["spot", "lion"]
    test, eth = splits.toys(names, splits.unseen_rows()[:: run.size(5, 37)]), data.ETH_TOYS[::2]
    coil = splits.ring_split(data.coil(range(1, run.size(51, 6))), 8)
    return {
        "toys 30": [(splits.toys(names, splits.training_rows(30)), test)],
        "toys 145, Gaussian": [
            (splits.toys(names, splits.training_rows(145)), test.showing(scenes.gaussian(test.images)))
        ],
        "toys 60, square": [
            (splits.toys(names, splits.training_rows(60)), test.showing(scenes.occluded(test.images)))
        ],
        "dino 30": [splits.dino_split(30)],
        "dino 145": [splits.dino_split(145)],
        "ETH-80": [splits.eth_split(eth, fold) for fold in range(run.size(2, 1))],
        "COIL-100 8": [(coil[0], coil[1][::5])],
    }


def _error(trials: list[splits.Split]) -> str:
    # One job, since a switch does not reach other processes.
    found = (
        scoring.ask(viewsphere.train(training.views(), jobs=1), test, jobs=1) for training, test in trials
    )
    return f"{scoring.mean_error(scoring.pool(found)):.2f}°"


def parts(run: Run) -> Iterator[str]:
    cases, rows = _cases(run), []
    for title, switch in {"nothing": None, **SWITCHES}.items():
        with patch(f"viewsphere.methods.auto.{switch[0]}", switch[1]) if switch else nullcontext():
            rows.append([title, *map(_error, cases.values())])
    yield table(["without", *cases], rows)


CASES = {"parts": parts}
