"""How each aliased column depends on the others."""

import math
from dataclasses import dataclass
from fractions import Fraction

from linmod.language import deparse
from linmod.models import Fit, any_model, refuse_absorbed
from linmod.report import Column, NumberTable, Section, TableReport, format_number, matrix


@dataclass(frozen=True, eq=False, repr=False)
class Aliases(TableReport):
    """``.table`` has a row for each aliased coefficient, as a combination of the others."""

    def _layout(self) -> list[Section]:
        body: list[Section] = ["Complete :", self._numbers, ""]
        return [self._heading, *(body if len(self._numbers.rows) else [])]


class _Fractions(NumberTable):
    def text(self) -> str:
        cells = [list(map(_fraction, column.values.tolist())) for column in self.columns]
        width = max((len(cell) for column in cells for cell in column), default=0)
        padded = [[cell.rjust(width) for cell in column] for column in cells]
        return matrix(self.rows, self.names, padded, right=False)


def _fraction(value: float) -> str:
    """As a simple fraction if it is one."""
    near = Fraction(value).limit_denominator(2000)
    return str(near) if math.isclose(near, value, rel_tol=1e-9) else format_number(value)


def alias(fit: Fit) -> Aliases:
    """The exact dependencies among a model's columns, as R's ``alias``.

    Returns
    -------
    Aliases
        Its table has no rows if no coefficient is aliased.

    Examples
    --------
    >>> alias(lm("mpg ~ wt + hp + I(wt/3 + 2*hp)", mtcars))
    Model :
    mpg ~ wt + hp + I(wt/3 + 2 * hp)
    <BLANKLINE>
    Complete :
                     (Intercept) wt  hp
    I(wt/3 + 2 * hp)   0         1/3   2
    """
    refuse_absorbed(fit, "alias")
    model = any_model(fit).responses[0]
    solution, names = model.estimation.solution, model.design.names
    multiples = 0 - solution.null_space[solution.kept]
    columns = [Column(names[at], row) for at, row in zip(solution.kept, multiples, strict=True)]
    formula = deparse(any_model(fit).spec.design.terms.formula.node)
    return Aliases(
        _Fractions(model.design.index[solution.aliased], columns), f"Model :\n{formula}\n"
    )
