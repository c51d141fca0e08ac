"""strcol's functions on Dask collections: lazy, with the answer that they give in memory."""

from strcol._dask.plans import lazily, renumber

__all__ = ["lazily", "renumber"]
