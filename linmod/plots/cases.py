"""What the diagnostic plots know of each row."""

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.diagnostics import Influence
from linmod.errors import LinmodError, some, warn
from linmod.models import FittedRows


class Cases:
    """The influence measures of the `rows` whose weight is not zero."""

    def __init__(self, fitted: FittedRows) -> None:
        self.rows, estimation = fitted.observed, fitted.estimation
        misses = estimation.deviance and fitted.weighted_residuals[self.rows].any()
        if not (misses and estimation.rank):
            cause = "passes through every point" if estimation.rank else "has no coefficients"
            raise LinmodError(f"The fit {cause}, so only plot(fit, which=1) can be drawn.")
        self.index = fitted.partition.frame.index[self.rows]
        self.influence = Influence(fitted)
        self.hat = self.influence.hat[self.rows]
        self.standardised = self.influence.standardised_pearson()[self.rows]
        self.distance = self.influence.cooks_distance()[self.rows]
        if (self.hat == 1).any():
            warn(f"Rows of leverage 1 are not plotted: {some(self.index[self.hat == 1])}.")


def plotting_positions(y: Floats) -> tuple[Integers, Floats]:
    """The rows of the finite values in rising order, and their probabilities as R's `ppoints`."""
    order = np.argsort(y)
    order = order[np.isfinite(y[order])]
    shift = 3 / 8 if len(order) <= 10 else 1 / 2
    return order, (np.arange(1, len(order) + 1) - shift) / (len(order) + 1 - 2 * shift)
