"""Random panels, and the same models with a column for every level."""

import numpy as np
import pandas as pd

from linmod import lm


def panel(seed=0, rows=240, sizes=(30, 8, 5), islands=1):
    """Factors a, b and c, which never meet across `islands`."""
    random = np.random.default_rng(seed)
    island = random.integers(islands, size=rows)
    d = pd.DataFrame(random.normal(size=(rows, 4)), columns=["y", "x", "z", "o"])
    for name, size in zip("abc", sizes, strict=True):
        d[name] = random.integers(size, size=rows) + size * island
        d["x"] += random.normal(size=size * islands)[d[name]]
    d["y"] += d["x"] + np.sin(d["a"]) + 50
    d["g"] = random.choice(["p", "q", "r"], rows)
    d["w"] = random.uniform(0.2, 5, rows)
    d["of_a"] = np.cos(d["a"])
    return d


def with_dummies(slopes, effects, d, **options):
    """The effects come first, so that it is a regressor that is aliased."""
    names = [f"e{at}" for at in range(len(effects))]
    columns = [d.groupby(effect.split("^")).ngroup() for effect in effects]
    factors = [f"factor({name})" for name, x in zip(names, columns, strict=True) if x.nunique() > 1]
    frame = d.assign(**dict(zip(names, columns, strict=True)))
    return lm("y ~ " + " + ".join([*factors, slopes]), frame, **options)


def chain(firms, seed=0, stayers=2):
    """Each firm shares one worker with the next, and has some workers of its own."""
    random = np.random.default_rng(seed)
    home = np.repeat(np.arange(firms - 1), 4 * (stayers + 1))
    place = np.arange(len(home))
    d = pd.DataFrame({"a": place // 4, "b": home + (place % (4 * (stayers + 1)) < 2)})
    d["x"] = random.normal(size=len(d)) + d["b"] / 10
    d["y"] = random.normal(size=len(d)) + d["x"] + np.sqrt(d["b"])
    return d.assign(c=random.integers(4, size=len(d)))
