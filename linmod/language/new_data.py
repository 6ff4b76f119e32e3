"""The value of an expression on new rows, under what the fit's transforms learnt."""

from collections.abc import Callable

from linmod.data import Table, Value
from linmod.errors import DataError, did_you_mean
from linmod.language.evaluate import Evaluator
from linmod.language.functions.conversions import same_kind
from linmod.language.state import Key, TransformState, other_rows
from linmod.language.syntax import Call, Chain, Index, Node
from linmod.language.user_functions import Sample, check_row_by_row


class NewDataEvaluator(Evaluator):
    """Takes every per-row variable from the new data, and all else from the transform state."""

    def __init__(self, table: Table, state: TransformState) -> None:
        super().__init__(table, {}, state)

    def can_evaluate(self, node: Node) -> bool:
        """Whether the new data has every per-row variable of an expression."""
        return self.state.inputs_of([node]).keys() <= self.table.keys.keys()

    def look_up(self, name: str, node: Node) -> Value:
        if name not in self.state.inputs:
            return self.outside(name, node)
        if name not in self.table.keys:
            advice = did_you_mean(name, self.table.keys)
            if name in self.state.borrowed:
                raise DataError(
                    f"{name} belongs to the rows of the fit {self.state.borrowed[name]}, and has "
                    "no value for new rows. To predict, make it a column of the data and of the "
                    "new data, and fit the model with that column."
                )
            if isinstance(node, Chain | Index):
                advice = "Fit the model with data= and plain column names."
            raise DataError(f"The new data has no column {name!r}, which the model uses. {advice}")
        return same_kind(name, self.table.column(name), self.state.inputs[name])

    def learn[Result](self, key: Key, statistic: Callable[..., Result], *data: object) -> Result:
        if statistic.__name__ == other_rows.__name__:
            raise DataError("it depends on the other rows, so make it a column of the data")
        return statistic(*data)

    def check_own(self, node: Call, function: Callable[..., object], sample: Sample | None) -> None:
        fitted = self.state.learnt.get((node.text, "sample", 0))
        check_row_by_row(node, function, [fitted, sample], "to new rows")
