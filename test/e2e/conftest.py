import os

import pytest

from gpu import Gpu, has_real_device

# ONNX Runtime would otherwise report its use over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

pytest.register_assert_rewrite("conformance", "harness")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the long suites whole")
    parser.addoption("--update", action="store_true", help="rewrite the generated lists and tables")
    parser.addoption(
        "--operators-level", type=int, default=2, metavar="N", help="-O0 or -O2, for ONNX's tests"
    )
    parser.addoption("--graphs", type=int, metavar="N", help="how many random graphs to check")
    parser.addoption(
        "--first-graph", type=int, default=0, metavar="SEED", help="the first random graph's seed"
    )
    parser.addoption(
        "--default-flags-only", action="store_true", help="compile each random graph only once"
    )
    parser.addoption("--gpu-operators", action="store_true", help="test the operators on the GPU")
    parser.addoption("--gpu-full-size", action="store_true", help="run whole models at full size")
    parser.addoption(
        "--gpu-simulator", action="store_true", help="use the simulator even if there is a GPU"
    )


def pytest_terminal_summary(terminalreporter, config):
    """Sums up ONNX's tests. Their outcomes come in the reports, which other processes send too."""
    outcomes = {}
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        if recorded := dict(report.user_properties).get("conformance"):
            outcomes[recorded[0]] = recorded[1]
    if outcomes:
        import conformance

        terminalreporter.section("conformance")
        for line in conformance.summarize(outcomes):
            terminalreporter.write_line(line)
        if config.getoption("--update"):
            conformance.update_expected_failures(outcomes)


@pytest.fixture(scope="session", autouse=True)
def private_compile_cache(tmp_path_factory):
    """Keeps the tests, and the processes that they start, away from the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INGOT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("INGOT_CACHE_SIZE", raising=False)
        patch.delenv("INGOT_NO_CACHE", raising=False)
        yield


@pytest.fixture
def guard_pages(monkeypatch):
    """Has a kernel that strays from a buffer fail its run, in models that the test loads."""
    monkeypatch.setenv("INGOT_GUARD_PAGES", "1")


@pytest.fixture(scope="session")
def full(request):
    """Whether the long suites run whole."""
    return request.config.getoption("--full")


@pytest.fixture(scope="session")
def gpu_full_size(request):
    """Whether whole models run on the GPU at full size."""
    return request.config.getoption("--gpu-full-size")


@pytest.fixture(scope="session")
def gpu(request):
    """The GPU, whose driver is then the one that artifacts in this process find."""
    return Gpu(simulated=request.config.getoption("--gpu-simulator") or not has_real_device())


@pytest.fixture
def operator_target(request):
    """The target that the tests of single operators compile for."""
    if not request.config.getoption("--gpu-operators"):
        return "host"
    gpu = request.getfixturevalue("gpu")
    if gpu.simulated:
        gpu.driver.ingot_simulator_forget_failures()
    return gpu.target


def pytest_generate_tests(metafunc):
    if "way" in metafunc.fixturenames:
        levels = [2, 0] if metafunc.config.getoption("--full") else [2]
        ways = [f"{device}-O{level}" for level in levels for device in ("host", "gpu")]
        metafunc.parametrize("way", ways, indirect=True)


@pytest.fixture
def way(request):
    """The options of each way to compile. The reference paths wait for `--full`."""
    device, level = request.param.split("-O")
    target = request.getfixturevalue("gpu").target if device == "gpu" else "host"
    return {"target": target, "opt_level": int(level)}


@pytest.fixture(autouse=True)
def isolate_gpu_faults(request):
    """A fault lasts as long as its context, which a failed test's traceback keeps alive."""
    if "gpu" in request.fixturenames and (gpu := request.getfixturevalue("gpu")).simulated:
        gpu.driver.ingot_simulator_forget_failures()
