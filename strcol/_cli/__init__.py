"""The command: `cli` takes a request, `planning` makes it a job, and `pipeline` runs that."""
