"""The transformations of a response that means can be taken back through."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from linmod.arrays import Floats
from linmod.data import Table, numbers
from linmod.formula import Frame
from linmod.language import Call, Chain, Evaluator, Group, NewDataEvaluator, Node, is_plain
from linmod.models import Model
from linmod.report import format_number
from linmod.rows import Partition

_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0, "log1p": math.e, "sqrt": None}


class Scale(NamedTuple):
    """multiple × f(y + shift), where f is the logarithm to `base`, or else the `power`.

    `operand` is the expression that f is taken of.
    """

    name: str
    operand: Node
    base: float | None
    shift: float = 0.0
    multiple: float = 1.0
    power: float = 0.5

    @property
    def is_decreasing(self) -> bool:
        return self.multiple * self.power < 0

    @property
    def has_ratios(self) -> bool:
        """Whether a difference on this scale is a ratio of responses."""
        return self.base is not None and self.shift == 0 and self.multiple == 1

    def undo(self, values: Floats) -> Floats:
        values = values / self.multiple
        undone = self._raised(values, 1 / self.power) if self.base is None else self.base**values
        return np.asarray(undone - self.shift)

    def slope(self, values: Floats) -> Floats:
        """The size of the derivative of `undo`, which carries a standard error."""
        values = values / self.multiple
        if self.base is None:
            return np.abs(self._raised(values, 1 / self.power - 1) / (self.power * self.multiple))
        return np.asarray(math.log(self.base) * self.base**values / abs(self.multiple))

    def _raised(self, values: Floats, exponent: float) -> Floats:
        """A power is never negative, so a limit below 0 stands for 0: for 1/y, an infinite y."""
        with np.errstate(divide="ignore"):
            return np.asarray((values if self.power == 1 else np.maximum(values, 0)) ** exponent)


def why_not_undone(model: Model, scale: Scale | None) -> str:
    """Empty if the response is plain, or its scale can be undone."""
    response = model.spec.response
    advice = f'For means of {response.text}, use type="link".'
    if scale is None:
        if is_plain(_bare(response)):
            return ""
        return f"Only one log, power or scale() of a response can be undone. {advice}"
    has_sign = scale.base is None and scale.power != 1 and scale.power % 1 == 0
    if has_sign and any(model.rows.collect(partial(_is_ever_negative, scale.operand))):
        return f"{scale.operand.text} has negative values, so its power cannot be undone. {advice}"
    return ""


def _is_ever_negative(node: Node, rows: Partition) -> bool:
    return bool((numbers(rows.evaluate(node, {})) < 0).any())


def scale_of(response: Node, frame: Frame) -> Scale | None:
    """The scale of a response such as `log(y + c)`, `2 * sqrt(y)` or `1/y`, if it has one."""
    scale = _outer_scale(response, frame)
    # To undo half of log(log(y)) would not give the response.
    is_nested = scale is not None and _outer_scale(_unshifted(scale.operand, frame)[0], frame)
    return None if is_nested else scale


def _outer_scale(response: Node, frame: Frame) -> Scale | None:
    node = _bare(response)
    if isinstance(node, Chain):
        return _power(node, frame) if _joins(node, "^") else _multiplied(node, frame)
    if not isinstance(node, Call):
        return None
    name = node.function.removeprefix("base::").removeprefix("np.").removeprefix("numpy.")
    if name == "scale":
        return _standardised(node, frame)
    if name not in _BASES:
        return None
    arguments = [value for _, value in sorted(node.arguments, key=lambda pair: pair[0] == "base")]
    base, shift = _BASES[name], _unshifted(arguments[0], frame)[1]
    if len(arguments) > 1:
        if (base := _number(arguments[1], frame)) is None or base <= 1:
            return None
        name += format_number(base)
    if shift:
        name += f"(mu {'+' if shift > 0 else '-'} {format_number(abs(shift))})"
    return Scale(name, arguments[0], base, shift + name.startswith("log1p"))


def _power(node: Chain, frame: Frame) -> Scale | None:
    """The scale of `y^2` or `(y + 1)^-0.5`."""
    power = _number(node.rest[0][1], frame) if len(node.rest) == 1 else None
    if not power:
        return None
    return Scale(node.text, node.first, None, _unshifted(node.first, frame)[1], power=power)


def _standardised(node: Call, frame: Frame) -> Scale | None:
    """The scale of `scale(y)`: the line through its values at two points."""
    operand = next((x for name, x in node.arguments if name in ("", "x")), node)
    if not is_plain(operand):
        return None
    (name,), centre, unit = frame.state.inputs_of([operand]), 0.0, 1.0
    for _ in range(3):  # Points far from the centre lose digits, so move them to it.
        rows = NewDataEvaluator(Table({name: np.array([centre, centre + unit])}), frame.state)
        low, high = numbers(rows.variable(node)).ravel().tolist()
        unit = (centre + unit - centre) / (high - low) if high != low else unit * 1e12
        centre -= low * unit
    return Scale(node.text, operand, None, -centre, 1 / unit, power=1)


def _bare(node: Node) -> Node:
    if isinstance(node, Call) and node.function == "I":
        return _bare(node.arguments[0][1])
    return _bare(node.inner) if isinstance(node, Group) else node


def _multiplied(node: Chain, frame: Frame) -> Scale | None:
    """The scale of `2 * log(y)`, `log(y) / 2` or `1/y`."""
    if not _joins(node, "*", "/"):
        return None
    constants, varying = _operands(node, "*", frame)
    if len(varying) != 1:
        return None
    multiple = math.prod(x if operator == "*" else 1 / x for operator, x in constants)
    operator, operand = varying[0]
    inner = _outer_scale(operand, frame)
    if operator == "/":
        if not multiple or (inner and (inner.base is not None or inner.power == 1)):
            return None
        inner = inner or Scale("", operand, None, _unshifted(operand, frame)[1], power=1)
        return inner._replace(
            name=node.text, multiple=multiple / inner.multiple, power=-inner.power
        )
    if inner is None or not multiple:
        return None
    name = f"{format_number(multiple)}*{inner.name}"
    return inner._replace(name=name, multiple=multiple * inner.multiple)


def _unshifted(node: Node, frame: Frame) -> tuple[Node, float]:
    """The y of `y + 3/8` or `y - min(y) + 1`, and the constant that is added to it."""
    node = _bare(node)
    if not (isinstance(node, Chain) and _joins(node, "+", "-")):
        return node, 0.0
    constants, varying = _operands(node, "+", frame)
    if not varying or varying[0][0] == "-":  # The 100 of 100 - y is part of what is measured.
        return node, 0.0
    core, shift = _unshifted(varying[0][1], frame) if len(varying) == 1 else (node, 0.0)
    return core, shift + sum(x if operator == "+" else -x for operator, x in constants)


def _joins(node: Chain, *operators: str) -> bool:
    return all(operator in operators for operator, _ in node.rest)


def _operands(
    node: Chain, first: str, frame: Frame
) -> tuple[list[tuple[str, float]], list[tuple[str, Node]]]:
    """The constants and the other operands, each after its operator."""
    constants, varying = [], []
    for operator, operand in [(first, node.first), *node.rest]:
        if (number := _number(operand, frame)) is None:
            varying.append((operator, operand))
        else:
            constants.append((operator, number))
    return constants, varying


def _number(node: Node, frame: Frame) -> float | None:
    """The value that an expression had in the fit, if it was one number for all the rows."""
    if _varies(node, frame):
        return None
    value = Evaluator(frame.table, {}, frame.state).value(node)
    return float(value[0]) if isinstance(value, np.ndarray) and value.shape == (1,) else None


def _varies(node: Node, frame: Frame) -> bool:
    if is_plain(node):
        return node.shown in frame.state.inputs
    if frame.state.is_constant(node):  # Such as min(y).
        return False
    return any(_varies(child, frame) for child in node.children)
