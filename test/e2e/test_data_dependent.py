"""Extents that depend on data: one artifact for many values, on the CPU and the GPU."""

import re
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto

import ingot
from artifacts import call, check_program, compile_to, executable
from harness import ROOT, Graph, compare, open_onnxruntime

INGOT = ROOT / "build/bin/ingot"
PROGRAMS = Path(__file__).parent / "programs"
LONGEST, LEAST = 2**63 - 1, -(2**63)


def ints(*values):
    return np.array(values, np.int64)


def floats(*values):
    return np.array(values, np.float32)


def like(g, *runs):
    """Feeds in which the graph's last inputs take the values of each of `runs`."""
    for values in runs:
        names = list(g.feeds)[-len(values) :]
        yield g.feeds | {
            n: np.array(v, g.feeds[n].dtype) for n, v in zip(names, values, strict=True)
        }


# Each of these builds a graph, and returns its runs.


def reshape(g):
    x, shape = g.Relu(g.input([2, 3, 4])), g.input(ints(4, 3, 2))
    g.output(g.Softmax(g.Reshape(x, shape)), g.Reshape(x, shape))
    return like(g, [[4, 3, 2]], [[0, -1, 2]], [[24, 1, -1]], [[0, 0, 0]])


def reshape_to_nothing(g):
    g.output(g.Reshape(g.input([0, 3, 4]), g.input(ints(3, 4, 0)), allowzero=1))
    return like(g, [[3, 4, 0]], [[0, 7, 1000]])


def reshape_in_part(g):
    """The channels stay static, and so the convolution can follow."""
    x, sides = g.input([2, 3, 36]), g.input(ints(6, 6))
    image = g.Reshape(x, g.Concat(g.Shape(x, end=2), sides, axis=0))
    g.output(g.Relu(g.Conv(image, g.weight([5, 3, 3, 3]), pads=[1, 1, 1, 1])))
    return like(g, [[6, 6]], [[4, -1]], [[36, 1]])


def slices(g):
    x = g.input([7, 5, 9])
    g.output(g.Slice(x, g.input(ints(0, 1)), g.input(ints(3, 4)), [0, -1], [1, 2]))
    g.output(g.Slice(x, "x1", "x2", [2, 1], [-1, -3]))
    return like(g, [[0, 1], [3, 4]], [[-2, LEAST], [100, -1]], [[5, LONGEST], [2, LEAST]])


def slice_steps(g):
    x = g.input([7, 9])
    starts, ends, steps = (g.input(ints(1, 1)) for _ in range(3))
    g.output(g.Slice(x, starts, ends, [1, 0], steps))
    return like(
        g,
        [[0, 1], [9, 7], [2, 3]],
        [[-1, 20], [LEAST, 2], [-4, -1]],
        [[3, 3], [3, 9], [1, 2**40]],
    )


def prefix_of_a_batch(g):
    """Input symbols and late ones in one product, whose rows come to 0 and to more than before."""
    x = g.input([2, 40, 24])
    g.declared[x] = ["batch", "length", 24]
    kept = g.Slice(x, [0], g.input(ints(5)), [1])
    scores = g.Softmax(g.MatMul(kept, g.Transpose(kept, perm=[0, 2, 1])))
    g.output(g.MatMul(g.MatMul(scores, kept), g.weight([24, 19])), g.ReduceSum(kept, [1]))
    return like(g, [[5]], [[40]], [g.random([3, 70, 24], 0.3), [-3]], [[1]])


def joined(g):
    """A piece that is made before the bind cannot be made in its place."""
    early = g.Exp(g.input([3, 4]))
    late = g.Slice(g.input([3, 9]), [1], g.input(ints(5)), [1])
    g.output(g.Concat(early, g.Neg(late), early, axis=1))
    return like(g, [[5]], [[0]], [[9]])


def pads(g):
    x, amounts = g.input([4, 5]), g.input(ints(0, 1, 2, 0))
    g.output(g.Pad(x, amounts, 1.5), g.Pad(x, amounts, mode="edge"))
    return like(g, [[0, 1, 2, 0]], [[-1, 3, 1, -2]], [[0, 0, 0, 0]])


def ranges(g):
    whole = [g.input(np.array(1, np.int32)) for _ in range(3)]
    g.output(g.Range(*whole), g.Range(*[g.input(np.array(1, np.float32)) for _ in range(3)]))
    return like(g, [1, 10, 3, 0.5, 3, 0.25], [10, -7, -4, 2, -1, -0.75], [3, 3, 1, 1, 0, 1])


def repeats(g):
    x, counts = g.input([3, 1]), g.input(ints(3, 2))
    g.output(g.Tile(x, counts), g.Expand(x, counts), g.ConstantOfShape(counts))
    return like(g, [[3, 2]], [[1, 5]], [[3, 0]])


def split_and_one_hot(g):
    g.output(*g.Split(g.input([7, 2]), g.input(ints(3, 4)), results=2))
    g.output(g.OneHot(ints(0, -1, 2), g.input(np.array(3)), floats(2, 5)))
    return like(g, [[3, 4], 3], [[0, 7], 6])


def broadcasting(g):
    a = g.Slice(g.input([4, 6]), [0, 0], g.input(ints(4, 6)))
    b = g.Slice(g.weight([4, 6]), [0, 0], g.input(ints(4, 6)))
    g.output(g.Sub(a, b), g.Mul(a, g.weight([4, 1])))
    return like(g, [[4, 6], [4, 6]], [[1, 3], [3, 1]], [[4, 1], [1, 0]], [[1, 1], [1, 1]])


def resize_by_sizes(g):
    x, sides = g.input([1, 2, 6, 7]), g.input(ints(3, 3))
    sizes = g.Concat(g.Shape(x, end=2), sides, axis=0)
    g.output(g.Resize(x, None, None, sizes, mode="linear", antialias=1))
    g.output(g.Resize(x, None, None, sides, axes=[2, 3], keep_aspect_ratio_policy="not_smaller"))
    return like(g, [[3, 3]], [[2, 5]], [[13, 7]])


def resize_by_scales(g):
    x, scales = g.input([1, 2, 6, 7]), g.input(floats(1, 1, 2, 2))
    g.output(g.Resize(x, None, scales, mode="linear"), g.Resize(x, None, scales))
    return like(g, [[1, 1, 2, 2]], [[1, 1, 0.6, 1.7]])


def affine_grid(g):
    theta, size = g.input([2, 2, 3]), g.input(ints(2, 1, 4, 5))
    g.output(g.AffineGrid(theta, size), g.AffineGrid(theta, size, align_corners=1))
    return like(g, [[2, 1, 4, 5]], [[2, 3, 7, 2]])


def crop(g):
    x, roi = g.input([6, 7]), g.input(floats(0, 0, 1, 1))
    mode = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0}
    g.output(g.Resize(x, roi, None, [4, 5], mode="linear", **mode))
    return like(g, [[0.1, 0.2, 0.9, 0.7]], [[0.4, -0.3, 1.3, 0.8]])


GRAPHS = [
    reshape,
    reshape_to_nothing,
    reshape_in_part,
    slices,
    slice_steps,
    prefix_of_a_batch,
    joined,
    pads,
    ranges,
    repeats,
    split_and_one_hot,
    broadcasting,
    resize_by_sizes,
    resize_by_scales,
    affine_grid,
    crop,
]


def check_runs(build, **options):
    g = Graph()
    runs = list(build(g))
    compiled, oracle = ingot.compile(g.model(), threads=2, **options), open_onnxruntime(g.model())
    # All the runs come first, so this also shows that their arrays stay valid.
    for feeds, got in zip(runs, [compiled.run(feeds) for feeds in runs], strict=True):
        compare(got, oracle.run(None, feeds))


@pytest.mark.parametrize("opt_level", [0, 2])
@pytest.mark.parametrize("build", GRAPHS)
def test_on_the_cpu(build, opt_level, full):
    if not full and opt_level == 0 and build not in (reshape, joined, broadcasting):
        pytest.skip("runs with --full")
    check_runs(build, opt_level=opt_level)


@pytest.mark.parametrize("opt_level", [0, 2])
@pytest.mark.parametrize("build", GRAPHS)
def test_on_the_gpu(build, opt_level, gpu, full):
    if not full and (opt_level == 0 or build not in (reshape, prefix_of_a_batch, broadcasting)):
        pytest.skip("runs with --full")
    check_runs(build, opt_level=opt_level, target=gpu.target)


@pytest.fixture(params=["cpu", "gpu"])
def target(request):
    return request.getfixturevalue("gpu").target if request.param == "gpu" else "host"


def counting():
    """Gives 0, 1, ... below x0, and their sum."""
    g = Graph()
    numbers = g.Range(0, g.input(np.array(4)), 1)
    g.output(numbers, g.ReduceSum(numbers, keepdims=0))
    return g


def test_bad_values_fail_only_their_run(target):
    g = Graph()
    x, shape, fill = g.input([2, 3]), g.input(ints(3, 2)), g.input(ints(1, 1, 2))
    picked = g.Gather(shape, g.input(ints(0, 1)))
    g.output(g.Add(g.Reshape(x, picked), g.ConstantOfShape(fill)))
    compiled = ingot.compile(g.model(), target=target)
    for bad, message in [
        ({"x1": ints(4, 2)}, r"node 'reshape1': .* equal to .*\$shape_0 is 4 and \$shape_1 is 2"),
        ({"x2": ints(1, -5, 2)}, r"'constantofshape2': \$input_1 must be from 0 to \d+, .* is -5"),
        ({"x2": ints(1, 2**31, 2)}, "but .* is 2147483648"),
        ({"x2": ints(1, 2, 2)}, "node 'add3': .* must be equal, or one of them 1"),
        ({"x2": ints(2**31 - 1, 3, 2), "x3": ints(0, 2)}, "node 'gather0': an index is outside"),
    ]:
        with pytest.raises(ingot.RunError, match=message):
            compiled.run(g.feeds | bad)
        compare(compiled.run(g.feeds), [g.feeds["x0"].reshape(1, 3, 2)])


@pytest.mark.parametrize(
    ("op", "before", "good", "bad"),
    [
        ("Range", [0, 7], np.array(2), [(0, r"\(delta\) must not be 0")]),
        (
            "Range",
            [np.float32(0), np.float32(7)],
            np.array(2, np.float32),
            [(0, r"\(delta\) must not be 0"), (np.nan, "must not be NaN")],
        ),
        (
            "Resize",
            [floats(1, 2, 3), None],
            floats(2),
            [([scale], r"\(scales\) must be above 0") for scale in [0, -1, np.nan]],
        ),
        (
            "Reshape",
            [floats(5)],
            ints(0, -1),
            [([-1, -1], "may have only one -1$"), ([1, 0], "no 0 past the axes of")],
        ),
    ],
)
def test_a_bad_operand_is_named(op, before, good, bad, target):
    g = Graph()
    g.output(getattr(g, op)(*before, g.input(good)))
    compiled = ingot.compile(g.model(), target=target)
    for values, message in bad:
        with pytest.raises(ingot.RunError, match=f"node '{op.lower()}0': .*{message}"):
            compiled.run({"x0": np.array(values, good.dtype)})
        compare(compiled.run(g.feeds), open_onnxruntime(g.model()).run(None, g.feeds))


@pytest.mark.parametrize("shape", [[2**31 - 1] * 3, [2**31 - 1, 2**18, 1], [0, 2**30, 2**30]])
def test_sizes_that_no_memory_holds(shape, target):
    g = Graph()
    g.output(g.ConstantOfShape(g.input(ints(1, 2, 3))))
    compiled = ingot.compile(g.model(), target=target)
    with pytest.raises(ingot.RunError, match=r"memory|cannot allocate"):
        compiled.run({"x0": ints(*shape)})
    compare(compiled.run(g.feeds), [np.zeros([1, 2, 3], np.float32)])


def test_a_late_symbol_never_stands_for_an_inputs():
    g = Graph()
    x = g.input([3, 2])
    g.declared[x] = ["batch", 2]
    rows = g.Reshape(g.Cast(g.Range(0, g.input(np.array(3)), 1), to=TensorProto.FLOAT), [-1, 1])
    g.output(g.Concat(rows, x, axis=1), g.Relu(x))
    compiled = ingot.compile(g.model())
    assert compiled.inputs[0].shape == compiled.outputs[1].shape == ("batch", 2)
    compare(compiled.run(g.feeds), open_onnxruntime(g.model()).run(None, g.feeds))
    with pytest.raises(ingot.RunError, match=r"node 'concat3': \$length must be equal to batch"):
        compiled.run(g.feeds | {"x1": np.array(4)})


def test_python_describes_it_and_takes_no_array_for_it():
    g = counting()
    compiled = ingot.compile(g.model())
    assert [output.shape for output in compiled.outputs] == [("$length",), ()]
    assert compiled.report["host_steps"] == [
        {"kind": "bind", "nodes": ["range0"], "symbols": ["$length"]}
    ]
    assert [o.get("data_dependent") for o in compiled.report["outputs"]] == [True, None]
    with pytest.raises(ingot.InputError, match="output 'range0' depends on data"):
        compiled.run(g.feeds, outputs={"range0": np.zeros(4, np.int64)})


def test_the_gpus_pool_only_grows_and_there_is_no_graph(gpu):
    gpu.require_simulator()
    before = gpu.resources()
    compiled = ingot.compile(counting().model(), target=gpu.target)
    compiled.run({"x0": np.array(500)})
    calls = gpu.calls()
    for count in [500, 3, 0, 499]:
        assert compiled.run({"x0": np.array(count)})[1] == count * (count - 1) // 2
    for function in ["cuMemAlloc_v2", "cuStreamBeginCapture_v2"]:
        assert gpu.calls().get(function) == calls.get(function)
    del compiled
    assert gpu.resources() == before


def test_c_interface(tmp_path, target, request):
    library = compile_to(tmp_path / "model.so", counting().model(), "--target", target)
    program = tmp_path / "program"
    source = PROGRAMS / "data_dependent.c"
    call("clang-22", "-std=c99", "-Wall", "-Werror", "-I", tmp_path, source, library, "-o", program)
    call(program, env=None if target == "host" else request.getfixturevalue("gpu").environment)


def check_run_command(library, g):
    folder, flags = library.parent, []
    for name, array in g.feeds.items():
        np.save(folder / f"{name}.npy", array)
        flags.append(f"--input={name}={folder}/{name}.npy")
    call(INGOT, "run", library, *flags, "--output-dir", folder / "run")
    got = [np.load(folder / "run" / f"{name}.npy") for name in g.outputs]
    compare(got, open_onnxruntime(g.model()).run(None, g.feeds))


def test_commands(tmp_path):
    g = counting()
    check_program([executable(tmp_path, g)], tmp_path, g)
    library = compile_to(tmp_path / "model.so", g.model())
    check_run_command(library, g)
    assert "median" in call(INGOT, "bench", library, "--runs=2").stdout
    inspected = call(INGOT, "inspect", library).stdout
    assert re.search(r"steps on the host:\s+bind \$length for node 'range0'", inspected)


@pytest.mark.parametrize("stage", ["import", "fuse", "bufferize", "memory", "llvm"])
def test_stages_print_and_parse(tmp_path, stage):
    g = Graph()
    broadcasting(g)
    text = compile_to(tmp_path / "m.mlir", g.model(), "--emit", "mlir", "--stop-after", stage)
    call(INGOT, "compile", text, "-o", tmp_path / "m.so")
    check_run_command(tmp_path / "m.so", g)
