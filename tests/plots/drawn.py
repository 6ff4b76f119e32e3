"""The fits that R drew, and how to read a plot."""

from describe.course import DATA
from recorded import records

from linmod import lm

ARGUMENTS = {fit["name"]: fit["arguments"] for fit in records.load("plots", "fit")}


def fit_for(case):
    return lm(data=DATA, **ARGUMENTS[case["fit"]])


def recorded(topic):
    """Arguments for `pytest.mark.parametrize`, which give each record as `case`."""
    cases = records.load("plots", topic)
    ids = [f"{case['fit']} {case.get('term', '')}" for case in cases]
    return {"argnames": "case", "argvalues": cases, "ids": ids}


def cloud(ax, at=0):
    """The x and the y of a panel's points."""
    return ax.collections[at].get_offsets().data.T


def labelled_rows(ax):
    """The rows that a panel names, counted from 1 as in R."""
    return sorted(int(t.get_text()) + 1 for t in ax.texts if t.get_color() == "#222222")
