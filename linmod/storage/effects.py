"""What a fit from `feols` adds to a saved model: its effects, and any default covariance."""

from typing import cast

import numpy as np
import pandas as pd

from linmod.linalg import Components, Dependencies
from linmod.models import Effects
from linmod.storage.encoding import Json, decode, encode


def write_effects(effects: Effects) -> Json:
    return {
        "levels": list(map(_write_levels, effects.levels)),
        "estimates": encode(tuple(effects.estimates)),
        "of_columns": encode(tuple(effects.of_columns)),
        "components": [[*pair, encode(tuple(x))] for pair, x in effects.components.items()],
        "dependencies": encode(tuple(effects.dependencies)),
        "rank": effects.rank,
        "singletons": effects.singletons,
        "lengths": encode(effects.lengths),
        "explained": encode(effects.explained),
    }


def read_effects(saved: Json) -> Effects:
    return Effects(
        list(map(_read_levels, saved["levels"])),
        decode(saved["of_columns"]),
        decode(saved["estimates"]),
        {(i, j): Components(*decode(each)) for i, j, each in saved["components"]},
        Dependencies(*decode(saved["dependencies"])),
        saved["rank"],
        saved["singletons"],
        decode(saved["lengths"]),
        decode(saved["explained"]),
    )


def _write_levels(levels: pd.Index) -> Json:
    if isinstance(levels, pd.MultiIndex):
        used = levels.remove_unused_levels()
        return {
            "parts": list(map(_write_levels, used.levels)),
            "codes": [np.asarray(x).tolist() for x in used.codes],
        }
    if isinstance(levels, pd.DatetimeIndex):
        return {
            "microseconds": levels.to_numpy("M8[us]").astype(np.int64).tolist(),
            "zone": encode(levels.tz),
        }
    return {"values": encode(tuple(levels.tolist()))}


def _read_levels(saved: Json) -> pd.Index:
    if "parts" in saved:
        return pd.MultiIndex([_read_levels(x).tolist() for x in saved["parts"]], saved["codes"])
    if "microseconds" in saved:
        stamps, zone = (
            pd.DatetimeIndex(np.array(saved["microseconds"], "M8[us]")),
            decode(saved["zone"]),
        )
        return stamps.tz_localize("UTC").tz_convert(zone) if zone else stamps
    values = list(decode(saved["values"]))
    return cast(pd.Index, pd.Index(values, dtype=object if isinstance(values[0], str) else None))


def write_default_covariance(matrix: pd.DataFrame | None) -> Json:
    if matrix is None:
        return None
    return {"matrix": encode(matrix.to_numpy()), "notes": encode(dict(matrix.attrs))}


def read_default_covariance(saved: Json, names: pd.Index) -> pd.DataFrame | None:
    if saved is None:
        return None
    matrix = pd.DataFrame(decode(saved["matrix"]), names, names)
    matrix.attrs = decode(saved["notes"])
    return matrix
