"""`cmake --install` and its package, the routes through pip, and missing system packages."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import numpy as np
import pytest

import ingot
from artifacts import call, lookup
from harness import ROOT, run_onnxruntime

DIGITS = ROOT / "examples/digits"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
EM_X86_64, EM_AARCH64 = 62, 183


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    call("cmake", "--install", ROOT / "build", "--prefix", folder / "prefix", "--strip")
    return (folder / "prefix").rename(folder / "moved prefix")


def configure(prefix, source, build, *flags, generator="Ninja", status=0):
    """With the system's C compiler, and with no way to find LLVM's packages."""
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("LLVM", "MLIR")]
    command = ["cmake", "-S", source, "-B", build, "-G", generator, *hidden, *flags]
    return call(*command, f"-DCMAKE_PREFIX_PATH={prefix}", status=status)


def write_project(folder, body, languages="C"):
    head = f"cmake_minimum_required(VERSION 3.20)\nproject(P {languages})\n"
    (folder / "CMakeLists.txt").write_text(f"{head}find_package(Ingot REQUIRED)\n{body}\n")
    (folder / "m.onnx").write_bytes(lookup().model().SerializeToString())


def check_cmake_example(prefix, build):
    configure(prefix, ROOT / "examples/cmake", build)
    call("cmake", "--build", build)
    shutil.rmtree(build / "digits.ingot")
    digit, *_, probability = call(build / "classify").stdout.split()
    (want,) = run_onnxruntime(DIGITS / "digits.onnx", {"image": np.load(DIGITS / "7.npy")})
    assert digit == "7"
    assert float(probability) == pytest.approx(want[0, 7], abs=2e-6)


def test_the_cmake_example(prefix, tmp_path):
    check_cmake_example(prefix, tmp_path)


THREE_MODELS = """
#include "my_archive.h"
#include "object.h"
#include "shared.h"
#include <stdio.h>

#define SHOW(name) { \\
  IngotInstance *instance; \\
  int64_t rows[] = {3, 0}; \\
  float out[6]; \\
  IngotTensor x = ingot_tensor(name##_describe()->inputs[0], rows, sizeof rows); \\
  IngotTensor y = ingot_tensor(name##_describe()->outputs[0], out, sizeof out); \\
  if (name##_create(0, &instance, 0) || name##_run(instance, &x, 1, &y, 1, 0)) return 1; \\
  name##_destroy(instance); \\
  printf("%g ", out[0]); }

int main(void) { SHOW(my_archive) SHOW(object) SHOW(shared) }
"""


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_each_kind_links_and_follows_its_model(prefix, tmp_path, generator):
    source, build = tmp_path / "a source", tmp_path / "a build"
    (source / "app").mkdir(parents=True)
    write_project(
        source,
        """ingot_add_model(my-archive MODEL m.onnx OPTIONS -O0)
        ingot_add_model(b MODEL other.onnx NAME object OBJECT DEPENDS extra)
        ingot_add_model(shared MODEL m.onnx SHARED TARGET host)
        add_subdirectory(app)""",
    )
    (source / "other.onnx").write_bytes(lookup(2).model().SerializeToString())
    (source / "extra").touch()
    (source / "app/main.c").write_text(THREE_MODELS)
    (source / "app/CMakeLists.txt").write_text(
        "add_executable(app main.c)\ntarget_link_libraries(app PRIVATE my-archive b shared)\n"
    )
    configure(prefix, source, build, generator=generator)

    def compiled():
        printed = call("cmake", "--build", build, "--target", "app").stdout
        return sorted(re.findall(r"Compiling the model (\w+)", printed))

    assert compiled() == ["my_archive", "object", "shared"]
    assert call(build / "app/app", cwd="/").stdout.split() == ["9", "18", "9"]
    assert compiled() == []
    (source / "m.onnx").write_bytes(lookup(3).model().SerializeToString())
    assert compiled() == ["my_archive", "shared"]
    assert call(build / "app/app", cwd="/").stdout.split() == ["27", "18", "27"]
    (source / "extra").touch()
    assert compiled() == ["object"]


@pytest.mark.parametrize(("processor", "machine"), [("aarch64", EM_AARCH64), ("x86_64", EM_X86_64)])
def test_a_cross_build_compiles_for_its_processor(prefix, tmp_path, processor, machine):
    # Without a sysroot there is no C library to link, so the result is a freestanding library.
    write_project(
        tmp_path,
        """ingot_add_model(net MODEL m.onnx)
        add_library(user SHARED user.c)
        target_link_libraries(user PRIVATE net)""",
    )
    (tmp_path / "user.c").write_text('#include "net.h"\nconst void *f() {return net_describe();}')
    for name in ("m", "pthread", "dl"):
        (tmp_path / f"lib{name}.a").write_text("!<arch>\n")
    settings = {
        "SYSTEM_NAME": "Linux",
        "SYSTEM_PROCESSOR": processor,
        "C_COMPILER": "clang-22",
        "C_COMPILER_TARGET": f"{processor}-linux-gnu",
        "C_FLAGS": "-ffreestanding",
        "SHARED_LINKER_FLAGS": f"-nostdlib -fuse-ld=lld -L{tmp_path}",
        "TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
    }
    build = tmp_path / "build"
    configure(prefix, tmp_path, build, *(f"-DCMAKE_{k}={v}" for k, v in settings.items()))
    assert "for host" not in call("cmake", "--build", build).stdout
    assert (build / "libuser.so").read_bytes()[18] == machine
    assert "net_describe" in call("nm", "--defined-only", build / "libuser.so").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a", "MODEL <file> is required"),
        ("a m.onnx", "unknown arguments: m.onnx"),
        ("a MODEL m.onnx STATIC SHARED", "only one of"),
    ],
)
def test_wrong_arguments_are_refused(prefix, tmp_path, arguments, message):
    write_project(tmp_path, f"ingot_add_model({arguments})", "NONE")
    assert message in configure(prefix, tmp_path, tmp_path / "build", status=1).stderr


def test_configuring_names_every_missing_package(tmp_path):
    def asked_for(*flags):
        command = ["cmake", "-S", ROOT, "-B", tmp_path / "build", "--fresh", *flags]
        errors = call(*command, f"-DPython_EXECUTABLE={sys.executable}", status=1).stderr
        return set(re.search(r"sudo apt-get install (.*)", errors)[1].split())

    (tmp_path / "llvm/bin").mkdir(parents=True)
    (tmp_path / "llvm/bin/clang").touch()
    llvm = asked_for(f"-DINGOT_LLVM_ROOT={tmp_path}/llvm")
    assert {"libmlir-22-dev", "llvm-22-dev", "mlir-22-tools", "lld-22"} <= llvm
    assert not {"clang-22", "libprotobuf-dev"} & llvm

    # Every search then happens under an empty folder.
    modes = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "PROGRAM")]
    everything = asked_for(
        f"-DCMAKE_FIND_ROOT_PATH={tmp_path}/empty",
        *modes,
        "-GNinja",
        f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}",
    )
    assert llvm | {"clang-22", "libprotobuf-dev", "protobuf-compiler"} <= everything
    manual = (ROOT / "docs/install.md").read_text().split()
    assert {name for name in everything - set(manual) if not name.startswith("python3")} == {
        "libgtest-dev"
    }


def test_another_compiler_is_refused(tmp_path):
    command = ["cmake", "-S", ROOT, "-B", tmp_path, f"-DPython_EXECUTABLE={sys.executable}"]
    errors = call(*command, env={**os.environ, "CC": "gcc"}, status=1).stderr
    assert "Unset CC, or set it to clang-22" in " ".join(errors.split())


@pytest.fixture(scope="module")
def bare(prefix, tmp_path_factory):
    """A prefix that asks for versions of its libraries that no machine has."""
    bare = shutil.copytree(prefix, tmp_path_factory.mktemp("bare") / "prefix", symlinks=True)
    for path in [bare / "bin/ingot", bare / "bin/ingot-opt", bare / "lib/libIngot.so"]:
        data = path.read_bytes()
        data = re.sub(rb"(lib(MLIR|LLVM)\.so\.22\.)1\0", rb"\g<1>9\0", data)
        path.write_bytes(re.sub(rb"(libprotobuf-lite\.so\.)\d\d\0", rb"\g<1>99\0", data))
    return bare


def run_python(prefix, script, *arguments, status=0):
    environment = {**os.environ, "PYTHONPATH": str(prefix / "python")}
    return call(sys.executable, "-c", script, *arguments, env=environment, status=status)


APT_LINE = "sudo apt-get install libllvm22 libmlir-22 libprotobuf-lite99\n"


@pytest.mark.parametrize("command", PROJECT["project"]["scripts"])
def test_a_launcher_names_the_missing_libraries(prefix, bare, command):
    module, function = PROJECT["project"]["scripts"][command].split(":")
    script = f"import {module}; {module}.{function}()"
    assert "22." in run_python(prefix, script, "--version").stdout
    errors = run_python(bare, script, "--version", status=1).stderr
    assert errors.startswith("error: the compiler needs") and errors.endswith(APT_LINE)


def test_without_llvm_python_runs_but_does_not_compile(bare, tmp_path):
    ingot.compile(DIGITS / "digits.onnx").save(tmp_path / "m.so")
    script = (
        "import sys, numpy, ingot\n"
        "print(ingot.load(sys.argv[1]).run({'image': numpy.load(sys.argv[2])})[0].argmax())\n"
        "ingot.compile(sys.argv[3])"
    )
    files = [tmp_path / "m.so", DIGITS / "7.npy", DIGITS / "digits.onnx"]
    result = run_python(bare, script, *files, status=1)
    assert result.stdout == "7\n"
    assert "CompileError: the compiler needs" in result.stderr and APT_LINE in result.stderr


def test_without_llvm_cmake_names_the_packages(bare, tmp_path):
    write_project(tmp_path, "ingot_add_model(a MODEL m.onnx)", "NONE")
    errors = configure(bare, tmp_path, tmp_path / "build", status=1).stderr
    assert re.search(r"apt-get install libllvm22 libmlir-22 libprotobuf-lite\d+\n", errors)


def test_pip_builds_with_the_pins_that_are_tested():
    pins = {pin for pin in PROJECT["build-system"]["requires"] if "==" in pin}
    assert pins and pins <= set((ROOT / "requirements.txt").read_text().split())


def copy_checkout(folder):
    """The working tree, as a repository of its own."""
    listed = call("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).stdout
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        call(*git, *command)


def check_wheel(path):
    assert path.name.startswith(f"ingot-{ingot.__version__}-")
    names = zipfile.ZipFile(path).namelist()
    assert {"ingot/py.typed", "ingot/_native.pyi", "ingot/bin/ingot-opt"} <= set(names)
    assert {name.split("/")[0] for name in names} == {
        "ingot",
        f"ingot-{ingot.__version__}.dist-info",
    }
    assert path.stat().st_size < 15e6


@pytest.mark.parametrize("route", ["folder", "wheel", "git", "sdist"])
def test_pip(full, tmp_path, route):
    if not full:
        pytest.skip("needs --full: it builds Ingot again, which takes minutes without ccache")
    source, programs, elsewhere = (
        tmp_path / "a source",
        tmp_path / "venv/bin",
        tmp_path / "elsewhere",
    )
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "CC", "CXX")}
    # ccache has this build's objects under the path of its precompiled header.
    pch = re.search(r"INGOT_PCH_DIR:PATH=(.*)", (ROOT / "build/CMakeCache.txt").read_text())[1]
    if not pch.startswith(str(ROOT / "build")):
        environment["INGOT_PCH_DIR"] = pch

    def python(*arguments, cwd=source):
        subprocess.run([programs / "python", *arguments], cwd=cwd, env=environment, check=True)

    copy_checkout(source)
    call(sys.executable, "-m", "venv", programs.parent)
    requirement = {"folder": ".", "git": f"git+{source.as_uri()}"}.get(route)
    if route == "wheel":
        python("-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ".")
        (requirement,) = tmp_path.glob("*.whl")
        check_wheel(requirement)
    elif route == "sdist":
        python("-m", "pip", "install", "build")
        python("-m", "build", "--sdist", "-o", tmp_path)
        (requirement,) = tmp_path.glob("*.tar.gz")
    python("-m", "pip", "install", requirement)
    shutil.rmtree(source)

    def run(program, *arguments):
        return call(programs / program, *arguments, cwd=elsewhere, env=environment).stdout

    shutil.copytree(DIGITS, elsewhere)
    assert f"ingot {ingot.__version__} " in run("ingot", "--version")
    run("ingot", "compile", "digits.onnx")
    printed = run("python", "predict.py", "digits.so", "2.npy", "4.npy", "7.npy")
    assert re.findall(r"is a (\d)", printed) == ["2", "4", "7"]
    run("ingot", "compile", "digits.onnx", "--stop-after", "import")
    assert "ingot.kernel" in run("ingot-opt", "digits.mlir", "--ingot-simplify", "--ingot-fuse")
    script = (
        "import ingot, numpy\n"
        "print(ingot.compile('digits.onnx').run({'image': numpy.load('4.npy')})[0].argmax())\n"
        "print(ingot.__path__[0])"
    )
    digit, package = run("python", "-c", script).splitlines()
    assert digit == "4" and package.startswith(str(programs.parent))
    check_cmake_example(package, tmp_path / "build")
