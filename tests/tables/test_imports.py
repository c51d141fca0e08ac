"""What strcol loads, seen from a fresh interpreter."""

import subprocess
import sys

import pytest

HEAVY = "{'torch', 'numba', 'triton', 'pandas', 'cudf', 'dask'}"

EVERY_VERB = """
import numpy as np, pyarrow as pa, strcol

# pyarrow's own constructors would import pandas.
def strings(values):
    values = [value.encode() for value in values]
    offsets = np.cumsum([0, *map(len, values)], dtype=np.int32)
    validity = np.packbits(np.arange(len(values)) % 7 > 0, bitorder="little")
    parts = map(pa.py_buffer, [validity, offsets, b"".join(values)])
    return pa.Array.from_buffers(pa.string(), len(values), list(parts))

few = strings(["Straße", "f10", "f2"] * 4000)
many = strings([str(row * 7919 % 12007) for row in range(12000)])
table = pa.Table.from_arrays(
    [few, many, many.cast(pa.float64()), few.dictionary_encode(), many.cast(pa.string_view())],
    names=list("abcde"),
)
mask = np.arange(12000) % 2 == 0
for data in (few, many, table, pa.concat_tables([table[6000:], table[:6000]])):
    assert strcol.is_sorted(strcol.sort(data))
    strcol.argsort(data, collation="natural_casefold", nulls_last=False)
    strcol.top_k(data, 5), strcol.explain(data)
    strcol.distinct(data, getattr(data, "column_names", None), keep="last")
    strcol.take(data, [0, -1]), strcol.filter(data, mask.tolist())
    strcol.partition(data, mask, few.is_valid())
strcol.sort(table, "c"), strcol.distinct(few)
"""


def run(script):
    result = subprocess.run(
        [sys.executable, "-W", "error", "-c", script], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def loaded_by(script, modules=HEAVY):
    return run(f"{script}\nimport sys; print(sorted({modules} & set(sys.modules)))")


def test_importing_loads_no_library():
    assert loaded_by("import strcol", f"({HEAVY} | {{'numpy', 'pyarrow'}})") == "[]"


def test_arrow_work_loads_no_other_library():
    assert loaded_by(EVERY_VERB) == "[]"


@pytest.mark.parametrize("imports", ["strcol, pandas", "pandas, strcol"])
def test_the_accessor_registers_in_either_order(imports):
    script = f"""import {imports}
frame = pandas.DataFrame({{"job": ["b", "a"]}})
print(frame.col.tsort().index.tolist(), frame.job.tsort().tolist())"""
    assert loaded_by(script).splitlines() == ["[1, 0] ['a', 'b']", "['pandas']"]
