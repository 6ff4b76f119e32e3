"""Random cases for glm: those of generate.py, with a family and a response drawn from it."""

from random import Random

import numpy as np
from scipy.special import expit

from tools.differential.answers import Floats
from tools.differential.case import Case
from tools.differential.checks import glm_checks
from tools.differential.formulas import Formulas
from tools.differential.frames import Column, Frames
from tools.differential.generate import add_options, add_weights, new_rows, some_checks

# An empty link is the family's own.
_BINOMIAL = [""] * 6 + ["logit", "probit", "probit", "cloglog", "cloglog", "cauchit", "log"]
_POISSON = [""] * 5 + ["log", "sqrt", "identity"]
_LINKS = {
    "binomial": _BINOMIAL,
    "quasibinomial": _BINOMIAL,
    "poisson": _POISSON,
    "quasipoisson": _POISSON,
    "gaussian": ["", "", "log", "inverse"],
    "Gamma": ["", "log", "log", "identity"],
    "inverse.gaussian": ["", "log", "inverse", "identity"],
}
_BINARY = ("integer", "logical", "text", "factor", "comparison")


def generate_glm(seed: int, number: int) -> Case:
    random = Random(f"glm {seed} {number}")
    ranges = [(2, 7), (8, 20), (21, 80), (81, 600), (2_100, 5_000)]
    size = random.randint(*random.choices(ranges, [6, 24, 54, 15.7, 0.3])[0])
    frames = Frames(random, size)
    frames.wild &= random.random() < 0.3
    frames.add_predictors(random.randint(1, min(5, 1 + size // 10)))
    (family,) = random.choices(list(_LINKS), [8, 1.5, 5, 1.5, 2, 2.5, 1.5])
    signal = frames.signal() * random.choice([0.1, 0.3, 0.3, 1])
    left, columns = (_binomial if "binomial" in family else _amounts)(frames, signal, family)
    formulas = Formulas(random, frames.columns)
    # An offset on the scale of a predictor would put most means out of range.
    right, parts = formulas.right_side(offsets=0)
    data = frames.frame([*columns, *frames.columns])
    case = Case(str(number), f"{left} ~ {right}", data, data)
    case.family, case.link = family, random.choice(_LINKS[family])
    if left == "y/trials" and random.random() < 0.9:
        case.extras["weights"] = "trials"
    else:
        add_weights(case, frames)
    add_options(case, frames, formulas, offsets=0)
    _add_offset(case, frames)
    case.new = new_rows(frames, case.data)
    other = " + ".join(parts[: random.randrange(len(parts) or 1)]) or "1"
    scope = f"~ . + {formulas.variable()} + {formulas.variable()}"
    case.checks = some_checks(random, glm_checks(random, case, f"{left} ~ {other}", scope))
    return case


def _binomial(frames: Frames, signal: Floats, family: str) -> tuple[str, list[Column]]:
    """The left side, and the columns that it names."""
    random, rng = frames.random, frames.rng
    chances = expit(signal + random.choice([0, 0, -1, -2, 1]))
    if random.random() < 0.4:
        trials = rng.integers(random.choice([0, 1, 1]), random.choice([4, 12, 200]), frames.size)
        counts = {"y": rng.binomial(trials, chances), "trials": trials}
        left = random.choice(["cbind(y, trials - y)", "cbind(y, trials - y)", "y/trials"])
        return left, [Column(name, "integer", x.astype(float)) for name, x in counts.items()]
    y, kind = (rng.random(frames.size) < chances).astype(float), random.choice(_BINARY)
    if kind == "comparison":
        return random.choice(["y > 0", "I(y == 1)", "factor(y)"]), [Column("y", "integer", y)]
    if kind in ("integer", "logical"):
        return "y", [Column("y", kind, y)]
    y[-1] += random.random() < 0.05  # Perhaps a third level.
    left = "factor(y)" if kind == "text" else "y"
    return left, [Column("y", kind, y, tuple(random.sample(["no", "Yes", "maybe"], 3)))]


def _amounts(frames: Frames, signal: Floats, family: str) -> tuple[str, list[Column]]:
    random, rng = frames.random, frames.rng
    means = np.exp(np.clip(signal / 2, -4, 4)) * random.choice([0.5, 3, 3, 20, 1000])
    if "poisson" in family:
        left = "y/2" if random.random() < 0.04 else "y"
        return left, [Column("y", "integer", rng.poisson(means).clip(max=30_000).astype(float))]
    shape = random.choice([1, 5, 5, 50])
    y = rng.gamma(shape, means / shape)
    if random.random() < (0.3 if family == "gaussian" else 0.02):
        y -= np.quantile(y, 0.1)
    return "y", [Column("y", "real", y)]


def _add_offset(case: Case, frames: Frames) -> None:
    random = frames.random
    if random.random() > 0.15:
        return
    case.data["exposure"] = frames.rng.uniform(0.5, 2, frames.size)
    code = random.choice(["log(exposure)", "exposure/10"])
    if random.random() < 0.5:
        case.extras["offset"] = code
    else:
        case.formula += f" + offset({code})"
