"""Feeding a pool with chunks of a stream, and giving the results back in order."""

import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple

#: The most items, and about the most bytes, that a worker is sent at once.
CHUNK_ITEMS = 128
CHUNK_BYTES = 2 << 20
#: How long a chunk that is not full waits for more items.
PATIENCE_SECONDS = 0.005

#: A chunk's results, and the seconds that each took.
Outcome = tuple[list[Any], float]


class Pool(NamedTuple):
    """Workers that already have the function to apply."""

    #: Starts `run_chunk` on a worker.
    submit: Callable[[list[bytes]], "Future[Outcome]"]
    #: How many chunks can run at once, as of now.
    size: Callable[[], int]
    #: How long a chunk should take, for the cost of sending it to be negligible.
    chunk_seconds: float


def run_chunk(work: Callable[[Any], Any], chunk: list[bytes]) -> Outcome:
    """What a worker does."""
    start = time.perf_counter()
    results = [work(pickle.loads(item)) for item in chunk]
    return results, (time.perf_counter() - start) / len(chunk)


def map_in_chunks(work: Callable[[Any], Any], items: Iterator[Any], pool: Pool) -> Iterator[Any]:
    """The results in order. Only a few chunks for each worker are ever in memory."""
    feed = _Feed(items)
    pending: deque[Future[Outcome]] = deque()
    size = 1
    try:
        while pending or not feed.is_spent():
            has_room = len(pending) < 3 * pool.size() and not feed.is_spent()
            if has_room and (chunk := feed.take(size, block=not pending)):
                pending.append(
                    _done_here(work, chunk) if isinstance(chunk, _Unsendable) else pool.submit(chunk)
                )
            if pending and (not has_room or pending[0].done()):
                results, seconds = pending.popleft().result()
                size = max(1, min(2 * size, CHUNK_ITEMS, int(pool.chunk_seconds / (seconds + 1e-9))))
                yield from results
        if feed.failure is not None:
            raise feed.failure
    finally:
        feed.close()


class _Unsendable(NamedTuple):
    """An item that cannot be pickled, and so stays in this process."""

    item: Any


def _done_here(work: Callable[[Any], Any], kept: _Unsendable) -> "Future[Outcome]":
    future: Future[Outcome] = Future()
    start = time.perf_counter()
    future.set_result(([work(kept.item)], time.perf_counter() - start))
    return future


class _Feed:
    """Reads ahead in a thread, so that a source that pauses does not hold back finished results.

    Items are pickled as they are read, since a camera may fill the same array again.
    """

    def __init__(self, items: Iterator[Any]) -> None:
        #: What the source raised, which belongs after the results of its earlier items.
        self.failure: BaseException | None = None
        self._waiting: deque[bytes | _Unsendable] = deque()
        self._bytes = 0
        self._ended = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._read, args=(items,), daemon=True)
        self._thread.start()

    def is_spent(self) -> bool:
        return self._ended and not self._waiting

    def take(self, count: int, *, block: bool) -> list[bytes] | _Unsendable:
        """Up to `count` items. With `block`, at least one, unless the source has ended."""
        with self._changed:
            if block:
                self._changed.wait_for(lambda: self._waiting or self._ended)
            self._changed.wait_for(lambda: self._has(count) or self._ended, PATIENCE_SECONDS)
            self._changed.notify()
            chunk: list[bytes] = []
            while self._waiting and len(chunk) < count:
                if isinstance(item := self._waiting[0], _Unsendable):
                    if chunk:
                        break
                    self._waiting.popleft()
                    return item
                self._waiting.popleft()
                self._bytes -= len(item)
                chunk.append(item)
            return chunk

    def close(self) -> None:
        self._end()
        # A source that is waiting for its next item cannot be interrupted.
        self._thread.join(0.2)

    def _has(self, count: int) -> bool:
        return len(self._waiting) >= count or self._bytes >= CHUNK_BYTES

    def _end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify()

    def _read(self, items: Iterator[Any]) -> None:
        try:
            for item in items:
                packed = _packed(item)
                with self._changed:
                    self._waiting.append(packed)
                    self._bytes += len(packed) if isinstance(packed, bytes) else 0
                    self._changed.notify()
                    self._changed.wait_for(lambda: self._ended or not self._has(CHUNK_ITEMS))
                    if self._ended:
                        return
        except BaseException as error:
            self.failure = error
        finally:
            self._end()


def _packed(item: Any) -> bytes | _Unsendable:
    try:
        return pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
    except Exception:  # Pickling runs the item's own code: a lazy Pillow image decodes itself, and may fail.
        return _Unsendable(item)
