"""One RMM pool for torch and cuDF."""

import importlib.util

from strcol._core.options import check_count

# RMM refuses a pool whose size is not a multiple of this.
_ALIGNMENT = 256

_shared = False


def use_rmm(pool_size: int | None = None) -> None:
    """Make torch allocate from the same GPU memory pool as cuDF, for the rest of the process.

    Otherwise each keeps freed memory that the other cannot use. Call it before torch first uses
    the GPU. If it raises, neither library's allocator has changed.

    Parameters
    ----------
    pool_size
        The bytes to reserve at once; the pool grows on demand. None keeps a memory resource that
        is already set, such as that of cudf.pandas, or else reserves half of the free memory.

    Examples
    --------
    >>> import strcol
    >>> strcol.use_rmm(8 * 2**30)  # doctest: +SKIP
    """
    global _shared
    if pool_size is not None:
        pool_size = check_count(
            "pool_size", pool_size, "a whole number of bytes, such as 8 * 2**30"
        )
        pool_size += -pool_size % _ALIGNMENT
    if _shared and pool_size is None:
        return
    _check_possible()

    import rmm
    import torch
    from rmm.allocators.torch import rmm_torch_allocator

    resource = rmm.mr.get_current_device_resource()
    if isinstance(resource, rmm.mr.CudaMemoryResource):
        resource = rmm.mr.PoolMemoryResource(resource, initial_pool_size=pool_size)
    elif pool_size is not None:
        raise RuntimeError(
            f"pool_size cannot be applied: RMM already uses a {type(resource).__name__}; "
            "call use_rmm() without a size to share that with torch"
        )
    torch.cuda.memory.change_current_allocator(rmm_torch_allocator)  # type: ignore[arg-type]
    rmm.mr.set_current_device_resource(resource)
    _shared = True


def _check_possible() -> None:
    import torch

    if _shared:
        raise RuntimeError("use_rmm() has already set the pool, and its size cannot change")
    if not torch.cuda.is_available():
        raise RuntimeError(
            "use_rmm() needs a GPU, and torch finds none; install a CUDA build of torch on a "
            "machine with a GPU, or leave out the call"
        )
    if importlib.util.find_spec("rmm") is None:
        raise RuntimeError("use_rmm() needs RMM; install strcol's cu12 or cu13 extra")
    if torch.cuda.is_initialized():
        raise RuntimeError(
            "use_rmm() was called too late: torch has started its own GPU allocator; "
            "call it first, before any CUDA tensor or strcol call on GPU data"
        )
