"""The error for a variable that is nowhere to be found."""

import re

from linmod.data.scope import Variables, is_variable
from linmod.data.table import Table
from linmod.errors import FormulaError, did_you_mean


def not_found(name: str, table: Table, scope: Variables) -> FormulaError:
    """The error for an unknown variable, with the likeliest reason."""
    where = "a column of the data, or a variable in scope" if table.given else "a variable in scope"
    known = list(table.keys) or [
        key for key, thing in scope.items() if key[:1] != "_" and is_variable(key, thing)
    ]
    advice = _file_fault(name, table) or did_you_mean(name, known)
    if table.given and table.data is None:
        advice = "A pickled fit has only the columns that it uses: pass data= to update."
    return FormulaError(f"{name!r} is not {where}. {advice}".rstrip())


def _file_fault(name: str, table: Table) -> str:
    """Signs that a file was not read as it was meant."""
    if table.labels is not None and name in table.labels.names:
        return "It is in the index: use data.reset_index()."
    for key in table.keys:
        if name != key.strip() and name in re.split(r'[;,\t|"]|  +', key):
            return f"It is part of the header {key!r}: read the file with its own separator (sep=)."
    unnamed = sum(key.startswith("Unnamed: ") for key in table.keys)
    # Under a title with no separators, pandas takes the first columns for an index.
    first_row = (
        [] if table.labels is None else table.labels[:1].to_frame().to_numpy().ravel().tolist()
    )
    if unnamed >= max(len(table.keys) - 1, 1) or name in map(str, first_row):
        return "The columns have no names: is there a title above the header (skiprows=)?"
    return ""
