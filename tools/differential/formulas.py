"""Random formulas and row conditions on given columns."""

from random import Random

import numpy as np

from tools.differential.frames import FACTORS, Column

_NUMERIC = [
    *("I({x}^2)", "I({x}^3)", "I({x}/2)", "I(-{x})", "I({x} * {z})", "I({x}+{z})", "abs({x})"),
    *("I(({x} - {m})^2)", "I({x} > {m})", "({x} <= {m})", "sign({x} - {m})", "I({x}/{z})"),
    *("poly({x}, 2)", "poly({x},3)", "poly({x}, degree = 2, raw = TRUE)", "poly({x}, 1)"),
    *("bs({x}, df = 4)", "bs({x}, degree = 2)", "bs({x}, knots = {m}, degree = 1)", "bs({x}, 5)"),
    *("ns({x}, 2)", "ns({x}, df = 3)", "ns({x}, knots = {m})", "ns({x}, 3, intercept = TRUE)"),
    *("scale({x})", "scale({x}, scale = FALSE)", "scale({x}, center = FALSE)"),
    *("cut({x}, 3)", "cut({x}, c(-Inf, {m}, Inf))", "cut({x}, c(-Inf, {m}, Inf), right = FALSE)"),
    *("cut({x}, c(-Inf, {m}, Inf), labels = c('lo', 'hi'))", "ifelse({x} > {m}, 'up', 'down')"),
    *("ifelse({x} > {m}, {x}, 0)", "pmin({x}, {m})", "pmax({x} - {m}, 0)", "pmax({x}, {z})"),
    *("I({x} - mean({x}, na.rm = TRUE))", "I({x} > median({x}))", "I(scale({x})^2)", "log({x})"),
    *("is.na({x})", "cbind({x}, {z})", "atan({x})", "I({x} > {m} & !{z} < 0)"),
]
_TRANSFORMS = {
    "real": _NUMERIC,
    "positive": [
        *("log({x})", "log({x}, 2)", "log10({x})", "log1p({x})", "sqrt({x})", "I(1/{x})") * 3,
        *("I({x}^-1)", "I({x}^0.5)", "exp(-{x})", "poly(log({x}), 2)", "log({x} + 1e-04)"),
        *_NUMERIC,
    ],
    "integer": [
        *("factor({x})", "as.factor({x})", "ordered({x})", "C(factor({x}), sum)") * 4,
        *(
            "I({x}%%2)",
            "I({x} %/% 2)",
            "factor({x} %% 3)",
            "I({x} %in% c(1, 2))",
            "I({x} %in% 1:3)",
        ),
        *_NUMERIC,
    ],
    "logical": ["I(!{x})", "as.numeric({x})", "factor({x})", "ifelse({x}, {z}, 0)", "I({x} * 2)"],
    "text": [
        *("factor({x})", "as.factor({x})", "ordered({x})", "I({x} == {l})", "I({x} != {l})"),
        *("relevel(factor({x}), ref = {l})", "interaction({x}, {g})", "C(factor({x}), helmert)"),
        *("factor({x}, levels = c({all}))", "I({x} %in% c({l}, 'other'))"),
    ],
    "factor": [
        *("factor({x})", "relevel({x}, {l})", "relevel({x}, ref = {l})", "as.numeric({x})"),
        *("C({x}, sum)", "C({x}, contr.helmert)", "C({x}, poly)", "C({x}, SAS)", "I({x} == {l})"),
        *("C({x}, base = 2)", "C({x}, treatment)", "interaction({x}, {g})", "droplevels({x})"),
        *("interaction({x}, {g}, drop = TRUE, sep = '_')", "ordered({x})"),
    ],
    "ordered": [
        *("factor({x}, ordered = FALSE)", "as.numeric({x})", "I({x} > {l})", "factor({x})"),
        *("C({x}, treatment)", "C({x}, contr.sum)"),
    ],
    "date": ["as.numeric({x})", "I({x} > as.Date('2023-01-01'))", "poly(as.numeric({x}), 2)"],
    "time": ["as.numeric({x})", "I(as.numeric({x})/86400)"],
}
_SHAPES = [
    *("{a} * {b}", "{a}:{b}", "{a}*{b}", "{a} + {a}:{b}", "{a}/{b}", "{a} + {b} %in% {a}") * 2,
    *("({a} + {b})^2", "({a} + {b} + {c})^2", "{a} * {b} * {c}", "({a} + {b}) * {c}"),
    *("({a} + {b}):{c}", "{a}/({b} + {c})", "({a} + {b})/{c}", "{a} * {b} - {a}", "{a}:{b}:{c}"),
    *("{a} * {b} - {b}:{a}", "{b}:{a} + {a} + {b}", "({a} + {b} + {c})^3 - {a}:{b}:{c}"),
    *("{a} %in% {b}", "{a}^2", "({a} + 0)", "{a}/{b}/{c}", "{a} + {b} - {b}", "({a} - 1):{b}"),
]
_INTERCEPTS = ["{} - 1", "0 + {}", "{} + 0", "-1 + {}", "1 + {}", "{} - 0", "0 + {} + 1", "{} - 1"]
_NUMBERS = ("real", "positive", "integer")


class Formulas:
    def __init__(self, random: Random, columns: list[Column]) -> None:
        self.random, self.columns = random, columns
        self.large = len(columns[0].values) > 10_000
        self.transformed = random.choice([0, 0.25, 0.25, 0.6])

    def right_side(self, offsets: float = 0.06) -> tuple[str, list[str]]:
        """The right side, and the parts that were added to make it. `offsets` is a chance."""
        random, draw = self.random, self.random.random()
        if draw < 0.02:
            return random.choice(["1", "1", "0"]), []
        if draw < 0.12:
            dots = [".", ".", f". - {random.choice(self.columns).code}", f". + {self.variable()}"]
            parts = [random.choice(dots + [".^2", f". * {self.variable()}"] * (not self.large))]
        else:
            count = random.randint(1, len(self.columns))
            parts = [self.part(column) for column in self.columns[:count]]
        if random.random() < offsets and (number := self.of_kind(_NUMBERS)):
            parts.append(f"offset({random.choice(['{}', '{}/2', '0.1 * {}']).format(number.code)})")
        text = " + ".join(parts)
        return random.choice(_INTERCEPTS).format(text) if random.random() < 0.2 else text, parts

    def left_side(self, y: Column) -> str:
        other = self.of_kind(_NUMBERS) or y
        forms = ["I({y}^2)", "{y} - {x}", "{y}/2", "scale({y})", "abs({y})", "I({y} > {m})", "-{y}"]
        forms += ["cbind({y}, {x})", "cbind(first = {y}, sq = {y}^2)", "({y} + 1)^2"]
        forms += ["log({y})", "sqrt({y})", "1/{y}"] * 3 * (y.kind == "positive")
        form = self.random.choice(forms) if self.random.random() < 0.2 else "{y}"
        return form.format(y=y.code, x=other.code, m=self.middle(y))

    def part(self, column: Column) -> str:
        first, random = self.variable(column), self.random
        others = [other for other in self.columns if other is not column] or self.columns
        if random.random() < (0.8 if self.large else 0.7):
            return first
        if self.large:  # R would take minutes over a wider design.
            return f"{first} * {random.choice(others).code}"
        b, c = (self.variable(random.choice(others)) for _ in range(2))
        return random.choice(_SHAPES).format(a=first, b=b, c=c)

    def variable(self, column: Column | None = None) -> str:
        random = self.random
        column = column or random.choice(self.columns)
        if random.random() >= self.transformed:
            return column.code
        number, factor = self.of_kind(_NUMBERS), self.of_kind(FACTORS)
        levels = [repr(level) for level in column.levels] or [""]
        return random.choice(_TRANSFORMS[column.kind]).format(
            x=column.code,
            z=number.code if number else "1",
            g=(factor or column).code,
            m=self.middle(column),
            l=random.choice(levels),
            all=", ".join(levels),
        )

    def condition(self) -> str:
        """A subset."""
        random = self.random
        column = random.choice(self.columns)
        x = column.code
        if random.random() < 0.2:
            size = len(column.values)
            return random.choice(["-1", "-c(1, 2)", f"1:{size - size // 4}", f"{size}:2"])
        if column.levels:
            level = repr(random.choice(column.levels))
            return random.choice([f"{x} != {level}", f"!{x} %in% c({level}, 'other')"])
        if column.kind in _NUMBERS:
            middle = self.middle(column)
            return random.choice([f"{x} >= {middle}", f"{x} < {middle} | is.na({x})"])
        return random.choice([x, f"!{x}"]) if column.kind == "logical" else f"!is.na({x})"

    def of_kind(self, kinds: tuple[str, ...]) -> Column | None:
        found = [column for column in self.columns if column.kind in kinds]
        return self.random.choice(found) if found else None

    def middle(self, column: Column) -> str:
        """A short literal among the column's values."""
        centre, spread = np.median(column.values), np.ptp(column.values)
        digits = 3 + int(np.log10(1 + abs(centre) / spread)) if spread else 3
        return f"{centre:.{min(digits, 12)}g}"
