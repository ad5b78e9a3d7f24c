import os

import pytest

# ONNX Runtime would otherwise report its use over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

pytest.register_assert_rewrite("harness")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the long suites whole")
    parser.addoption("--graphs", type=int, metavar="N", help="how many random graphs to check")
    parser.addoption(
        "--first-graph", type=int, default=0, metavar="SEED", help="the first random graph's seed"
    )


@pytest.fixture(scope="session")
def full(request):
    """Whether the long suites run whole."""
    return request.config.getoption("--full")
