"""Profile-likelihood limits: where the deviance, least over the other coefficients, has risen."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.linalg import Triangle
from linmod.models.generalized.model import Generalized
from linmod.models.generalized.scoring import NotConverged, Step

# Under separation, how many times to double the search before calling a limit infinite.
_DOUBLINGS = 40


def profile_limits(model: Generalized, column: int, level: float) -> tuple[float, float]:
    """As in R, the cut-off is the normal one for every family."""
    estimation = model.estimation
    if estimation.aliased[column] or not estimation.dispersion > 0:
        return math.nan, math.nan
    cutoff = -float(scipy.special.ndtri((1 - level) / 2))
    return _Profile(model, column).limit(-cutoff), _Profile(model, column).limit(cutoff)


class _Profile:
    """The signed root of the rise in scaled deviance, as one coefficient moves."""

    def __init__(self, model: Generalized, column: int) -> None:
        estimation, root = model.estimation, model.estimation.unscaled_root()
        self.estimation, self.column = estimation, column
        # Far from the maximum, scoring with a link that is not canonical is slow.
        control = model.history.control
        self.scoring = replace(model.scoring, control=control._replace(maxit=4 * control.maxit))
        self.others = [int(at) for at in estimation.kept if at != column]
        best = estimation.coefficients(aliased=0)
        self.estimate, self.diverges = float(best[column]), not estimation.has_error[column]
        # If the deviance were quadratic, the other coefficients would follow this line.
        self.line = root @ root[column] / (root[column] @ root[column])
        self.error = float(estimation.standard_errors()[column])
        self.known = {self.estimate: (0.0, best)}

    def limit(self, cutoff: float) -> float:
        """Step out until the root passes the cut-off, then close in."""
        near, stride = self.estimate, 1.1 * cutoff * self.error
        if self.diverges:
            stride = math.copysign(abs(self.estimate) / 4 or 1, cutoff)
        for _ in range(_DOUBLINGS):
            far = near + stride
            try:
                if (root := self.root(far)) >= abs(cutoff):
                    return self.crossing(near, far, abs(cutoff))
            except NotConverged:  # Past the valid means, or too far to start from the last fit.
                stride /= 4
                continue
            if self.diverges and abs(far) > 8 * abs(self.estimate) + 8 and root < 0.1:
                return math.copysign(math.inf, cutoff)
            near, stride = far, stride * (1.5 if self.diverges else 1.2)
        return math.nan

    def crossing(self, near: float, far: float, cutoff: float) -> float:
        close = 1e-7 * abs(far - near)
        return float(scipy.optimize.brentq(lambda x: self.root(x) - cutoff, near, far, xtol=close))

    def root(self, value: float) -> float:
        if value not in self.known:
            found = self.scoring.maximise(self.start(value), step=partial(self.step, value))
            rise = (found.point.deviance - self.estimation.deviance) / self.estimation.dispersion
            self.known[value] = math.sqrt(max(rise, 0)), found.coefficients
        return self.known[value][0]

    def start(self, value: float) -> Floats | None:
        """From the nearest fit so far. On the way back from infinity, its weights are too small."""
        if self.diverges and value / (self.estimate or 1) < 1:
            return None
        nearest = min(self.known, key=lambda known: abs(known - value))
        return np.asarray(self.known[nearest][1] + (value - nearest) * self.line)

    def step(self, value: float, triangle: Triangle) -> Step:
        """Least squares for the others, with this coefficient's share taken from the response."""
        r, centre = triangle.r.copy(order="K"), triangle.centre
        r[:, -1] -= value * r[:, self.column]
        if centre is not None:
            centre = np.append(centre[:-1], centre[-1] - value * centre[self.column])
        rest = self.scoring.least_squares(Triangle(r, centre).select([*self.others, len(r) - 1]))
        coefficients = np.zeros(len(r) - 1)
        coefficients[self.others], coefficients[self.column] = rest.coefficients, value
        return Step(coefficients, rest.rank)
