import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linmod import FormulaError
from linmod.formula.terms import read_terms
from linmod.language.parser import parse, parse_formula
from linmod.language.syntax import deparse


@pytest.mark.parametrize(
    ("text", "deparsed"),
    [
        ("y~x**2", "y ~ x^2"),
        ("I(1e5+.50+100000L+0x10)", "I(1e+05 + 0.5 + 100000L + 16)"),
        ("f(a=1,'b\"')", 'f(a = 1, "b\\"")'),
        ("a %% b %in% c / d", "a%%b %in% c/d"),
        ("`x` + `my col` + `if` + _a", "x + `my col` + `if` + `_a`"),
        ("y ~\n  x", "y ~ x"),
        ("bs(x, knots=[1, 2])", "bs(x, knots = c(1, 2))"),
    ],
)
def test_deparses_as_r_does(text, deparsed):
    assert parse(text).text == deparsed


@pytest.mark.parametrize(
    ("text", "column"),
    [("y ~ x +", 7), ("y ~ (x + z", 10), ("y ~ x z", 6), ("y ~ x + * z", 8), ("y ~ X[:, 1]", 6)],
)
def test_a_caret_points_at_the_fault(text, column):
    with pytest.raises(FormulaError) as error:
        parse(text)
    *_, line, caret = str(error.value).splitlines()
    assert (line, caret) == ("    " + text, " " * (4 + column) + "^")


def test_long_text_breaks_where_r_breaks_it():
    node = parse(
        "lm(formula = y ~ x + a_rather_long_name_for_one_column_of_the_frame_x %in% g + m)"
    )
    assert [line.strip() for line in deparse(node).splitlines()][1] == "g + m)"


@pytest.mark.parametrize(
    ("old", "change", "new"),
    [
        ("y ~ a*b + offset(z) - 1", ". ~ . - a:b + c", "y ~ a + b + c + offset(z) - 1"),
        ("y ~ a", ". ~ . - a", "y ~ 1"),
        ("y ~ b + a + a:b", "~ . - b", "y ~ a + b:a"),
        ("y + 1 ~ a", ". * 2 ~ .:c", "(y + 1) * 2 ~ a:c"),
    ],
)
def test_updating_a_formula(old, change, new):
    assert read_terms(parse_formula(old)).updated(parse_formula(change)).formula.node.text == new


atoms = st.sampled_from(["x", "`a b`", "2", "1e-7", "3L", "'t\\n'", "TRUE", "é", "."])
operators = st.sampled_from(["+", "-", "*", "/", "^", "**", ":", "%in%", "%%", "&", "|"])
expressions = st.recursive(
    atoms,
    lambda inner: st.one_of(
        st.tuples(inner, operators, inner).map(" ".join),
        st.tuples(st.sampled_from("-+!"), inner).map("".join),
        inner.map("({})".format),
        st.tuples(inner, inner).map(
            lambda pair: "f({}, k = {} > 0)".format(pair[0], f"({pair[1]})")
        ),
    ),
)


@settings(max_examples=200)
@given(expressions)
def test_parsing_what_was_deparsed_changes_nothing(text):
    once = parse(text)
    assert parse(once.text).text == once.text
    assert parse(deparse(once, cutoff=20)).text == once.text
