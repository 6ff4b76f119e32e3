"""linmod against the answers that tests/recorded/models.R took from R."""

import awkward
import numpy as np
import pytest
from recorded import records, replay

FRAMES = {"d": awkward.frame()}


def lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


@pytest.mark.parametrize("case", records.load("models", "text"), ids=replay.label)
def test_prints_what_r_prints(case, capsys):
    result = replay.run(case, FRAMES)
    assert lines(capsys.readouterr().out + repr(result)) == lines(case["answer"])


@pytest.mark.parametrize("case", records.load("models", "numbers"), ids=replay.label)
def test_gives_the_numbers_of_r(case):
    values = np.array(case["answer"]["values"], dtype=float)
    floor = 1e-11 * np.abs(values[np.isfinite(values)]).max(initial=0)
    records.assert_table(replay.run(case, FRAMES), case["answer"], rtol=1e-8, atol=floor)
