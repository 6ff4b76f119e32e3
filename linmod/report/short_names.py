"""Short, distinct forms of names, as R's `abbreviate` makes them."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence


def abbreviate(names: Sequence[str], length: int = 4) -> list[str]:
    """Shorten each name to `length`, or to as few more characters as keep it distinct.

    >>> abbreviate(["speed", "CrownClosure", "Girth", "x"])
    ['sped', 'CrwC', 'Grth', 'x']
    >>> abbreviate(["a b", "a b C"])
    ['a b', 'abC']
    """
    short = {name: _shortened(name, length) for name in names}
    while length < max(map(len, names), default=0):
        uses, length = Counter(short.values()), length + 1
        short |= {name: _shortened(name, length) for name in short if uses[short[name]] > 1}
    return [short[name] for name in names]


def _is_vowel(letter: str) -> bool:
    return unicodedata.normalize("NFD", letter)[0] in "aeiouø"


def _shortened(name: str, length: int) -> str:
    """Drop characters from the right, never a word's first, in order of how little they say."""
    letters = list(name.strip())
    excess = len(letters) - letters.count(" ") - length
    rounds: list[tuple[Callable[[str], bool], bool]] = [
        (_is_vowel, True),
        (_is_vowel, False),
        (str.islower, True),
        (str.islower, False),
        (str.isprintable, False),
    ]
    for unwanted, only_last in rounds:
        for at in range(len(letters) - 1, 0, -1):
            if excess <= 0:
                break
            last = letters[at + 1 : at + 2] in ([], [" "])
            beside_blank = " " in letters[at - 1 : at + 1]
            if unwanted(letters[at]) and (last or not only_last) and not beside_blank:
                del letters[at]
                excess -= 1
    short = "".join(letters)
    return short.replace(" ", "") if len(short) > length else short
