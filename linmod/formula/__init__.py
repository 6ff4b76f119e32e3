"""From a formula to its terms, its model frame and its design."""

from linmod.formula.arguments import (
    DEFAULT_TOL,
    Arguments,
    ContrastsFor,
    NaAction,
    Same,
    check_contrasts,
    read_arguments,
)
from linmod.formula.contrasts import Family
from linmod.formula.design import Columns, Design, build_design, learn_design, write
from linmod.formula.frame import Frame
from linmod.formula.framing import evaluate_frame, prediction_weights
from linmod.formula.given import Extra, Given, on_all_rows
from linmod.formula.levels import drop_unused_levels, level_counts
from linmod.formula.missing import no_rows_error
from linmod.formula.recode import recoding
from linmod.formula.terms import MAX_COLUMNS, Terms, changed, expand, read_terms, updated
