"""Each form of output: linked in each way, beside other models, for Arm, and made again."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import ingot
from artifacts import AARCH64, call, check_program, compile_to, emulated, small_cnn
from gpu import SIMULATOR
from harness import ROOT, Graph, compare, run_onnxruntime
from workers import count_workers

INGOT = ROOT / "build/bin/ingot"
PROGRAMS = Path(__file__).parent / "programs"
SUFFIXES = {"shared": ".so", "static": ".a", "object": ".o"}
GCC, CLANG = ["gcc"], ["clang-22", "-fuse-ld=lld"]
# There is no libgcc for Arm here, and nothing needs it.
ARM_FILES = Path("/usr/aarch64-linux-gnu/lib")
ARM_CLANG = [*CLANG, "--target=aarch64-linux-gnu", "-isystem", ARM_FILES.with_name("include")]
ARM_CLANG += ["-nostdlib", "-L", ARM_FILES, ARM_FILES / "Scrt1.o", "-lc"]


def dense(outputs=40):
    """Its Mod needs libm, and its half floats the helpers that libgcc also defines."""
    g = Graph()
    x = g.input([5, 1100])
    y = g.MatMul(x, g.weight([1100, outputs], 0.03))
    halves = g.Cast(g.Cast(g.Slice(x, [0], [outputs], [1]), to=10), to=1)
    g.output(g.Add(y, g.Mod(halves, np.float32(0.375), fmod=1)))
    return g


def emit(folder, kind, g, *flags, name="model"):
    return compile_to(folder / (name + SUFFIXES[kind]), g.model(), "--emit", kind, *flags)


def link(compiler, folder, *inputs, output="program"):
    flags = ["-I", folder, "-pthread", "-lm", "-Wl,--fatal-warnings"]
    call(*compiler, *inputs, *flags, "-o", folder / output)
    return folder / output


def check_linked(command, g, **keywords):
    data = g.feeds["x0"].tobytes()
    result = subprocess.run(command, input=data, capture_output=True, timeout=300, **keywords)
    assert result.returncode == 0, result.stderr
    want = run_onnxruntime(g.model(), g.feeds)
    compare([np.frombuffer(result.stdout, np.float32).reshape(want[0].shape)], want)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A static library with enough weights for huge pages."""
    g = dense(1024)
    return g, emit(tmp_path_factory.mktemp("large"), "static", g)


@pytest.mark.parametrize(
    "flags", [["-pie"], ["-no-pie"], ["-static"], ["-Wl,--gc-sections", "-s"]], ids=" ".join
)
@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["gcc", "clang"])
def test_each_linker_takes_a_static_library(large, compiler, flags):
    g, library = large
    program = link([*compiler, *flags], library.parent, PROGRAMS / "apply.c", library)
    check_linked([program], g)
    assert re.search(r"GNU_STACK.* RW  ", call("readelf", "-lW", program).stdout)


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["gcc", "clang"])
def test_an_object_goes_into_a_shared_library(tmp_path, compiler):
    g = dense()
    flags = [*compiler, "-shared", "-Wl,-z,text,-z,defs"]
    library = link(flags, tmp_path, emit(tmp_path, "object", g), output="plugin.so")
    check_linked([link(compiler, tmp_path, PROGRAMS / "apply.c", library)], g)
    needed = re.findall(r" U (\S+)", call("nm", "-D", library).stdout)
    assert needed and all("@GLIBC_2." in name for name in needed)
    with pytest.raises(ingot.Error, match="not a library that Ingot compiled"):
        ingot.load(library)


def test_only_the_header_s_functions_are_global(large):
    _, library = large
    declared = set(re.findall(r"\b(model_\w+)\(", library.with_suffix(".h").read_text()))
    listing = call("nm", "--print-armap", "--extern-only", "--defined-only", library).stdout
    assert set(re.findall(r"^[0-9a-f]+ \w (.*)", listing, re.M)) == declared
    assert set(re.findall(r"(.*) in model\.o", listing)) == declared
    flags = "Al" if platform.machine() == "x86_64" else "A"
    sections = call("readelf", "-SW", library).stdout
    assert re.search(rf"\.lrodata\.ingot .* {flags} .* 2097152\n", sections)


def test_a_model_without_weights_and_with_a_long_name(tmp_path):
    g = Graph()
    g.output(g.Relu(g.input([7])))
    check_linked([link(GCC, tmp_path, PROGRAMS / "apply.c", emit(tmp_path, "static", g))], g)
    name = "a_name_that_no_archive_header_holds"
    assert call("ar", "t", emit(tmp_path, "static", g, name=name)).stdout == f"{name}.o\n"


@pytest.mark.parametrize(
    ("kind", "what"), [("static", "a static library"), ("object", "an object")]
)
def test_what_must_be_linked_is_not_loaded(tmp_path, kind, what):
    path = emit(tmp_path, kind, dense())
    for command in ("run", "inspect", "bench"):
        assert re.search(f"{what}.*--emit shared", call(INGOT, command, path, status=1).stderr)
    with pytest.raises(ingot.Error, match=what):
        ingot.load(path)


@emulated
def test_a_static_library_with_several_levels(tmp_path):
    g = dense()
    library = emit(tmp_path, "static", g, "--target", "x86-64-v2,x86-64-v3,x86-64-v4")
    program = link(GCC, tmp_path, PROGRAMS / "apply.c", library)
    for emulator in ([], ["qemu-x86_64", "-cpu", "Nehalem"], ["qemu-x86_64", "-cpu", "Haswell"]):
        check_linked([*emulator, program], g)


@pytest.mark.parametrize("kind", ["static", "object"])
def test_linked_for_a_gpu(tmp_path, gpu, kind):
    g = dense()
    library = emit(tmp_path, kind, g, "--target", gpu.target)
    driver = {"LD_LIBRARY_PATH": str(SIMULATOR.parent)} if gpu.simulated else {}
    check_linked([link(GCC, tmp_path, PROGRAMS / "apply.c", library)], g, env=os.environ | driver)


@emulated
@pytest.mark.parametrize("kind", SUFFIXES)
def test_libraries_for_arm(tmp_path, kind):
    g = dense(1024)
    library = emit(tmp_path, kind, g, "--target", "aarch64")
    check_linked([*AARCH64, link(ARM_CLANG, tmp_path, PROGRAMS / "apply.c", library)], g)


@emulated
def test_text_for_arm(tmp_path):
    g = dense()
    for kind, suffix in (("llvm", ".ll"), ("asm", ".s")):
        text = compile_to(tmp_path / f"m{suffix}", g.model(), "--emit", kind, "--target", "aarch64")
        call("clang-22", "--target=aarch64-unknown-linux-gnu", "-c", text, "-o", tmp_path / "m.o")
        assert "fmla" in call("llvm-objdump-22", "-d", tmp_path / "m.o").stdout
    text = compile_to(tmp_path / "m.mlir", g.model(), "--emit", "mlir", "--target", "aarch64")
    call(INGOT, "compile", text, "--emit", "exe", "-o", tmp_path / "program")
    check_program([*AARCH64, tmp_path / "program"], tmp_path, g)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """A folder with the models `ones` and `tens` as both kinds of library."""
    folder = tmp_path_factory.mktemp("pair")
    for name, step in (("ones", 1), ("tens", 10)):
        g = Graph()
        g.output(g.MatMul(g.input([128, 128]), np.full([128, 128], step, np.float32)))
        emit(folder, "static", g, name=name)
        shutil.copy(emit(folder, "shared", g, name=name), folder / f"loaded-{name}.so")
    return folder


@pytest.mark.parametrize(
    ("compiler", "libraries"),
    [
        ([*GCC, "-Wl,--gc-sections"], "ones.a tens.a"),
        ([*CLANG, "-no-pie", "-Wl,--gc-sections"], "ones.a tens.a"),
        (GCC, "ones.a tens.so"),
        (CLANG, "ones.so tens.so"),
    ],
)
def test_models_in_one_program_share_workers(pair, compiler, libraries):
    program = link(compiler, pair, PROGRAMS / "together.c", *(pair / x for x in libraries.split()))
    printed = call(program, pair / "loaded-ones.so", pair / "loaded-tens.so").stdout
    workers = {step: int(count) for step, count in map(str.split, printed.splitlines())}
    team = workers.pop("cpus") - 1
    assert workers == {
        **dict.fromkeys(["both", "forked", "survivor", "loaded", "unloaded"], team),
        "none": 0,
        "pinned": 4 if len(os.sched_getaffinity(0)) > 1 else 2,
    }


def test_models_in_python_share_workers(pair):
    # So many that a second set does not fit on the CPUs.
    threads = len(os.sched_getaffinity(0)) + 1
    ones = ingot.load(pair / "ones.so", threads=threads)
    before = count_workers()
    tens = ingot.load(pair / "tens.so", threads=threads)
    assert threads - 1 <= count_workers() <= before
    feeds = {"x0": np.ones([128, 128], np.float32)}
    assert (ones.run(feeds)[0] == 128).all()
    del ones
    assert (tens.run(feeds)[0] == 1280).all()


@pytest.mark.parametrize(
    ("kind", "target", "report"),
    [
        ("shared", "host", "html"),
        ("static", "x86-64-v2,x86-64-v3", "json"),
        ("object", "cuda:sm_80", "json"),
        ("exe", "aarch64", "json"),
        ("mlir", "host", "json"),
        ("llvm", "host", "json"),
        ("asm", "host", "json"),
        ("ptx", "cuda:sm_80", "json"),
        ("schedules", "host", None),
    ],
)
def test_the_same_input_gives_the_same_bytes(tmp_path, kind, target, report):
    """From another folder, into another, at another time, on one core and in another locale."""

    def build(place, relative, *prefix, **environment):
        home = tmp_path / place
        for folder in ("tmp", "out"):
            (home / folder).mkdir(parents=True)
        (home / "net.onnx").write_bytes(small_cnn().model().SerializeToString())
        os.utime(home / "net.onnx", (len(place), len(place)))
        base = Path() if relative else home
        flags = ["--emit", kind, "--target", target, "-o", base / "out/net"]
        flags += ["--report", base / f"out/report.{report}"] if report else []
        environment = {**os.environ, "TMPDIR": str(home / "tmp"), **environment}
        call(*prefix, INGOT, "compile", base / "net.onnx", *flags, cwd=home, env=environment)
        return {path.name: path.read_bytes() for path in (home / "out").iterdir()}

    first = build("a", True)
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    second = build("some/where else", False, *one_core, TZ="Asia/Tokyo", LC_ALL="C")
    assert len(first) == 1 + (kind in SUFFIXES) + bool(report)
    assert [name for name in first if first[name] != second[name]] == []
    if kind == "static":
        listing = call("ar", "tv", tmp_path / "a/out/net", env=os.environ | {"TZ": "UTC"}).stdout
        assert re.fullmatch(r"rw-r--r-- 0/0 +\d+ Jan  1 00:00 1970 net\.o\n", listing)
