"""The simulator fails on planted bugs, and passes the same kernels without them."""

import pytest
import torch

from tests.simulation.ptx.kernel import DeviceFault, Kernel, Pointer

triton = pytest.importorskip("triton")
tl = triton.language

pytestmark = pytest.mark.usefixtures("launches")


def numbers(count):
    return torch.arange(count, dtype=torch.int32, device="cuda")


@triton.jit(do_not_specialize=["count", "read_shift", "write_shift"])
def copy(source, target, count, read_shift, write_shift):
    places = tl.program_id(0) * 128 + tl.arange(0, 128)
    values = tl.load(source + places + read_shift, places < count)
    tl.store(target + places + write_shift, values, places < count)


@pytest.mark.parametrize(
    ("shifts", "where"),
    [
        ((1, 0), "byte 800 of source"),
        ((-1, 0), "byte -4 of source"),
        ((0, 1), "byte 800 of target"),
        ((0, -1), "byte -4 of target"),
    ],
)
def test_an_overrun_by_one_element_even_into_another_argument(shifts, where):
    _, source, target, _ = numbers(800).split(200)
    copy[(2,)](source, target, 200, 0, 0)
    assert target.tolist() == list(range(200, 400))
    with pytest.raises(DeviceFault, match=f"out of bounds, at {where}.*test_faults.py"):
        copy[(2,)](source, target, 200, *shifts)


def test_a_race_between_programs_through_two_views():
    values = numbers(512)
    copy[(4,)](values, values, 512, 0, 0)
    with pytest.raises(DeviceFault, match="a race between programs"):
        copy[(2,)](values[128:], values, 256, 0, 0)


@triton.jit
def count_programs(total, ATOMIC: tl.constexpr):
    if ATOMIC:
        tl.atomic_add(total, 1, sem="relaxed")
    else:
        tl.store(total, tl.load(total) + 1)


def test_a_race_to_add():
    total = numbers(1)
    count_programs[(9,)](total, ATOMIC=True)
    assert total.item() == 9
    with pytest.raises(DeviceFault, match="a race between programs"):
        count_programs[(2,)](total, ATOMIC=False)


@triton.jit
def last_program_adds(parts, finished, total, ORDER: tl.constexpr):
    tl.store(parts + tl.program_id(0), tl.program_id(0) + 1)
    tl.debug_barrier()
    if tl.atomic_add(finished, 1, sem=ORDER) == 7:
        tl.store(total, tl.sum(tl.load(parts + tl.arange(0, 8))))


def test_programs_hand_data_over_only_by_release_and_acquire():
    total = numbers(1)
    last_program_adds[(8,)](numbers(8), numbers(1), total, ORDER="acq_rel")
    assert total.item() == 36
    with pytest.raises(DeviceFault, match="a race between programs"):
        last_program_adds[(8,)](numbers(8), numbers(1), total, ORDER="relaxed")


@triton.jit
def reverse_through_memory(scratch, target, BARRIER: tl.constexpr):
    places = tl.arange(0, 128)
    tl.store(scratch + places, places)
    if BARRIER:
        tl.debug_barrier()
    tl.store(target + places, tl.load(scratch + 127 - places))


def test_a_missing_barrier_in_global_memory():
    target = numbers(128)
    reverse_through_memory[(1,)](numbers(128), target, BARRIER=True)
    assert target.tolist() == list(range(127, -1, -1))
    with pytest.raises(DeviceFault, match="missing barrier between warps, in global memory"):
        reverse_through_memory[(1,)](numbers(128), target, BARRIER=False)


@triton.jit
def running_total(source, target):
    places = tl.arange(0, 128)
    tl.store(target + places, tl.cumsum(tl.load(source + places), 0))


def test_a_missing_barrier_in_shared_memory():
    source, target = numbers(128), numbers(128)
    compiled = running_total[(1,)](source, target)
    assert target.tolist() == source.cumsum(0).tolist()
    ptx = compiled.asm["ptx"].replace("bar.sync", "// ")
    kernel = Kernel(ptx, [True, True], compiled.metadata.num_warps, compiled.metadata.shared)
    pointers = [Pointer("", tensor.data_ptr(), tensor.nbytes) for tensor in (source, target)]
    with pytest.raises(DeviceFault, match="missing barrier between warps, in shared memory"):
        kernel.launch((1, 1, 1), pointers)


@triton.jit(debug=True)
def require_small(source):
    values = tl.load(source + tl.arange(0, 128))
    tl.device_assert(values < 128, "a value is too large")
    tl.store(source, tl.sum(values))


def test_an_assertion_in_one_lane():
    require_small[(1,)](numbers(128))
    with pytest.raises(DeviceFault, match="assertion: a value is too large"):
        require_small[(1,)](numbers(128) + 1)


@triton.jit
def load_word(source, target):
    tl.store(target, tl.load(source.to(tl.pointer_type(tl.int32))))


def test_a_misaligned_word():
    data, target = numbers(4).view(torch.uint8), numbers(1)
    load_word[(1,)](data[4:], target)
    assert target.item() == 1
    with pytest.raises(DeviceFault, match="misaligned"):
        load_word[(1,)](data[5:], target)


@triton.jit
def load_long_word(source, target, start):
    tl.store(target, tl.load((source + start).to(tl.pointer_type(tl.int64))))


def test_an_aligned_word_may_overhang_its_buffer_but_not_miss_it():
    data, target = numbers(8).view(torch.uint8)[4:12], numbers(1).long()
    load_long_word[(1,)](data, target, -4)
    assert target.view(torch.uint8).tolist() == [0xA5] * 4 + [1, 0, 0, 0]
    load_long_word[(1,)](data, target, 4)
    assert target.view(torch.uint8).tolist() == [2, 0, 0, 0] + [0xA5] * 4
    for start in (-12, 12):
        with pytest.raises(DeviceFault, match="out of bounds"):
            load_long_word[(1,)](data, target, start)


@triton.jit
def wait_for(flag):
    while tl.load(flag, volatile=True) == 0:
        pass


def test_a_loop_that_does_not_end(monkeypatch):
    monkeypatch.setattr("tests.simulation.ptx.kernel.STEP_LIMIT", 10_000)
    wait_for[(1,)](numbers(1) + 1)
    with pytest.raises(DeviceFault, match="does not end"):
        wait_for[(1,)](numbers(1))


def test_what_a_launch_on_cuda_refuses():
    with pytest.raises(DeviceFault, match="CUDA refuses the grid"):
        copy[(1, 65_536)](numbers(1), numbers(1), 0, 0, 0)
    with pytest.raises(ValueError, match="cpu tensor"):
        copy[(1,)](numbers(1).cpu(), numbers(1), 1, 0, 0)


@triton.jit
def exponential(values):
    tl.store(values, tl.exp2(tl.load(values)))


def test_an_unknown_instruction_is_named():
    with pytest.raises(NotImplementedError, match=r"does not know `ex2\.approx"):
        exponential[(1,)](numbers(1).float())
