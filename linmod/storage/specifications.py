"""A specification as JSON and back: the call, the terms, the levels and the transform state."""

from collections.abc import Callable, Iterable, Iterator
from typing import cast

from linmod.data import Variables, length
from linmod.errors import LinmodError
from linmod.formula import Arguments, Given, Shape, Terms, build_design
from linmod.language import Call, Node, TransformState, check_row_by_row, parse, parse_formula
from linmod.models import Specification
from linmod.storage.encoding import Json, decode, encode


class MissingFunction(LinmodError):
    """The file is sound, but its formula calls a function that was not given."""


def write_specification(spec: Specification) -> Json:
    arguments, terms = spec.arguments, spec.design.terms
    return {
        "function": spec.function,
        "formula": spec.written.node.text,
        "call": [[name, node.text] for name, node in arguments.shown.items() if node],
        "expressions": {
            name: x.text if isinstance(x, Node) else None for name, x in arguments.extras.items()
        },
        "na_action": arguments.na_action,
        "tol": arguments.tol,
        "terms": {
            "formula": terms.formula.node.text,
            "variables": [node.text for node in terms.variables],
            "terms": terms.terms,
            "offsets": terms.offsets,
            "intercept": terms.intercept,
            **({"absorbed": list(terms.absorbed.items())} if terms.absorbed else {}),
        },
        "predictors": [
            {"names": shape.names, "contrasts": encode(shape.contrasts)}
            for shape in spec.design.shapes.values()
        ],
        "columns": spec.design.names,
        "transforms": _write_state(spec),
    }


def read_specification(saved: Json, env: Variables) -> Specification:
    kept = saved["terms"]
    terms = Terms(
        parse_formula(kept["formula"]),
        tuple(map(parse, kept["variables"])),
        decode(kept["terms"]),
        decode(kept["offsets"]),
        kept["intercept"],
        absorbed=dict(decode(kept.get("absorbed", []))),
    )
    shapes = tuple(Shape(decode(x["names"]), decode(x["contrasts"])) for x in saved["predictors"])
    design = build_design(terms, shapes)
    if list(design.names) != saved["columns"]:
        raise ValueError("its terms do not give its columns")
    arguments = Arguments(
        {name: Given(None) if x is None else parse(x) for name, x in saved["expressions"].items()},
        saved["na_action"],
        tol=saved["tol"],
        shown={name: parse(text) for name, text in saved["call"]},
    )
    written, state = parse_formula(saved["formula"]), _read_state(saved["transforms"], env)
    return Specification(saved["function"], written, arguments, design, state)


def _write_state(spec: Specification) -> Json:
    """Only what new rows need. The columns behind a mean or a knot are not among that."""
    state, needed, constants = spec.state, set[str](), set[str]()
    nodes = list(_evaluated(spec.for_new_rows, state))
    for node in nodes:
        (constants if state.is_constant(node) else needed).update([node.text, node.shown])
        if isinstance(node, Call) and (node.text, "sample", 0) in state.learnt:
            # Its sample is of rows, so the check that would come at prediction is made now.
            samples = [state.learnt[node.text, "sample", 0]]
            check_row_by_row(node, state.functions[node.function], samples, "to new rows")
    learnt = [
        [*key, encode(value)]
        for key, value in state.learnt.items()
        if key[1] != "sample" and (key[0] in needed or (key[0] in constants and key[1] == "value"))
    ]
    called = {x.function for x in nodes if isinstance(x, Call)}
    return {
        "inputs": {
            name: encode(x) for name, x in state.inputs.items() if name in needed | constants
        },
        "constants": {
            name: encode(x)
            for name, x in state.captured.items()
            if name in needed or (name in constants and length(x) == 1)
        },
        "functions": sorted(called.intersection(state.functions)),
        "learnt": learnt,
        "borrowed": {name: x for name, x in state.borrowed.items() if name in needed},
    }


def _evaluated(nodes: Iterable[Node], state: TransformState) -> Iterator[Node]:
    """The parts of some expressions that are looked at for new rows."""
    for node in nodes:
        yield node
        if not (state.is_constant(node) or state.is_variable(node)):
            yield from _evaluated(node.children, state)


def _read_state(saved: Json, env: Variables) -> TransformState:
    for name in saved["functions"]:
        if not callable(env.get(name)):
            raise MissingFunction(
                f"The model's formula calls your function {name}, and a file holds no code. "
                f'Give it again: load_model(path, env={{"{name}": {name}}}).'
            )
    return TransformState(
        {name: decode(x) for name, x in saved["inputs"].items()},
        {name: decode(x) for name, x in saved["constants"].items()},
        {name: cast(Callable[..., object], env[name]) for name in saved["functions"]},
        {(text, statistic, at): decode(x) for text, statistic, at, x in saved["learnt"]},
        saved["borrowed"],
    )
