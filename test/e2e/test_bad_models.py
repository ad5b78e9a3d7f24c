"""Malformed and awkward model files: each works, or is refused with its cause."""

import gzip
import io
import os
import pickle
import re
import subprocess
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import TensorProto, helper, numpy_helper

import ingot
from harness import ROOT

INGOT = ROOT / "build/bin/ingot"
X = np.arange(6, dtype=np.float32).reshape(2, 3)
WEIGHTS = np.arange(3 * 2000, dtype=np.float32).reshape(3, 2000) % 17


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parse(body, signature="(float[2,3] x) => (float[] y)", opset=20, ir=9, functions=""):
    header = f'<ir_version: {ir}, opset_import: ["" : {opset}, "com.acme" : 3]>'
    return onnx.parser.parse_model(f"{header} g {signature} {{ {body} }} {functions}")


def refusal(source, *flags, command="compile"):
    """What a command says as it refuses a model, the bytes of a file, or a path."""
    path = source if isinstance(source, str) else "m.onnx"
    if not isinstance(source, str):
        Path(path).write_bytes(source if isinstance(source, bytes) else source.SerializeToString())
    earlier = [Path("out.so"), Path("out.h")]
    for output in earlier:
        output.write_text("earlier")
    os.makedirs("results", exist_ok=True)
    before = sorted(os.listdir())
    outputs = {"compile": ["-o", "out.so"], "run": ["--output-dir", "results"]}.get(command, [])
    done = subprocess.run([INGOT, command, path, *outputs, *flags], capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert done.stderr.startswith(f"error: {path}: ") and not done.stdout
    lines = done.stderr.splitlines()
    assert all(line.startswith(("error: ", "note: ")) and len(line) < 400 for line in lines)
    assert len(lines) <= 3 and not re.search("tensor<|internal|bug|ssertion", done.stderr)
    assert sorted(os.listdir()) == before and not os.listdir("results")
    assert all(output.read_text() == "earlier" for output in earlier)
    return done.stderr


def python_refusal(source, start=ingot.compile, **keywords):
    with pytest.raises(ingot.CompileError) as caught:
        start(source, cache=False, **keywords)
    message = str(caught.value)
    name = re.escape(source) if isinstance(source, str) else "the given model"
    assert re.match(f"(.*/)?{name}: ", message), message
    assert not re.search(r" --[a-z]|/ingot-|\.npy|\bmodel\.onnx", message), message
    return message


def run(source, feeds=None, **options):
    return ingot.compile(source, opt_level=0, **options).run({"x": X} if feeds is None else feeds)


def product():
    model = parse("y = MatMul(x, w)")
    model.graph.initializer.append(numpy_helper.from_array(WEIGHTS, "w"))
    return model


def external_product(**fields):
    model = product()
    tensor = model.graph.initializer[0]
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in fields.items():
        tensor.external_data.add(key=key, value=str(value))
    return model


def zipped(name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, b"contents")
    return buffer.getvalue()


def tarred():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("m.onnx"))
    return buffer.getvalue()


LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 102442450\n"
OTHER_FILES = {
    "lfs": (LFS, "Git LFS pointer to a file of 102442450 bytes", "git lfs pull"),
    "html": (b"\n<!DOCTYPE html><html>", "web response (HTML)", "raw download link"),
    "json": (b'{"error": "not found"}', "web response (JSON)", "raw download link"),
    "empty": (b"", "the file is empty"),
    "torch": (zipped("archive/data.pkl"), "PyTorch checkpoint", "to ONNX"),
    "pickle": (pickle.dumps([1]), "Python pickle", "to ONNX"),
    "tflite": (b"\x1c\0\0\0TFL3", "TensorFlow Lite", "to ONNX"),
    "ort": (b"\x14\0\0\0ORTM", ".ort model", "to ONNX"),
    "h5": (b"\x89HDF\r\n\x1a\n", "HDF5", "to ONNX"),
    "gguf": (b"GGUF\3\0\0\0", "GGUF", "to ONNX"),
    "safetensors": (b'\x08\x01\0\0\0\0\0\0{"w":', "safetensors", "to ONNX"),
    "safetensors-brace": (b'{\x01\0\0\0\0\0\0{"w":', "safetensors", "to ONNX"),
    "zip": (zipped("m.onnx"), "zip archive", "unpack"),
    "tar.gz": (gzip.compress(tarred()), "gzip archive", "unpack"),
    "gzip": (gzip.compress(b"model"), "gzip archive", "unpack"),
    "tar": (tarred(), "tar archive", "unpack"),
    "text": (b'<ir_version: 8, opset_import: ["" : 17]>', "end in .onnxtxt"),
}


@pytest.mark.parametrize("kind", OTHER_FILES)
def test_a_file_of_another_kind_is_named(kind):
    contents, *parts = OTHER_FILES[kind]
    message = refusal(contents)
    assert all(part in message for part in parts), message


def test_a_truncated_file():
    assert "truncated or corrupt: it does not parse as ONNX (1000 bytes)" in refusal(
        product().SerializeToString()[:1000]
    )
    for field in ["graph", "opset_import"]:
        model = product()
        model.ClearField(field)
        assert f"truncated or corrupt: it has no {field} (" in refusal(model)


def test_a_file_that_is_cut_anywhere():
    whole = parse("y = Neg(x)").SerializeToString()
    # The last field imports a domain that no node uses, so the model is whole without it.
    for size in range(1, whole.rindex(b"com.acme") - 4, 3):
        assert re.search(rf"truncated or corrupt.*\({size} byte", refusal(whole[:size]))


def test_text_that_does_not_parse():
    header = '<ir_version: 8, opset_import: ["" : 17]>\n'
    Path("m.onnxtxt").write_text(header + "g (float[2] x) => (float[2] y) {\n y = Relu(x }")
    assert "not valid ONNX text (line: 3 column: " in refusal("m.onnxtxt")
    Path("m.onnxtxt").write_text(header + "g (float[99999999999999999999] x) => (float y) {}")
    assert "a number is out of range" in refusal("m.onnxtxt")


def test_a_path_that_cannot_be_read():
    os.mkdir("folder.onnx")
    os.symlink("nowhere", "link.onnx")
    assert "No such file or directory" in refusal("absent.onnx")
    assert "No such file or directory" in refusal("link.onnx")
    assert "Is a directory" in refusal("folder.onnx")
    for path in ["absent.onnx", "link.onnx", "folder.onnx"]:
        said = refusal(path).removeprefix("error: ").strip()
        assert python_refusal(path) == said
        assert python_refusal(path, ingot.InferenceSession).endswith(said)
        for command in ["run", "inspect", "verify"]:
            assert said in refusal(path, command=command)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read any file")
def test_a_file_that_may_not_be_read():
    Path("secret.onnx").touch(mode=0)
    assert "Permission denied" in refusal("secret.onnx")
    assert "Permission denied" in python_refusal("secret.onnx", ingot.InferenceSession)


@pytest.mark.parametrize("name", ["-größe 'a' \"b\" $(c).onnx", "%s 模型;.onnx"])
def test_an_awkward_name_in_python(name):
    onnx.save(parse("y = Neg(x)"), name)
    np.testing.assert_array_equal(run(name)[0], -X)
    session = ingot.InferenceSession(name, cache=False)
    np.testing.assert_array_equal(session.run(None, {"x": X})[0], -X)


def test_a_protobuf_above_2_gib():
    with open("big.onnx", "wb") as file:
        file.write(b"\x08\x08")
        file.truncate(2**31 + 5)
    assert "external data" in refusal("big.onnx")
    assert "external data" in python_refusal("big.onnx", ingot.InferenceSession)


@pytest.mark.parametrize("offset", [0, 3, 2**32 + 64])
def test_external_data_at_any_offset(offset):
    with open("w.bin", "wb") as file:
        file.seek(offset)
        file.write(WEIGHTS.tobytes())
    onnx.save(external_product(location="w.bin", offset=offset), "m.onnx")
    np.testing.assert_array_equal(run("m.onnx")[0], X @ WEIGHTS)


def test_external_data_beside_a_link_in_another_folder():
    snapshot = Path("-größe 'a b'")
    snapshot.mkdir()
    Path("blob1").write_bytes(external_product(location="w.bin").SerializeToString())
    Path("blob2").write_bytes(WEIGHTS.tobytes())
    (snapshot / "m.onnx").symlink_to("../blob1")
    (snapshot / "w.bin").symlink_to("../blob2")
    np.testing.assert_array_equal(run(snapshot / "m.onnx")[0], X @ WEIGHTS)


def test_external_data_that_is_not_there():
    model = external_product(location="w.bin", offset=8, length=24000)
    assert "cannot read the 24000 bytes of tensor 'w' from 'w.bin': No such file" in refusal(model)
    Path("w.bin").write_bytes(WEIGHTS.tobytes())
    expected = "'w' needs 24000 bytes at offset 8 of 'w.bin', but that file has 24000 bytes"
    assert expected in refusal(model)
    assert "holds 8 bytes" in refusal(external_product(location="w.bin", length=8))
    assert "the offset '-1'" in refusal(external_product(location="w.bin", offset=-1))


def test_external_data_outside_the_folder():
    Path("w.bin").write_bytes(WEIGHTS.tobytes())
    for location in [Path("w.bin").absolute(), f"../{Path.cwd().name}/w.bin"]:
        assert "inside the model's folder" in refusal(external_product(location=location))


def test_nodes_out_of_order_are_sorted():
    model = parse("y = Add(a, b) b = Mul(a, a) a = Neg(x)")
    np.testing.assert_array_equal(run(model)[0], X * X - X)


BAD_GRAPHS = {
    "[p] a = Add(x, y) y = Neg(a)": "node #1 (Neg): the graph has a cycle: input 'a'",
    "[sum] y = Add(x, z)": "node 'sum' (Add): tensor 'z' is not defined",
    "z = Neg(x)": "output 'y' is not produced by any node",
    "[a] y = Neg(x) y = Abs(x)": "node #1 (Abs): tensor 'y' is already defined by node 'a' (Neg)",
    "x = Neg(x) y = Abs(x)": "tensor 'x' is already defined by an input",
    "y = Add(x)": "it has 1 input, but the operator has 2",
    'y = Add(x, "")': "input 1 (B) is required, but missing",
    "y = Relu<alpha = 1.0>(x)": "no attribute 'alpha' at opset 20",
    "y = Softmax<axis = 1.0>(x)": "attribute 'axis' is a float, but must be an integer",
    "y = Concat(x, x)": "the required attribute 'axis' is missing",
    "y = Not(x)": "input 'x' (X) is float32, but at opset 20 it must be one of: bool",
    "s = Shape(x) y = Add(x, s)": "is float32 and input 's' (B) is int64",
    "y = Swish(x)": "opset 20 has no such operator",
    'y = Gelu<approximate = "fast">(x)': "attribute 'approximate' is 'fast'",
    "y = Cast<to = 8>(x)": "the element type string is not supported",
    "y = Softmax<axis = 2>(x)": "axis 2 is out of range for a tensor of 2 dimensions",
    "t = Transpose(x) y = Add(x, t)": "the shapes [2, 3] and [3, 2] do not broadcast",
    "y = MatMul(x, x)": "3 columns against 2 rows",
    "y = Transpose<perm = [0, 0]>(x)": "attribute 'perm' is [0, 0]",
    "i = Constant<value_int = 2>() y = Gather(x, i)": "holds 2, which is out of range for axis 0",
    "s = Constant<value_ints = [4, -1]>() y = Reshape(x, s)": "from [2, 3] to [4, -1]",
    "s = Constant<value_ints = [4294967296, 4294967296]>() y = ConstantOfShape(s)": "too large",
    's = Constant<value_floats = [2.0]>() y = Resize(x, "", s)': "scales has 1 value, but",
    "r = Constant<value_floats = [2.0, 2.0]>() y = Resize(x, r)": "one of the inputs 'scales' and",
    "y = SequenceConstruct(x)": "output 'y' is a sequence",
}


@pytest.mark.parametrize("body", BAD_GRAPHS)
def test_a_bad_graph(body):
    assert BAD_GRAPHS[body] in refusal(parse(body))


def test_independent_problems_are_found_in_one_run():
    message = refusal(parse("[a] p = Add(x) [b] q = Not(x) [c] y = Add(p, q)"))
    assert [line.split("'")[1] for line in message.splitlines()] == ["a", "b"]


def test_unsupported_operators_are_listed_at_once():
    model = parse("[w1] a = com.acme.Warp(x) [w2] b = com.acme.Warp(a) y = ATen(b)")
    assert refusal(model) == (
        "error: m.onnx: 2 operators are not supported: ATen (opset 20; 1 node: 'ATen#2'), "
        "com.acme::Warp (version 3; 2 nodes: 'w1', 'w2')\n"
        "note: 'ingot inspect m.onnx' lists the nodes\n"
    )


def test_the_default_domain_by_its_name():
    model = parse("y = Neg(x)")
    model.opset_import[0].domain = model.graph.node[0].domain = "ai.onnx"
    np.testing.assert_array_equal(run(model)[0], -X)


def test_problems_inside_functions():
    def calling(body):
        header = '<domain: "com.acme", opset_import: ["" : 20, "com.acme" : 3]>'
        return parse("[call] y = com.acme.F(x)", functions=f"{header} F (a) => (b) {{ {body} }}")

    assert "node 'call' (com.acme::F): node #0 (Not): input 'a'" in refusal(calling("b = Not(a)"))
    assert "the function calls itself" in refusal(calling("b = com.acme.F(a)"))
    assert "not supported: StringNormalizer" in refusal(calling("b = StringNormalizer(a)"))


def test_versions_out_of_range():
    for opset in [0, 28]:
        message = refusal(parse("y = Neg(x)", opset=opset))
        assert f"uses opset {opset}, but Ingot supports opsets 1 to 27" in message
    assert "IR version 14, but Ingot supports IR versions 3 to 13" in refusal(
        parse("y = Neg(x)", ir=14)
    )


def test_an_input_without_a_shape_names_its_flag():
    def model(shape):
        return parse("y = Neg(x)", f"(float[{shape}] x) => (float[] y)")

    assert "input 'x' has no shape; give it one with --shape" in refusal(model(""))
    np.testing.assert_array_equal(run(model(""), shapes={"x": [2, 3]})[0], -X)


def test_shape_options():
    model = parse('y = Add("a/b:0,c", z)', '(float[n,3] "a/b:0,c", float[n,3] z) => (float[] y)')
    feeds = {"a/b:0,c": X, "z": X}
    np.testing.assert_array_equal(run(model, feeds, shapes={"a/b:0,c": [2, 3]})[0], 2 * X)
    np.testing.assert_array_equal(run(model, feeds, dims={"n": 2})[0], 2 * X)
    for flags, reason in {
        "--shape=w=2x3": "--shape names 'w', which is not an input",
        "--dim=m=2": "--dim names 'm', which is not a dimension",
        "--shape=z=2": "it has 2 dimensions",
        "--shape=z=2x4": "axis 1 is fixed at 3",
        "--shape=z=2x3 --dim=n=5": "'n' is also given as 5",
    }.items():
        message = refusal(model, *flags.split())
        assert reason in message
        assert "the inputs are 'a/b:0,c' float32[n, 3], 'z' float32[n, 3]" in message


def test_stale_shapes_are_inferred_afresh():
    model = parse("t = Neg(x) y = Neg(t)", "(float[2,3] x) => (float[1,3] y) <float[1,3] t>")
    expected = r"2 stale declarations: 'y' is declared as float32\[1, 3\] .* float32\[2, 3\]"
    with pytest.warns(ingot.CompileWarning, match=expected):
        np.testing.assert_array_equal(run(model)[0], X)


def test_axes_that_are_fed_must_be_bound():
    model = parse(
        "axes = Neg(a) [sum] y = ReduceSum(x, axes)", "(float[2,3] x, int64[1] a) => (float[] y)"
    )
    message = refusal(model)
    assert "node 'sum' (ReduceSum): input 'axes' must be known at compile time" in message
    assert "--bind a=FILE.npy" in message
    np.testing.assert_array_equal(run(model, bind={"a": [1]})[0], X.sum(1, keepdims=True))
    for dtype in ["int32", "uint64", "float64"]:
        np.save("a.npy", np.ones(1, dtype))
        assert f"elements of {dtype}, but it takes int64" in refusal(model, "--bind=a=a.npy")


def test_an_initializer_of_the_wrong_size():
    model = product()
    model.graph.initializer[0].dims[1] = 5
    assert "'w' holds 24000 bytes, but its type float32[3, 5] needs 60" in refusal(model)


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
)
def test_data_in_the_typed_fields(dtype):
    values = (np.arange(-50, 50) * 3).astype(dtype)
    model = parse("y = Identity(w)", "() => (float[] y)")
    code = helper.np_dtype_to_tensor_dtype(values.dtype)
    model.graph.output[0].type.tensor_type.elem_type = code
    model.graph.initializer.append(helper.make_tensor("w", code, [100], values.tolist()))
    assert not model.graph.initializer[0].raw_data
    np.testing.assert_array_equal(run(model, {})[0], values, strict=True)


BAD_WINDOWS = {
    "y = Conv<group = 2>(x, w)": "has 3 channels, but input 'w' (W) of shape [4, 3, 3, 3] in 2",
    "y = Conv<group = 0>(x, w)": "attribute 'group' is 0",
    "y = Conv(x, w, b)": "input 'b' (B) has the shape [3], but must be [4]",
    "y = Conv<kernel_shape = [1, 1]>(x, w)": "attribute 'kernel_shape' is [1, 1]",
    "y = Conv<strides = [0, 1]>(x, w)": "attribute 'strides' is [0, 1]",
    "y = Conv<pads = [1, 1]>(x, w)": "attribute 'pads' is [1, 1]",
    "y = Conv<dilations = [1, 3]>(x, w)": "spans 7 along axis 3, but the input has only 5",
    "y = ConvTranspose(x, w)": "has 3 channels",
    "y = DeformConv(x, w, x)": "has the shape [1, 3, 5, 5], but must have [1, 18, 3, 3]",
    "y = GridSample(x, w)": "of which the first is 1 and the last is 2",
    "y = DFT(x)": "its last extent must be 1 for real numbers or 2 for complex ones",
}


@pytest.mark.parametrize("body", BAD_WINDOWS)
def test_a_bad_layer(body):
    signature = "(float[1,3,5,5] x, float[4,3,3,3] w, float[3] b) => (float[] y)"
    assert BAD_WINDOWS[body] in refusal(parse(body, signature))


def wrong_size():
    model = product()
    model.graph.initializer[0].dims[1] = 5
    return model


def edited_input():
    body = "s = Constant<value_ints = [1, 3]>() [flat] y = Reshape(x, s)"
    return parse(body, "(float[2,3] x) => (float[1,3] y)")


# Those that `ingot inspect` cannot list either.
NOT_MODELS = {kind: OTHER_FILES[kind][:2] for kind in ["lfs", "html", "empty", "torch", "gzip"]}
NOT_MODELS["truncated"] = (product().SerializeToString()[:1000], "truncated or corrupt")
BAD_MODELS = {
    "missing data": (external_product(location="w.bin"), "24000 bytes of tensor 'w'"),
    "outside data": (external_product(location="../w.bin"), "inside the model's folder"),
    "cycle": (parse("a = Add(x, y) y = Neg(a)"), "node #1 (Neg): the graph has a cycle"),
    "undefined": (parse("y = Add(x, z)"), "node #0 (Add): tensor 'z' is not defined"),
    "edited input": (edited_input(), "node 'flat' (Reshape): cannot reshape"),
    "vendor": (parse("y = com.acme.Warp(x)"), "com.acme::Warp (version 3; 1 node"),
    "opset": (parse("y = Neg(x)", opset=99), "opset 99, but Ingot supports opsets 1 to"),
    "mode": (parse('y = Gelu<approximate = "fast">(x)'), "attribute 'approximate' is 'fast'"),
    "initializer": (wrong_size(), "holds 24000 bytes, but its type float32[3, 5] needs 60"),
}


@pytest.mark.parametrize("kind", NOT_MODELS | BAD_MODELS)
def test_every_way_in_gives_the_same_cause(kind):
    source, cause = (NOT_MODELS | BAD_MODELS)[kind]
    for command in ["compile", "run", "verify"] + ["inspect"] * (kind in NOT_MODELS):
        assert cause in refusal(source, command=command), command
    assert cause in python_refusal("m.onnx")
    assert cause in python_refusal(source)
    assert cause in python_refusal("m.onnx", ingot.InferenceSession)
    assert cause in python_refusal(Path("m.onnx").read_bytes(), ingot.InferenceSession)


def test_a_model_in_memory_has_no_folder_for_its_data():
    Path("w.bin").write_bytes(WEIGHTS.tobytes())
    assert "so pass its path" in python_refusal(external_product(location="w.bin"))


def test_python_is_told_of_keywords():
    shapeless = parse("y = Neg(x)", "(float[] x) => (float[] y)")
    assert "give it one with shapes={'x': (D, D, ...)}" in python_refusal(shapeless)
    fed = parse(
        'axes = Add(a, "b c") y = ReduceSum(x, axes)',
        '(float[n,3] x, int64[1] a, int64[1] "b c") => (float[] y)',
    )
    assert re.search(r"with bind={('a': array|'b c': array|, ){3}}$", python_refusal(fed))
    assert "dims={'n': N}" in python_refusal(
        parse("y = Squeeze(x)", "(float[n,3] x) => (float[] y)")
    )
    assert "`shapes` names 'w'" in python_refusal(fed, shapes={"w": [2]})
    assert "`dims` names '--dim'" in python_refusal(fed, dims={"--dim": 2})
    assert "`bind` gives input 'a' elements of float64" in python_refusal(fed, bind={"a": [1.0]})
    with pytest.raises(ingot.CompileError, match=r"^bind\['a'\]: "):
        ingot.compile(fed, bind={"a": ["text"]})


@pytest.mark.parametrize("extent", ["n", -1, None])
def test_an_open_dimension_is_not_taken_for_one(extent):
    model = parse("y = Neg(x)")
    model.graph.input[0].CopyFrom(
        helper.make_tensor_value_info("x", TensorProto.FLOAT, [extent, 3])
    )
    compiled = ingot.compile(model, opt_level=0)
    for x in [X, X[:1], np.tile(X, (3, 1))]:
        np.testing.assert_array_equal(compiled.run({"x": x})[0], -x, strict=True)


def test_equal_names_take_equal_extents_and_zero_is_empty():
    model = parse("y = Neg(x) v = Neg(e)", "(float[n,3] x, float[n,0] e) => (float[] y, float[] v)")
    compiled = ingot.compile(model, opt_level=0)
    assert compiled.run({"x": X, "e": X[:, :0]})[1].shape == (2, 0)
    for other in [X[:1, :0], X[:, :1]]:
        with pytest.raises(ingot.InputError, match="'e'"):
            compiled.run({"x": X, "e": other})


def test_a_reshape_that_no_longer_fits_an_edited_input():
    assert "from [2, 3] to [1, 3]" in refusal(edited_input())


def test_vendor_operators_are_named_with_their_domains():
    model = parse("a = com.microsoft.Inverse(x) b = ai.onnx.ml.Scaler(a) y = ai.onnx.ml.Scaler(b)")
    for domain, version in [("com.microsoft", 1), ("ai.onnx.ml", 3)]:
        model.opset_import.add(domain=domain, version=version)
    message = refusal(model)
    assert "ai.onnx.ml::Scaler (version 3; 2 nodes" in message
    assert "com.microsoft::Inverse (version 1; 1 node" in message


def test_a_typed_field_with_too_few_values():
    model = parse("y = Add(x, w)")
    model.graph.initializer.add(name="w", data_type=TensorProto.FLOAT, dims=[3], float_data=[1, 2])
    assert "'w' holds 8 bytes, but its type float32[3] needs 12" in refusal(model)
