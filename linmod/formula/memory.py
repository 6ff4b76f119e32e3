"""What a fit remembers of its data and of the caller's scope."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from linmod.formula.syntax import Call, Name, Node, walk
from linmod.formula.values import Value


@dataclass
class Memory:
    """All that evaluating a formula took from the fit's rows and from the caller's scope."""

    # An empty slice of each variable that has a value for every row, which shows its kind.
    inputs: dict[str, Value] = field(default_factory=dict)
    # From the scope: variables and scalars, values used in options, and functions.
    outside: dict[str, Value] = field(default_factory=dict)
    options: dict[str, Value] = field(default_factory=dict)
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)
    # Worked out on the fit's rows, by the text of their expressions.
    constants: dict[str, Value] = field(default_factory=dict)
    statistics: dict[tuple[str, str, int], Any] = field(default_factory=dict)

    def copy(self) -> "Memory":
        return Memory(*(dict(part) for part in vars(self).values()))

    def restricted_to(self, nodes: Iterable[Node]) -> "Memory":
        """A copy with only what these expressions use."""
        parts = [part for node in nodes for part in walk(node)]
        words = {part.text for part in parts}
        words |= {part.name for part in parts if isinstance(part, Name)}
        words |= {part.function for part in parts if isinstance(part, Call)}
        kept = [
            {key: x for key, x in known.items() if (key[0] if type(key) is tuple else key) in words}
            for known in vars(self).values()
        ]
        return Memory(*kept)

    def without_columns(self) -> "Memory":
        """A copy for use on other rows."""
        memory = self.copy()
        memory.outside = {name: x for name, x in self.outside.items() if name not in self.inputs}
        return memory

    def for_other_data(self) -> "Memory":
        """Only what came from the caller's scope and does not go with the rows."""
        outside = self.without_columns().outside
        return Memory(outside=outside, options=dict(self.options), functions=dict(self.functions))

    def forgetting(self, names: set[str]) -> "Memory":
        """A copy that will read these scalars, options and functions from the scope afresh."""
        memory, names = self.copy(), names - self.inputs.keys()
        if any(names & known.keys() for known in (self.outside, self.options, self.functions)):
            memory.constants, memory.statistics = {}, {}
        for known in (memory.outside, memory.options, memory.functions):
            for name in names:
                known.pop(name, None)
        return memory
