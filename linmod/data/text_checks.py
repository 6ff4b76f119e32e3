"""Signs that a column of text is not the factor that R would make of it."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from unicodedata import normalize

from linmod.arrays import Integers
from linmod.data.values import Origin, to_number
from linmod.errors import DataError

_SAMPLE = 20_000
_INTEGER = re.compile(r"[-+]?[0-9]+")
# Digits with any separators, sign, currency or percent sign that a spreadsheet may add.
_NUMBER = re.compile(
    r"[-+−(]?[$€£¥]?\s?[-+−]?[.,]?\d+(?:[.,'’\s]\d+)*[.,]?(?:[eE][-+]?\d+)?\s?[%$€£¥]?[-)]?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?"
    rf"|\d\d?[- ]{_MONTH}[- ]\d\d(?:\d\d)?|{_MONTH} \d\d?,? \d{{4}})(?:[ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
# pandas reads these as missing, unless a space follows the comma.
_PADDED = re.compile(r"\s+(?:NA|N/A|n/a|NaN|nan|null|NULL)\s*")
_PLACEHOLDERS = {"-", "--", "–", "—", "?", ".", "#N/A", "#VALUE!", "#DIV/0!", "#REF!"}
# Among numbers, these words stand for a missing one.
_NO_NUMBER = re.compile(r"(?i)n[./]?[ad]\.?|nan|null|missing|unknown|error|\W*")
# The first or last class of a count or a scale, such as "3+" or "<5".
_OPEN_ENDED = re.compile(r"[<>≤≥]=? ?[\d.]+|[\d.]+ ?(?:\+|or (?:more|less|fewer|over))")
# In alleles and genotypes, such as A and a or AaBb and AABb, case is the meaning.
_GENOTYPE = re.compile(r"\w|(?:([a-z])\1)+")
_FEW_LABELS = 12
# Up to this many integers can name the rows of a small design without being repeated.
_FEW_INTEGERS = 5


def check_text(name: str, origin: Origin, levels: Sequence[str], counts: Integers) -> None:
    """Refuse text that is ambiguous as a factor. `factor(x)` says that it is one."""
    if origin == "periods":
        _refuse(name, f"holds periods or times of day, such as {levels[0]}. Make them numbers")
    if len(levels) > _SAMPLE:  # Too many for a model: enough are read to say what they are.
        every = slice(None, None, len(levels) // _SAMPLE + 1)
        levels, counts = levels[every], counts[every]
    are_words = _are_plain(levels) and min(levels)[:1].isalpha()
    if are_words and len(set(map(str.lower, levels))) == len(levels):
        return
    bare = [level.strip() for level in levels]
    _refuse(name, _as_dates(name, bare, counts) or _as_numbers(origin, bare, counts))
    check_spaces(name, levels)
    _refuse(name, _as_mistyped(levels) or _as_placeholder(levels, bare))


def check_spaces(name: str, levels: Sequence[str]) -> None:
    """Refuse levels that differ only by surrounding spaces."""
    if _are_plain(levels):
        return
    for first, other, *_ in _alike(levels, lambda level: normalize("NFC", level.strip())):
        problem = f"has the levels {first!r} and {other!r}, which differ only by"
        if first.strip() == other.strip():
            _refuse(name, f"{problem} spaces. Remove them with .str.strip()")
        _refuse(name, f"{problem} how accents are stored. Use .str.normalize('NFC')")


def _are_plain(levels: Sequence[str]) -> bool:
    """Whether there are only English letters and digits."""
    joined = "".join(levels)
    return joined.isascii() and joined.isalnum()


def is_formatted_number(text: str) -> bool:
    """Whether text is a number that pandas would not parse, such as "1,200" or "$5"."""
    return bool(_NUMBER.fullmatch(text.strip())) and math.isnan(to_number(text))


def _refuse(name: str, problem: str) -> None:
    if problem:
        raise DataError(f"{name} {problem}, or write factor({name}) to take each value as a level.")


def _alike(levels: Sequence[str], key: Callable[[str], object]) -> list[list[str]]:
    """The sets of two or more levels that share a key."""
    spellings = defaultdict(list)
    for level in levels:
        spellings[key(level)].append(level)
    return [alike for alike in spellings.values() if len(alike) > 1]


def _as_dates(name: str, levels: list[str], counts: Integers) -> str:
    dates = [bool(_DATE.fullmatch(level)) for level in levels]
    if not _mostly(dates, counts):
        return ""
    return (
        f"holds dates as text, such as {levels[dates.index(True)]!r}. "
        f"Convert it with pandas.to_datetime or as.Date({name})"
    )


def _as_numbers(origin: Origin, levels: list[str], counts: Integers) -> str:
    if not _mostly([bool(_NUMBER.fullmatch(level)) for level in levels], counts):
        return ""
    unread = [at for at, level in enumerate(levels) if math.isnan(to_number(level))]
    repeated = 2 * len(levels) <= counts.sum()
    if unread:
        labels = all(_is_label(levels[at], counts[at]) for at in unread)
        deliberate = labels and repeated and len(levels) <= _FEW_LABELS
    else:  # pandas would have parsed these, so someone kept them as text.
        integers = all(_INTEGER.fullmatch(level) for level in levels)
        few = integers and len(levels) <= _FEW_INTEGERS
        one_spelling = integers or not _alike(levels, to_number)
        deliberate = origin == "text" and (repeated or few) and one_spelling
    if deliberate:
        return ""
    # Show what kept pandas from reading numbers: a word if there is one, or else a separator.
    example = min((levels[at] for at in unread), key=is_formatted_number, default=levels[0])
    return (
        f"holds numbers as text, with values such as {example!r}. Make it numeric "
        "(pandas.read_csv takes decimal=, thousands= and na_values=)"
    )


def _is_label(level: str, count: int) -> bool:
    """Whether a word among numbers names a class, as "control" does, and is no slip."""
    if is_formatted_number(level) or _NO_NUMBER.fullmatch(level) or level in _PLACEHOLDERS:
        return False
    return count > 1 or bool(_OPEN_ENDED.fullmatch(level))


def _as_mistyped(levels: Sequence[str]) -> str:
    def written(level: str) -> str:
        return " ".join(normalize("NFKC", level).split()).removesuffix(".") or level

    for alike in _alike(levels, lambda level: written(level).casefold()):
        word = written(alike[0]).casefold()
        usual = {word, word.upper(), word.capitalize()}
        is_code = _GENOTYPE.fullmatch(word) or (len(word) <= 3 and set(map(written, alike)) - usual)
        for first, other, *_ in _alike(alike, written) if is_code else [alike]:
            return (
                f"has the levels {first!r} and {other!r}, which differ only by case, width or "
                "a final full stop. Give them one spelling"
            )
    return ""


def _as_placeholder(levels: Sequence[str], bare: list[str]) -> str:
    # Among other symbols, as in "-" and "+", a dash is a level like any other.
    marks = [
        level
        for level in levels
        if level.strip() in _PLACEHOLDERS or level.isspace() or _PADDED.fullmatch(level)
    ]
    others = [level for level in bare if level not in _PLACEHOLDERS and level]
    if marks and len(others) > 1 and all(any(map(str.isalnum, level)) for level in others):
        return f"has the level {marks[0]!r}, which may mark a missing value. Replace it with None"
    return ""


def _mostly(flags: list[bool], counts: Integers) -> bool:
    """Whether most distinct values, or most rows, are flagged."""
    return any(flags) and bool(
        2 * sum(flags) > len(flags) or 2 * counts[flags].sum() > counts.sum()
    )
