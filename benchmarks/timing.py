"""Clocks for calls and for whole processes."""

import contextlib
import os
import statistics
import subprocess
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import psutil

from benchmarks.data import cache_path

_Input = TypeVar("_Input")
_Result = TypeVar("_Result")
VIEWSPHERE = Path(sysconfig.get_path("scripts")) / "viewsphere"


class Process(NamedTuple):
    seconds: float
    #: The greatest resident memory of the process and its children together, sampled 20 times a second.
    gigabytes: float
    output: str


def timed(call: Callable[..., _Result], *arguments: object) -> tuple[_Result, float]:
    """A call's result and its seconds."""
    started = time.perf_counter()
    return call(*arguments), time.perf_counter() - started


def seconds(call: Callable[[], object]) -> float:
    return timed(call)[1]


def median_seconds(call: Callable[[], object], repeats: int) -> float:
    return statistics.median(seconds(call) for _ in range(repeats))


def median_over(call: Callable[[_Input], object], inputs: Iterable[_Input]) -> float:
    """The median seconds of one call for each input."""
    return statistics.median(timed(call, one)[1] for one in inputs)


def _watch(root: psutil.Process, done: threading.Event, sizes: list[int]) -> None:
    while not done.wait(0.05):
        with contextlib.suppress(psutil.NoSuchProcess):
            sizes.append(sum(one.memory_info().rss for one in [root, *root.children(recursive=True)]))


def _once(command: Sequence[object]) -> Process:
    # An installed copy runs from compiled bytecode, so let Python keep some even where that is switched off.
    environment = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(cache_path("bytecode")),
    }
    sizes, done, started = [0], threading.Event(), time.perf_counter()
    pipe, words = subprocess.PIPE, list(map(str, command))
    with psutil.Popen(words, env=environment, stdout=pipe, stderr=pipe, encoding="utf-8") as process:
        threading.Thread(target=_watch, args=(process, done, sizes), daemon=True).start()
        output, messages = process.communicate()
    done.set()
    if process.returncode:
        raise RuntimeError(f"{' '.join(words[:4])} ... exited with {process.returncode}:\n{messages}")
    return Process(time.perf_counter() - started, max(sizes) / 1e9, output)


def whole_process(command: Sequence[object], repeats: int = 1) -> Process:
    """The run of median length, from start to exit."""
    return sorted(_once(command) for _ in range(repeats))[repeats // 2]


def viewsphere(*arguments: object, repeats: int = 1) -> Process:
    return whole_process([VIEWSPHERE, *arguments], repeats)


def python(code: str, repeats: int = 1) -> Process:
    return whole_process([sys.executable, "-c", code], repeats)
