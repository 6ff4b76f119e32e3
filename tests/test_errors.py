"""An error suggests only real slips, and shows only the user's own lines."""

import subprocess
import sys

import pytest

import linmod
from linmod import LinmodError, lm
from linmod.errors import did_you_mean


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("wieght", "weight"),
        ("Weight", "weight"),
        ("sepal_length", "Sepal.Length"),
        ("sepal_lenht", "Sepal.Length"),
        ("bill", "bill_length_mm"),
        ("x3", None),
        ("z", None),
        ("ago", None),
        ("agr", "age"),
        ("width", None),
        ("Sepal.Width", None),
        ("wage", "age"),
        ("", None),
    ],
)
def test_only_a_slip_is_suggested(typed, meant):
    advice = did_you_mean(typed, ["x1", "y", "age", "weight", "Sepal.Length", "bill_length_mm"])
    assert advice == f"Did you mean {meant!r}?" if meant else advice.startswith("The choices are")


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ("lag(x)", "shift"),
        ("dplyr::lag(x)", "shift"),
        ("diff(x)", r"\.diff\(\)"),
        ("x + Error(g/h)", "aov"),
        ("x | g", "feols"),
        ("x + (1 | g)", "mixed-model"),
        ("s(x)", "ns"),
        ("Surv(x, l)", "survival"),
        ("sort(x)", "Sort"),
        ("ln(x)", "log"),
        ("Sum(g)", "inside C"),
        ("DataErrors(x)", "Define"),
        ("trigamma(x)", "Define"),
        ("is.numeric(x)", "Define"),
        ("plnorm(x)", "scipy.stats"),
        ("updat(x)", "Define"),
        ("tidy(x)", "Define"),
    ],
)
def test_a_function_gets_its_own_advice(d, right, words):
    with pytest.raises(LinmodError, match=words) as caught:
        lm(f"y ~ {right}", d, env=vars(linmod))
    assert "Did you mean" not in str(caught.value)


def test_the_users_own_function_is_suggested(d):
    with pytest.raises(LinmodError, match="Did you mean 'double'"):
        lm("y ~ duoble(x)", d, env={"double": lambda x: 2 * x})


SETUP = "import linmod\ncars = linmod.datasets.load('cars')\n"
SLIP = "def fit():\n    return linmod.lm('dist ~ sped', cars)\nfit()\n"
BUG = "linmod.rows.reading.read_table = None\nlinmod.lm('dist ~ speed', cars)\n"


def traceback_of(script, folder):
    (path := folder / "script.py").write_text(SETUP + script)
    return subprocess.run([sys.executable, path], capture_output=True, text=True).stderr


def test_a_script_shows_the_users_lines_for_bad_input_and_all_for_a_bug(tmp_path):
    shown = traceback_of(SLIP, tmp_path)
    assert shown.count("File ") == shown.count("script.py") == 2
    assert shown.endswith("Did you mean 'speed'?\n")
    assert "reading.py" in traceback_of("linmod.LinmodError()\n" + BUG, tmp_path)


def test_so_does_a_notebook():
    nbclient, nbformat = map(pytest.importorskip, ["nbclient", "nbformat"])
    pytest.importorskip("ipykernel")
    cells = list(map(nbformat.v4.new_code_cell, [SETUP, SLIP, BUG]))
    notebook = nbclient.execute(nbformat.v4.new_notebook(cells=cells), allow_errors=True)
    slip, bug = ("\n".join(cell.outputs[0].traceback) for cell in notebook.cells[1:])
    assert "Did you mean 'speed'" in slip
    assert "Cell" in slip
    assert ".py" not in slip
    assert slip.count("\n") < 20
    assert "reading.py" in bug
