"""`ingot.InferenceSession`, side by side with ONNX Runtime's."""

import json
import os
import pickle
import queue
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper, parser

import ingot
from artifacts import call
from harness import compare
from ingot import programs
from ingot.compiler import hiding_warnings

X = np.arange(12, dtype=np.float32).reshape(2, 2, 3)
FEEDS = {"x": X, "i": np.array([1, -2])}


def parse(text, ir_version=9):
    return parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["" : 18]> net {text}')


def example():
    model = parse(
        """(float[N,?,3] x, int64[2] i, float[3] w = {1, 2, 3})
           => (float[M,?,?] y, int64[] j, float[] r) { y = Add(x, w) j = Neg(i) r = Relu(x) }"""
    )
    model.producer_name, model.domain, model.doc_string = "tests", "org.ingot", 'A "model"\n'
    model.graph.doc_string, model.model_version = "größe", 7
    model.graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    helper.set_model_props(model, {"labels": "cat,dog", "": "empty"})
    return model.SerializeToString()


def both(model, configure=lambda options: None):
    sessions = []
    for ort in (ingot, onnxruntime):
        options = ort.SessionOptions()
        options.intra_op_num_threads = 1
        configure(options)
        sessions.append(ort.InferenceSession(model, options, providers=["CPUExecutionProvider"]))
    return sessions


def interface(session):
    lists = session.get_inputs(), session.get_outputs(), session.get_overridable_initializers()
    meta = session.get_modelmeta()
    fields = [name for name in dir(onnxruntime.ModelMetadata) if not name.startswith("_")]
    return (
        [[(x.name, x.type, x.shape, str(x)) for x in each] for each in lists],
        {name: getattr(meta, name) for name in fields},
        session.get_providers(),
        session.get_provider_options(),
    )


@pytest.fixture(scope="module")
def pair():
    return both(example())


@pytest.fixture(scope="module")
def session(pair):
    return pair[0]


def test_describes_the_model_alike(pair):
    assert interface(pair[0]) == interface(pair[1])
    assert pair[0].model.threads == pair[0].get_session_options().intra_op_num_threads == 1


@pytest.mark.parametrize("ir_version", [3, 9])
def test_describes_types_and_defaults_alike(ir_version):
    model = parse(
        """(bool b, float16[1] h, double[m,n] d, uint8[1] u = {3}) =>
           (bool c, float16[1] g, double[1,n] e, uint8[1] v)
           { c = Not(b) g = Identity(h) e = Neg(d) v = Identity(u) }""",
        ir_version,
    )
    ours, theirs = both(model.SerializeToString())
    assert interface(ours) == interface(theirs)


@pytest.mark.parametrize("names", [None, [], ["j"], ["r", "y"], ("j", "y", "j")])
def test_selects_outputs_alike(pair, names):
    compare(*(session.run(names, FEEDS) for session in pair))


def test_lists_take_the_inputs_type(pair):
    feeds = {"x": [[[1, 2, 3]]], "i": [1.5, 2], "w": None}
    compare(*(session.run(None, feeds) for session in pair))


@pytest.mark.parametrize(
    ("names", "feeds", "message"),
    [
        (["q"], FEEDS, "there is no output 'q'"),
        (None, {"x": X}, "input 'i' is missing"),
        (None, FEEDS | {"k": X}, "there is no input 'k'"),
        (None, FEEDS | {"x": X.astype("float64")}, "'x'.*float32"),
        (None, FEEDS | {"x": X[0]}, "'x'.*shape"),
        (None, FEEDS | {"x": [[[1, 2, 3], [4]]]}, r"'x' does not convert to tensor\(float\)"),
        (None, FEEDS | {"w": X[0, 0, :2]}, "input 'w' the shape"),
        (None, FEEDS | {"w": np.ones(3)}, "input 'w' elements of float64"),
    ],
)
def test_refuses_alike(pair, names, feeds, message):
    with pytest.raises(ingot.InputError, match=message):
        pair[0].run(names, feeds)
    with pytest.raises(Exception):  # noqa: B017 (its errors have no base of their own)
        pair[1].run(names, feeds)


def test_refuses_wrong_arguments(session, tmp_path):
    with pytest.raises(TypeError, match=r"such as \['y'\]"):
        session.run("y", FEEDS)
    with pytest.raises(ingot.CompileError, match=r"gone\.onnx: cannot read the file"):
        ingot.InferenceSession(tmp_path / "gone.onnx")
    with pytest.raises(ingot.CompileError, match="truncated or corrupt"):
        ingot.InferenceSession(example()[:50])
    with pytest.raises(ingot.CompileError, match="'x' has the type sequence"):
        ingot.InferenceSession(parse("(seq(float[2]) x) => (int64 y) { y = SequenceLength(x) }"))
    with pytest.raises(TypeError, match=r"must be an ingot\.SessionOptions"):
        ingot.InferenceSession(example(), onnxruntime.SessionOptions())
    with pytest.raises(TypeError, match="precison"):
        ingot.InferenceSession(example(), precison="f16")
    with pytest.raises(ingot.CompileError, match="`dims` names 'B'"):
        ingot.InferenceSession(example(), dims={"B": 1})
    with pytest.raises(ingot.RunError, match="terminate"):
        session.run(None, FEEDS, ingot.RunOptions(terminate=True))


def test_a_feed_overrides_an_initializer():
    ours, theirs = both(example())
    feeds = FEEDS | {"w": X[1, 1]}
    with pytest.warns(ingot.CompileWarning, match="compiled for each new value of 'w'") as caught:
        for each in (feeds, FEEDS, feeds):
            compare(ours.run(None, each), theirs.run(None, each))
    assert [warning.filename for warning in caught] == [__file__]


def test_compiles_for_the_values_and_shapes_that_it_must(tmp_path, monkeypatch):
    body = "{ y = ReduceSum<keepdims = 0>(x, axes) }"
    onnx.save(parse(f"(float[] x, int64[1] axes) => (float[] y) {body}"), tmp_path / "m.onnx")
    monkeypatch.chdir(tmp_path)
    ours, theirs = both("m.onnx")
    monkeypatch.chdir("/")
    assert ours.model is None and interface(ours) == interface(theirs)
    runs = [{"x": X, "axes": [1]}, {"x": X[0], "axes": [0]}]
    with pytest.warns(ingot.CompileWarning, match="value of 'axes' and shape of the inputs"):
        for feeds in runs:
            compare(ours.run(None, feeds), theirs.run(None, feeds))

    (tmp_path / "m.onnx").write_bytes(example())
    compare(ours.run(None, runs[0]), [X.sum(1)])
    with pytest.raises(ingot.CompileError, match=r"m\.onnx has changed"):
        ours.run(None, {"x": X, "axes": [2]})


def test_a_later_compile_reads_the_same_files_from_another_folder(tmp_path, monkeypatch):
    model = parse(
        "(float[3] x, float[3] b, float[3] w = {1, 2, 3}) => (float[3] y) { y = Sum(x, b, w, e) }"
    )
    model.graph.initializer.append(numpy_helper.from_array(X[1, 1], "e"))
    onnx.save(model, tmp_path / "m", save_as_external_data=True, location="e", size_threshold=0)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    np.save(tmp_path / "b.npy", X[0, 1])
    np.save(elsewhere / "b.npy", -X[0, 1])
    options = ingot.SessionOptions()
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", ".")
    monkeypatch.chdir(tmp_path)
    data = (tmp_path / "m").read_bytes()
    session = ingot.InferenceSession(data, options, bind={"b": "b.npy"}, cache="cache")
    monkeypatch.chdir(elsewhere)
    with pytest.warns(ingot.CompileWarning, match="value of 'w'"):
        compare(session.run(None, {"x": X[0, 0], "w": X[1, 0]}), [X.sum((0, 1))])
    assert os.listdir() == ["b.npy"]
    np.save(tmp_path / "b.npy", X)
    with pytest.raises(ingot.CompileError, match=r"b\.npy has changed"):
        session.run(None, {"x": X[0, 0], "w": X[0, 0]})


def test_takes_negative_threads_and_hashes_alike():
    for session in both(example(), lambda options: setattr(options, "intra_op_num_threads", -1)):
        compare(session.run(["r"], FEEDS), [X])
        assert len({*session.get_inputs(), session.get_session_options()}) == 3
    assert len({ingot.RunOptions(), ingot.RunOptions()}) == 2


@pytest.mark.parametrize(("by", "key"), [("name", "N"), ("denotation", "DATA_BATCH")])
def test_free_dimension_overrides(by, key):
    def configure(options):
        getattr(options, f"add_free_dimension_override_by_{by}")(key, 2)
        options.add_free_dimension_override_by_name("unused", 5)

    ours, theirs = both(example(), configure)
    assert interface(ours) == interface(theirs)
    with pytest.raises(ingot.InputError, match="shape"):
        ours.run(None, FEEDS | {"x": X[:1]})


def test_has_the_options_and_their_defaults():
    for name in ("SessionOptions", "RunOptions"):
        ours, theirs = getattr(ingot, name)(), getattr(onnxruntime, name)()
        for field in dir(theirs):
            if not field.startswith("_") and not callable(value := getattr(theirs, field)):
                assert getattr(ours, field) == getattr(value, "value", value)
    for name in ("GraphOptimizationLevel", "ExecutionMode", "ExecutionOrder"):
        members = getattr(onnxruntime, name).__members__
        assert getattr(ingot, name).__members__ == {k: v.value for k, v in members.items()}
    with pytest.raises(AttributeError):
        ingot.SessionOptions().intra_op_threads = 1


def test_options_that_cannot_be_honoured_say_so():
    options = ingot.SessionOptions(optimized_model_filepath="out.onnx")
    with pytest.warns(UserWarning, match=r"out\.onnx is not written"):
        ingot.InferenceSession(example(), options)
    options = ingot.SessionOptions()
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    with pytest.warns(UserWarning, match="set_denormal_as_zero is not honoured"):
        ingot.InferenceSession(example(), options)
    with pytest.raises(ingot.OptionError, match="plugin"):
        options.register_custom_ops_library("ops.so")
    options = ingot.SessionOptions()
    options.add_initializer("x", ingot.OrtValue.ortvalue_from_numpy(X))
    with pytest.raises(ingot.OptionError, match="'x' is not an initializer"):
        ingot.InferenceSession(example(), options)


def test_add_initializer():
    options = ingot.SessionOptions()
    options.add_initializer("w", ingot.OrtValue.ortvalue_from_numpy(X[1, 1]))
    compare(ingot.InferenceSession(example(), options).run(["y"], FEEDS), [X + X[1, 1]])


def test_the_log_level_silences_the_compiler():
    stale = parse("(float[2] x) => (float[3] y) { y = Neg(x) }")
    with pytest.warns(ingot.CompileWarning, match="stale"):
        assert ingot.InferenceSession(stale).get_outputs()[0].shape == [2]
    with warnings.catch_warnings(action="error"):
        ingot.InferenceSession(stale, ingot.SessionOptions(log_severity_level=3))


def test_a_quiet_compile_does_not_silence_another_thread():
    stale = parse("(float[2] x) => (float[3] y) { y = Neg(x) }")
    with (
        pytest.warns(ingot.CompileWarning, match="stale"),
        hiding_warnings(True),
        ThreadPoolExecutor(1) as threads,
    ):
        threads.submit(ingot.compile, stale).result()


def test_keywords_of_compile_pass_through():
    model = parse("(float[n,c,h,w] x) => (float[n,c,h,w] y) { y = Relu(x) }")
    session = ingot.InferenceSession(model, io_layout="nhwc", dims={"w": 5}, threads=2)
    assert session.get_inputs()[0].shape == session.get_outputs()[0].shape == ["n", "h", 5, "c"]
    assert session.model.threads == 2


def test_profiling(tmp_path):
    options = ingot.SessionOptions(enable_profiling=True, profile_file_prefix=f"{tmp_path}/p")
    sessions = [ingot.InferenceSession(example(), options) for _ in range(2)]
    for _ in range(3):
        sessions[0].run(None, FEEDS)
    with open(sessions[0].end_profiling()) as file:
        assert {event["args"]["calls"] for event in json.load(file)} == {3}
    assert sessions[0].end_profiling() == ""
    del sessions
    assert len(list(tmp_path.glob("p_*.json"))) == 2


def test_external_data_beside_a_path_or_in_a_named_folder(tmp_path):
    model = parse("(float[3] x) => (float[3] y) { y = Add(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(X[1, 1], "w"))
    path = tmp_path / "m.onnx"
    onnx.save(model, path, save_as_external_data=True, location="w.bin", size_threshold=0)
    key = "session.model_external_initializers_file_folder_path"
    sessions = both(path.read_bytes(), lambda o: o.add_session_config_entry(key, str(tmp_path)))
    for session in [*sessions, *both(path)]:
        compare(session.run(None, {"x": X[0, 0]}), [X[0, 0] + X[1, 1]])
    with pytest.raises(ingot.CompileError, match=r"w\.bin"):
        ingot.InferenceSession(path.read_bytes())


@pytest.mark.parametrize("which", [0, 1])
def test_values_and_bindings(pair, which):
    session, ort = pair[which], (ingot, onnxruntime)[which]
    values = {name: ort.OrtValue.ortvalue_from_numpy(x) for name, x in FEEDS.items()}
    (r,) = session.run_with_ort_values(["r"], values)
    assert (r.shape(), r.data_type(), r.element_type()) == ([2, 2, 3], "tensor(float)", 1)
    assert values["x"].data_ptr() == X.ctypes.data
    compare([r.numpy(), *session.run(["j"], values)], [X, -FEEDS["i"]])

    binding, y = session.io_binding(), np.zeros_like(X)
    binding.bind_input("x", "cpu", 0, np.float32, X.shape, X.ctypes.data)
    binding.bind_cpu_input("i", FEEDS["i"])
    binding.bind_output("j")
    binding.bind_output("y", "cpu", 0, np.float32, y.shape, y.ctypes.data)
    session.run_with_iobinding(binding)
    want = [-FEEDS["i"], X + np.float32([1, 2, 3])]
    compare([*binding.copy_outputs_to_cpu(), y], [*want, want[1]])


def test_threads_and_callbacks(session):
    def negate(n):
        return session.run(["j"], FEEDS | {"i": [n, 0]})[0][0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(negate, range(50))) == list(range(0, -50, -1))
    answers = queue.Queue()
    session.run_async(["r"], FEEDS, lambda *answer: answers.put(answer), "mine")
    outputs, *rest = answers.get(timeout=60)
    compare(outputs, [X])
    assert rest == ["mine", ""]
    session.run_async(None, {}, lambda *answer: answers.put(answer), None)
    assert "is missing" in answers.get(timeout=60)[2]


def test_refuses_a_newer_pickle():
    session = object.__new__(ingot.InferenceSession)
    with pytest.raises(ingot.LoadError, match="session was pickled by a newer Ingot"):
        session.__setstate__({"version": 2})


def test_a_pickle_runs_without_the_file_the_cache_or_onnx(tmp_path):
    path = tmp_path / "m.onnx"
    path.write_bytes(example())
    script = """if True:
        import os, pickle, sys
        sys.modules["onnx"] = None
        import ingot
        data = pickle.dumps(ingot.InferenceSession("m.onnx"))
        os.remove("m.onnx")
        ingot.clear_cache()
        open("session", "wb").write(data)
        """
    environment = os.environ | {"INGOT_CACHE_DIR": str(tmp_path / "cache")}
    call(sys.executable, "-c", script, cwd=tmp_path, env=environment)
    session = pickle.loads((tmp_path / "session").read_bytes())
    compare(session.run(["r"], FEEDS), [X])
    assert session.get_modelmeta().version == 7


def test_missing_providers_are_skipped_with_a_warning():
    providers = ["TensorrtExecutionProvider", ("CUDAExecutionProvider", {"device_id": 99})]
    with pytest.warns(UserWarning, match="is not available") as caught:
        session = ingot.InferenceSession(example(), providers=providers)
    assert len(caught) == 2 and session.get_providers() == ["CPUExecutionProvider"]
    for wrong in [{"providers": "CPU"}, {"providers": [3]}, {"providers": ["a", "b"]}]:
        with pytest.raises(ingot.OptionError, match="provider"):
            session.set_providers(**wrong, provider_options=[{}])


def test_cuda_provider(gpu):
    providers = ingot.get_available_providers()
    assert (providers, ingot.get_device()) == (ingot.get_all_providers(), "GPU")
    session = ingot.InferenceSession(example(), providers=providers)
    assert session.model.gpu and session.get_providers() == providers
    on_gpu = session.run(None, FEEDS)
    binding, x, y = session.io_binding(), gpu.to_device(X), gpu.empty(X.shape)
    binding.bind_input("x", "cuda", 0, np.float32, X.shape, x.pointer)
    binding.bind_cpu_input("i", FEEDS["i"])
    binding.bind_output("y", "cuda", 0, onnx.TensorProto.FLOAT, X.shape, y.pointer)
    session.run_with_iobinding(binding)
    compare([gpu.from_device(y)], on_gpu[:1])
    session.set_providers(["CPUExecutionProvider"])
    assert not session.model.gpu and session.get_providers() == providers[1:]
    compare(on_gpu, session.run(None, FEEDS))


def test_inspect_prints_the_description_as_json(session, tmp_path):
    inner = numpy_helper.from_array(X, "c")
    onnx.external_data_helper.set_external_data(inner, "deep.bin")
    model = parse(
        """(bool b, seq(map(int64, float[1])) s) => (float[n] y) {
             y = If<then_branch = t () => (c) {},
                    else_branch = e () => (c) { c = Unknown() }>(b) }"""
    )
    model.graph.node[0].attribute[0].g.initializer.append(inner)
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    found = json.loads(call(programs.find(), "inspect", "--json", tmp_path / "m.onnx").stdout)
    assert (found["version"], found["opsets"], found["external_data"]) == (
        1,
        {"": 18},
        ["deep.bin"],
    )
    assert found["inputs"][1] == {
        "name": "s",
        "type": "seq(map(int64,tensor(float)))",
        "shape": None,
    }
    assert found["operators"][1] == {"name": "Unknown", "count": 1, "supported": False}
    session.model.save(tmp_path / "m.so")
    with pytest.raises(ingot.CompileError, match="this is a compiled library"):
        ingot.InferenceSession(tmp_path / "m.so")
