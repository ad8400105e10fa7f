"""Share work among the cores, with BLAS held to one thread meanwhile.

NumPy and SciPy each bring a BLAS whose idle threads spin. Left alone, the two pools and ours take
the cores from each other, and a search on two cores runs several times slower than on one.
"""

import operator
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# A block of fewer values is not worth a thread, and one of fewer rows slows BLAS down.
_BLOCK_VALUES, _BLOCK_ROWS = 2**18, 192
_CGROUP = Path("/sys/fs/cgroup")
_lock = threading.Lock()
# BLAS's thread count belongs to the process: the first user lowers it, and the last restores it.
_limits: list[Any] = []


def thread_count() -> int:
    """The usable cores, or fewer if OMP_NUM_THREADS says so, as it does in joblib's workers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")]
    asked = (int(n) for n in limits if n.isdecimal() and int(n))
    return min([cores or 1, *asked, *_quotas(_CGROUP)])


@cache
def _quotas(cgroup: Path) -> list[int]:
    """The cores' worth of time that a container may use, in either version of Linux's cgroups.

    Such a container still sees every core of its host. Without a quota, the file has max or -1.
    """
    found = []
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = (int(n) for name in names for n in (cgroup / name).read_text().split())
            if quota > 0:
                found.append(-(-quota // period))
    return found


def each(
    work: Callable[[Item], Outcome], items: Sequence[Item], threaded: bool = True
) -> list[Outcome]:
    """`work` on every item, in order. Threads pay only where it spends its time outside Python.

    The work may call this too. Each call takes what cores it finds idle, before each of its turns.
    """
    if not threaded or len(items) <= 1 or (n_cores := thread_count()) <= 1:
        return [work(item) for item in items]
    waiting, (pool, busy) = deque(enumerate(items)), _pool(os.getpid())
    outcomes: dict[int, Outcome] = {}
    others: list[Future[None]] = []

    def take_turns(recruit: Callable[[], None] = lambda: None) -> None:
        try:
            while (turn := _next(waiting)) is not None:
                recruit()
                outcomes[turn[0]] = work(turn[1])
        finally:
            waiting.clear()  # After an error or Ctrl-C, the others stop too.

    def recruit() -> None:
        for _ in range(busy.take(len(waiting), n_cores)):
            # A copy of the context carries NumPy's error state along.
            others.append(pool.submit(copy_context().run, take_turns))
            others[-1].add_done_callback(lambda done: busy.add(-1))

    try:
        take_turns(recruit)
    finally:
        started = [other for other in others if not other.cancel()]
        busy.add(-1)
        try:
            wait(started)
        finally:
            busy.add(1)
    for other in started:
        other.result()
    return [outcomes[place] for place in range(len(items))]


def in_blocks(work: Callable[[slice], Outcome], length: int, width: int) -> list[Outcome]:
    """`each`, on equal blocks of a matrix's rows. They do not depend on the number of threads."""
    n_blocks = min(-(-length * width // _BLOCK_VALUES), -(-length // _BLOCK_ROWS)) or 1
    ends = [length * at // n_blocks for at in range(n_blocks + 1)]
    return each(work, [slice(*pair) for pair in pairwise(ends)])


def together(first: Callable[[], Item], second: Callable[[], Outcome]) -> tuple[Item, Outcome]:
    """What two unrelated calls return."""
    calls: list[Callable[[], Any]] = [first, second]
    outcomes = each(operator.call, calls)
    return outcomes[0], outcomes[1]


def _next(waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


class _Busy:
    """How many threads are at work: the first caller's, and its helpers, unless they wait."""

    def __init__(self) -> None:
        self._count, self._lock = 1, threading.RLock()

    def add(self, change: int) -> None:
        with self._lock:
            self._count += change

    def take(self, wanted: int, n_cores: int) -> int:
        with self._lock:
            self.add(taken := max(0, min(wanted, n_cores - self._count)))
            return taken


@cache
def _pool(process: int) -> tuple[ThreadPoolExecutor, _Busy]:
    """Threads are kept, as starting one can take a millisecond. A forked child needs its own."""
    return ThreadPoolExecutor(os.cpu_count()), _Busy()


def ahead(items: Iterator[Item], n_items: int) -> Iterator[Item]:
    """The same items, made on another thread, up to `n_items` before they are asked for."""
    pool = ThreadPoolExecutor(1)
    try:
        coming = deque(pool.submit(next, items, None) for _ in range(n_items))
        while (item := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, items, None))
            yield item
    finally:
        # Not waited for: after Ctrl-C, the thread may be in the middle of a long read.
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def single_blas(worthwhile: bool = True) -> Iterator[None]:
    """Hold NumPy's and SciPy's BLAS to one thread inside the block. That loads SciPy."""
    if not worthwhile:
        yield
        return
    with _lock:
        _limits.append(None if _limits else _controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            if (limit := _limits.pop()) is not None:
                limit.restore_original_limits()


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  Its BLAS must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
