"""The one place that picks an engine, and says why."""

import os
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar, get_args

from strcol._core.options import EngineName, Options, check_choice
from strcol._core.tuning import STATIC_MAX_BYTES
from strcol._core.warnings import warn
from strcol._engines.arrow.engine import ArrowEngine
from strcol._engines.base import Engine, Keys
from strcol._engines.numba import NumbaEngine
from strcol._interop import libraries
from strcol._interop.arrow import buffers
from strcol._interop.columns import Column, is_on_host

ENGINES = get_args(EngineName)

Result = TypeVar("Result")


@dataclass(frozen=True)
class Explanation:
    """The engine that a call would run on, and why."""

    engine: EngineName
    reason: str
    max_bytes: int | None  # of the longest string key; None if it cannot be measured

    def __repr__(self) -> str:
        longest = "unknown" if self.max_bytes is None else f"{self.max_bytes} bytes"
        return f"engine: {self.engine}\nreason: {self.reason}\nlongest key: {longest}"


class Route(NamedTuple):
    engine: EngineName
    device: str
    reason: str
    automatic: bool

    def run(self, work: Callable[[Engine[Any]], Result]) -> Result:
        """Do `work` on this route. Only an automatic choice may fall back to another engine."""
        try:
            return self._attempt(work)
        except (MemoryError, RuntimeError) as error:
            may_fall_back = self.automatic and self.engine == "native" and libraries.has_cudf()
            if not (may_fall_back and _is_out_of_memory(error) and _cudf_works_on(self.device)):
                raise
        # Outside the handler, whose traceback would keep the failed attempt's tensors alive.
        import torch

        torch.cuda.empty_cache()
        warn(
            "strcol's native engine ran out of GPU memory, so cuDF is doing the work; "
            "strcol.use_rmm() lets torch and cuDF share one pool",
            RuntimeWarning,
        )
        return self._replace(engine="cudf")._attempt(work)

    def _attempt(self, work: Callable[[Engine[Any]], Result]) -> Result:
        with closing(_load(self.engine, self.device)) as engine:
            return work(engine)


def choose(keys: Keys[Column], options: Options, on_gpu: bool) -> Route:
    """Route a call whose data is on the GPU or not. `keys` is empty for pure selections."""
    source, engine = "engine", options.engine
    if check_choice(source, engine, ENGINES) == "auto":
        source = "STRCOL_ENGINE"
        engine = with_override(engine)
        check_choice(source, engine, ENGINES)
    device = check_device(options.device)
    if engine != "auto":
        return _named(engine, f"{source}={engine!r}", on_gpu, device)

    device = device or ("cuda" if on_gpu else "cpu")
    if device == "cpu":
        where = "device='cpu' was asked for" if on_gpu else "the data is on the CPU"
        return Route("arrow", device, where, automatic=True)
    if on_gpu and not libraries.torch_sees_gpu():
        _require_cudf_on(device)
        return Route("cudf", device, "CUDA data, and this build of torch has no CUDA", True)
    _require_gpu(device)
    if not keys:
        return Route("native", device, "a selection on the GPU", automatic=True)
    if (length := longest_key(keys)) is not None and length <= STATIC_MAX_BYTES:
        reason = f"CUDA data whose longest key is at most {STATIC_MAX_BYTES} bytes"
        return Route("native", device, reason, automatic=True)
    reason = f"CUDA data with a key longer than {STATIC_MAX_BYTES} bytes"
    if not libraries.has_cudf():
        return Route("native", device, f"{reason}, and cuDF is not installed", automatic=True)
    if not _cudf_works_on(device):
        return Route("native", device, f"{reason}, and cuDF is on another GPU", automatic=True)
    return Route("cudf", device, reason, automatic=True)


def with_override(engine: Any) -> Any:
    """`engine`, or what STRCOL_ENGINE puts in the place of "auto"."""
    return (os.environ.get("STRCOL_ENGINE") or engine) if engine == "auto" else engine


def longest_key(keys: Keys[Column]) -> int | None:
    """The length of the longest string among the keys, as the engine will see them."""
    columns = [key.column for key in keys]
    if not all(map(is_on_host, columns)) and not libraries.torch_sees_gpu():
        return None
    return max(buffers.longest(c) if is_on_host(c) else c.max_bytes for c in columns)


def check_device(device: Any) -> str | None:
    if device is None:
        return None
    if not re.fullmatch(r"cpu|cuda(:\d+)?", str(device)):
        raise ValueError(f"device must be None, 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    return str(device)


def _named(engine: EngineName, request: str, on_gpu: bool, device: str | None) -> Route:
    home = {"arrow": "cpu", "cudf": "cuda"}.get(engine)
    if home and device and not device.startswith(home):
        raise ValueError(
            f"{request} runs only on {home!r}, but device={device!r} was given; "
            "leave out the device, or use engine='native', which runs on either"
        )
    device = device or home or ("cuda" if on_gpu else "cpu")
    if engine == "cudf":
        _require_cudf(request, on_gpu)
        _require_cudf_on(device)
    elif device != "cpu":
        _require_gpu(device)
    return Route(engine, device, f"{request} was asked for", automatic=False)


def _require_gpu(device: str) -> None:
    if not libraries.torch_sees_gpu():
        raise RuntimeError(
            f"device {device!r} is not available: torch finds no CUDA GPU; "
            "install a CUDA build of torch on a machine with a GPU, or use device='cpu'"
        )
    import torch

    if (index := torch.device(device).index) and index >= torch.cuda.device_count():
        raise RuntimeError(
            f"device {device!r} is not available: torch finds {torch.cuda.device_count()} GPU(s)"
        )


def _require_cudf(request: str, on_gpu: bool) -> None:
    if not libraries.has_cudf():
        raise RuntimeError(
            f"{request} is not available: cuDF is not installed; "
            "install strcol's cu12 or cu13 extra, or use engine='auto'"
        )
    from strcol._interop.cudf.compute import finds_gpu

    if not on_gpu and not finds_gpu():
        raise RuntimeError(f"{request} is not available: cuDF finds no GPU; use engine='auto'")


def _require_cudf_on(device: str) -> None:
    if not _cudf_works_on(device):
        raise RuntimeError(
            f"device {device!r} is not available to cuDF, which works only on the current GPU; "
            "leave out the index and choose that GPU with CUDA_VISIBLE_DEVICES, "
            "or use engine='native' with a CUDA build of torch"
        )


def _cudf_works_on(device: str) -> bool:
    """cuDF's data, streams and memory pool all belong to the current GPU."""
    from strcol._interop.cudf.compute import current_gpu

    index = device.partition(":")[2]
    return not index or int(index) == current_gpu()


def _is_out_of_memory(error: Exception) -> bool:
    # An RMM allocator inside torch reports exhaustion as a plain RuntimeError.
    pattern = "out.of.memory|bad_alloc"
    return isinstance(error, MemoryError) or bool(re.search(pattern, str(error), re.IGNORECASE))


def _load(engine: str, device: str) -> Engine[Any]:
    if engine == "arrow":
        return ArrowEngine()
    if engine == "native" and device == "cpu":
        return NumbaEngine()
    if engine == "native":
        from strcol._engines.native import NativeEngine

        return NativeEngine(device)
    from strcol._engines.cudf import CudfEngine

    return CudfEngine()
