"""Passes over a model's rows, in memory or in partitions, behind one interface."""

from linmod.rows.partition import Partition, Tally
from linmod.rows.reading import Rows, is_partitioned, map_new_data, new_partition, read_rows
from linmod.rows.signatures import signature, signatures_agree
