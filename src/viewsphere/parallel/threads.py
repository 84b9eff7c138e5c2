"""Holding the numerical libraries to one thread. Our calls are too small to share out; we use processes."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

#: Has the same effect on libraries that are not loaded yet.
ONE_THREAD_ENVIRONMENT = dict.fromkeys(
    [
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ],
    "1",
)

# The limits are the whole process's, so the first thread in sets them and the last one out lifts them.
_guard = threading.Lock()
_limits = ExitStack()
_holders = 0


@contextmanager
def single_threaded() -> Iterator[None]:
    """One thread for BLAS, OpenMP and OpenCV, until the block ends."""
    import cv2
    from threadpoolctl import threadpool_limits

    global _holders
    with _guard:
        if not _holders:
            _limits.enter_context(threadpool_limits(1))
            _limits.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        _holders += 1
    try:
        yield
    finally:
        with _guard:
            _holders -= 1
            if not _holders:
                _limits.close()
