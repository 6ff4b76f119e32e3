"""R expressions: their syntax, their values on some data, and what their transforms learn."""

from linmod.language.evaluate import Evaluator, Use, is_row_by_row
from linmod.language.functions.bases import quantile_knots
from linmod.language.functions.conversions import same_kind
from linmod.language.functions.factors import as_factor_, factor, level_names_in
from linmod.language.functions.registry import count, function, offer_coding
from linmod.language.merging import MERGEABLE, Mergeable
from linmod.language.new_data import NewDataEvaluator
from linmod.language.operators import vector
from linmod.language.parser import Formula, parse, parse_formula
from linmod.language.state import Key, Levels, Moments, Recall, TransformState, levels_of
from linmod.language.syntax import (
    Call,
    Chain,
    Constant,
    Group,
    Name,
    Node,
    Unary,
    deparse,
    is_plain,
    mentioned,
    names_in,
    quote_name,
    words_in,
)
from linmod.language.user_functions import Sample, check_row_by_row
