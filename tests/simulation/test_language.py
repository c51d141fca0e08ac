"""Triton's operations give on the simulator what torch's give."""

import pytest
import torch

triton = pytest.importorskip("triton")
tl = triton.language

pytestmark = pytest.mark.usefixtures("launches")


def random(count, dtype):
    generator, limits = torch.Generator().manual_seed(count), torch.iinfo(dtype)
    return torch.randint(limits.min, limits.max, (count,), generator=generator, dtype=dtype)


@triton.jit
def arithmetic(left, right, results, COUNT: tl.constexpr):
    places = tl.arange(0, COUNT)
    a, b = tl.load(left + places), tl.load(right + places)
    found = (
        a * b - a,
        a // (b | 1),
        a % (b | 1),
        tl.minimum(a, b),
        tl.abs(a) ^ ~b,
        a >> (b & 7),
        a << (b & 7),
        tl.where((a < b) & (a != 0), a + b, -b),
    )
    for number in tl.static_range(8):
        tl.store(results + number * COUNT + places, found[number])


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int16, torch.int32, torch.int64], ids=str)
def test_arithmetic(dtype):
    a, b = random(1024, dtype).view(2, 512)
    results = torch.empty(8, 512, dtype=dtype, device="cuda")
    arithmetic[(1,)](a.cuda(), b.cuda(), results, COUNT=512)
    wanted = [
        a * b - a,
        a.div(b | 1, rounding_mode="trunc"),
        a.fmod(b | 1),
        a.minimum(b),
        a.abs() ^ ~b,
        a >> (b & 7),
        a << (b & 7),
        torch.where((a < b) & (a != 0), a + b, -b),
    ]
    assert results.tolist() == torch.stack(wanted).tolist()


@triton.jit
def collectives(source, results, COUNT: tl.constexpr):
    places = tl.arange(0, COUNT)
    values = tl.load(source + places)
    tl.store(results + places, tl.sort(values))
    tl.store(results + COUNT + places, tl.cumsum(values, 0))
    tl.store(results + 2 * COUNT + places, tl.gather(values, COUNT - 1 - places, 0))
    tl.store(results + 3 * COUNT + places, tl.max(values, 0) - tl.sum(values, 0))
    square = tl.trans(tl.reshape(values, (32, COUNT // 32)))
    tl.store(results + 4 * COUNT + places, tl.reshape(square, (COUNT,)))
    counts = tl.histogram((values & 63).to(tl.int32), 64)
    tl.store(results + 5 * COUNT + tl.arange(0, 64), counts)


@pytest.mark.parametrize(
    ("dtype", "count", "warps"),
    [(torch.int16, 512, 1), (torch.int32, 1024, 32), (torch.int64, 256, 4)],
    ids=str,
)
def test_collectives(dtype, count, warps):
    values, results = random(count, dtype), torch.zeros(6, count, dtype=dtype, device="cuda")
    collectives[(1,)](values.cuda(), results, COUNT=count, num_warps=warps)
    wanted = [
        values.sort().values,
        values.cumsum(0, dtype=dtype),
        values.flip(0),
        (values.max() - values.sum(dtype=dtype)).expand(count),
        values.view(32, -1).T.flatten(),
        (values & 63).bincount(minlength=count),
    ]
    assert results.tolist() == [row.tolist() for row in wanted]


@triton.jit
def atomics(source, cells, previous):
    program = tl.program_id(0) + 2 * tl.program_id(1) + 4 * tl.program_id(2)
    values, cell = (
        tl.load(source + program * 32 + tl.arange(0, 32)),
        cells + tl.zeros((32,), tl.int32),
    )
    tl.atomic_add(cell, values)
    tl.atomic_min(cell + 1, values)
    tl.atomic_max(cell + 2, values)
    tl.atomic_or(cell + 3, values & 0x0F0F)
    tl.store(previous + program, tl.atomic_xchg(cells + 4, program + 1))
    zero = tl.zeros((), values.dtype)
    tl.store(previous + 8 + program, tl.atomic_cas(cells + 5, zero, zero + program + 1))


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64], ids=str)
def test_atomics_over_a_grid_of_three_axes(dtype):
    values = random(256, dtype)
    cells, previous = (torch.zeros(size, dtype=dtype, device="cuda") for size in (6, 16))
    atomics[(2, 2, 2)](values.cuda(), cells, previous)
    *totals, last, winner = cells.tolist()
    assert totals == [values.sum(dtype=dtype), values.min(), values.max(), 0x0F0F]
    assert sorted([last, *previous[:8].tolist()]) == list(range(9))
    assert sorted(previous[8:].tolist()) == [0, *[winner] * 7]


@triton.jit
def strided_copy(pair, stride):
    places = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(pair[1] + places, tl.load(pair[0] + places * stride))


def test_a_compiled_kernel_is_launched_directly_and_counted(launches):
    source = torch.arange(256 * 32, dtype=torch.int32).cuda()  # A copy starts on a cache line.
    target = torch.empty_like(source[:256])
    kernel = strided_copy[(2,)]((source, target), 2)
    stream = triton.runtime.driver.active.get_current_stream(0)
    handles = stream, kernel.function, kernel.packed_metadata, None, None, None
    kernel.run(2, 1, 1, *handles, (source, target), 32)
    assert target.tolist() == source[::32].tolist()

    near, far = launches
    assert (near.name, near.programs, near.requests) == ("strided_copy", 2, 16)
    assert near.instructions == far.instructions > near.requests
    # Each of 8 warps writes 128 bytes. It reads 2 lines, and then 32.
    assert (near.lines, far.lines) == (8 * 3, 8 * 33)
