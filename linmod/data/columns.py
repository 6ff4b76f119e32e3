"""One column of the user's data, in any container and dtype, as a value."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
lazy import polars as pl
lazy from pyarrow import types

from linmod.arrays import Flags, Integers
from linmod.caching import Identical, cache_if
from linmod.data.values import (
    EXACT_LIMIT,
    Duration,
    Factor,
    Logical,
    Matrix,
    Origin,
    Times,
    Value,
    has_long_numbers,
    label,
    numbers,
    text,
    text_column,
)
from linmod.errors import DataError

_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
# Up to this many strings, Python finds the distinct ones before a library has got started.
_SHORT = 400
_EPOCH = np.datetime64(0, "s")


def read_column(column: object, copy: bool = True) -> Value:
    """Read a column or a scalar. With `copy`, the value shares no memory with it."""
    if isinstance(column, np.ndarray):
        return _from_array(column, copy)
    if type(column).__module__.startswith("polars.series"):
        return _from_polars(column)
    if isinstance(column, pd.Series | pd.Index):
        if isinstance(column.dtype, np.dtype):
            return _from_array(column.values, copy)  # type: ignore[arg-type]
        return _from_extension(column.array)
    if isinstance(column, pd.api.extensions.ExtensionArray):
        return _from_extension(column)
    if isinstance(column, pd.DataFrame):
        parts = [numbers(read_column(part, False)) for _, part in column.items()]
        return Matrix(np.array(parts), tuple(map(str, column.columns)))
    if isinstance(column, list | tuple | range):
        return _from_list(column)
    if pd.api.types.is_scalar(column):
        return _from_list([column])
    if isinstance(column, set):
        return _from_list(sorted(column))
    return _from_other_library(column)


def _from_list(items: Sequence[Any]) -> Value:
    # numpy would turn ["a", nan] into the text "nan", and [True, 2] into numbers.
    kinds = set(map(type, items))
    plain = kinds <= {float} or (kinds <= {float, int} and max(map(abs, items)) < EXACT_LIMIT)
    return _from_array(np.array(items, dtype=None if plain else object), False)


def _from_array(array: NDArray[Any], copy: bool) -> Value:
    if type(array) is not np.ndarray:
        if isinstance(array, np.ma.MaskedArray):
            absent = np.ma.getmaskarray(array)
            gap: Any = np.nan if array.dtype.kind == "f" else None
            array = np.where(absent, gap, array.data)
        array = np.asarray(array)
    if array.ndim != 1:
        return _from_table(array)
    match array.dtype.kind:
        case "f" | "i" | "u":
            if array.dtype.char == "e":  # A float16 0.1 stands for 0.1, and not for 0.09998.
                distinct, codes = np.unique(array, return_inverse=True)
                return distinct.astype(str).astype(np.float64)[codes]
            if array.dtype.char == "g":
                return array.astype(np.float64)
            if not array.dtype.isnative:
                return array.astype(array.dtype.newbyteorder())
            return array.copy() if copy else array
        case "b":
            return Logical(array.astype(np.float64))
        case "M" if np.datetime_data(array.dtype)[0] in "YMWD":
            return Times((array.astype("M8[D]") - _EPOCH) / np.timedelta64(1, "D"), "days")
        case "M":
            return Times((array - _EPOCH) / np.timedelta64(1, "s"), "seconds")
        case "m":
            return Duration(array / np.timedelta64(1, "s"))
        case "U" if len(array) > _SHORT:
            return _from_fixed_text(array)
        case "O" | "U" | "T":
            return _from_objects(array.astype(object, copy=False))
        case "S":
            return _from_objects(np.char.decode(array).astype(object))
    raise DataError(f"its values are of type {array.dtype}, which a linear model cannot use")


def _from_table(array: NDArray[Any]) -> Value:
    if array.ndim > 2:
        raise DataError(f"it has {array.ndim} dimensions")
    if array.ndim == 0 or array.shape[1] == 1:
        return _from_array(array.reshape(-1), True)
    return Matrix(np.array([numbers(_from_array(part, False)) for part in array.T]))


def _from_fixed_text(array: NDArray[np.str_]) -> Value:
    """A search among a few labels takes half the time of making a Python string for each row."""
    seen = np.unique(array[:: len(array) // _SHORT])
    if len(seen) > _SHORT / 10:
        return _from_objects(array.astype(object))
    codes = seen[:-1].searchsorted(array)
    missed = np.flatnonzero(seen.take(codes) != array)
    more, others = pd.factorize(array[missed].astype(object))
    codes[missed] = len(seen) + more
    return text_column([*seen.tolist(), *others], codes)


def _from_objects(array: NDArray[Any]) -> Value:
    """Python objects: the kind is that of the values which are not missing."""
    if 0 < len(array) <= _SHORT and set(map(type, items := array.tolist())) == {str}:
        return text(items)
    try:
        codes, distinct = _factorized(array)
    except TypeError as error:
        raise DataError(f"its cells must hold single values ({error})") from None
    found = pd.api.types.infer_dtype(distinct)
    if found == "boolean":
        return Logical(np.append(distinct.astype(np.float64), np.nan)[codes])
    if found in _NUMERIC or (found != "string" and all(map(_is_number, distinct))):
        return _from_numbers(distinct, codes)
    if found == "date" and not any(isinstance(day, datetime.datetime) for day in distinct):
        return _from_array(np.array([*distinct, None], "M8[D]")[codes], False)
    if found in ("date", "datetime", "datetime64"):
        return read_column(pd.to_datetime(array))
    if found in ("timedelta", "timedelta64"):
        return read_column(pd.to_timedelta(array))
    if found == "complex":
        raise DataError("its values are complex: convert them to real numbers")
    if found == "interval":
        return _from_extension(pd.Categorical(array))
    if found == "string":
        return text_column(list(map(str, distinct)), codes)
    words = text([label(item) for item in distinct], codes)
    if found in ("period", "time"):
        return replace(words, origin="periods")
    return replace(words, origin="mixed") if any(map(_is_number, distinct)) else words


def _factorized(objects: NDArray[Any]) -> tuple[Integers, NDArray[Any]]:
    """`pd.factorize`. Labels are often the same few objects, whose addresses are quick to match."""
    sample = objects[:: len(objects) // _SHORT or 1]
    if len(objects) < 10 * _SHORT or len(set(map(id, sample))) > len(sample) / 2:
        return pd.factorize(objects)
    which, addresses = pd.factorize(np.frombuffer(np.ascontiguousarray(objects).data, np.intp))
    rows = np.empty(len(addresses), np.intp)
    rows[which] = np.arange(len(which))
    codes, distinct = pd.factorize(objects[rows])
    return codes.take(which), distinct


def _is_number(item: object) -> bool:
    return isinstance(item, Real | Decimal | np.bool_) and not isinstance(item, np.timedelta64)


def _from_numbers(distinct: NDArray[Any], codes: Integers) -> Value:
    floats = np.append(distinct.astype(np.float64), np.nan)
    long = distinct[np.abs(floats[:-1]) >= EXACT_LIMIT]
    is_exact = len(long) and not any(isinstance(item, float | np.floating) for item in long)
    if is_exact and (floats[:-1] % 1 == 0).all():
        return np.ma.MaskedArray(np.array([*map(int, distinct), 0], object)[codes], codes < 0)
    return np.asarray(floats[codes])


def _with_missing(whole: NDArray[Any], absent: Flags) -> Value:
    """Integers, some of which are missing. They become floats if those can tell them apart."""
    if has_long_numbers(whole):
        return np.ma.MaskedArray(whole, absent)
    return np.where(absent, np.nan, whole)


def _from_extension(array: Any) -> Value:
    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _from_categorical(array)
    if _is_arrow_text(dtype):
        return _from_arrow_text(array.__arrow_array__())
    if isinstance(dtype, pd.PeriodDtype):  # Even with no rows, by which Dask tells a column's kind.
        codes, periods = array.factorize()
        return replace(text(list(map(label, periods)), codes), origin="periods")
    if isinstance(dtype, pd.DatetimeTZDtype):
        return Times(numbers(_from_array(np.asarray(array, "M8[us]"), False)), "seconds", dtype.tz)
    if pd.api.types.is_bool_dtype(dtype) and dtype.kind == "b":
        return Logical(array.to_numpy(dtype=np.float64, na_value=np.nan))
    if dtype.kind in "iu":
        absent, whole = np.asarray(array.isna()), np.array(array.fillna(0), dtype=dtype.kind + "8")
        return _with_missing(whole, absent) if absent.any() else whole
    if dtype.kind == "f":
        stored = getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", np.float64))
        return _from_array(array.to_numpy(dtype=stored, na_value=np.nan), True)
    if isinstance(dtype, pd.ArrowDtype):
        return _from_arrow(array.__arrow_array__())
    if isinstance(dtype, pd.StringDtype):
        codes, distinct = _factorized(np.asarray(array))
        return text_column(distinct.tolist(), codes)
    return _from_array(np.asarray(array), True)


def _from_categorical(array: pd.Categorical) -> Factor:
    categories, codes = array.categories, array.codes.copy()
    is_numeric = categories.dtype.kind in "iuf"
    origin: Origin = "numbers" if is_numeric else "factor"
    # pandas marks the bins of cut and qcut as ordered, and R's cut does not.
    ordered = bool(array.ordered) and not isinstance(categories, pd.IntervalIndex)
    if categories.inferred_type in ("integer", "string"):  # No two share a label.
        return Factor(codes, tuple(map(str, index_items(categories))), origin, ordered)
    items = categories.to_numpy() if is_numeric else categories.tolist()
    return Factor(codes, (), origin, ordered).renamed(list(map(label, items)))


def _from_arrow_text(strings: Any) -> Factor:
    if len(strings) <= _SHORT:
        return text(strings.to_pylist())
    encoded = strings.dictionary_encode().combine_chunks()
    codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return text_column(encoded.dictionary.to_pylist(), np.array(codes.to_numpy()))


def index_items(index: pd.Index) -> Sequence[Any]:
    """`index.tolist()`, which for text in Arrow would take a tenth of a small fit's time."""
    if _is_arrow_text(index.dtype):
        strings = index.array.__arrow_array__()
        if (items := _arrow_items(Identical(strings))) is not None:
            return items
    return index.tolist()


@cache_if(lambda items: items is not None and len(items) <= _SHORT)
def _arrow_items(strings: Identical) -> tuple[str, ...] | None:
    """An Arrow array never changes, so a frame's names are read once for all its fits."""
    return None if strings.thing.null_count else tuple(strings.thing.to_pylist())


def _is_arrow_text(dtype: object) -> bool:
    return isinstance(dtype, pd.StringDtype) and dtype.storage != "python"


def _from_arrow(array: Any) -> Value:
    if types.is_nested(array.type):
        raise DataError(f"its cells must hold single values, not {array.type}")
    if types.is_date(array.type):
        return _from_array(np.asarray(array).astype("M8[D]"), False)
    if types.is_integer(array.type) and array.null_count:
        return _with_missing(np.asarray(array.fill_null(0)), np.asarray(array.is_null()))
    if str(array.type) in ("string", "large_string", "string_view"):
        return _from_extension(pd.arrays.ArrowStringArray(array.cast("large_string")))
    return read_column(array.to_pandas())


def _from_other_library(column: Any) -> Value:
    """An Arrow array, or anything else that numpy can read."""
    if type(column).__module__.startswith("pyarrow") and hasattr(column, "type"):
        return _from_arrow(column)
    if not (hasattr(column, "__array__") or hasattr(column, "__buffer__")):
        raise DataError(f"it is a {type(column).__name__}, not a column of values")
    return _from_array(np.asarray(column), True)


def _from_polars(series: Any) -> Value:
    dtype = series.dtype
    if dtype.is_float():
        return _from_array(series.to_numpy(), copy=True)
    if isinstance(dtype, pl.Enum):
        return Factor(_enum_codes(series), tuple(dtype.categories.to_list()))
    if isinstance(dtype, pl.String | pl.Categorical):
        return _from_polars_text(series)
    if isinstance(dtype, pl.Boolean):
        return Logical(series.cast(pl.Float64).to_numpy())
    if dtype.is_nested() and not isinstance(dtype, pl.Array):
        raise DataError(f"its cells must hold single values, not {dtype}")
    if type(dtype).__name__.endswith("Int128"):
        return _from_objects(np.array(series.to_list(), dtype=object))
    if dtype.is_integer() and series.has_nulls():
        return _with_missing(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    # With missing values it is a copy already. Times with a zone come in UTC.
    value = _from_array(series.to_numpy(), copy=not series.has_nulls())
    zone = getattr(dtype, "time_zone", None)
    return replace(value, zone=zone) if isinstance(value, Times) else value


def _from_polars_text(series: Any) -> Factor:
    if len(series) <= 10 * _SHORT:
        return text(series.to_list())
    # A sample often has every label, and finding them all takes as long as matching them.
    for some in series.gather_every(len(series) // _SHORT), series:
        distinct = some.unique().drop_nulls().sort()  # Often R's order, which saves a recoding.
        codes = _polars_codes(series, distinct)
        if np.count_nonzero(codes < 0) == series.null_count():
            break
    return text_column(distinct.to_list(), codes)


def _polars_codes(series: Any, labels: Any) -> Integers:
    """The place of each value among the labels, or -1."""
    if isinstance(series.dtype, pl.String):
        return _enum_codes(series.cast(pl.Enum(labels), strict=False))
    # A Categorical's own codes may also count the strings of other columns.
    own, codes = _enum_codes(labels), _enum_codes(series)
    positions = np.full(codes.max() + 2, -1, np.int32)
    positions[own] = np.arange(len(own))
    return positions.take(codes)


def _enum_codes(series: Any) -> Integers:
    codes = series.to_physical()
    codes = codes.cast(pl.Int32).fill_null(-1) if codes.has_nulls() else codes
    return np.array(codes.to_numpy(), np.int32)  # numpy converts several times as fast.
