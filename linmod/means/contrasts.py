"""Contrasts of marginal means, or of other contrasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import EllipsisType

import pandas as pd

from linmod.errors import LinmodError
from linmod.inference import confint
from linmod.means.adjust import Method
from linmod.means.display import Display, Infer, ScaleType, Side
from linmod.means.families import ContrastMethod, Picked, Recipe
from linmod.means.groups import (
    Interaction,
    combined_rows,
    contrast_labels,
    crossed_contrasts,
    interaction_recipes,
    simple_contrasts,
)
from linmod.means.reports import EstimateReport, Names, check_estimates
from linmod.report import OnePanel


def pairs(
    means: EstimateReport,
    *,
    adjust: Method | None = None,
    reverse: bool = False,
    by: Names | EllipsisType = ...,
    simple: Names = None,
    exclude: Picked = None,
    include: Picked = None,
    type: ScaleType | None = None,
    ratios: bool = True,
    infer: Infer = None,
    level: float | None = None,
    null: float | None = None,
    side: Side | None = None,
    delta: float | None = None,
) -> Contrasts:
    """Compare every two marginal means, as ``pairs`` of R's emmeans.

    Parameters
    ----------
    means : MarginalMeans or Contrasts
        From `emmeans` or `emtrends`. With ``~ a | b``, each level of `b` is its own family.
    adjust : str, optional
        How the p-values allow for the family: by default "tukey". Pairs that are not estimable
        don't count.
    reverse : bool
        Whether to take each earlier mean from the later.
    by, simple, exclude, include, type, ratios, infer, level, null, side, delta
        As in `contrast`.

    Returns
    -------
    Contrasts
        Differences, or with ``type="response"``, ratios for a log and odds ratios for a logit.
        `confint` of the result gives simultaneous intervals.

    Examples
    --------
    >>> pairs(emmeans(lm("weight ~ group", plant_growth), "~ group"))
     contrast    estimate    SE df t.ratio p.value
     ctrl - trt1    0.371 0.279 27   1.331  0.3909
     ctrl - trt2   -0.494 0.279 27  -1.772  0.1980
     trt1 - trt2   -0.865 0.279 27  -3.103  0.0120
    <BLANKLINE>
    P value adjustment: tukey method for comparing a family of 3 estimates
    """
    recipe = Recipe("pairwise", reverse=reverse, exclude=exclude, include=include)
    found = _contrasts(_grouped(means, by, simple, type), recipe, None, ratios, "contrast")
    return found.summary(infer=infer, level=level, adjust=adjust, null=null, side=side, delta=delta)


def contrast(
    means: EstimateReport,
    method: ContrastMethod = "eff",
    *,
    interaction: Interaction = None,
    adjust: Method | None = None,
    ref: Picked = None,
    reverse: bool = False,
    exclude: Picked = None,
    include: Picked = None,
    max_degree: int | None = None,
    scores: Sequence[float] | None = None,
    by: Names | EllipsisType = ...,
    simple: Names = None,
    name: str = "contrast",
    type: ScaleType | None = None,
    ratios: bool = True,
    infer: Infer = None,
    level: float | None = None,
    null: float | None = None,
    side: Side | None = None,
    delta: float | None = None,
) -> Contrasts:
    """Estimate and test combinations of marginal means, as ``contrast`` of R's emmeans.

    Parameters
    ----------
    means : MarginalMeans or Contrasts
        With ``~ a | b``, the contrasts apply within each level of `b`.
    method : str, mapping or DataFrame
        A family: "pairwise", "revpairwise", "trt.vs.ctrl" or "dunnett", "trt.vs.ctrlk", "poly",
        "opoly", "consec", "mean_chg", "helmert", "eff", "del.eff" or "identity". Or each
        contrast's name and its coefficients: a list with one for each mean, in the table's
        order, or a mapping from levels, in which those left out get 0.
    interaction : str, list, mapping or True, optional
        Take contrasts of each variable in turn: by one method for all, a list with one for
        each, or a mapping from variables. True uses `method`.
    adjust : str, optional
        "tukey", "dunnett", "mvt", "scheffe", "sidak", "bonferroni", "holm", "hochberg",
        "hommel", "fdr", "BY" or "none". The default is the family's, as in R.
    ref, exclude, include : level or list of them, optional
        The control, and the means to leave out or to keep. A number is a position from 1.
    reverse : bool
        Whether to take each difference the other way.
    max_degree, scores : optional
        The highest degree of a polynomial, by default 6, and the levels' values for "opoly".
    by : str, list of str or None, optional
        The variables to compare within, in place of the means' own. None means no groups.
    simple : str or list of str, optional
        The variables to compare, within all the others.
    name : str
        The heading of the contrasts' labels.
    type : {"link", "response"}, optional
        The scale to show. The default is that of the means.
    ratios : bool
        Whether "response" turns contrasts of logs and logits into ratios.
    infer : bool or two of them, optional
        Whether to show intervals, and whether to show tests.
    level, null, side, delta : optional
        The confidence level, the value tested on the model's scale, the alternative ("=", "<"
        or ">"), and a margin for tests of equivalence or noninferiority.

    Returns
    -------
    Contrasts

    Examples
    --------
    >>> means = emmeans(lm("weight ~ group", plant_growth), "~ group")
    >>> contrast(means, {"treated - control": [-1, 0.5, 0.5]})
     contrast          estimate    SE df t.ratio p.value
     treated - control   0.0615 0.241 27   0.255  0.8009
    >>> contrast(means, "trt.vs.ctrl", ref="ctrl")
     contrast    estimate    SE df t.ratio p.value
     trt1 - ctrl   -0.371 0.279 27  -1.331  0.3227
     trt2 - ctrl    0.494 0.279 27   1.772  0.1535
    <BLANKLINE>
    P value adjustment: dunnett method for 2 tests
    """
    recipe = Recipe(method, ref, reverse, exclude, include, max_degree, scores)
    found = _contrasts(_grouped(means, by, simple, type), recipe, interaction, ratios, name)
    return found.summary(infer=infer, level=level, adjust=adjust, null=null, side=side, delta=delta)


@dataclass(frozen=True, eq=False, repr=False)
class Contrasts(EstimateReport, OnePanel):
    """Contrasts of the means of `term`, with tests or intervals in ``.table``."""

    term: str

    pairs = pairs
    contrast = contrast
    confint = confint

    @property
    def level(self) -> float:
        """As in R, `confint` and `tidy` don't take over the level of the means."""
        return self.display.level if self.display.intervals else 0.95

    @property
    def has_ratios(self) -> bool:
        return self.undone is not None

    def _tidy(self, level: float | None) -> pd.DataFrame:
        own = self.labels[self.compared]
        parts = [self.labels[list(self.by)], pd.Series(self.term, own.index, name="term"), own]
        if "contrast" in own:
            parts.append(pd.Series(self.display.null, own.index, name="null.value"))
        level = level or (self.level if self.display.intervals else None)
        return self._tidied(pd.concat(parts, axis=1), level)


def _grouped(
    means: EstimateReport, by: Names | EllipsisType, simple: Names, type: ScaleType | None
) -> EstimateReport:
    check_estimates(means)
    if simple is not None:
        if simple == "each" and "each" not in means.levels:
            raise LinmodError(f"Call once for each variable, with simple={means.compared[0]!r}.")
        chosen = means.variables(simple, "simple")
        by = [name for name in means.levels if name not in chosen]
    return means.summary(by=by, type=type)


def _contrasts(
    means: EstimateReport, recipe: Recipe, interaction: Interaction, ratios: bool, name: str
) -> Contrasts:
    units = means.units and (means.units if isinstance(means, Contrasts) else means.units.ratios)
    units = units if ratios else None
    minus = "/" if units and means.undone else "-"
    if interaction is None or interaction is False:
        headings, groups, adjust = [name], simple_contrasts(means, recipe, minus), recipe.adjustment
    else:
        recipes = interaction_recipes(means.compared, recipe, interaction)
        headings = [f"{variable}_{each.name}" for variable, each in recipes.items()]
        groups, adjust = crossed_contrasts(means, recipes, minus), "none"
    if not (groups := [group for group in groups if group.coefficients.names]):
        raise LinmodError(
            "There is only one mean to compare. Name a factor before any |, or give a covariate "
            'several values, as in at={"x": [1, 2]}.'
        )
    notes = means.notes
    if not all(group.coefficients.sum_to_zero for group in groups):
        units = None
    if means.units and means.units.name and not units:
        notes += (
            f"Note: contrasts are still on the {means.units.model_name} scale. Consider using\n"
            "      regrid() if you want contrasts of back-transformed estimates.",
        )
    labels, levels = contrast_labels(means, headings, groups)
    combinations = combined_rows(means.combinations.written(), groups)
    return Contrasts(
        labels=labels,
        levels=levels,
        by=means.by,
        basis=means.basis,
        combinations=combinations,
        estimates=means.basis.estimate(combinations),
        quantity="estimate",
        units=units,
        display=Display(False, True, means.display.type, means.display.level, adjust),
        notes=notes,
        are_pairs=combinations.right is not None,
        term="*".join(means.compared),
    )
