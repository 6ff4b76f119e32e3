"""What to do in place of a function that a formula cannot call."""

from linmod.data import Variables, as_they_stand
from linmod.errors import FormulaError, nearest
from linmod.language.functions.registry import CODINGS, FUNCTIONS
from linmod.language.other_fits import VERBS
from linmod.language.syntax import Call

_COLUMN = "Make it a column first, with pandas: "
_ADVICE = {
    "lag Lag L shift": _COLUMN + 'data["x"].shift(1), or data.groupby("id")["x"].shift(1).',
    "lead": _COLUMN + 'data["x"].shift(-1).',
    "d D": _COLUMN + 'data["x"].diff().',
    "cumprod cummax cummin": _COLUMN + 'data["x"].cumprod(), cummax() or cummin().',
    "rollmean filter": _COLUMN + 'data["x"].rolling(3).mean().',
    "year month quarter day wday yday hour months weekdays quarters format strftime": (
        _COLUMN + 'data["when"].dt.year, dt.month, dt.day_name() or dt.strftime().'
    ),
    "as.POSIXct as.POSIXlt strptime ymd": _COLUMN + 'pd.to_datetime(data["when"]).',
    "grepl sub gsub strsplit sprintf trimws": _COLUMN + 'data["g"].str has the methods for text.',
    "recode case_when switch fct_recode fct_collapse": (
        "Write ifelse() or factor(g, levels =, labels =), or make a column with pandas' map()."
    ),
    "fct_relevel": 'Write relevel(g, ref = "level").',
    "fct_reorder": "Write reorder(g, x, median).",
    "ntile qcut cut2": "Write cut(x, quantile(x), include.lowest = TRUE).",
    "n": "The number of rows is length(y), and seq_along(y) numbers them.",
    "logit": "The logit of a proportion is qlogis().",
    "bcPower boxcox BoxCox": "Write the power itself, as in I((y^0.5 - 1)/0.5).",
    "ln": "The natural logarithm is log().",
    "pow power square": "Write a power inside I(), as in I(x^2).",
    "std": "The standard deviation is sd().",
    "sort rev order sample head tail": (
        "It would part the values from their rows. Sort or sample the data before the fit."
    ),
    "rnorm rexp runif rbinom jitter": "Draw the numbers first, with numpy, and make them a column.",
    "time cycle trend season ts": "Make it a column first. For the row number, write seq_along(y).",
    "rownames row.names": "Make the index a column first, with data.reset_index().",
    "cor cov tapply sapply apply by with": "Work it out first, in Python, and use its name.",
    "Error": 'Error() names the strata of an experiment: fit it with aov("y ~ a + Error(block)").',
    "s te ti t2 lo loess pspline": (
        "linmod fits no penalized or local smoothers. For a curve of fixed degrees of freedom, "
        "write ns(x, df = 4). statsmodels and pyGAM have additive models."
    ),
    "rcs": "A restricted cubic spline with k knots is ns(x, df = k - 1).",
    "pol": "Write poly(x, 2, raw = TRUE).",
    "Surv strata frailty": "linmod fits no survival models. lifelines and statsmodels have them.",
    "cluster": "For clustered standard errors, pass cluster= to coeftest.",
    "i fe": 'Write factor(g), or absorb the groups with feols("y ~ x | g").',
    "lm glm aov": "Fit that model first, and use its name, as in resid(m).",
    "model.matrix": "Write its terms in the formula, or make X = model_matrix(...) first.",
    "dbeta dlnorm plnorm qlnorm dlogis dgamma pgamma qgamma dt pt qt qqnorm": (
        "scipy.stats has the distributions. Make the values a column first."
    ),
    "nls": "linmod fits no nonlinear models. scipy's curve_fit does.",
    "colMeans colSums rowsum": "For one column, write mean(x) or sum(x), and by group ave(x, g).",
    "stdres": "Write rstandard(m).",
    "studres": "Write rstudent(m).",
    "hat influence lm.influence": "The leverages are hatvalues(m).",
}
_BY_NAME = {name: advice for names, advice in _ADVICE.items() for name in names.split()}


def unknown_function(call: Call, scope: Variables) -> FormulaError:
    """The error for a function that is neither R's nor the caller's."""
    name = call.function.rpartition("::")[2].removeprefix("np.")
    if name in VERBS:
        given = f", and {call.children[0].text} is not one" if call.children else ""
        return FormulaError(f"{name}() needs the name of a fit in scope{given}.")
    if name in CODINGS:
        return FormulaError(f"{name} chooses contrasts, so it goes inside C(): C(g, {call.text}).")
    own = [key for key, thing in as_they_stand(scope) if key[:1] != "_" and is_own_function(thing)]
    # R's functions come in families that differ at the start, as dlogis, plogis and qlogis do.
    starts = name[:1].lower(), name[1::-1].lower()
    known = [*FUNCTIONS, "cbind", *VERBS, *CODINGS, *own]
    slip = nearest(name, [each for each in known if each.lower().startswith(starts)], most=1)
    advice = _BY_NAME.get(name) or (
        f"Did you mean {slip!r}?"
        if slip
        else "Define a Python function of that name, or make the values a column of the data."
    )
    return FormulaError(f"There is no function {call.function!r} that a formula can call. {advice}")


def is_own_function(thing: object) -> bool:
    """Whether it is a function that is worth suggesting: no class, and no verb of linmod's."""
    return callable(thing) and not isinstance(thing, type) and not is_from_linmod(thing)


def is_from_linmod(thing: object) -> bool:
    return str(getattr(thing, "__module__", "")).startswith("linmod.")
