"""Reading the three parts of `y ~ x | g`, where no model is fitted."""

from linmod.data import (
    Factor,
    Table,
    Times,
    Value,
    Variables,
    as_factor,
    caller_scope,
    check_distinguishable,
    check_text,
)
from linmod.errors import DataError, FormulaError
from linmod.formula import read_terms
from linmod.language import Chain, Evaluator, Formula, Node, parse_formula, vector


class FormulaParts:
    """A formula's `left` and `right` sides and what it is `given`, to be evaluated on the data."""

    def __init__(self, formula: str, data: object, env: Variables | None) -> None:
        self.left, self.right = parse_formula(formula)
        self.given: list[Node] = []
        if isinstance(self.right, Chain) and self.right.rest[0][0] == "|":
            self.right, *self.given = self.right.children
        self.table = Table(data)
        self.evaluator = Evaluator(self.table, caller_scope(env))

    def both_sides(self) -> tuple[Node, Node]:
        if self.left is None:
            raise FormulaError(f'Two variables are needed, as in "y ~ {self.right.text}".')
        return self.left, self.right

    def value(self, node: Node) -> Value:
        return self.evaluator.variable(node)

    def numeric(self, node: Node) -> Value:
        """One column of floats, or of dates."""
        value = self.value(node)
        try:
            return value if isinstance(value, Times) else vector(value)
        except DataError as error:
            raise DataError(f"Cannot use {node.text}: {error}.") from None

    def factor(self, node: Node) -> Factor:
        value = self.value(node)
        try:
            check_distinguishable(value)
            factor = as_factor(value)
            factor = factor.with_levels(factor.in_order(factor.levels))
        except DataError as error:
            raise DataError(f"Cannot group by {node.text}: {error}.") from None
        if factor.is_text and factor.origin != "periods":
            check_text(node.text, factor.origin, factor.levels, factor.counts())
        return factor

    def factors(self, parts: list[Node]) -> dict[str, Factor]:
        """Each variable in some sums of terms, such as `a + b` or `a * b`, as a factor."""
        nodes: dict[str, Node] = {}
        for part in parts:
            terms = read_terms(
                Formula(self.left, part), self.table.keys if self.table.given else None
            )
            # A variable is no predictor of itself, but it may be summarised by its own values.
            own = [part] if self.left and part.text == self.left.text else []
            nodes |= {x.shown: x for x in own + [terms.variables[at] for at in terms.predictors]}
        return {name: self.factor(node) for name, node in nodes.items()}
