"""linmod's answers for one experiment, beside R's."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import linmod
from tools.designs.generate import Experiment

TOLERANCE = 1e-7


def differs_by_design(case: Experiment) -> bool:
    """Whether emmeans' means are not the reference: see "Error strata" in docs/differences.md."""
    if "s" in case.data:
        between = [name for name in "ab" if case.data.groupby("s")[name].nunique().max() == 1]
        if case.data.groupby(between).size().nunique() > 1:
            return True
    return case.kind.startswith("covariate") or case.kind == "Latin square"


def ask_r(cases: list[Experiment]) -> list[dict]:
    jobs = [
        {
            "data": case.data.to_dict("list"),
            "formula": case.formula,
            "specs": case.specs,
            "units": case.units,
            "define": differs_by_design(case),
        }
        for case in cases
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "jobs.json").write_text(json.dumps(jobs))
        subprocess.run(["Rscript", Path(__file__).with_name("answers.R"), folder], check=True)
        return json.loads(Path(folder, "answers.json").read_text())


def faults(case: Experiment, answer: dict) -> Iterator[str]:
    d = case.data
    fit = linmod.aov(case.formula, d)
    yield from _text_faults("print", repr(fit), answer["print"])
    yield from _text_faults("summary", repr(fit.summary()), answer["summary"])
    yield from _table_faults("tidy", fit.tidy(), answer["tidy"])
    for spec, theirs in zip(case.specs, answer["means"], strict=True):
        means = fit.emmeans(f"~ {spec}")
        pairs, consec = means.pairs(adjust="bonferroni"), means.contrast("consec", adjust="none")
        yield from _table_faults(f"means {spec}", means.table, theirs["defined"] or theirs["means"])
        yield from _table_faults(f"pairs {spec}", pairs.table, theirs["pairs"])
        yield from _table_faults(f"consec {spec}", consec.table, theirs["consec"])


def _text_faults(what: str, ours: str, theirs: str) -> Iterator[str]:
    got, want = ([x.rstrip() for x in text.strip("\n").splitlines()] for text in (ours, theirs))
    if got != want:
        pairs = zip([*got, "(the end)"], [*want, "(the end)"], strict=False)
        yield "{}: {!r}, and R has {!r}".format(what, *next(x for x in pairs if x[0] != x[1]))


def _table_faults(what: str, ours, theirs: dict) -> Iterator[str]:
    for name, want in theirs.items():
        got = ours[name].tolist()
        if len(got) != len(want) or isinstance(want[0], str):
            agree = got == want
        else:
            agree = np.allclose(got, np.array(want, float), TOLERANCE, 1e-10, equal_nan=True)
        if not agree:
            yield f"{what}, {name}: {got[:4]}, and R has {want[:4]}"
