"""Whether the default method knows when it is wrong."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import viewsphere
from benchmarks import data, frames, scenes, scoring, splits
from benchmarks.contest import Contest, alone, compare, compare_many
from benchmarks.data import GRID, Pictures
from benchmarks.peers import shallow
from benchmarks.scoring import Answers, ask, calibration_error, mean_error, percent
from benchmarks.suite import Row, Run, at_least, at_most, between, under
from viewsphere.geometry.poses import directions

PAGE = "accuracy.md"


def _with_strangers(pictures: Pictures) -> splits.Split:
    """18 views of the first 70% of the objects, and every other picture."""
    names = list(dict.fromkeys(pictures.objects))
    known = np.isin(pictures.objects, names[: round(0.7 * len(names))])
    return splits.divide(pictures, known & (pictures.poses[:, 0] % 20 == 0))


def _stranger_figures(run: Run, pictures: Pictures) -> list[float]:
    training, test = _with_strangers(pictures)
    found = ask(scoring.train(training, run.method), test, closed_set=False)
    known = np.isin(test.objects, training.objects)
    return [percent(found.rejected[~known]), percent(found.rejected[known]), calibration_error(found)]


def _best_rejection(found: Answers, known: np.ndarray) -> float:
    """Strangers rejected at the threshold that loses 2% of the known, chosen with the test data in sight."""
    return percent(found.confidence[~known] < np.quantile(found.confidence[known], 0.02))


def strangers(run: Run) -> Iterator[Row]:
    ours = _stranger_figures(run, splits.coil(run))
    aside = [None] * 3 if run.tuning or run.quick else _stranger_figures(run, data.coil(splits.COIL_ASIDE))
    peers = {}
    if run.peers:
        training, test = _with_strangers(splits.coil(run))
        known = np.isin(test.objects, training.objects)
        peers = {name: _best_rejection(learn(training)(test), known) for name, learn in shallow.PEERS.items()}
    yield Row("COIL-100, 70 objects known: strangers rejected", ours[0], "%", at_least(94), peers, aside[0])
    yield Row("known objects rejected in that test", ours[1], "%", at_most(2), {}, aside[1])
    yield Row("calibration error in that test", ours[2], "", at_most(0.02), {}, aside[2])


def familiar(run: Run) -> Iterator[Row]:
    makers = {
        "Gaussian noise": frames.altered(scenes.gaussian),
        "salt and pepper": frames.altered(scenes.salt_and_pepper),
        "other light": frames.altered(scenes.relit),
        "any place and roll": frames.in_frames(rolled=True),
    }
    for title, make in makers.items():
        contest = frames.toy_contest(run, make, closed_set=False)
        yield contest.row(f"known toys rejected under {title}", lambda found: percent(found.rejected), "%")


def _coverage(found: Answers) -> float:
    return percent((found.errors <= found.radius)[found.right])


def _width(found: Answers) -> float:
    return np.median(found.radius[found.right]) / np.median(found.errors[found.right])


def _toy_split(run: Run, names: list[str], count: int) -> splits.Split:
    return splits.toys(names, splits.training_rows(count)), splits.toys(names, splits.scored_rows(run))


def radius(run: Run) -> Iterator[Row]:
    sets = {
        "dino, 60 views": splits.dino_split(60),
        "toys, 60 views": _toy_split(run, splits.usable(data.TOYS, run), 60),
        "COIL-100, 18 views": splits.ring_split(splits.coil(run), 18),
    }
    for title, (training, test) in sets.items():
        tests = {name: test.showing(noise(test.images)) for name, noise in scenes.NOISES.items()}
        for name, contest in compare_many(alone(run), [training], tests).items():
            yield contest.row(f"{title}, {name}: truth within `radius`", _coverage, "%", between(84, 96))
            yield contest.row(f"{title}, {name}: median `radius` over median error", _width, "", under(3.5))


def alternatives(run: Run) -> Iterator[Row]:
    for name in splits.usable(["figure", "mug"], run):
        draws = range(run.size(splits.TOY_DRAWS, 1))
        contest = compare(alone(run), (splits.toy_split([name], 30, seed) for seed in draws))
        case = f"{name}, 30 views: the answer or an alternative within 10°"
        yield contest.row(case, lambda found: percent(found.least_errors <= 10), "%", at_least(99))


def mislabel(training: Pictures, seed: int = 0) -> tuple[Pictures, np.ndarray]:
    """The views with 5% of their azimuths off by 90 to 270 degrees, and which those are."""
    random = np.random.default_rng(seed)
    wrong = random.choice(len(training), round(len(training) / 20), replace=False)
    poses = training.poses.copy()
    poses[wrong, 0] = (poses[wrong, 0] + random.uniform(90, 270, len(wrong))) % 360
    return replace(training, poses=poses), np.isin(np.arange(len(training)), wrong)


def _suspected(model: "viewsphere.Model", training: Pictures) -> np.ndarray:
    """Which training views the model names as mislabelled."""
    flags = np.zeros(len(training), dtype=bool)
    for name, entry in model.entries.items():
        messages = model.info()["objects"][name]["suspects"]
        flags[training.objects == name] = [
            any(re.match(rf"{re.escape(view)}(?!\d)", message) for message in messages)
            for view in entry.gallery.names
        ]
    return flags


def labels(run: Run) -> Iterator[Row]:
    sets = {
        "dino, 60 views": splits.dino_split(60),
        "toys, 60 views": _toy_split(run, splits.usable(data.TOYS, run), 60),
        "20 COIL-100 objects, 36 views": splits.ring_split(data.coil(range(1, run.size(21, 5))), 36),
    }
    for title, (training, test) in sets.items():
        clean = mean_error(ask(scoring.train(training, run.method), test))
        caught, blamed, errors = [], [], []
        for seed in range(run.size(3, 1)):
            spoilt, wrong = mislabel(training, seed)
            model = scoring.train(spoilt, run.method)
            suspected = _suspected(model, spoilt)
            caught.append(suspected[wrong])
            blamed.append(suspected[~wrong])
            errors.append(mean_error(ask(model, test)))
        note = f"and {percent(blamed):.1f}% of the good ones"
        yield Row(f"{title}: bad labels named", percent(caught), "%", at_least(90), note=note)
        note = f"{np.mean(errors):.2f}° against {clean:.2f}°"
        yield Row(
            f"{title}: error with them over error without",
            np.mean(errors) / clean,
            "",
            at_most(1.5),
            note=note,
        )


def _advised_rows(run: Run, name: str, seed: int) -> np.ndarray:
    """15 spread rows of `GRID`, then the free rows nearest to the next 15 viewpoints that `info` advises."""
    rows = splits.training_rows(15, seed)
    while len(rows) < 30:
        advice = scoring.train(data.toy(name, rows), run.method).info()["objects"][name]["advice"]
        if not advice:
            break
        for viewpoint in advice[: 30 - len(rows)]:
            closeness = directions(GRID) @ directions([viewpoint["azimuth"], viewpoint["elevation"]])
            closeness[[*rows, *splits.unseen_rows()]] = -np.inf
            rows = np.append(rows, closeness.argmax())
    return rows


def advice(run: Run) -> Iterator[Row]:
    advised, spread = [], []
    for name in splits.usable(data.TOYS, run):
        test = data.toy(name, splits.scored_rows(run))
        for seed in range(run.size(splits.TOY_DRAWS, 1)):
            advised.append((data.toy(name, _advised_rows(run, name, seed)), test))
            spread.append((data.toy(name, splits.training_rows(30, seed)), test))
    rival = compare(alone(run), spread).ours
    contest = Contest(compare(alone(run), advised).ours, {"30 spread views": rival})
    yield contest.row("toys pose, 15 spread and 15 advised views", mean_error, "°", under(mean_error(rival)))


CASES = {case.__name__: case for case in (strangers, familiar, radius, alternatives, labels, advice)}
