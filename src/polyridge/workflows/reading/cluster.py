"""Passes on Dask: workers read their own pieces, and only what they gather travels, in a tree."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial, reduce
from typing import Any

from ...errors import DataError
from ...tables import Piece, Reading
from .passes import Passes, T, Work

try:
    import dask
    import distributed
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError
except ImportError:
    raise DataError(
        "Workers need Dask, which is not installed. Install the extra: in your clone of polyridge, "
        "run pip install '.[dask]'."
    ) from None

# A merge holds this many sums at once.
_FAN_IN = 4
_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30
# How a computation ends when its scheduler is gone.
_LOST = CancelledError, CommClosedError, ClosedClientError


class DaskPasses(Passes):
    """Passes on Dask's current scheduler, which retries what a lost worker held."""

    split = True

    def run(
        self, label: str, pieces: Sequence[Piece], work: Work[T], merge: Callable[[T, T], T]
    ) -> T:
        leaf, branch = dask.delayed(partial(_leaf, work)), dask.delayed(partial(_branch, merge))
        # Dask would take a dataclass apart to look for tasks inside it.
        level = [leaf(dask.delayed(piece, traverse=False), at) for at, piece in enumerate(pieces)]
        while len(level) > 1:
            level = [branch(*level[at : at + _FAN_IN]) for at in range(0, len(level), _FAN_IN)]
        with self.progress(label, None):
            try:
                found, notes = level[0].compute()
            except distributed.KilledWorker:
                raise DataError(
                    "Workers died repeatedly on one part of the table, most likely for lack of "
                    "memory. Use fewer workers, or a lower degree."
                ) from None
            except _LOST:
                raise DataError(
                    "The connection to the Dask scheduler was lost during the fit. Check that the "
                    "scheduler is running, and fit again."
                ) from None
        if isinstance(found, DataError):
            raise found
        self.notes += notes
        return found  # type: ignore[no-any-return]


def _leaf(work: Work[T], piece: Piece, place: int) -> tuple[T | DataError, list[str]]:
    """Bad input travels as a value, so the first fault in the table is the one reported."""
    reading = Reading()
    try:
        return work(piece, place, reading), reading.notes
    except DataError as error:
        return error, []


def _branch(merge: Callable[[T, T], T], *parts: tuple[Any, list[str]]) -> tuple[Any, list[str]]:
    values = [value for value, _ in parts]
    notes = list(dict.fromkeys(note for _, own in parts for note in own))
    fault = next((value for value in values if isinstance(value, DataError)), None)
    return fault or reduce(merge, values), notes


@contextmanager
def connected(scheduler: str | None, workers: int | None) -> Iterator[None]:
    """Make the named scheduler, or a new cluster on 127.0.0.1, Dask's current one."""
    with ExitStack() as stack:
        if scheduler is None:
            cluster = distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                # With None here, the scheduler would still serve HTTP on every interface.
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(distributed.Client(stack.enter_context(cluster)))
        else:
            _connect(scheduler, stack)
        yield


def _connect(address: str, stack: ExitStack) -> None:
    # Dask logs a traceback for each attempt to reach a lost scheduler, and one message is enough.
    stack.callback(logging.disable, logging.root.manager.disable)
    logging.disable(logging.CRITICAL)
    try:
        client = stack.enter_context(distributed.Client(address, timeout=_CONNECT_SECONDS))
    except (OSError, ValueError):
        raise DataError(
            f"No Dask scheduler answers at {address}. Check the address, such as "
            "tcp://127.0.0.1:8786, or use --workers to start a cluster on this machine."
        ) from None
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise DataError(
            f"The scheduler at {address} has no workers. Start some with `dask worker {address}`."
        ) from None
