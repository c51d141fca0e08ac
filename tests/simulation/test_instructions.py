"""Single instructions, against values worked out from the PTX manual's definitions."""

import numpy as np
import pytest

from tests.simulation.ptx.kernel import DeviceFault, Kernel, Pointer

pytestmark = pytest.mark.usefixtures("launches")

LANES = range(32)
TEMPLATE = """
.visible .entry probe(.param .u64 probe_param_0)
{
    mov.u32 %r1, %laneid;
    BODY;
    ld.param.b64 %rd1, [probe_param_0];
    mad.wide.u32 %rd2, %r1, 4, %rd1;
    st.global.b32 [%rd2], %r0;
    ret;
}
"""


def run(body):
    """What each lane of one warp leaves in %r0. Its lane number is in %r1."""
    results = np.zeros(32, np.uint32)
    kernel = Kernel(TEMPLATE.replace("BODY", body), [True], warps=1, shared_bytes=512)
    kernel.launch((1, 1, 1), [Pointer("results", results.ctypes.data, results.nbytes)])
    return results.tolist()


def flag(setting):
    return f"{setting}; selp.b32 %r0, 1, 0, %p0"


ODD = "and.b32 %r2, %r1, 1; setp.ne.b32 %p1, %r2, 0"
# Shared memory's 16-bit element n holds n.
COUNTING = """mad.lo.u32 %r2, %r1, 0x20002, 0x10000; shl.b32 %r3, %r1, 2; st.shared.b32 [%r3], %r2;
    shl.b32 %r4, %r1, 4"""

CASES = {
    "popc.b64 %r0, -2": 63,
    "clz.b32 %r0, 0": 32,
    "clz.b64 %r0, 5": 61,
    "brev.b32 %r0, 6": 0x6000_0000,
    "bfind.s32 %r0, -9": 3,
    "bfind.shiftamt.u32 %r0, 9": 28,
    "prmt.b32 %r0, 0x33221180, 0x77665544, 0x8731U": 0xFF77_3311,
    "bfe.u32 %r0, 0xABCD, 4, 8": 0xBC,
    "bfe.s32 %r0, 0xABCD, 4, 8": 0xFFFF_FFBC,
    "bfi.b32 %r0, 0x12, 0xFFFF, 4, 8": 0xF12F,
    "shf.l.wrap.b32 %r0, 0xAB000000, 0x12, 40": 0x12AB,
    "shf.r.clamp.b32 %r0, 0xAB000000, 0x12, 40": 0x12,
    "shl.b32 %r0, 1, 32": 0,
    "shr.s32 %r0, -8, 99": 0xFFFF_FFFF,
    "shr.u32 %r0, -8, 28": 15,
    "lop3.b32 %r0, 0xF0, 0xCC, 0xAA, 0x78": 0x78,
    "mul.hi.u32 %r0, -1, 16": 15,
    "mul.hi.s32 %r0, -1, 16": 0xFFFF_FFFF,
    "mul.hi.u64 %rd3, -1, 16; cvt.u32.u64 %r0, %rd3": 15,
    "mad.wide.s32 %rd3, -1, 16, 1; mov.b64 {_, %r0}, %rd3": 0xFFFF_FFFF,
    "cvt.s32.s8 %r0, 0x180": 0xFFFF_FF80,
    "add.s16x2 %r0, 0x1FFFF, 0x10002": 0x2_0001,
    "min.s16x2 %r0, 0x1FFFF, 0x80000002": 0x8000_FFFF,
    "max.u16x2 %r0, 0x1FFFF, 0x80000002": 0x8000_FFFF,
    "mov.b32 %r0, {1, 2}": 0x2_0001,
    flag("setp.le.s32 %p0, -1, 0"): 1,
    flag("setp.ls.u32 %p0, -1, 0"): 0,
    flag(f"{ODD}; setp.gt.and.u32 %p0, %r1, 9, !%p1"): lambda n: n > 9 and n % 2 == 0,
    flag(f"{ODD}; setp.gt.or.u32 %p2|%p0, %r1, 9, %p1"): lambda n: n <= 9 or n % 2 == 1,
    "shfl.sync.up.b32 %r0, %r1, 3, 0, -1": lambda n: n - 3 if n >= 3 else n,
    "shfl.sync.down.b32 %r0, %r1, 3, 0x181F, -1": lambda n: n + 3 if n % 8 < 5 else n,
    "shfl.sync.bfly.b32 %r0, %r1, 5, 31, -1": lambda n: n ^ 5,
    "shfl.sync.idx.b32 %r0, %r1, 2, 0x181F, -1": lambda n: n // 8 * 8 + 2,
    flag("shfl.sync.up.b32 %r2|%p0, %r1, 3, 0, -1"): lambda n: n >= 3,
    f"{ODD}; vote.sync.ballot.b32 %r0, !%p1, -1": 0x5555_5555,
    flag(f"{ODD}; vote.sync.any.pred %p0, %p1, -1"): 1,
    flag(f"{ODD}; vote.sync.all.pred %p0, %p1, -1"): 0,
    flag("elect.sync _|%p0, -1"): lambda n: n == 0,
    "shr.u32 %r2, %r1, 2; match.any.sync.b32 %r0, %r2, -1": lambda n: 15 << n // 4 * 4,
    "match.all.sync.b32 %r0, %r1, -1": 0,
    "redux.sync.add.s32 %r0, %r1, -1": sum(LANES),
    "sub.s32 %r2, %r1, 5; redux.sync.min.s32 %r0, %r2, -1": 2**32 - 5,
    "sub.s32 %r2, %r1, 5; redux.sync.min.u32 %r0, %r2, -1": 0,
    "popc.b32 %r0, %lanemask_lt": lambda n: n,
    "st.shared.b32 [0], 4; red.shared.add.u32 [0], %r1; ld.shared.b32 %r0, [0]": 4 + sum(LANES),
    "st.shared.b64 [8], 0; atom.shared.max.s64 _, [8], 7; ld.shared.b32 %r0, [8]": 7,
    f"{COUNTING}; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {{%r0}}, [%r4]": (
        lambda n: 2 * n | (2 * n + 1) << 16
    ),
    f"{COUNTING}; ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {{%r0}}, [%r4]": (
        lambda n: (n % 4 * 16 + n // 4) * 0x1_0001 + (8 << 16)
    ),
    f"""{COUNTING}; stmatrix.sync.aligned.m8n8.x2.shared.b16 [%r4], {{%r2, %r1}};
        ld.shared.b32 %r0, [%r3+128]""": lambda n: n,
    # Lanes leave a loop one by one, and meet again for the reduction.
    """mov.b32 %r2, 0; $again: add.s32 %r2, %r2, 1; setp.le.u32 %p1, %r2, %r1; @%p1 bra $again;
        redux.sync.add.s32 %r0, %r2, -1""": sum(LANES) + 32,
}


@pytest.mark.parametrize("body", CASES, ids=lambda body: " ".join(body.split())[-60:])
def test_result(body):
    wanted = CASES[body]
    assert run(body) == [wanted(lane) if callable(wanted) else wanted for lane in LANES]


def test_lanes_that_wait_at_different_barriers():
    with pytest.raises(DeviceFault, match="wait at different instructions"):
        run(f"{ODD}; @%p1 bra $odd; bar.sync 0; $odd: bar.sync 0")


def test_shared_memory_has_bounds():
    with pytest.raises(DeviceFault, match="out of bounds, in shared memory"):
        run("ld.shared.b32 %r0, [global_smem+512]")
