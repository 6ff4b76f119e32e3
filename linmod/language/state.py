"""The transform state: what evaluating a formula took from the fit's rows and from the caller."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from linmod.data import Value
from linmod.language.syntax import Chain, Name, Node, children, is_plain, shown, words_in

# An expression's text, the statistic that it asked for, and how many such it asked for before.
Key: TypeAlias = tuple[str, str, int]


@dataclass(frozen=True)
class TransformState:
    """An evaluator fills its own copy. Once a model holds it, it does not change."""

    # An empty slice of each variable that has a value for every row, which shows its kind.
    inputs: dict[str, Value] = field(default_factory=dict)
    # From the caller's scope: constants such as the k of poly(x, k), and functions.
    captured: dict[str, Value] = field(default_factory=dict)
    functions: dict[str, Callable[..., object]] = field(default_factory=dict)
    # Worked out on the fit's rows: means, knots, levels and the values of options.
    learnt: dict[Key, Any] = field(default_factory=dict)

    def copy(self) -> "TransformState":
        return TransformState(*[dict(part) for part in vars(self).values()])

    def is_constant(self, node: Node) -> bool:
        """Whether an expression had one value for all the rows, as `min(y)` has."""
        return (node.text, "value", 0) in self.learnt

    def inputs_of(self, nodes: Iterable[Node]) -> dict[str, Name | Chain]:
        """The per-row variables that some expressions read."""
        return {shown(x): x for x in _plain_parts(nodes) if shown(x) in self.inputs}

    def restricted_to(self, nodes: Iterable[Node]) -> "TransformState":
        """Only what these expressions use."""
        words = words_in(*nodes)
        return TransformState(
            {name: x for name, x in self.inputs.items() if name in words},
            {name: x for name, x in self.captured.items() if name in words},
            {name: x for name, x in self.functions.items() if name in words},
            {key: x for key, x in self.learnt.items() if key[0] in words},
        )

    def for_other_data(self) -> "TransformState":
        """Only what came from the caller's scope and does not go with the rows."""
        captured = {name: x for name, x in self.captured.items() if name not in self.inputs}
        return TransformState(captured=captured, functions=self.functions)

    def forgetting(self, names: set[str]) -> "TransformState":
        """A state that will read these constants and functions from the scope afresh."""
        stale = (names - self.inputs.keys()) & {*self.captured, *self.functions}
        return TransformState(
            self.inputs,
            {name: x for name, x in self.captured.items() if name not in stale},
            {name: x for name, x in self.functions.items() if name not in stale},
            {} if stale else self.learnt,
        )


def _plain_parts(nodes: Iterable[Node]) -> Iterator[Name | Chain]:
    """Each `x` or `d$x`. The x of the second is not a variable itself."""
    for node in nodes:
        yield from [node] if is_plain(node) else _plain_parts(children(node))
