"""feols against lm with a column for every level."""

import numpy as np
import pandas as pd
import pytest
from absorbed.panels import chain, panel, with_dummies
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from linmod import (
    DataError,
    LinmodWarning,
    aic,
    confint,
    feols,
    fixef,
    predict,
    sigma,
    tidy,
)
from linmod.linalg.absorbing import absorber, schur

EFFECTS = ["a", "a + b", "b + a", "a + b + c", "c + a + b", "a + b^c", "a^c + b^c + a^b", "a + a^g"]


def assert_same(slopes, effects, d, **options):
    fit = feols(f"y ~ {slopes} | {effects}", d, **options)
    kept = d.loc[fit.residuals.index]
    full = with_dummies(slopes, effects.split(" + "), kept, **options)
    assert fit.df_residual == full.df_residual
    ours = tidy(fit).set_index("term")[["estimate", "std.error"]]
    theirs = tidy(full).set_index("term").loc[ours.index, ours.columns]
    assert_allclose(ours, theirs, rtol=1e-8, atol=1e-10)
    assert_allclose(fit.residuals, full.residuals, atol=1e-8)
    assert_allclose(predict(fit, kept), full.fitted_values, rtol=1e-10, atol=1e-8)
    assert_allclose([sigma(fit), aic(fit)], [sigma(full), aic(full)], rtol=1e-8)
    return fit, full


@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(60, 900),
    sizes=st.tuples(st.integers(1, 60), st.integers(1, 50), st.integers(1, 4)),
    islands=st.integers(1, 3),
    slopes=st.sampled_from(["x", "x + z", "x * g", "of_a + x + I(x + of_a) + z", "poly(x, 2) + g"]),
    effects=st.sampled_from(EFFECTS),
    options=st.fixed_dictionaries({}, optional={"weights": st.just("w"), "offset": st.just("o")}),
)
def test_it_is_lm_with_dummies(seed, rows, sizes, islands, slopes, effects, options):
    d = panel(seed, rows, sizes, islands)
    kept = without_singletons(d, effects)
    assume(len(kept) > 30 and kept["g"].nunique() == 3)
    if "poly" in slopes:  # It is learnt from all the rows.
        d = kept
    assume(feols(f"y ~ {slopes} | {effects}", d).df_residual > 0)
    fit, _ = assert_same(slopes, effects, d, **options)
    assert fit.residuals.index.equals(kept.index)
    assert fit.singletons == len(d) - len(kept)


def without_singletons(d, effects):
    while len(d):
        sizes = [d.groupby(x.split("^"))["y"].transform("size") for x in effects.split(" + ")]
        if (keep := np.min(sizes, axis=0) > 1).all():
            break
        d = d[keep]
    return d


@pytest.mark.parametrize("effects", ["a + b", "a + b + c"])
@pytest.mark.parametrize("room", [schur._SMALL, 0])
def test_weakly_connected_levels(effects, room, monkeypatch):
    """With no room for a factorisation, the iterations must get there alone."""
    monkeypatch.setattr(schur, "_SMALL", room)
    monkeypatch.setattr(schur, "_FILL", 0)
    assert_same("x", effects, chain(150, stayers=1))


def test_well_mixed_levels():
    assert_same("x + z", "a + b", panel(1, 6000, (300, 200, 2)), weights="w")


def test_no_convergence_is_an_error(monkeypatch):
    for name, value in {"_SMALL": 0, "_FILL": 0, "MAX_ITERATIONS": 20}.items():
        monkeypatch.setattr(schur, name, value)
    with pytest.raises(DataError, match=r"did not converge.*a\^b"):
        feols("y ~ x | a + b", chain(150))
    assert_same("x", "a^b", chain(150))


def test_dependencies_that_no_two_factors_show():
    """Age is period less cohort."""
    d = panel(2, 900, (40, 35, 2))
    d["c"] = d["a"] - d["b"]
    fit, _ = assert_same("x", "a + b + c", d)
    assert fit._model.effects.dependencies.number == 1
    new = pd.DataFrame({"x": 0, "a": [9, 9], "b": [4, 4], "c": [5, 6]})
    with pytest.warns(LinmodWarning, match="cannot determine 1 row"):
        assert predict(fit, new).isna().tolist() == [False, True]


def test_too_many_dependencies_to_count_are_declared(monkeypatch):
    d = panel(2, 3000, (12, 10, 2), islands=8)
    d["c"] = d["a"] % 12 - d["b"] % 10 + 100 * (d["a"] // 12)
    exact, _ = assert_same("x", "a + b + c", d)
    assert "lower bound" not in repr(exact.summary())
    monkeypatch.setattr(absorber, "_PROBE_WORK", 0)
    bounded = feols("y ~ x | a + b + c", d)
    assert bounded.df_residual < exact.df_residual
    assert "lower bound" in repr(bounded.summary())


@pytest.mark.parametrize("effects", ["a", "a + b", "a + b + c"])
@pytest.mark.parametrize("sizes", [(30, 8, 5), (150, 100, 5)])
def test_large_effects_and_unequal_weights_cost_no_digits(effects, sizes):
    d = panel(3, 2000, sizes)
    d["w"] = 10 ** np.random.default_rng(0).uniform(-5, 5, len(d))
    d[["x", "y"]] = np.round(d[["x", "y"]] * 1024) / 1024  # So that the sums below are exact.
    plain, _ = assert_same("x + z", effects, d, weights="w")
    shifted = d.assign(x=d["x"] + 1000 * d["a"], y=d["y"] + 1e6 * (d["a"] + 1))
    fit = feols(f"y ~ x + z | {effects}", shifted, weights="w")
    assert_allclose(confint(fit), confint(plain), rtol=1e-8)


def test_effects_are_those_of_treatment_contrasts():
    d = panel()
    found, full = fixef(feols("y ~ x | b + a", d)), with_dummies("x", ["b", "a"], d).coefficients
    assert_allclose(found["b"], full.iloc[0] + np.append(0, full.filter(like="e0")))
    assert_allclose(found["a"], np.append(0, full.filter(like="e1")), atol=1e-10)
    assert found["a"].index.equals(pd.Index(range(30), name="a"))


def test_predictions_that_the_data_do_not_determine():
    d = panel(islands=2, rows=600)
    fit = feols("y ~ x + of_a | a + b", d)
    new = pd.DataFrame({"x": 1.0, "a": [0, 0, 0, 99, None], "b": [1, 9, 1, 1, 1]})
    new["of_a"] = [1, 1, 0.5, 1, 1]
    with pytest.warns(LinmodWarning, match="cannot determine 2 row"):
        assert predict(fit, new).notna().tolist() == [True, False, False, False, False]
    assert (fixef(fit)["b"][[0, 8]] == 0).all()


def test_singletons_go_in_turn():
    """Each row of the tail is alone once the one beyond it has gone."""
    d = panel()
    steps = np.arange(41)
    tail = d.iloc[:41].assign(a=100 + steps // 2, b=np.where(steps, 100 + (steps + 1) // 2, 0))
    fit = feols("y ~ x | a + b", pd.concat([d, tail], ignore_index=True))
    assert fit.singletons == 41
    assert_allclose(confint(fit), confint(feols("y ~ x | a + b", d)))
    with pytest.raises(DataError, match=r"No rows are left.*a or b"):
        feols("y ~ x | a + b", tail)


def test_a_million_levels():
    random, worker = np.random.default_rng(0), np.arange(2_000_000) // 2
    x, y = random.normal(size=(2, len(worker)))
    fit = feols("y ~ x | worker", {"x": x, "y": y, "worker": worker})
    dx, dy = x[::2] - x[1::2], y[::2] - y[1::2]
    assert_allclose(fit.coefficients, dx @ dy / (dx @ dx), rtol=1e-10)
    assert fit.df_residual == 999_999


@pytest.mark.parametrize("effects", ["a", "a + b", "a + b + c"])
def test_a_close_fit_keeps_its_residuals(effects):
    d = panel(4, 1500, (150, 100, 5))
    plain, close = (feols(f"{y} ~ x | {effects}", d) for y in ("z", "I(2 * x + z / 1e8)"))
    assert_allclose(sigma(close) * 1e8, sigma(plain), rtol=1e-7)
    with pytest.warns(LinmodWarning, match="essentially perfect"):
        feols(f"I(2 * x + a) ~ x | {effects}", d).summary()
