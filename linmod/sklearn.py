"""A linear or generalized linear model as a scikit-learn estimator. It needs the sklearn extra."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from linmod.api import glm, lm
from linmod.arrays import Floats
from linmod.data import Variables, as_pandas
from linmod.errors import LinmodError
from linmod.formula import ContrastsFor
from linmod.language import parse_formula
from linmod.models import FamilyName, LinkName
from linmod.rows import Unseen


class FormulaRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """`lm`, or with a family `glm`, for scikit-learn's pipelines and searches.

    Parameters
    ----------
    formula : str
        The right side, such as ``"~ x + g"``. The columns of an array are ``x0``, ``x1``, ...
    family, link : str, optional
        As in `glm`. Predictions are on the scale of the response.
    contrasts : mapping, optional
        As in `lm`.
    unseen : {"error", "nan"}
        As in `predict`.
    env : mapping, optional
        Constants and functions that the formula uses. The caller's scope is not searched, since
        a worker process would not have it.

    Attributes
    ----------
    fit_ : LinearModel or GeneralizedLinearModel
    coef_ : Series
        The coefficients under R's names, with the intercept.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV, KFold
    >>> from linmod.sklearn import FormulaRegressor
    >>> grid = {"formula": ["~ hp", "~ poly(hp, 2) + wt"]}
    >>> search = GridSearchCV(FormulaRegressor(), grid, cv=KFold(4, shuffle=True, random_state=1))
    >>> search.fit(mtcars[["hp", "wt"]], mtcars["mpg"]).best_params_
    {'formula': '~ poly(hp, 2) + wt'}
    """

    def __init__(
        self,
        formula: str = "~ .",
        *,
        family: FamilyName | None = None,
        link: LinkName | None = None,
        contrasts: ContrastsFor | None = None,
        unseen: Unseen = "error",
        env: Variables | None = None,
    ) -> None:
        self.formula, self.family, self.link = formula, family, link
        self.contrasts, self.unseen, self.env = contrasts, unseen, env

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model. As everywhere in scikit-learn, rows are paired by position."""
        if parse_formula(self.formula).left is not None:
            raise LinmodError('The response is y, so give only the right side, as in "~ x + g".')
        response = validate_data(self, y=y, y_numeric=True)
        columns = self._columns(X, reset=True)
        check_consistent_length(X, response, sample_weight)
        name = "y"
        while name in columns:
            name = f".{name}"
        options: dict[str, Any] = {"contrasts": self.contrasts, "env": self.env or {}}
        options["weights"] = None if sample_weight is None else np.asarray(sample_weight)
        if self.family or self.link:
            options |= {"family": self.family, "link": self.link}
        fitter = glm if self.family or self.link else lm
        self.fit_ = fitter(f"{name} {self.formula}", columns.assign(**{name: response}), **options)
        self.coef_ = self.fit_.coefficients
        return self

    def predict(self, X: Any) -> Floats:
        """The predicted means: NaN in a row that lacks a predictor."""
        check_is_fitted(self)
        columns = self._columns(X, reset=False)
        return np.array(self.fit_.predict(columns, type="response", unseen=self.unseen), float)

    def _columns(self, given: Any, reset: bool) -> pd.DataFrame:
        """A table keeps its names and kinds of column. Anything else must be a matrix."""
        if not hasattr(given, "columns"):
            given = validate_data(self, given, reset=reset, ensure_all_finite="allow-nan")
            names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(given.shape[1])])
            return pd.DataFrame(given, columns=names)
        validate_data(self, given, reset=reset, skip_check_array=True)
        frame = as_pandas(given).reset_index(drop=True)
        is_named = hasattr(self, "feature_names_in_")
        return (
            frame
            if is_named
            else frame.set_axis([f"x{at}" for at in range(frame.shape[1])], axis=1)
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
