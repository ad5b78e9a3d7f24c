"""What the simulator refuses, each with the nearest code that it must run, and what it counts."""

import re

import numpy as np
import pytest

from gpu import DriverError
from ptx import run


@pytest.fixture
def simulator(gpu):
    gpu.require_simulator()
    return gpu


STORE = "st.shared.u32 [%own], %t;"
BARRIER, WARP_BARRIER = "bar.sync 0;", "bar.warp.sync -1;"
LOW_LANES = "setp.lt.u32 %p0, %lane, 16;"
COPY = "cp.async.ca.shared.global [%own], [%mine], 4;"
COMMIT = "cp.async.commit_group;"
LOAD_OWN = "ld.shared.u32 %r0, [%own];"
LOCAL = ".local .align 4 .b8 stack[8];"


def word(distance):
    """Puts in %r1 the word of the thread whose number differs in these bits."""
    return f"xor.b32 %r1, %t, {distance}; mad.lo.u32 %r1, %r1, 4, %s;"


def load(distance):
    return word(distance) + "ld.shared.u32 %r0, [%r1];"


def store(distance):
    return word(distance) + "st.shared.u32 [%r1], %t;"


# The message, the code with a hole, what fills it wrongly, and what fills it rightly.
FAULTS = [
    ("unknown instruction", "?.b32 %r0, %t, 1;", "nand", "and"),
    ("unknown modifier '.cc'", "add?.u32 %r0, %t, 1;", ".cc", ""),
    ("unknown modifier '.sat'", "add.sat.? %r0, %t, 1;", "u32", "s32"),
    ("has 3 operands", "not.b32 %r0, %t?;", ", 1", ""),
    ("needs a rounding", "cvt?.f16.f32 %h0, %t;", "", ".rn"),
    ("'%r16' is not declared", "mov.u32 %r0, ?;", "%r16", "%r15"),
    ("does not have the instruction's type", "add.u32 %r0, %t, ?;", "%rd0", "%r0"),
    ("is not a label", "bra ?; here:", "there", "here"),
    ("trap", "setp.eq.u32 %p0, %t, ?; @%p0 trap;", "63", "64"),
    ("out-of-bounds.*global", "ld.global.u32 %r0, [%mine+?];", "4", "0"),
    ("out-of-bounds.*global", "st.global.u8 [%data+?], %t;", "-1", "0"),
    ("out-of-bounds.*global", "ld.u8 %r0, [%data+?];", "256", "255"),
    ("out-of-bounds.*shared", "st.shared.u32 [%s+?], 0;", "4096", "4092"),
    ("out-of-bounds.*shared", "st.shared.u32 [%own+?], 0;", "-4", "0"),
    ("out-of-bounds.*shared", "cvta.shared.u64 %rd0, tile; st.u8 [%rd0+?], 0;", "4096", "4095"),
    ("out-of-bounds.*local", LOCAL + "st.local.u32 [stack+?], 0;", "8", "4"),
    ("out of bounds of 'data'", "ld.param.u32 %r0, [data+?];", "8", "4"),
    ("out-of-bounds", "cp.async.ca.shared.global [%own], [%data+256], 4, ?;", "1", "0"),
    ("misaligned.*global", "ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%data+?];", "8", "16"),
    ("misaligned.*shared", "st.shared.u32 [%own+?], 0;", "2", "4"),
    ("misaligned.*local", LOCAL + "st.local.u16 [stack+?], 0;", "1", "2"),
    ("nothing wrote", "?" + BARRIER + LOAD_OWN, "", STORE),
    ("nothing wrote", "st.shared.u16 [%own], 0; ld.shared.? %r0, [%own];", "u32", "u16"),
    ("read after write", STORE + "?" + load(1), "", WARP_BARRIER),
    ("read after write", STORE + "?" + load(1), "shfl.sync.idx.b32 %r0, %t, 0, 31, -1;", BARRIER),
    ("write after read", STORE + BARRIER + load(1) + "?" + STORE, "", WARP_BARRIER),
    ("missing barrier", STORE + BARRIER + load(32) + "?" + STORE, WARP_BARRIER, BARRIER),
    ("write after read", STORE + BARRIER + load(1) + LOAD_OWN + "?" + STORE, "", WARP_BARRIER),
    ("write after read",
     STORE + BARRIER + "and.b32 %r1, %own, -16; ld.shared.u32 %r0, [%r1+12]; ?" + STORE,
     "", WARP_BARRIER),
    ("write after write", STORE + "?" + store(1), "", WARP_BARRIER),
    ("write after write", STORE + "?" + store(32), WARP_BARRIER, BARRIER),
    ("write after write", "st.shared.u32 [%s], ?;", "%t", "7"),
    ("write after write", "add.u32 %r0, %s, %t; and.b32 %r0, %r0, ?; st.shared.u8 [%r0], %t;",
     "-2", "-1"),
    ("missing barrier", STORE + BARRIER + "red.shared.add.u32 [%s], 1; ? ld.shared.u32 %r0, [%s];",
     "", BARRIER),
    ("read after write",
     STORE + LOW_LANES + "selp.b32 %r2, 0xffff, 0xffff0000, %p0; bar.warp.sync %r2;" + load("?"),
     "16", "8"),
    ("not awaited", COPY + COMMIT + "?" + LOAD_OWN, BARRIER, "cp.async.wait_group 0;"),
    ("not awaited", COPY + "?" + LOAD_OWN, "cp.async.wait_group 0;", "cp.async.wait_all;"),
    ("not awaited", COPY + 2 * COMMIT + "cp.async.wait_group ?;" + LOAD_OWN, "2", "1"),
    ("not awaited", COPY + "?" + STORE, "", "cp.async.wait_all;"),
    ("read after write", COPY + "?" + load(1), BARRIER + "cp.async.wait_all;",
     "cp.async.wait_all;" + BARRIER),
    ("write after read", STORE + BARRIER + load(1) + "?" + COPY, "", BARRIER),
    ("do not reach this barrier", "setp.lt.u32 %p0, %t, ?; @%p0 bar.sync 0;" + BARRIER, "16", "64"),
    ("do not reach this barrier",
     "setp.lt.u32 %p0, %t, ?; @%p0 bra other; bar.sync 0; ret; other: bar.sync 0;", "32", "64"),
    ("member mask do not reach",
     LOW_LANES + "@!%p0 bra out; vote.sync.any.pred %p1, %p0, ?; out:" + BARRIER, "-1", "0xffff"),
    ("not in the instruction's member mask", "bar.warp.sync ?;", "0xffff", "-1"),
    ("shuffles from lane 16", LOW_LANES + "@!%p0 ret; shfl.sync.bfly.b32 %r0, %t, ?, 31, -1;",
     "16", "8"),
    ("needs the whole warp",
     STORE + BARRIER + "setp.ge.u32 %p0, %t, ?; @%p0 ret;"
     "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%s];", "48", "32"),
]  # fmt: skip


def refuses(gpu, capfd, message, *arguments, **options):
    with pytest.raises(DriverError):
        run(gpu, *arguments, **options)
    printed = capfd.readouterr().err
    assert re.search(message, printed), printed


@pytest.mark.parametrize("message, code, wrong, right", FAULTS, ids=[f[0] for f in FAULTS])
def test_fault_and_near_miss(simulator, capfd, message, code, wrong, right):
    refuses(simulator, capfd, message, code.replace("?", wrong), threads=64)
    run(simulator, code.replace("?", right), threads=64)


@pytest.mark.parametrize("reader, writer", [(0, 32), (32, 0)])
def test_a_race_is_found_whichever_warp_runs_first(simulator, capfd, reader, writer):
    code = f"""{STORE}{BARRIER}
        setp.eq.u32 %p0, %t, {reader}; @%p0 ld.shared.u32 %r0, [%s];
        setp.eq.u32 %p0, %t, {writer}; @%p0 st.shared.u32 [%s], 1;"""
    refuses(simulator, capfd, "missing barrier", code, threads=64)


PUT, GET = "st.global.u32 [%mine], %t;", "ld.global.u32 %r0, [%mine];"
IN_BLOCK = "mov.u32 %r2, %ctaid.x; setp.eq.u32 %p0, %r2, ?; @%p0 "


def get(distance):
    address = f"xor.b32 %r1, %t, {distance}; mad.wide.u32 %rd0, %r1, 4, %data;"
    return address + "ld.global.u32 %r0, [%rd0];"


# As FAULTS, and the number of blocks.
GLOBAL_RACES = [
    ("lane.*read after write", PUT + "?" + get(1), "", WARP_BARRIER, 1),
    ("lane.*write after read", get(1) + GET + "?" + PUT, "", WARP_BARRIER, 1),
    ("lane.*write after write", "st.global.u32 [%data], ?;", "%t", "7", 1),
    ("another warp", PUT + "?" + get(32), WARP_BARRIER, BARRIER, 1),
    ("another warp", get(32) + GET + "?" + PUT, WARP_BARRIER, BARRIER, 1),
    ("block.*read after write", IN_BLOCK + PUT + BARRIER + COPY, "0", "2", 2),
    ("block.*write after read", GET + BARRIER + IN_BLOCK + PUT, "1", "2", 2),
    ("block.*write after write", "mov.u32 %r0, ?; st.global.u32 [%mine], %r0;", "%ctaid.x", "7", 2),
]


@pytest.mark.parametrize(
    "message, code, wrong, right, blocks", GLOBAL_RACES, ids=[r[0] for r in GLOBAL_RACES]
)
def test_race_in_global_memory(simulator, capfd, monkeypatch, message, code, wrong, right, blocks):
    monkeypatch.setenv("INGOT_SIM_GLOBAL_RACES", "1")
    refuses(simulator, capfd, message, code.replace("?", wrong), threads=64, blocks=blocks)
    run(simulator, code.replace("?", right), threads=64, blocks=blocks)


def test_a_fault_says_where(simulator, capfd):
    where = r"kernel 'kernel', line 15, block \(0, 0, 0\), thread \(5, 0, 0\)"
    refuses(simulator, capfd, where, "setp.eq.u32 %p0, %t, 5;\n@%p0 trap;")


@pytest.mark.parametrize(
    "code",
    [
        COPY,
        "cvt.rn.bf16.f32 %h0, %t;",
        "cvt.rna.tf32.f32 %r0, %t;",
        "max.NaN.f32 %r0, %t, %t;",
        "redux.sync.add.u32 %r0, %t, -1;",
        "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16"
        " {%r0, %r1}, {%t, %t, %t, %t}, {%t, %t}, {%t, %t};",
    ],
)
def test_the_target_must_have_the_instruction(simulator, capfd, code):
    refuses(simulator, capfd, "requires sm_80, but the target is sm_75", code, target="sm_75")
    run(simulator, code)


def test_a_function_must_be_defined(simulator, capfd):
    refuses(simulator, capfd, "does not define", "call f, ();", module=".extern .func f();")
    run(simulator, "call f, ();", module=".func f() { ret; }")


@pytest.mark.parametrize("attribute, threads", [(".reqntid", 32), (".maxntid", 96)])
def test_a_launch_must_agree_with_the_kernel(simulator, capfd, attribute, threads):
    refuses(simulator, capfd, attribute, "", threads=threads, attributes=f"{attribute} 64")
    run(simulator, "", threads=64, attributes=f"{attribute} 64")


def count(gpu, code, **options):
    with gpu.launches() as launches:
        run(gpu, code, np.zeros((32, 64), np.int32), **options)
    return launches[0]


VECTORS = {2: "u16 %h0", 4: "u32 %r0", 8: "v2.u32 {%r0, %r1}", 16: "v4.u32 {%r0, %r1, %r2, %r3}"}


@pytest.mark.parametrize(
    "size, stride, offset, distinct, sectors",
    [
        (4, 4, 0, 128, 4),
        (4, 4, 4, 128, 5),
        (4, 0, 0, 4, 1),
        (4, 8, 0, 128, 8),
        (4, -4, 124, 128, 4),
        (2, 64, 0, 64, 32),
        (16, 16, 0, 512, 16),
    ],
)
def test_global_counts(simulator, size, stride, offset, distinct, sectors):
    kind, value = VECTORS[size].split(" ", 1)
    code = f"""mad.wide.s32 %rd0, %t, {stride}, %data;
        ld.global.{kind} {value}, [%rd0+{offset}]; st.global.{kind} [%rd0+{offset}], {value};"""
    counts = count(simulator, code)
    assert (counts.loaded_bytes, counts.loaded_sectors) == (distinct, sectors)
    assert (counts.stored_bytes, counts.stored_sectors) == (distinct, sectors)


@pytest.mark.parametrize("lanes", [32, 19])
def test_scattered_accesses_count_each_byte_once(simulator, lanes):
    code = f"""mul.lo.u32 %r0, %t, %t; rem.u32 %r0, %r0, 37; mad.wide.u32 %rd0, %r0, 12, %data;
        setp.lt.u32 %p0, %t, {lanes}; @%p0 ld.global.u32 %r0, [%rd0];"""
    offsets = {t * t % 37 * 12 for t in range(lanes)}
    counts = count(simulator, code)
    assert counts.loaded_bytes == 4 * len(offsets)
    assert counts.loaded_sectors == len({offset // 32 for offset in offsets})


@pytest.mark.parametrize(
    "size, stride, conflicts",
    [
        (2, 2, 0),
        (4, 0, 0),
        (4, 4, 0),
        (4, 8, 1),
        (4, 124, 0),
        (4, 128, 31),
        (8, 8, 0),
        (8, 16, 2),
        (16, 16, 0),
        (16, 64, 12),
        (16, 80, 0),
        (16, 128, 28),
    ],
)
def test_bank_conflicts(simulator, size, stride, conflicts):
    kind, value = VECTORS[size].split(" ", 1)
    code = f"""mad.lo.u32 %r4, %t, {stride}, %s; st.shared.{kind} [%r4], {value};
        bar.sync 0; ld.shared.{kind} {value}, [%r4];"""
    counts = count(simulator, code)
    assert (counts.shared_accesses, counts.barriers) == (2, 1)
    assert (counts.bank_conflicts, counts.main_loop_bank_conflicts) == (2 * conflicts, 0)


def test_the_main_loop_is_the_one_with_an_mma(simulator):
    matrix = "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r0, %r1}, [%r4];"
    code = f"""mad.lo.u32 %r4, %t, 32, %s; cp.async.cg.shared.global [%r4], [%mine], 16;
        cp.async.wait_all; bar.sync 0; mov.u32 %r5, 0;
        main: {matrix} add.u32 %r5, %r5, 1; setp.lt.u32 %p0, %r5, 3;
        mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {{%r2, %r3}}, {{%r0, %r1}}, {{%r0}},
            {{%r2, %r3}};
        @%p0 bra main;
        other: {matrix} add.u32 %r5, %r5, 1; setp.lt.u32 %p0, %r5, 8;
        fma.rn.f32 %r6, %r0, %r0, %r0; @%p0 bra other;"""
    counts = count(simulator, code)
    assert (counts.bank_conflicts, counts.main_loop_bank_conflicts) == (4 + 8 * 2, 3 * 2)
    assert (counts.tensor_fmas, counts.fmas) == (3 * 16 * 8 * 8, 5 * 32)
    assert (counts.loaded_bytes, counts.loaded_sectors) == (512, 32)


def test_lanes_reconverge_wherever_the_blocks_are_placed(simulator):
    code = """mov.u32 %r0, 0; bra loop;
        join: mad.wide.u32 %rd0, %t, 4, %data; st.global.u32 [%rd0+4], %r0; ret;
        loop: setp.ge.u32 %p0, %r0, %t; @%p0 bra join; add.u32 %r0, %r0, 1; bra loop;"""
    counts = count(simulator, code)
    assert counts.stored_sectors == 5
    # The prologue, the two before the loop, 31 whole turns, the last test and the join.
    assert counts.instructions == 6 + 2 + 31 * 4 + 2 + 3
