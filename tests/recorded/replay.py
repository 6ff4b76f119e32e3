"""Makes the calls that a record lists, to get linmod's answer to the question that R was asked.

A record names a frame and a chain of calls. Each call gets the result of the one before:

    {"data": "d", "calls": [{"verb": "lm", "formula": "y ~ x"}, {"verb": "anova", "type": 2}]}

A verb is a key of STEPS or else a function of linmod. Its other fields are keyword arguments.
"""

import awkward

import linmod


def _lm(d, **arguments):
    # R's printed calls say `data = d`, and one formula says `d$x`, so the name matters.
    return linmod.lm(data=d, **arguments)


def _glm(d, **arguments):
    return linmod.glm(data=d, **arguments)


def _predict_new(fit, **options):
    d = awkward.frame()
    return linmod.predict(fit, d[d["g"] != "low"].head(8), **options)


STEPS = {
    "lm": _lm,
    "glm": _glm,
    "predict_new": _predict_new,
    "anova_with_update": lambda fit, formula: linmod.anova(fit, linmod.update(fit, formula)),
    "column": lambda data, name, size: data[name].head(size),
    "attribute": lambda fit, name: getattr(fit, name),
    "table": lambda report: report.table,
    "select": lambda result, key: result[key],
    "drop_labels": lambda table: table.iloc[:, 1:],
    "drop_aliased": lambda matrix: matrix.dropna(how="all").dropna(axis=1),
    "sums_of_terms": lambda anova: anova.table.iloc[1:-1, :2],
}


def _calls(record):
    for call in record["calls"]:
        options = dict(call)
        yield options.pop("verb"), options


def run(record, frames):
    result = frames[record["data"]]
    for verb, options in _calls(record):
        function = STEPS.get(verb) or getattr(linmod, verb)
        result = function(result, **options)
    return result


def label(record):
    """The record's name among pytest's cases."""
    words = [record["data"]]
    for verb, options in _calls(record):
        words.append(f"{verb}({', '.join(f'{name}={value}' for name, value in options.items())})")
    return " ".join(words)
