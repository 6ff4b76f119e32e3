"""Random cases. Each depends only on the seed and its own number."""

from random import Random

import numpy as np
import pandas as pd

from tools.differential.case import Case, Check
from tools.differential.checks import all_checks
from tools.differential.formulas import Formulas
from tools.differential.frames import FACTORS, Column, Frames

_FAMILIES = ["contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS"]
_RESPONSES = ["y"] * 8 + ["Volume", "log yield", "total_biomass_in_kilograms"]
_FAVOURITES = ("anova", "drop1", "anova two", "influence_measures", "predict interval")
LARGE_EVERY = 200


def generate(seed: int, number: int) -> Case:
    random = Random(f"{seed} {number}")
    size = _size(random, number)
    frames = Frames(random, size)
    frames.add_predictors(random.randint(1, min(6, 2 + size // 6)))
    y, formulas = frames.response(random.choice(_RESPONSES)), Formulas(random, frames.columns)
    left, (right, parts) = formulas.left_side(y), formulas.right_side()
    data = frames.frame(random.sample([y, *frames.columns], len(frames.columns) + 1))
    case = Case(str(number), f"{left} ~ {right}", data, data)
    add_weights(case, frames)
    add_options(case, frames, formulas)
    case.new = new_rows(frames, case.data)
    other = " + ".join(parts[: random.randrange(len(parts) or 1)]) or "1"
    scope = f"~ . + {formulas.variable()} + {formulas.variable()}"
    if size < 10_000 and len(parts) < 4 and random.random() < 0.3:
        scope = "~ .^2"
    case.checks = some_checks(random, all_checks(random, case, f"{left} ~ {other}", scope))
    return case


def _size(random: Random, number: int) -> int:
    if number % LARGE_EVERY == LARGE_EVERY - 1:
        return random.randint(40_000, 150_000)
    ranges = [(2, 7), (8, 20), (21, 80), (81, 600), (2_000, 6_000)]
    return random.randint(*random.choices(ranges, [12, 33, 48, 6.5, 0.5])[0])


def add_weights(case: Case, frames: Frames) -> None:
    random, rng, size = frames.random, frames.rng, frames.size
    if random.random() > 0.3:
        return
    weights = random.choice(
        [rng.uniform(0.2, 3, size), rng.integers(1, 5, size) * 1.0, rng.lognormal(0, 3, size)] * 3
        + [np.full(size, 2.0)]
    )
    if frames.wild:
        weights *= 10.0 ** random.randint(-8, 8)
    weights[rng.random(size) < random.choice([0, 0, 0.15])] = 0
    weights[rng.random(size) < random.choice([0, 0, 0.1]) * frames.gappy] = np.nan
    if random.random() < 0.01:
        weights[-1] = -1
    if random.random() < 0.3:
        case.variables["wts"], case.extras["weights"] = weights, "wts"
    else:
        case.data["w"] = weights
        case.extras["weights"] = random.choice(["w", "w", "w", "sqrt(w)", "1/(1 + w)^2"])


def add_options(case: Case, frames: Frames, formulas: Formulas, offsets: float = 0.08) -> None:
    random = frames.random
    if random.random() < 0.2:
        case.extras["subset"] = formulas.condition()
    if random.random() < offsets and (number := formulas.of_kind(("real", "positive", "integer"))):
        case.extras["offset"] = random.choice(["{}", "{}/10"]).format(number.code)
    case.na_action = random.choices(["omit", "exclude", "fail"], [70, 26, 4])[0]
    words = case.formula.replace("*", " ").replace(":", " ").split(" ")
    for column in frames.columns:
        if column.kind in (*FACTORS, "logical") and column.code in words and random.random() < 0.3:
            case.contrasts[column.name] = _contrasts(case, frames, column)


def _contrasts(case: Case, frames: Frames, column: Column) -> str:
    random, size = frames.random, len(column.levels)
    if size < 2 or "codes" in case.variables or random.random() < 0.9:
        return random.choice(_FAMILIES)
    case.variables["codes"] = frames.rng.normal(size=(size, random.randint(1, size - 1))).round(2)
    return "codes"


def new_rows(frames: Frames, data: pd.DataFrame) -> pd.DataFrame:
    """The data themselves, or a few rows that mix their values and reach past their range."""
    random = frames.random
    if random.random() < 0.15 and len(data) < 1_000:
        return data
    size = random.randint(1, 6)
    new = {}
    for name, column in data.items():
        # The first row of the data is complete, so every column keeps its type.
        rows = frames.rng.permutation([0, *frames.rng.integers(0, len(data), size - 1)])
        new[name] = column.iloc[rows].reset_index(drop=True)
        if column.dtype == "float64" and (column.dropna() % 1).any() and random.random() < 0.5:
            new[name] += 0.3 * np.nan_to_num(column.std())
    return pd.DataFrame(new).set_axis(range(101, 101 + size))


def some_checks(random: Random, checks: list[Check]) -> list[Check]:
    """The summary always, and a share of the rest: more models find more than more questions."""
    shares = {"summary": 1} | dict.fromkeys(_FAVOURITES, 0.35)
    return [check for check in checks if random.random() < shares.get(check.verb, 0.2)]
