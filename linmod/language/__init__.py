"""R expressions: their syntax, their values on some data, and what their transforms learn."""

from linmod.language.evaluate import Evaluator, Use, is_row_by_row
from linmod.language.functions.bases import check_defined, quantile_knots, recurrence, three_terms
from linmod.language.functions.factors import as_factor_, level_names_in
from linmod.language.functions.registry import count, function
from linmod.language.new_rows import NewDataEvaluator, same_kind
from linmod.language.operators import vector
from linmod.language.parser import Formula, parse, parse_formula
from linmod.language.state import Key, TransformState
from linmod.language.statistics import (
    Levels,
    Moments,
    Recall,
    Statistic,
    any_missing,
    levels_of,
    moments,
    used_levels_of,
)
from linmod.language.syntax import (
    Call,
    Chain,
    Constant,
    Group,
    Name,
    Node,
    Unary,
    children,
    is_chain,
    is_plain,
    joined,
    mentioned,
    names_in,
    quote_name,
    replace_dot,
    shown,
    words_in,
)
from linmod.language.user_functions import Sample, check_row_by_row
from linmod.language.writing import deparse
