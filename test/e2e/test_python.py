"""The Python package."""

import os
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ingot
from artifacts import call, lookup, small_cnn
from harness import Graph, check, compare, run_onnxruntime

CNN = small_cnn()
IMAGE = CNN.feeds["x0"]


@pytest.fixture(scope="module")
def cnn():
    return check(CNN.model(), CNN.feeds, threads=2, name="cnn")


@pytest.fixture(scope="module")
def saved(cnn, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "cnn.so"
    cnn.save(path)
    return path


def with_batch_dimension():
    g = Graph()
    g.output(g.Add(g.input([3, 2]), g.input([2])))
    model = g.model()
    for value in (model.graph.input[0], model.graph.output[0]):
        value.type.tensor_type.shape.dim[0].dim_param = "batch"
    return model, g.feeds


def test_describes_itself(cnn):
    assert cnn.inputs == [ingot.TensorInfo("x0", np.dtype("float32"), (1, 3, 24, 20))]
    assert [(x.name, x.shape) for x in cnn.outputs] == [
        (CNN.outputs[0], (1, 16, 24, 20)),
        (CNN.outputs[1], (1, 16, 1, 1)),
    ]
    assert (cnn.name, cnn.threads, cnn.target) == ("cnn", 2, "host")
    assert cnn.report["kernels"] and "arena_bytes" in cnn.report
    assert "'x0': float32 [1, 3, 24, 20]" in repr(cnn)


def test_each_run_returns_new_arrays(cnn):
    first = cnn.run(CNN.feeds)
    kept = [x.copy() for x in first]
    cnn.run({"x0": -IMAGE})
    compare(first, kept, tolerance=0)
    assert all(x.flags.owndata and x.flags.writeable for x in first)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        unaligned,
        lambda x: x.astype(">f4"),
        lambda x: np.repeat(x, 2, axis=3)[..., ::2],
        lambda x: x[..., ::-1].copy()[..., ::-1],
        lambda x: np.broadcast_to(x, x.shape),
        memoryview,
    ],
)
def test_any_array_gives_the_same_answer(cnn, disguise):
    compare(cnn.run({"x0": disguise(IMAGE)}), cnn.run(CNN.feeds), tolerance=0)


def test_a_plain_array_is_not_copied():
    g = Graph()
    g.output(g.GlobalAveragePool(g.input([1, 4, 256, 256])))
    model, x = ingot.compile(g.model()), g.feeds["x0"]
    peaks = []
    for array in (x, np.asfortranarray(x)):
        tracemalloc.start()
        model.run({"x0": array})
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[0] < x.nbytes / 10 < peaks[1]


def test_every_type_and_empty_shapes():
    types = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f8", ml_dtypes.bfloat16]
    g = Graph()
    g.output(*(g.input(np.array([0, 1, 3]).astype(dtype)) for dtype in types))
    g.output(g.input([]), g.input([2, 0]))
    for got, want in zip(ingot.compile(g.model()).run(g.feeds), g.feeds.values(), strict=True):
        assert (got.dtype, got.shape, got.tobytes()) == (want.dtype, want.shape, want.tobytes())


@pytest.mark.parametrize(
    ("feeds", "pattern"),
    [
        ({"x0": IMAGE.astype("f8")}, r"must be float32, but is float64.*astype\('float32'\)"),
        ({"x0": IMAGE.astype("u1")}, "but is uint8.*scale"),
        ({"x0": IMAGE.astype("c8")}, "array of float32, but is complex64"),
        ({"x0": None}, "array of float32, but is a NoneType"),
        ({"x0": [[1], [2, 3]]}, "not an array"),
        ({"x0": IMAGE.transpose(0, 2, 3, 1)}, r"\[1, 3, 24, 20\], but has \[1, 24, 20, 3\].*NHWC"),
        ({"x0": IMAGE[0]}, "batch axis"),
        ({"x0": IMAGE[0].transpose(1, 2, 0)}, "HWC image"),
        ({"x0": IMAGE.repeat(2, axis=0)}, "batch size"),
        ({"x0": IMAGE.reshape(1, 3, 20, 24)}, "--shape"),
        ({}, r"'x0' is missing; the model takes\n  'x0': float32 \[1, 3, 24, 20\]"),
        ({"x00": IMAGE}, r"no input 'x00' \(did you mean 'x0'\?\)"),
        ({"x0": IMAGE, "c0": IMAGE}, "no input 'c0'"),
        (IMAGE, "expected a dict"),
    ],
)
def test_refuses_wrong_inputs(cnn, feeds, pattern):
    with pytest.raises(ingot.InputError, match=pattern):
        cnn.run(feeds)


def test_runs_again_after_an_index_out_of_range():
    model = ingot.compile(lookup().model())
    with pytest.raises(ingot.RunError, match="gather0"):
        model.run({"x0": np.array([0, 1 << 40])})
    assert model.run({"x0": np.array([1, -1])})[0][:, 0].tolist() == [3, 9]


def test_dims_shapes_and_bind(tmp_path):
    model, feeds = with_batch_dimension()
    check(model, feeds, dims={"batch": 3}, opt_level=0)
    np.save(tmp_path / "bias.npy", feeds["x1"])
    for bias in (feeds["x1"], tmp_path / "bias.npy"):
        bound = ingot.compile(model, shapes={"x0": [3, 2]}, bind={"x1": bias})
        compare(bound.run({"x0": feeds["x0"]}), run_onnxruntime(model, feeds))
        with pytest.raises(ingot.InputError, match="no input 'x1'"):
            bound.run(feeds)


def test_layout_and_conv_keywords():
    model = ingot.compile(CNN.model(), io_layout="nhwc", layout="nhwc", conv="im2col")
    assert model.inputs[0].shape == (1, 24, 20, 3)
    assert "im2col" in {kernel["algorithm"] for kernel in model.report["kernels"]}


@pytest.mark.parametrize(
    "options", [{"conv": "fast"}, {"opt_level": 1}, {"threads": -1}, {"dims": {"n": "x"}}]
)
def test_refuses_wrong_options(options):
    with pytest.raises(ingot.OptionError):
        ingot.compile(lookup().model(), **options)


def test_a_refused_model(tmp_path):
    with pytest.raises(ingot.CompileError, match=r"none\.onnx.*No such file"):
        ingot.compile(tmp_path / "none.onnx")
    model = lookup().model()
    model.graph.node[0].op_type = "Warp"
    with pytest.raises(ingot.CompileError, match=r"^the given model: .*Warp"):
        ingot.compile(model)


def test_the_compilers_warnings_are_python_warnings():
    model = lookup().model()
    model.graph.output[0].type.tensor_type.shape.dim[0].dim_value = 5
    with pytest.warns(ingot.CompileWarning, match="gather0"):
        ingot.compile(model)


def test_awkward_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("-it's 100% é.onnx").write_bytes(lookup().model().SerializeToString())
    ingot.compile("-it's 100% é.onnx").save("-ü b.so")
    assert ingot.load("-ü b.so").run(lookup().feeds)[0][0, 0] == 9
    assert sorted(os.listdir()) == ["-it's 100% é.onnx", "-ü b.h", "-ü b.so"]


def test_save_and_load(cnn, saved, tmp_path):
    loaded = ingot.load(saved, threads=1)
    compare(loaded.run(CNN.feeds), cnn.run(CNN.feeds), tolerance=0)
    loaded.save(tmp_path / "copy.so")
    assert (tmp_path / "copy.so").read_bytes() == saved.read_bytes()
    assert "cnn_run(" in (tmp_path / "copy.h").read_text()
    with pytest.raises(FileNotFoundError, match="none"):
        loaded.save(tmp_path / "none" / "copy.so")


def test_a_replaced_file_loads_as_the_new_model(tmp_path):
    path, models = tmp_path / "m.so", []
    for step in (1, 10):
        ingot.compile(lookup(step).model()).save(path)
        models.append(ingot.load(path))
    assert [model.run(lookup().feeds)[0][0, 0] for model in models] == [9, 90]
    models[0].save(path)
    assert ingot.load(path).run(lookup().feeds)[0][0, 0] == 9


def test_refuses_to_load_other_files(saved, tmp_path):
    (tmp_path / "half.so").write_bytes(saved.read_bytes()[:20000])
    for path, pattern in [
        (tmp_path / "half.so", "truncated"),
        (tmp_path / "none.so", "No such file"),
        (tmp_path, "Is a directory"),
        (ingot._native.__file__, "not a library that Ingot compiled"),
    ]:
        with pytest.raises(ingot.LoadError, match=pattern):
            ingot.load(path)


def held():
    return len(os.listdir("/proc/self/fd")), Path("/proc/self/maps").read_text().count("cnn.so")


def test_a_dropped_model_gives_everything_back(saved):
    before = held()
    model = ingot.load(saved, threads=4)
    assert held() != before
    del model
    assert held() == before


def test_closing_gives_everything_back(saved, tmp_path):
    before = held()
    with ingot.load(saved) as model:
        (result, _) = model.run(CNN.feeds)
    assert held() == before and np.isfinite(result).all()
    for use in (model.profile, partial(model.run, CNN.feeds), partial(model.save, tmp_path / "m")):
        with pytest.raises(ingot.Error, match="model 'cnn' is closed"):
            use()
    model.close()


def test_a_run_under_way_outlasts_closing(cnn, saved):
    model = ingot.load(saved)

    class Closing:
        def __array__(self, dtype=None, copy=None):
            model.close()
            return IMAGE

    compare(model.run({"x0": Closing()}), cnn.run(CNN.feeds))


def test_profile():
    model = ingot.compile(CNN.model(), include_keys=["profile"])
    for _ in range(3):
        model.run(CNN.feeds)
    assert [k.name for k in model.profile()] == [k["name"] for k in model.report["kernels"]]
    assert all(kernel.calls == 3 and kernel.seconds > 0 for kernel in model.profile())


def test_threads_share_a_model(cnn):
    feeds = [{"x0": IMAGE * scale} for scale in range(8)]
    want = [cnn.run(x) for x in feeds]
    with ThreadPoolExecutor(4) as pool:
        for got, expected in zip(pool.map(cnn.run, feeds * 40), want * 40, strict=True):
            compare(got, expected, tolerance=0)


def test_a_run_releases_the_gil(cnn):
    go, done = threading.Event(), []
    other = threading.Thread(target=lambda: done.append(go.wait()))
    other.start()
    interval = sys.getswitchinterval()
    # Now the other thread gets the GIL only if this one lets go of it.
    sys.setswitchinterval(1000)
    try:
        go.set()
        deadline = time.monotonic() + 20
        while not done and time.monotonic() < deadline:
            cnn.run(CNN.feeds)
        assert done
    finally:
        sys.setswitchinterval(interval)
        other.join()


def run_script(saved, text):
    prelude = (
        "import os, sys, threading, numpy, ingot\n"
        "model = ingot.load(sys.argv[1], threads=3)\n"
        "feeds = {'x0': numpy.ones((1, 3, 24, 20), 'f4')}\n"
        "want = model.run(feeds)[0]\n"
    )
    result = call(sys.executable, "-c", prelude + text, saved)
    assert result.stderr == ""
    return result.stdout


def test_running_loads_neither_llvm_nor_onnx(saved):
    text = "print('LLVM' in open('/proc/self/maps').read(), 'onnx' in sys.modules)"
    assert run_script(saved, text) == "False False\n"


def test_a_forked_child_runs_with_its_own_threads(saved):
    text = """
if os.fork() == 0:
    print((model.run(feeds)[0] == want).all(), len(os.listdir('/proc/self/task')))
    del model
else:
    print(os.wait()[1], (model.run(feeds)[0] == want).all())
"""
    assert run_script(saved, text) == "True 3\n0 True\n"


def test_models_with_default_threads_share_their_workers(saved):
    text = """
import copy, pickle
del model
def started():
    return len(set(os.listdir('/proc/self/task')) - before)
before = set(os.listdir('/proc/self/task'))
first = ingot.load(sys.argv[1])
models = [copy.copy(first), *(pickle.loads(pickle.dumps(first)) for _ in range(3))]
print(all((m.run(feeds)[0] == want).all() for m in models), started() < first.threads)
before = set(os.listdir('/proc/self/task'))
first.close()
print(all((m.run(feeds)[0] == want).all() for m in models), started() < first.threads)
"""
    assert run_script(saved, text) == "True True\nTrue True\n"


def test_python_exits_while_a_daemon_thread_runs(saved):
    text = """
def forever():
    while True:
        model.run(feeds)
threading.Thread(target=forever, daemon=True).start()
print(len(model.run(feeds)))
"""
    assert run_script(saved, text) == "2\n"
