"""Columns from any table, checks of their text, their alignment, and the caller's scope."""

from linmod.data.current import Overlap, with_current_columns
from linmod.data.groups import Groups
from linmod.data.matching import FitData, matched_result
from linmod.data.scope import (
    Hidden,
    Variables,
    as_they_stand,
    caller_scope,
    is_variable,
    name_of,
    visible,
)
from linmod.data.table import Data, RowValues, Table, as_pandas, as_table, read
from linmod.data.text_checks import check_spaces, check_text, is_formatted_number
from linmod.data.values import (
    MANY_LEVELS,
    NO_ROWS,
    SECONDS_A_DAY,
    Duration,
    Factor,
    Logical,
    Matrix,
    Origin,
    Times,
    Value,
    as_factor,
    check_distinguishable,
    has_long_numbers,
    kind,
    label,
    length,
    like,
    missing,
    numbers,
    same_values,
    take,
    text,
    to_number,
    to_pandas,
)
