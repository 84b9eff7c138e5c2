"""What ten times the views, pixels and objects cost."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import viewsphere
from benchmarks import data, generated, scenes, scoring, splits, timing
from benchmarks.speed import shared
from benchmarks.suite import Row, Run, at_most, under


def views(run: Run) -> Iterator[Row]:
    few, test = run.size(150, 20), data.toy("lion", splits.scored_rows(run))
    training, answering = [], []
    for count in (10 * few, few):
        pictures = data.toy("lion", splits.training_rows(count))
        model, seconds = timing.timed(scoring.train, pictures, run.method)
        training.append(seconds)
        answering.append(timing.median_over(model.predict, test.images))
    yield shared.ratio(f"{10 * few:,} views of one object against {few}: training", *training)
    yield shared.ratio("the same: one answer", *answering)


def pixels(run: Run) -> Iterator[Row]:
    model = scoring.train(data.toy("lion", splits.training_rows(60)), run.method)
    frames, _ = scenes.placed(data.toy_renders("lion")[splits.scored_rows(run)[::10]], rolled=True)
    larger = [cv2.resize(frame, None, fx=10**0.5, fy=10**0.5) for frame in frames]
    times = (timing.median_over(model.predict, pictures) for pictures in (larger, frames))
    yield shared.ratio("a frame of 2024 x 1518 against 640 x 480: one answer", *times)


def _answer_vases(path: Path, count: int) -> tuple[float, float]:
    """The median seconds for an unseen view of a vase, and the percentage named."""
    model, random = viewsphere.load(path), np.random.default_rng(0)
    numbers, found = random.integers(count, size=300), []
    pictures = [generated.vase(number)(random.uniform(0, 360)) for number in numbers]
    seconds = timing.median_over(lambda picture: found.append(model.predict(picture).nearest), pictures)
    return seconds, scoring.percent(np.array([f"vase{number}" for number in numbers]) == found)


def objects(run: Run) -> Iterator[Row]:
    most = run.size(2000, 40)
    (large, long), (_, short), (small, _) = (
        shared.train(generated.catalogue(count), f"vases-{count}", run.method)
        for count in (most, most // 10, most // 20)
    )
    case = f"{most:,} objects of 36 views against {most // 10}: training"
    yield shared.ratio(case, long.seconds, short.seconds, at_most(13))
    yield Row(
        "its memory", long.gigabytes, " GB", under(4), note=f"a file of {large.stat().st_size / 1e6:.0f} MB"
    )
    (slow, named), (fast, _) = _answer_vases(large, most), _answer_vases(small, most // 20)
    yield shared.ratio(f"{most:,} objects against {most // 20}: one answer", slow, fast, at_most(3))
    yield Row(f"named among {most:,} objects", named, "%")
