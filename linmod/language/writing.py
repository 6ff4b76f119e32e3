"""Long calls and formulas, broken into lines where R's `deparse` breaks them."""

from linmod.language.syntax import UNSPACED, Call, Chain, Group, Node, Unary, named, spaced


def deparse(node: Node, cutoff: int = 60) -> str:
    """The text of a node, with a new line at the first comma or operator past `cutoff` bytes."""
    if len(node.text.encode(errors="replace")) <= cutoff:
        return node.text
    writer = _Writer(cutoff)
    writer.write(node, 0)
    return "\n".join(writer.lines)


class _Writer:
    def __init__(self, cutoff: int) -> None:
        self.cutoff = cutoff
        self.lines = [""]

    def write(self, node: Node, depth: int) -> None:
        match node:
            case Group():
                self.lines[-1] += "("
                self.write(node.inner, depth)
                self.lines[-1] += ")"
            case Unary():
                self.lines[-1] += node.operator
                self.write(node.operand, depth)
            case Chain():
                self.write(node.first, depth)
                for operator, operand in node.rest:
                    self.lines[-1] += spaced(operator)
                    breakable = operator not in UNSPACED
                    self.write(operand, depth + (breakable and self.wrap(depth)))
            case Call():
                self.write_call(node, depth)
            case _:
                self.lines[-1] += node.text

    def write_call(self, call: Call, depth: int) -> None:
        self.lines[-1] += call.function + "("
        wrapped = False
        for position, (name, argument) in enumerate(call.arguments):
            if position:
                self.lines[-1] += ", "
                wrapped |= self.wrap(depth)
            self.lines[-1] += named(name)
            self.write(argument, depth + wrapped)
        self.lines[-1] += ")"

    def wrap(self, depth: int) -> bool:
        """Start an indented line if this one is full."""
        full = len(self.lines[-1].encode(errors="replace")) > self.cutoff
        if full:
            self.lines.append("    " * min(depth + 1, 4) + "  " * max(depth - 3, 0))
        return full
