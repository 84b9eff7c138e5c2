"""`viewsphere predict`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from viewsphere.api import load
from viewsphere.cli.formats import BopResults, Columns, Ids, JsonLines, Spreadsheet, Writer
from viewsphere.cli.terminal import tell
from viewsphere.errors import ViewsphereError
from viewsphere.options import anchored, as_shot, parse_box, parse_camera
from viewsphere.parallel import Workers
from viewsphere.prediction import Prediction
from viewsphere.predictor import Predictor
from viewsphere.progress import tracked
from viewsphere.sources.inputs import read_inputs
from viewsphere.sources.views import Shot

#: A shot, and the file to draw it in.
Job = tuple[Shot, Path | None]


def predict(options: Namespace) -> int:
    box, camera = parse_box(options.box), parse_camera(options.camera)
    workers = Workers(options.jobs, options.scheduler)
    model = load(options.model)
    predictor = model.predictor(
        object=options.object,
        closed_set=options.closed_set,
        min_confidence=options.min_confidence,
        everything=options.all,
        background=options.background,
    )
    shots: Iterator[Shot] = (as_shot(shot, None, box, camera) for shot in read_inputs(options.inputs))
    if options.scheduler is not None:
        shots = map(anchored, shots)
    jobs: Iterator[Job] = ((shot, None) for shot in shots)
    if options.draw is not None:
        from viewsphere.cli.drawings import Drawings

        jobs = Drawings(Path(options.draw), [*options.inputs, options.background]).assign(shots)
    if options.format == "bop":
        writer: Writer = BopResults(model.objects if options.object is None else [options.object])
    else:
        writer = {"table": Columns, "jsonl": JsonLines, "csv": Spreadsheet}[options.format]()
    with closing(workers.map(partial(_answer, predictor), jobs)) as answers:
        return _write(answers, writer)


def _answer(predictor: Predictor, job: Job) -> tuple[list[Prediction], Ids]:
    """A worker's part."""
    shot, target = job
    predictions = predictor.predict(shot)
    if target is not None and predictions[0].error is None:
        from viewsphere.cli.drawings import write_drawing

        write_drawing(shot, predictions, target)
    return predictions, shot.ids


def _write(answers: Iterator[tuple[list[Prediction], Ids]], writer: Writer) -> int:
    # On a terminal the rows themselves show the progress, and a table shows the errors.
    on_screen = sys.stdout.isatty()
    done = failed = 0
    try:
        for predictions, ids in answers if on_screen else tracked(answers, "Predicting"):
            error = predictions[0].error
            try:
                writer.write(predictions, ids)
            except ViewsphereError as unwritable:
                error = str(unwritable)
            sys.stdout.flush()
            done += 1
            if error is not None:
                failed += 1
                if not (on_screen and isinstance(writer, Columns)):
                    tell(f"error: {error}")
    finally:
        writer.finish()
    if not failed:
        return 0
    tell(f"{failed:,} of {done:,} inputs could not be answered.")
    return 1 if failed < done else 2
