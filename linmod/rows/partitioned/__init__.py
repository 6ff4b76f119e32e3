"""Rows in the partitions of a Dask frame. No other package knows of Dask."""
