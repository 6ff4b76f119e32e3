"""The data and the glms of resampling.R."""

import pandas as pd
from recorded import records

from linmod import glm

DATA = pd.DataFrame(records.load("resampling", "data")[0]["columns"])
CASES = records.load("resampling", "glm")
EACH_GLM = {
    "argnames": "case",
    "argvalues": CASES,
    "ids": [f"{x['arguments']['family']} {x['arguments']['formula']}" for x in CASES],
}


def glm_for(case, data=DATA):
    return glm(data=data, **case["arguments"])
