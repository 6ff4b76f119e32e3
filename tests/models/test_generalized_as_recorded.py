"""glm against the answers that tests/recorded/generalized.R took from R."""

import awkward
import numpy as np
import pytest
from recorded import records, replay

FRAMES = {"d": awkward.frame()}

pytestmark = pytest.mark.filterwarnings("ignore::linmod.LinmodWarning")


def lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


@pytest.mark.parametrize("case", records.load("generalized", "text"), ids=replay.label)
def test_prints_what_r_prints(case, capsys):
    result = replay.run(case, FRAMES)
    assert lines(capsys.readouterr().out + repr(result)) == lines(case["answer"])


@pytest.mark.parametrize("case", records.load("generalized", "numbers"), ids=replay.label)
def test_gives_the_numbers_of_r(case):
    values = np.array(case["answer"]["values"], dtype=float)
    floor = 1e-10 * np.abs(values[np.isfinite(values)]).max(initial=0)
    records.assert_table(replay.run(case, FRAMES), case["answer"], rtol=1e-7, atol=floor)


@pytest.mark.parametrize("case", records.load("generalized", "profile"), ids=replay.label)
def test_profile_limits_are_those_that_r_interpolates(case):
    want = np.array(case["answer"]["values"], dtype=float).T
    width = np.diff(want)
    np.testing.assert_allclose(replay.run(case, FRAMES) / width, want / width, atol=1e-3, rtol=0)
