"""`summary`, of each kind of fit and of the reports that have one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from inspect import signature
from types import EllipsisType
from typing import Literal, Protocol, overload, runtime_checkable

from linmod.errors import LinmodError
from linmod.inference.absorbed_summaries import FixedEffectsSummary, absorbed_summary
from linmod.inference.aov_summaries import AovSummary, aov_summary
from linmod.inference.covariance_choice import read_covariance
from linmod.inference.glm_summaries import GlmSummary, generalized_summary
from linmod.inference.summaries import Summary, linear_summary
from linmod.models import (
    Absorbed,
    AbsorbedFit,
    AovFit,
    Clusters,
    CovarianceOptions,
    Fit,
    Generalized,
    GeneralizedFit,
    VcovOption,
    any_model,
    linear_responses,
)


@runtime_checkable
class HasSummary[Shown](Protocol):
    """A report with a summary of its own. It takes only the options that it has a use for."""

    @property
    def _summary(self) -> Callable[..., Shown]: ...


@overload
def summary(  # type: ignore[overload-overlap]
    fit: GeneralizedFit,
    *,
    correlation: bool = False,
    dispersion: float | None = None,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> GlmSummary: ...
@overload
def summary(  # type: ignore[overload-overlap]
    fit: AbsorbedFit,
    *,
    correlation: bool = False,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> FixedEffectsSummary: ...
@overload
def summary(fit: AovFit) -> AovSummary: ...  # type: ignore[overload-overlap]
@overload
def summary(
    fit: Fit,
    *,
    correlation: bool = False,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> Summary: ...
@overload
def summary[Shown](
    fit: HasSummary[Shown],
    *,
    infer: bool | Sequence[bool] | None = None,
    level: float | None = None,
    adjust: str | None = None,
    type: Literal["link", "response"] | None = None,
    by: str | Sequence[str] | EllipsisType | None = ...,
    null: float | None = None,
    side: str | int | None = None,
    delta: float | None = None,
) -> Shown: ...
def summary[Shown](
    fit: Fit | HasSummary[Shown],
    *,
    correlation: bool = False,
    dispersion: float | None = None,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
    infer: bool | Sequence[bool] | None = None,
    level: float | None = None,
    adjust: str | None = None,
    type: Literal["link", "response"] | None = None,
    by: str | Sequence[str] | EllipsisType | None = ...,
    null: float | None = None,
    side: str | int | None = None,
    delta: float | None = None,
) -> Summary | GlmSummary | AovSummary | FixedEffectsSummary | Shown:
    """Summarise a fit or a report, as R's ``summary``.

    Parameters
    ----------
    fit : fit or report
        A fit, marginal means, contrasts or influence measures.
    correlation : bool
        Whether to print the correlations of the coefficients too.
    dispersion : float, optional
        For a glm, a known dispersion to use in place of its own.
    vcov, cluster, df, lag : optional
        A covariance to use in place of the classical one, such as ``vcov="HC3"`` or
        ``cluster="firm"``. See `vcov`. The F test is then Wald's.
    infer, level, adjust, type
        For means and contrasts: whether to show limits and tests, and as in `emmeans`.
    by, null, side, delta
        For means and contrasts: their groups and the hypothesis to test, as in `contrast`.

    Returns
    -------
    Summary, GlmSummary, AovSummary, FixedEffectsSummary or report

    Examples
    --------
    >>> summary(lm("dist ~ speed", cars))
    <BLANKLINE>
    Call:
    lm(formula = dist ~ speed, data = cars)
    <BLANKLINE>
    Residuals:
        Min      1Q  Median      3Q     Max
    -29.069  -9.525  -2.272   9.215  43.201
    <BLANKLINE>
    Coefficients:
                Estimate Std. Error t value Pr(>|t|)
    (Intercept) -17.5791     6.7584  -2.601   0.0123 *
    speed         3.9324     0.4155   9.464 1.49e-12 ***
    ---
    Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
    <BLANKLINE>
    Residual standard error: 15.38 on 48 degrees of freedom
    Multiple R-squared:  0.6511,	Adjusted R-squared:  0.6438
    F-statistic: 89.57 on 1 and 48 DF,  p-value: 1.49e-12
    """
    options = CovarianceOptions(vcov, cluster, df, lag)
    of_fits = {"correlation": correlation or None, "dispersion": dispersion, **options._asdict()}
    of_reports: dict[str, object] = {"infer": infer, "level": level, "adjust": adjust, "type": type}
    of_reports |= {"null": null, "side": side, "delta": delta}
    if by is not ...:
        of_reports["by"] = () if by is None else by
    if not isinstance(fit, Fit) and isinstance(fit, HasSummary):
        taken = signature(fit._summary).parameters
        _refuse(fit, {name: x for name, x in (of_fits | of_reports).items() if name not in taken})
        return fit._summary(**{name: x for name, x in of_reports.items() if name in taken})
    if isinstance(fit, AovFit):
        _refuse(fit, of_fits | of_reports)
        return aov_summary(fit)
    model = any_model(fit)
    if isinstance(model, Generalized):
        _refuse(fit, of_reports)
        return generalized_summary(model, read_covariance(fit, *options), correlation, dispersion)
    _refuse(fit, of_reports | {"dispersion": dispersion})
    if isinstance(model, Absorbed):
        return absorbed_summary(model, read_covariance(fit, *options), correlation)
    models = linear_responses(fit, "summary")
    fits = [fit] if models[0] is model else [replace(fit, _model=each) for each in models]
    return linear_summary(models, [read_covariance(each, *options) for each in fits], correlation)


def _refuse(given: object, options: Mapping[str, object]) -> None:
    for name, value in options.items():
        if value is not None:
            raise LinmodError(f"The summary of a {type(given).__name__} takes no {name}=.")
