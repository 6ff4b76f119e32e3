"""The step along a covariate over which a slope is taken."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Real

from linmod.arrays import Floats
from linmod.data import Factor, Matrix
from linmod.errors import LinmodError
from linmod.language import parse
from linmod.means.grid import Cells, Grid

# emmeans takes a slope over this share of the covariate's range.
_STEP = 0.001


def step_up(
    grid: Grid, var: object, step: float | None
) -> tuple[str, Callable[[Cells], Floats], float]:
    """The covariate's name, the averages a step along it, and that step."""
    if not isinstance(var, str):
        raise LinmodError(f'var must name one covariate, such as "x", not {var!r}.')
    if step is not None and not (isinstance(step, Real) and 0 < abs(step) < math.inf):
        raise LinmodError(f"delta_var must be a number other than 0, not {step!r}.")
    if var not in grid.predictors:
        node, model = parse(var), grid.model
        var = getattr(node, "name", node.text)
        for at, shape in model.design.shapes.items():
            is_number = not shape.is_factor and len(shape.names) == 1
            if is_number and model.terms.variables[at].text == var and var not in grid.predictors:
                return var, partial(grid.averages, raised=(at, step or 1.0)), step or 1.0
    predictor = grid.predictors[grid.predictor_for(var)]
    if predictor.is_factor or isinstance(predictor.values, Factor | Matrix):
        raise LinmodError(f"{var} is not a numeric covariate, so it has no slope. Use emmeans().")
    step = step or _STEP * predictor.extent or _STEP
    moved = replace(grid, predictors={**grid.predictors, var: replace(predictor, step=step)})
    return var, moved.averages, step
