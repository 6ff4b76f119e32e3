"""From a formula to its terms, its model frame and its design."""

from linmod.formula.absorbed import absorbed_factors, absorbing
from linmod.formula.arguments import (
    DEFAULT_TOL,
    Arguments,
    ContrastsFor,
    NaAction,
    Same,
    read_arguments,
)
from linmod.formula.codings import with_contrasts
from linmod.formula.contrasts import Custom, Family, coding
from linmod.formula.design import Columns, Design, Part, Shape, build_design, learn_design, write
from linmod.formula.extras import Extra, Given, on_all_rows, prediction_weights
from linmod.formula.frame import Frame
from linmod.formula.framing import evaluate_frame
from linmod.formula.recode import recoding
from linmod.formula.terms import MAX_COLUMNS, Terms, expand, read_terms
