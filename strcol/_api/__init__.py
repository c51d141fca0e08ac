"""The public functions and the accessor. Each hands its call to a verb, or to Dask."""
