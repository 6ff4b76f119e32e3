"""Estimated marginal means and slopes, as R's emmeans package."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from linmod.arrays import Floats
from linmod.data import Factor, Matrix
from linmod.errors import LinmodError, check_choice, check_level
from linmod.inference import Covariance, confint, read_covariance
from linmod.language import Call, Chain, Constant, Node, names_in, parse, parse_formula
from linmod.means.contrasts import PAIRWISE, Contrasts, check_pairs, contrast, pairs
from linmod.means.grid import Cells, Grid, reference_grid, without_noise
from linmod.means.letters import cld
from linmod.means.predictors import read_at
from linmod.means.reports import Means, estimate_with_offset
from linmod.means.scales import Scale, scale_of, scale_to_undo
from linmod.models import Fit, VcovOption, model_of
from linmod.report import OnePanel, Prose, Section

# emmeans takes a slope over this share of the covariate's range.
_STEP = 0.001


@dataclass(frozen=True, eq=False, repr=False)
class MarginalMeans(Means, OnePanel):
    """Marginal means or slopes, with their numbers in ``.table``."""

    paired: Contrasts | None = None

    pairs = pairs
    contrast = contrast
    cld = cld
    confint = confint

    @property
    def contrasts(self) -> Contrasts:
        """The comparisons that ``pairwise ~ a`` asked for."""
        if self.paired is None:
            raise AttributeError('For .contrasts, write "pairwise ~ a". Or call pairs(means).')
        return self.paired

    @property
    def emmeans(self) -> "MarginalMeans":
        """The means without their comparisons."""
        return replace(self, paired=None)

    def _layout(self) -> list[Section]:
        if self.paired is None:
            return super()._layout()
        title = "$emtrends" if self.name.endswith(".trend") else "$emmeans"
        second = [Prose("\n$contrasts", ""), *self.paired._layout()]
        return [Prose(title, ""), *super()._layout(), *second]

    def _confint(self, level: float | None) -> "MarginalMeans":
        paired = self.paired and self.paired._confint(level)
        return replace(super()._confint(level), paired=paired)


class _Request(NamedTuple):
    """The arguments that `emmeans` and `emtrends` share. `wanted` has the table's rows."""

    grid: Grid
    wanted: Cells
    by: list[str]
    method: str | None
    level: float
    covariance: Covariance


def emmeans(
    fit: Fit,
    spec: str | Sequence[str],
    *,
    at: Mapping[str, object] | None = None,
    type: Literal["link", "response"] = "link",
    level: float = 0.95,
    vcov: VcovOption = None,
) -> MarginalMeans:
    """Estimated marginal means, as ``emmeans`` of R's emmeans.

    These are the fit's predictions, averaged with equal weight over the levels of the other
    factors. A covariate is held at its mean, unless it has only two values. The bins of
    ``cut(x, 3)`` are the levels of a factor, unless `at` gives values of x.

    Parameters
    ----------
    fit : LinearModel
    spec : str or list of str
        ``"~ a"``, ``"~ a * b"``, or ``"~ a | b"`` for `a` within each level of `b`.
        ``"pairwise ~ a"`` also compares them, in ``.contrasts``.
    at : mapping, optional
        Values for some covariates, or the levels to use of some factors.
    type : {"link", "response"}
        With "response", a log, a power or ``scale`` of the response is undone.
    level : float
        The confidence level.
    vcov : str or matrix, optional
        A covariance to use in place of the classical one, such as "HC3".

    Returns
    -------
    MarginalMeans
        A mean that the data cannot determine, as with an empty cell, is NaN.

    Examples
    --------
    >>> emmeans(lm("breaks ~ wool + tension", warpbreaks), "~ wool")
     wool emmean   SE df lower.CL upper.CL
     A      31.0 2.24 50     26.5     35.5
     B      25.3 2.24 50     20.8     29.7
    <BLANKLINE>
    Results are averaged over the levels of: tension
    Confidence level used: 0.95
    """
    check_choice("type", type, ("link", "response"))
    model, asked = model_of(fit), _read_request(fit, spec, at, level, vcov)
    scale = scale_of(model.spec.response, model.rows.frame)
    undone = scale_to_undo(model, scale) if type == "response" else None
    combinations = asked.grid.averages(asked.wanted)
    return _report(asked, combinations, "response" if undone else "emmean", scale, undone)


def emtrends(
    fit: Fit,
    spec: str | Sequence[str],
    var: str,
    *,
    at: Mapping[str, object] | None = None,
    level: float = 0.95,
    vcov: VcovOption = None,
) -> MarginalMeans:
    """Marginal slopes of a covariate, as ``emtrends`` of R's emmeans.

    Parameters
    ----------
    fit : LinearModel
    spec, at, level, vcov
        As in `emmeans`.
    var : str
        The covariate, such as ``"x"``, or one of the formula's, such as ``"log(x)"``. As in R,
        a curve's slope is taken over the next thousandth of the covariate's range, and
        offsets don't count.

    Returns
    -------
    MarginalMeans
        The slopes, on the model's scale. `pairs`, `contrast` and `cld` compare them.

    Examples
    --------
    >>> emtrends(lm("Sepal.Width ~ Sepal.Length * Species", iris), "~ Species", "Sepal.Length")
     Species    Sepal.Length.trend     SE  df lower.CL upper.CL
     setosa                  0.799 0.1100 144    0.580    1.017
     versicolor              0.320 0.0754 144    0.171    0.469
     virginica               0.232 0.0612 144    0.111    0.353
    <BLANKLINE>
    Confidence level used: 0.95
    """
    asked = _read_request(fit, spec, at, level, vcov)
    name, higher, step = _step_up(asked.grid, asked.wanted, var)
    slopes = without_noise(higher - asked.grid.averages(asked.wanted), np.abs(higher)) / step
    slopes[:, -1] = 0
    return _report(asked, slopes, f"{name}.trend")


def _read_request(fit: Fit, spec: object, at: object, level: float, vcov: VcovOption) -> _Request:
    check_level(level)
    grid = reference_grid(model_of(fit), read_at(at))
    compared, by, method = _read_spec(spec, list(grid.predictors))
    compared, by = ([grid.predictor_for(name) for name in names] for names in (compared, by))
    # A nested factor's levels mean nothing without its parents', so they come along.
    by = grid.with_parents(by)
    nested = [name for name in compared if name in grid.nests]
    compared = [name for name in grid.with_parents([*nested, *compared]) if name not in by]
    wanted = grid.rows_for([*compared, *by])
    if method:
        check_pairs(Counter(map(tuple, wanted.of(by).tolist())).values())
    return _Request(grid, wanted, by, method, level, read_covariance(fit, vcov))


def _read_spec(spec: object, known: list[str]) -> tuple[list[str], list[str], str | None]:
    """The compared variables, the `by` variables and the method of `method ~ compared | by`."""
    if isinstance(spec, list | tuple) and all(isinstance(name, str) for name in spec):
        return list(spec), [], None
    if not isinstance(spec, str):
        raise LinmodError(f'spec must be a formula such as "~ a | b", not {spec!r}.')
    if spec in known:
        return [spec], [], None
    left, right = parse_formula(spec if "~" in spec else f"~{spec}")
    if left is not None and left.text not in PAIRWISE:
        raise LinmodError(
            f'Only "pairwise" or "revpairwise" can stand before the ~, not {left.text!r}. '
            "For other comparisons, use contrast()."
        )
    compared, *by = right.children if right.is_chain("|") else [right]
    names = [name for node in by for name in _names(node, known)]
    return _names(compared, known), names, left.text if left else None


def _names(node: Node, known: list[str]) -> list[str]:
    if isinstance(node, Call) and node.text in known:
        return [node.text]
    if node.is_chain("$") or node.text == ".":
        return known if node.text == "." else [node.text]
    if isinstance(node, Chain):
        if not all(operator in ("*", "+", ":", "/", "%in%") for operator, _ in node.rest):
            raise LinmodError(f"Cannot read {node.text} in spec. Join variables with *, + or |.")
        return [name for part in node.children for name in _names(part, known)]
    return [] if isinstance(node, Constant) and node.value == 1 else names_in(node) or [node.text]


def _step_up(grid: Grid, wanted: Cells, var: str) -> tuple[str, Floats, float]:
    """The covariate's name, the averages a step along it, and that step."""
    if not isinstance(var, str):
        raise LinmodError(f'var must name one covariate, such as "x", not {var!r}.')
    if var not in grid.predictors:
        node, model = parse(var), grid.model
        var = getattr(node, "name", node.text)
        for at, shape in model.design.shapes.items():
            is_number = not shape.is_factor and len(shape.names) == 1
            if is_number and model.terms.variables[at].text == var and var not in grid.predictors:
                return var, grid.averages(wanted, raised=at), 1.0
    predictor = grid.predictors[grid.predictor_for(var)]
    if predictor.is_factor or isinstance(predictor.values, Factor | Matrix):
        raise LinmodError(f"{var} is not a numeric covariate, so it has no slope. Use emmeans().")
    step = _STEP * predictor.extent or _STEP
    moved = replace(grid, predictors={**grid.predictors, var: replace(predictor, step=step)})
    return var, moved.averages(wanted), step


def _report(
    asked: _Request,
    combinations: Floats,
    name: str,
    scale: Scale | None = None,
    undone: Scale | None = None,
) -> MarginalMeans:
    grid, wanted, by, method, level, covariance = asked
    levels = {
        variable: [grid.predictors[variable].labels[code] for code in codes]
        for variable, codes in zip(wanted.names, wanted.codes.T.tolist(), strict=True)
    }
    means = MarginalMeans(
        labels=grid.labels(wanted),
        by=tuple(by),
        estimates=estimate_with_offset(grid.model.estimation, combinations, covariance),
        name=name,
        undone=undone,
        level=level,
        notes=_notes(grid, wanted.names, None if undone else scale),
        estimation=grid.model.estimation,
        response=grid.model.spec.response.shown,
        covariance=covariance,
        combinations=combinations,
        levels=levels or {"1": ["overall"]},
        covariates=tuple(name for name in wanted.names if grid.predictors[name].is_measured),
    )
    if method:
        return replace(means, paired=means.pairs(reverse=method == "revpairwise"))
    return means


def _notes(grid: Grid, kept: list[str], scale: Scale | None) -> tuple[str, ...]:
    over = [name for name, each in grid.predictors.items() if each.size > 1 and name not in kept]
    notes = [f"Results are averaged over the levels of: {', '.join(over)}"] if over else []
    if grid.nests:
        nests = [f"{name} %in% {'*'.join(nest.parents)}" for name, nest in grid.nests.items()]
        notes.append(f"NOTE: A nesting structure was detected: {', '.join(nests)}")
    crossed = set(over) - set(grid.nests)
    if any(term & crossed and term.intersection(kept) for term in grid.terms):
        notes.append("NOTE: Results may be misleading due to involvement in interactions")
    if scale is not None:
        notes.append(f"Results are given on the {scale.name} (not the response) scale.")
    return tuple(notes)
