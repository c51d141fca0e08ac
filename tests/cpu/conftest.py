import contextlib

import pyarrow as pa
import pytest
from hypothesis import strategies as st

from strcol._core import tuning
from strcol._kernels.compiled import numba_kernels
from strcol._kernels.cpu.vectorized import NumpyKernels
from strcol._kernels.numba import launchers
from tests.native.tracing import Traced


@pytest.fixture(scope="module", params=["arrow", "native"])
def engine(request):
    return request.param


@pytest.fixture
def kernels(engine):
    return Traced(numba_kernels() if engine == "native" else NumpyKernels())


# At their least, these send a few rows down the paths that millions take.
THRESHOLDS = st.fixed_dictionaries(
    {
        "threads": st.integers(1, 4),
        "DICTIONARY_MIN_ROWS": st.sampled_from([1, 1, 10**9]),
        "FEW_VALUES_SHARE": st.sampled_from([0, 1]),
        "CPU_FEW_VALUES": st.just(0),
        "SAMPLE_ROWS": st.just(4),
        "MAX_ROUNDS": st.sampled_from([1, 12]),
        "CPU_ROWS_PER_THREAD": st.sampled_from([1, 10]),
        "CPU_TIED_ROWS_PER_THREAD": st.sampled_from([1, 1000]),
        "CPU_PACKED_FLAGS": st.just(0),
        "CPU_BATCH_ROWS": st.sampled_from([1, 7, 1000]),
        "CPU_LARGE_TIE_ROWS": st.sampled_from([1, 5, 1000]),
        "CPU_BLOCK_ROWS": st.sampled_from([3, 1000]),
        "CPU_SORTED_CHECK_ROWS": st.sampled_from([2, 10**9]),
        "CPU_DICTIONARY_VALUES": st.sampled_from([2, 64]),
        "CPU_RUN_ROWS": st.sampled_from([0, 6]),
        "CPU_SKIPPED_NULLS_SHARE": st.sampled_from([0, 1]),
        "CPU_SKIPPED_NULL_STRINGS_SHARE": st.sampled_from([0, 1]),
        "CPU_HASHED_KEYS": st.sampled_from([1, 8]),
        "CPU_RADIX_ONLY_ROWS": st.sampled_from([0, 0, 10**9]),
        "CPU_GATHERED_ROWS": st.just(0),
        "CPU_GATHERED_NUMBERS": st.sampled_from([2, 10**9]),
        "CPU_UNSCREENED_ROWS": st.sampled_from([0, 1000]),
        "ARROW_COMPARED_TIE_ROWS": st.sampled_from([1, 1, 1000]),
        "ARROW_COMPARED_ROWS_PER_THREAD": st.sampled_from([1, 1000]),
        "ARROW_ENCODED_ROWS": st.sampled_from([0, 0, 10**9]),
        "ARROW_PROBE_STRIDE": st.sampled_from([1, 1, 64]),
        "ARROW_TOLD_APART_SHARE": st.sampled_from([0.6, 1]),
        "ARROW_CACHED_BYTES": st.sampled_from([0, 0, 10**9]),
        "ARROW_CLAIMED_BYTES": st.sampled_from([0, 10**9]),
        "ARROW_SPARSE_SHARE": st.sampled_from([0, 1]),
        "ARROW_UNMASKED_TAKE_ROWS": st.just(1),
        "ARROW_MASKED_ROWS": st.just(0),
        "ARROW_REPEATED_ROWS": st.sampled_from([1, 3, 1000]),
        "ARROW_SLICED_ROWS": st.sampled_from([0, 1000]),
        "ARROW_VIEWED_ROWS": st.sampled_from([2, 10**9]),
    }
)


@contextlib.contextmanager
def tuned(threads=2, **limits):
    limits.setdefault("ARROW_ENCODED_ROWS", 0)  # Or a test's few rows would all go to Arrow.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launchers, "thread_limit", lambda: threads)
        patch.setattr(pa, "cpu_count", lambda: threads)
        for name, value in limits.items():
            patch.setattr(tuning, name, value)
        yield
