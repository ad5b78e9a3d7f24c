"""What instructions compute. These also run on a real GPU, which then checks the expectations."""

import ml_dtypes
import numpy as np
import pytest

from ptx import run

LANES = np.arange(32)
NAN, INF = np.nan, np.inf
f16, f32, f64, bf16 = np.float16, np.float32, np.float64, ml_dtypes.bfloat16
i16, i32, i64, u32, u64 = np.int16, np.int32, np.int64, np.uint32, np.uint64
TINY = 2.0**-30


def pair(low, high, dtype=f16):
    return np.array([low, high], dtype).view(u32)[0]


# The instruction, its result and its sources. Plain integers have 32 bits.
CASES = [
    ("add.sat.s32", 2**31 - 1, 2**31 - 2, 5),
    ("sub.s16", i16(32767), i16(-32768), i16(1)),
    ("mul.hi.s32", -1, -2, 3),
    ("mul.hi.u32", 2, -2, 3),
    ("mul.hi.u64", u64(2**62), u64(2**63), u64(2**63)),
    ("mul.wide.s32", i64(-(2**32)), -(2**16), 2**16),
    ("mad.wide.u16", 0xFFFE0002, i16(-1), i16(-1), 1),
    ("div.s32", -3, -7, 2),
    ("div.u32", 0x55555554, -2, 3),
    ("rem.s64", i64(-1), i64(-7), i64(2)),
    ("min.u32", 1, -1, 1),
    ("abs.s32", 4, -4),
    ("dp4a.s32.u32", 10 - 255 + 6, 0x02FF, 0x03FF, 10),
    ("shl.b32", 0, 1, 32),
    ("shr.s32", -1, -8, 40),
    ("shr.u64", u64(1), i64(-1), 63),
    ("shf.l.wrap.b32", 0x23, 0x30000000, 2, 36),
    ("shf.r.clamp.b32", 2, 1, 2, 36),
    ("bfe.s32", -2, 0xE0, 4, 4),
    ("bfe.u32", 0xF, -1, 28, 8),
    ("bfi.b32", 0xFA5F, 0x1A5, 0xFFFF, 4, 8),
    ("prmt.b32", 0xFF550180, 0x04030180, 0x55, 0x8410),
    ("clz.b64", 63, u64(1)),
    ("popc.b32", 31, -2),
    ("brev.b32", 0xC0000000, 3),
    ("bfind.s32", 1, -3),
    ("set.lt.u32.s32", -1, -1, 0),
    ("set.lo.u32.u32", 0, -1, 0),
    ("set.ne.u32.f32", 0, f32(NAN), f32(1)),
    ("set.geu.f32.f32", f32(1), f32(NAN), f32(1)),
    ("set.gtu.u32.f32", 0, f32(1), f32(1)),
    ("fma.rn.f32", f32(2.0**-24), f32(1 + 2.0**-12), f32(1 + 2.0**-12), f32(-1 - 2.0**-11)),
    ("add.rp.f32", f32(1 + 2.0**-23), f32(1), f32(TINY)),
    ("add.rz.f32", f32(1 - 2.0**-24), f32(1), f32(-TINY)),
    ("fma.rm.f64", f64(1 - 2.0**-53), f64(TINY), f64(-TINY), f64(1)),
    ("mul.ftz.f32", f32(-0.0), f32(-1e-40), f32(1e30)),
    ("add.sat.f32", f32(0), f32(NAN), f32(1)),
    ("div.approx.f32", f32(0), f32(1e38), f32(1e38)),
    ("max.f32", f32(1), f32(NAN), f32(1)),
    ("max.NaN.f32", f32(NAN), f32(1), f32(NAN)),
    ("min.f32", f32(-0.0), f32(0), f32(-0.0)),
    ("copysign.f32", f32(-2), f32(-1), f32(2)),
    ("sqrt.rn.f64", np.sqrt(f64(2)), f64(2)),
    ("ex2.approx.f32", f32(0), f32(-INF)),
    ("add.f16x2", pair(4, 2048), pair(1, 2048), pair(3, 1)),
    ("fma.rn.relu.f16", f16(0), f16(2), f16(-3), f16(1)),
    # The product is a tie, which only the tiny addend breaks.
    ("fma.rn.bf16", bf16(386), bf16(3), bf16(129), bf16(-1e-30)),
    ("cvt.rn.f16.f32", f16(INF), f32(65520)),
    ("cvt.rz.f16.f32", f16(65504), f32(1e9)),
    ("cvt.rm.f16.f32", f16(-(2.0**-24)), f32(-TINY)),
    ("cvt.rn.f16.f64", f16(2050), f64(2049 + TINY)),
    ("cvt.rn.f16.s64", f16(-2052), i64(-2051)),
    ("cvt.rn.bf16.f32", bf16(260), f32(259)),
    ("cvt.rn.bf16x2.f32", pair(2, 1, bf16), f32(1), f32(2)),
    ("cvt.rna.tf32.f32", f32(2050), f32(2049)),
    ("cvt.rz.f32.u32", f32(2**32 - 256), -1),
    ("cvt.rni.f32.f32", f32(2), f32(2.5)),
    ("cvt.rmi.s32.f32", -3, f32(-2.5)),
    ("cvt.rzi.s32.f32", 2**31 - 1, f32(1e10)),
    ("cvt.rzi.s32.f32", 0, f32(NAN)),
    ("cvt.rzi.u64.f64", u64(0), f64(-5)),
    ("cvt.s32.s8", -128, 0x180),
    ("cvt.s8.s32", -128, 0x180),
    ("cvt.sat.u8.s32", 0, -5),
    ("cvt.sat.s16.u64", i16(32767), i64(-1)),
]


@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_instruction(gpu, case):
    instruction, *values = case
    values = [u32(v % 2**32) if type(v) is int else v for v in values]
    row = b"".join(np.array(v).tobytes().ljust(8, b"\0") for v in [u64(0), *values[1:]])
    names = [{2: "%h", 4: "%r", 8: "%rd"}[v.itemsize] + str(i) for i, v in enumerate(values)]
    code = [f"ld.b{8 * v.itemsize} {names[i]}, [%mine+{8 * i}];" for i, v in enumerate(values)]
    code += [
        f"{instruction} {', '.join(names)};",
        f"st.b{8 * values[0].itemsize} [%mine], {names[0]};",
    ]
    result = run(gpu, "\n".join(code), np.frombuffer(row, np.uint8)[None]).view(values[0].dtype)
    got, expected = result[0, :1], np.array([values[0]])
    assert got.tobytes() == expected.tobytes() or (np.isnan(got) and np.isnan(expected)), got


def each_lane(gpu, code, **options):
    """What the code leaves in %r0."""
    return run(gpu, f"{code} st.global.u32 [%mine], %r0;", **options)


@pytest.mark.parametrize(
    "code, expected",
    [
        ("shfl.sync.bfly.b32 %r0, %t, 5, 31, -1;", LANES ^ 5),
        ("shfl.sync.down.b32 %r0, %t, 3, 31, -1;", np.where(LANES < 29, LANES + 3, LANES)),
        ("shfl.sync.up.b32 %r0, %t, 2, 0x1800, -1;", np.where(LANES % 8 < 2, LANES, LANES - 2)),
        ("shfl.sync.idx.b32 %r0, %t, 9, 0x181f, -1;", LANES // 8 * 8 + 1),
        ("shfl.sync.down.b32 %r1|%p0, %t, 3, 31, -1; selp.u32 %r0, 1, 0, %p0;", LANES < 29),
        ("setp.lt.u32 %p0, %t, 5; vote.sync.ballot.b32 %r0, %p0, -1;", 31),
        ("setp.lt.u32 %p0, %t, 5; vote.sync.all.pred %p1, !%p0, -1; selp.u32 %r0, 1, 0, %p1;", 0),
        ("setp.lt.u32 %p0, %t, 5; bar.red.popc.u32 %r0, 0, %p0;", 5),
        ("redux.sync.add.u32 %r0, %t, -1;", 496),
        ("atom.global.max.u32 %r1, [%data], %t; bar.sync 0; ld.u32 %r0, [%data]; bar.sync 0;", 31),
        ("mov.b64 %rd0, {%t, 7}; mov.b64 {%h0, %h1, %h2, %h3}, %rd0; mov.b32 %r0, {%h2, %h0};",
         LANES << 16 | 7),
        ("""and.b32 %r1, %t, 1; table: .branchtargets even, odd; brx.idx %r1, table;
         even: mov.u32 %r0, 4; bra out; odd: mov.u32 %r0, 9; out:""", 4 + LANES % 2 * 5),
        (""".local .b32 cell; cvta.local.u64 %rd0, cell; st.u32 [%rd0], %t;
         ld.local.u32 %r0, [cell];""", LANES),
        ("""st.u32 [%mine], -1; membar.gl; cp.async.ca.shared.global [%own], [%mine], 4, 1;
         cp.async.wait_all; ld.shared.u32 %r0, [%own];""", 255),
    ],
)  # fmt: skip
def test_across_lanes(gpu, code, expected):
    np.testing.assert_array_equal(each_lane(gpu, code), expected)


def test_call_and_module_variable(gpu):
    module = """.const .align 2 .s16 values[3] = {5, -6, 7};
        .func (.param .b32 value) look_up(.param .b32 index) {
          .reg .b32 %r<2>; .reg .b64 %a; .reg .pred %p;
          ld.param.u32 %r0, [index]; st.param.u32 [value], %r0;
          setp.ge.u32 %p, %r0, 3; @%p ret;
          mov.u64 %a, values; mad.wide.u32 %a, %r0, 2, %a;
          ld.const.s16 %r1, [%a]; st.param.u32 [value], %r1; ret;
        }"""
    code = """{ .param .b32 in; .param .b32 out; st.param.u32 [in], %t;
        call (out), look_up, (in); ld.param.u32 %r0, [out]; }"""
    np.testing.assert_array_equal(each_lane(gpu, code, module=module), [5, -6, 7, *LANES[3:]])


def registers(first, count):
    return "{" + ", ".join(f"%r{first + i}" for i in range(count)) + "}"


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize("transpose", ["", ".trans"])
def test_ldmatrix(gpu, count, transpose):
    rows = np.arange(256, dtype=i16).reshape(32, 8)
    code = f"""ld.v4.u32 {registers(0, 4)}, [%mine]; mad.lo.u32 %r4, %t, 48, %s;
        st.shared.v4.u32 [%r4], {registers(0, 4)}; bar.warp.sync -1;
        ldmatrix.sync.aligned.m8n8.x{count}{transpose}.shared.b16 {registers(0, count)}, [%r4];
        st.v4.u32 [%mine], {registers(0, 4)};"""
    result = run(gpu, code, rows).reshape(32, 4, 2)
    for i, matrix in enumerate(rows.reshape(4, 8, 8)[:count]):
        np.testing.assert_array_equal(result[:, i].reshape(8, 8), matrix.T if transpose else matrix)


def fragments(matrix, tiles):
    """Each lane's registers, from the 8-row tiles at these corners."""
    width = 16 // matrix.itemsize
    parts = [np.ascontiguousarray(matrix[r : r + 8, c * width :][:, :width]) for r, c in tiles]
    return np.stack([part.view(u32).ravel() for part in parts], axis=1)


@pytest.mark.parametrize(
    "name, depth, total",
    [
        ("f16", 8, "f32"),
        ("f16", 16, "f32"),
        ("f16", 8, "f16"),
        ("f16", 16, "f16"),
        ("bf16", 8, "f32"),
        ("bf16", 16, "f32"),
        ("tf32", 4, "f32"),
        ("tf32", 8, "f32"),
    ],
)
def test_mma(gpu, name, depth, total):
    types = {"f16": f16, "bf16": bf16, "tf32": f32, "f32": f32}
    rng = np.random.default_rng(0)
    a, b, c = (rng.integers(1, 9, shape) for shape in [(16, depth), (8, depth), (16, 8)])
    tiles = depth * np.dtype(types[name]).itemsize // 16
    left = fragments(a.astype(types[name]), [(r, k) for k in range(tiles) for r in (0, 8)])
    right = fragments(b.astype(types[name]), [(0, k) for k in range(tiles)])
    if name == "tf32":
        left |= 0x1FFF

    def sums(matrix):
        by_lane = matrix.astype(types[total]).reshape(2, 32, 2).transpose(1, 0, 2)
        return np.ascontiguousarray(by_lane).reshape(32, 4).view(u32)

    data = np.hstack([sums(c), left, right])
    n = sums(c).shape[1]
    code = [f"ld.u32 %r{i}, [%mine+{4 * i}];" for i in range(data.shape[1])]
    code += [
        f"mma.sync.aligned.m16n8k{depth}.row.col.{total}.{name}.{name}.{total} {registers(0, n)},",
        f"{registers(n, 2 * tiles)}, {registers(n + 2 * tiles, tiles)}, {registers(0, n)};",
    ]
    code += [f"st.u32 [%mine+{4 * i}], %r{i};" for i in range(n)]
    np.testing.assert_array_equal(run(gpu, "\n".join(code), data)[:, :n], sums(a @ b.T + c))
