"""numba's decorators for the kernels, with a disk cache whose failures cost only time.

numba caches a kernel until its own file changes. After editing a function that kernels in other
files call, delete the `__pycache__` folder here.
"""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

from strcol._core.loading import uninterrupted

# Threads come from strcol's own pool: numba's parallel back ends are unsafe under fork, or when
# two Python threads call at once. `_nrt=False` leaves allocation to the caller, and in return
# drops the atomic reference counts that numba would otherwise keep, row by row, on every array.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_LOG = logging.getLogger("strcol")

inlined = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


def kernel(function: Callable[..., Any]) -> Any:
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher.compile = uninterrupted()(dispatcher.compile)
    try:
        dispatcher._cache = _ForgivingCache(function)
    except RuntimeError:
        _LOG.info("each run compiles the native kernels; name a writable NUMBA_CACHE_DIR for them")
    return dispatcher


class _ForgivingCache(caching.FunctionCache):  # type: ignore[misc]
    """An entry that cannot be read is compiled again, and one that cannot be written is skipped."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            loaded = super().load_overload(signature, context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            with suppress(OSError):
                self.flush()
            loaded = None
        if loaded is None:
            _LOG.info("compiling the native kernels, which takes a few seconds the first time")
        return loaded

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # Saving reads the index too.
            super().save_overload(signature, compiled)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Machine code is followed by a checksum, since damaged code would kill the process.

    It also says what it is for: two processes that compile at once may pick the same file name.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, ((key, self._version, self._source_stamp), data))

    def load(self, key: Any) -> Any:
        purpose, data = super().load(key) or (None, None)
        return data if purpose == (key, self._version, self._source_stamp) else None

    def _dump(self, value: Any) -> bytes:
        pickled = super()._dump(value)
        return pickled + zlib.crc32(pickled).to_bytes(4)

    def _load_data(self, name: str) -> Any:
        stored = Path(self._data_path(name)).read_bytes()
        is_whole = zlib.crc32(stored[:-4]).to_bytes(4) == stored[-4:]
        return super()._load_data(name) if is_whole else None
