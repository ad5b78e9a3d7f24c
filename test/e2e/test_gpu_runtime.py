"""The runtime of a CUDA artifact: what it asks of the driver, and how it fails."""

import gc
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_uint64, c_void_p
from types import SimpleNamespace

import numpy as np
import onnx
import pytest

import ingot
from artifacts import call, check_program, compile_to, executable, lookup
from dynamic import DynamicGraph
from gpu import BUILD, SIMULATOR, has_real_device, ptxas
from harness import ROOT, Graph, check, compare, run_onnxruntime
from test_control_flow import CASES, feed
from workers import count_workers

TABLE = np.arange(12, dtype=np.float32).reshape(4, 3)
INDICES = np.array([3, 0])


def layers():
    """Has weights, an arena, a kernel that can fail, and the outputs y and z."""
    g = Graph()
    x = g.input([5, 8])
    rows = g.Gather(g.weight([4, 8]), g.input(np.array([3, 0, 1, 1, 2])))
    y = g.Relu(g.MatMul(g.Add(x, rows), g.weight([8, 6])))
    g.output(y, g.MatMul(y, g.weight([6, 3])))
    return g


G = layers()
Y, Z = G.outputs


@pytest.fixture(scope="module", autouse=True)
def collect_garbage():
    """Frees what earlier tests left, which must not happen while calls are counted."""
    gc.collect()


@pytest.fixture(scope="module")
def want():
    return run_onnxruntime(G.model(), G.feeds)


@pytest.fixture(scope="module")
def build(gpu, tmp_path_factory):
    def build(name, g, *flags):
        path = tmp_path_factory.mktemp(name) / f"{name}.so"
        return compile_to(path, g.model(), "--target", gpu.target, *flags)

    return build


@pytest.fixture(scope="module")
def library(build):
    return build("layers", G)


@pytest.fixture(scope="module")
def profiled(build):
    return build("profiled", G, "--include-key", "profile")


@pytest.fixture(scope="module")
def table(build):
    return build("table", lookup())


@pytest.fixture(scope="module")
def dynamic(build):
    """Gives relu(x) times its sum."""
    g = DynamicGraph()
    x = g.Relu(g.input(["n"]))
    g.output(g.Mul(x, g.ReduceSum(x)))
    return build("dynamic", g)


@pytest.fixture(scope="module")
def program(gpu, tmp_path_factory):
    return executable(tmp_path_factory.mktemp("program"), G, "--target", gpu.target)


@contextmanager
def counted(gpu):
    """Gives a Counter, which on exit holds the driver's calls."""
    made, before = Counter(), Counter(gpu.calls())
    yield made
    made.update(Counter(gpu.calls()) - before)


@contextmanager
def no_leak(gpu):
    before = gpu.resources()
    yield
    assert gpu.resources() == before


def altered(array, **fields):
    """The same memory, described otherwise."""
    interface = array.__cuda_array_interface__ | fields
    return SimpleNamespace(__cuda_array_interface__=interface, owner=array)


def on_device(gpu, feeds):
    return {name: gpu.to_device(array) for name, array in feeds.items()}


def how_it_ran(gpu, model, feeds, want):
    with counted(gpu) as calls:
        compare(model.run(feeds), want)
    if calls["cuGraphLaunch"]:
        assert bool(calls["cuLaunchKernel"]) == bool(calls["cuStreamBeginCapture_v2"])
        return "capture" if calls["cuLaunchKernel"] else "replay"
    return "launch"


def test_each_run_sees_its_own_inputs(library):
    model = ingot.load(library)
    for scale in range(1, 5):
        feeds = G.feeds | {"x0": G.feeds["x0"] * scale}
        compare(model.run(feeds), run_onnxruntime(G.model(), feeds))


def test_a_static_model_replays_a_graph_and_allocates_nothing(gpu, library, want):
    model = ingot.load(library)
    with counted(gpu) as calls:
        ways = [how_it_ran(gpu, model, G.feeds, want) for _ in range(4)]
    assert ways == ["launch", "capture", "replay", "replay"]
    assert calls["cuMemAlloc_v2"] == 0
    assert calls["cuMemcpyHtoDAsync_v2"] == 4 * len(G.feeds)
    assert calls["cuStreamSynchronize"] == 4


def test_only_addresses_that_repeat_get_a_graph(gpu, library, want):
    model = ingot.load(library)
    a, b, *others = (on_device(gpu, G.feeds) for _ in range(10))
    ways = [how_it_ran(gpu, model, feeds, want) for feeds in (a, a, b, a, b, b)]
    assert ways == ["launch", "capture", "launch", "replay", "capture", "replay"]
    with counted(gpu) as calls:
        assert {how_it_ran(gpu, model, feeds, want) for feeds in [*others, a]} == {"launch"}
    assert calls["cuGraphExecDestroy"] == 2


def test_instances_share_the_weights_until_the_last_ends(gpu, library, want):
    with no_leak(gpu):
        with counted(gpu) as calls:
            first, second = ingot.load(library), ingot.load(library)
        assert calls["cuModuleLoadDataEx"] == calls["cuMemcpyHtoDAsync_v2"] == 1
        # The weights, and an arena for each.
        assert calls["cuMemAlloc_v2"] == 3
        del first
        compare(second.run(G.feeds), want)
        del second


def test_each_device_has_its_own_copy(gpu, library, want, monkeypatch):
    monkeypatch.setenv("INGOT_SIM_DEVICES", "2")
    with counted(gpu) as calls:
        models = [ingot.load(library, device=n) for n in (0, 1, 1)]
    assert calls["cuModuleLoadDataEx"] == 2
    for model in models:
        compare(model.run(G.feeds), want)
    with pytest.raises(ingot.InputError, match=r"'x0' is on device 0, but .* runs on device 1"):
        models[1].run(on_device(gpu, G.feeds))


def test_threads_run_at_once(table):
    model = ingot.load(table)

    def work(row):
        for other in [0, 1, 2, 3] * 5:
            indices = np.array([row, other])
            assert np.array_equal(model.run({"x0": indices})[0], TABLE[indices])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))


def test_no_thread_is_started(library):
    before = count_workers()
    model = ingot.load(library, threads=4)
    assert model.threads == 1 and count_workers() <= before


def test_device_arrays_are_used_in_place(gpu, library, want):
    model = ingot.load(library)
    feeds = on_device(gpu, G.feeds)
    outputs = {Y: gpu.empty([5, 6]), Z: gpu.empty([5, 3])}
    assert model.run(feeds, outputs=outputs) == [outputs[Y], outputs[Z]]
    compare([gpu.from_device(array) for array in outputs.values()], want)
    if gpu.simulated:
        with counted(gpu) as calls:
            model.run(feeds, outputs=outputs)
        # What is left is the status word.
        assert {name: n for name, n in calls.items() if "cpy" in name} == {
            "cuMemcpyDtoHAsync_v2": 1
        }


def test_host_and_device_arrays_mix(gpu, library, want):
    feeds = G.feeds | {"x1": gpu.to_device(G.feeds["x1"])}
    y, z = ingot.load(library).run(feeds, outputs={Z: gpu.empty([5, 3])})
    compare([y, gpu.from_device(z)], want)


def test_misaligned_device_arrays_are_staged(gpu, library, want):
    x = gpu.to_device(np.append(np.float32(0), G.feeds["x0"]))
    y = gpu.to_device(np.full(32, 7, np.float32))
    feeds = G.feeds | {"x0": altered(x, shape=(5, 8), data=(x.pointer + 4, True))}
    outputs = {Y: altered(y, shape=(5, 6), data=(y.pointer + 4, False))}
    _, z = ingot.load(library).run(feeds, outputs=outputs)
    around = gpu.from_device(y)
    compare([around[1:-1].reshape(5, 6), z], want)
    assert around[0] == around[-1] == 7


@pytest.mark.parametrize("kind", ["default", "own"])
def test_a_run_waits_for_the_stream_that_fills_its_input(gpu, table, kind):
    model = ingot.load(table)
    source, indices = gpu.to_device(INDICES), gpu.to_device(np.array([1, 1]))
    stream = c_void_p()
    with gpu.context():
        if kind == "own":
            gpu.call("cuStreamCreate", byref(stream), 1)
        addresses = c_uint64(indices.pointer), c_uint64(source.pointer)
        gpu.call("cuMemcpyDtoDAsync_v2", *addresses, c_size_t(16), stream)
        (rows,) = model.run({"x0": altered(indices, stream=stream.value)})
        if kind == "own":
            gpu.call("cuStreamDestroy_v2", stream)
    assert np.array_equal(rows, TABLE[INDICES])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"data": (INDICES.ctypes.data, False)}, "is said to be in device memory"),
        ({"data": (0, False)}, "its data is null"),
        ({"data": (-8, False)}, "out of range"),
        ({"strides": (16,)}, "not dense"),
        ({"typestr": "<i4"}, "must be int64, but is int32"),
        ({"typestr": ">i8"}, "its type is '>i8'"),
        ({"shape": (1, 1, 2)}, r"must have shape \[2\]"),
        ({"mask": INDICES}, "has a mask"),
    ],
)
def test_bad_device_inputs(gpu, table, fields, message):
    model, indices = ingot.load(table), gpu.to_device(INDICES)
    with pytest.raises(ingot.InputError, match=f"input 'x0'.*{message}"):
        model.run({"x0": altered(indices, **fields)})
    assert np.array_equal(model.run({"x0": altered(indices, strides=(8,))})[0], TABLE[INDICES])


def test_an_allocation_that_is_too_small(gpu, table):
    # A real driver may have put another allocation right behind it.
    gpu.require_simulator()
    outputs = {"gather0": altered(gpu.empty([5]), shape=(2, 3))}
    with pytest.raises(ingot.InputError, match=r"'gather0' needs 24 bytes, .* ends after 20"):
        ingot.load(table).run({"x0": INDICES}, outputs=outputs)


def test_bad_outputs(gpu, table):
    model, rows = ingot.load(table), gpu.empty([2, 3])
    inside = altered(rows, shape=(2,), typestr="<i8")
    for indices, outputs, message in [
        (INDICES, {"rows": rows}, "there is no output 'rows'"),
        (INDICES, [rows], "must be a dict"),
        (INDICES, {"gather0": gpu.empty([3, 2])}, r"must have shape \[2, 3\]"),
        (INDICES, {"gather0": altered(rows, data=(rows.pointer, True))}, "read-only"),
        (INDICES, {"gather0": np.empty((3, 2), np.float32).T}, "native C order"),
        (inside, {"gather0": rows}, "overlaps"),
    ]:
        with pytest.raises(ingot.InputError, match=message):
            model.run({"x0": indices}, outputs=outputs)


def test_a_cpu_model_has_nothing_of_cuda(gpu, tmp_path):
    path = compile_to(tmp_path / "table.so", lookup().model())
    assert not re.search(rb"libcuda|cuLaunch|dlopen", path.read_bytes())
    model, rows = ingot.load(path), np.zeros((2, 3), np.float32)
    assert model.gpu is None
    with pytest.raises(ingot.InputError, match=r"'x0' is in device memory, .* runs on the CPU"):
        model.run({"x0": altered(gpu.to_device(INDICES), stream=1)})
    assert model.run({"x0": INDICES}, outputs={"gather0": rows})[0] is rows
    assert np.array_equal(rows, TABLE[INDICES])
    with pytest.raises(ingot.LoadError, match="only device 0"):
        ingot.load(path, device=1)


def test_an_index_out_of_range_fails_only_its_own_run(table):
    model = ingot.load(table)
    # The first is launched, and the later ones are a graph's.
    for index in (4, -5, 1 << 40):
        with pytest.raises(ingot.RunError, match="gather0"):
            model.run({"x0": np.array([0, index])})
        assert np.array_equal(model.run({"x0": INDICES})[0], TABLE[INDICES])


def check_length(model, n):
    x = np.linspace(-1, 2, n, dtype=np.float32)
    relu = np.maximum(x, 0)
    compare(model.run({"x0": x}), [relu * relu.sum()])


def test_dynamic_shapes(gpu, dynamic):
    model = ingot.load(dynamic)
    for n in (3, 0, 700, 1, 129):
        check_length(model, n)
    (y,) = model.run(
        {"x0": gpu.to_device(np.ones(3, np.float32))}, outputs={"mul2": gpu.empty([3])}
    )
    assert gpu.from_device(y).tolist() == [3, 3, 3]


def test_a_dynamic_arena_seldom_grows(gpu, dynamic):
    with no_leak(gpu):
        model = ingot.load(dynamic)
        with counted(gpu) as calls:
            for n in [*range(512, 1024, 64), 5, 5, 5]:
                check_length(model, n)
        assert calls["cuMemAlloc_v2"] == calls["cuMemFree_v2"] + 1 <= 3
        assert calls["cuGraphLaunch"] == 0
        del model


def test_a_run_that_outgrows_the_gpu(gpu, dynamic, monkeypatch):
    gpu.require_simulator()
    model = ingot.load(dynamic)
    check_length(model, 512)
    # Enough to grow a little, but not by half.
    monkeypatch.setenv("INGOT_SIM_MEMORY", str(gpu.resources()["device_bytes"] + 1024))
    check_length(model, 576)
    with pytest.raises(ingot.RunError, match=r"out of GPU memory: .* \d+ bytes for its tensors"):
        check_length(model, 4096)
    check_length(model, 512)


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("DEVICES", 0, "needs an NVIDIA GPU, and the driver finds none"),
        ("CAPABILITY", 75, "compiled for cuda:sm_80, but device 0 .* is too old: it is sm_75"),
        ("DRIVER_VERSION", 11020, r"needs a newer NVIDIA driver: .* this driver is for 11\.2"),
        ("MEMORY", 16, r"out of GPU memory: .* needs \d+ bytes for its weights, and \d+ of 16"),
    ],
)
def test_a_machine_that_cannot_run_it(gpu, library, monkeypatch, variable, value, message):
    with no_leak(gpu), monkeypatch.context() as patch:
        patch.setenv(f"INGOT_SIM_{variable}", str(value))
        with pytest.raises(ingot.LoadError, match=message):
            ingot.load(library)
    assert ingot.load(library).gpu


def test_a_device_that_does_not_exist(library):
    with pytest.raises(ingot.LoadError, match=r"device is 99, but the driver finds \d+ GPU"):
        ingot.load(library, device=99)
    with pytest.raises(ingot.OptionError, match="device"):
        ingot.load(library, device=-1)


def test_without_a_driver(program):
    if has_real_device():
        pytest.skip("this machine has a driver")
    environment = {key: value for key, value in os.environ.items() if key != "LD_LIBRARY_PATH"}
    message = call(program, "--bench", status=1, env=environment).stderr
    assert re.search("needs (the NVIDIA driver|an NVIDIA GPU)", message)


def test_a_library_that_is_not_the_driver(program, tmp_path):
    (tmp_path / "empty.c").write_text("int unrelated;\n")
    call("clang-22", "-shared", "empty.c", "-o", "libcuda.so.1", cwd=tmp_path)
    message = call(program, "--bench", status=1, env={"LD_LIBRARY_PATH": str(tmp_path)}).stderr
    assert "needs a newer NVIDIA driver: libcuda.so.1 lacks cu" in message


FORK = """
import os, sys, numpy, ingot
feeds = {"x0": numpy.array([3, 0])}
model = ingot.load(sys.argv[1])
if os.fork() == 0:
    for use in (lambda: model.run(feeds), lambda: ingot.load(sys.argv[1])):
        try:
            use()
        except ingot.Error as error:
            print(error, flush=True)
    del model
    os._exit(0)
assert os.wait()[1] == 0 and model.run(feeds)[0][0, 0] == 9
"""


def test_a_forked_child_is_refused(gpu, table):
    printed = call(sys.executable, "-c", FORK, table, env=gpu.environment).stdout
    assert printed.count("cannot use the GPU after a fork") == 2


# What one of these fails to give back is lost by definition.
RELEASES = re.compile("Destroy|MemFree|Unload|Release|PopCurrent|EndCapture")


@pytest.mark.parametrize("artifact", ["library", "profiled"])
def test_every_call_is_checked_and_nothing_leaks(gpu, request, want, artifact):
    path = request.getfixturevalue(artifact)
    padded = gpu.to_device(np.append(0, G.feeds["x1"]))
    feeds = G.feeds | {"x1": altered(padded, shape=(5,), data=(padded.pointer + 8, True), stream=1)}
    held = []

    def use():
        held.append(ingot.load(path))
        for _ in range(3):
            compare(held[0].run(feeds), want)

    with counted(gpu) as calls:
        use()
    held.clear()
    assert len(calls) > 25
    for function, count in calls.items():
        for nth in range(1, 1 if RELEASES.search(function) else count + 1):
            with no_leak(gpu):
                message = f"{function} failed with CUDA_ERROR_"
                with gpu.failing(function, nth), pytest.raises(ingot.Error, match=message):
                    use()
                if held:
                    compare(held.pop().run(feeds), want)


@pytest.mark.parametrize(
    "function", ["cuCtxPopCurrent_v2", "cuStreamDestroy_v2", "cuStreamEndCapture", "cuGraphDestroy"]
)
def test_a_release_that_fails_is_reported(gpu, program, function):
    gpu.require_simulator()
    environment = gpu.environment | {"INGOT_SIM_FAIL": function}
    message = call(program, "--bench", "--runs=1", status=1, env=environment).stderr
    assert f"error: {function} failed with CUDA_ERROR_UNKNOWN" in message


def test_a_profile_counts_every_run(profiled, want):
    model = ingot.load(profiled)
    for _ in range(3):
        compare(model.run(G.feeds), want)
    assert {kernel.calls for kernel in model.profile()} == {3}
    assert all(kernel.seconds > 0 for kernel in model.profile())


def test_a_trace_shows_every_run(gpu, capfd):
    model = ingot.compile(lookup().model(), target=gpu.target, include_keys=["trace"])
    for _ in range(3):
        assert np.array_equal(model.run({"x0": INDICES})[0], TABLE[INDICES])
    assert re.findall(r"model: (\w+)", capfd.readouterr().err) == ["begin", "end"] * 3


def test_a_c_program(gpu, table):
    includes = ["-I", table.parent]
    source, program = ROOT / "test/e2e/programs/gpu.c", table.with_name("program")
    # It links against the simulator, and runs on whichever driver the environment gives.
    call("clang-22", "-Wall", "-Werror", *includes, source, table, SIMULATOR, "-o", program)
    call(program, env=gpu.environment)


def test_a_standalone_program(gpu, program, tmp_path):
    search = gpu.environment.get("LD_LIBRARY_PATH", "")
    check_program(["env", f"LD_LIBRARY_PATH={search}", program], tmp_path, G)
    assert gpu.target in call(program, "--bench", "--runs=2", env=gpu.environment).stdout
    assert "device is 99" in call(program, "--device=99", status=1, env=gpu.environment).stderr


def test_the_artifact_tells_its_target(gpu, library):
    model = ingot.load(library)
    assert model.target == gpu.target
    assert f" * Target: {gpu.target}\n" in library.with_suffix(".h").read_text()
    printed = call(ROOT / "build/bin/ingot", "inspect", library, env=gpu.environment).stdout
    assert f"this machine runs {gpu.target} on {model.gpu}\n" in printed
    assert re.findall(r"NEEDED.*\[(.*)\]", call("readelf", "-d", library).stdout) == ["libc.so.6"]


@pytest.mark.parametrize(
    ("name", "last"),
    [("states that trade places", "replay"), ("a loop with a condition", "launch")],
)
def test_a_loop_is_captured_unless_it_reads_the_device(gpu, name, last):
    source, runs = CASES[name]
    feeds = feed(source, runs[0])
    model, want = ingot.compile(source, target=gpu.target), run_onnxruntime(source, feeds)
    assert [how_it_ran(gpu, model, feeds, want) for _ in range(3)][-1] == last


def test_a_kernel_with_hundreds_of_parameters(gpu, tmp_path):
    g = Graph()
    g.output(g.Sum(*[g.input([4]) for _ in range(600)]))
    check(g.model(), g.feeds, target=gpu.target)
    model, ptx = tmp_path / "model.onnx", tmp_path / "model.ptx"
    onnx.save(g.model(), model)
    flags = ["--target", "cuda:sm_75", "--emit", "ptx", "-o", ptx]
    subprocess.run([BUILD / "bin" / "ingot", "compile", model, *flags], check=True)
    subprocess.run([ptxas(), "-arch=sm_75", ptx, "-o", tmp_path / "model.cubin"], check=True)
