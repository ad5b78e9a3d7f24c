"""A seeded sweep of convolution and pooling parameters, against NumPy and between guard pages."""

import platform
import zlib

import numpy as np
import pytest

import ingot
import sweep
from harness import compare, run_onnxruntime
from sweep import DENSE, GROUPED, POOLS, THREE_BY_THREE

CONVOLUTIONS = [*THREE_BY_THREE, *DENSE, *GROUPED, sweep.transposed]
EVERYTHING = [*CONVOLUTIONS, *POOLS]
# A forced algorithm gets mostly what it applies to, and some of what it must leave alone.
COLUMNS = [*THREE_BY_THREE, *DENSE, sweep.conv_2d, sweep.grouped, sweep.transposed]
WINOGRAD = [*THREE_BY_THREE, *[sweep.conv_3x3] * 4, sweep.nearly_3x3, sweep.depthwise_same]

# Options, the cases of one model, and how many models to check by default.
SWEEPS = {
    "O0": ({"opt_level": 0}, EVERYTHING, 4),
    "O2": ({}, EVERYTHING, 9),
    "direct": ({"conv": "direct"}, CONVOLUTIONS, 3),
    "im2col": ({"conv": "im2col"}, COLUMNS, 3),
    "implicit": ({"conv": "implicit"}, COLUMNS, 3),
    "winograd2": ({"conv": "winograd2"}, WINOGRAD, 3),
    "winograd4": ({"conv": "winograd4"}, WINOGRAD, 3),
    "winograd4lean": ({"conv": "winograd4lean"}, WINOGRAD, 2),
    "x86-64-v3-winograd4lean": ({"conv": "winograd4lean", "target": "x86-64-v3"}, WINOGRAD, 1),
    "nchw": ({"layout": "nchw"}, EVERYTHING, 3),
    "nchw-implicit": ({"layout": "nchw", "conv": "implicit"}, COLUMNS, 1),
    "nchw-winograd4": ({"layout": "nchw", "conv": "winograd4"}, WINOGRAD, 1),
    "nhwc": ({"layout": "nhwc"}, EVERYTHING, 3),
    "x86-64-v2": ({"target": "x86-64-v2"}, EVERYTHING, 3),
    "x86-64-v3": ({"target": "x86-64-v3"}, EVERYTHING, 3),
}
# A CPU flag that only processors of that level and above have.
LEVEL_FLAGS = {"x86-64-v2": "sse4_2", "x86-64-v3": "avx2"}


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        factor = 5 if metafunc.config.getoption("--full") else 1
        samples = [(name, i) for name, (*_, n) in SWEEPS.items() for i in range(n * factor)]
        metafunc.parametrize(("name", "index"), samples)


def sample(name, index):
    return sweep.build([zlib.crc32(name.encode()), index], SWEEPS[name][1])


def check_outputs(got, cases):
    compare(got, [case.want.astype(np.float32) for case in cases], labels=cases)


def host_runs(target):
    with open("/proc/cpuinfo") as info:
        return platform.machine() == "x86_64" and LEVEL_FLAGS[target] in info.read().split()


def test_sweep(name, index, guard_pages):
    options = SWEEPS[name][0]
    if "target" in options and not host_runs(options["target"]):
        pytest.skip(f"this CPU cannot run {options['target']}")
    g, cases = sample(name, index)
    # Three threads split work unevenly.
    model = ingot.compile(g.model(), threads=[2, 3, 1][index % 3], **options)
    check_outputs(model.run(g.feeds), cases)

    if forced := options.get("conv"):
        for case in filter(lambda case: case.algorithms, cases):
            used = {k["algorithm"] for k in model.report["kernels"] if case.node in k["nodes"]}
            if "depthwise" in used:  # The direct algorithm, with a schedule of its own.
                used.add("direct")
            assert (forced in used) == (forced in case.algorithms), f"{case} ran as {used}"


def test_numpy_agrees_with_onnxruntime(name, index):
    g, cases = sample(name, index)
    check_outputs(run_onnxruntime(g.model(), g.feeds), cases)
