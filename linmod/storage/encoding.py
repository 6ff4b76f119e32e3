"""The values that a transform or a contrast keeps, as JSON and back.

The tags and field names here are part of the file format. They stay, whatever the classes become.
"""

import math
import re
from datetime import timedelta, timezone, tzinfo
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from linmod.data import Duration, Factor, Logical, Matrix, Times
from linmod.errors import LinmodError
from linmod.formula import Custom, Family
from linmod.language import Levels, Moments
from linmod.rows import Tally

type Json = Any

_RECORDS: dict[str, tuple[type, tuple[str, ...]]] = {
    "logical": (Logical, ("values",)),
    "times": (Times, ("values", "unit", "zone")),
    "duration": (Duration, ("values", "unit")),
    "matrix": (Matrix, ("values", "names")),
    "factor": (Factor, ("codes", "levels", "origin", "ordered", "contrasts", "unseen")),
    "moments": (Moments, ("present", "absent", "mean", "squares", "total", "low", "high")),
    "levels": (Levels, ("levels", "origin", "ordered", "rule")),
    "named contrasts": (Family, ("name", "base")),
    "own contrasts": (Custom, ("columns", "names", "rows", "fill")),
    "tally": (
        Tally,
        ("rows", "observations", "omitted", "least_weight", "greatest_weight", "log_weights"),
    ),
}
_TAGS = {kind: tag for tag, (kind, _) in _RECORDS.items()}


def encode(value: object) -> Json:
    """A tuple is a JSON array, and anything that JSON lacks is an object with an "is"."""
    if type(value) in _TAGS:
        tag = _TAGS[type(value)]
        return {"is": tag} | {name: encode(getattr(value, name)) for name in _RECORDS[tag][1]}
    match value:
        case None | str() | bool() | int():
            return value
        case float():
            return float(value) if math.isfinite(value) else {"is": "number", "value": str(value)}
        case np.generic():
            return encode(value.item())
        case tuple():
            return list(map(encode, value))
        case list():
            return {"is": "list", "items": encode(tuple(value))}
        case dict():
            return {"is": "mapping", "items": encode(tuple(value.items()))}
        case np.ma.MaskedArray() if value.dtype == object and not value.size:  # A column's kind.
            return encode(np.empty(0))
        case np.ndarray() if value.dtype.kind in "biuf":
            kind, flat = value.dtype.name, to_numbers(value.ravel())
            is_masked = isinstance(value, np.ma.MaskedArray)
            return {
                "is": "ids" if is_masked else "array",
                "type": kind,
                "shape": value.shape,
                "values": flat,
            }
        case tzinfo():
            fixed = value.utcoffset(None)
            name = getattr(value, "key", None) or getattr(value, "zone", None)
            if name or fixed is not None:
                return name or {"is": "zone", "seconds": cast(timedelta, fixed).total_seconds()}
    raise LinmodError(f"The fit holds a {type(value).__name__}, which cannot be saved.")


def decode(value: Json) -> Any:
    if isinstance(value, list):
        return tuple(map(decode, value))
    if not isinstance(value, dict):
        return value
    match value["is"]:
        case "number":
            return float(value["value"])
        case "list":
            return list(decode(value["items"]))
        case "mapping":
            return dict(decode(value["items"]))
        case "array":
            return np.array(value["values"], _number_type(value["type"])).reshape(value["shape"])
        case "ids":
            known = np.array([x or 0 for x in value["values"]], _number_type(value["type"]))
            return np.ma.MaskedArray(known, [x is None for x in value["values"]])
        case "zone":
            return timezone(timedelta(seconds=value["seconds"]))
    kind, fields = _RECORDS[value["is"]]
    return kind(*(decode(value[name]) for name in fields))


def to_numbers(values: NDArray[Any]) -> list[Json]:
    """Each float has the digits that give it back exactly. One that is not finite is text."""
    return [x if x is None or math.isfinite(x) else str(x) for x in values.tolist()]


def _number_type(name: str) -> np.dtype[Any]:
    if not re.fullmatch(r"bool|(u?int|float)\d+", name):
        raise ValueError(name)
    return np.dtype(name)
