"""Worker processes on this machine."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from viewsphere.errors import ViewsphereError
from viewsphere.parallel.chunks import Outcome, Pool, run_chunk
from viewsphere.parallel.threads import ONE_THREAD_ENVIRONMENT, single_threaded

CHUNK_SECONDS = 0.05


@contextmanager
def process_pool(work: Callable[[Any], Any], count: int, *, fork: bool) -> Iterator[Pool]:
    """`count` workers that end with the block, or with this process."""
    if count > 2:
        import loky

        # A container may see all its host's cores, and have a quota of a few.
        count = min(count, loky.cpu_count())
    try:
        with (_forked if fork else _spawned)(work, count) as executor:
            yield Pool(lambda chunk: executor.submit(_run, chunk), lambda: count, CHUNK_SECONDS)
    except BrokenExecutor as error:
        raise ViewsphereError("A worker process died, perhaps for lack of memory. Try fewer jobs.") from error


@contextmanager
def _forked(work: Callable[[Any], Any], count: int) -> Iterator[Executor]:
    """Copies of this process, which share the model's memory with it."""
    others = set(multiprocessing.active_children())
    executor = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _begin, (work, os.getpid()))
    try:
        # The first task forks them all. They inherit the limit, which OpenCV cannot safely set after a fork,
        # and hear no Ctrl-C until they are ready for it.
        with single_threaded(), _interrupts_held():
            executor.submit(int)
        ours = set(multiprocessing.active_children()) - others
        try:
            yield executor
        finally:
            # Killing a worker while it sends a result would leave the executor waiting for the rest.
            for process in ours:
                if process.pid is not None and process.is_alive():
                    with suppress(ProcessLookupError):
                        os.kill(process.pid, signal.SIGINT)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _spawned(work: Callable[[Any], Any], count: int) -> Iterator[Executor]:
    """New interpreters. Unlike the standard library's, loky's do not run the user's script again."""
    import loky

    executor = loky.ProcessPoolExecutor(
        count, initializer=_begin, initargs=(work, os.getpid()), env=ONE_THREAD_ENVIRONMENT
    )
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Worker:
    """A worker process's state."""

    work: Callable[[Any], Any]
    busy = False
    interrupted = False


def _begin(work: Callable[[Any], Any], parent: int) -> None:
    _Worker.work = work
    os.environ.update(ONE_THREAD_ENVIRONMENT)
    signal.signal(signal.SIGINT, _interrupt)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})


def _interrupt(number: int, frame: object) -> None:
    """Give up the chunk in hand and all later ones, but never a message to the parent."""
    _Worker.interrupted = True
    if _Worker.busy:
        _Worker.busy = False
        raise KeyboardInterrupt


def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot dismiss its workers."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)


def _run(chunk: list[bytes]) -> Outcome:
    try:
        _Worker.busy = True
        if _Worker.interrupted:
            raise KeyboardInterrupt
        return run_chunk(_Worker.work, chunk)
    finally:
        _Worker.busy = False
