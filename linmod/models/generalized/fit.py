"""A generalized linear model as the user holds it."""

from typing import cast

from linmod.language import deparse
from linmod.models.fit import Fit, PerResponse, omitted_note
from linmod.models.generalized.model import Generalized, GeneralizedRows
from linmod.report import Prose, Section, format_number, signif


class GeneralizedFit(Fit):
    """The attributes that R's `glm` adds to those of `lm`."""

    _model: Generalized

    @property
    def family(self) -> str:
        """The name of the family."""
        return self._model.family.name

    @property
    def link(self) -> str:
        """The name of the link."""
        return self._model.family.link.name

    @property
    def success(self) -> str | None:
        """The level of a factor, text or logical response whose probability is modelled."""
        levels = self._model.history.response.levels
        return levels[1] if levels else None

    @property
    def diverging(self) -> list[str]:
        """The coefficients that separation leaves with no finite estimate."""
        return self._model.diverging

    @property
    def null_deviance(self) -> float:
        """The deviance with only the intercept and any offset."""
        return self._model.history.null_deviance

    @property
    def df_null(self) -> int:
        """The degrees of freedom of the null deviance."""
        return self._model.df_null

    @property
    def iter(self) -> int:
        """The number of Fisher scoring iterations."""
        return self._model.history.iterations

    @property
    def linear_predictors(self) -> PerResponse:
        """The fit on the scale of the link, with any offset."""
        return self._model.per_row(lambda rows: cast(GeneralizedRows, rows).linear_predictor)

    @property
    def weights(self) -> PerResponse:
        """The working weights of the last iteration, as R's ``fit$weights``."""
        return self._model.per_row(lambda rows: cast(GeneralizedRows, rows).weights)

    @property
    def prior_weights(self) -> PerResponse:
        """The weights that were given, times any numbers of trials, as R's ``weights(fit)``."""
        return self._model.per_row(lambda rows: cast(GeneralizedRows, rows).prior_weights)

    def _layout(self) -> list[Section]:
        model, estimation = self._model, self._model.estimation
        call = model.spec.call
        sections: list[Section] = ["", Prose(f"Call:  {deparse(call)}", f"Call: {call.text}")]
        sections += self._coefficient_sections() if model.design.names else ["\nNo coefficients\n"]
        aic = format_number(signif([estimation.likelihood.criterion(2)], 4)[0])
        null, residual = (
            format_number(signif([x], 4)[0]).replace("NA", "NaN")
            for x in (self.null_deviance, estimation.deviance)
        )
        return [
            *sections,
            "",
            f"Degrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual",
            *omitted_note(estimation.tally),
            f"Null Deviance:\t    {null} ",
            f"Residual Deviance: {residual} \tAIC: {aic}",
        ]
