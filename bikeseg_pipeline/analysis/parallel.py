"""One way to spread independent pieces of work: over local threads, or over a Dask cluster."""

import gc
import os
import pickle
import time
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from bikeseg_pipeline.errors import BikesegError

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_TIMEOUT_S = 5.0
# A cluster that loses all its workers in mid-run gets this long to restart one.
RESTART_TIMEOUT_S = 30.0
POLL_S = 0.05


def thread_count() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS if that is fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("NUMBA_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdecimal() else cores


def one_native_thread() -> AbstractContextManager:
    """Keeps BLAS and OpenMP to one thread. On small arrays, theirs only spin, and hold up our own."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1)


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], scheduler: str | None = None
) -> list[Result]:
    """`[function(item) for item in items]`, on local threads or on the Dask cluster at `scheduler`.

    Threads help only where `function` releases the GIL. Bind large shared arrays to it with
    `functools.partial`: it travels to each Dask worker once, however many items there are.
    """
    pending = list(items)
    if scheduler:
        return _map_on_cluster(function, pending, scheduler)
    threads = min(thread_count(), len(pending))
    if threads <= 1:
        return [function(item) for item in pending]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, pending))


def _map_on_cluster(function: Callable[[Item], Result], items: list[Item], scheduler: str) -> list[Result]:
    try:
        import cloudpickle
        import dask
        import distributed
    except ImportError:
        raise BikesegError("A Dask scheduler is set, but Dask is missing: install bikeseg[dask].") from None
    # Dask deadlocks if a client that failed to connect is collected while the next one starts.
    gc.collect()
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BikesegError(f"Cannot reach the Dask scheduler at {scheduler}.") from error

    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        _await_worker(client, scheduler, CONNECT_TIMEOUT_S)
        # Unlike scattered data, a task's result is made again when the worker that holds it dies.
        shared = client.submit(pickle.loads, cloudpickle.dumps(function), pure=False)
        futures = client.map(_call, [shared] * len(items), [pickle.dumps(item) for item in items], pure=False)
        try:
            while not all(future.done() for future in futures):
                _await_worker(client, scheduler, RESTART_TIMEOUT_S)
                time.sleep(POLL_S)
            return client.gather(futures)
        except ModuleNotFoundError as error:
            raise BikesegError(f"The Dask workers lack {error.name}: install bikeseg on them.") from error
        except (CancelledError, OSError, distributed.KilledWorker) as error:
            raise BikesegError(f"The Dask cluster at {scheduler} broke off the work.") from error


def _call(function: Callable[[Any], Result], pickled_item: bytes) -> Result:
    """Items travel pickled, as Dask would take a tuple that holds a callable for a task of its own."""
    return function(pickle.loads(pickled_item))


def _await_worker(client: Any, scheduler: str, timeout_s: float) -> None:
    deadline = time.monotonic() + timeout_s
    while not client.nthreads():
        if time.monotonic() > deadline:
            raise BikesegError(f"The Dask scheduler at {scheduler} has no workers.")
        time.sleep(POLL_S)
