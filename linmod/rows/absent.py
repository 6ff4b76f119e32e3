"""The rows of a model that was loaded from a file, which has none."""

from dataclasses import dataclass
from typing import NoReturn

from linmod.errors import LinmodError
from linmod.formula import Arguments, Design, Frame
from linmod.rows.partition import Tally


@dataclass(frozen=True, eq=False)
class NoRows:
    """See `Rows` for what the methods would do."""

    design: Design
    arguments: Arguments
    tally: Tally
    resident = None

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise LinmodError(
            "This needs the rows, and a model from load_model has none. Fit the model to its data "
            "again. Without rows, predict needs newdata=, and a glm has only Wald intervals: "
            'confint(fit, vcov="const").'
        )

    @property
    def frame(self) -> Frame:
        self._refuse()

    in_memory = column_names = triangle = total = collect = map = quartiles = _refuse
    reread = changed = counted = also_reading = _refuse
