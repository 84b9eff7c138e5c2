"""How fast models are trained and extended."""

from collections.abc import Iterator

import viewsphere
from benchmarks import data, generated, scoring, timing
from benchmarks.speed import shared
from benchmarks.suite import Row, Run, at_least, at_most, under


def train(run: Run) -> Iterator[Row]:
    model, process = shared.coil_model(run, run.method)
    theirs = shared.dinov2_embedding_seconds(run, len(shared.coil_split(run)[0]))
    yield shared.against_dinov2("`viewsphere train`", process.seconds, theirs, at_least(20))
    yield Row("its memory", process.gigabytes, " GB")
    yield Row("its model file", model.stat().st_size / 1e6, " MB", at_most(40))


def add(run: Run) -> Iterator[Row]:
    training, test = shared.coil_split(run)
    last = training.objects == training.objects[-1]
    grown, _ = shared.train(shared.coil_table("most", training[~last]), "grown", run.method)
    adding = timing.viewsphere("add", grown, shared.coil_table("last", training[last]))
    whole, anew = shared.coil_model(run, run.method)
    yield shared.ratio(
        "`viewsphere add` of the last object: time over training anew",
        adding.seconds,
        anew.seconds,
        at_most(0.5),
    )
    after, before = (scoring.accuracy(scoring.ask(viewsphere.load(model), test)) for model in (grown, whole))
    yield Row("named after that", after, "%", at_least(before), {"trained anew": before})


def mesh(run: Run) -> Iterator[Row]:
    # The first run also compiles the bytecode of the libraries that render.
    seconds = min(shared.train(data.mesh_path("lion"), "lion", run.method)[1].seconds for _ in range(2))
    case = "`viewsphere train` on one mesh, against embedding 145 views"
    yield shared.against_dinov2(case, seconds, shared.dinov2_embedding_seconds(run, 145), at_least(1))


def photos(run: Run) -> Iterator[Row]:
    count = run.size(200, 10)
    table = generated.large_photos(count)
    decoding = shared.decode_seconds(table.parent.glob("*.jpg"))
    _, process = shared.train(table, "photos", run.method)
    case = f"training on {count} twelve-megapixel JPEGs: time over decoding them"
    yield shared.ratio(case, process.seconds, decoding, under(1))
    yield Row("its memory", process.gigabytes, " GB", under(1))


def paper(run: Run) -> Iterator[Row]:
    _, process = shared.coil_model(run, "paper")
    case = "`viewsphere train --method paper`"
    if run.peers:
        yield shared.ratio(
            f"{case}: time over `GridSearchCV`'s", process.seconds, shared.grid_search(run)[1], at_most(3)
        )
    else:
        yield Row(case, process.seconds, " s")
    yield Row("its memory", process.gigabytes, " GB", under(2))
