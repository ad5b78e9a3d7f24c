"""Code for other CPUs: under emulation, several levels in one artifact, and its assembly."""

import functools
import json
import platform
import re
from pathlib import Path

import pytest

import assembly
import ingot
from artifacts import AARCH64, call, check_program, compile_to, emulated, executable, lookup
from harness import ROOT, Graph, check, compare, run_onnxruntime

INGOT = ROOT / "build/bin/ingot"
V2, V3, V4 = "x86-64-v2", "x86-64-v3", "x86-64-v4"
LEVELS = f"{V3},{V2},{V4}"
HOST_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
HOST_LEVEL = V4 if "avx512vl" in HOST_FLAGS else V3 if "avx2" in HOST_FLAGS else V2

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def every_kernel():
    """Has each kind of tuned kernel, at sizes that leave remainders for every vector width."""
    g = Graph()

    def conv(x, shape, **attributes):
        weights = g.weight(shape, (2 / (shape[1] * shape[2] * shape[3])) ** 0.5)
        return g.Relu(g.Conv(x, weights, g.weight(shape[:1], 0.1), **attributes))

    x = conv(g.input([1, 3, 54, 58]), [64, 3, 3, 3], pads=[1] * 4, strides=[2, 2])
    x = conv(x, [72, 64, 3, 3], pads=[1] * 4)
    x = conv(x, [72, 1, 3, 3], pads=[1] * 4, group=72)
    x = conv(x, [100, 72, 1, 1])
    x = conv(x, [70, 100, 3, 3], strides=[2, 2])
    x = g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2])
    y = g.MatMul(g.Reshape(x, [70, 36]), g.weight([36, 131], 0.2))
    g.output(x, y, g.Softmax(y))
    return g


MODEL = every_kernel()
CONTRACTIONS = ["stem", "winograd", "depthwise", "pointwise", "implicit", "matmul"]


def compile_with_report(path, *flags, g=MODEL):
    """Returns the report, once it has checked that every kernel of every level has a schedule."""
    compile_to(path, g.model(), *flags, "--report", path.with_suffix(".json"))
    report = json.loads(path.with_suffix(".json").read_text())
    assert not any(level["fallbacks"] for level in [report, *report["lower_levels"]])
    return report


def compile_program(path, target):
    report = compile_with_report(path, "--target", target, "--emit", "exe")
    algorithms = {kernel["algorithm"].rstrip("24") for kernel in report["kernels"]}
    assert algorithms >= {*CONTRACTIONS[1:], "pool", "reduce"}
    return path, report


@pytest.fixture(scope="module")
def levels(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("levels") / "model", LEVELS)


@emulated
def test_aarch64_answers(tmp_path):
    program, _ = compile_program(tmp_path / "model", "aarch64")
    check_program([*AARCH64, "-cpu", "cortex-a53", program, "--threads", "3"], tmp_path, MODEL)


@emulated
def test_an_old_x86_runs_the_portable_level(tmp_path):
    program, _ = compile_program(tmp_path / "model", V2)
    check_program(["qemu-x86_64", "-cpu", "Nehalem", program], tmp_path, MODEL)


@emulated
@pytest.mark.parametrize(("cpu", "level"), [("Nehalem", V2), ("Haswell", V3), (None, HOST_LEVEL)])
def test_each_cpu_runs_its_best_level(levels, tmp_path, cpu, level):
    command = ["qemu-x86_64", "-cpu", cpu, levels[0]] if cpu else [levels[0]]
    check_program(command, tmp_path, MODEL)
    assert f", {level})" in call(*command, "--bench", "--runs=1").stdout


@emulated
@pytest.mark.parametrize(
    ("target", "emulator", "missing", "advice"),
    [
        ("x86-64-v3", ["qemu-x86_64", "-cpu", "Nehalem"], "avx2", "--target x86-64-v2"),
        (f"{V4},{V3}", ["qemu-x86_64", "-cpu", "Nehalem"], "avx2", "--target x86-64-v2"),
        # The instructions are there, but the system would not save their registers.
        ("x86-64-v3", ["qemu-x86_64", "-cpu", "max,-xsave"], "avx2", "--target x86-64-v2"),
        ("neoverse-v1", [*AARCH64, "-cpu", "cortex-a53"], "sve", "--target aarch64"),
    ],
)
def test_a_cpu_that_lacks_a_feature(tmp_path, target, emulator, missing, advice):
    program = executable(tmp_path, lookup(), "--target", target)
    message = call(*emulator, program, "--bench", status=1).stderr
    assert missing in re.search(r"lacks (.*);", message)[1].split(", ") and advice in message
    assert "median" in call(*emulator[:-1], "max", program, "--bench", "--runs=1").stdout


def test_levels_share_kernels_and_differ_in_schedules(levels):
    best = levels[1]
    assert [level["target"] for level in [best, *best["lower_levels"]]] == [V4, V3, V2]
    for level, key in zip(best["lower_levels"], ["avx2", "sse4.2"], strict=True):
        assert level["weight_bytes"] == best["weight_bytes"]
        for ours, theirs in zip(level["kernels"], best["kernels"], strict=True):
            assert (ours["name"], ours["algorithm"]) == (theirs["name"], theirs["algorithm"])
            assert key in ours["keys"] and "avx512" in theirs["keys"]
            assert ours["kind"] != "matmul" or ours["schedule"] != theirs["schedule"]


def big_matmul():
    g = Graph()
    g.output(g.MatMul(g.input([7, 1000]), g.weight([1000, 1024])))
    return g


def test_levels_hold_the_weights_once(tmp_path):
    g = big_matmul()
    one = compile_to(tmp_path / "one.so", g.model(), "--target", V4)
    three = compile_to(tmp_path / "three.so", g.model(), "--target", LEVELS)
    weights = g.constants["c0"]
    assert three.stat().st_size - one.stat().st_size < weights.nbytes / 10
    assert three.read_bytes().count(weights[500, :16].tobytes()) == 1


@on_x86
def test_the_order_of_levels_does_not_matter_and_the_choice_shows(tmp_path):
    g = big_matmul()
    model = check(g.model(), g.feeds, target=[V2, V4, V3], name="m")
    assert model.target == HOST_LEVEL
    model.save(tmp_path / "saved.so")
    library = compile_to(tmp_path / "m.so", g.model(), "--target", LEVELS)
    assert library.read_bytes() == (tmp_path / "saved.so").read_bytes()
    listing = call(INGOT, "inspect", library).stdout
    assert re.findall(r"(\S+) +arena", listing) == [V4, V3, V2]
    assert f"this machine runs {HOST_LEVEL}\n" in listing


@on_x86
def test_levels_at_o0():
    check(lookup().model(), lookup().feeds, target=LEVELS, opt_level=0)


def test_levels_carry_on_from_text_until_they_part(tmp_path):
    model = big_matmul().model()
    whole = compile_to(tmp_path / "a.so", model, "--target", LEVELS, "--name", "m")
    packed = compile_to(tmp_path / "b.mlir", model, "--target", LEVELS, "--stop-after", "pack")
    rest = ["--target", LEVELS, "--name", "m", "-o", tmp_path / "b.so"]
    call(INGOT, "compile", packed, *rest)
    assert whole.read_bytes() == (tmp_path / "b.so").read_bytes()
    loops = compile_to(tmp_path / "c.mlir", model, "--target", V4, "--stop-after", "loops")
    assert "stopped after 'pack'" in call(INGOT, "compile", loops, *rest, status=1).stderr


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ([f"{V3},aarch64"], "different architectures"),
        ([f"{V3},{V2},{V3}"], "'x86-64-v3' is named twice"),
        ([f"{V3},haswell"], "the same level, avx2"),
        (["aarch64,neoverse-n1"], "the same level, neon"),
        ([f"{V3},"], "unknown target ''"),
        (["x86-64"], "lacks sse4.2"),
        (["core2"], "lacks sse4.2"),
        (["i686"], "lacks sse4.2"),
        (["generic"], "unknown target"),
        (["pwr9"], "x86-64 or AArch64"),
        ([LEVELS, "--emit", "asm"], "the code of one target"),
        ([LEVELS, "--stop-after", "loops"], "the code of one target"),
    ],
    ids=str,
)
def test_refused_targets(flags, reason):
    assert reason in call(INGOT, "compile", "m.onnx", "--target", *flags, status=2).stderr


def test_tuning_takes_one_target():
    assert "one target" in call(INGOT, "tune", "m.onnx", "--target", LEVELS, status=1).stderr


@pytest.mark.parametrize(
    ("cpu", "key"),
    [
        ("btver2", "sse4.2"),
        ("sandybridge", "sse4.2"),
        ("znver2", "avx2"),
        (V4, "avx512"),
        ("znver4", "avx512"),
        ("grace", "neon"),
    ],
)
def test_a_cpu_name_gets_its_instruction_set(tmp_path, cpu, key):
    report = compile_with_report(tmp_path / "m.so", "--target", cpu, g=big_matmul())
    assert report["kernels"][0]["keys"][0] == key


@pytest.mark.skipif(HOST_LEVEL != V4, reason="needs AVX-512")
def test_avx512_answers():
    check(MODEL.model(), MODEL.feeds, target=V4)


@on_x86
def test_avx512_tiles_legalised_for_a_narrower_cpu(tmp_path):
    path = compile_to(tmp_path / "m.mlir", MODEL.model(), "--target", V4, "--stop-after", "loops")
    text, narrower = path.read_text(), V2 if HOST_LEVEL == V2 else V3
    assert "vector<16xf32>" in text
    path.write_text(text.replace(f'ingot.target = "{V4}"', f'ingot.target = "{narrower}"'))
    call(INGOT, "compile", path, "-o", tmp_path / "m.so")
    model = ingot.load(tmp_path / "m.so")
    assert model.target == narrower
    compare(model.run(MODEL.feeds), run_onnxruntime(MODEL.model(), MODEL.feeds))


@pytest.fixture(scope="module")
def kernels_of(tmp_path_factory):
    """Gives a target's contractions in order, each as its algorithm and its innermost loops."""

    @functools.cache
    def read(target):
        path = tmp_path_factory.mktemp("asm") / "m.s"
        report = compile_with_report(path, "--target", target, "--emit", "asm")
        loops = assembly.inner_loops(path.read_text())
        kernels = [k for k in report["kernels"] if k["kind"] not in ("pool", "reduce")]
        return [(kernel["algorithm"], loops[kernel["name"]]) for kernel in kernels]

    return read


@pytest.mark.parametrize("kernel", CONTRACTIONS)
@pytest.mark.parametrize(
    ("target", "register"), [(V2, "xmm"), (V3, "ymm"), (V4, "zmm"), ("aarch64", ".4s")]
)
def test_inner_loops_use_whole_vectors_and_do_not_spill(kernels_of, target, register, kernel):
    algorithm, loops = dict(zip(CONTRACTIONS, kernels_of(target), strict=True))[kernel]
    assert kernel == "stem" or algorithm.startswith(kernel)
    loops = [loop for loop in loops if assembly.multiplies(loop)]
    if kernel == "winograd":
        # The transforms multiply too, but they are not reductions: they store as they go.
        loops = [loop for loop in loops if not assembly.stores(loop)]
    assert any(all(register in line for line in assembly.multiplies(loop)) for loop in loops)
    assert [len(assembly.spills(loop)) for loop in loops] == [0] * len(loops)
