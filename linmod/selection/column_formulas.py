"""A fit of only some of another's columns, written as a formula that `lm` could be given."""

from collections import Counter
from itertools import compress, product

import pandas as pd

from linmod.arrays import Flags
from linmod.formula import Columns, Design, Part, read_arguments, read_terms
from linmod.language import Constant, parse_formula
from linmod.models import Fit, model_of


def with_only_columns[AnyFit: Fit](fit: AnyFit, chosen: Flags) -> AnyFit:
    model = model_of(fit)
    design, terms = model.design, model.terms
    blocks = [
        block for block in design.blocks if block.parts and chosen[block.start : block.stop].any()
    ]
    uses = Counter(part.variable for block in blocks for part in block.parts)
    texts, contrasts = [], {}
    for block in blocks:
        own, (first, *others) = chosen[block.start : block.stop], block.parts
        if own.all() and all(part.table is None for part in block.parts):
            texts.append(":".join(terms.variables[part.variable].text for part in block.parts))
        elif (
            first.table is not None and terms.intercept and not others and uses[first.variable] == 1
        ):
            # Some of a factor's columns are that factor with fewer contrasts.
            texts.append(terms.variables[first.variable].text)
            if not own.all() or terms.names[first.variable] in model.spec.arguments.contrasts:
                names = [x.removeprefix(texts[-1]) for x in design.names[block.start : block.stop]]
                table = pd.DataFrame(first.table.T, columns=names)
                contrasts[terms.names[first.variable]] = table.loc[:, own]
        else:
            texts += compress(_column_texts(design, block), own)
    right = " + ".join(["0"] * (not terms.intercept) + texts)
    right += "".join(f" + {terms.variables[at].text}" for at in terms.offsets)
    if model.estimation.tally.omitted:  # A removed variable still drops the rows that lack it.
        unused = [at for at in range(1, len(terms.variables)) if at not in (*uses, *terms.offsets)]
        right += "".join(f" - {terms.variables[at].text}" for at in unused)
    written, old = parse_formula(f"{model.spec.response.text} ~ {right}"), model.rows
    arguments = read_arguments({}, old.arguments, contrasts=contrasts or None)
    rows = old.reread(read_terms(written), arguments, {}, old.frame.state)
    return type(fit)(model.refit(written, rows))


def _column_texts(design: Design, block: Columns) -> list[str]:
    """An expression for each of a term's columns. The first variable varies fastest."""
    parts = [_part_texts(design, part) for part in reversed(block.parts)]
    return [":".join(reversed(texts)) for texts in product(*parts)]


def _part_texts(design: Design, part: Part) -> list[str]:
    text, names = design.terms.variables[part.variable].text, design.shapes[part.variable].names
    if part.table is None:
        return [text] if len(names) == 1 else [f"{text}[, {at + 1}]" for at in range(len(names))]
    tests = [f"(as.character({text}) == {Constant(level).text})" for level in names]
    return [
        "I(" + " + ".join(f"{x!r} * {test}" for x, test in zip(row, tests, strict=True) if x) + ")"
        for row in part.table.tolist()
    ]
