"""Several models in one table, for a paper."""

from linmod.publish.model_tables import ModelTable
from linmod.publish.side_by_side import modelsummary
