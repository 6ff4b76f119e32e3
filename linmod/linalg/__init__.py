"""Least squares on arrays: the triangle, its rank, and refinement."""

from linmod.linalg.absorbing.absorber import Absorber, Dependencies
from linmod.linalg.absorbing.components import Components
from linmod.linalg.absorbing.crossings import Crossings
from linmod.linalg.absorbing.schur import not_converged
from linmod.linalg.absorbing.singletons import level_totals, without_singletons
from linmod.linalg.cells import CellMeans, add_within, combine, reduce_block
from linmod.linalg.pooling import stacked_triangle
from linmod.linalg.quartiles import interpolate, quartile_ranks, quartiles_of
from linmod.linalg.refinement import (
    SlicedBlock,
    gradient_pieces,
    needs_refining,
    refine,
    running_total,
    sum_exactly,
)
from linmod.linalg.solution import Solution, coefficients_of, norms, reveal_rank, solve
from linmod.linalg.staircase import staircase_triangle
from linmod.linalg.submodels import lost_effects, with_columns, without_columns
from linmod.linalg.subsets import Best, BranchAndBound, backward, forward
from linmod.linalg.threads import (
    alone,
    in_parallel,
    long_spans,
    one_blas_thread,
    over_columns,
    spans,
    tall_spans,
)
from linmod.linalg.triangle import Triangle, fold, merge, triangle_of, upper
