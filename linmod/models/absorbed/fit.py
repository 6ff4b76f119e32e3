"""A model with absorbed effects as the user holds it."""

import pandas as pd

from linmod.errors import LinmodError
from linmod.models.absorbed.model import Absorbed
from linmod.models.fit import Fit
from linmod.report import Section


class AbsorbedFit(Fit):
    """The attributes that `feols` adds to those of `lm`."""

    _model: Absorbed

    @property
    def fixef_sizes(self) -> dict[str, int]:
        """The number of levels of each absorbed factor, among the rows used."""
        return level_counts(self._model)

    @property
    def singletons(self) -> int:
        """The number of rows that were dropped for being alone at some level."""
        return self._model.effects.singletons

    @property
    def effects(self) -> "pd.Series[float]":
        """Qᵀy is not available. `fixef` gives the fixed effects."""
        raise LinmodError("effects is R's Qᵀy, which feols does not find. Did you mean fixef(fit)?")

    def _layout(self) -> list[Section]:
        return [*super()._layout(), effects_line(self.fixef_sizes), ""]


def level_counts(model: Absorbed) -> dict[str, int]:
    return dict(zip(model.terms.absorbed, map(len, model.effects.levels), strict=True))


def effects_line(sizes: dict[str, int]) -> str:
    return "Fixed effects: " + ",  ".join(f"{name}: {size}" for name, size in sizes.items())
