"""How fast a model of COIL-100 answers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import viewsphere
from benchmarks import data, scenes, timing
from benchmarks.data import Pictures
from benchmarks.peers import dinov2, shallow
from benchmarks.scoring import percent
from benchmarks.speed import shared
from benchmarks.suite import Row, Run, at_least, at_most


def _sample(run: Run, count: int) -> Pictures:
    test = shared.coil_split(run)[1]
    return test[np.random.default_rng(0).choice(len(test), run.size(count, count // 10), replace=False)]


def _model(run: Run, method: str) -> "viewsphere.Model":
    return viewsphere.load(shared.coil_model(run, method)[0])


def yardsticks(run: Run) -> Iterator[Row]:
    sample = _sample(run, 500)
    paths = data.coil_paths(sample)
    decoding = min(shared.decode_seconds(paths) for _ in range(3))
    yield Row("decoding a 128-pixel PNG on one core", 1000 * decoding / len(paths), " ms")
    if not run.peers:
        return
    yield Row("DINOv2-small, one picture", 1000 * shared.dinov2_seconds(run, 1), " ms")
    yield Row("DINOv2-small, a picture in a batch", 1000 * shared.dinov2_seconds(run, dinov2.BATCH), " ms")
    classifier = shared.grid_search(run)[0]
    naming = timing.median_over(lambda image: classifier.predict(shallow.thumbnails([image])), sample.images)
    yield Row("scikit-learn on pixels, one picture, name only", 1000 * naming, " ms")
    paper = timing.median_over(_model(run, "paper").predict, sample.images)
    yield Row("`--method paper`, one picture", 1000 * paper, " ms")


def array(run: Run) -> Iterator[Row]:
    seconds = timing.median_over(_model(run, run.method).predict, _sample(run, 1000).images)
    yield shared.against_dinov2(
        "`predict` on an array", seconds, shared.dinov2_seconds(run, 1), at_least(100)
    )


def frame(run: Run) -> Iterator[Row]:
    sample, model = _sample(run, 200), _model(run, run.method)
    backdrop = np.median(sample.images[:, :, -1], axis=(0, 1))
    opaque = np.concatenate([sample.images, np.full_like(sample.images[..., :1], 255)], axis=-1)
    frames, _ = scenes.placed(opaque, rolled=True, colour=backdrop)
    found = []
    seconds = timing.median_over(lambda image: found.append(model.predict(image).nearest), frames)
    case = "a 640 x 480 frame, any place and roll"
    row = shared.against_dinov2(case, seconds, shared.dinov2_seconds(run, 1), at_least(10))
    yield replace(row, note=f"{row.note}; {percent(sample.objects == found):.1f}% named".lstrip("; "))


def files(run: Run) -> Iterator[Row]:
    model, paths = shared.coil_model(run, run.method)[0], data.coil_paths(shared.coil_split(run)[1])
    decoding = min(shared.decode_seconds(paths) for _ in range(2))
    few, every = (
        timing.viewsphere("predict", model, *chosen, "--format", "jsonl", repeats=3)
        for chosen in (paths[::10], paths)
    )
    if len(every.output.splitlines()) != len(paths):
        raise RuntimeError("`predict` did not answer each file once.")
    case = f"`viewsphere predict` on {len(paths):,} files: time over decoding them"
    yield shared.ratio(case, every.seconds, decoding, at_most(1.5))
    yield Row("its memory", every.gigabytes, " GB", note=f"{few.gigabytes:.3g} GB on a tenth of the files")


def start(run: Run) -> Iterator[Row]:
    model, repeats = shared.coil_model(run, run.method)[0], run.size(11, 3)
    ours = timing.viewsphere("predict", model, data.coil_path("obj1", 5), repeats=repeats)
    imports = timing.python("import numpy, cv2", repeats)
    case = "`viewsphere predict` on one file: time over importing NumPy and OpenCV"
    yield shared.ratio(case, ours.seconds, imports.seconds, at_most(2))
