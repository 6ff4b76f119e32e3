"""Passes over a model's rows, in memory or in partitions, behind one interface."""

from linmod.rows.absent import NoRows
from linmod.rows.partition import Partition, Tally, tally_weights
from linmod.rows.reading import Rows, Unseen, is_partitioned, map_new_data, new_partition, read_rows
from linmod.rows.resampled import with_cases, with_response
from linmod.rows.signatures import signature, signatures_agree
from linmod.rows.splits import held_out_rows, training_rows, triangles_by_group
from linmod.rows.within import Within, grouped, level_codes, on_levels
from linmod.rows.working import Reweighted
