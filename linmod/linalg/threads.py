"""Row blocks on threads, with BLAS held to one thread meanwhile.

Threads of ours over blocks that fit in cache are several times faster than BLAS's own
threads within one block, and the two together are far slower than either.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import chain
from typing import Any

lazy from threadpoolctl import ThreadpoolController

# Past this many, threads only queue for Python's lock.
MAX_THREADS = 8
# Smaller blocks fit a nearer cache, but then the threads spend their time passing that lock.
BLOCK_CELLS = 2**19
MIN_BLOCK_ROWS = 2048
_LONG_COLUMN = 50_000

_alone = ContextVar("alone", default=False)


def spans(rows: int, width: int, at_least: int = MIN_BLOCK_ROWS) -> list[slice]:
    """Row blocks of a few megabytes, unless so few rows would not pay for a block."""
    height = max(BLOCK_CELLS // max(width, 4), at_least)
    if rows <= height:
        return [slice(0, rows)]
    blocks = 2 * math.ceil(rows / height / 2)  # An even number shares out better.
    return [slice(rows * at // blocks, rows * (at + 1) // blocks) for at in range(blocks)]


def long_spans(rows: int, width: int) -> list[slice]:
    """Row blocks for light work, with columns long enough to be worth a turn at Python's lock."""
    if rows <= MIN_BLOCK_ROWS:
        return [slice(0, rows)]
    affordable = 5 * BLOCK_CELLS // max(width, 1)
    return spans(rows, width, min(max(affordable, MIN_BLOCK_ROWS), 4 * MIN_BLOCK_ROWS))


def tall_spans(rows: int, width: int, at_least: int = 0) -> list[slice]:
    """Row blocks to factor, which must be tall enough to dwarf their own triangles."""
    if rows <= MIN_BLOCK_ROWS:
        return [slice(0, rows)]
    height = min(max(rows // 8, 8 * width), 24 * width, 2 * width + 8000)
    return spans(rows, width, max(MIN_BLOCK_ROWS, height, at_least))


def shares_of(blocks: Sequence[slice]) -> list[Sequence[slice]]:
    """Runs of blocks, few enough that a result for each can be held, however many threads run."""
    size = max(len(blocks) // 32, 1)
    return [blocks[start : start + size] for start in range(0, len(blocks), size)]


def in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """`function` of each item, in order, on as many threads as BLAS was allowed."""
    if len(items) == 1:
        return [function(items[0])]
    with one_blas_thread() as allowed:
        if allowed == 1 or _alone.get():
            return [function(item) for item in items]
        return _shared(function, items, min(allowed, MAX_THREADS, len(items)) - 1)


def _shared[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], helpers: int
) -> list[Result]:
    """This thread works too: if it only waited, it would compete for a core to start the others."""
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}
    errors: dict[int, Exception] = {}

    def work() -> None:
        with suppress(IndexError):
            while not errors:
                at, item = waiting.popleft()
                try:
                    results[at] = function(item)
                except Exception as error:
                    errors[at] = error

    with ThreadPoolExecutor(max(helpers, 1)) as pool:
        try:
            # The context holds numpy's error state.
            tasks = [pool.submit(copy_context().run, alone, work) for _ in range(helpers)]
            alone(work)
        finally:
            waiting.clear()  # After an interrupt, the helpers finish only what they hold.
    for task in tasks:
        task.result()
    if errors:
        raise errors[min(errors)]
    return [results[at] for at in range(len(items))]


def over_columns[Item, Result](
    function: Callable[[Item], Result], columns: Sequence[Item], rows: int
) -> list[Result]:
    """`function` of each of some columns, on threads if they are long enough to gain by it."""
    if rows < _LONG_COLUMN or rows * len(columns) < 2 * BLOCK_CELLS:
        return list(map(function, columns))
    size = math.ceil(BLOCK_CELLS / rows)
    shares = [columns[at : at + size] for at in range(0, len(columns), size)]
    return list(chain(*in_parallel(lambda share: list(map(function, share)), shares)))


def alone[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """Run a task that starts no threads, ours or BLAS's, since others keep the cores busy."""
    token = _alone.set(True)
    try:
        with one_blas_thread():
            return function(*arguments)
    finally:
        _alone.reset(token)


class _Hold:
    """How many fits are holding BLAS to one thread, and what the last of them must restore."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.shared: list[tuple[Any, int]] = []


_hold = _Hold()


def _release_in_child() -> None:
    """A forked child has none of the threads that would have released BLAS."""
    global _hold
    for library, count in _hold.shared:
        _set_threads(library, count)
    _hold.lock.release()
    _hold = _Hold()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _hold.lock.acquire(),
        after_in_parent=lambda: _hold.lock.release(),
        after_in_child=_release_in_child,
    )


@contextmanager
def one_blas_thread() -> Iterator[int]:
    """Hold BLAS to one thread, and give the number that it had.

    Where a limit is the whole process's, it lasts until the last overlapping holder leaves.
    """
    hold = _hold
    own: list[tuple[Any, int]] = []
    with hold.lock:
        for library in _libraries():
            if (count := library.num_threads) > 1:
                _set_threads(library, 1)
                by_thread = (
                    library.internal_api == "mkl"
                    or getattr(library, "threading_layer", "") == "openmp"
                )
                (own if by_thread else hold.shared).append((library, count))
        hold.holders += 1
        unknown = 1 if _libraries() else os.cpu_count() or 1
        allowed = max([count for _, count in own + hold.shared], default=unknown)
    try:
        yield allowed
    finally:
        with hold.lock:
            hold.holders -= 1
            if not hold.holders:
                own, hold.shared = own + hold.shared, []
            for library, count in own:
                _set_threads(library, count)


def _set_threads(library: Any, count: int) -> None:
    # threadpoolctl's public method ignores every thread but the first to call it,
    # which would leave BLAS held when another thread is the last to finish.
    library._real_set_num_threads(count)


@cache
def _libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (it loads a BLAS of its own)

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
