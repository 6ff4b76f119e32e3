"""Days are never taken for seconds."""

import datetime

import numpy as np
import pandas as pd
import pytest

from linmod import DataError, lm, model_matrix

DAY = 86_400
TIMES = pd.DataFrame({"y": [1.0, 4, 2, 8], "wait": pd.to_timedelta([30, 60, 90, 120], unit="D")})
TIMES = TIMES.assign(day=datetime.date(2020, 1, 1), start=pd.Timestamp("2020-01-01"))
TIMES = TIMES.assign(end=TIMES.start + TIMES.wait, last=(TIMES.start + TIMES.wait).dt.date)


@pytest.mark.parametrize(
    ("expression", "first"),
    [
        ("day + wait", 18262 + 30),
        ("wait + day", 18262 + 30),
        ("day - wait/2", 18262 - 15),
        ("start + wait", (18262 + 30) * DAY),
        ("start + (last - day)", (18262 + 30) * DAY),
        ("wait - (last - day)", 0),
        ("wait/(last - day)", 1),
        ("as.numeric(wait == last - day)", 1),
        ("as.numeric(last - day > 29)", 1),
        ("as.numeric(wait > 0 & wait < mean(wait))", 1),
        ("as.numeric(wait > as.difftime(4, units = 'weeks'))", 1),
        ("pmax(day, end)", (18262 + 30) * DAY),
        ("wait/86400", 30),
        ("as.numeric(wait, units = 'hours')", 720),
        ("difftime(end, start, units = 'days') + 1", 31),
        ("difftime(end, '2020-01-03', units = 'weeks')", 4),
        ("as.numeric(last - day, units = 'secs')", 30 * DAY),
        ("as.numeric(cut(wait, quantile(wait), include.lowest = TRUE))", 1),
        ("as.numeric(cut(end, as.Date(c('2019-01-01', '2020-01-15', '2021-01-01'))))", 2),
    ],
)
def test_units_are_converted(expression, first):
    assert model_matrix(f"~ 0 + I({expression})", TIMES).iloc[0, 0] == pytest.approx(first)


@pytest.mark.parametrize(
    "expression",
    [
        "wait > 80",
        "end - start > 80",
        "as.numeric(end - start) > 80",
        "abs(wait)/7 <= 8",
        "difftime(end, start) > 80",
        "wait %in% c(30, 60)",
        "log(wait + 1)",
        "pmin(wait, 80)",
        "ifelse(y > 2, wait, 80)",
        "cut(wait, c(0, 80, 200))",
        "bs(wait, knots = 80)",
        "scale(wait, center = 80)",
    ],
)
def test_a_bare_number_beside_seconds_is_refused(expression):
    with pytest.raises(DataError, match='units = "days"'):
        lm(f"y ~ I({expression})", TIMES)


def test_new_durations_need_their_unit():
    fit = lm("y ~ wait", TIMES)
    with pytest.raises(DataError, match="to_timedelta"):
        fit.predict({"wait": [30]})
    got = fit.predict({"wait": pd.to_timedelta([30], unit="D")})
    np.testing.assert_allclose(got, fit.fitted_values[:1])


def test_means_and_curves_hold_a_duration_as_one():
    fit = lm("y ~ wait + x", TIMES.assign(x=[1, 5, 2, 3]))
    with pytest.raises(DataError, match="to_timedelta"):
        fit.emmeans("~ wait", at={"wait": 30})
    means = fit.emmeans("~ wait", at={"wait": TIMES.wait[:2]}).table
    np.testing.assert_allclose(means["emmean"], fit.predict(TIMES[:2].assign(x=2.75)))
    assert "wait = 75 days" in fit.plot_fit("x").get_title()
    assert fit.plot_fit().get_xlabel() == "wait"
