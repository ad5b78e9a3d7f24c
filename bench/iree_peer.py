"""IREE, the other MLIR compiler, as a further column of the speed table."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from bench import Failure
from bench.data import Array, Feeds
from bench.engines import Run

FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    "--iree-opt-data-tiling",
    # ResNet-18 is four times faster with this, and twice as fast as with im2col.
    "--iree-preprocessing-pass-pipeline="
    "builtin.module(util.func(iree-preprocessing-convert-conv-to-channels-last))",
    # The transformers exceed the default.
    "--iree-llvmcpu-stack-allocation-limit=1048576",
)
# For each of its two programs.
SECONDS = 300


def compile_model(path: Path, folder: str) -> Path:
    imported, module = Path(folder, "iree.mlirbc"), Path(folder, "iree.vmfb")
    for program, *arguments in (
        ("iree-import-onnx", str(path), "-o", str(imported)),
        ("iree-compile", str(imported), *FLAGS, "-o", str(module)),
    ):
        command = [str(Path(sys.executable).with_name(program)), *arguments]
        try:
            subprocess.run(command, capture_output=True, text=True, timeout=SECONDS, check=True)
        except subprocess.TimeoutExpired:
            raise Failure(f"{program} took over {SECONDS} s on {path.name}") from None
        except subprocess.CalledProcessError as error:
            lines = [line for line in error.stderr.splitlines() if "error" in line.lower()]
            cause = lines[0][:300] if lines else f"status {error.returncode}"
            raise Failure(f"{program} failed on {path.name}: {cause}") from None
    return module


def load(path: Path, threads: int) -> Run:
    import iree.runtime

    iree.runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    driver = "local-sync" if threads == 1 else "local-task"
    module = iree.runtime.load_vm_flatbuffer_file(str(path), driver=driver)
    # The graph's name, as opposed to the module's initialiser and the asynchronous form.
    name = next(x for x in module.vm_module.function_names if x[0] != "_" and "$" not in x)
    function = module[name]

    def run(feeds: Feeds) -> list[Array]:
        outputs = function(*feeds.values())
        return [np.asarray(x) for x in (outputs if isinstance(outputs, tuple) else [outputs])]

    return run
