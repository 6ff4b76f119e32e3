"""Numbers as R writes them. NaN stands for R's NA."""

import sys
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from math import isfinite, isnan

_EPSILON = sys.float_info.epsilon


def format_numbers(values: Iterable[float], digits: int = 7) -> list[str]:
    """R's `format()` of a vector: one notation, one number of decimals, one width.

    >>> format_numbers([1.5, 100, -0.25])
    ['  1.50', '100.00', ' -0.25']
    >>> format_numbers([1e-8, 1234.5], 3)
    ['1.00e-08', '1.23e+03']
    """
    numbers = [float(value) + 0.0 for value in values]  # Adding zero drops the sign of -0.
    finite = list(filter(isfinite, numbers))
    notation, width = _notation(finite, digits) if finite else ("", 0)
    cells = [notation % x if isfinite(x) else _not_finite(x, "NA") for x in numbers]
    width = max([width, *map(len, cells)])
    return [cell.rjust(width) for cell in cells]


def format_number(value: float, digits: int = 7) -> str:
    """R's `format()` of one number. With 15 digits, it is also R's `deparse()`.

    >>> format_number(100000, 15), format_number(123456.7, 15), format_number(2 / 3)
    ('1e+05', '123456.7', '0.6666667')
    """
    value = float(value) + 0.0
    return _notation([value], digits)[0] % value if isfinite(value) else _not_finite(value, "NA")


def format_g(value: float, digits: int) -> str:
    """R's `formatC(value, digits=digits)`, which pads to one more than `digits`.

    >>> format_g(0.75831, 4), format_g(1, 4)
    ('0.7583', '    1')
    """
    text = f"{value:.{digits}g}" if isfinite(value) else _not_finite(value, "NaN")
    return text.rjust(digits + 1)


def format_p_values(values: Iterable[float], digits: int) -> list[str]:
    """R's `format.pval()`: ordinary and small values are formatted apart, tiny ones as a bound.

    >>> format_p_values([0.25, 0.0123, 4.567e-8, 1e-30], 3)
    ['0.2500', '0.0123', '4.57e-08', '< 2e-16']
    """
    numbers = list(map(float, values))
    shown = [p for p in numbers if p >= _EPSILON]
    smallest_fixed = 1e-4 if digits > 1 else 1e-3
    ordinary = [p for p in shown if not 0 < p < smallest_fixed]
    small = [p for p in shown if 0 < p < smallest_fixed]
    cells = dict(zip(ordinary, format_numbers(ordinary, digits), strict=True))
    cells.update(zip(small, format_numbers(small, digits), strict=True))
    room = max(map(len, cells.values()), default=0)
    bound = _bound(digits, room) if len(shown) < len(numbers) else ""
    return [bound if p < _EPSILON else cells.get(p, "NA") for p in numbers]


def _notation(numbers: list[float], digits: int) -> tuple[str, int]:
    """The printf format, and its width, that shows every number to `digits` significant digits.

    Trailing zeros that all numbers share are dropped. Fixed notation wins unless it is wider.
    """
    sizes = sorted(filter(None, map(abs, numbers))) or [0.0]
    decimals, mantissa_decimals = _decimals_needed(sizes, digits)
    low, high = min(numbers), max(numbers)
    whole_width = max(_whole_width(low, digits), _whole_width(high, digits))
    fixed_width = whole_width + (decimals + 1 if decimals else 0)
    scientific = f"%.{mantissa_decimals}e"
    scientific_width = (low < 0) + max(len(scientific % sizes[0]), len(scientific % sizes[-1]))
    if fixed_width <= scientific_width:
        return f"%.{decimals}f", fixed_width
    return scientific, scientific_width


def _decimals_needed(sizes: list[float], digits: int) -> tuple[int, int]:
    """The decimals that fixed and scientific notation need, for sizes in ascending order."""
    rounded = f"%.{digits - 1}e"
    fixed = scientific = 0
    for size in sizes:
        mantissa, _, exponent = (rounded % size).partition("e")
        if 22 < (places := digits - 1 - int(exponent)) < 28:
            # R scales by a power of ten that is inexact here, which decides a written 5.
            mantissa = f" {round(Fraction(size) * Fraction(float(10**places)))}"
        needed = len(mantissa[2:].rstrip("0"))
        fixed, scientific = max(fixed, needed - int(exponent)), max(scientific, needed)
        if needed == digits - 1:  # It uses every digit, so no larger number can need more.
            break
    return fixed, scientific


def _whole_width(number: float, digits: int) -> int:
    """The room before the point. R gives 99.999 the room of 100 if `digits` would round it up."""
    if abs(number) >= 10**digits:
        return len(f"{number:.0f}")
    return (number < 0) + len(str(int(float(f"{abs(number):.{digits}g}"))))


def _not_finite(value: float, na: str) -> str:
    return na if isnan(value) else "Inf" if value > 0 else "-Inf"


@cache
def _bound(digits: int, room: int) -> str:
    """Such as `< 2.2e-16`, cut down towards the width of the other p-values, if there are any."""
    digits = max(1, digits - 2)
    if room and digits + 6 > room:
        digits = max(1, room - 7)
    space = " " if digits > 1 or room > 6 else ""
    return f"<{space}{format_number(_EPSILON, digits)}"
