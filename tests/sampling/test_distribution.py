import io
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from describe.course import DATA, FITS, RECORDED, assert_close, fit_of

from linmod import LinmodError, bootstrap, lm, sampling_distribution, simulate, tidy
from linmod.sampling import runs

LINE = {"formula": "~ x", "data": DATA, "coefficients": [3, 4], "sigma": 5, "seed": 1}


def test_each_sample_is_the_fit_of_its_response():
    found = sampling_distribution(**LINE, nsim=20, level=0.5)
    errors = 5 * np.random.default_rng(1).standard_normal((20, len(DATA)))
    fits = [lm("y ~ x", DATA.assign(y=3 + 4 * DATA.x + each)) for each in errors]
    assert_close(found.estimates, [fit.coefficients for fit in fits])
    assert_close(found.std_errors, [tidy(fit)["std.error"] for fit in fits])
    assert_close(found.sigmas, [fit.sigma() for fit in fits])
    limits = np.array([fit.confint(level=0.5) for fit in fits])
    covered = (limits[..., 0] < [3, 4]) & (limits[..., 1] > [3, 4])
    assert_close(found.table["Coverage"], covered.mean(axis=0))
    assert_close(found.table["SD"], found.estimates.std())


@pytest.mark.parametrize("name", FITS)
def test_a_fit_lends_its_design(name):
    fit = fit_of(name)
    found = sampling_distribution(fit, nsim=5000, seed=2)
    assert_close(found.truth, fit.coefficients)
    assert_close(found.theoretical_sd, tidy(fit)["std.error"])
    assert_close(found.table["SD"], found.theoretical_sd, 0.05)
    assert_close(found.table["Coverage"], 0.95 + 0 * fit.coefficients, 0.015)


def test_a_weighted_sample_is_the_fit_of_its_response():
    fit, used = fit_of("zero_weights"), DATA[DATA.w0 > 0]
    errors = np.random.default_rng(3).normal(size=len(used))
    found = sampling_distribution(fit, errors=lambda rng, n: errors, nsim=2)
    drawn = used.assign(y=fit.fitted_values + errors / np.sqrt(used.w0))
    wanted = tidy(lm(data=drawn, **RECORDED["fits"]["zero_weights"]["arguments"]))
    assert_close(found.estimates.iloc[0], wanted["estimate"])
    assert_close(found.std_errors.iloc[0], wanted["std.error"])


def test_own_errors_are_not_rescaled():
    def signs(rng, n):
        return rng.choice([-2, 2], n)

    found = sampling_distribution("~ 1", {"x": range(16)}, coefficients=[0], errors=signs, seed=1)
    assert_close(found.theoretical_sd, [0.5])
    for sigma in (5, 2.2):
        with pytest.raises(LinmodError, match="not multiplied"):
            sampling_distribution(**LINE | {"sigma": sigma}, errors=signs)
    sampling_distribution(**LINE | {"sigma": 2}, errors=signs)


@pytest.mark.parametrize("nsim", [2, 20, 2000])
def test_a_true_sigma_is_not_refused_for_chance(nsim):
    for seed in range(10):
        options = LINE | {"sigma": 5, "nsim": nsim, "seed": seed}
        sampling_distribution(**options, errors=lambda rng, n: rng.exponential(5, n) - 5)


def test_too_many_samples_are_refused():
    fit = lm("y ~ x", DATA)
    for run in (sampling_distribution, bootstrap, simulate):
        with pytest.raises(LinmodError, match="at most 1,000,000 here"):
            run(fit, nsim=10**12)
    with pytest.raises(LinmodError, match="at most 50,000 here"):
        simulate(lm("y ~ 1", {"y": np.arange(1000)}), nsim=50_001)


def test_seeds_reproduce_whatever_the_batches(monkeypatch):
    before = np.random.get_state()[1:3]  # noqa: NPY002
    first = sampling_distribution(**LINE).estimates
    monkeypatch.setattr(runs, "BATCH_CELLS", 100)
    pd.testing.assert_frame_equal(sampling_distribution(**LINE).estimates, first)
    assert not sampling_distribution(**LINE | {"seed": None}).estimates.equals(first)
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_memory_is_far_less_than_all_the_responses():
    tracemalloc.start()
    sampling_distribution(**LINE | {"data": {"x": np.arange(2000)}}, nsim=4000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2000 * 4000 / 5


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_in_a_terminal(monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr("linmod.progress.PATIENCE", 0)
    sampling_distribution(**LINE)
    assert ("/1000" in stream.getvalue()) == terminal


def test_report():
    found = sampling_distribution(**LINE)
    assert "Theoretical SD" in found.to_markdown()
    table = tidy(found, conf_int=True)
    assert table.columns.tolist()[:6] == [
        "term",
        "truth",
        "mean",
        "sd",
        "theoretical.sd",
        "coverage",
    ]
    assert_close(table["conf.high"] - table["conf.low"], 3.92 * found.theoretical_sd, 0.1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"formula": "y ~ x"}, "leave it out"),
        ({"formula": "~ x + I(2*x)", "coefficients": [1, 2, 3]}, "cannot tell 'I"),
        ({"coefficients": None}, "true coefficients"),
        ({"coefficients": [1, 2, 3]}, "has 2 coefficient"),
        ({"coefficients": [1, np.nan]}, "finite"),
        ({"sigma": None}, "Give sigma"),
        ({"sigma": -1}, "positive"),
        ({"nsim": 2.5}, "nsim"),
        ({"seed": -1}, "seed"),
        ({"level": 95}, "level"),
        ({"errors": "t"}, "function"),
        ({"errors": lambda rng, n: 1.0}, "must return n = 24"),
        ({"errors": lambda rng, n: np.full(n, np.nan)}, "missing"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(LinmodError, match=message):
        sampling_distribution(**LINE | change)
