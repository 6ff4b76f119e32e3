"""What each private call into another library saves, against the public way."""

import threading
from unittest import mock

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import linmod
from benchmarks.data import additive, make
from benchmarks.timing import duration, in_python, ratio, row, table
from linmod.linalg import threads


def run() -> None:
    table(["Private call", "Work", "With it", "The public way", "Ratio"])
    for name, width in (("_iter_column_arrays", 3), ("_get_column_array", 30)):
        data = make(100, width)
        formula = additive(data)
        public = {
            "_iter_column_arrays": lambda frame: (x.to_numpy() for _, x in frame.items()),
            "_get_column_array": lambda frame, at: frame.iloc[:, at].to_numpy(),
        }

        def fit(data=data, formula=formula):
            return linmod.lm(formula, data.copy(deep=False))

        ours = in_python(fit).seconds
        with mock.patch.object(pd.DataFrame, name, public[name]):
            _row(f"pandas' `{name}`", f"A fit of 100 × {width}", ours, in_python(fit).seconds)
    ours = _product_after_overlap()
    with mock.patch.object(threads, "_set_threads", lambda blas, n: blas.set_num_threads(n)):
        theirs = _product_after_overlap()
    _row("threadpoolctl's `_real_set_num_threads`", "`A @ A` after overlapping fits", ours, theirs)


def _product_after_overlap() -> float:
    """The time of a user's own matrix product, once a second thread was the last to finish."""
    entered, may_leave = threading.Event(), threading.Event()

    def hold() -> None:
        with threads.one_blas_thread():
            entered.set()
            may_leave.wait()

    other, matrix = threading.Thread(target=hold), np.ones((1500, 1500))
    with threadpool_limits():
        with threads.one_blas_thread():
            other.start()
            entered.wait()
        may_leave.set()
        other.join()
        return in_python(lambda: matrix @ matrix).seconds


def _row(call: str, work: str, ours: float, theirs: float) -> None:
    row([call, work, duration(ours), duration(theirs), ratio(theirs / ours)])
