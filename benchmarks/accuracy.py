"""Names and poses from the default method, against the best alternatives."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchmarks import data, scenes, scoring, splits
from benchmarks.contest import Contest, alone, compare, compare_many
from benchmarks.scoring import accuracy, mean_error
from benchmarks.suite import Row, Run, at_least, at_most

PAGE = "accuracy.md"
TOY_TARGETS = {
    30: {"clean": 1.69, "Gaussian": 1.72, "salt and pepper": 2.29},
    60: {"clean": 0.96, "Gaussian": 1.02, "salt and pepper": 1.20},
    145: {"clean": 0.38, "Gaussian": 0.44, "salt and pepper": 0.67},
}


def _toy_contests(run: Run, names: Sequence[str], count: int, draws: int) -> dict[str, Contest]:
    test = splits.toys(names, splits.scored_rows(run))
    tests = {title: test.showing(noise(test.images)) for title, noise in scenes.NOISES.items()}
    return compare_many(
        run, (splits.toys(names, splits.training_rows(count, x)) for x in range(draws)), tests
    )


def toys(run: Run) -> Iterator[Row]:
    for count, targets in TOY_TARGETS.items():
        contests = _toy_contests(run, splits.usable(data.TOYS, run), count, run.size(splits.TOY_DRAWS, 1))
        if not run.tuning:
            others = _toy_contests(alone(run), splits.TOYS_ASIDE, count, 1)
            contests = {title: replace(contests[title], aside=others[title].ours) for title in contests}
        for title, contest in contests.items():
            yield contest.row(f"toys pose, {count} views, {title}", mean_error, "°", at_most(targets[title]))
        if "paper" in contests["clean"].peers:
            worst = max(mean_error(one.ours) / mean_error(one.peers["paper"]) for one in contests.values())
            yield Row(
                f"toys, {count} views: error over `paper`'s, worst of the three", worst, "", at_most(0.5)
            )


def dino(run: Run) -> Iterator[Row]:
    for count, target in {30: 2.25, 60: 1.35, 145: 0.6}.items():
        given = compare(run, [splits.dino_split(count)])
        yield given.row(f"dino pose, given split of {count} views", mean_error, "°")
        if not run.tuning:
            drawn = compare(run, (splits.dino_split(count, seed) for seed in range(run.size(5, 1))))
            case = f"dino pose, other draws of {count} views"
            yield replace(drawn, aside=drawn.ours).row(case, mean_error, "°", at_most(target))


def coil(run: Run) -> Iterator[Row]:
    contests = {count: compare(run, [splits.ring_split(splits.coil(run), count)]) for count in (4, 8, 18)}
    for count, target in {8: 4.25, 18: 0.7}.items():
        yield contests[count].row(f"COIL-100 pose, {count} views", mean_error, "°", at_most(target))
    for count, target in {4: 99.65, 8: 99.95}.items():
        yield contests[count].row(f"COIL-100 named, {count} views", accuracy, "%", at_least(target))


def eth(run: Run) -> Iterator[Row]:
    names = splits.usable(data.ETH_TOYS, run)
    contest = compare(run, (splits.eth_split(names, fold) for fold in range(run.size(5, 1))))
    yield contest.row("ETH-80 cars, cows, dogs and horses pose, 33 views", mean_error, "°", at_most(3.8))


def _grey(pictures: data.Pictures) -> data.Pictures:
    return pictures.showing(scenes.grey(pictures.images))


def grey(run: Run) -> Iterator[Row]:
    contest = compare(run, [splits.ring_split(_grey(splits.coil(run)), 4)])
    target = at_least(scoring.accuracy(contest.peers["DINOv2"])) if run.peers else None
    yield contest.row("COIL-100 turned grey named, 4 views", accuracy, "%", target)
    if run.tuning:
        return
    twenty = _grey(data.coil(splits.GREY_TWENTY[: run.size(20, 5)]))
    few, many = (compare(run, [splits.ring_split(twenty, count)]) for count in (4, 18))
    yield few.row("20 of those grey objects named, 4 views", accuracy, "%", at_least(99))
    yield many.row("20 of those grey objects pose, 18 views", mean_error, "°", at_most(1.0))


CASES = {"toys": toys, "dino": dino, "coil": coil, "eth": eth, "grey": grey}
