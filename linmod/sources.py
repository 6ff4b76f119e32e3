"""Reading a model's rows from whichever kind of data the user gave."""

from collections.abc import Mapping
from typing import Any

from linmod.formula.evaluate import Evaluator
from linmod.formula.memory import Memory
from linmod.formula.source import Table, is_dask
from linmod.formula.terms import read_terms
from linmod.model.arguments import Arguments
from linmod.model.rows import Partitioned, read_rows


def read_source(
    formula: str,
    data: Any,
    arguments: Arguments,
    scope: Mapping[str, Any],
    memory: Memory | None = None,
) -> Partitioned:
    if is_dask(data):
        from linmod.distributed.partitions import read_partitions

        terms = read_terms(formula, map(str, data.columns))
        return read_partitions(terms, data, arguments, scope, memory or Memory())
    table = Table(data).frozen()
    terms = read_terms(formula, table.keys if table.given else None)
    return read_rows(terms, arguments, Evaluator(table, scope, memory))
