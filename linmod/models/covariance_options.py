"""How a covariance of the coefficients is asked for, by a verb or as a model's default."""

from collections.abc import Callable
from itertools import repeat
from operator import is_not
from typing import Any, Literal, NamedTuple

import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats, Integers
from linmod.data import RowValues
from linmod.rows import Partition

VcovType = Literal["const", "HC0", "HC1", "HC2", "HC3", "HC4", "HAC", "CR2"]
type VcovOption = VcovType | pd.DataFrame | Floats | Callable[[Any], ArrayLike] | None
type Clusters = RowValues | pd.DataFrame | None
# One way of clustering: the code of each row's cluster, and the label of each code. Only the
# labels mean the same in every partition.
type Grouping = Callable[[Partition], tuple[Integers, pd.Index]]


class CovarianceOptions(NamedTuple):
    """The arguments of these names, as the user gave them."""

    vcov: VcovOption = None
    cluster: Clusters = None
    df: float | None = None
    lag: int | None = None

    @property
    def is_given(self) -> bool:
        return any(map(is_not, self, repeat(None)))

    @property
    def is_matrix(self) -> bool:
        """Whether the covariance is that of one fit, and cannot be worked out for another."""
        return not (self.vcov is None or isinstance(self.vcov, str) or callable(self.vcov))

    def over(self, default: CovarianceOptions) -> CovarianceOptions:
        """These options, or if they name no covariance the default's, under any `df` and `lag`."""
        if self.vcov is not None or self.cluster is not None or not default.is_given:
            return self
        return default._replace(
            df=default.df if self.df is None else self.df,
            lag=default.lag if self.lag is None else self.lag,
        )
