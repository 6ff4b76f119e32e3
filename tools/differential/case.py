"""One model, and the questions that both sides answer about it."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd


class Check(NamedTuple):
    """A question about `fit`, in each language."""

    verb: str
    python: str
    r: str

    @property
    def on_new_rows(self) -> bool:
        return bool(re.search(r"fit, (newdata=)?new\b", self.python))


@dataclass
class Case:
    """The data are `d` and the new rows `new`; `variables` are in the caller's scope."""

    name: str
    formula: str
    data: pd.DataFrame
    new: pd.DataFrame
    # The R expressions for subset, weights and offset.
    extras: dict[str, str] = field(default_factory=dict)
    contrasts: dict[str, str] = field(default_factory=dict)
    na_action: str = "omit"
    variables: dict[str, Any] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    # With a family, the model is a glm.
    family: str = ""
    link: str = ""

    def python_call(self, formula: str | None = None) -> str:
        parts = [repr(formula or self.formula), "d"]
        for name, text in self.extras.items():
            parts.append(f"{name}={text if text in self.variables else repr(text)}")
        if self.na_action != "omit":
            parts.append(f"na_action={self.na_action!r}")
        if contrasts := self._contrasts_for(formula):
            pairs = (
                f"{name!r}: {value if value in self.variables else repr(value)}"
                for name, value in contrasts.items()
            )
            parts.append(f"contrasts={{{', '.join(pairs)}}}")
        if self.family:
            parts += [f"family={self.family!r}", *[f"link={self.link!r}"] * bool(self.link)]
        return f"{self._function}({', '.join(parts)})"

    def r_call(self, formula: str | None = None) -> str:
        parts = [formula or self.formula, "data = d" if self.family else "d"]
        parts += [f"{name} = {text}" for name, text in self.extras.items()]
        if self.na_action != "omit":
            parts.append(f"na.action = na.{self.na_action}")
        if contrasts := self._contrasts_for(formula):
            pairs = (
                f"{quoted(name)} = {value if value in self.variables else repr(value)}"
                for name, value in contrasts.items()
            )
            parts.append(f"contrasts = list({', '.join(pairs)})")
        if self.family:
            parts.append(f"family = {self.family}" + f"(link = {self.link!r})" * bool(self.link))
        return f"{self._function}({', '.join(parts)})"

    @property
    def _function(self) -> str:
        return "glm" if self.family else "lm"

    def _contrasts_for(self, formula: str | None) -> dict[str, str]:
        """A second formula takes only the contrasts of the factors that it names."""
        words = re.split(r"[ *]", formula or "")
        return {k: v for k, v in self.contrasts.items() if not formula or quoted(k) in words}

    def all_checks(self) -> list[Check]:
        """The fit itself, and then the questions about it."""
        return [Check("lm", self.python_call(), self.r_call()), *self.checks]

    def scope(self) -> dict[str, Any]:
        return {"d": self.data, "new": self.new, **self.variables}


def quoted(name: str) -> str:
    """A column's name as R code."""
    plain = re.fullmatch(r"[^\W\d_][\w.]*", name) and name not in ("if", "in", "function")
    return name if plain else f"`{name}`"
