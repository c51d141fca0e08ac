"""Work on a value that is stored once for many rows, without spelling it out for each."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._interop.arrow import buffers, dictionaries, extensions, keys, nested
from strcol._interop.arrow.take import take

Places: TypeAlias = NDArray[np.int64] | None


def once_each(column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, Places]:
    """The categories or runs in use, and each row's place among them. Else the column, and None.

    Categories come in one chunk. Where their order counts, `categories.settled` has fixed it.
    """
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType) and keys.holds_strings(kind):
        return once_each(extensions.values_of(column))
    if pa.types.is_run_end_encoded(kind):
        values, runs = nested.find_runs(column, np.arange(len(column)))
        is_first = np.diff(runs, prepend=-1) > 0
        values, places = once_each(take(values, runs[is_first]))
        runs = is_first.cumsum() - 1
        return values, runs if places is None else places[runs]
    if not pa.types.is_dictionary(kind):
        return column, None
    codes, values = dictionaries.unify(column, take, merges_orders=False)
    used = pc.dictionary_encode(codes, null_encoding="encode")
    places = buffers.values_of(used.indices, np.int32).astype(np.int64)
    # The type must not depend on the chunks, since the workers of a cluster join their keys.
    codes, values = used.dictionary.cast(pa.int64()), values.cast(kind.value_type)
    return buffers.chunked(dictionaries.encoded(kind, codes, values)), places
