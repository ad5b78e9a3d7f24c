"""Times Ingot against its peers on an NVIDIA GPU, at each precision."""

import ctypes
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import Failure
from bench.compiler import compile_model
from bench.data import TOLERANCES, Array, relative_error
from bench.engines import Engine
from bench.gpu_peers import PEERS, Peer
from bench.models import Model
from bench.table import Table
from bench.timing import Plan, specialise, time_in_turns

ARCHITECTURES = (75, 80, 90)
# CUdevice_attribute's values for the two parts of the compute capability.
MAJOR, MINOR = 75, 76


@dataclass(frozen=True)
class Device:
    name: str
    # The newest of ARCHITECTURES that it runs.
    architecture: int
    # Whether it is the tests' simulator, whose times mean nothing.
    simulated: bool

    @property
    def target(self) -> str:
        return f"cuda:sm_{self.architecture}"

    @property
    def precisions(self) -> list[str]:
        return list(TOLERANCES) if self.architecture >= 80 else ["f32", "f16"]


def find_device() -> Device:
    """Describes the first GPU."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Failure(f"this needs an NVIDIA GPU, but there is no driver: {error}") from error

    def call(function: str, *arguments: object) -> None:
        if result := getattr(driver, function)(*arguments):
            meaning = ctypes.c_char_p()
            driver.cuGetErrorString(result, ctypes.byref(meaning))
            cause = meaning.value.decode() if meaning.value else f"error {result}"
            raise Failure(f"this needs an NVIDIA GPU, but {function} failed: {cause}")

    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    name = ctypes.create_string_buffer(256)
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(device), 0)
    call("cuDeviceGetName", name, len(name), device)
    call("cuDeviceGetAttribute", ctypes.byref(major), MAJOR, device)
    call("cuDeviceGetAttribute", ctypes.byref(minor), MINOR, device)
    capability = 10 * major.value + minor.value
    if not (runs := [x for x in ARCHITECTURES if x <= capability]):
        raise Failure(f"{name.value.decode()} is sm_{capability}; Ingot needs sm_75 or newer")
    return Device(name.value.decode(), max(runs), hasattr(driver, "ingot_simulator_calls"))


def load_checked(
    engine: Engine, path: Path, model: Model, want: list[Array], precision: str
) -> float:
    """Loads the model, and returns the outputs' error if that is within the limit."""
    error, limit = relative_error(engine.load(path, 1, model.feeds()), want), TOLERANCES[precision]
    if error > limit:
        raise Failure(f"{engine.name} is off by {error:.2g} in {precision}; the limit is {limit}")
    return error


@dataclass(frozen=True)
class Comparison:
    device: Device
    peers: Mapping[str, Peer]
    precisions: list[str]
    plan: Plan

    def new_table(self) -> Table:
        times = [f"{name}, ms" for name in ("Ingot", *self.peers)]
        timed = [] if self.device.simulated else [*times, "speed-up"]
        return Table("model", "precision", "error", *timed)

    def add_rows(self, table: Table, model: Model, path: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            specialised = specialise(path, model.dims, folder)
            with Engine("ONNX Runtime") as reference:
                want = reference.load(specialised, 1, model.feeds())
            for precision in self.precisions:
                flags = {"target": self.device.target, "precision": precision}
                library = compile_model(path, folder, 2, model.dims, **flags).library
                with Engine("Ingot") as ingot:
                    error = load_checked(ingot, library, model, want, precision)
                    times = self.race(ingot, specialised, model, want, precision)
                table.row(model.label(path), precision, f"{error:.1e}", *times)

    def race(
        self, ingot: Engine, path: Path, model: Model, want: list[Array], precision: str
    ) -> list[str]:
        """Returns the cells of the times and the speed-up. A peer that fails is not timed."""
        if self.device.simulated:
            return []
        engines = {"Ingot": ingot}
        cells = dict.fromkeys(("Ingot", *self.peers), "")
        with ExitStack() as stack:
            for name, peer in self.peers.items():
                if precision not in peer.precisions:
                    continue
                engine = stack.enter_context(
                    Engine(name, partial(peer.load, model.name, precision))
                )
                try:
                    load_checked(engine, path, model, want, precision)
                    engines[name] = engine
                except Failure as failure:
                    print(f"warning: {model.label(path)}: {failure}", file=sys.stderr)
                    cells[name] = "failed"
            times = time_in_turns(engines, self.plan)
        cells |= {name: f"{seconds * 1e3:.3f}" for name, seconds in times.items()}
        own = times.pop("Ingot")
        return [*cells.values(), f"{min(times.values()) / own:.2f}" if times else ""]


def run(
    files: list[tuple[Model, Path]], device: Device, precisions: list[str] | None, plan: Plan
) -> bool:
    """Prints the table, and returns whether Ingot ran every model and was right."""
    if lacking := [p for p in precisions or () if p not in device.precisions]:
        raise Failure(f"{device.name} has no {' or '.join(lacking)}, which came with sm_80")
    setup, peers = [device.name, device.target], {}
    if device.simulated:
        setup.append("outputs are checked, but nothing is timed on the simulator")
    else:
        for name, peer in PEERS.items():
            try:
                setup.append(f"{name} {peer.version()}")
                peers[name] = peer
            except Failure as failure:
                print(f"warning: {name} is left out: {failure}", file=sys.stderr)
    print("; ".join(setup), end="\n\n")
    comparison = Comparison(device, peers, precisions or device.precisions, plan)
    table = comparison.new_table()
    return table.fill(files, partial(comparison.add_rows, table))
