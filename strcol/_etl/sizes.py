"""How much memory Arrow data takes."""

import pyarrow as pa


def size_of(data: pa.Array | pa.ChunkedArray | pa.Table) -> int:
    """`data.nbytes`. Before pyarrow 24 that refuses views, so their whole buffers count."""
    try:
        return data.nbytes
    except pa.ArrowTypeError:
        if isinstance(data, pa.Table):
            return sum(map(size_of, data.columns))
        return data.get_total_buffer_size()
