"""What the GPU's schedules for kernels without a product compute, and how they use memory."""

import re
import subprocess

import numpy as np
import onnx
import pytest
from onnx import TensorProto

import ingot
from gpu import BUILD, ptxas
from harness import Graph, check, compare, run_onnxruntime
from sweep import draw, pick

SECTOR_BYTES = 32
F16, F32 = np.float16, np.float32


def run(gpu, g, tolerance=1e-4, **options):
    """Checks the outputs, and returns the counts of each launch."""
    model = g.model()
    compiled = ingot.compile(model, target=gpu.target, **options)
    want = run_onnxruntime(model, g.feeds)
    if not gpu.simulated:
        compare(compiled.run(g.feeds), want, tolerance=tolerance)
    with gpu.launches() as launches:
        compare(compiled.run(g.feeds), want, tolerance=tolerance)
    return launches


def assert_coalesced(launches, share=0.9):
    for launch in launches:
        assert launch.loaded_bytes >= share * SECTOR_BYTES * launch.loaded_sectors, launch
        assert launch.stored_bytes >= share * SECTOR_BYTES * launch.stored_sectors, launch


def typed(g, shape, dtype):
    return g.input(g.random(shape, 3).astype(dtype))


@pytest.mark.parametrize(
    ("shape", "other", "dtype"),
    [
        ([64, 512], [64, 512], F32),
        ([10007], [10007], F32),
        ([3, 37, 53], [3, 37, 53], F16),
        ([3, 20, 7, 5, 3], [3, 20, 7, 5, 3], F32),
        ([3, 37, 53], [], np.int32),
        ([128, 384], [384], F32),
        ([128, 384], [128, 1], F16),
        ([211, 53], [53], F32),
        ([211, 53], [211, 1], F16),
        ([3001, 11], [3001, 1], F32),
        ([1, 1280, 7, 7], [1280, 1, 1], F16),
        ([2, 96, 7, 7], [96, 1, 1], F32),
        ([1, 24, 28, 28], [24, 1, 1], F32),
        ([4, 16, 1, 64], [1, 16, 32, 64], F32),
        ([5, 1001], [5, 1001], np.int8),
        ([33, 130], [130], np.float64),
    ],
    ids=lambda x: "x".join(map(str, x)) if isinstance(x, list) else x.__name__,
)
def test_elementwise_kernels_use_their_sectors(gpu, shape, other, dtype):
    g = Graph()
    g.output(g.Abs(g.Add(typed(g, shape, dtype), typed(g, other, dtype))))
    (launch,) = run(gpu, g, tolerance=1e-3)
    assert_coalesced([launch])
    # No block reads much more of an operand than it needs.
    assert launch.loaded_bytes <= 2.1 * launch.stored_bytes


def test_many_broadcasts_use_their_sectors(gpu):
    g = Graph()
    mean, scale, shift = (g.input([24, 1, 1]) for _ in range(3))
    g.output(g.Add(g.Mul(g.Sub(g.input([2, 24, 16, 16]), mean), scale), shift))
    assert_coalesced(run(gpu, g))


def test_mixed_widths_and_gathered_rows_use_their_sectors(gpu):
    g = Graph()
    x = g.input([61, 100])
    g.output(
        g.Cast(x, to=TensorProto.FLOAT16),
        g.Where(g.input(g.random([67, 101]) > 0), g.input([67, 101]), 0.0),
        g.Gather(g.weight([90, 384]), g.input(g.rng.integers(0, 90, [2, 19]))),
    )
    assert_coalesced(run(gpu, g))


@pytest.mark.parametrize(
    ("shape", "order", "dtype"),
    [
        ([96, 160], [1, 0], F32),
        ([96, 160], [1, 0], F16),
        ([2, 64, 7, 7], [0, 2, 3, 1], F32),
        ([2, 7, 7, 64], [0, 3, 1, 2], F32),
        ([1, 3, 40, 56], [0, 2, 3, 1], F32),
        ([1, 40, 56, 3], [0, 3, 1, 2], F32),
    ],
)
def test_transposes_are_coalesced_on_both_sides(gpu, shape, order, dtype):
    g = Graph()
    g.output(g.Transpose(typed(g, shape, dtype), perm=order))
    (launch,) = run(gpu, g)
    assert_coalesced([launch])
    assert launch.bank_conflicts <= launch.shared_accesses


def test_transposed_operands_with_ragged_tiles(gpu):
    g = Graph()
    x, y, square = g.input([3, 75, 101]), g.input([3, 101, 75]), g.input([70, 70])
    g.output(
        g.Mul(g.Tanh(g.Transpose(x, perm=[0, 2, 1])), g.Add(y, g.weight([75]))),
        g.Sub(square, g.Transpose(square)),
        g.Transpose(g.Slice(x, [3, 5], [70, 90], [1, 2]), perm=[2, 0, 1]),
    )
    # Rows of these lengths seldom start a sector.
    assert_coalesced(run(gpu, g), share=0.7)


# Lengths for a thread, a warp, a block and several blocks.
@pytest.mark.parametrize("shape", [[301, 3], [37, 53], [9, 384], [3, 5000], [2, 70001]], ids=str)
def test_rows(gpu, shape):
    g = Graph()
    x = g.input(shape)
    g.output(
        g.Softmax(x),
        g.LayerNormalization(g.input(shape), g.weight(shape[1:]), g.weight(shape[1:])),
        g.ArgMax(g.input(shape), axis=1),
        g.ReduceMax(g.Neg(g.Abs(g.input(shape))), [0, 1], keepdims=0),
    )
    check(g.model(), g.feeds, target=gpu.target)


@pytest.mark.parametrize("shape", [[2, 3, 70], [2, 49, 100], [1, 3000, 33], [1, 9000, 3]], ids=str)
def test_columns(gpu, shape):
    g = Graph()
    g.output(g.Softmax(g.input(shape), axis=1), g.ReduceMean(g.Abs(g.input(shape)), [1]))
    check(g.model(), g.feeds, target=gpu.target)


@pytest.mark.parametrize(("shape", "axis"), [([64, 256], 1), ([49, 512], 0), ([4096, 64], 0)])
def test_reductions_are_coalesced(gpu, shape, axis):
    g = Graph()
    g.output(g.Softmax(g.input(shape), axis=axis))
    # The launches that only add up the parts of others read little, and are left out.
    launches = [x for x in run(gpu, g) if x.loaded_bytes >= g.feeds["x0"].nbytes]
    assert launches
    assert_coalesced(launches)


def test_one_sum_is_shared_among_blocks(gpu):
    g = Graph()
    g.output(g.ReduceSum(g.Abs(g.input([1 << 18]))))
    assert run(gpu, g)[0].blocks >= 32


def add_random_kernel(g, dynamic):
    """Large enough for tiles, teams and parts, which the random graphs' tensors are not."""
    rng = g.rng
    sides = [1, 2, 3, 4, 7, 8, 20, 33, 64, 100, 257, 1030, 9001]
    shape = draw(
        lambda: rng.choice(sides, rng.integers(1, 6)).tolist(), lambda s: 999 < np.prod(s) < 80000
    )
    x = g.input(shape)
    names = [f"{x}_{i}" if dynamic and rng.random() < 0.4 else n for i, n in enumerate(shape)]
    g.declared[x] = list(names)

    def broadcast(x):
        kept = rng.random(len(shape)) < 0.5
        other = g.input([n if keep else 1 for n, keep in zip(shape, kept, strict=True)])
        g.declared[other] = [n if keep else 1 for n, keep in zip(names, kept, strict=True)]
        return g.Add(x, other)

    def transpose(x):
        order = rng.permutation(len(shape)).tolist()
        shape[:], names[:] = [shape[i] for i in order], [names[i] for i in order]
        return g.Transpose(x, perm=order)

    def axes():
        return rng.permutation(len(shape))[: rng.integers(1, 4)].tolist()

    for _ in range(rng.integers(1, 3)):
        x = pick(rng, [broadcast, broadcast, transpose, transpose, g.Tanh])(x)
    ends = [
        lambda: x,
        lambda: transpose(g.Softmax(x, axis=axes()[0])),
        lambda: g.Softmax(x, axis=axes()[0]),
        lambda: transpose(g.ReduceL1(x, axes())),
        lambda: g.ReduceMax(x, axes(), keepdims=0),
        lambda: g.Sub(x, g.ReduceMean(g.Abs(x), axes())),
    ]
    g.output(pick(rng, [ends[0], *ends])())


def test_random_shapes(gpu, full):
    for seed in range(20 if full else 2):
        g = Graph(seed)
        for _ in range(16):
            add_random_kernel(g, dynamic=seed % 2)
        check(g.model(), g.feeds, target=gpu.target)


def ptx_of(g, folder, *flags):
    onnx.save(g.model(), folder / "model.onnx")
    command = [BUILD / "bin" / "ingot", "compile", folder / "model.onnx", "--emit", "ptx"]
    subprocess.run([*command, "-o", folder / "model.ptx", *flags], check=True)
    return (folder / "model.ptx").read_text()


def test_a_warp_sums_a_row_with_shuffles(tmp_path):
    g = Graph()
    g.output(g.Softmax(g.input([2048, 256])))
    ptx = ptx_of(g, tmp_path, "--target", "cuda:sm_80")
    assert ptx.count("shfl.sync.bfly") == 2 * 5
    assert not re.search(r"\bbar(rier)?\.|st\.shared", ptx)
    assert re.search(r"ld\.global\S*\.(v4\.[bf]32|v2\.b64)", ptx)


def depthwise(g, side, channels, window, stride=1, last=True):
    """Reads an image with its channels last, and by default writes one."""
    x = g.Transpose(g.input([1, side, side, channels]), perm=[0, 3, 1, 2])
    weights = g.weight([channels, 1, window, window], 1 / window)
    x = g.Relu(g.Conv(x, weights, group=channels, strides=[stride] * 2, pads=[window // 2] * 4))
    g.output(g.Transpose(x, perm=[0, 2, 3, 1]) if last else x)


def test_depthwise_pixels_share_their_loads(gpu):
    g = Graph()
    depthwise(g, 16, 128, 5)
    (launch,) = run(gpu, g, layout="nhwc")
    assert_coalesced([launch])
    # Alone, each multiply-add would load a pixel and a weight.
    assert launch.loaded_bytes <= 0.6 * 2 * 4 * launch.fmas


def test_depthwise_writes_channels_first_through_a_tile(gpu):
    g = Graph()
    depthwise(g, 16, 64, 3, last=False)
    assert_coalesced(run(gpu, g, layout="nhwc"))


@pytest.mark.parametrize("precision", ["f32", "f16"])
def test_windows_stay_in_registers(tmp_path, precision):
    g = Graph()
    for layer in [(56, 96, 7), (112, 96, 7), (7, 768, 7), (57, 144, 5, 2), (112, 32, 3)]:
        depthwise(g, *layer)
    ptx_of(g, tmp_path, "--target", "cuda:sm_80", "--layout", "nhwc", "--precision", precision)
    command = [ptxas(), "-v", "-arch=sm_80", tmp_path / "model.ptx", "-o", tmp_path / "cubin"]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert set(re.findall(r"(\d+) bytes (?:stack frame|spill)", log)) == {"0"}, log
