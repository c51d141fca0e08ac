"""The private parts of other libraries that strcol uses. A failure names the one file to mend."""

import importlib
import inspect
import operator
import re
from pathlib import Path

import numba
import numpy as np
import pytest

import strcol

PACKAGE = Path(strcol.__file__).parent

# For each file: a pattern that may occur in no other file, and the names that it relies on.
USES = {
    "_dask/expressions.py": (
        r"dask_expr\._|\._meta",
        "dask.dataframe.dask_expr._expr: Blockwise Projection determine_column_projection"
        " Expr._layer Expr._divisions Expr._simplify_up Expr._is_length_preserving"
        " Expr._meta Expr._lower AssignIndex Elemwise ResetIndex",
    ),
    "_interop/torch/private.py": (
        r"torch(\.utils(\.data)?)?(\.| import )_[a-z]",
        "torch: _assert_async utils._pytree.register_pytree_node utils._pytree.GetAttrKey"
        " utils._pytree.tree_flatten utils._python_dispatch.is_in_torch_dispatch_mode"
        " utils.data._utils.collate.default_collate_fn_map _C._are_functorch_transforms_active",
    ),
    "_adapters/pandas_rows.py": (
        r"_mgr\b",
        "pandas.core: internals.managers.BlockManager.get_dtypes"
        " internals.managers.BlockManager.iget_values"
        " frame.DataFrame._constructor_from_mgr series.Series._constructor_from_mgr",
    ),
    "_tensor/vocabulary.py": (r"_load_from_state_dict", "torch.nn: Module._load_from_state_dict"),
    "_kernels/numba/compiling.py": (
        r"\b_nrt\b|\._cache\b|numba\.core import caching",
        "numba.core: cpu.CPUTargetOptions._nrt caching.FunctionCache.load_overload"
        " caching.IndexDataCacheFile._dump caching.IndexDataCacheFile._load_data",
    ),
    "_core/loading.py": (r"compiler_lock", "numba.core.compiler_lock: global_compiler_lock"),
    "_kernels/triton/launching.py": (r"packed_metadata", "triton.compiler: CompiledKernel.run"),
    "_interop/cudf/column.py": (
        r"cudf\.core|plc_column",
        "cudf.core.column: as_column ColumnBase.create ColumnBase.access ColumnBase.to_arrow",
    ),
    "_interop/cudf/frames.py": (
        r"\._freq\b|data\._(columns|column_names|from_columns_like_self)\b",
        "cudf: DataFrame._columns DataFrame._column_names DataFrame._from_columns_like_self"
        " DataFrame._from_data Series._from_data",
    ),
}
FILES = [pytest.param(f, marks=[pytest.mark.cudf] if "cudf" in f else []) for f in USES]


@pytest.mark.parametrize("file", USES)
def test_each_is_used_in_one_place(file):
    users = [path for path in PACKAGE.rglob("*.py") if re.search(USES[file][0], path.read_text())]
    assert users == [PACKAGE / file]


@pytest.mark.parametrize("file", FILES)
def test_each_is_still_there(file):
    module, names = USES[file][1].split(": ")
    pytest.importorskip(module.partition(".")[0])
    for name in names.split():
        try:
            operator.attrgetter(name)(importlib.import_module(module))
        except (ImportError, AttributeError) as error:
            pytest.fail(f"{module}.{name} has moved ({error}); mend strcol/{file}")


@pytest.mark.cudf
def test_cudf_still_has_the_attributes_and_the_module_that_no_import_checks():
    cudf = pytest.importorskip("cudf")
    assert "self._freq" in inspect.getsource(cudf.DatetimeIndex), "mend _interop/cudf/frames.py"
    source = inspect.getsource(cudf.core.column.ColumnBase)
    assert "self.plc_column" in source, "mend _interop/cudf/column.py"
    wrappers = Path(cudf.__file__).parent / "pandas" / "_wrappers" / "pandas.py"
    assert wrappers.exists(), "mend _api/registration.py"


def test_numba_still_keeps_its_cache_where_we_put_ours():
    assert hasattr(numba.njit(lambda: 0), "_cache"), "mend _kernels/numba/compiling.py"


def test_numba_still_leaves_out_its_reference_counts():
    from strcol._kernels.numba.compiling import inlined

    with pytest.raises(Exception, match="NRT"):
        inlined(lambda: np.zeros(1))()
