"""Kernel matrices that are computed a tile at a time, into a file or on a Dask cluster."""
