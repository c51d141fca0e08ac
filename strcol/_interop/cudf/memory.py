"""Lend device memory between cuDF and torch, without copying it.

Neither library orders a hand-over, and each frees memory on its own stream. So the borrower's
stream waits for the owner's when a loan starts, and the owner's waits for the borrower's when it
ends. On the default stream, which they share, neither wait is needed. The host never waits.
"""

from __future__ import annotations

import weakref
from contextlib import ExitStack
from typing import Any

import pylibcudf as plc
import torch
from torch import Tensor


class Loan:
    """Bytes that stay in place, and unchanged, for as long as anything refers to this object."""

    def __init__(self, holder: Any, address: int, size: int, on_return: ExitStack) -> None:
        self.address, self.size, self.on_return = address, size, on_return
        self.__cuda_array_interface__ = {
            "data": (address, False),  # torch refuses memory that is marked read-only
            "shape": (size,),
            "strides": None,
            "typestr": "|u1",
            "version": 3,
        }
        # At exit the driver may be gone, and no later work needs ordering.
        weakref.finalize(self, _end_loan, on_return, holder).atexit = False

    @classmethod
    def of_buffer(cls, buffer: Any | None) -> Loan:
        """Hold a cuDF `Buffer`, fetching it first if it has been spilled."""
        on_return = ExitStack()
        if buffer is None:
            return cls(None, 0, 0, on_return)
        # cuDF counts a slice as a second holder, so it copies the bytes before it writes to them.
        holder = buffer[:]
        on_return.enter_context(holder.access(mode="read", scope="internal"))  # stops spilling
        return cls(holder, holder.ptr, holder.size, on_return)

    @classmethod
    def of_tensor(cls, tensor: Tensor) -> Loan:
        holder = tensor.contiguous()
        return cls(holder, holder.data_ptr(), holder.nbytes, ExitStack())


def _end_loan(on_return: ExitStack, holder: Any) -> None:
    """`holder` is an argument so that the memory outlives the waits."""
    on_return.close()


def borrow(buffer: Any | None) -> Tensor:
    """View a cuDF `Buffer` as uint8. None, as cuDF has for no bytes, gives an empty tensor."""
    return to_tensor(Loan.of_buffer(buffer))


def to_tensor(loan: Loan) -> Tensor:
    _require_cuda_torch()
    if loan.size == 0:
        return torch.empty(0, dtype=torch.uint8, device="cuda")
    _order(loan, owner=_cudf_stream(), borrower=torch.cuda.current_stream())
    return torch.as_tensor(loan, device="cuda")


def to_span(tensor: Tensor) -> plc.gpumemoryview:
    """Lend a tensor's bytes to cuDF. They are copied only if strided, or on another device."""
    _require_cuda_torch()
    tensor = tensor.to("cuda").contiguous()
    loan = Loan.of_tensor(tensor)
    ours, theirs = torch.cuda.current_stream(), _cudf_stream()
    _order(loan, owner=ours, borrower=theirs)
    # The tensor may have been allocated on a third stream, which only torch's allocator knows.
    # Memory that it did not allocate is not resizable, and its cudaMallocAsync back end refuses it.
    if tensor.untyped_storage().resizable():
        tensor.record_stream(theirs)
    return plc.gpumemoryview(loan)


def _order(loan: Loan, *, owner: torch.cuda.Stream, borrower: torch.cuda.Stream) -> None:
    if owner != borrower:
        borrower.wait_stream(owner)
        loan.on_return.callback(owner.wait_stream, borrower)


def _cudf_stream() -> torch.cuda.Stream:
    _, handle = plc.utils.CUDF_DEFAULT_STREAM.__cuda_stream__()  # type: ignore[attr-defined]
    # Given handle 0, ExternalStream would make a new stream.
    return torch.cuda.ExternalStream(handle) if handle else torch.cuda.default_stream()


def _require_cuda_torch() -> None:
    if not torch.cuda.is_available():
        raise RuntimeError(
            "cuDF's memory cannot be shared with torch, which finds no CUDA GPU; "
            "install a CUDA build of torch, or use strcol's functions with engine='auto'"
        )
