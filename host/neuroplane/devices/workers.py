"""Runs independent tasks on this machine's cores or on a Dask cluster, with results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from joblib import Parallel, delayed

from ..errors import DeviceError, needing_extra

Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 30


class Workers(Protocol):
    def map(
        self, function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]
    ) -> Iterator[Result]: ...


class LocalWorkers:
    def __init__(self, jobs: int | None = None) -> None:
        self._jobs = jobs or -1

    def map(
        self, function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]
    ) -> Iterator[Result]:
        run = Parallel(self._jobs, return_as="generator", batch_size=1, max_nbytes=None)
        return iter(run(delayed(function)(*task) for task in tasks))


class ClusterWorkers:
    """Each task carries its own data, so the scheduler can repeat one whose worker is lost."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def map(
        self, function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]
    ) -> Iterator[Result]:
        ahead = 4 * max(1, sum(self._client.nthreads().values()))
        waiting: deque[Any] = deque()
        for task in tasks:
            waiting.append(self._client.submit(function, *task, pure=False))
            if len(waiting) > ahead:
                yield self._result(waiting.popleft())
        while waiting:
            yield self._result(waiting.popleft())

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        try:
            while True:
                try:
                    return future.result(timeout=_WORKER_SECONDS)
                except TimeoutError:
                    self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except (KilledWorker, FutureCancelledError, OSError) as error:
            raise DeviceError(f"the cluster could not finish a task: {error}") from error


@contextmanager
def cluster(address: str) -> Iterator[ClusterWorkers]:
    with needing_extra("cluster", "--scheduler"):
        from distributed import Client
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DeviceError(f"the Dask scheduler at {address} does not answer: {error}") from error
    with client:
        yield ClusterWorkers(client)
