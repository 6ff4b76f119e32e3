"""The algebra of model terms, as R's `terms.formula` and `update.formula`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_

from linmod.caching import cache_if
from linmod.errors import FormulaError
from linmod.formula.absorbed import absorbed_factors, slopes_and_effects, split_at_bar, with_effects
from linmod.language import Call, Chain, Constant, Formula, Group, Name, Node, Unary, names_in

MAX_TERMS = 10_000
MAX_COLUMNS = 10_000
_MAX_PRODUCTS = 2_000_000

# While a formula is expanded, a term is an integer with one bit for each of its variables,
# and a dict serves as an ordered set of them.
type _Sum = dict[int, None]


@dataclass(frozen=True, eq=False)
class Terms:
    """A formula, expanded. Each term lists positions in `variables`; a response comes first."""

    formula: Formula
    variables: tuple[Node, ...]
    terms: tuple[tuple[int, ...], ...]
    offsets: tuple[int, ...]
    intercept: bool
    # Whether the right side had the response as a term, which is dropped.
    had_response: bool = False
    # The variables of each absorbed factor, by its name. Their effects stand for the intercept.
    absorbed: Mapping[str, tuple[int, ...]] = field(default_factory=dict)

    @cached_property
    def has_response(self) -> bool:
        return self.formula.left is not None

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each variable's name, with no backticks unless an expression is spelt the same."""
        texts = {node.text for node in self.variables}
        return tuple([node.text if node.shown in texts else node.shown for node in self.variables])

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each term's name, such as `wool:tension`."""
        return tuple([":".join([self.variables[at].text for at in term]) for term in self.terms])

    @cached_property
    def sets(self) -> tuple[frozenset[str], ...]:
        """Each term's variables, in a form that compares between formulas."""
        return tuple([frozenset(self.variables[at].text for at in term) for term in self.terms])

    @cached_property
    def predictors(self) -> tuple[int, ...]:
        """The variables that some term uses."""
        return tuple(sorted(set().union(*self.terms)))

    @cached_property
    def grouping(self) -> frozenset[int]:
        """The variables that some absorbed factor uses."""
        return frozenset().union(*self.absorbed.values())

    @cached_property
    def identifiers(self) -> frozenset[int]:
        """Those of them that the model has no other use for."""
        return self.grouping.difference(self.predictors, range(self.has_response))

    @cached_property
    def removed(self) -> frozenset[str]:
        """The names of the variables that the formula mentions, but the model does not use."""
        used = {*range(self.has_response), *self.predictors, *self.offsets, *self.grouping}
        return frozenset(self.names).difference(map(self.names.__getitem__, used))

    def node(self, term: tuple[int, ...]) -> Node:
        """One term as an expression."""
        return _joined(":", [_protected(self.variables[at]) for at in term])

    def simplified(self) -> Formula:
        """The same model as a plain sum of its terms."""
        parts = [self.node(term) for term in (*self.terms, *((at,) for at in self.offsets))]
        right = _joined("+", parts or [Constant(1.0)])
        if self.absorbed:
            factors = [[self.variables[at] for at in each] for each in self.absorbed.values()]
            effects = _joined("+", [_joined("^", list(map(_protected, x))) for x in factors])
            return with_effects(self.formula.left, right, effects)
        right = right if self.intercept else Chain(right, [("-", Constant(1.0))])
        return Formula(self.formula.left, right)

    def updated(self, change: Formula) -> Terms:
        """The terms changed by a formula, in which a dot stands for that side as it was."""
        left, (slopes, effects) = self.formula.left, slopes_and_effects(self.formula)
        right, new_effects = split_at_bar(change) if effects else (change.right, None)
        if effects and new_effects:
            effects = new_effects.with_dot(Group(effects))
        if change.left is not None:
            left = change.left.with_dot(left) if left else change.left
        right = right.with_dot(Group(slopes))
        return expand(expand(with_effects(left, right, effects)).simplified())

    def changed(self, sign: str, nodes: Sequence[Node]) -> Terms:
        """Add ("+") or drop ("-") terms. Rows that lack a dropped variable are still left out."""
        if not nodes:
            return self
        right = Chain(Group(self.formula.right), [(sign, node) for node in nodes])
        return expand(Formula(self.formula.left, right))


def read_terms(formula: Formula, columns: Iterable[str] | None = None) -> Terms:
    """Expand a formula. A dot stands for the `columns` that its left side does not use.

    >>> from linmod.language import parse_formula
    >>> read_terms(parse_formula("y ~ (a + b)^2 - a + offset(z)")).labels
    ('b', 'a:b')
    """
    has_dot = "." in formula.right.text and columns is not None and "." in names_in(formula.right)
    return _read_terms(formula, tuple(columns or ()) if has_dot else None)


@cache_if(lambda terms: len(terms.terms) + len(terms.variables) <= 400)
def _read_terms(formula: Formula, columns: tuple[str, ...] | None) -> Terms:
    left, (right, effects) = formula.left, slopes_and_effects(formula)
    if columns is not None:
        taken = set(names_in(*filter(None, [left, effects])))
        others = [name for name in columns if name not in taken]
        _check_named([name for name in others if name not in right.text])
        every = _joined("+", [Name(name) for name in others] or [Constant(None, ".")])
        right = right.with_dot(every)
    return expand(with_effects(left, right, effects))


def _check_named(columns: list[str]) -> None:
    for name in columns:
        if re.fullmatch(r"Unnamed: \d+", name):
            raise FormulaError(
                f"The dot would make a predictor of {name!r}, a column with no header in its file. "
                "If it holds row numbers, drop it. If there is a title above the header, skip that."
            )


def expand(formula: Formula) -> Terms:
    """The terms of a formula that holds no dot, sorted by degree."""
    expansion = _Expansion()
    if formula.left is not None:
        expansion.variable(formula.left)
    slopes, effects = slopes_and_effects(formula)
    found = expansion.expand(slopes, True)
    absorbed = {} if effects is None else expansion.absorb(effects)
    variables = tuple(expansion.variables)
    offsets = [
        at for at, x in enumerate(variables) if isinstance(x, Call) and x.function == "offset"
    ]
    had_response = formula.left is not None and 1 in found
    if had_response:
        del found[1]
    terms = sorted(filter(set(offsets).isdisjoint, map(_positions, found)), key=len)
    intercept = expansion.intercept and not absorbed
    return Terms(
        formula, variables, tuple(terms), tuple(offsets), intercept, had_response, absorbed
    )


class _Expansion:
    def __init__(self) -> None:
        self.variables: list[Node] = []
        self.bits: dict[str, int] = {}
        self.intercept = True

    def variable(self, node: Node) -> _Sum:
        if node.text not in self.bits:
            _check_size(len(self.variables))
            self.bits[node.text] = 1 << len(self.variables)
            self.variables.append(node)
        return {self.bits[node.text]: None}

    def absorb(self, effects: Node) -> dict[str, tuple[int, ...]]:
        return {
            "^".join(node.shown for node in nodes): tuple(
                bit.bit_length() - 1 for node in nodes for bit in self.variable(node)
            )
            for nodes in absorbed_factors(effects)
        }

    def expand(self, node: Node, adding: bool) -> _Sum:
        """The terms of `node`. After a minus, `adding` is false and 0 and 1 swap their sense."""
        if isinstance(node, Name) and node.name != ".":
            return self.variable(node)
        if isinstance(node, Group):
            _check_not_random(node)
            return self.expand(node.inner, adding)
        if isinstance(node, Constant):
            self.set_intercept(node, adding)
            return {}
        if isinstance(node, Unary) and node.operator in "+-":
            plus = node.operator == "+"
            inner = self.expand(node.operand, adding == plus)
            return inner if plus else {}
        if isinstance(node, Chain) and node.is_chain("+", "-", "*", "/", ":", "^", "%in%"):
            return self.chain(node, adding)
        _check_variable(node)
        return self.variable(node)

    def set_intercept(self, node: Constant, adding: bool) -> None:
        value = {"TRUE": 1.0, "FALSE": 0.0}.get(node.text, node.value)
        if value in (0, 1):
            self.intercept = bool(value) == adding
        elif node.text not in ("NULL", "."):
            raise FormulaError(
                f"{node.text} is not a term. Arithmetic goes inside I(), as in I(2 * x), "
                "and an unusual column name in backticks."
            )

    def chain(self, node: Chain, adding: bool) -> _Sum:
        left = self.expand(node.first, adding)
        for operator, operand in node.rest:
            if operator == "^":
                left = _power(left, operand)
            else:
                left = _combine(operator, left, self.expand(operand, adding != (operator == "-")))
            _check_size(len(left))
        return left


def _combine(operator: str, left: _Sum, right: _Sum) -> _Sum:
    match operator:
        case "+":
            left.update(right)
            return left
        case "-":
            return {term: None for term in left if term not in right}
        case ":":
            return _products(left, right)
        case "*":
            return left and left | right | _products(left, right)
        case "/":
            return left and left | _products([reduce(or_, left)], right)
        case "%in%":
            return _products(left, {reduce(or_, right, 0): None})
    raise FormulaError(f"Put arithmetic with {operator} inside I().")


def _products(left: Iterable[int], right: _Sum) -> _Sum:
    products: _Sum = {}
    for count, one in enumerate(left):
        products.update({one | other: None for other in right})
        _check_size(len(products) if count * len(right) < _MAX_PRODUCTS else _MAX_PRODUCTS)
    return products


def _power(base: _Sum, exponent: Node) -> _Sum:
    value = exponent.value if isinstance(exponent, Constant) else None
    if not isinstance(value, float) or value < 2:
        raise FormulaError(
            f"^{exponent.text} is not a degree of interaction, which is a number from 2 up. "
            "For a power, write I(x^2)."
        )
    result = base
    for _ in range(int(min(value, len(base) + 1)) - 1):
        result, before = _products(base, result), result
        if list(result) == list(before):
            break
    return result


def _check_size(count: int) -> None:
    if count > MAX_TERMS:
        raise FormulaError(
            f"The formula expands to more than {MAX_TERMS:,} terms. "
            "Use fewer variables, or a lower degree of interaction."
        )


def _check_not_random(node: Group) -> None:
    if node.inner.is_chain("|", "||"):
        raise FormulaError(
            f"{node.text} is a mixed-model term, and linmod fits fixed effects only: statsmodels' "
            "mixedlm fits random ones. Add the group as a factor (y ~ x + g, or y ~ x * g), absorb "
            'it with feols("y ~ x | g"), or write I(a | b) for a logical or.'
        )


def _check_variable(node: Node) -> None:
    if node.is_chain("|", "||"):
        raise FormulaError(
            f"The bar in {node.text} has no meaning here. To absorb fixed effects, use "
            'feols("y ~ x | g"). For a line in each group, write y ~ x * g, and for a logical or, '
            "I(a | b)."
        )
    if node.text == ".":
        raise FormulaError("A dot stands for the other columns of `data`, but no data was given.")


def _positions(term: int) -> tuple[int, ...]:
    positions = []
    while term:
        lowest = term & -term
        positions.append(lowest.bit_length() - 1)
        term ^= lowest
    return tuple(positions)


def _protected(node: Node) -> Node:
    return Group(node) if isinstance(node, Chain | Unary) and not node.is_chain("$") else node


def _joined(operator: str, nodes: Sequence[Node]) -> Node:
    """`a + b + c` from the operator and its operands."""
    return Chain(nodes[0], [(operator, node) for node in nodes[1:]]) if nodes[1:] else nodes[0]
