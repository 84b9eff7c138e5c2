"""One way to map a function over a stream: in this process, on this machine's cores, or on a cluster."""

import os
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from dataclasses import dataclass
from itertools import chain
from operator import index
from typing import TypeVar

from viewsphere.errors import ViewsphereError

Item = TypeVar("Item")
Result = TypeVar("Result")

#: The work, in seconds, that repays the start of forked workers, and of workers that must import everything.
FORK_SECONDS = 0.1
SPAWN_SECONDS = 1.5


@dataclass(frozen=True)
class Workers:
    """Where work may run."""

    #: The most cores to use here; all of them by default.
    jobs: int | None = None
    #: The address of a dask scheduler, whose workers are used instead.
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and index(self.jobs) < 1 and self.jobs != -1:
            raise ViewsphereError(f"The number of jobs is at least 1, or -1 for all cores, not {self.jobs}.")

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item], *, seconds_each: float = 0.0
    ) -> Generator[Result, None, None]:
        """Lazily and in order, `work(item)` for each item. `work` must be picklable.

        Items are done here, one by one, until it is clear that workers would be faster. So a short input
        starts none, and nor does one that arrives more slowly than it is answered. A guess at `seconds_each`
        lets a list of long tasks skip that trial.
        """
        count = self.cores()
        if isinstance(items, Sized):
            count = min(count, len(items))
        stream = iter(items)
        if self.scheduler is not None:
            from viewsphere.parallel.cluster import cluster_pool

            pool = cluster_pool(work, self.scheduler)
        else:
            worthwhile = FORK_SECONDS if _can_fork() else SPAWN_SECONDS
            if count < 2:
                yield from map(work, stream)
                return
            if not isinstance(items, Sized) or seconds_each * len(items) < worthwhile:
                rest = yield from _until_behind(work, stream, worthwhile)
                if rest is None:
                    return
                stream = rest
            from viewsphere.parallel.processes import process_pool

            pool = process_pool(work, count, fork=_can_fork())
        from viewsphere.parallel.chunks import map_in_chunks

        with pool as running:
            yield from map_in_chunks(work, stream, running)

    def cores(self) -> int:
        """How many processes may work here at once."""
        processes = sys.modules.get("multiprocessing")
        if processes is not None and processes.current_process().daemon:
            return 1  # A worker of someone else's pool may have no children.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return cores if self.jobs is None or self.jobs == -1 else min(self.jobs, cores)


def _can_fork() -> bool:
    """A child would inherit any lock that another thread holds, and macOS forbids most calls in one."""
    return sys.platform == "linux" and threading.active_count() == 1


def _until_behind(
    work: Callable[[Item], Result], stream: Iterator[Item], worthwhile: float
) -> Generator[Result, None, Iterator[Item] | None]:
    """Work alone until that has cost `worthwhile` seconds more than waiting. Returns the rest, if any."""
    behind = 0.0
    asked = time.perf_counter()
    for number, item in enumerate(stream):
        start = time.perf_counter()
        behind = max(0.0, behind - (start - asked))
        if behind > worthwhile:
            return chain([item], stream)
        result = work(item)
        # The first item also pays for imports and caches.
        behind += (time.perf_counter() - start) * (number > 0)
        yield result
        asked = time.perf_counter()
    return None
