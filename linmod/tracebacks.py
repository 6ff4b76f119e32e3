"""Short tracebacks for bad input: the user's own lines and the message, without linmod's insides.

Only the display changes. An error that is caught has its whole traceback, as has any other kind.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from traceback import format_exception
from types import TracebackType
lazy import sysconfig

PACKAGE = __file__.removesuffix("tracebacks.py")


@dataclass
class _ShortHook:
    """Python's display of an uncaught error, with a shorter traceback for one kind."""

    kind: type[BaseException]
    display: Callable[[type[BaseException], BaseException, TracebackType | None], object]

    def __call__(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None, /
    ) -> None:
        if isinstance(error, self.kind):
            trace = error.__traceback__ = _users_part(trace)
        self.display(kind, error, trace)


def shorten_in_scripts(kind: type[BaseException]) -> None:
    """Python lets an error have no say in its display, so the hook for that is wrapped."""
    if not isinstance(sys.excepthook, _ShortHook):
        sys.excepthook = _ShortHook(kind, sys.excepthook)


def notebook_lines(error: BaseException) -> list[str]:
    """The short traceback as IPython would draw it."""
    trace = _users_part(error.__traceback__)
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        return format_exception(type(error), error, trace)
    whole, error.__traceback__ = error.__traceback__, trace
    try:
        return list(shell.InteractiveTB.structured_traceback(type(error), error, trace))
    finally:
        error.__traceback__ = whole


def _users_part(trace: TracebackType | None) -> TracebackType | None:
    """Without the frames of linmod, or of the libraries that it called."""
    kept, is_inside = [], False
    while trace is not None:
        file = trace.tb_frame.f_code.co_filename
        is_inside |= file.startswith(PACKAGE)
        if not (is_inside and (file.startswith(PACKAGE) or _is_library(file))):
            kept.append(trace)
        trace = trace.tb_next
    for step in reversed(kept):
        trace = TracebackType(trace, step.tb_frame, step.tb_lasti, step.tb_lineno)
    return trace


def _is_library(file: str) -> bool:
    in_packages = {"site-packages", "dist-packages"} & set(Path(file).parts)
    return bool(in_packages) or file.startswith(sysconfig.get_path("stdlib"))
