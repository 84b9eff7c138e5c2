"""Training and evaluating straight from other programs' files."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import data, timing
from benchmarks.suite import Row, Run, at_most

PAGE = "accuracy.md"


def nerf(run: Run) -> Iterator[Row]:
    root = data.folder("nerf-mic")
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch) / "mic.model"
        timing.viewsphere("train", root / "transforms_train.json", "-o", model, "--method", run.method)
        evaluation = timing.viewsphere("evaluate", model, root / "transforms_val.json", "--format", "json")
    scores = json.loads(evaluation.output)
    note = f"mean {scores['mean_error']:.2f}°; {scores['posed']} of {scores['views']} views answered"
    yield Row("NeRF microphone, median pose error", scores["median_error"], "°", at_most(1), note=note)


CASES = {"nerf": nerf}
