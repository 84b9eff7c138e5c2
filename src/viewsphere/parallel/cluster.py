"""Workers on other machines, through dask.distributed."""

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
    with _connect(address) as client:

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
                f"Install the same viewsphere on every machine of the cluster: {error}"
            ) from error
        except (distributed.KilledWorker, CancelledError, distributed.comm.CommClosedError) as error:
            raise ViewsphereError(f"The cluster at {address} could not finish the work: {error}") from error
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.unregister_worker_plugin(name)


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
