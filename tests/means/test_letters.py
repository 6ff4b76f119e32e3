import numpy as np
import pytest
from means import answers

from linmod import cld, datasets, emmeans, lm, pairs, tidy
from linmod.means.letters import letter_sets


def letters_for(differ):
    return ["".join(chr(97 + at) for at in np.flatnonzero(own)) for own in letter_sets(differ).T]


@pytest.mark.parametrize("seed", range(20))
def test_two_means_share_a_letter_unless_they_differ(seed):
    upper = np.triu(np.random.default_rng(seed).random((9, 9)) < (seed + 1) / 21, 1)
    differ = upper | upper.T
    letters = letters_for(differ)
    shared = [[bool(set(one) & set(other)) for other in letters] for one in letters]
    np.testing.assert_array_equal(shared, ~differ)


def test_equal_errors_give_overlapping_runs():
    ranks = np.arange(5)
    assert letters_for(abs(ranks[:, None] - ranks) > 2) == ["a", "ab", "abc", "bc", "c"]


def test_letters_do_not_run_out():
    d = {"g": np.repeat(list("pqrst"), 2), "y": np.repeat(np.arange(5), 2) + [0, 0.01] * 5}
    table = cld(emmeans(lm("y ~ g", d), "g"), letters="AB").table
    assert table[".group"].tolist() == ["A", "B", ".A", ".B", "..A"]


def test_each_group_is_sorted_and_lettered_on_its_own():
    means = emmeans(lm("breaks ~ wool * tension", datasets.load("warpbreaks")), "~ tension | wool")
    table = cld(means).table
    assert ("".join(table["tension"]), "".join(table[".group"])) == ("MHLHLM", "aabaaa")
    table = cld(means, reverse=True, alpha=0.1, adjust="none").table
    assert ("".join(table["tension"]), "".join(table[".group"])) == ("LHMMLH", "abbaab")
    assert list(tidy(cld(means)).columns[-3:]) == ["conf.low", "conf.high", ".group"]


def test_letters_follow_the_pairs_around_an_empty_cell():
    means = emmeans(lm("y ~ g * h + x + z", answers.gap()), "~ g * h")
    table = cld(means).table
    letters = {f"{g} {h}": set(group) for g, h, group in table[["g", "h", ".group"]].to_numpy()}
    assert list(letters.items())[-1] == ("low p", set())
    tested = pairs(means).table.dropna()
    assert 0 < (tested["p.value"] < 0.05).sum() < len(tested)
    for name, p in zip(tested["contrast"], tested["p.value"], strict=True):
        one, other = name.split(" - ")
        assert bool(letters[one] & letters[other]) == (p >= 0.05)
