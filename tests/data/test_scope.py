"""A formula sees the variables that Python code in its place would, or says that it cannot."""

import functools
from concurrent.futures import ThreadPoolExecutor

import awkward
import numpy as np
import pytest

from linmod import FormulaError, lm, mean, update

D = awkward.frame()
k = 1  # The functions below hide it.
power = 3


def assert_power(fit, wanted):
    np.testing.assert_allclose(fit.coefficients, lm(f"y ~ I(x^{wanted})", D).coefficients)


def test_callbacks_see_the_enclosing_call(k=2):
    assert_power(D.pipe(lambda d: lm("y ~ I(x^k)", d)), 2)
    assert_power(D.groupby(lambda _: 0).apply(lambda d: lm("y ~ I(x^k)", d)).iloc[0], 2)
    assert_power(D.pipe(lambda d: d.pipe(lambda e: lm("y ~ I(x^k)", e))), 2)
    assert_power(next(map(lambda d: update(lm("y ~ 1", d), "~ I(x^k)"), [D])), 2)  # noqa: C417
    assert D.pipe(lambda d: mean("~ x^k", d)) == pytest.approx((D.x**2).mean())


def test_a_library_that_calls_lm_lends_no_variables(k=2, func=2):
    assert_power(D.pipe((lm, "data"), "y ~ I(x^k)"), 2)
    assert_power(D.pipe(functools.partial(lm, "y ~ I(x^func)")), 2)


def test_a_thread_is_refused_until_it_is_given_env(k=2):
    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(FormulaError, match=r"env={'k': k}"):
            pool.submit(lambda: lm("y ~ I(x^k)", D)).result()
        assert_power(pool.submit(lambda: lm("y ~ I(x^k)", D, env={"k": k})).result(), 2)
        assert_power(pool.submit(lambda: lm("y ~ I(x^power)", D)).result(), 3)


def closure(formula, k=2, log=None, call=None):
    def sqrt(x):
        return x

    return call() if call else lambda: lm(formula, D)


def test_a_returned_closure_hides_only_what_its_maker_had():
    for formula in ("y ~ I(x^k)", "y ~ sqrt(x)"):
        with pytest.raises(FormulaError, match="env="):
            closure(formula)()
    assert_power(closure("y ~ I(x^power)")(), 3)
    assert closure("y ~ log(x)")().rank == 2


def test_another_call_of_the_maker_does_not_count():
    with pytest.raises(FormulaError, match="env="):
        closure("", k=5, call=closure("y ~ I(x^k)"))


def test_a_closure_whose_maker_is_gone_trusts_no_global():
    names = {"lm": lm, "D": D, "k": 1}
    exec("def make(k):\n    return lambda: lm('y ~ I(x^k)', D)\nfit = make(2)\ndel make", names)
    with pytest.raises(FormulaError, match="env="):
        names["fit"]()


def in_a_class_body():
    class Models:
        k = 2
        fits = [lm("y ~ I(x^k)", D) for _ in "a"]  # noqa: RUF012

    return Models.fits[0]


def as_under_a_time_magic():
    own = {"k": 2}
    return eval("[lm('y ~ I(x^k)', D) for _ in 'a']", globals(), own)[0]


@pytest.mark.parametrize("run", [in_a_class_body, as_under_a_time_magic])
def test_a_comprehension_outside_a_function(run):
    with pytest.raises(FormulaError, match="env="):
        run()


def test_a_comprehension_in_a_script_sees_its_globals():
    assert_power(eval("[lm('y ~ I(x^k)', D) for _ in 'a']", {"lm": lm, "D": D, "k": 2})[0], 2)


LAZY_SCRIPT = """
lazy import numpy as np
lazy import a_module_that_is_not_installed
lazy from math import pi
lazy from numpy import cbrt
fit = lm(formula, D, env=globals() if given else None)
"""


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(
    ("term", "plain"),
    [("I(x * pi)", f"I(x * {np.pi})"), ("cbrt(x)", "I(x^(1/3))"), ("np.cbrt(x)", "I(x^(1/3))")],
)
def test_a_lazy_import_is_like_any_other(term, plain, given):
    exec(LAZY_SCRIPT, shared := {"lm": lm, "D": D, "formula": f"y ~ {term}", "given": given})
    expected = lm(f"y ~ {plain}", D)
    np.testing.assert_allclose(shared["fit"].coefficients, expected.coefficients)
    np.testing.assert_allclose(shared["fit"].predict(D), expected.predict(D))


@pytest.mark.parametrize("term", ["nowhere", "nowhere(x)"])
def test_advice_on_a_name_carries_out_no_import(term):
    with pytest.raises(FormulaError, match="nowhere"):
        exec(LAZY_SCRIPT, {"lm": lm, "D": D, "formula": f"y ~ {term}", "given": False})
