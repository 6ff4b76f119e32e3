"""Passes over the rows of a model matrix, block by block."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from linmod.arrays import Flags, Floats, Integers
from linmod.data import Matrix, Value, Variables, numbers, take
from linmod.formula import Columns, Design, Frame, write
from linmod.language import Evaluator, Node
from linmod.linalg import (
    CellMeans,
    Solution,
    Triangle,
    add_within,
    combine,
    fold,
    gradient_pieces,
    in_parallel,
    long_spans,
    one_blas_thread,
    reduce_block,
    running_total,
    spans,
    stacked_triangle,
    staircase_triangle,
    sum_exactly,
    tall_spans,
    triangle_of,
)
from linmod.rows.cells import Cells, find_cells

# The most entries in a model matrix that is kept.
_SMALL = 5000
# The fewest rows for which a product is made from a few columns at a time.
_TILED = 20_000


class Tally(NamedTuple):
    """What a fit needs to know of its rows, besides their triangle."""

    rows: int
    observations: int  # The rows whose weight is not zero.
    omitted: int
    least_weight: float = 1.0
    greatest_weight: float = 1.0
    log_weights: float = 0.0

    @classmethod
    def total(cls, parts: Iterable[Tally]) -> Tally:
        rows, observations, omitted, least, greatest, logs = zip(*parts, strict=True)
        return cls(sum(rows), sum(observations), sum(omitted), min(least), max(greatest), sum(logs))


def tally_of(frame: Frame) -> Tally:
    return tally_weights(frame.size, frame.kept(frame.weights), frame.omitted)


def tally_weights(size: int, weights: Floats | None, omitted: int) -> Tally:
    if weights is None:
        return Tally(size, size, omitted)
    least, greatest = float(weights.min(initial=np.inf)), float(weights.max(initial=0))
    positive = weights if least else weights[weights > 0]
    return Tally(size, len(positive), omitted, least, greatest, float(np.log(positive).sum()))


@dataclass(eq=False)
class Partition:
    """Rows in memory, whose model matrix is written in blocks. Spans count the model's rows."""

    design: Design
    frame: Frame

    def __post_init__(self) -> None:
        frame = self.frame
        self.size = frame.size
        self.weights: Floats | None = frame.kept(frame.weights)
        self.offset: Floats | None = frame.kept(frame.offset)
        response = frame.values.get(0) if frame.terms.has_response else None
        self.responses = (
            len(response.values) if isinstance(response, Matrix) else int(response is not None)
        )
        self.cells = find_cells(self.design, frame)

    @property
    def y(self) -> Floats:
        """The response. Several make a row each."""
        values = numbers(self.frame.kept(self.frame.values[0]))
        return values[0] if values.ndim == 2 and len(values) == 1 else values

    @property
    def observed(self) -> Flags | slice:
        """The rows whose weight is not zero."""
        return slice(None) if self.weights is None else self.weights > 0

    def evaluate(self, node: Node, scope: Variables) -> Value:
        """An expression on the model's rows."""
        frame = self.frame
        return frame.kept(Evaluator(frame.table, scope, frame.state).variable(node))

    def block(
        self,
        span: slice,
        terms: Sequence[Columns] | None = None,
        y: bool = False,
        shift: Floats | None = None,
    ) -> Floats:
        """The columns of some terms, or of all, less `shift`. With `y`, the response follows."""
        terms = self.design.blocks if terms is None else terms
        width = (
            len(self.design.names) if terms is self.design.blocks else sum(t.width for t in terms)
        )
        block = np.empty((width + y * self.responses, len(range(self.size)[span])))
        if terms is self.design.blocks and self.small_matrix is not None:
            x = self.small_matrix[:, span]
            block[:width] = x if shift is None else x - shift
        else:
            write(terms, self.frame.values, self.rows_in(span), block, shift)
        if len(block) > width:
            self.write_response(span, block[width:])
        return block

    @cached_property
    def small_matrix(self) -> Floats | None:
        """The whole of a small X, which takes longer to write again than to use."""
        if self.size * len(self.design.names) > _SMALL:
            return None
        matrix = np.empty((len(self.design.names), self.size))
        write(self.design.blocks, self.frame.values, self.rows_in(slice(0, self.size)), matrix)
        return matrix

    def rows_in(self, span: slice) -> slice | Integers:
        """The rows of the data that some of the model's are."""
        return span if self.frame.rows is None else self.frame.rows[span]

    def write_response(self, span: slice, out: Floats) -> None:
        out[:] = numbers(take(self.frame.values[0], self.rows_in(span)))
        if self.offset is not None:
            out -= self.offset[span]

    def weights_in(self, span: slice) -> Floats | None:
        return None if self.weights is None else self.weights[span]

    def offset_in(self, span: slice) -> Floats | None:
        return None if self.offset is None else self.offset[span]

    def problem(self, span: slice, terms: Sequence[Columns]) -> tuple[Floats, Floats | None]:
        """A block of `[X y]`, with its weights."""
        return self.block(span, terms, y=True), self.weights_in(span)

    def triangle(self) -> Triangle:
        """The triangle of the weighted `[X y]`."""
        if self.cells is not None:
            return self._triangle_by_cells(self.cells)
        design, width = self.design, len(self.design.names) + self.responses
        return stacked_triangle(
            lambda span: self.problem(span, design.blocks),
            tall_spans(self.size, width),
            width,
            design.terms.intercept,
        )

    def _triangle_by_cells(self, cells: Cells) -> Triangle:
        width, intercept = len(self.design.names) + self.responses, self.design.terms.intercept
        varying = [*cells.varying_columns, *range(len(self.design.names), width)]

        def reduce(span: slice) -> CellMeans:
            block, weights = self.problem(span, cells.varying)
            return reduce_block(block, cells.of_rows(span), weights, cells.count)

        blocks = tall_spans(self.size, len(varying), at_least=8 * cells.count)
        reduced = combine(in_parallel(reduce, blocks), cells.count)
        centre = np.zeros(width)
        centre[varying] = reduced.centre
        means = reduced.means + (0 if intercept else reduced.centre[:, None])

        def of_means(which: slice | Integers) -> Floats:
            block = np.empty((width, len(reduced.cells[which])))
            block[cells.fixed_columns] = cells.block(reduced.cells[which])
            block[varying] = means[:, which]
            return block

        if cells.steps:
            roots = np.sqrt(reduced.weights)
            r = staircase_triangle(lambda at: of_means(at) * roots[at], len(roots), cells.steps)
            between = Triangle(r).recentred() if intercept else Triangle(r)
        else:
            between = fold(
                lambda span: triangle_of(of_means(span), reduced.weights[span], intercept),
                tall_spans(len(reduced.cells), width),
            )
        return add_within(between, reduced.within, varying, centre)

    def products[Result](
        self,
        matrix: Floats,
        centre: Floats | None,
        use: Callable[[slice, Floats], Result],
        in_order: bool = False,
    ) -> list[Result]:
        """`use(span, product)` for each block of (X − centre) @ matrix, transposed.

        Blocks run on threads, unless they must be used `in_order`.
        """
        cells = self.cells
        terms = self.design.blocks if cells is None else cells.varying
        columns = slice(len(matrix)) if cells is None else cells.varying_columns
        factors = np.ascontiguousarray(matrix[columns].T)
        shift = None if centre is None else centre[columns, None]
        by_cell = None if cells is None else cells.products(matrix, centre)
        # A long, narrow tile stays in cache, and each of its columns is worth a turn at the lock.
        outputs, width = factors.shape
        tiles = _tiles(terms, 8 * outputs) if self.size > _TILED else [(terms, slice(0, width))]

        def share(span: slice, some: Sequence[Columns], at: slice) -> Floats:
            block = self.block(span, some, shift=None if shift is None else shift[at])
            return np.asarray(factors[:, at].dot(block))

        def run(span: slice) -> Result:
            product = share(span, *tiles[0])
            for tile in tiles[1:]:
                product += share(span, *tile)
            if cells is not None and by_cell is not None:
                product += by_cell.take(cells.of_rows(span), axis=1)
            return use(span, product)

        blocks = long_spans(self.size, max(outputs, *[at.stop - at.start for _, at in tiles]))
        # For a single product BLAS's threads gain nothing, and would spin on into the next pass.
        is_light = len(blocks) == 1 and outputs <= 2 and self.size > _TILED
        if not (in_order or is_light):
            return in_parallel(run, blocks)
        with one_blas_thread():
            return [run(span) for span in blocks]

    def per_row(
        self, matrix: Floats, centre: Floats | None, use: Callable[[Floats], ArrayLike], width: int
    ) -> Floats:
        """`width` numbers for each row, which `use` makes of each block of `products`."""
        result = np.empty((width, self.size))
        self.products(
            matrix, centre, lambda span, product: np.copyto(result[:, span], use(product))
        )
        return result

    def times(self, vector: Floats, centre: Floats | None = None) -> Floats:
        """(X − centre) @ vector."""
        return np.asarray(self.per_row(vector[:, None], centre, lambda product: product, 1)[0])

    def residuals(self, vector: Floats, centre: Floats) -> Floats:
        """The response less its offset and the last of `centre`, less (X − centre) @ vector."""
        result = np.empty((1, self.size))

        def subtract(span: slice, product: Floats) -> None:
            out = result[:, span]
            self.write_response(span, out)
            out -= centre[-1]
            out -= product

        self.products(vector[:, None], centre, subtract)
        return np.asarray(result[0])

    def q_blocks[Result](
        self, solution: Solution, use: Callable[[slice, Floats], Result], in_order: bool = False
    ) -> list[Result]:
        """`products` with X·R⁻¹. Times the roots of the weights, its columns are orthonormal."""
        return self.products(solution.centred_inverse, solution.centre, use, in_order)

    def basis(self, solution: Solution) -> Floats:
        """The whole of X·R⁻¹, transposed."""
        return self.per_row(solution.centred_inverse, solution.centre, lambda q: q, solution.rank)

    def gradients(self, estimates: Floats) -> list[Floats]:
        """The pieces of XᵀW(y − Xβ) from some shares of the rows, for refinement."""
        multipliers = np.append(-estimates, 1.0)
        if self.cells is not None:
            return [self._gradient_by_cells(self.cells, multipliers)]

        def pieces(span: slice) -> Floats:
            return gradient_pieces(self.block(span, y=True), multipliers, self.weights_in(span))[0]

        return _totals(pieces, spans(self.size, 4 * len(multipliers), at_least=32))

    def _gradient_by_cells(self, cells: Cells, multipliers: Floats) -> Floats:
        """The fixed terms enter each row as their cell's total, and need only its summed scores."""
        varying = [*cells.varying_columns, len(multipliers) - 1]
        by_cell = cells.exact_combination(multipliers[cells.fixed_columns])
        own = np.append(multipliers[varying], [1.0, 1.0])

        def pieces(span: slice) -> Floats:
            cell = cells.of_rows(span)
            block = np.vstack([self.block(span, cells.varying, y=True), by_cell.take(cell, axis=1)])
            of_columns, scores = gradient_pieces(block, own, self.weights_in(span))
            of_cells = np.zeros((cells.count, of_columns.shape[1]))
            of_cells[:, :3] = np.transpose([np.bincount(cell, x, cells.count) for x in scores])
            return np.vstack([of_columns, of_cells])

        totals = np.hstack(_totals(pieces, spans(self.size, 4 * len(own), at_least=cells.count)))
        of_fixed = cells.exact_products(*sum_exactly(list(totals[len(own) + 1 :].T)))
        result = np.zeros((len(multipliers) + 1, max(totals.shape[1], of_fixed.shape[1])))
        result[[*varying, -1], : totals.shape[1]] = totals[[*range(len(varying)), len(own)]]
        result[cells.fixed_columns, : of_fixed.shape[1]] = of_fixed
        return result


def _tiles(terms: Sequence[Columns], width: int) -> list[tuple[Sequence[Columns], slice]]:
    """Runs of terms with about `width` columns, and the places of those among all the terms'."""
    tiles: list[tuple[Sequence[Columns], slice]] = []
    first = start = stop = 0
    for at, term in enumerate(terms):
        if stop - start >= width:
            tiles.append((terms[first:at], slice(start, stop)))
            first, start = at, stop
        stop += term.width
    return [*tiles, (terms[first:], slice(start, stop))]


def _totals(pieces: Callable[[slice], Floats], blocks: list[slice]) -> list[Floats]:
    """The running totals of a few shares of the blocks."""
    shares = [blocks[at::16] for at in range(min(len(blocks), 16))]
    return in_parallel(lambda share: running_total(map(pieces, share)), shares)
