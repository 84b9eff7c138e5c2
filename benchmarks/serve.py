"""The server on loopback, and the cost of the report. The model is COIL-100's, from 18 views an object."""

import contextlib
import functools
import json
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import psutil

import viewsphere
from benchmarks import data, scoring, splits, timing
from benchmarks.suite import Row, Run, at_least, at_most, number, under
from viewsphere.report import write_report

PAGE = "performance.md"
CLIENTS = 32
#: One request in this many is bad.
BAD_EVERY = 10


@functools.cache
def _trained(run: Run) -> tuple[viewsphere.Model, data.Pictures]:
    training, test = splits.ring_split(splits.coil(run), 18)
    return scoring.train(training, run.method), test


def _files(test: data.Pictures, count: int) -> list[bytes]:
    return [path.read_bytes() for path in data.coil_paths(test[:: max(len(test) // count, 1)])]


@contextlib.contextmanager
def _served(model: viewsphere.Model) -> Iterator[tuple[int, psutil.Process]]:
    """`viewsphere serve` in a process of its own, on a free port."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "coil.vsm")
        command = [timing.VIEWSPHERE, "serve", Path(folder) / "coil.vsm", "--port", "0"]
        environment = os.environ | {"VIEWSPHERE_TOKEN": ""}
        with psutil.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
            try:
                line = process.stderr.readline()
                if not (found := re.search(r"127\.0\.0\.1:(\d+)", line)):
                    raise RuntimeError(f"The server did not start: {line}")
                yield int(found[1]), process
            finally:
                process.kill()


def _connect(port: int) -> contextlib.closing[HTTPConnection]:
    return contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=60))


def _post(connection: HTTPConnection, body: bytes) -> tuple[int, object]:
    connection.request("POST", "/predict", body)
    response = connection.getresponse()
    return response.status, json.load(response)


def latency(run: Run) -> Iterator[Row]:
    model, test = _trained(run)
    files = _files(test, run.size(1000, 100))
    direct = timing.median_over(model.predict, files)
    with _served(model) as (port, _), _connect(port) as connection:
        served = timing.median_over(functools.partial(_post, connection), files)
    yield Row(
        "`POST /predict` against `model.predict`, one client, 128-pixel PNG, median",
        served / direct,
        " times",
        at_most(3),
        note=f"{number(1000 * served)} ms against {number(1000 * direct)} ms",
    )


def load(run: Run) -> Iterator[Row]:
    model, test = _trained(run)
    files, count = _files(test, 200), run.size(10_000, 1000)
    expected = [model.predict(file) for file in files]

    def client(port: int, requests: Sequence[int]) -> list[tuple[int, bool]]:
        """Each request's status, and whether the answer was the one that it should get."""
        outcomes = []
        with _connect(port) as connection:
            for request in requests:
                file, wanted = files[request % len(files)], expected[request % len(files)]
                if request % BAD_EVERY:
                    status, answers = _post(connection, file)
                    outcomes.append((status, status == 200 and _same(answers[0], wanted)))
                else:
                    status, _ = _post(connection, file[: request % 1000])
                    outcomes.append((status, status == 400))
        return outcomes

    def crowd(port: int, requests: range) -> list[tuple[int, bool]]:
        with ThreadPoolExecutor(CLIENTS) as pool:
            shares = pool.map(
                client, [port] * CLIENTS, [requests[first::CLIENTS] for first in range(CLIENTS)]
            )
            return [outcome for share in shares for outcome in share]

    with _served(model) as (port, process):
        outcomes = crowd(port, range(count // 5))
        before = process.memory_info().rss / 1e6
        rest, seconds = timing.timed(crowd, port, range(count // 5, count))
        after = process.memory_info().rss / 1e6
    statuses, rights = zip(*outcomes, *rest, strict=True)
    yield Row(
        f"{CLIENTS} clients, {count:,} requests, a tenth bad: answered as Python does, or with a 400",
        100 * statistics.mean(rights),
        "%",
        at_least(100),
        note=f"{len(rest) / seconds:,.0f} requests a second, with the clients on the same cores",
    )
    yield Row("the same: answers of 500 or 503", sum(status >= 500 for status in statuses), "", at_most(0))
    yield Row(
        "the same: the server's growth after the first fifth",
        after - before,
        " MB",
        under(10),
        note=f"from {before:.0f} MB",
    )


def _same(answer: dict, wanted: viewsphere.Prediction) -> bool:
    if answer["object"] != wanted.object:
        return False
    return wanted.azimuth is None or abs((answer["azimuth"] - wanted.azimuth + 180) % 360 - 180) < 0.01


def report(run: Run) -> Iterator[Row]:
    model, test = _trained(run)
    with tempfile.TemporaryDirectory() as folder:
        table = data.write_table(Path(folder) / "test.csv", data.coil_paths(test), test.objects, test.poses)
        page = Path(folder) / "report.html"
        evaluation, scoring_seconds = timing.timed(model.evaluate, table)
        _, writing_seconds = timing.timed(write_report, model, evaluation, page)
        megabytes = page.stat().st_size / 1e6
    yield Row(
        f"writing the report against evaluating {len(test):,} files",
        writing_seconds / scoring_seconds,
        " times",
        at_most(1),
        note=f"{number(writing_seconds)} s against {number(scoring_seconds)} s",
    )
    yield Row(f"the report on {len(evaluation.objects)} objects", megabytes, " MB", under(10))


CASES = {"latency": latency, "load": load, "report": report}
