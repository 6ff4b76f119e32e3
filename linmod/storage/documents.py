"""Each kind of model as JSON and back."""

import math
from dataclasses import replace
from typing import cast

import numpy as np

from linmod.data import Variables
from linmod.errors import LinmodError
from linmod.linalg import Triangle, solve
from linmod.models import (
    Absorbed,
    Control,
    Effects,
    Estimation,
    Generalized,
    History,
    Likelihood,
    Linear,
    Model,
    Multivariate,
    ResidualDigest,
    Response,
    Specification,
    Survey,
    Totals,
    family_named,
    link_named,
)
from linmod.rows import NoRows
from linmod.storage.effects import (
    read_default_covariance,
    read_effects,
    write_default_covariance,
    write_effects,
)
from linmod.storage.encoding import Json, decode, encode, to_numbers
from linmod.storage.specifications import read_specification, write_specification


def write_model(model: Model | Multivariate) -> Json:
    common = {"specification": write_specification(model.spec)}
    own: dict[str, Json]
    match model:
        case Multivariate():
            own = {"headings": model.headings, "responses": list(map(write_model, model.responses))}
            return {"kind": "several responses"} | common | own | _write_triangle(model.triangle)
        case Linear():
            names, values = model.residual_digest()
            kind, own = "linear", {"residuals": {"names": names, "values": to_numbers(values)}}
        case Generalized():
            kind, own = "generalized", _write_history(model)
        case Absorbed():
            covariance = write_default_covariance(model.covariance)
            kind, own = "absorbed", {"effects": write_effects(model.effects), "vcov": covariance}
        case _:
            raise LinmodError(f"save_model takes a fit from lm, glm or feols, not a {model.kind}.")
    return {"kind": kind} | common | {"estimation": _write_estimation(model.estimation)} | own


def read_model(saved: Json, env: Variables) -> Model | Multivariate:
    spec = read_specification(saved["specification"], env)
    if saved["kind"] == "several responses":
        responses = tuple(cast(Model, read_model(each, env)) for each in saved["responses"])
        rows = NoRows(spec.design, spec.arguments, responses[0].estimation.tally)
        triangle = _read_triangle(saved, len(spec.design.names) + len(responses))
        return Multivariate(spec, rows, responses, tuple(saved["headings"]), triangle)
    effects = read_effects(saved["effects"]) if saved["kind"] == "absorbed" else None
    estimation = _read_estimation(saved["estimation"], spec, effects)
    rows = NoRows(spec.design, spec.arguments, estimation.tally)
    match saved["kind"]:
        case "linear":
            residuals = saved["residuals"]
            digest = ResidualDigest(residuals["names"], np.array(residuals["values"], float))
            return Linear(spec, estimation, rows, digest)
        case "generalized":
            return Generalized(spec, estimation, rows, _read_history(saved, estimation))
        case "absorbed" if effects:
            covariance = read_default_covariance(saved["vcov"], spec.design.index)
            return Absorbed(spec, estimation, rows, effects, covariance=covariance)
    raise ValueError(f"no kind of model is called {saved['kind']!r}")


def _write_triangle(triangle: Triangle) -> dict[str, Json]:
    r, centre = triangle
    return {
        "triangle": [to_numbers(row[at:]) for at, row in enumerate(r)],
        "centre": None if centre is None else to_numbers(centre),
    }


def _read_triangle(saved: Json, size: int) -> Triangle:
    r = np.zeros((size, size), order="F")
    for at, (row, values) in enumerate(zip(r, saved["triangle"], strict=True)):
        row[at:] = np.array(values, float)
    return Triangle(r, None if saved["centre"] is None else np.array(saved["centre"], float))


def _write_estimation(estimation: Estimation) -> Json:
    solution = estimation.solution
    return {
        "coefficients": to_numbers(estimation.coefficients()),
        **_write_triangle(solution.triangle),
        "rss": encode(solution.rss),
        "tally": encode(estimation.tally),
        "dispersion": encode(estimation.dispersion),
        "df_residual": estimation.df_residual,
        "reference_df": encode(estimation.reference_df),
        "deviance": encode(estimation.deviance),
        "log_likelihood": encode(estimation.likelihood.value),
        "parameters": estimation.likelihood.parameters,
        "link": estimation.link.name,
        "divergent": encode(estimation.divergent),
    }


def _read_estimation(saved: Json, spec: Specification, effects: Effects | None) -> Estimation:
    triangle = _read_triangle(saved, len(spec.design.names) + 1)
    tally, coefficients = decode(saved["tally"]), np.array(saved["coefficients"], float)
    absorbed, lengths = (effects.rank, effects.lengths) if effects else (0, None)
    solution = solve(triangle, spec.arguments.tol, tally.observations - absorbed, lengths)
    if not np.array_equal(solution.aliased, np.isnan(coefficients)):
        raise ValueError("its triangle does not give its coefficients")
    # The saved ones may have been refined on the rows.
    solution = replace(solution, estimates=coefficients[solution.kept], rss=decode(saved["rss"]))
    return Estimation(
        solution,
        tally,
        decode(saved["dispersion"]),
        saved["df_residual"],
        decode(saved["reference_df"]),
        decode(saved["deviance"]),
        Likelihood(decode(saved["log_likelihood"]), saved["parameters"]),
        link_named(saved["link"]),
        decode(saved["divergent"]),
    )


def _write_history(model: Generalized) -> Json:
    history = model.history
    return {
        "family": model.family.name,
        "response_levels": history.response.levels,
        "epsilon": history.control.epsilon,
        "maxit": history.control.maxit,
        "iterations": history.iterations,
        "null_deviance": encode(history.null_deviance),
    }


def _read_history(saved: Json, estimation: Estimation) -> History:
    """The sums and the earlier coefficients serve only passes over rows, so they are not kept."""
    family = family_named(saved["family"], estimation.link.name)
    return History(
        Response(family, tuple(saved["response_levels"])),
        Control(saved["epsilon"], saved["maxit"]),
        Survey(Totals(estimation.tally, math.nan, math.nan), math.nan, math.nan, True),
        None,
        None,
        saved["iterations"],
        decode(saved["null_deviance"]),
    )
