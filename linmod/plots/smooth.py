"""Cleveland's robust locally weighted regression (1979), with the defaults of R's `lowess`."""

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.models import FittedRows, GeneralizedRows

SPAN = 2 / 3
ROBUST_ROUNDS = 3
# More points than this are thinned evenly along x. The curve hardly moves.
MAX_POINTS = 10_000


def lowess(x: Floats, y: Floats, rounds: int = ROBUST_ROUNDS) -> tuple[Floats, Floats]:
    """The corners of a smooth curve through the finite points."""
    rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if len(rows) < 2:
        return x[rows], y[rows]
    rows = rows[np.argsort(x[rows])]
    if len(rows) > MAX_POINTS:
        rows = rows[np.linspace(0, len(rows) - 1, MAX_POINTS).astype(np.intp)]
    x, y = x[rows], y[rows]
    anchors = _anchors(x)
    gaps = x - x[anchors, None]
    nearness = _tricube(np.abs(gaps), max(int(SPAN * len(x) + 1e-7), 2))
    curve = _local_lines(gaps, y, nearness, y[anchors])
    for _ in range(rounds):
        errors = np.abs(y - np.interp(x, x[anchors], curve))
        limit = 6 * np.median(errors)
        if limit <= 1e-7 * errors.mean():
            break
        trust = np.square(1 - np.square(np.minimum(errors / limit, 1)))
        curve = _local_lines(gaps, y, nearness * trust, y[anchors])
    return x[anchors], curve


def residual_smooth(rows: FittedRows, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """As in R, a glm's has no robust rounds, which would take the rarer outcome for outliers."""
    return lowess(x, y, 0 if isinstance(rows, GeneralizedRows) else ROBUST_ROUNDS)


def _anchors(x: Floats) -> Integers:
    """Where lines are fitted: at points up to 1% of the range apart. The rest are interpolated."""
    step, anchors = (x[-1] - x[0]) / 100, [0]
    while (here := x[anchors[-1]]) < x[-1]:
        following, beyond = np.searchsorted(x, [here, here + step], side="right")
        anchors.append(max(following, beyond - 1))
    return np.array(anchors)


def _tricube(distances: Floats, neighbours: int) -> Floats:
    reach = np.partition(distances, neighbours - 1)[:, neighbours - 1, None]
    share = np.minimum(np.divide(distances, reach, where=reach > 0, out=np.sign(distances)), 1)
    rest = 1 - share * share * share
    return np.asarray(rest * rest * rest)


@np.errstate(all="ignore")
def _local_lines(gaps: Floats, y: Floats, weights: Floats, otherwise: Floats) -> Floats:
    """Each weighted line's height at its own anchor, from which `gaps` measures x."""
    total = weights.sum(axis=1)
    centre, height = np.einsum("ij,ij->i", weights, gaps) / total, weights @ y / total
    deviations = gaps - centre[:, None]
    weighted = weights * deviations
    spread = np.einsum("ij,ij->i", weighted, deviations) / total
    # Points that nearly share one x cannot give a slope.
    slope = np.where(np.sqrt(spread) > 1e-3 * gaps[0, -1], weighted @ y / total / spread, 0)
    return np.where(total > 0, height - slope * centre, otherwise)
