"""The caller's variables, where a formula looks for what the data does not have.

A formula is a string, so Python does not know that it uses a variable of an enclosing function,
and gives the inner function no way to it. Such a variable is read from the enclosing call if that
is still under way. Otherwise its name stands for `Hidden`, and never for a global of that name.
"""

import dis
import gc
import inspect
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import chain
from types import CodeType, FrameType, FunctionType, LazyImportType, ModuleType
from typing import NamedTuple

from linmod.errors import FormulaError, LinmodError, caller

# Libraries that call `lm` on the user's behalf, as `pipe` does. Their variables do not count.
_SCHEDULERS = {"asyncio", "concurrent", "distributed", "joblib", "multiprocessing", "threading"}
_RELAYS = _SCHEDULERS | {"dask", "functools", "numpy", "pandas", "polars"}

type Variables = Mapping[str, object]


class Hidden(NamedTuple):
    """Stands for a variable of the code around the caller, which cannot be reached."""

    is_function: bool


def is_variable(name: str, thing: object) -> bool:
    """Functions and modules are looked up apart, and Python's own names not at all."""
    return not (callable(thing) or isinstance(thing, ModuleType) or name.startswith("__"))


def visible(name: str, thing: object) -> object:
    """What a scope holds under a name, unless that is hidden."""
    if isinstance(thing, Hidden):
        raise FormulaError(
            f"{name!r} may be a variable of the code around this call, which the formula cannot "
            f"reach from here. Pass it in: env={{{name!r}: {name}}}."
        )
    return thing


def caller_scope(env: Variables | None = None) -> Variables:
    """`env` if it is given, or else the variables that the calling code can see."""
    if env is not None:
        if not isinstance(env, Mapping):
            raise LinmodError(f"env must be a mapping of names to values, not {type(env)}.")
        return env if isinstance(env, Scope) else Scope(env)
    frame: FrameType | None = caller()[0]
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _RELAYS:
        frame = frame.f_back
    return {} if frame is None else Scope(frame.f_locals, frame)


class Scope(Mapping[str, object]):
    """A frame's own variables, then those of the code around it, then the globals."""

    def __init__(self, own: Variables, frame: FrameType | None = None) -> None:
        self.own, self.frame = own, frame

    @cached_property
    def layers(self) -> list[Variables]:
        return [] if self.frame is None else [*_surroundings(self.frame), self.frame.f_globals]

    def search_order(self) -> Iterator[Variables]:
        """The layers. Most names are the frame's own, and the rest take time to find."""
        yield self.own
        yield from self.layers

    def get(self, name: str, default: object = None) -> object:
        for layer in self.search_order():
            if name in layer:
                # Only Python's own look-up of a name carries out a `lazy import`.
                thing = layer[name]
                return thing.resolve() if type(thing) is LazyImportType else thing
        return default

    def __getitem__(self, name: str) -> object:
        if (found := self.get(name, self)) is self:
            raise KeyError(name)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter({name: None for layer in self.search_order() for name in list(layer)})

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _surroundings(frame: FrameType) -> Iterator[Variables]:
    """The variables of each piece of code that encloses a frame's, from the inside out."""
    inner, code = frame, frame.f_code
    yield _lost_locals(frame)
    while "<locals>" in code.co_qualname or _is_anonymous(code):
        if running := next((x for x in _callers(inner) if _defines(x.f_code, code)), None):
            outer = running.f_code
            if _is_function(outer) or _is_anonymous(code):  # A method cannot see its class.
                yield _variables(running, inner, code)
            inner = running
        elif "<locals>" not in code.co_qualname:
            return
        elif found := _enclosing(code, frame.f_globals):
            outer = found
            yield _hidden(outer, _local_names(outer))
        else:  # The function around it is gone, so it may have had any name.
            yield _hidden_variables(list(frame.f_globals))
            return
        code = outer


def _variables(running: FrameType, inner: FrameType, code: CodeType) -> Variables:
    """The variables of the enclosing call, unless the inner function was made by another."""
    variables, outer = running.f_locals, running.f_code
    if not _is_function(outer):
        return {**_lost_locals(running), **variables}
    parameters = outer.co_varnames[: outer.co_argcount + outer.co_kwonlyargcount]
    arguments = [variables.get(name) for name in parameters]
    shared = inner.f_code.co_freevars if inner.f_code is code else ()
    passed_in = any(getattr(each, "__code__", None) is code for each in filter(callable, arguments))
    if passed_in or any(inner.f_locals.get(x) is not variables.get(x) for x in shared):
        return _hidden(outer, _local_names(outer))
    return variables


def _lost_locals(frame: FrameType) -> Variables:
    """A comprehension outside any function shows only its own variables."""
    code = frame.f_code
    if _is_function(code) or isinstance(frame.f_locals, dict):
        return {}
    if code.co_name != "<module>":
        steps = dis.get_instructions(code)
        return _hidden(code, [step.argval for step in steps if step.opname == "STORE_NAME"])
    # Code run by `exec`, as under IPython's %time, may have been given locals by its caller.
    if frame.f_back is None:
        return {}
    held = dict(frame.f_back.f_locals)
    given = [each for each in held.values() if type(each).__name__ in ("dict", "FrameLocalsProxy")]
    if frame.f_back.f_globals is frame.f_globals:
        given.append(held)
    shared = frame.f_globals
    names = [x for each in given for x in shared if x in each and each[x] is not shared[x]]
    return _hidden_variables(names)


def _callers(frame: FrameType) -> Iterator[FrameType]:
    while frame.f_back is not None:
        yield (frame := frame.f_back)


def _is_function(code: CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_OPTIMIZED)


def _is_anonymous(code: CodeType) -> bool:
    return code.co_name[0] == "<" and code.co_name != "<module>"


def _defines(outer: CodeType, inner: CodeType) -> bool:
    return any(constant is inner for constant in outer.co_consts)


def _nested(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _local_names(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames + code.co_cellvars if _is_function(code) else ()


def _hidden(code: CodeType, names: Iterable[str]) -> dict[str, Hidden]:
    functions = {each.co_name for each in _nested(code)}
    return {name: Hidden(name in functions) for name in names}


def _hidden_variables(names: Iterable[str]) -> dict[str, Hidden]:
    return {name: Hidden(False) for name in names if not name.startswith("__")}


def _enclosing(code: CodeType, shared: Variables) -> CodeType | None:
    """The code that defines `code`, found among the functions of its module."""
    known = _enclosures(code.co_filename, code.co_firstlineno, code.co_qualname)
    for outer in known:
        if _defines(outer, code):
            return outer
    waiting = [each.__code__ for each in gc.get_referrers(shared) if isinstance(each, FunctionType)]
    while waiting:
        if _defines(outer := waiting.pop(), code):
            known.append(outer)
            return outer
        waiting += _nested(outer)
    return None


@lru_cache(maxsize=256)
def _enclosures(*place: object) -> list[CodeType]:
    """A cache of the enclosing code found for one place: the search reads every live object."""
    return []


def as_they_stand(scope: Variables) -> Iterator[tuple[str, object]]:
    """Every name with its value, from the inside out. It carries out no `lazy import`."""
    layers = scope.search_order() if isinstance(scope, Scope) else [scope]
    return chain.from_iterable(tuple(layer.items()) for layer in layers)


def name_of(thing: object, scope: Variables) -> str | None:
    """What the caller calls an object. Names such as a notebook's `_` do not count."""
    for name, value in as_they_stand(scope):
        if value is thing and str(name).isidentifier() and not name.startswith("_"):
            return name
    return None
