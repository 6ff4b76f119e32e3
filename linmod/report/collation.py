"""Text in the order that R gives it in an English locale, the same on any machine.

This follows the Unicode collation algorithm: letters decide first, then accents, then case.
"""

import unicodedata
from functools import cache

type _Key = tuple[str, str, str, str]

# Each class ends with a placeholder, where its unlisted characters go, in code point order.
_OTHER_PUNCTUATION, _OTHER_SYMBOL, _OTHER_CURRENCY, _OTHER_LETTER = "\ue000\ue001\ue002\ue003"
_ORDER = (
    "\t\n\v\f\r\x85\u2028\u2029 "
    f"_-‐‒–—―,、;:!¡?¿.。·'‹›\"«»()[]{{}}§¶@*/\\&#%‰†‡•{_OTHER_PUNCTUATION}"
    f"`´^¯¨¸°©®←→↑↓+±÷×<=>¬|¦~−⁄{_OTHER_SYMBOL}ー¤¢$£¥{_OTHER_CURRENCY}"
    "0123456789abcdeəfghiıjklmnŋopqĸrstŧuvwxyzʒþʼ"
    "αβγδεζηθικλμνξοπρστυφχψω"
    f"абвгдђеєжзѕиійјклљмнњопрстћуфхцчџшщъыьэюя{_OTHER_LETTER}"
)
_RANKS = {character: chr(rank) for rank, character in enumerate(_ORDER, start=1)}

# Breathings, acute, grave, breve, circumflex, caron, ring, diaeresis, double acute, tilde, dot,
# slash, cedilla, ogonek, macron, stroke.
_ACCENTS = (
    "\u0313\u0314\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307"
    "\u0338\u0327\u0328\u0304\u0335"
)
_LAST_ACCENT = "\u036f"

# Characters that sort as variants of others, though Unicode does not decompose them.
_SPELLINGS = {
    "ø": "o\u0338",
    "ł": "l\u0335",
    "đ": "d\u0335",
    "ħ": "h\u0335",
    "ŀ": f"l{_LAST_ACCENT}",
    "ð": f"d{_LAST_ACCENT}",
    "ґ": f"г{_LAST_ACCENT}",
    "æ": f"a{_LAST_ACCENT}e",
    "œ": f"o{_LAST_ACCENT}e",
    "ß": f"s{_LAST_ACCENT}s",
    "ς": "σ",
    "‘": "'\u0301",
    "’": "'\u0300",
    "“": '"\u0301',
    "”": '"\u0300',
    "„": f'"{_LAST_ACCENT}',
    **dict(zip("ぁぃぅぇぉっゃゅょゎ", "あいうえおつやゆよわ", strict=True)),
}

_UNACCENTED = "\0"
_SMALL, _LOWER, _LOWER_VARIANT, _UPPER, _UPPER_VARIANT, _LAST_CASE = "abcdef"


def sort_key(text: str) -> _Key:
    """A key for `sorted` that mirrors R's `sort()` under ICU's en_US. Distinct texts never tie.

    >>> sorted(["Mid", "low", "high", "bern", "Ávila", "Low"], key=sort_key)
    ['Ávila', 'bern', 'high', 'low', 'Low', 'Mid']
    """
    if text.isascii() and text.isprintable():
        letter_table, case_table = _ascii_tables()
        codes = text.encode()
        letters = codes.translate(letter_table).decode("latin-1")
        return letters, "", codes.translate(case_table).decode(), text
    weights = [_weights(character) for character in unicodedata.normalize("NFC", text)]
    letters, accents, cases = map("".join, zip(*weights, strict=True))
    return letters, accents.rstrip(_UNACCENTED), cases, text


@cache
def _ascii_tables() -> tuple[bytes, bytes]:
    """The weights of letter and of case, for `bytes.translate`."""
    weights = [_weights(chr(code) if 32 <= code < 127 else " ") for code in range(256)]
    return bytes(ord(w[0]) for w in weights), bytes(ord(w[2]) for w in weights)


@cache
def _weights(character: str) -> tuple[str, str, str]:
    """What one character adds to the key at each level: letter, accent and case."""
    letters = accents = cases = ""
    for part in _spelling(character):
        category = unicodedata.category(part)
        if unicodedata.combining(part):
            accents += chr(_ACCENTS.index(part) + 1) if part in _ACCENTS else part
            cases += _LOWER
        elif category not in ("Cc", "Cf") or part in _RANKS:  # Control characters don't count.
            letters += _rank(part.lower(), category)
            accents += _UNACCENTED
            cases += _case(character, upper=part.isupper())
    return letters, accents, cases


def _spelling(character: str) -> str:
    """The character as base letters and accents."""
    if character.lower() in _RANKS:
        return character
    if "ァ" <= character <= "ヶ":  # Katakana sort with the hiragana of the same sound.
        return _spelling(chr(ord(character) - ord("ァ") + ord("ぁ")))
    if spelling := _SPELLINGS.get(character.lower()):
        return spelling.upper() if character.isupper() else spelling
    parts = unicodedata.normalize("NFKD", character)
    return character if parts == character else "".join(map(_spelling, parts))


def _case(character: str, *, upper: bool) -> str:
    """Case in the wide sense: it also tells ² from 2, ﬁ from fi, and katakana from hiragana."""
    form = unicodedata.decomposition(character)
    if form.startswith(("<super>", "<sub>")) or character == "ς":
        return _LAST_CASE
    small = character >= "ぁ" and " LETTER SMALL " in unicodedata.name(character, "")
    if "ァ" <= character <= "ヶ":
        return _LOWER_VARIANT if small else _UPPER
    if form.startswith("<") or character == "ß":
        return _UPPER_VARIANT if upper else _LOWER_VARIANT
    return _UPPER if upper else _SMALL if small else _LOWER


def _rank(character: str, category: str) -> str:
    if character in _RANKS:
        return _RANKS[character]
    if category == "Nd":
        return _RANKS[str(unicodedata.digit(character))]
    if category == "Sc":
        return _RANKS[_OTHER_CURRENCY] + character
    place = {"P": _OTHER_PUNCTUATION, "S": _OTHER_SYMBOL}.get(category[0], _OTHER_LETTER)
    return _RANKS[place] + character
