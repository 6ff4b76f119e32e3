"""Each side's answers to a case, in one form: an error, or printed lines and tables."""

import contextlib
import io
import signal
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import linmod
from tools.differential.case import Case

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# A longer table is thinned to evenly spaced rows, as in answers.R.
MAX_ROWS = 2000
# R's QR gathers the rounding of a long fit in its first rows, whichever those are.
FIRST_ROW = 200
# An answer that takes more processor time than this counts as a crash.
_SECONDS = 30


class Table(NamedTuple):
    """Labels are empty where there are none. `height` counts the rows before thinning."""

    rows: list[str]
    columns: list[str]
    values: Floats
    height: int


Facts = dict[str, Floats]


@dataclass
class Answer:
    text: list[str] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)
    error: str = ""
    # An exception other than LinmodError is a fault even where R fails too.
    crashed: bool = False
    # The corrections that were made to R's answer, each as its group and its kind.
    notes: list[tuple[str, str]] = field(default_factory=list)
    # What R saw on the way, such as a cause for refusal (refusals.R).
    evidence: dict[str, Any] = field(default_factory=dict)


def from_linmod(case: Case) -> dict[str, Answer]:
    scope = {name: getattr(linmod, name) for name in linmod.__all__} | case.scope()
    scope |= {"by_term": _by_term, "tidied": _tidied, "added": _added, "cut_off": _cut_off}
    answers = {"lm": _answer(f"(fit := {case.python_call()})", scope)}
    if not answers["lm"].error:
        answers |= {check.verb: _answer(check.python, scope) for check in case.checks}
    return answers


def read_answer(found: dict[str, Any]) -> Answer:
    """One of R's answers, from its reply."""
    notes = [tuple(note.split(": ", 1)) for note in found["notes"]]
    answer = Answer(notes=notes, evidence=found["evidence"])
    if "error" in found:
        return replace(answer, error=found["error"][0])
    tables = {key: _read_table(table) for key, table in found["tables"].items()}
    return replace(answer, text=_lines(found["text"]), tables=tables)


def _read_table(found: dict[str, Any]) -> Table:
    values = found["values"].reshape(found["shape"].astype(int), order="F")
    return Table(found["rows"], found["columns"], values, int(found["height"][0]))


def _lines(lines: list[str]) -> list[str]:
    """Blanks at the end of a line, or of the whole text, are not compared."""
    return "\n".join(line.rstrip(" ") for line in lines).rstrip("\n").splitlines()


def _answer(code: str, scope: dict[str, Any]) -> Answer:
    printed = io.StringIO()
    try:
        with warnings.catch_warnings(), contextlib.redirect_stdout(printed), _time_limit():
            warnings.simplefilter("ignore")
            value = eval(code, scope)
            if _is_report(value):
                print(repr(value))
            tables = {name: _table(each) for name, each in _tables(value, scope["fit"]).items()}
    except Exception as error:
        crashed = not isinstance(error, linmod.LinmodError)
        return Answer(error=f"{type(error).__name__}: {error}", crashed=crashed)
    return Answer(_lines(printed.getvalue().split("\n")), tables)


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    def expire(*_: object) -> None:
        raise TimeoutError(f"no answer in {_SECONDS} s")

    if not hasattr(signal, "setitimer"):  # Windows
        yield
        return
    signal.signal(signal.SIGPROF, expire)
    signal.setitimer(signal.ITIMER_PROF, _SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _tables(x: Any, fit: linmod.LinearModel) -> dict[str, Any]:
    if isinstance(x, linmod.GlmSummary):
        deviances = [x.dispersion, x.deviance, x.null_deviance, x.aic]
        counts = [x.df_residual, x.df_null, x.iter]
        return {"values": x.coefficients, "deviances": deviances + counts}
    if isinstance(x, linmod.LinearModel | linmod.GeneralizedLinearModel):
        return {"values": x.coefficients}
    if isinstance(x, linmod.Summary):
        if fit.coefficients.ndim > 1:
            return _by_response(x, fit)
        measures = [x.sigma, x.r_squared, x.adj_r_squared, *x.df, x.fstatistic.value]
        printed = {"residuals": _printed_residuals(fit)} if x.df[1] else {}
        return {"values": x.coefficients, "measures": measures, **printed}
    if isinstance(x, dict):
        return x
    return {"values": x.table if _is_report(x) else x}


def _by_response(summary: linmod.Summary, fit: linmod.LinearModel) -> dict[str, Any]:
    return {
        f"{key} {number}": table
        for number, name in enumerate(fit.coefficients.columns, 1)
        for key, table in _tables(summary[name], fit[name]).items()
    }


def _is_report(x: Any) -> bool:
    return hasattr(x, "to_latex") and not isinstance(x, pd.DataFrame | pd.Series)


def _printed_residuals(fit: linmod.LinearModel) -> pd.Series:
    weighted = (fit.residuals * (1 if fit.weights is None else fit.weights**0.5)).dropna()
    return weighted.quantile(np.linspace(0, 1, 5)) if fit.df_residual > 5 else weighted


def _table(x: Any) -> Table:
    frame = pd.DataFrame(x if np.ndim(x) else [x])
    height = len(frame)
    if height > MAX_ROWS:
        frame = frame.iloc[FIRST_ROW :: height // MAX_ROWS + 1]
    rows, columns = ([str(label) for label in axis] for axis in frame.axes)
    return Table(rows, columns, frame.to_numpy(dtype=float, na_value=np.nan), height)


def _by_term(found: pd.DataFrame) -> dict[str, Any]:
    if found.columns.nlevels == 1:
        return {"fit": found, "constant": found.attrs["constant"]}
    parts = found.columns.get_level_values(0)
    return {
        part: found.loc[:, parts == part].droplevel(0, axis=1) for part in found.columns.levels[0]
    }


def _tidied(table: pd.DataFrame) -> pd.DataFrame:
    return (table.set_index("term") if "term" in table else table).select_dtypes("number")


def _added(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, table.columns.str.startswith(".")]


def _cut_off(report: object) -> dict[str, Any]:
    print(*(line for line in repr(report).splitlines() if "omitted" in line))
    return {}
