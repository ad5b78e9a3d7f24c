"""The runtime and the simulator each declare the driver's API without cuda.h."""

import functools
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from gpu import nvcc

PROGRAM = Path(__file__).parents[1] / "simulator" / "programs" / "declarations.cu"
each_list = pytest.mark.parametrize("owner", ["RUNTIME", "SIMULATOR"])


@functools.cache
def declarations(*macros):
    """Each function's signature and each constant's value, by name."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "declarations")
        flags = ["-x", "c++", "-std=c++20", "-cudart=none", *(f"-D{macro}" for macro in macros)]
        subprocess.run([nvcc(), *flags, PROGRAM, "-o", program], check=True)
        lines = subprocess.check_output([program], text=True).splitlines()
    return dict(line.split("=") for line in lines)


def functions(owner):
    return [name for name in declarations(owner) if name.startswith("cu")]


@each_list
def test_signatures_and_values_are_those_of_cuda_h(owner):
    own = declarations(owner)
    assert (own["cuMemAlloc_v2"], own["CUDA_ERROR_NO_DEVICE"]) == ("i32 <- i64* i64", "100")
    assert own == declarations(owner, "TOOLKIT")


@each_list
def test_symbols_are_the_versions_that_cuda_h_calls(owner, tmp_path):
    # Drivers before CUDA 12.8 lack this one's second version, and later ones keep the first.
    symbols = [name for name in functions(owner) if name != "cuEventElapsedTime"]
    names = " ".join(re.sub(r"_v\d+$", "", symbol) for symbol in symbols)
    (tmp_path / "names.cpp").write_text(f"#include <cuda.h>\n{names}\n")
    expanded = subprocess.check_output([nvcc(), "-E", tmp_path / "names.cpp"], text=True)
    assert re.findall(r"\bcu\w+", expanded)[-len(symbols) :] == symbols


def test_the_simulator_exports_what_the_runtime_calls(gpu):
    gpu.require_simulator()
    assert [name for name in functions("RUNTIME") if not hasattr(gpu.driver, name)] == []
