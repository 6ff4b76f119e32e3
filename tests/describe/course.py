"""R's recorded answers, and the awkward fits that they are about."""

from functools import partial

import pandas as pd
from recorded import records

from linmod import lm


def _gather():
    """The lines of course.jsonl, with each panel and added variable put under its fit."""
    load = partial(records.load, "course")
    fits = {fit["name"]: {**fit, "panels": [], "added": {}} for fit in load("fit")}
    for panel in load("panel"):
        fits[panel["fit"]]["panels"].append(panel["answer"])
    for added in load("added"):
        fits[added["fit"]]["added"][added["column"]] = added["answer"]
    single = ["pairs", "balanced", "car_added", "bootstrap_errors", "percentiles"]
    return {
        "data": {column["name"]: column["values"] for column in load("data")},
        "summaries": load("summaries"),
        "fits": fits,
        **{topic: load(topic)[0]["answer"] for topic in single},
    }


RECORDED = _gather()
DATA = pd.DataFrame(RECORDED["data"])
FITS = list(RECORDED["fits"])


def fit_of(name):
    return lm(data=DATA, **RECORDED["fits"][name]["arguments"])


def assert_close(found, wanted, tolerance=1e-8):
    records.assert_close(found, wanted, rtol=tolerance, atol=tolerance / 10)
