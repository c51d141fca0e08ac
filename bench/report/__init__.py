"""Turn the raw rows into the tables and the chart of docs/benchmarks.md."""
