"""Runs ONNX's own tests through `ingot.backend`. Each passes, or is refused as the list says."""

from conformance import ELIGIBLE, all_cases, read_expected_failures, run_case

EXPECTED = read_expected_failures()
MODELS_IN_SAMPLE = [
    "pytorch-converted/PReLU_2d_multiparam",
    "pytorch-operator/operator_add_broadcast",
    "real/squeezenet",
    "simple/sequence_model1",
]


def sample():
    """For each operator, the last passing test with the fewest others; and each kind of refusal."""
    nodes = {id: case for id, case in all_cases().items() if case.kind == "node"}
    best = {}
    for id in sorted(nodes, key=lambda id: (id not in EXPECTED, -len(nodes[id].operators))):
        best |= dict.fromkeys(nodes[id].operators, id)
    refused = {reason.split()[-4]: id for id, reason in EXPECTED.items()}
    return sorted({*best.values(), *refused.values(), *MODELS_IN_SAMPLE})


def pytest_generate_tests(metafunc):
    if "id" in metafunc.fixturenames:
        ids = list(all_cases()) if metafunc.config.getoption("--full") else sample()
        if metafunc.config.getoption("--gpu-operators"):
            ids = [id for id in ids if not id.startswith("real/")]
        metafunc.parametrize("id", ids)


def test_onnx(id, operator_target, record_property, request):
    device = "CPU" if operator_target == "host" else "CUDA"
    level = request.config.getoption("--operators-level")
    outcome = None
    try:
        outcome = run_case(all_cases()[id], device, target=operator_target, opt_level=level)
    finally:
        record_property("conformance", (id, outcome))
    if not request.config.getoption("--update"):
        assert outcome["refusal"] == EXPECTED.get(id), "if that is meant, run again with --update"


def test_the_list_names_only_tests_that_exist():
    assert EXPECTED.keys() <= all_cases().keys()


def test_the_list_is_short_enough():
    groups = [case.group for case in all_cases().values()]
    passing = [case.group for id, case in all_cases().items() if id not in EXPECTED]
    assert groups.count(ELIGIBLE) == 1503
    assert passing.count(ELIGIBLE) >= 1470
    assert passing.count("PyTorch models") == 117
    assert passing.count("light CNNs") == 9
