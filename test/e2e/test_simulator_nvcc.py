"""Runs PTX that nvcc makes from NVIDIA's headers, so that the simulator's idea of an
instruction is checked by somebody other than the compiler."""

import functools
import hashlib
import importlib.metadata
import os
import re
import subprocess
from ctypes import c_int
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from gpu import BUILD, nvcc

PROGRAMS = Path(__file__).parents[1] / "simulator" / "programs"
CUTLASS = importlib.metadata.distribution("nvidia-cutlass")


@functools.cache
def ptx_of(program, architecture):
    """nvcc takes seconds over these headers, so its results are kept in the build tree."""
    source = PROGRAMS / f"{program}.cu"
    flags = ["-ptx", "-std=c++17", "-DNDEBUG", "--expt-relaxed-constexpr", f"-arch={architecture}"]
    version = subprocess.check_output([nvcc(), "--version"])
    key = hashlib.sha256(repr([source.read_text(), flags, version, CUTLASS.version]).encode())
    path = BUILD / "test" / "nvcc" / f"{program}-{key.hexdigest()[:16]}.ptx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        headers = CUTLASS.locate_file("cutlass_library/source/include")
        partial = path.with_suffix(f".{os.getpid()}")
        subprocess.run([nvcc(), *flags, f"-I{headers}", source, "-o", partial], check=True)
        partial.replace(path)
    return path.read_text()


def body_of(ptx, entry):
    return ptx.partition(f".entry {entry}(")[2].partition(".entry ")[0]


def instructions(ptx, entry):
    return set(re.findall(r"\b[a-z]+(?:\.[\w:]+)+", body_of(ptx, entry)))


def having(prefix, names):
    return {name for name in names if name.startswith(prefix)}


@pytest.mark.parametrize(
    ("entry", "dtype", "lanes", "reduce"),
    [
        ("block_sum", np.float32, 256, np.sum),
        ("block_sum_raking", np.float32, 256, np.sum),
        ("block_sum_i64", np.int64, 256, np.sum),
        ("warp_max", np.float32, 32, np.max),
        ("quarter_warp_max", np.float32, 8, np.max),
    ],
)
def test_cub_reduction(gpu, entry, dtype, lanes, reduce):
    ptx = ptx_of("reduce", "sm_75")
    assert "shfl.sync.down.b32" in instructions(ptx, entry)

    blocks = 3
    for length in 1, lanes // 2 + 1, lanes - 1, lanes:
        # Whole numbers, whose sum is exact in any order. The maxima are mostly negative.
        limit = 2**50 if dtype == np.int64 else 1000
        shape = (blocks * 256 // lanes, length)
        rows = np.random.default_rng(length).integers(-limit, limit // 50, shape).astype(dtype)
        results = gpu.empty(shape[:1], dtype)
        gpu.run_ptx(ptx, entry, [blocks], [256], [gpu.to_device(rows), results, c_int(length)])
        np.testing.assert_array_equal(gpu.from_device(results), reduce(rows, axis=1))


TILE = 64
ELEMENTS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "tf32": np.float32}
GEMMS = [
    pytest.param(architecture, element, shape, layout, id=f"{shape}-{element}-{layout}")
    for architecture, element, shape in [
        ("sm_80", "f16", "m16n8k16"),
        ("sm_80", "bf16", "m16n8k16"),
        ("sm_80", "tf32", "m16n8k8"),
        ("sm_75", "f16", "m16n8k8"),
    ]
    for layout in ("plain", "transposed")
]
each_gemm = pytest.mark.parametrize(("architecture", "element", "shape", "layout"), GEMMS)


def as_multiplied(operand):
    """CUTLASS adds half of tf32's last place to an f32, and leaves mma to drop the low bits."""
    if operand.dtype == np.float32:
        operand = ((operand.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32)
    return operand.astype(np.float64)


def check_gemm(gpu, architecture, element, layout, m, n, k):
    ptx = ptx_of("gemm", architecture)
    if not gpu.can_run(architecture):
        pytest.skip(f"the device is older than {architecture}")
    rng = np.random.default_rng(k)
    a, b = (rng.standard_normal((rows, k)).astype(ELEMENTS[element]) for rows in (m, n))
    operands = [gpu.to_device(x if layout == "plain" else x.T) for x in (a, b)]
    grid = [-(-m // TILE), -(-n // TILE)]
    c = gpu.empty([TILE * blocks for blocks in grid])
    gpu.run_ptx(ptx, f"{element}_{layout}", grid, [128], [*operands, c, *map(c_int, (m, n, k))])

    want = np.zeros(c.shape)
    want[:m, :n] = as_multiplied(a) @ as_multiplied(b).T
    # Only the f32 sums are rounded. An operand rounded wrongly would be off by 1e-3 or more.
    np.testing.assert_allclose(gpu.from_device(c), want, rtol=0, atol=2e-4)


@each_gemm
def test_cutlass_uses_the_intended_instructions(architecture, element, shape, layout):
    used = instructions(ptx_of("gemm", architecture), f"{element}_{layout}")
    mma = f"mma.sync.aligned.{shape}.row.col.f32.{element}.{element}.f32"
    assert having("mma.", used) == {mma}
    assert bool(having("cp.async.cg", used)) == (architecture == "sm_80")
    # ldmatrix transposes only 16-bit elements.
    expected = {False} if layout == "plain" else set() if element == "tf32" else {True}
    assert {".trans" in name for name in having("ldmatrix.", used)} == expected


@each_gemm
def test_cutlass_gemm(gpu, architecture, element, shape, layout):
    # Along the adjacent axis CUTLASS reads whole 16-byte vectors.
    sizes = [(67, 130, 200), (1, 5, 8)] if layout == "plain" else [(72, 136, 203), (8, 24, 1)]
    for m, n, k in sizes:
        check_gemm(gpu, architecture, element, layout, m, n, k)


@each_gemm
def test_counts_of_cutlass_are_those_of_its_design(gpu, architecture, element, shape, layout):
    m, n, k = 2 * TILE, TILE, 256
    with gpu.launches() as launches:
        check_gemm(gpu, architecture, element, layout, m, n, k)
    [counts] = launches
    assert counts.tensor_fmas == m * n * k
    # Each block reads its tile's rows of both operands once, in whole sectors.
    read = counts.blocks * 2 * TILE * k * np.dtype(ELEMENTS[element]).itemsize
    assert (counts.loaded_bytes, 32 * counts.loaded_sectors) == (read, read)
    assert counts.stored_bytes == 4 * m * n
    assert counts.shared_accesses > 0

    # CUTLASS's layouts have no conflicts for 16-byte accesses. But where there is no cp.async,
    # nvcc writes some of those as four stores of a word, and each then takes four passes.
    body = body_of(ptx_of("gemm", architecture), f"{element}_{layout}")
    before, inside = (len(re.findall(r"st\.shared\.[bu]32", x)) for x in body.split("mma.", 1))
    assert architecture == "sm_75" or before == inside == 0
    warps, steps = 4 * counts.blocks, k // 32
    assert counts.main_loop_bank_conflicts == 3 * warps * steps * inside
    assert counts.bank_conflicts == 3 * warps * (before + steps * inside)
