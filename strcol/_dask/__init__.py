"""strcol's functions on Dask collections: lazy, with the answer that they give in memory."""

from strcol._dask.verbs import call, renumber

__all__ = ["call", "renumber"]
