"""The fixed effects of a fit from `feols`, and the predictions that they enter."""

from dataclasses import replace
from typing import NamedTuple, Self, cast

import numpy as np
import pandas as pd

from linmod.arrays import Flags
from linmod.errors import LinmodError, warn
from linmod.inference.covariance_choice import vcov
from linmod.language import Constant
from linmod.models import (
    Absorbed,
    CovarianceOptions,
    Effects,
    Estimation,
    Fit,
    Specification,
    VcovType,
    absorbed_means,
    any_model,
)
from linmod.rows import Partition, Unseen, Within, grouped, level_codes, on_levels


def fixef(fit: Fit) -> "dict[str, pd.Series[float]]":
    """The absorbed effects of a fit from `feols`, as fixest's ``fixef``.

    Returns
    -------
    dict of Series
        For each factor, its effects by level. The first factor's include the intercept. The
        others are zero at their first level in each connected component, and only differences
        within a component have a meaning.

    Examples
    --------
    >>> fixef(feols("mpg ~ wt | cyl + am", mtcars))["cyl"].round(2)
    cyl
    4    33.75
    6    29.50
    8    27.67
    dtype: float64
    """
    model = any_model(fit)
    if not isinstance(model, Absorbed):
        raise LinmodError(
            f"fixef is for a fit from feols(), and has no meaning for a {model.responses[0].kind}."
        )
    terms, effects, result = model.terms, model.effects, {}
    for at, (name, variables) in enumerate(terms.absorbed.items()):
        index = effects.levels[at].set_names([terms.names[each] for each in variables])
        result[name] = pd.Series(effects.estimates[at], index, copy=True)
    return result


def under_covariance[AnyFit: Fit](fit: AnyFit, asked: CovarianceOptions) -> AnyFit:
    """The fit with a covariance that its verbs will use unless they are given another."""
    model = any_model(fit)
    if not (isinstance(model, Absorbed) and asked.is_given):
        return fit
    given = {"vcov": asked.vcov, "cluster": asked.cluster}
    shown = {name: Constant(x) for name, x in given.items() if isinstance(x, str)}
    if len(shown) < sum(x is not None for x in given.values()):
        raise LinmodError(
            'In feols, vcov= and cluster= are text, such as "HC1" and "firm". '
            "Give a matrix or an array to summary itself."
        )
    is_classical = asked.vcov == "const" and asked.cluster is None
    matrix = (
        None if is_classical else vcov(fit, type=cast(VcovType, asked.vcov), cluster=asked.cluster)
    )
    spec = replace(model.spec, arguments=model.spec.arguments.showing(**shown))
    return type(fit)(replace(model, spec=spec, asked=asked, covariance=matrix))


class AbsorbedPrediction(NamedTuple):
    """Predicts new rows. It holds none of the fit's, so it can go to a Dask worker."""

    spec: Specification
    estimation: Estimation
    effects: Effects
    unseen: Unseen

    @classmethod
    def of(cls, model: Absorbed, unseen: Unseen) -> Self:
        return cls(model.spec, model.estimation, model.effects, unseen)

    def means(self, data: object) -> "pd.Series[float]":
        rows = on_levels(self.effects.levels, grouped(self.spec.on(data, self.unseen)))
        means = absorbed_means(self.estimation, self.effects, rows)
        unknown = ~(self.effects.determined(level_codes(rows)) & self._slopes_determine(rows))
        if unknown.any():
            means[unknown] = np.nan
            warn(
                f"The fit cannot determine {unknown.sum()} row(s), which are NaN: no rows connect "
                "their levels, or they need an aliased coefficient."
            )
        return cast("pd.Series[float]", rows.frame.labelled(means, None, pad=True))

    def _slopes_determine(self, rows: Partition) -> Flags | bool:
        estimation, tally = self.estimation, self.estimation.tally
        if not estimation.aliased.any():
            return True
        # As in `lm`, a row may be off by a millionth of the size of the whole column.
        sizes = self.effects.lengths[:-1] / (tally.observations * tally.greatest_weight) ** 0.5
        return estimation.determines(Within(rows, self.effects.of_columns), 1e-6 * sizes)
