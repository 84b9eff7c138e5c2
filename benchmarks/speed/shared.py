"""What several cases need, made or measured once in a run."""

import math
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import cv2
from sklearn.model_selection import GridSearchCV

from benchmarks import data, splits, timing
from benchmarks.data import Pictures
from benchmarks.peers import dinov2, shallow
from benchmarks.suite import Row, Run, Target, number


@cache
def _scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="viewsphere-")


def scratch(name: str) -> Path:
    """A path in a folder that goes when the run ends."""
    return Path(_scratch().name) / name


@cache
def coil_split(run: Run) -> splits.Split:
    return splits.ring_split(splits.coil(run), 18)


def coil_table(name: str, pictures: Pictures) -> Path:
    return data.write_table(
        scratch(f"{name}.csv"), data.coil_paths(pictures), pictures.objects, pictures.poses
    )


def train(source: Path, name: str, method: str) -> tuple[Path, timing.Process]:
    """The model that the command trains, and what that took."""
    _compile(method)
    model = scratch(f"{name}.model")
    return model, timing.viewsphere("train", source, "-o", model, "--method", method)


@cache
def _compile(method: str) -> None:
    """A small untimed training, so that timed ones find their bytecode compiled."""
    table = coil_table("small", splits.ring_split(data.coil([1, 2]), 8)[0])
    timing.viewsphere("train", table, "-o", scratch(f"small-{method}.model"), "--method", method)


@cache
def coil_model(run: Run, method: str) -> tuple[Path, timing.Process]:
    return train(coil_table("train", coil_split(run)[0]), f"coil-{method}", method)


@cache
def grid_search(run: Run) -> tuple[GridSearchCV, float]:
    """scikit-learn's tuned classifier, and the seconds of its search alone."""
    training = coil_split(run)[0]
    return timing.timed(shallow.grid_search, shallow.thumbnails(training.images), training.objects)


@cache
def dinov2_seconds(run: Run, batch: int) -> float:
    """The median float32 forward pass on all cores, for each picture of a batch; NaN without peers."""
    if not run.peers:
        return math.nan
    inputs = dinov2.prepare(coil_split(run)[0].images[:batch])
    dinov2.forward(inputs)
    return timing.median_seconds(lambda: dinov2.forward(inputs), max(run.size(40, 4) // batch, 1)) / batch


def dinov2_embedding_seconds(run: Run, pictures: int) -> float:
    """At the better of its rates, one at a time or in batches."""
    return pictures * min(dinov2_seconds(run, 1), dinov2_seconds(run, dinov2.BATCH))


def decode_seconds(paths: Iterable[Path]) -> float:
    """Reading files to pixels on one core, with nothing else: not even Python's start."""

    def decode() -> None:
        for path in paths:
            cv2.imread(str(path))

    return timing.seconds(decode)


def duration(seconds: float) -> str:
    return f"{number(seconds)} s" if seconds >= 1 else f"{number(1000 * seconds)} ms"


def ratio(case: str, seconds: float, yardstick: float, target: Target | None = None) -> Row:
    """One time as a multiple of another."""
    note = f"{duration(seconds)} against {duration(yardstick)}"
    return Row(case, seconds / yardstick, " times", target, note=note)


def against_dinov2(case: str, seconds: float, theirs: float, target: Target) -> Row:
    """How many times as fast as DINOv2, or just our time in a run without peers."""
    if math.isnan(theirs):
        return Row(case, 1000 * seconds, " ms")
    note = f"{duration(seconds)} against {duration(theirs)}"
    return Row(f"{case}: speed over DINOv2's", theirs / seconds, " times", target, note=note)
