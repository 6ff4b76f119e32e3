"""A new kind of model gets the shared verbs, and no number that belongs to least squares."""

import dataclasses
import math

import numpy as np
import pytest
import scipy

import linmod
from linmod import LinmodError, lm
from linmod.models import Fit, Model
from linmod.models.linear import LinearRows


class KnownVariance(Model):
    """A sibling of the linear model, whose variance is 1 and whose tests are normal."""

    kind = "model of known variance"
    fitted_rows = LinearRows
    refit = score = scores = search = None


@pytest.fixture
def fits(d):
    linear = lm("y ~ x + g", d)
    model = linear._model
    estimation = dataclasses.replace(model.estimation, dispersion=1.0, reference_df=math.inf)
    return Fit(KnownVariance(model.spec, estimation, model.rows)), linear


def test_shared_verbs_use_its_own_dispersion_and_distribution(fits, d):
    known, linear = fits
    np.testing.assert_allclose(linmod.vcov(known), linear.summary().cov_unscaled)
    margin = np.sqrt(np.diag(linmod.vcov(known))) * scipy.special.ndtri(0.975)
    np.testing.assert_allclose(linmod.confint(known)["97.5 %"], linear.coefficients + margin)
    np.testing.assert_allclose(
        linmod.predict(known, d, se_fit=True)["se.fit"],
        linear.predict(d, se_fit=True)["se.fit"] / linear.sigma(),
    )
    np.testing.assert_allclose(
        linmod.emmeans(known, "~ g").table["SE"], linear.emmeans("~ g").table["SE"] / linear.sigma()
    )


@pytest.mark.parametrize(
    "verb", ["summary", "anova", "boxcox", "dwtest", "bptest", "plot_sse", "qq_plot"]
)
def test_verbs_of_least_squares_refuse_it_by_name(fits, verb):
    with pytest.raises(LinmodError, match=f"{verb} .* model of known variance"):
        getattr(linmod, verb)(fits[0])


@pytest.mark.parametrize("verb", ["termplot", "cr_plots", "residual_plots"])
def test_plots_of_terms_serve_it_without_the_tests_of_least_squares(fits, verb):
    pytest.importorskip("matplotlib")
    known, linear = (getattr(linmod, verb)(fit).axes[0] for fit in fits)
    np.testing.assert_allclose(*(ax.collections[0].get_offsets() for ax in (known, linear)))
    assert not known.get_title()
