"""Random frames, with the dtypes and the awkward structure that real ones have."""

import datetime
from random import Random
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from tools.differential.answers import Floats
from tools.differential.case import quoted

KINDS = {
    "real": 6,
    "positive": 3,
    "integer": 2,
    "logical": 1.5,
    "text": 3,
    "factor": 3,
    "ordered": 1.2,
    "date": 0.5,
    "time": 0.2,
}
FACTORS = ("text", "factor", "ordered")
_NAMES = ["x", "z", "u", "v", "a", "b", "g", "h", "k", "x1", "x2", "dose", "age", "block"]
_ODD_NAMES = [
    *("Sepal.Length", "crown_closure_percent", "a_rather_long_name_for_one_column", "größe"),
    *("my var", "2nd", "cost ($)", "a-b", "p%", "a:b", "if", "身長", "C", "scale", "yield"),
]
_LEVELS = [
    ["a", "b", "c", "e", "f", "g"],
    ["low", "Mid", "high", "HIGH", "Low", "none"],
    ["Ávila", "bern", "Zürich", "zagreb", "Évora", "東京"],
    ["1", "2", "10", "20", "3", "-1"],
    ["a b", "a_b", "a-b", "a.b", "A:B", "<5 yrs"],
    [
        "control group",
        "treated with the low dose",
        "treated with the high dose",
        "sham",
        "t1",
        "T2",
    ],
]
# Words that sort as awkwardly as the variants of case that they stand for.
_DISTINCT = {"HIGH": "HIGHER", "Low": "Lower"}


class Column(NamedTuple):
    """`values` are the numbers before any dtype or missing value, or a factor's codes."""

    name: str
    kind: str
    values: Floats
    levels: tuple[str, ...] = ()

    @property
    def code(self) -> str:
        return quoted(self.name)


class Frames:
    """Draws the columns of one frame."""

    def __init__(self, random: Random, size: int) -> None:
        self.random, self.size = random, size
        self.rng = np.random.default_rng(random.getrandbits(64))
        self.wild = random.random() < 0.3
        self.gappy = random.random() < 0.35
        self.columns: list[Column] = []

    def add_predictors(self, count: int) -> None:
        random = self.random
        names = random.sample(_NAMES + _ODD_NAMES * (random.random() < 0.3), count)
        kinds = random.choices(list(KINDS), list(KINDS.values()), k=count)
        if self.size > 10_000 and random.random() < 0.6:
            kinds[0] = "factor"
        for name, kind in zip(names, kinds, strict=True):
            self.columns.append(self._column(name, kind))

    def signal(self) -> Floats:
        """A sum of effects of the predictors."""
        random, signal = self.random, np.zeros(self.size)
        for column in self.columns:
            effect = column.values
            if column.levels:
                effect = self.rng.normal(size=len(column.levels))[effect.astype(int)]
            if np.ptp(effect):
                signal += random.choice([0, 0.3, 1, 3]) * (effect - effect.mean()) / effect.std()
        return signal

    def response(self, name: str) -> Column:
        random, signal = self.random, self.signal()
        noise = random.choices([1, 0.01, 1e-6, 0], [90, 6, 2, 2])[0]
        values = signal + noise * self.rng.standard_t(5, self.size)
        if random.random() < 0.1:
            return Column(name, "integer", np.round(3 * values))
        if random.random() < 0.3:
            return Column(name, "positive", self._scaled(values - values.min() + 1))
        return Column(name, "real", self._scaled(values + random.choice([0, 5, 100])))

    def frame(self, columns: list[Column]) -> pd.DataFrame:
        frame = pd.DataFrame({column.name: self._stored(column) for column in columns})
        return frame.set_axis(self._index())

    def _column(self, name: str, kind: str) -> Column:
        random, rng, size = self.random, self.rng, self.size
        if kind in FACTORS:
            return self._factor(name, kind)
        if kind == "real":
            values = self._dependent() if random.random() < 0.15 else None
            if values is None:
                values = self._scaled(rng.normal(random.choice([0, 0, 10]), 2, size))
        elif kind == "positive":
            values = self._scaled(0.1 + rng.lognormal(1, 0.7, size))
        elif kind == "logical":
            values = rng.random(size) < random.choice([0.5, 0.5, 0.15])
        elif kind == "integer":
            values = random.choice([0, 1, 1, -2, 1990]) + rng.integers(
                0, random.randint(3, 8), size
            )
        else:
            values = 19_000 + rng.integers(0, 900, size)
        return Column(name, kind, values.astype(float))

    def _scaled(self, values: Floats) -> Floats:
        random = self.random
        if random.random() < 0.4:
            values = values.round(random.choice([1, 2]))
        if self.wild and random.random() < 0.25:
            values = values + 10.0 ** random.randint(2, 9)
        if self.wild and random.random() < 0.6:
            values = values * 10.0 ** random.randint(-12, 12)
        return values

    def _dependent(self) -> Floats | None:
        """A constant, or a combination of earlier columns, exact or nearly so."""
        random = self.random
        if random.random() < 0.2:
            return np.full(self.size, random.choice([0, 1, 2.5, 0.1]))
        if not self.columns:
            return None
        parts = random.choices(self.columns, k=random.randint(1, 2))
        values = sum(random.choice([1, -1, 2, 0.3]) * part.values for part in parts)
        blur = 10.0 ** random.uniform(-11, -3) * (random.random() < 0.3)
        return values + blur * np.abs(values).max() * self.rng.normal(size=self.size)

    def _factor(self, name: str, kind: str) -> Column:
        random = self.random
        count = random.choices([1, 2, 3, 4, 5, 6], [0.3, 10, 10, 4, 2, 1])[0]
        levels = random.sample(random.choice(_LEVELS), count)
        if self.size > 200 and not self.columns and random.random() < 0.7:
            levels = [f"s{at}" for at in range(random.randint(8, 20 if kind == "ordered" else 60))]
        elif kind == "text" and random.random() < 0.01:
            levels = ["30,5", "12,1", "7"]
        elif kind == "text":
            levels = self._as_text(name, levels)
        earlier = [column for column in self.columns if column.levels]
        if earlier and random.random() < 0.15:  # Nested in another, which leaves empty cells.
            codes = random.choice(earlier).values % len(levels)
        elif random.random() < 0.3:
            codes = np.arange(self.size) // random.choice([1, 2, 3]) % len(levels)
        else:
            shares = self.rng.dirichlet(np.full(len(levels), 4))
            codes = self.rng.choice(len(levels), self.size, p=shares)
        return Column(name, kind, codes.astype(float), tuple(levels))

    def _as_text(self, name: str, levels: list[str]) -> list[str]:
        """linmod refuses text that looks misread, so only a few columns have it."""
        draw = Random(f"{name} {self.size} {levels}").random()
        if draw < 0.03 and self.size <= 80:
            return [str(101 + 3 * at) for at in range(self.size)]
        return levels if draw < 0.2 else [_DISTINCT.get(level, level) for level in levels]

    def _stored(self, column: Column) -> pd.Series:
        random = self.random
        share = random.choice([0, 0.03, 0.15]) * self.gappy
        missing = self.rng.random(self.size) < share
        missing[0] = False  # So that every column shows its type.
        values, dtypes = self._typed(column, missing.any())
        dtype = dtypes[0] if random.random() < 0.6 else random.choice(dtypes)
        if dtype == "float32" and self.wild:
            dtype = "float64"
        series = pd.Series(values, dtype=object if dtype is object else None)
        if dtype is object:
            return series.where(~missing, None)
        return series.astype(dtype).mask(missing) if missing.any() else series.astype(dtype)

    def _typed(self, column: Column, gaps: bool) -> tuple[Any, list[Any]]:
        """The values, and the dtypes that can hold them. The commonest is first."""
        values, kind = column.values, column.kind
        if kind == "integer":
            plain = ["float64"] if gaps else ["int64", "int32", "int16"]
            return values.astype(int), [*plain, "Int64", "int32[pyarrow]"]
        if kind == "logical":
            return values > 0, [*["bool"] * (not gaps), "boolean", "bool[pyarrow]", object]
        if kind == "date":
            days = [datetime.date(1970, 1, 1) + datetime.timedelta(day) for day in values]
            return days, [object, pd.ArrowDtype(pa.date32())]
        if kind == "time":
            return pd.to_datetime(values * 86_400, unit="s"), ["datetime64[ns]", "datetime64[s]"]
        if kind not in FACTORS:
            return values, ["float64", "Float64", "double[pyarrow]", "float32"]
        text = np.array(column.levels, dtype=object)[values.astype(int)]
        if kind == "text":
            return text, ["str", object, "string", pd.ArrowDtype(pa.string())]
        levels = list(column.levels)
        if self.random.random() < 0.2:
            levels.insert(self.random.randint(0, len(levels)), "unused")
        return text, [pd.CategoricalDtype(levels, ordered=kind == "ordered")]

    def _index(self) -> pd.Index:
        size, draw = self.size, self.random.random()
        if draw < 0.6:
            return pd.RangeIndex(size)
        if draw < 0.8 or size > 10_000:
            return pd.Index(self.rng.permutation(size) * 7 - 5)
        if draw < 0.95:
            stem = self.random.choice(["r", "plot no. ", "é"])
            return pd.Index([f"{stem}{at}" for at in range(size)], name="id")
        return pd.period_range("2020-01", periods=size, freq="M")
