"""The shared library: its header, its functions as C calls them, and what it asks of the system."""

import re
from pathlib import Path

import numpy as np
import pytest

import ingot
from artifacts import call, compile_to, lookup, small_cnn
from harness import ROOT, Graph, compare, run_onnxruntime

PROGRAMS = Path(__file__).parent / "programs"
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wcast-qual", "-Werror"]
# Where Debian keeps the real C library for each architecture.
LIBRARIES = {"x86_64": "/usr/lib/x86_64-linux-gnu", "aarch64": "/usr/aarch64-linux-gnu/lib"}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return compile_to(tmp_path_factory.mktemp("library") / "cnn.so", small_cnn().model())


@pytest.fixture(scope="module")
def resources(library):
    program = library.with_name("resources")
    call("clang-22", "-I", ROOT / "include", PROGRAMS / "resources.c", "-rdynamic", "-o", program)
    return {key: int(n) for key, n in map(str.split, call(program, library).stdout.splitlines())}


def symbols(path):
    """The dynamic symbols of an ELF file with their versions: those it needs, and those it has."""
    rows = [line.split() for line in call("readelf", "-W", "--dyn-syms", path).stdout.splitlines()]
    rows = [row for row in rows if len(row) >= 8 and row[0][:-1].isdigit()]
    return {r[7] for r in rows if r[6] == "UND"}, {r[7] for r in rows if r[6] not in ("UND", "ABS")}


def test_two_models_in_one_c99_program(tmp_path):
    compile_to(tmp_path / "ones.so", lookup(1).model())
    compile_to(tmp_path / "tens.so", lookup(10).model())
    sources = [PROGRAMS / "interface.c", "./ones.so", "./tens.so"]
    call("clang-22", "-std=c99", *STRICT, "-I.", *sources, "-o", "program", cwd=tmp_path)
    call("./program", cwd=tmp_path)


def test_a_run_allocates_nothing(resources):
    assert resources["create_allocations"] > 0
    assert resources["run_allocations"] == 0


def test_an_idle_pool_uses_no_cpu(resources):
    assert resources["idle_microseconds"] < 3000


def test_an_instance_refuses_a_second_thread(resources):
    assert resources["busy"] == 1


@pytest.mark.parametrize("language", [["-xc", "-std=c99"], ["-xc++", "-std=c++11"]])
def test_names_in_the_header_stay_text(tmp_path, language):
    g = Graph()
    names = ["*/ syntax error /*", "a\n#error b", "ends in \\", "*??/\n/", "größe %s\u202e"]
    g.feeds = {name: g.random([2]) for name in names}
    g.output(g.Sum(*names))
    path = compile_to(tmp_path / "odd name-1.so", g.model())
    (tmp_path / "use.c").write_text('#include "odd name-1.h"\nint n = ODD_NAME_1_INPUT_COUNT;\n')
    call("clang-22", *language, *STRICT, "-fsyntax-only", tmp_path / "use.c")
    assert [info.name for info in ingot.load(path).inputs] == names


def test_needs_only_the_c_library(library):
    needed = re.findall(r"NEEDED.*\[(.*)\]", call("readelf", "-d", library).stdout)
    assert "libc.so.6" in needed and set(needed) <= {"libc.so.6", "libm.so.6"}
    imports, exports = symbols(library)
    assert imports and all("@GLIBC_2." in name for name in imports)
    declared = re.findall(r"\b(cnn_\w+)\(", library.with_suffix(".h").read_text())
    assert exports == {"ingot_interface", *declared}


@pytest.mark.parametrize("architecture", LIBRARIES)
@pytest.mark.parametrize("name", ["libc", "libm"])
def test_the_stubs_name_real_symbols(architecture, name):
    real = Path(LIBRARIES[architecture], f"{name}.so.6")
    if not real.exists():
        pytest.skip(f"there is no {real}")
    _, stubs = symbols(ROOT / "build/lib/Runtime" / architecture / f"{name}.so")
    # A later C library may have a newer default for a symbol, but keeps the old one.
    available = {symbol.replace("@@", "@") for symbol in symbols(real)[1]}
    assert stubs and {symbol.replace("@@", "@") for symbol in stubs} <= available


@pytest.mark.parametrize(("columns", "alignment"), [(16, 4096), (1024, 65536)])
def test_the_weights_are_a_last_read_only_segment(tmp_path, columns, alignment):
    """Those of 2 MiB or more start on a page of any target, since the runtime advises on them."""
    g = Graph()
    g.output(g.MatMul(g.input([1, 512]), g.weight([512, columns])))
    lines = call("readelf", "-lW", compile_to(tmp_path / "m.so", g.model())).stdout.splitlines()
    _, offset, address, _, size, _, flags, _ = [x for x in lines if " LOAD " in x][-1].split()
    assert flags == "R"
    assert int(offset, 16) % 65536 == int(address, 16) % 65536
    assert int(address, 16) % alignment == 0
    assert int(size, 16) >= 512 * columns * 4


def test_survives_strip(library, tmp_path):
    assert call("strip", library, "-o", tmp_path / "stripped.so").stderr == ""
    g = small_cnn()
    compare(ingot.load(tmp_path / "stripped.so").run(g.feeds), run_onnxruntime(g.model(), g.feeds))


def test_compiling_again_gives_the_same_bytes(library, tmp_path):
    again = compile_to(tmp_path / "cnn.so", small_cnn().model())
    assert again.read_bytes() == library.read_bytes()


def test_trace_lines(capfd):
    model = ingot.compile(lookup().model(), include_keys=["trace"], name="table")
    model.run({"x0": np.array([1, 2])})
    begin, end = capfd.readouterr().err.splitlines()
    kernel = model.report["kernels"][0]["name"]
    assert begin.startswith(f"table: begin {kernel}") and begin.endswith("for 'gather0'")
    assert re.fullmatch(rf"table: end {kernel} after \d+ us", end)
