"""Arrays in and out of a Model without a copy: the buffer protocol and DLPack."""

import array
import ctypes
import gc
import mmap
import pickle
import sys
import tracemalloc
import weakref
from ctypes import byref, c_size_t, c_uint64, c_void_p
from types import MappingProxyType

import ml_dtypes
import numpy as np
import pytest

import ingot
from artifacts import lookup
from dynamic import DynamicGraph
from harness import Graph

N = 1 << 16
X = np.linspace(-1, 1, N, dtype=np.float32)
TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", ml_dtypes.bfloat16]
CPU, CUDA, OPENCL = 1, 2, 4
READ_ONLY, COPIED = 1, 2


class Managed(ctypes.Structure):
    """DLManagedTensorVersioned, with its nested structs laid flat."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("data", c_void_p),
        ("device", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("byte_offset", c_uint64),
    )

    @classmethod
    def inside(cls, capsule):
        get = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)
        pointer = get(("PyCapsule_GetPointer", ctypes.pythonapi))
        return cls.from_address(pointer(capsule, b"dltensor_versioned"))


class Exporter:
    """Has nothing but DLPack. NumPy makes the capsule, in which `fields` are then changed."""

    def __init__(self, source, **fields):
        if source.dtype == ml_dtypes.bfloat16:
            source, fields = source.view(np.uint16), {"code": 4, **fields}
        self.source, self.fields, self.streams = source, fields, []

    def __dlpack_device__(self):
        return self.fields.get("device", CPU), 0

    def __dlpack__(self, *, stream=None, **keywords):
        self.streams.append(stream)
        capsule = self.source.__dlpack__(**keywords)
        for name, value in self.fields.items():
            setattr(Managed.inside(capsule), name, value)
        return capsule


class OldExporter(Exporter):
    def __dlpack__(self, stream=None):
        return self.source.__dlpack__()


def on_gpu(memory, **fields):
    layout = np.empty(memory.shape, memory.dtype)
    return Exporter(layout, data=memory.pointer, device=CUDA, **fields)


def mapped(x):
    memory = mmap.mmap(-1, x.nbytes)
    memory.write(x)
    return memoryview(memory).cast("f")


def read_only(x):
    return np.frombuffer(x.tobytes(), x.dtype)


def values(carrier):
    is_dlpack = hasattr(carrier, "__dlpack__")
    return np.from_dlpack(carrier) if is_dlpack else np.frombuffer(carrier, np.float32)


def with_peak(work):
    """Gives the result, and the most bytes that Python and NumPy held for it."""
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


WRITABLE = {
    "numpy": np.copy,
    "unpickled": lambda x: pickle.loads(pickle.dumps(x)),
    "subclass": lambda x: x.copy().view(np.recarray),
    "memoryview": lambda x: memoryview(x.copy()),
    "array": lambda x: array.array("f", x.tobytes()),
    "ctypes": lambda x: (ctypes.c_float * N).from_buffer_copy(x),
    "mmap": mapped,
    "dlpack": lambda x: Exporter(x.copy()),
    "old dlpack": lambda x: OldExporter(x.copy()),
}
ONLY_READABLE = {
    "frozen numpy": read_only,
    "bytes": lambda x: memoryview(x.tobytes()).cast("f"),
    "frozen dlpack": lambda x: Exporter(read_only(x)),
}


@pytest.fixture(scope="module")
def negate():
    g = DynamicGraph()
    g.output(g.Neg(g.input(["n"])))
    return ingot.compile(g.model(), threads=1)


@pytest.fixture(scope="module")
def every_type():
    """The model and its feeds, which it gives back."""
    g = Graph()
    g.output(*(g.input(np.array([[0, 1, 3], [2, 0, 1]]).astype(dtype)) for dtype in TYPES))
    g.output(g.input([]), g.input([2, 0]))
    return ingot.compile(g.model(), threads=1), g.feeds


@pytest.mark.parametrize("kind", WRITABLE | ONLY_READABLE)
def test_an_input_is_not_copied(negate, kind):
    x, y = (WRITABLE | ONLY_READABLE)[kind](X), np.empty_like(X)
    _, peak = with_peak(lambda: negate.run({"x0": x}, outputs={"neg0": y}))
    assert np.array_equal(y, -X) and peak < X.nbytes / 4


@pytest.mark.parametrize("kind", WRITABLE)
def test_an_output_is_written_in_place(negate, kind):
    y = WRITABLE[kind](X)
    (result,), peak = with_peak(lambda: negate.run({"x0": X}, outputs={"neg0": y}))
    assert result is y and np.array_equal(values(y), -X) and peak < X.nbytes / 4


@pytest.mark.parametrize("kind", WRITABLE)
def test_the_model_gets_the_very_memory(negate, kind):
    # It can only see the overlap if neither side is a copy.
    x = WRITABLE[kind](X)
    with pytest.raises(ingot.InputError, match="overlaps"):
        negate.run({"x0": x}, outputs={"neg0": x})


def test_outputs_may_touch_but_not_overlap(every_type):
    model, feeds = every_type
    memory = np.zeros(12, np.int32)
    first = memory[:6].reshape(2, 3)
    model.run(feeds, outputs={"x3": first, "x7": memory[6:].view("u4").reshape(2, 3)})
    assert memory.tolist() == [0, 1, 3, 2, 0, 1] * 2
    second = Exporter(memory[5:11].view("u4").reshape(2, 3))
    with pytest.raises(ingot.InputError, match="output 'x3' overlaps output 'x7'"):
        model.run(feeds, outputs={"x3": memoryview(first), "x7": second})


@pytest.mark.parametrize("wrap", [memoryview, Exporter])
@pytest.mark.parametrize("step", [2, -1])
def test_a_strided_input_is_copied(negate, wrap, step):
    x = X[::step]
    y = np.empty(x.shape, x.dtype)
    _, peak = with_peak(lambda: negate.run({"x0": wrap(x)}, outputs={"neg0": y}))
    assert np.array_equal(y, -x) and peak >= x.nbytes


def test_odd_addresses_and_byte_orders(negate):
    unaligned = memoryview(b"\0" + X.tobytes())[1:].cast("f")
    for x in (unaligned, memoryview(X.astype(">f4"))):
        assert np.array_equal(negate.run({"x0": x})[0], -X)
    assert np.array_equal(negate.run({"x0": Exporter(X[:4], byte_offset=8)})[0], -X[2:6])


def test_every_type_through_dlpack(every_type):
    model, feeds = every_type
    outputs = {name: np.zeros_like(x) for name, x in feeds.items()}
    inputs, places = ({k: Exporter(x) for k, x in both.items()} for both in (feeds, outputs))
    model.run(MappingProxyType(inputs), outputs=MappingProxyType(places))
    assert all(outputs[name].tobytes() == x.tobytes() for name, x in feeds.items())


def test_results_export_without_a_copy(every_type):
    model, feeds = every_type
    for result in model.run(feeds)[: len(TYPES)]:
        capsule = result.__dlpack__(max_version=(1, 0))
        tensor = Managed.inside(capsule)
        code = {"i": 0, "u": 1, "f": 2, "b": 6}.get(result.dtype.kind, 4)
        assert (tensor.code, tensor.bits) == (code, 8 * result.itemsize)
        assert tensor.data == result.ctypes.data == np.frombuffer(result, "u1").ctypes.data


def test_a_bfloat16_result_acts_as_any_array(every_type):
    model, feeds = every_type
    result = model.run(feeds)[len(TYPES) - 1]
    assert type(result + result) is np.ndarray and type(result.max()) is ml_dtypes.bfloat16
    assert np.from_dlpack(result.astype("f4")).tolist() == [[0, 1, 3], [2, 0, 1]]
    assert pickle.loads(pickle.dumps(result)).tobytes() == result.tobytes()
    assert model.run(feeds | {"x12": result})[12].tobytes() == result.tobytes()


def test_plain_bytes_are_uint8():
    g = Graph()
    g.output(g.Cast(g.input(np.zeros(3, np.uint8)), to=1))
    model = ingot.compile(g.model(), threads=1)
    with mmap.mmap(-1, 3) as memory:
        memory.write(b"abc")
        for x in (b"abc", bytearray(b"abc"), memory):
            assert model.run({"x0": x})[0].tolist() == [97, 98, 99]


def test_a_value_that_the_graph_gives_twice():
    g = Graph()
    g.output(*[g.Neg(g.input([3]))] * 2)
    model, y = ingot.compile(g.model(), threads=1), np.empty(3, np.float32)
    first, second = model.run(g.feeds)
    assert first is not second and np.array_equal(first, second)
    assert all(result is y for result in model.run(g.feeds, outputs={"neg0": y}))
    assert np.array_equal(y, first)


class Refusing(Exporter):
    def __dlpack__(self, **keywords):
        raise BufferError("use tensor.detach()")


class NoCapsule(Exporter):
    def __dlpack__(self, **keywords):
        return None


@pytest.mark.parametrize(
    ("x", "pattern"),
    [
        (array.array("d", [1]), "must be float32, but is float64"),
        (Exporter(np.ones(2)), "must be float32, but is float64"),
        (Exporter(np.ones(2, "c8")), "array of float32, but is complex64"),
        (Exporter(np.ones(2, "u1"), code=10), "DLPack's type 10"),
        (Exporter(X, lanes=4), "4 lanes"),
        (Exporter(X.reshape(2, -1)), "must have shape"),
        (Exporter(X, device=OPENCL), "neither the CPU nor a CUDA GPU"),
        (Exporter(X, device=CUDA), "is in device memory, but .* runs on the CPU"),
        (Exporter(X, data=None), "data is null"),
        (Exporter(X, major=2), "version of DLPack"),
        (Refusing(X), r"use tensor\.detach"),
        (NoCapsule(X), "no unused DLPack capsule"),
        (bytes(8), r"plain bytes.*np\.frombuffer\(x, 'float32'\)"),
    ],
)
def test_refuses_inputs(negate, x, pattern):
    with pytest.raises(ingot.InputError, match=f"input 'x0' .*{pattern}"):
        negate.run({"x0": x})


@pytest.mark.parametrize(
    ("y", "pattern"),
    [
        (read_only(X), "writable"),
        (memoryview(read_only(X)), "writable"),
        (Exporter(read_only(X)), "read-only"),
        (Exporter(X.copy(), flags=COPIED), "only a copy"),
        (Exporter(X.repeat(2)[::2]), "C order"),
        (Exporter(np.empty(N)), "must be float32, but is float64"),
        (array.array("f", [0]), "must have shape"),
        ([0.0] * 3, "writable"),
        (None, "writable"),
    ],
)
def test_refuses_outputs(negate, y, pattern):
    with pytest.raises(ingot.InputError, match=f"output 'neg0' .*{pattern}"):
        negate.run({"x0": X}, outputs={"neg0": y})


def test_an_exporter_that_refuses_may_still_convert(negate):
    class Spread(Refusing):
        def __array__(self, dtype=None, copy=None):
            return self.source

    assert np.array_equal(negate.run({"x0": Spread(X)})[0], -X)


@pytest.mark.parametrize("wrap", [lambda x: x, memoryview, Exporter, OldExporter])
def test_a_run_keeps_nothing_alive(negate, wrap):
    x, y = X.copy(), X.copy()
    negate.run({"x0": wrap(x)}, outputs={"neg0": wrap(y)})
    with pytest.raises(ingot.InputError):
        negate.run({"x0": wrap(x)}, outputs={"neg0": wrap(y[1:])})
    references = weakref.ref(x), weakref.ref(y), weakref.ref(negate.run({"x0": x})[0])
    del x, y
    gc.collect()
    assert all(reference() is None for reference in references)


def test_plain_arrays_need_no_python_code(negate):
    called, y = [], np.empty_like(X)
    sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code.co_name))
    try:
        negate.run({"x0": X})
        negate.run({"x0": X}, outputs={"neg0": y})
    finally:
        sys.setprofile(None)
    assert called == ["run", "run"]


@pytest.fixture(scope="module")
def table(gpu):
    return ingot.compile(lookup().model(), target=gpu.target)


def test_dlpack_on_a_gpu(gpu, table):
    indices, rows = gpu.to_device(np.array([3, 0])), gpu.empty([2, 3])
    x, y = on_gpu(indices), on_gpu(rows)
    assert table.run({"x0": x}, outputs={"gather0": y})[0] is y
    assert gpu.from_device(rows)[:, 0].tolist() == [9, 0] and x.streams == y.streams == [1]
    assert table.run({"x0": Exporter(np.array([1, 2]))})[0][:, 0].tolist() == [3, 6]

    transposed = Exporter(np.empty((3, 2), "f4").T, data=rows.pointer, device=CUDA)
    for y, pattern in [(transposed, "not dense"), (on_gpu(rows, flags=READ_ONLY), "read-only")]:
        with pytest.raises(ingot.InputError, match=pattern):
            table.run({"x0": x}, outputs={"gather0": y})


def test_a_run_waits_for_the_producers_stream(gpu, table):
    source, indices = gpu.to_device(np.array([3, 0])), gpu.to_device(np.array([1, 1]))
    own, event = c_void_p(), c_void_p()

    class Producer(Exporter):
        def __dlpack__(self, *, stream=None, **keywords):
            gpu.call("cuEventRecord", event, own)
            gpu.call("cuStreamWaitEvent", c_void_p(stream), event, 0)
            return super().__dlpack__(**keywords)

    with gpu.context():
        gpu.call("cuStreamCreate", byref(own), 1)
        gpu.call("cuEventCreate", byref(event), 0)
        addresses = c_uint64(indices.pointer), c_uint64(source.pointer)
        gpu.call("cuMemcpyDtoDAsync_v2", *addresses, c_size_t(16), own)
        x = Producer(np.empty(2, np.int64), data=indices.pointer, device=CUDA)
        (rows,) = table.run({"x0": x})
        gpu.call("cuEventDestroy_v2", event)
        gpu.call("cuStreamDestroy_v2", own)
    assert rows[:, 0].tolist() == [9, 0]


def test_pytorch_tensors(every_type, negate):
    torch = pytest.importorskip("torch")
    model, feeds = every_type
    tensors = dict(zip(feeds, map(torch.from_dlpack, model.run(feeds)), strict=True))
    assert tensors["x12"].dtype == torch.bfloat16 and tensors["x0"].dtype == torch.bool
    outputs = {name: torch.zeros_like(x) for name, x in tensors.items()}
    model.run(tensors, outputs=outputs)
    assert all(outputs[name].tolist() == x.tolist() for name, x in feeds.items())

    x = torch.arange(6.0)
    assert negate.run({"x0": x[1::2]})[0].tolist() == [-1, -3, -5]
    with pytest.raises(ingot.InputError, match="overlaps"):
        negate.run({"x0": x[:3]}, outputs={"neg0": x[2:5]})
    with pytest.raises(ingot.InputError, match="resolve_neg"):
        negate.run({"x0": torch.complex(x, x).conj().imag})
    with pytest.raises(ingot.InputError, match="detach"):
        negate.run({"x0": x.requires_grad_()})
