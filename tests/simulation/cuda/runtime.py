"""`torch.cuda` for one device with one stream, on which all work is done as it is queued."""

import types

import torch

from tests.simulation import tally

PROPERTIES = types.SimpleNamespace(
    name="simulated sm_90",
    major=9,
    minor=0,
    multi_processor_count=132,
    regs_per_multiprocessor=65_536,
    max_threads_per_multi_processor=2048,
    max_threads_per_block=1024,
    shared_memory_per_block_optin=232_448,
    shared_memory_per_multiprocessor=233_472,
    total_memory=80 * 2**30,
    warp_size=32,
    gcnArchName="simulated sm_90",
)

_forbids_synchronisation = False


class DefaultStream(torch.Stream):
    cuda_stream = 0

    def __new__(cls):
        return super().__new__(cls, stream_id=0, device_index=0, device_type=1)

    def __cuda_stream__(self):
        return 0, self.cuda_stream


def note_synchronisation():
    tally.counts["waits"] += 1
    if _forbids_synchronisation:
        raise RuntimeError("called a synchronizing CUDA operation")


def _set_sync_debug_mode(mode):
    global _forbids_synchronisation
    _forbids_synchronisation = mode in ("error", 2)


def install():
    stream = DefaultStream()
    answers = {
        "is_available": True,
        "device_count": 1,
        "current_device": 0,
        "_exchange_device": 0,
        "_maybe_exchange_device": 0,
        "current_stream": stream,
        "default_stream": stream,
        "get_device_properties": PROPERTIES,
        "is_current_stream_capturing": False,
        "get_allocator_backend": "native",
        "get_rng_state": torch.zeros(16, dtype=torch.uint8),
        **dict.fromkeys(["_lazy_init", "set_device", "set_rng_state", "synchronize"]),
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, _returning(answer))
    torch.cuda.set_sync_debug_mode = _set_sync_debug_mode


def _returning(answer):
    return lambda *args, **kwargs: answer
