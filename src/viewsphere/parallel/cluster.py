"""Workers on other machines, through dask.distributed."""

import logging
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from viewsphere.errors import ViewsphereError, import_extra
from viewsphere.parallel.chunks import Outcome, Pool, run_chunk
from viewsphere.parallel.threads import single_threaded

if TYPE_CHECKING:
    import distributed
else:
    distributed = import_extra("distributed", "cluster")

#: A scheduler handles about a thousand tasks a second, so chunks are longer than on one machine.
CHUNK_SECONDS = 0.5
CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60


class _Work(distributed.WorkerPlugin):
    """The function to apply, model and all.

    The scheduler hands a plugin to every worker, even one that joins late, so chunks depend on no data
    that a dying worker could take with it.
    """

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work


@contextmanager
def cluster_pool(work: Callable[[Any], Any], address: str) -> Iterator[Pool]:
    """The workers of the scheduler at this address. It runs again whatever a lost worker had in hand."""
    name = f"viewsphere-{uuid.uuid4().hex}"
    with _client_quiet(), _connect(address) as client:

        @lru_cache(maxsize=1)
        def size_at(second: int) -> int:
            return max(1, sum(client.nthreads().values()))

        try:
            client.register_plugin(_Work(work), name=name)
            yield Pool(
                lambda chunk: client.submit(_run, name, chunk, pure=False),
                lambda: size_at(int(time.monotonic())),
                CHUNK_SECONDS,
            )
        except ImportError as error:
            raise ViewsphereError(
                f"Install the same viewsphere on all the cluster's machines: {error}"
            ) from error
        except distributed.KilledWorker as error:
            raise ViewsphereError(
                "A chunk killed every worker that tried it, perhaps for lack of memory."
            ) from error
        except Exception as error:
            # What a lost connection raises depends on the call that first meets it.
            if client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise ViewsphereError(f"Lost the connection to the scheduler at {address}.") from error
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.unregister_worker_plugin(name)


@contextmanager
def _client_quiet() -> Iterator[None]:
    """dask logs a traceback for each failure that we go on to report in a line."""
    # The client's own logger has a level of its own. The others, such as its connections', inherit theirs.
    levels = {
        logger: logger.level for logger in map(logging.getLogger, ("distributed", "distributed.client"))
    }
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def _connect(address: str) -> "distributed.Client":
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ViewsphereError(f"Cannot reach a dask scheduler at {address}: {error}") from error
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise ViewsphereError(
            f"The scheduler at {address} has no workers. Start some: dask worker {address}"
        ) from error
    return client


def _run(name: str, chunk: list[bytes]) -> Outcome:
    with single_threaded():
        return run_chunk(cast(_Work, distributed.get_worker().plugins[name]).work, chunk)
