"""The functions that an expression can call. Importing a module registers its functions."""

from linmod.language.functions import (
    arithmetic,
    bases,
    conversions,
    factors,
    groups,
    python_style,
    strings,
    summaries,
)
