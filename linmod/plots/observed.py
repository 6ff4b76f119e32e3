"""A model's response as points on the scale of its mean."""

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.models import Generalized, Model


class PlottedResponse:
    """The response as one number a row, `y`, with a `name` for its axis."""

    def __init__(self, model: Model) -> None:
        self.rows, self.name = model.in_memory(), model.spec.response.shown
        self.family = (
            model.family.name.removeprefix("quasi")
            if isinstance(model, Generalized)
            else "gaussian"
        )
        self.y, self.is_binary = model.numeric_rows.in_memory().y, False
        if isinstance(model, Generalized) and self.family == "binomial":
            self.is_binary = bool(np.isin(self.y, (0, 1)).all())
            self.name = _success(model)

    def about(self, centres: Floats, rows: Integers) -> Floats:
        """Where some rows would lie if their means were `centres`, within the family's range."""
        y, means = self.y[rows], self.rows.fitted[rows]
        if self.family == "gaussian":
            return centres + self.rows.response_residuals[rows]
        successes = y * centres / means
        if self.family != "binomial":
            return successes
        return successes / (successes + (1 - y) * (1 - centres) / (1 - means))


def _success(model: Generalized) -> str:
    """What a binomial mean is the probability of."""
    name, levels = model.spec.response.shown, model.history.response.levels
    rows = model.rows.in_memory()
    if rows.responses == 2:
        names = getattr(rows.frame.values[0], "names", None) or ("",)
        return f"Proportion of {names[0] or 'successes'}"
    return f"P({name} = {levels[1]})" if levels and levels[1] != "TRUE" else name
