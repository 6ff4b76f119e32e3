import numpy as np
import pytest
from recorded import records
from recorded.resampling import CASES, DATA

from linmod import LinmodError, LinmodWarning, glm, simulate, summary
from linmod.sampling.responses import _gamma_shape

SHAPE = CASES[-1]["shape"]


@pytest.mark.parametrize(
    ("formula", "options", "variance"),
    [
        ("b ~ x", {"family": "binomial"}, lambda m, _: m * (1 - m)),
        ("b == 1 ~ x", {"family": "binomial"}, lambda m, _: m * (1 - m)),
        ("s / n ~ x", {"family": "binomial", "weights": "n"}, lambda m, _: m * (1 - m) / DATA.n),
        ("s ~ x + offset(log(n))", {"family": "poisson"}, lambda m, _: m),
        ("y ~ x", {"link": "log", "weights": "w"}, lambda _, phi: phi / DATA.w),
        (
            "y ~ x + z",
            {"family": "Gamma", "link": "log", "weights": "w"},
            lambda m, _: m**2 / (SHAPE * DATA.w),
        ),
        (
            "y ~ x",
            {"family": "inverse.gaussian", "link": "log", "weights": "w"},
            lambda m, phi: phi * m**3 / DATA.w,
        ),
    ],
)
def test_draws_have_the_mean_and_variance_of_the_family(formula, options, variance):
    fit = glm(formula, DATA, **options)
    draws, means = simulate(fit, nsim=4000, seed=1), fit.fitted_values
    wanted = variance(means, summary(fit).dispersion)
    assert ((draws.mean(axis=1) - means).abs() < 4 * np.sqrt(wanted / 4000)).all()
    assert draws.var(axis=1).sum() / wanted.sum() == pytest.approx(1, abs=0.025)


def test_the_gamma_shape_is_that_of_mass():
    fit = glm(data=DATA, **CASES[-1]["arguments"])
    records.assert_close(
        _gamma_shape(fit.deviance(), fit._model.rows.in_memory()), SHAPE, rtol=1e-7
    )


def test_counts_come_as_pairs():
    fit = glm("cbind(s, n - s) ~ x", DATA, family="binomial", weights="w")
    draws = simulate(fit, nsim=2, seed=1)
    assert draws["sim_2"].columns.tolist() == ["s", "failures"]
    assert (draws["sim_2"].sum(axis=1) == DATA.n * DATA.w).all()
    assert np.corrcoef(draws["sim_2", "s"], fit.fitted_values * DATA.n * DATA.w)[0, 1] > 0.8


def test_a_factor_keeps_its_levels_and_its_missing_rows():
    data = DATA.assign(f=DATA.b.map({0: "no", 1: "yes"}), x=DATA.x.where(DATA.index != 2))
    labels, numbers = (
        simulate(glm(f"{y} ~ x", data, family="binomial", na_action="exclude"), seed=1)["sim_1"]
        for y in "fb"
    )
    assert labels.cat.categories.tolist() == ["no", "yes"]
    assert labels.cat.codes.tolist() == numbers.fillna(-1).tolist()


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "Gamma", "inverse.gaussian"])
def test_a_row_of_weight_zero_has_no_draw(family):
    y = {"binomial": "b", "poisson": "s"}.get(family, "y")
    fit = glm(f"{y} ~ x", DATA, family=family, weights=np.sign(DATA.index))
    assert simulate(fit)["sim_1"].isna().tolist() == [True] + [False] * 39


def test_what_cannot_be_drawn():
    for family in ("quasipoisson", "quasibinomial"):
        with pytest.raises(LinmodError, match=f"no meaning for the {family}"):
            simulate(glm("b ~ x", DATA, family=family))
    with pytest.warns(LinmodWarning, match="non-integer"):
        fit = glm("b ~ x", DATA, family="binomial", weights="z")
    with pytest.raises(LinmodError, match="whole numbers of trials"):
        simulate(fit)
    with pytest.warns(LinmodWarning, match="no account of weights"):
        simulate(glm("s ~ x", DATA, family="poisson", weights="w"))
