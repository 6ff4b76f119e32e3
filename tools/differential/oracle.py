"""All that R has to say about one case. Each thing is asked once, and only when needed."""

from functools import cached_property
from typing import Any

from tools.differential.answers import Answer, Facts, read_answer
from tools.differential.case import Case, Check
from tools.differential.r_process import RProcess
from tools.differential.wire import described

_TABLE_REPORTS = (
    "lm",
    "summary",
    "anova",
    "anova two",
    "drop1",
    "add1",
    "influence_measures",
    "Anova",
)


class Oracle:
    def __init__(self, r: RProcess, case: Case) -> None:
        self.r, self.case = r, case
        self.facts: Facts = {}
        # By verb: R's answers after the corrections of corrected.R, and those again under jitter.R.
        self.corrected: dict[str, Answer] = {}
        self.jittered: dict[str, dict[int, Answer]] = {}

    @cached_property
    def plain(self) -> dict[str, Answer]:
        """The answers of R as it is."""
        checks = self.case.all_checks()
        return _read(self._ask("run_case", checks), checks)

    def correct(self, checks: list[Check]) -> None:
        if wanted := [check for check in checks if check.verb not in self.corrected]:
            reply = self._ask("run_corrected", wanted)
            self.corrected |= _read(reply["answers"], wanted)
            self.facts = reply["facts"]

    def jitter(self, checks: list[Check], seeds: range, strength: float = 1) -> None:
        wanted = [check for check in checks if seeds[-1] not in self.jittered.get(check.verb, {})]
        if not wanted:
            return
        reply = self._ask("run_jittered", wanted, seeds=seeds, strength=strength)
        for seed, answers in zip(seeds, reply.values(), strict=True):
            for verb, answer in _read(answers, wanted).items():
                self.jittered.setdefault(verb, {})[seed] = answer

    def reprint(self, check: Check, ours: Answer) -> Answer:
        """R's report with the numbers of `ours` in place of its own, if it has such a report."""
        whole = all(table.height == len(table.values) for table in ours.tables.values())
        if not (check.verb in _TABLE_REPORTS and ours.tables and whole):
            return Answer()
        tables = {key: table.values for key, table in ours.tables.items()}
        return read_answer(self._ask("reprint", [check], tables=tables))

    def _ask(self, task: str, checks: list[Check], **fields: Any) -> dict[str, Any]:
        codes = {check.verb: check.r for check in checks if check.verb != "lm"}
        return self.r.ask(task, **self._request, checks=codes, **fields)

    @cached_property
    def _request(self) -> dict[str, Any]:
        return {
            "scope": {name: described(value) for name, value in self.case.scope().items()},
            "call": self.case.r_call(),
            "float32": [
                name for name, dtype in self.case.data.dtypes.items() if dtype == "float32"
            ],
        }


def _read(answers: dict[str, Any], checks: list[Check]) -> dict[str, Answer]:
    """If the fit failed, its error is the answer to every question."""
    return {check.verb: read_answer(answers.get(check.verb, answers["lm"])) for check in checks}
