"""A fit from Parquet files that Dask reads, and the cost of merging factors."""

import tempfile
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from benchmarks.timing import duration, in_python, megabytes, once, row, table
from linmod import lm, summary
from linmod.linalg.triangle import merge, triangle_of

PARTITION_ROWS = 1_000_000
PREDICTORS = [f"x{at}" for at in range(1, 11)]


def write(folder: Path, rows: int) -> None:
    for part in range(rows // PARTITION_ROWS):
        random = np.random.default_rng(part)
        x = random.normal(size=(10, PARTITION_ROWS))
        y = np.arange(1, 11) / 10 @ x + random.normal(size=PARTITION_ROWS)
        frame = pd.DataFrame({"y": y, **dict(zip(PREDICTORS, x, strict=True))})
        frame.to_parquet(folder / f"{part:04}.parquet")


def run(rows: int) -> None:
    table([f"{rows:,} × 10", "Time", "Peak memory of the process"])
    with tempfile.TemporaryDirectory() as name:
        write(Path(name), rows)
        data = dd.read_parquet(name)

        def report(label, work):
            timing = once(work)
            row([label, duration(timing.seconds), f"{megabytes('VmHWM'):,.0f} MB"])
            return timing.answer

        def read():
            return dask.compute(*(dask.delayed(len)(part) for part in data.to_delayed()))

        read()  # So that the operating system's cache favours neither.
        report("Read the columns, and no more", read)
        fit = report("Fit", lambda: lm("y ~ " + " + ".join(PREDICTORS), data))
        report("Print the summary (one more pass)", lambda: repr(summary(fit)))
        np.testing.assert_allclose(fit.coefficients[1:], np.arange(1, 11) / 10, atol=0.01)


def merging() -> None:
    table(["Columns", "One triangle", "One merge of 8 triangles"])
    for width in (12, 52, 302):
        blocks = np.random.default_rng(0).normal(size=(8, width, 2 * width))
        triangles = [triangle_of(block, None, intercept=False) for block in blocks]
        seconds = in_python(lambda triangles=triangles: merge(triangles)).seconds
        row([str(width), f"{triangles[0].r.nbytes / 1000:,.0f} kB", duration(seconds)])
