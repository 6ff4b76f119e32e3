"""Changing a model, and choosing among models."""

from linmod.selection.refitting import update
from linmod.selection.single_terms import add1, drop1
from linmod.selection.stepwise import step
from linmod.selection.subset_search import Criterion, SubsetMethod, Subsets, best_subsets
from linmod.selection.validation import CrossValidation, cross_validate
