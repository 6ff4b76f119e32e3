"""R's replies about the cases of examples.py, kept so that the tests need no R.

Record them again after a change to the cases or to the tool's R scripts:
python -m tests.tools.record
"""

import hashlib
import io
import lzma
from functools import cache
from pathlib import Path

from tests.tools.examples import CASES
from tools.differential.oracle import Oracle
from tools.differential.r_process import RProcess
from tools.differential.trials import trials
from tools.differential.wire import decode, encode

_FILE = Path(__file__).with_name("replies.xz")
_TOOL = Path(__file__).parents[2] / "tools" / "differential"
# To keep the file small, these runs stand for all the jittered ones.
_SEEDS = range(8)


class Replay:
    """Stands in for `RProcess`."""

    def __init__(self, example, replies=None):
        self.example, self.replies = example, recorded() if replies is None else replies

    def ask(self, task, **fields):
        if task == "reprint":  # It would depend on the last bits of linmod's numbers.
            return {"error": ["not recorded"], "notes": [], "evidence": {}}
        reply = self.reply(task, fields)
        if task != "run_jittered":
            return reply
        return {str(seed): reply[str(seed % len(_SEEDS))] for seed in fields["seeds"]}

    def reply(self, task, fields):
        return self.replies[self.key(task, fields)]

    def key(self, task, fields):
        height = len(fields["scope"]["d"]["rows"])
        return f"{self.example} {task} {fields['call']} {height} {fields['checks']}"


class _Recorder(Replay):
    def __init__(self, example, replies, r):
        super().__init__(example, replies)
        self.r = r

    def reply(self, task, fields):
        self.replies[self.key(task, fields)] = self.r.ask(task, **fields | {"seeds": _SEEDS})
        return super().reply(task, fields)


@cache
def recorded():
    return decode(io.BytesIO(lzma.decompress(_FILE.read_bytes())))


def scripts_digest():
    scripts = "".join(path.read_text("utf-8") for path in sorted(_TOOL.glob("*.R")))
    return hashlib.sha256(scripts.encode()).hexdigest()


def _ask_everything(r, case):
    """Which questions the judge asks depends on linmod's answers, so all are recorded."""
    for check in case.all_checks():
        oracle = Oracle(r, case)
        oracle.correct([check])
        oracle.jitter([check], _SEEDS)


def record():
    replies = {"scripts": scripts_digest()}
    with RProcess(None) as r:
        for name, case in CASES.items():
            recorder = _Recorder(name, replies, r)
            for trial in trials(recorder, case):
                _ask_everything(recorder, trial.oracle.case)
    _FILE.write_bytes(lzma.compress(encode(replies)))


if __name__ == "__main__":
    record()
