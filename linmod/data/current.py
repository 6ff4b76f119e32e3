"""A fit's data as it now stands, for the columns that the fit did not use.

The user may have sorted, filtered or edited the frame since, or given its name to another one.
Rows are recognised by their labels together with their values in the columns that the fit read.
"""

from collections.abc import Iterable

import numpy as np

from linmod.data.table import Table
from linmod.data.values import NO_ROWS, Matrix, Value, as_factor, length, same_values, take
from linmod.errors import DataError, LinmodError


class Overlap:
    """The rows of a fit's table and of another that share a label, by their positions in each."""

    def __init__(self, old: Table, new: Table) -> None:
        for name in old.values.keys() & new.keys.keys():
            new.check_length(name, new.column(name))
        self.old, self.new, self.old_rows, self.new_rows = old, new, NO_ROWS, NO_ROWS
        if new.index.equals(old.index):
            self.old_rows = self.new_rows = np.arange(len(old.index))
        elif old.labels is not None and new.labels is not None and new.index.is_unique:
            positions = new.index.get_indexer(old.index)
            self.old_rows, self.new_rows = np.flatnonzero(positions >= 0), positions[positions >= 0]

    def agrees(self, old: Value, new: Value) -> bool:
        return same_values(take(old, self.old_rows), take(new, self.new_rows))

    def unchanged_columns(self) -> dict[str, bool]:
        """For each column that the fit read and the other table has, whether the two agree."""
        names = [name for name in self.old.values if name in self.new.keys and len(self.old_rows)]
        return {name: self.agrees(self.old.values[name], self.new.column(name)) for name in names}

    def are_same_rows(self) -> bool:
        """Whether every column agrees, or one does whose values alone tell the rows apart."""
        agree = self.unchanged_columns()
        same = [self.old.values[name] for name in agree if agree[name]]
        return 0 < len(same) == len(agree) or any(map(identifies_rows, same))


def identifies_rows(value: Value) -> bool:
    """Whether no two rows have the same value."""
    return not isinstance(value, Matrix) and len(np.unique(as_factor(value).codes)) == length(value)


def with_current_columns(old: Table, names: Iterable[str], namesake: object) -> Table:
    """The fit's rows for another use. `namesake` is what the caller now calls the fit's data."""
    names = set(names)
    old.check_unchanged()
    table, unread = old.keeping(names), names - old.values.keys()
    if not (unread and old.given):
        return table
    new = _related(old, namesake) or Table(old.data)
    if wanted := unread & new.keys.keys():
        shared = Overlap(old, new)
        is_whole = len(shared.old_rows) == len(old.index) and shared.are_same_rows()
        for name in wanted:
            value = new.column(name)
            new.check_length(name, value)
            if is_whole:
                table.values[name] = take(value, shared.new_rows)
                table.keys = {name: 0} | table.keys
            elif not _is_as_it_was(table, name, value, shared):
                raise DataError(
                    f"The data has changed since the fit, so the fit's rows cannot be found in "
                    f"{name!r} as it now stands. Fit the model again, as with update(data=)."
                )
    return table


def _related(old: Table, namesake: object) -> Table | None:
    """The table that now has the data's name, if it agrees with all that the fit read."""
    if namesake is old.data or not (old.data is None or type(namesake) is type(old.data)):
        return None
    try:
        new = Table(namesake)
        agree = Overlap(old, new).unchanged_columns()
    except LinmodError:
        return None
    return new if agree and all(agree.values()) else None


def _is_as_it_was(table: Table, name: str, value: Value, shared: Overlap) -> bool:
    """Whether the copy made at the fit is still good, as far as the rows that remain can show."""
    has_copy = table.is_frozen and name in table.keys
    return has_copy and len(shared.old_rows) > 0 and shared.agrees(table.column(name), value)
