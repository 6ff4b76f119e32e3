"""When a long run shows its progress, which is always through tqdm."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext

lazy from tqdm import tqdm
lazy from tqdm.dask import TqdmCallback

# Seconds before a bar appears.
PATIENCE = 1.0


def is_watched() -> bool:
    """Whether this is a terminal or a notebook, and not a log file."""
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return sys.stderr is not None and (in_notebook or sys.stderr.isatty())


def tracked(spans: Iterable[slice], total: int, unit: str) -> Iterator[slice]:
    """The spans of some work, with a bar that counts how much of the `total` they have covered."""
    if not is_watched():
        yield from spans
        return
    with tqdm(total=total, unit=f" {unit}", delay=PATIENCE, leave=False) as bar:
        for span in spans:
            yield span
            bar.update(span.stop - span.start)


def counted[Item](items: Sequence[Item], unit: str) -> Iterator[Item]:
    """The items of some work, with a bar that counts them."""
    spans = (slice(at, at + 1) for at in range(len(items)))
    return (items[span.start] for span in tracked(spans, len(items), unit))


def watching_tasks() -> AbstractContextManager[object]:
    """A bar for the tasks that a local scheduler runs meanwhile."""
    if not is_watched():
        return nullcontext()
    return TqdmCallback(delay=PATIENCE, leave=False, unit=" tasks")
