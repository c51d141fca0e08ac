"""Types for the public signatures. They match by shape, so that no optional library is needed."""

from typing import Any, Protocol, TypedDict, TypeVar

from strcol._core.options import Collations, Device, EngineName, Flags


class Labelled(Protocol):
    """A pandas, cuDF or Dask Series or DataFrame."""

    @property
    def loc(self) -> Any: ...


class FromPyarrow(Protocol):
    """A pyarrow Array, ChunkedArray, RecordBatch or Table."""

    def get_total_buffer_size(self) -> int: ...


class ExportsStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = ..., /) -> Any: ...


class ExportsArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = ..., /) -> Any: ...


# What comes back as the same type, and what comes back as pyarrow.
Data = TypeVar("Data", bound=Labelled | FromPyarrow)
Exporter = ExportsStream | ExportsArray
AnyData = Labelled | FromPyarrow | Exporter


class Where(TypedDict, total=False):
    engine: EngineName
    device: Device


class Equal(Where, total=False):
    collation: Collations


class How(Equal, total=False):
    descending: Flags
    nulls_last: Flags
