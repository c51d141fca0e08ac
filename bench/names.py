"""The names of suites and contenders that both the runs and the report refer to."""

CPU_SUITES = (
    "accessor", "tables", "sort", "verbs", "answers", "shapes", "tensors", "scaling", "hard",
    "startup", "files",
)  # fmt: skip
COUNTS = "counts"
FRAMES_SUITE = "cuda-frames"
CUDA_SUITES = (FRAMES_SUITE, "cuda-small", "cuda-large", "cuda-arrow", "cuda-crossovers")

DEFAULT = "strcol default"
NATIVE = "strcol native"
PYARROW = "pyarrow"
PANDAS = "pandas"
POLARS = "Polars"
DUCKDB = "DuckDB"

LATEST = "latest row per id"

# The `engine` argument behind each of strcol's contenders on the CPU.
ENGINES = {DEFAULT: "auto", NATIVE: "native"}

EAGER = "strcol eager"
GRAPH = "strcol graph"
COMPILED = "strcol compiled"
ORDER_ONLY = "strcol order only"
THROUGH_GPU = "strcol device=cuda"
TSORT = "strcol tsort"
TSORT_NATIVE = "strcol tsort, native"
SORT_VALUES = "cuDF sort_values"
PRIOR_EAGER = "prior design eager"
PRIOR_COMPILED = "prior design compiled"
CUDF = "cuDF"
STAND_IN = "CUB stand-in for cuDF"
INT64_SORT = "limit: int64 torch.sort"
DEVICE_COPY = "limit: device copy"

# The two settings that a crossover compares: the one meant for small sizes, and the other.
BELOW = "path below"
ABOVE = "path above"
