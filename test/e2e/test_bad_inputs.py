"""Awkward and wrong inputs get the same answer, whichever way the model is run."""

import io
import os
import pickle
import platform
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.format import write_array
from onnx import helper, numpy_helper

import ingot
from artifacts import call, compile_to, emulated, lookup
from harness import ROOT, Graph, compare, run_onnxruntime

INGOT = ROOT / "build/bin/ingot"

G = Graph()
G.feeds = {
    "image": G.random([1, 3, 4, 5]),
    "tokens": np.array([3, 0]),
    "scale": np.array(2, np.float32),
    "nothing": G.random([0, 2]),
}
G.output(G.Mul("image", "scale"), G.Gather(G.weight([4, 3]), "tokens"), G.Neg("nothing"))
MODEL = G.model()
# Its table is also an input, as older exporters write it.
MODEL.graph.input.append(helper.make_tensor_value_info("c0", 1, [4, 3]))
IMAGE = G.feeds["image"]
LISTED = ["'image': float32 [1, 3, 4, 5]", "'tokens': int64 [2]", "'scale': float32 []"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    compile_to(folder / "m.so", MODEL)
    compile_to(folder / "program", MODEL, "--emit=exe")
    return folder


@pytest.fixture(params=["run", "exe"])
def program(request, home):
    return [INGOT, "run", home / "m.so"] if request.param == "run" else [home / "program"]


def npy(array, version=None):
    file = io.BytesIO()
    write_array(file, array, version)
    return file.getvalue()


def flags_for(folder, feeds):
    """A feed is an array, or the bytes of a file."""
    for name, feed in feeds.items():
        (folder / f"{name}.npy").write_bytes(feed if isinstance(feed, bytes) else npy(feed))
    return [f"--input={name}={folder}/{name}.npy" for name in feeds]


def answers(program, folder, feeds):
    call(*program, *flags_for(folder, feeds), "--output-dir", folder / "out")
    return [np.load(folder / "out" / f"{name}.npy") for name in G.outputs]


def refusal(program, folder, feeds, *flags):
    flags = [*flags_for(folder, feeds), "--output-dir", folder / "out", *flags]
    done = call(*program, *flags, status=1)
    assert done.stderr.startswith("error: ") and not done.stdout
    assert not (folder / "out").exists()
    return done.stderr


@pytest.fixture(scope="module", params=["model", "session"])
def run(request, home):
    if request.param == "model":
        return ingot.load(home / "m.so").run
    session = ingot.InferenceSession(home / "m.onnx")
    return lambda feeds: session.run(None, feeds)


AWKWARD = {
    "fortran": np.asfortranarray(IMAGE),
    "big-endian": IMAGE.astype(">f4"),
    "both": np.asfortranarray(IMAGE.astype(">f4")),
    "transposed": IMAGE.transpose(0, 2, 3, 1).copy().transpose(0, 3, 1, 2),
    "sliced": IMAGE.repeat(2, axis=3)[..., ::2],
    "unaligned": np.frombuffer(b" " + IMAGE.tobytes(), "f4", offset=1).reshape(IMAGE.shape),
}


@pytest.mark.parametrize("image", AWKWARD.values(), ids=AWKWARD)
def test_any_array_in_python(run, image):
    feeds = G.feeds | {"image": image, "tokens": G.feeds["tokens"].astype(">i8")}
    compare(run(feeds), run_onnxruntime(MODEL, G.feeds), tolerance=0)


@pytest.mark.parametrize(
    ("order", "version"), [("fortran", (1, 0)), ("big-endian", (2, 0)), ("both", (3, 0))]
)
def test_any_order_and_version_of_file(program, tmp_path, order, version):
    feeds = {name: npy(x, version) for name, x in (G.feeds | {"image": AWKWARD[order]}).items()}
    compare(answers(program, tmp_path, feeds), run_onnxruntime(MODEL, G.feeds), tolerance=0)


WRONG = {
    "float64": ({"image": IMAGE.astype("f8")}, ["float32, but is float64", "astype('float32')"]),
    "int32": ({"tokens": np.int32([3, 0])}, ["int64, but is int32", "astype('int64')"]),
    "uint8": ({"image": IMAGE.astype("u1")}, ["float32, but is uint8", "scale an image"]),
    "nhwc": (
        {"image": IMAGE.transpose(0, 2, 3, 1)},
        ["[1, 3, 4, 5], but has [1, 4, 5, 3]", "x.transpose(0, 3, 1, 2)"],
    ),
    "no batch": ({"image": IMAGE[0]}, ["[1, 3, 4, 5], but has [3, 4, 5]", "x[None]"]),
    "batch size": ({"image": IMAGE.repeat(2, 0)}, ["but has [2, 3, 4, 5]", "batch size"]),
    "missing": ({"tokens": None}, ["'tokens' is missing", *LISTED]),
    "extra": ({"more": IMAGE}, ["no input 'more'", *LISTED]),
    "misspelt": ({"image": None, "imgae": IMAGE}, ["no input 'imgae'", *LISTED]),
    "past the table": ({"tokens": np.array([0, 4])}, ["node 'gather1'", "[-4, 3]"]),
    "before the table": ({"tokens": np.array([-(2**62), 0])}, ["node 'gather1'", "[-4, 3]"]),
}


def changed(changes):
    return {name: x for name, x in (G.feeds | changes).items() if x is not None}


@pytest.mark.parametrize(("changes", "words"), WRONG.values(), ids=WRONG)
def test_a_program_refuses(program, tmp_path, changes, words):
    message = refusal(program, tmp_path, changed(changes))
    assert all(word in message for word in words), message


@pytest.mark.parametrize(("changes", "words"), WRONG.values(), ids=WRONG)
def test_python_refuses(run, changes, words):
    with pytest.raises((ingot.InputError, ingot.RunError)) as raised:
        run(changed(changes))
    assert all(word in str(raised.value) for word in words), raised.value


def test_an_input_given_twice(program, tmp_path):
    message = refusal(program, tmp_path, G.feeds, f"--input=image={tmp_path}/image.npy")
    assert all(word in message for word in ["'image' is given twice", *LISTED])


def test_a_value_for_a_weight_that_was_compiled_in(program, home, tmp_path):
    feeds = G.feeds | {"c0": G.constants["c0"]}
    assert "no input 'c0'" in refusal(program, tmp_path, feeds)
    with pytest.raises(ingot.InputError, match="no input 'c0'"):
        ingot.load(home / "m.so").run(feeds)


def test_a_session_that_waits_for_its_shapes_lists_its_inputs():
    g = Graph()
    g.output(g.Relu(g.input([2])))
    model = g.model()
    model.graph.input[0].type.tensor_type.ClearField("shape")
    with pytest.raises(ingot.InputError, match=r"no input 'x'.*\n  'x0': tensor\(float\) \[\]"):
        ingot.InferenceSession(model.SerializeToString()).run(None, {"x": IMAGE})


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def npz():
    file = io.BytesIO()
    np.savez(file, IMAGE)
    return file.getvalue()


OTHER_FILES = {
    "needs 240 bytes of data, but there are 239": npy(IMAGE)[:-1],
    "truncated inside its header": npy(IMAGE)[:20],
    "pickled Python objects": npy(np.array([Trap()])),
    "a Python pickle": pickle.dumps(Trap()),
    ".npz": npz(),
    ".pb": numpy_helper.from_array(IMAGE).SerializeToString(),
    "PNG": b"\x89PNG\r\n\x1a\n",
    "JPEG": b"\xff\xd8\xff\xe0",
}


@pytest.mark.parametrize("words", OTHER_FILES)
def test_a_file_that_is_not_an_array(program, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    message = refusal(program, tmp_path, G.feeds | {"image": OTHER_FILES[words]})
    assert f"{tmp_path}/image.npy: " in message and words in message
    assert not Path("unpickled").exists()


@pytest.mark.parametrize(
    ("folder", "reason"), [("a/b", "No such file"), ("image.npy", "Not a directory")]
)
def test_the_output_folder_is_checked_before_the_run(program, tmp_path, folder, reason):
    feeds = G.feeds | {"tokens": np.array([0, 4])}
    message = refusal(program, tmp_path, feeds, "--output-dir", tmp_path / folder)
    assert f"{tmp_path / folder}: {reason}" in message


def test_an_output_replaces_neither_an_input_nor_the_model(program, tmp_path):
    place, flags = tmp_path / "mul0.npy", [*flags_for(tmp_path, G.feeds), "--output-dir", tmp_path]
    place.write_bytes(npy(IMAGE))
    message = call(*program, f"--input=image={place}", *flags[1:], status=1).stderr
    assert f"{place}: it is an input" in message and place.read_bytes() == npy(IMAGE)

    place.write_bytes(model := program[-1].read_bytes())
    place.chmod(0o755)
    message = call(*program[:-1], place, *flags, status=1).stderr
    assert f"{place}: it is an input" in message and place.read_bytes() == model


OLD_CPU = ["qemu-x86_64", "-cpu", "Nehalem"]


def check_lacks(message, feature):
    assert "lacks" in message and feature in message and "--target x86-64-v" in message


@emulated
@pytest.mark.parametrize("library", ["model.so", "model.a", "model.o"])
def test_a_linked_model_on_an_older_cpu(tmp_path, library):
    g = Graph()
    g.output(g.Exp(g.input([64])))
    kind = {"so": "shared", "a": "static", "o": "object"}[library.partition(".")[2]]
    path = compile_to(tmp_path / library, g.model(), "--emit", kind, "--target=x86-64-v3")
    source = Path(__file__).parent / "programs/apply.c"
    call("clang-22", source, path, "-I.", "-lm", "-o", "program", cwd=tmp_path)
    check_lacks(call(*OLD_CPU, tmp_path / "program", input="", status=1).stderr, "avx2")


@emulated
def test_a_loaded_model_on_an_older_cpu(tmp_path, full):
    if not full:
        pytest.skip("emulating the compiler and Python is slow; --full runs it")
    library = compile_to(tmp_path / "m.so", lookup().model(), "--target=x86-64-v3")
    flags = flags_for(tmp_path, lookup().feeds)
    check_lacks(call(*OLD_CPU, INGOT, "run", library, *flags, status=1).stderr, "avx2")
    script = f"import ingot; ingot.load('{library}')"
    # Otherwise NumPy's BLAS may choose kernels that the emulated CPU lacks.
    env = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    check_lacks(call(*OLD_CPU, sys.executable, "-c", script, env=env, status=1).stderr, "avx2")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_a_loaded_model_for_another_cpu(tmp_path):
    # No CPU has both FMA4 and AVX-512.
    has_fma4 = "fma4" in Path("/proc/cpuinfo").read_text()
    target, feature = ("x86-64-v4", "avx512f") if has_fma4 else ("bdver2", "fma4")
    library = compile_to(tmp_path / "m.so", lookup().model(), "--target", target)
    flags = flags_for(tmp_path, lookup().feeds)
    for command in ["run", "bench"]:
        check_lacks(call(INGOT, command, library, *flags, status=1).stderr, feature)
    with pytest.raises(ingot.LoadError) as raised:
        ingot.load(library)
    check_lacks(str(raised.value), feature)
