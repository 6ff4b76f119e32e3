"""Bad input raises a LinmodError that names the cause."""

import io
import warnings

import awkward
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linmod import LinearModel, LinmodError, LinmodWarning, coef, datasets, lm
from linmod.language.functions.registry import FUNCTIONS


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ dya", {}, "Did you mean 'day'"),
        ("y ~ lgo(x)", {}, "Did you mean 'log'"),
        ("y x", {}, "\\^"),
        ("~ x", {}, "needs a response"),
        ("y ~ x ~ z", {}, "one ~"),
        ("y ~ 2*x", {}, "inside I"),
        ("y ~ log(lone)", {}, "log\\(lone\\) is infinite in row 0"),
        ("y ~ g", {"subset": "g == 'low'"}, "g has only one level"),
        ("g ~ x", {}, "response g is not numeric"),
        ("y ~ x", {"weights": "z"}, "negative in row"),
        ("y ~ x", {"weights": "0 * z"}, "every weight is zero"),
        ("y ~ x", {"weights": [1, 2]}, "lengths differ: weights has 2"),
        ("y ~ I(x + c(1, 2))", {}, "lengths differ"),
        ("y ~ x + m", {"subset": "is.na(m)"}, "No rows.* m \\(3 of 3 rows"),
        ("y ~ m", {"na_action": "fail"}, "missing values in m"),
        ("y ~ x", {"na_action": "drop"}, "'omit'"),
        ("y ~ x + (1 | g)", {}, "mixed-model"),
        ("y ~ x[-1]", {}, "subset="),
        ("y ~ poly(m, 2)", {}, "missing values"),
        ("y ~ log(g)", {}, "log\\(g\\).*text"),
        ("y ~ I(g > 1)", {}, "text"),
        ("y ~ g", {"contrasts": {"g": "contr.summ"}}, "Did you mean 'contr.sum'"),
        ("y ~ g", {"contrasts": {"G": "contr.sum"}}, "Did you mean 'g'"),
        ("y ~ g", {"contrasts": {"g": np.eye(2)}}, "2 rows, for 3 levels"),
        ("y ~ eval('1')", {}, "no function 'eval'"),
        ("y ~ np.load('file')", {}, "no function 'np.load'"),
        ("y ~ np.sqrt(x, z)", {}, "1 argument"),
        ("y ~ np$pi", {}, "'np' is not a variable"),
        ("y ~ __builtins__$len", {}, "not a variable"),
        ("y ~ " + "(" * 200 + "x" + ")" * 200, {}, "nested more than 100"),
        ("y ~ " + "-" * 5000 + "x", {}, "nested more than 100"),
    ],
)
def test_the_message_names_the_cause(d, formula, options, words):
    with pytest.raises(LinmodError, match=words):
        lm(formula, d, **options)


def test_contrasts_for_a_column_outside_the_model_are_only_noted(d):
    with pytest.warns(LinmodWarning, match="'g' is absent"):
        assert lm("y ~ x", d, contrasts={"g": "contr.sum"}).rank == 2


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        (["1,5", "2", "3,25"], "1,5"),
        (["1.5", "n/a", "2"], "n/a"),
        (["1", "2", "-"], "'-'"),
        (["$10", "$12", "$9"], "\\$"),
        ([1.5, "?", 2], "\\?"),
        (["2024-01-31", "2024-02-01", "2024-02-02"], "dates as text"),
        (["31/01/2024", "01/02/2024", "02/02/2024"], "dates as text"),
        (["a", "a ", "b"], "differ only by spaces"),
        (["north", "south", "-"], "missing value"),
        ([" north", " south", " NA"], "missing value"),
        (["caf\u00e9", "cafe\u0301", "tea"], "accents"),
    ],
)
def test_ambiguous_text_is_refused_until_it_is_called_a_factor(values, shown):
    data = pd.DataFrame({"y": np.arange(6.0) ** 2, "x": values * 2})
    with pytest.raises(LinmodError, match=f"{shown}.*factor\\(x\\)"):
        lm("y ~ x", data)
    assert lm("y ~ factor(x)", data).rank == 3


@pytest.mark.parametrize("values", [["1", "2", "10"], ["-", "+", "0"], ["1-5", "6-10", "NA"]])
def test_plain_levels_are_not_refused(values):
    assert lm("y ~ x", {"y": np.arange(6.0) ** 2, "x": values * 2}).rank == 3


def test_categories_that_differ_by_spaces_are_refused_too():
    data = {"y": [1, 2, 4, 8], "x": pd.Categorical(["a", "a ", "b", "b"])}
    with pytest.raises(LinmodError, match="only by spaces"):
        lm("y ~ x", data)
    assert lm("y ~ factor(x)", data).rank == 3


def test_text_that_as_numeric_cannot_read_is_noted():
    with pytest.warns(LinmodWarning, match="coercion, as for 'none'"):
        assert lm("y ~ as.numeric(x)", {"y": [1, 2, 4], "x": ["1", "none", "3"]}).nobs() == 2
    with pytest.raises(LinmodError, match="'2,5' would become a missing value"):
        lm("y ~ as.numeric(x)", {"y": [1, 2, 4], "x": ["1", "2,5", "3"]})


def saved(frame, **options):
    return frame.to_csv(index=False, **options)


def with_cell(frame, column, cell):
    frame = frame.astype({column: object})
    frame.loc[len(frame)] = frame.iloc[0]
    frame.loc[len(frame) - 1, column] = cell
    return saved(frame)


FILES = {
    "decimal commas": (lambda f: saved(f, decimal=","), "numbers as text.*decimal="),
    "thousands": (
        lambda f: saved(f.assign(mass=f["mass"].map("{:,.0f}".format))),
        "numbers as text",
    ),
    "n/a": (lambda f: with_cell(f, "mass", "n/a"), None),
    "dash for a number": (lambda f: with_cell(f, "mass", "-"), "numbers as text"),
    "dash for a level": (lambda f: with_cell(f, "species", "-"), "missing value"),
    "padded level": (lambda f: with_cell(f, "species", " Adelie"), "only by spaces"),
    "empty rows": (lambda f: saved(f) + ",,\n\n,,\n", None),
    "title": (lambda f: "Penguins,,\n" + saved(f), "title above the header"),
    "bare title": (lambda f: "Penguins\n" + saved(f), "title above the header"),
    "semicolons": (lambda f: saved(f, sep=";"), "separator"),
    "tabs": (lambda f: saved(f, sep="\t"), "separator"),
    "padded names": (lambda f: saved(f.rename(columns=" {} ".format)), "Did you mean ' bill '"),
    "capitals": (lambda f: saved(f.rename(columns=str.upper)), "Did you mean 'BILL'"),
    "row numbers": (lambda f: f.to_csv(), "no header"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_messy_file_gives_the_clean_fit_or_names_its_fault(name):
    columns = {"bill_length_mm": "bill", "body_mass_g": "mass", "species": "species"}
    clean = (
        datasets.load("penguins").dropna(ignore_index=True)[list(columns)].rename(columns=columns)
    )
    write, words = FILES[name]
    messy = pd.read_csv(io.StringIO(write(clean)))
    if words is None:
        pd.testing.assert_series_equal(coef(lm("bill ~ .", messy)), coef(lm("bill ~ .", clean)))
    else:
        with pytest.raises(LinmodError, match=words):
            lm("bill ~ .", messy)


def test_limits():
    random = np.random.default_rng(0)
    wide = pd.DataFrame(random.normal(size=(30, 41))).add_prefix("x")
    with pytest.raises(LinmodError, match="more than 10,000 terms"):
        lm("x0 ~ .^40", wide)
    people = {"y": np.arange(50_000.0), "id": [f"p{at}" for at in range(50_000)]}
    with pytest.raises(LinmodError, match="id has 50,000 levels"):
        lm("y ~ id", people)


def test_five_thousand_terms():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 5001))).add_prefix("x")
    fit = lm("x0 ~ " + " + ".join(wide.columns[1:]), wide)
    assert (len(fit.coefficients), fit.rank) == (5001, 20)
    assert fit.call.count("+") == 4999


DATA = awkward.frame()
words = [*DATA, *"~+-*/^:(),.!|&<$`'\"[=012 ", "%in%", "1e308", "NA", "NULL", "TRUE"]
arguments = st.sampled_from(
    [*DATA, "2", "0", "-1", "1e9", "NA", "NULL", "'a'", "TRUE", "1:3", "c()"]
)
calls = st.recursive(
    arguments,
    lambda inner: st.tuples(
        st.sampled_from([*FUNCTIONS, "cbind"]), st.lists(inner, max_size=3)
    ).map(lambda call: f"{call[0]}({', '.join(call[1])})"),
    max_leaves=4,
)
texts = st.one_of(
    st.text(),
    st.lists(st.sampled_from(words), max_size=8).map(lambda parts: "y ~ " + "".join(parts)),
    calls.map("y ~ {}".format),
    st.tuples(calls, calls).map(lambda pair: "{} ~ x:{}".format(*pair)),
)


@settings(max_examples=800)
@given(texts)
def test_any_text_gives_a_fit_or_a_linmod_error(text):
    try:
        with warnings.catch_warnings(action="ignore", category=LinmodWarning):
            fit = lm(text, DATA, env={})
    except LinmodError as error:
        assert str(error)
    else:
        assert isinstance(fit, LinearModel)
        assert "Call:" in repr(fit)


def test_contrasts_of_the_wrong_height_are_refused_even_if_unused(d):
    with pytest.raises(LinmodError, match="5 rows, for 3 levels"):
        lm("y ~ g - 1", d, contrasts={"g": np.ones((5, 1))})
