"""Random experiments of the textbook kinds. Each is fixed by its seed."""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd


class Experiment(NamedTuple):
    """`specs` are the means to compare. `units` has the factors of each random term."""

    kind: str
    data: pd.DataFrame
    formula: str
    specs: list[str]
    units: list[list[str]]


def _crossed(**sizes: int) -> pd.DataFrame:
    return pd.DataFrame(product(*map(range, sizes.values())), columns=list(sizes))


def _subjects(random, between: list[str], equal: bool, **within: int) -> pd.DataFrame:
    cells = _crossed(**{name: random.integers(2, 4) for name in between})
    counts = random.integers(3, 7, 1 if equal else len(cells))
    subjects = cells.loc[cells.index.repeat(np.resize(counts, len(cells)))]
    return subjects.assign(s=range(len(subjects))).merge(_crossed(**within), how="cross")


def _layouts(random):
    """For each kind, its rows, treatments, error term, random terms and means."""
    r, a, b, c = random.integers(3, 6), *random.integers(2, 5, 3)
    t, equal = random.integers(4, 7), random.random() < 0.3
    square = _crossed(row=t, col=t).eval(f"a = (row + col) % {t}")
    blocks = list(combinations(range(t), random.integers(2, t)))
    cyclic = _crossed(blk=t, place=3).eval(f"a = (blk + place) % {t}")
    confounded = _crossed(rep=r, a=2, b=2, c=2).eval("blk = 2 * rep + (a + b + c) % 2")
    two, three = ["a", "b", "a|b", "b|a", "a*b"], ["a", "c", "a|c", "c|a*b", "b*c"]
    return {
        "no strata": (
            _crossed(blk=r, a=a, b=b).sample(frac=0.95, random_state=random),
            "blk + a*b",
            "",
            "",
            two,
        ),
        "complete blocks": (_crossed(blk=r, a=a, b=b), "a*b", "blk", "blk", two),
        "split plot": (_crossed(blk=r, a=a, b=b), "a*b", "blk/a", "blk blk:a", two),
        "split-split plot": (
            _crossed(blk=r, a=a, b=b, c=c),
            "a*b*c",
            "blk/a/b",
            "blk blk:a blk:a:b",
            three,
        ),
        "strip plot": (_crossed(blk=r, a=a, b=b), "a*b", "blk/(a + b)", "blk blk:a blk:b", two),
        "one within": (
            _subjects(random, ["a"], equal, b=b),
            "a*b",
            random.choice(["s", "s/b"]),
            "s",
            two,
        ),
        "two between": (_subjects(random, ["a", "b"], equal, c=c), "a*b*c", "s/c", "s", three),
        "two within": (
            _subjects(random, ["a"], equal, b=b, c=c),
            "a*b*c",
            "s/(b*c)",
            "s s:b s:c",
            three,
        ),
        "Latin square": (square, "a", "row + col", "row col", ["a"]),
        "balanced incomplete blocks": (
            pd.DataFrame(
                [(at, x) for at, block in enumerate(blocks) for x in block], columns=["blk", "a"]
            ),
            "a",
            "blk",
            "blk",
            ["a"],
        ),
        "cyclic incomplete blocks": (cyclic, "a", "blk", "blk", ["a"]),
        "confounded factorial": (confounded, "a*b*c", "blk", "blk", three),
        "covariate of the plots": (
            _crossed(blk=r + 1, a=a, b=b),
            "x + a*b",
            "blk/a",
            "blk blk:a",
            two,
        ),
        "covariate of the subjects": (
            _subjects(random, ["a"], equal, b=b),
            "z + a*b",
            "s",
            "s",
            two,
        ),
    }


def experiment(seed: int) -> Experiment:
    random = np.random.default_rng(seed)
    layouts = _layouts(random)
    kind = list(layouts)[seed % len(layouts)]
    codes, treatments, error, terms, specs = layouts[kind]
    codes, units = codes.reset_index(drop=True), [term.split(":") for term in terms.split()]

    def effect(names: list[str]) -> np.ndarray:
        groups = codes.groupby(names).ngroup().to_numpy()
        return random.normal(size=groups.max() + 1)[groups]

    data = pd.DataFrame({name: name + column.astype(str) for name, column in codes.items()})
    data["x"] = random.normal(5, 2, len(data))
    data["z"] = 40 + 10 * effect(["s" if "s" in codes else "a"])
    data["y"] = 20 + effect(["a"]) + 0.3 * data["x"] + random.normal(size=len(data))
    data["y"] += sum(random.uniform(0.5, 2) * effect(names) for names in units)
    formula = f"y ~ {treatments}" + (f" + Error({error})" if error else "")
    data = data.sample(frac=1, random_state=random).reset_index(drop=True)
    return Experiment(kind, data, formula, specs, units)
