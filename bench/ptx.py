"""Assembles each model's PTX with ptxas, and shows what its kernels need. No GPU is used."""

import json
import re
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from bench import Failure
from bench.models import Model
from bench.table import Table

ARCHITECTURES = ("sm_75", "sm_80", "sm_90")
PRECISIONS = ("f32", "f16")
# The least share of the multiply-adds that should be on tensor cores in f16.
TENSOR_CORE_TARGETS = {"resnet50": 0.9, "bert": 0.9}

PROGRAM = Path(__file__).resolve().parents[1] / "build" / "bin" / "ingot"


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise Failure(result.stderr.strip())
    return result.stdout + result.stderr


def numbers(pattern: str, text: str) -> list[int]:
    return [int(number) for number in re.findall(pattern, text)]


def add_row(table: Table, architecture: str, precision: str, model: Model, path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        ptx, report = Path(folder, "model.ptx"), Path(folder, "report.json")
        flags = [f"--target=cuda:{architecture}", f"--precision={precision}", "--emit=ptx"]
        flags += [f"--dim={name}={extent}" for name, extent in model.dims.items()]
        output_of(PROGRAM, "compile", path, *flags, "--report", report, "-o", ptx)
        if ".extern .func" in ptx.read_text():
            raise Failure(f"its PTX for {architecture} calls an external function")
        log = output_of("ptxas", "-v", f"-arch={architecture}", ptx, "-o", Path(folder, "cubin"))
        kernels = json.loads(report.read_text())["kernels"]
    registers = numbers(r"Used (\d+) registers", log)
    spilled = sum(numbers(r"(\d+) bytes spill stores", log))
    share = sum(k["tensor_core_flops"] for k in kernels) / sum(k["flops"] for k in kernels)
    table.row(
        model.label(path),
        architecture,
        precision,
        sum(kernel["launches"] for kernel in kernels),
        len(registers),
        max(registers),
        spilled,
        max(numbers(r"(\d+) bytes stack frame", log)),
        f"{share:.1%}",
    )
    if spilled:
        raise Failure(f"kernels spill registers on {architecture} in {precision}")
    if precision == "f16" and share < TENSOR_CORE_TARGETS.get(model.name, 0):
        raise Failure(f"only {share:.1%} of its work is on the tensor cores of {architecture}")


def run(files: list[tuple[Model, Path]], architectures: list[str], precisions: list[str]) -> bool:
    """Prints the table, and returns whether every model met its targets."""
    if not shutil.which("ptxas"):
        raise Failure("ptxas, from the CUDA toolkit, is not on PATH")
    needs = ["most registers", "spills, B", "most stack, B"]
    table = Table("model", "target", "precision", "launches", "entries", *needs, "tensor cores")
    passed = True
    for architecture in architectures:
        for precision in precisions:
            passed &= table.fill(files, partial(add_row, table, architecture, precision))
    return passed
