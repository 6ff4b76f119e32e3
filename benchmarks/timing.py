"""The time and peak memory of some work, in Python or in R. Memory is read from Linux's /proc."""

import ctypes
import gc
import json
import math
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

# After a warm-up, the time is the median of ROUNDS rounds of at least ROUND seconds each.
# Work that takes over LONG seconds is run once.
ROUNDS, ROUND, LONG = 5, 0.05, 5


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    answer: Any


def megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


def once(work: Callable[[], Any]) -> Timing:
    """One run, and how far it raised the process's resident memory."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Or memory freed earlier would be reused unseen.
    Path("/proc/self/clear_refs").write_text("5")
    before, start = megabytes("VmRSS"), time.perf_counter()
    answer = work()
    return Timing(time.perf_counter() - start, megabytes("VmHWM") - before, answer)


def in_python(work: Callable[[], Any]) -> Timing:
    def timed(times: int) -> float:
        start = time.perf_counter()
        for _ in range(times):
            work()
        return (time.perf_counter() - start) / times

    first = once(work)
    seconds = first.seconds if first.seconds > LONG else timed(1)
    if seconds <= LONG:
        seconds = statistics.median(timed(math.ceil(ROUND / seconds)) for _ in range(ROUNDS))
    return first._replace(seconds=seconds)


def by_turns(timer: Callable[[], dict[str, Timing]], turns: int = 5) -> dict[str, Timing]:
    """The medians of several turns at each piece of work, since the machine's speed drifts."""
    runs = [timer() for _ in range(turns)]
    return {
        name: first._replace(seconds=statistics.median(run[name].seconds for run in runs))
        for name, first in runs[0].items()
    }


def in_r(data: pd.DataFrame, work: dict[str, str], setup: str = "") -> dict[str, Timing]:
    """Time R expressions, which see the data as `d`. With no `setup`, their values come back."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        columns = {label: _write(data[label], folder, f"{at}") for at, label in enumerate(data)}
        job = {"rows": len(data), "columns": columns, "setup": setup, "work": work}
        job |= {"rounds": ROUNDS, "round": ROUND, "long": LONG, "answers": not setup}
        (folder / "job.json").write_text(json.dumps(job))
        subprocess.run(["Rscript", Path(__file__).with_name("peer.R"), folder], check=True)
        results = json.loads((folder / "results.json").read_text())
    return {label: Timing(**result) for label, result in results.items()}


def _write(column: pd.Series, folder: Path, file: str) -> dict[str, Any]:
    kind, levels = "number", []
    if not pd.api.types.is_numeric_dtype(column):
        kind = "factor" if isinstance(column.dtype, pd.CategoricalDtype) else "text"
        column = column.astype("category")
        column, levels = column.cat.codes, column.cat.categories.tolist()
    column.to_numpy(np.float64).tofile(folder / file)
    return {"file": file, "kind": kind, "levels": levels}


def check_agreement(ours: pd.DataFrame, theirs: Any, peer: str, share: float = 1e-6) -> None:
    """Estimates, and any standard errors, must agree to this share of a standard error."""
    got, want = ours.to_numpy().T, np.reshape(theirs, (-1, len(ours)))[:2]
    np.testing.assert_allclose((got[: len(want)] - want) / got[1], 0, atol=share, err_msg=peer)


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 0.9995 else (seconds * 1000, "ms")
    return f"{value:.3g} {unit}"


def ratio(value: float) -> str:
    return f"{value:.1f}x" if value < 100 else f"{value:,.0f}x"


def table(header: list[str]) -> None:
    print()
    row(header)
    row(["---"] * len(header))


def row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
