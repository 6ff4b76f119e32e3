"""Rows in the partitions of a Dask frame. No other package knows of Dask."""

from linmod.rows.partitioned.frames import map_partitions, read_partitions
