import warnings

import numpy as np
import pandas as pd
import pytest
from describe.course import FITS, fit_of
from recorded import records
from recorded.resampling import DATA, EACH_GLM, glm_for

from linmod import (
    LinmodError,
    LinmodWarning,
    bootstrap,
    coef,
    confint,
    datasets,
    glm,
    lm,
    sigma,
    tidy,
    update,
)


def assert_close(found, wanted):
    records.assert_close(found, wanted, rtol=1e-6, atol=1e-9)


def resamples(data, nsim):
    picks = np.random.default_rng(1).integers(len(data), size=(nsim, len(data)))
    return [data.iloc[rows] for rows in picks]


class Replay(np.random.Generator):
    """Draws the rows that R drew."""

    def __init__(self, picks):
        super().__init__(np.random.PCG64(0))
        self.picks = iter(np.array(picks) - 1)

    def integers(self, among, size):
        return (
            next(self.picks)
            if np.isscalar(size)
            else np.array([next(self.picks) for _ in range(size[0])])
        )


@pytest.mark.parametrize("statistic", [None, coef])
@pytest.mark.parametrize("case", records.load("resampling", "limits"), ids=lambda x: x["family"])
def test_limits_are_those_of_boot(case, statistic):
    fit = (
        lm("s ~ x + z", DATA)
        if case["family"] == "gaussian"
        else glm("s ~ x + z", DATA, family="poisson")
    )
    for interval, wanted in (("percentile", case["limits"][:2]), ("bca", case["limits"][2:])):
        found = bootstrap(
            fit, statistic, interval=interval, nsim=200, seed=Replay(case["picks"]), level=0.9
        )
        assert_close(found.table.iloc[:, 3:].T, wanted)
        assert_close(confint(found).T, wanted)
        assert_close(tidy(found, conf_int=True, conf_level=0.9).iloc[:, 4:].T, wanted)


@pytest.mark.parametrize(**EACH_GLM)
def test_each_resample_is_a_glm(case):
    wanted = [glm_for(case, rows).coefficients for rows in resamples(DATA, 5)]
    assert_close(bootstrap(glm_for(case), nsim=5, seed=1).estimates, wanted)


@pytest.mark.parametrize("method", ["case", "residual"])
@pytest.mark.parametrize("name", FITS)
def test_refitting_gives_the_coefficients_of_the_shortcut(name, method):
    slow, quick = (bootstrap(fit_of(name), x, method=method, nsim=5, seed=1) for x in (coef, None))
    assert_close(slow.estimates, quick.estimates)


def test_transforms_keep_the_meaning_of_the_fit():
    found = bootstrap(lm("y ~ scale(x)", DATA), coef, nsim=5, seed=1).estimates
    data = DATA.assign(u=(DATA.x - DATA.x.mean()) / DATA.x.std())
    assert_close(found, [lm("y ~ u", rows).coefficients for rows in resamples(data, 5)])


def test_a_statistic_that_refits_stays_within_its_resample():
    def others(fit):
        return {
            "larger": sigma(update(fit, ". ~ . + z")),
            "chosen": sigma(fit.step({"lower": "~ x", "upper": "~ x + z + n"}, trace=False)),
        }

    data = DATA.assign(x=DATA.x.where(DATA.index != 3))
    found = bootstrap(lm("y ~ x", data), others, nsim=5, seed=1).estimates
    assert_close(found, pd.DataFrame([others(lm("y ~ x", x)) for x in resamples(data.dropna(), 5)]))
    fit = lm("y ~ x", data)
    same = bootstrap(fit, lambda x: coef(update(x, ". ~ .")), method="residual", nsim=5, seed=1)
    assert_close(same.estimates, bootstrap(fit, method="residual", nsim=5, seed=1).estimates)
    with pytest.raises(LinmodError, match='method="case"'):
        bootstrap(fit, lambda x: coef(update(x, "z ~ .")), method="residual")


def test_repeated_rows_do_not_share_a_residual():
    fit = lm("y ~ x", DATA, subset=[0, 0, 1, 2, 3, 4])
    with pytest.raises(LinmodError, match="repeats rows"):
        bootstrap(fit, coef, method="residual", seed=1)


def test_several_responses():
    found = bootstrap(lm("cbind(y, z) ~ x", DATA), coef, nsim=5, seed=1).estimates
    assert_close(found["x:z"], bootstrap(lm("z ~ x", DATA), nsim=5, seed=1).estimates["x"])


@pytest.mark.parametrize("statistic", [None, coef])
def test_separated_resamples_count_in_the_limits_alone(statistic):
    cars = datasets.load("mtcars")
    with pytest.warns(LinmodWarning, match="were separated"):
        found = bootstrap(glm("am ~ wt", cars, family="binomial"), statistic, nsim=199, seed=1)
    apart = [x.wt[x.am == 1].max() <= x.wt[x.am == 0].min() for x in resamples(cars, 199)]
    slopes = found.estimates["wt"]
    assert (slopes == -np.inf).tolist() == apart
    assert f"{sum(apart)} resample(s) were separated" in repr(found)
    assert_close(found.table.loc["wt", "std. error"], slopes[~np.array(apart)].std())
    assert_close(confint(found).loc["wt"], np.sort(slopes)[[4, 194]])


def test_resamples_that_do_not_converge_are_left_out():
    fit = glm("b ~ x + z", DATA, family="binomial")
    hurried = glm("b ~ x + z", DATA, family="binomial", maxit=fit.iter)
    with pytest.warns(LinmodWarning, match="did not converge"):
        found = bootstrap(hurried, nsim=30, seed=1).estimates
    with pytest.warns(LinmodWarning, match="Separation"):
        slow = [glm("b ~ x + z", x, family="binomial").iter > fit.iter for x in resamples(DATA, 30)]
    assert found.isna().all(axis=1).tolist() == slow


def test_a_lost_baseline_gives_no_value_of_another_meaning():
    data = DATA.assign(g=["a", *"bc" * 19, "b"], s=DATA.s + 1)
    lost = [0 not in x.index for x in resamples(data, 20)]
    fit = glm("s ~ g + x", data, family="poisson")
    with pytest.warns(LinmodWarning, match="could not determine"):
        own, given = (bootstrap(fit, x, nsim=20, seed=1).estimates for x in (None, coef))
    assert own.isna().to_numpy().tolist() == [[a, a, a, False] for a in lost]
    assert given.isna().all(axis=1).tolist() == lost


def test_a_jackknife_of_groups_finds_the_acceleration():
    fit = lm("y ~ 1", {"y": np.random.default_rng(1).lognormal(0, 2, 3000)})
    with warnings.catch_warnings(action="ignore"):
        exact, grouped = (bootstrap(fit, x, interval="bca", nsim=9, seed=1) for x in (None, coef))
    assert grouped._correction.acceleration == pytest.approx(
        exact._correction.acceleration, rel=0.1
    )


def test_bca_says_when_it_has_too_few_resamples_or_no_limits():
    with pytest.warns(LinmodWarning, match="Raise nsim"):
        bootstrap(lm("y ~ x", DATA), interval="bca", nsim=20, seed=1)
    with pytest.warns(LinmodWarning, match="no BCa interval"):
        found = bootstrap(lm("y ~ x", DATA), lambda fit: 1, interval="bca", nsim=20, seed=1)
    assert found.table.iloc[0, 3:].isna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "residual"}, "no meaning for a generalized"),
        ({"interval": "basic"}, "interval must be"),
        ({"statistic": "coef"}, "must be a function"),
        ({"statistic": lambda fit: None}, "must return a number"),
        ({"statistic": lambda fit: fit.summary()}, "must return a number"),
        ({"statistic": lambda fit: fit.fitted_values}, "same quantities"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(LinmodError, match=message):
        bootstrap(glm("s ~ x", DATA, family="poisson"), **options)
