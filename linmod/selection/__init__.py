"""Changing a model, and choosing among models."""

from linmod.selection.refitting import update
from linmod.selection.single_terms import add1, drop1
from linmod.selection.stepwise import step
from linmod.selection.subset_search import SubsetMethod, Subsets, best_subsets
