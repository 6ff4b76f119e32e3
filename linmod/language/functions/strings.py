"""R's functions of text. They work on the distinct values, and so take no time for each row."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from linmod.data import Factor, Value, as_factor, check_distinguishable, text
from linmod.language.functions.registry import count, function
from linmod.language.operators import check_lengths
from linmod.language.state import Recall, conformed, levels_of


@function("paste")
def paste(recall: Recall, *values: Value, sep: str = " ") -> Factor:
    """As in R, a missing value is spelt "NA"."""
    check_lengths(*values)
    codes, parts = np.zeros(1, dtype=np.intp), [list[str]()]
    for value in values:
        check_distinguishable(value)
        factor = as_factor(value)
        words = ("NA", *factor.levels)
        codes, pairs = pd.factorize(codes * len(words) + factor.codes + 1)
        parts = [[*parts[pair // len(words)], words[pair % len(words)]] for pair in pairs.tolist()]
    return _remembered(recall, text([sep.join(each) for each in parts], codes))


@function("paste0")
def paste0(recall: Recall, *values: Value) -> Factor:
    return paste(recall, *values, sep="")


@function("tolower")
def tolower(recall: Recall, x: Value) -> Factor:
    return _respelt(recall, x, str.lower)


@function("toupper")
def toupper(recall: Recall, x: Value) -> Factor:
    return _respelt(recall, x, str.upper)


@function("substr")
def substr(recall: Recall, x: Value, *, start: float, stop: float) -> Factor:
    span = slice(count(start, "start") - 1, count(stop, "stop", least=0))
    return _respelt(recall, x, lambda word: word[span])


@function("nchar")
def nchar(x: Value) -> Value:
    factor = as_factor(x)
    return factor.lookup(map(len, factor.levels))


def _respelt(recall: Recall, x: Value, change: Callable[[str], str]) -> Factor:
    factor = as_factor(x)
    return _remembered(recall, text(list(map(change, factor.levels)), factor.codes))


def _remembered(recall: Recall, words: Factor) -> Factor:
    return conformed(words, recall(levels_of, words))
