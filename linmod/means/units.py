"""The way back from a model's linear predictor to its response: through a link, then a scale."""

import math
from typing import NamedTuple

import numpy as np

from linmod.arrays import Floats
from linmod.errors import LinmodError
from linmod.means.scales import Scale, scale_of, why_not_undone
from linmod.models import IDENTITY, Estimation, Generalized, Link, Model, link_named


class Units(NamedTuple):
    """A scale that estimates are on: a `link` of the mean of a response, itself on a `scale`.

    `label` heads the column of what has been undone. `ratios` is the scale of a contrast, if
    that can be undone too. `refusal` says why this one cannot be.
    """

    name: str
    link: Link = IDENTITY
    scale: Scale | None = None
    label: str = "response"
    ratios: Units | None = None
    refusal: str = ""

    @property
    def model_name(self) -> str:
        """The scale of the linear predictor, where `name` may be that of both steps."""
        return self.link.name if self.scale and self.link is not IDENTITY else self.name

    @property
    def is_decreasing(self) -> bool:
        falls = self.link.name in ("inverse", "1/mu^2")
        return falls != bool(self.scale and self.scale.is_decreasing)

    @np.errstate(all="ignore")
    def undo(self, values: Floats) -> Floats:
        return self._unscaled(self.link.inverse(values))

    @np.errstate(all="ignore")
    def limits(self, values: Floats, limits: Floats) -> Floats:
        return np.sort(self._unscaled(np.array(self.link.limits(values, *limits))), axis=0)

    @np.errstate(all="ignore")
    def slope(self, values: Floats) -> Floats:
        """The size of the derivative of `undo`, which carries a standard error."""
        means = self.link.inverse(values)
        slope = np.abs(self.link.slope(values, means))
        return slope * self.scale.slope(means) if self.scale else slope

    def _unscaled(self, means: Floats) -> Floats:
        return self.scale.undo(means) if self.scale else means

    def check(self) -> None:
        if self.refusal:
            raise LinmodError(self.refusal)

    def linearised(self, matrix: Floats, estimation: Estimation) -> Floats:
        """Rows of L for the tangent at each undone estimate, which is the delta method."""
        self.check()
        linear = matrix[:, :-1] @ estimation.coefficients(aliased=0)
        values = linear + matrix[:, -1]
        slopes = self.slope(values) * (-1 if self.is_decreasing else 1)
        tangents = matrix * slopes[:, None]
        tangents[:, -1] = self.undo(values) - slopes * linear
        # A tangent at a point that the data don't determine means nothing, even in a contrast.
        tangents[~estimation.estimable(matrix[:, :-1])] = np.nan
        return tangents


def units_of(model: Model) -> Units | None:
    """None if the linear predictor is the mean of the response already."""
    link, family = model.estimation.link, _family(model)
    # A binomial response is a proportion, however it is written.
    scale = None if family == "binomial" else scale_of(model.spec.response, model.rows.frame)
    if scale is None and (link is not IDENTITY or family == "binomial"):
        label = {"binomial": "prob", "poisson": "rate"}.get(family, "response")
        return (
            None
            if link is IDENTITY
            else Units(link.name, link, None, label, _RATIOS.get(link.name))
        )
    refusal = why_not_undone(model, scale)
    if scale is None:
        return Units("", refusal=refusal) if refusal else None
    if link is not IDENTITY:
        return Units(f"{scale.name}[{link.name}]", link, scale, refusal=refusal)
    ratios = Units(scale.name, link, scale, "ratio") if scale.has_ratios else None
    return Units(scale.name, link, scale, "response", ratios, refusal)


def degrees_of_freedom(model: Model) -> float:
    """emmeans refers a glm's means to the normal, unless its family is gaussian or Gamma."""
    return model.estimation.reference_df if _family(model) in ("gaussian", "Gamma") else math.inf


def _family(model: Model) -> str:
    return model.family.name.removeprefix("quasi") if isinstance(model, Generalized) else "gaussian"


_RATIOS = {
    "log": Units("log", link_named("log"), label="ratio"),
    "logit": Units("log odds ratio", link_named("log"), label="odds.ratio"),
}
