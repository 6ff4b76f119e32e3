"""A cache for the small results that tiny fits ask for again and again."""

from collections import OrderedDict
from collections.abc import Callable
from functools import wraps
from typing import Any

_ENTRIES = 64


class Identical:
    """A key that matches only the very same object, which need not be hashable."""

    def __init__(self, thing: Any) -> None:
        self.thing = thing

    def __hash__(self) -> int:
        return id(self.thing)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identical) and other.thing is self.thing


def cache_if[*Key, Result](
    is_small: Callable[[Any], bool],
) -> Callable[[Callable[[*Key], Result]], Callable[[*Key], Result]]:
    """Like `functools.cache`, but a large result is not kept: it would outlive its fit."""

    def decorate(function: Callable[[*Key], Result]) -> Callable[[*Key], Result]:
        known: OrderedDict[tuple[*Key], Result] = OrderedDict()

        @wraps(function)
        def cached(*key: *Key) -> Result:
            if (found := known.get(key)) is not None:
                return found
            if is_small(result := function(*key)):
                known[key] = result
                if len(known) > _ENTRIES:
                    known.popitem(last=False)
            return result

        return cached

    return decorate
