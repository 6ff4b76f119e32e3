"""The part of a formula after the bar, which lists the factors to absorb: `firm + region^year`."""

from linmod.errors import FormulaError
from linmod.language import Call, Chain, Constant, Formula, Group, Node, Unary


class Bar(Chain):
    """A right side whose bar is known to introduce effects. To `lm`, a bar is a mistake."""


def with_effects(left: Node | None, slopes: Node, effects: Node | None) -> Formula:
    return Formula(left, slopes if effects is None else Bar(slopes, [("|", effects)]))


def slopes_and_effects(formula: Formula) -> tuple[Node, Node | None]:
    right = formula.right
    return (right.first, right.rest[0][1]) if isinstance(right, Bar) else (right, None)


def split_at_bar(formula: Formula) -> tuple[Node, Node | None]:
    """What comes before and after any bar, as the user wrote it."""
    right = formula.right
    if not (isinstance(right, Chain) and right.is_chain("|")):
        return right, None
    if len(right.rest) > 1:
        raise FormulaError(
            "The formula has one bar, as in y ~ x | firm + year. linmod has no instruments."
        )
    return right.first, right.rest[0][1]


def absorbing(formula: Formula) -> Formula:
    """The formula as `feols` reads it."""
    slopes, effects = split_at_bar(formula)
    if effects is None:
        raise _nothing_to_absorb()
    return with_effects(formula.left, slopes, effects)


def absorbed_factors(node: Node) -> list[tuple[Node, ...]]:
    """Each factor, as the variables whose combinations are its levels."""
    factors = list(_sum(node).values())
    if not factors:
        raise _nothing_to_absorb()
    return factors


def _nothing_to_absorb() -> FormulaError:
    return FormulaError(
        'feols needs a factor to absorb after a bar, as in "y ~ x | firm". With none, use lm().'
    )


def _sum(node: Node) -> dict[frozenset[str], tuple[Node, ...]]:
    if isinstance(node, Group):
        return _sum(node.inner)
    if isinstance(node, Constant) and node.value in (0, 1):
        return {}
    if not (isinstance(node, Chain) and node.is_chain("+", "-")):
        variables = {each.text: each for each in _combination(node)}
        return {frozenset(variables): tuple(variables.values())}
    factors = _sum(node.first)
    for sign, operand in node.rest:
        others = _sum(operand)
        if sign == "-":
            factors = {key: x for key, x in factors.items() if key not in others}
        else:
            factors |= {key: x for key, x in others.items() if key not in factors}
    return factors


def _combination(node: Node) -> list[Node]:
    if isinstance(node, Group):
        return _combination(node.inner)
    if node.is_chain("^", ":"):
        return [variable for child in node.children for variable in _combination(child)]
    is_operation = isinstance(node, Chain | Unary) and node.is_chain(
        "+", "-", "*", "/", "%in%", "|"
    )
    is_offset = isinstance(node, Call) and node.function == "offset"
    if is_operation or is_offset or isinstance(node, Constant | Unary) or node.text == ".":
        raise FormulaError(
            f"{node.text} is not a factor to absorb. Write a + b for two, a^b for their "
            "combinations, and arithmetic inside I()."
        )
    return [node]
