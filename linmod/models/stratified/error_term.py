"""`Error()` in a formula: the treatments on one side, and the experiment's units on the other."""

from typing import NamedTuple

from linmod.caching import cache_if
from linmod.errors import FormulaError
from linmod.formula import Terms, read_terms
from linmod.language import Call, Chain, Constant, Formula, Group, Node


class ErrorTerm(NamedTuple):
    """`treatments` is the formula without `Error()`, and `units` the terms inside it.

    `treatments` also adds and removes the units' variables. The model frame then has them, on
    the model's rows, and the design has no column for them.
    """

    treatments: Formula
    units: Terms


def _is_error(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "Error"


def has_error_term(written: Formula) -> bool:
    return "Error(" in written.right.text and any(map(_is_error, written.right.walk()))


def without_error_term(written: Formula) -> Formula:
    """The formula whose rows a model reads."""
    return read_error_term(written).treatments if has_error_term(written) else written


def updated_with_strata(written: Formula, terms: Terms, change: Formula) -> tuple[Formula, Terms]:
    """A formula with `Error()` after a change, and its treatments' terms."""
    error = next(filter(_is_error, written.right.walk()))
    left, right = terms.simplified()
    changed = read_terms(Formula(left, Chain(right, [("+", error)]))).updated(change).formula
    if not has_error_term(changed):
        raise FormulaError("update cannot drop the Error() term. Call aov with the new formula.")
    return changed, read_terms(without_error_term(changed))


@cache_if(lambda term: len(term.treatments.right.text) < 1000)
def read_error_term(written: Formula) -> ErrorTerm:
    right = written.right
    parts = [("+", right)]
    if isinstance(right, Chain) and right.is_chain("+", "-"):
        parts = [("+", right.first), *right.rest]
    found = [node for node in right.walk() if _is_error(node)]
    if len(found) != 1 or ("+", found[0]) not in parts or len(found[0].children) != 1:
        raise FormulaError(
            'A formula can add one Error() term, as in "y ~ a * b + Error(block/a)". '
            "Join several kinds of unit inside it, as in Error(row + column)."
        )
    units = read_terms(Formula(None, found[0].children[0]))
    if not units.terms or units.offsets or not units.intercept:
        raise FormulaError("Error() takes the factors that label the units, as in Error(block/a).")
    mentions = [(sign, Group(node)) for sign in "+-" for node in units.variables]
    kept = [part for part in parts if part[1] is not found[0]]
    kept.append(("+", Group(Chain(mentions[0][1], mentions[1:]))))
    return ErrorTerm(Formula(written.left, Chain(Constant(1.0), kept)), units)
