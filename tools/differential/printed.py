"""Printed text that rounding changes.

A line must be one that R printed, on some run or when given linmod's numbers. Failing that, R's
own line must vary, and linmod's must have the same words, with each number in R's range.
Or every line must be R's in that place, where the shake may be `SLACK` times as hard.
"""

import difflib
import re
from collections.abc import Callable

import numpy as np

from tools.differential.compare import SLACK
from tools.differential.groups import NOISE, UNCHECKED, Finding

NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]\d+)?(?![\w.])")
_DIGITS = Finding(NOISE, "printed digits that R's own rounding changes")
_LAYOUT = Finding(UNCHECKED, "printed lines that R's own rounding lays out anew")


def text_finding(
    ours: list[str], texts: list[list[str]], reprint: Callable[[], list[str]]
) -> Finding | None:
    """`texts` are R's, the unshaken one first."""
    if _is_among(ours, texts):
        return _DIGITS
    reprinted = reprint()
    if _is_among(ours, [*texts, reprinted]):
        return _DIGITS
    unstable = set().union(*(_changed(texts[0], text) for text in texts))
    confined = any(_changed(text, ours) <= unstable for text in (texts[0], reprinted) if text)
    return _LAYOUT if confined and not _has_stray_number(ours, texts) else None


def line_finding(ours: list[str], texts: list[list[str]]) -> Finding | None:
    """These `texts` may be of other choices, so their numbers give no range."""
    known = {placed for text in texts for placed in enumerate(text)}
    is_whole = len(ours) in map(len, texts)
    return _DIGITS if is_whole and known.issuperset(enumerate(ours)) else None


def _is_among(ours: list[str], texts: list[list[str]]) -> bool:
    aligned = [text for text in texts if len(text) == len(ours)]
    lines = zip(ours, *aligned, strict=True)
    return bool(aligned) and all(_is_near(line, others) for line, *others in lines)


def _has_stray_number(ours: list[str], texts: list[list[str]]) -> bool:
    """Whether a line has the words of R's on every run, and yet a number out of their range."""
    if any(len(text) != len(ours) for text in texts):
        return False
    return any(
        all(_words(other) == _words(line) for other in others) and not _in_range(line, others)
        for line, *others in zip(ours, *texts, strict=True)
    )


def _is_near(line: str, others: list[str]) -> bool:
    if line in others:
        return True
    alike = [other for other in others if _words(other) == _words(line)]
    return len(set(alike)) > 1 and _in_range(line, alike)


def _in_range(line: str, others: list[str]) -> bool:
    got, *runs = (np.array(NUMBER.findall(each), dtype=float) for each in (line, *others))
    return bool((np.abs(runs - got).min(axis=0) <= SLACK * np.ptp(runs, axis=0)).all())


def _words(line: str) -> list[str]:
    return NUMBER.sub(" # ", line).split()


def _changed(old: list[str], new: list[str]) -> set[int]:
    """The lines of `old` that `new` lacks. An insertion counts against the line before it."""
    if len(old) == len(new):
        return {at for at, line in enumerate(old) if line != new[at]}
    edits = difflib.SequenceMatcher(None, old, new).get_opcodes()
    return {
        at
        for tag, start, stop, _, _ in edits
        if tag != "equal"
        for at in range(start - (start == stop), stop)
    }
