"""The fits behind the files in version-1/, and what each must still answer.

`python tests/storage/saved.py` writes the files that are missing. Never rewrite one: they stand for
what users have stored.
"""

import json
import sys
import warnings
from pathlib import Path

import pandas as pd

import linmod

FOLDER = Path(__file__).with_name("version-1")
ENV = {"halved": lambda x: x / 2, "k": 2, "ends": [0, 4, 10]}

# Between them they use every statistic that a transform remembers, and every kind of value.
FITS = {
    "lm": ("lm", "log(y) ~ poly(x, k) * g + ns(z, 3) + o + l", {"weights": "w", "offset": "i/9"}),
    "lm-transforms": (
        "lm",
        "y ~ cut(x, ends) + scale(z) + I(w > median(w)) + halved(i) + reorder(h, y)"
        " + I(m - mean(m, trim = 0.1, na.rm = TRUE)) + I(x / mad(x) > 1) + cr(x, df = 3)"
        " + I(i %in% unique(i[1:3])) + factor(i > 5)",
        {"na_action": "exclude"},
    ),
    "lm-times": (
        "lm",
        "y ~ I(stamp > min(stamp) + gap) + day + as.numeric(gap, units = 'days')",
        {},
    ),
    "lm-contrasts": (
        "lm",
        "y ~ 0 + x + I(2 * x) + h + g + C(o, contr.helmert)",
        {"contrasts": {"g": [[1], [0], [-1]]}, "subset": "1:12"},
    ),
    "lm-responses": ("lm", "cbind(y, root = sqrt(w)) ~ x + g", {}),
    "glm": ("glm", "factor(h) ~ bs(x, 4) + g", {"family": "binomial", "link": "probit"}),
    "feols": ("feols", "y ~ x + I(2 * x) + z | g^l + h", {"weights": "w", "cluster": "o"}),
    "glm-quasi": ("glm", "i ~ z + offset(log(w))", {"family": "quasipoisson", "maxit": 50}),
    "glm-separated": ("glm", "I(l & g != 'Mid') ~ x + g", {"family": "binomial"}),
}


def frame():
    import awkward

    d = awkward.frame()
    stamps = pd.Timestamp("2024-03-01", tz="Europe/Paris") + pd.to_timedelta(d["x"], "D")
    return d.assign(stamp=stamps, gap=pd.to_timedelta(d["w"], "D"))


def fit(name):
    function, formula, options = FITS[name]
    with warnings.catch_warnings(action="ignore"):
        return getattr(linmod, function)(formula, frame(), env=ENV, **options)


def answers(model):
    """The printed summary, and some predictions."""
    predictions = pd.DataFrame(model.predict(frame().head(4), type="response"))
    return {"summary": repr(model.summary()), "predictions": predictions.to_numpy().tolist()}


if __name__ == "__main__":
    sys.path.append(str(FOLDER.parents[1]))
    for name in FITS:
        if not (path := FOLDER / f"{name}.json").exists():
            linmod.save_model(model := fit(name), path)
            path.with_suffix(".answers").write_text(json.dumps(answers(model)) + "\n")
