"""Quantised models, as ONNX Runtime's quantiser writes them, and their ops one by one."""

import copy
import logging

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

import ingot
from dynamic import DynamicGraph
from harness import Graph, compare, relative_error, run_onnxruntime

U8, S8 = QuantType.QUInt8, QuantType.QInt8


@pytest.fixture(params=["O0", "O2", "gpu"])
def options(request):
    if request.param == "gpu":
        return {"target": request.getfixturevalue("gpu").target}
    return {"opt_level": int(request.param[1])}


def model_of(g, *types):
    """For ONNX Runtime's own ops, whose types ONNX cannot infer."""
    outputs, g.outputs, nodes, g.nodes = g.outputs, [], g.nodes, []
    model = g.model()
    model.graph.node.extend(nodes)
    model.graph.output.extend(
        helper.make_tensor_value_info(name, kind, None)
        for name, kind in zip(outputs, types, strict=True)
    )
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model


def contrib(g, op, *inputs, **attributes):
    return g.node(op, *inputs, domain="com.microsoft", **attributes)


def integers(g, shape, dtype):
    limits = ml_dtypes.iinfo(dtype)
    return np.asarray(g.rng.integers(limits.min, limits.max + 1, shape)).astype(dtype)


def scales(g, shape, around=0.02):
    return np.asarray(g.rng.uniform(around / 2, around * 2, shape), np.float32)


def reference(model, feeds):
    """ONNX Runtime's products of bytes saturate on some processors."""
    return ReferenceEvaluator(model).run(None, feeds)


def size_of(compiled, folder):
    compiled.save(folder / "model.so")
    return (folder / "model.so").stat().st_size


def products_of(compiled):
    kinds = ("matmul", "conv", "depthwise", "winograd")
    return [kernel["problem"] for kernel in compiled.report["kernels"] if kernel["kind"] in kinds]


def test_matmul_integer_is_exact(options):
    g = Graph()
    for left, right in (np.uint8, np.int8), (np.int8, np.uint8):
        x, w = g.input(integers(g, [2, 5, 37], left)), integers(g, [37, 19], right)
        g.output(g.MatMulInteger(x, w))
        g.output(g.MatMulInteger(x, w, g.input(integers(g, [], left)), integers(g, [19], right)))
    y = g.input(integers(g, [2, 37, 3], np.uint8))
    g.output(g.MatMulInteger(x, y, np.int8(-7), np.uint8(200)))
    g.output(g.MatMulInteger(x, integers(g, [37], np.int8), np.int8(5)))
    compare(ingot.compile(g.model(), **options).run(g.feeds), reference(g.model(), g.feeds))


def test_conv_integer_is_exact(options):
    g = Graph()
    x, zero = g.input(integers(g, [2, 6, 7, 9], np.uint8)), g.input(np.array(77, np.uint8))
    for shape, group in ([5, 6, 3, 3], 1), ([6, 1, 3, 3], 6), ([4, 3, 1, 3], 2):
        w = integers(g, shape, np.uint8)
        window = {"group": group, "pads": [1, 2, 0, 1], "strides": [2, 1]}
        g.output(g.ConvInteger(x, w, np.uint8(3), np.uint8(140), **window))
        g.output(g.ConvInteger(x, w, zero, np.uint8(128), **window))
    compare(ingot.compile(g.model(), **options).run(g.feeds), run_onnxruntime(g.model(), g.feeds))


def test_qlinear_products_are_exact(options):
    g = Graph()
    x = [g.input(integers(g, [1, 8, 6, 7], np.uint8)), 0.03, np.uint8(99)]
    for shape, group in ([11, 8, 3, 3], 1), ([8, 1, 3, 3], 8), ([9, 8, 1, 1], 1):
        w = [integers(g, shape, np.int8) // 2, scales(g, shape[0]), np.zeros(shape[0], np.int8)]
        bias = integers(g, shape[0], np.int8).astype(np.int32)
        pads = [shape[2] // 2] * 4
        g.output(g.QLinearConv(*x, *w, 0.2, np.uint8(120), bias, group=group, pads=pads))
    w = [integers(g, [7, 13], np.int8) // 2, scales(g, 13), np.zeros(13, np.int8)]
    g.output(g.QLinearMatMul(*x, *w, 0.1, np.uint8(131)))
    compare(ingot.compile(g.model(), **options).run(g.feeds), run_onnxruntime(g.model(), g.feeds))


def test_conversions(options):
    g = Graph(opset=25)
    x = g.input(np.arange(-105, 105, dtype=np.float32).reshape(3, 7, 10) * 1.25)
    for dtype in np.int8, np.uint8, np.int16, np.uint16, ml_dtypes.int4, ml_dtypes.uint4:
        for shape, attributes in ([], {}), ([7], {}), ([3, 7, 3], {"axis": 2, "block_size": 4}):
            scale = np.asarray(g.rng.choice([0.5, 2.5], shape), np.float32)
            zero = g.constant(integers(g, shape, dtype))
            q = g.QuantizeLinear(x, scale, zero, **attributes)
            g.output(g.DequantizeLinear(q, scale, zero, **attributes))
    g.output(g.DequantizeLinear(integers(g, [9, 130], ml_dtypes.int2), 0.5))
    g.output(*g.DynamicQuantizeLinear(x, results=3))
    compare(ingot.compile(g.model(), **options).run(g.feeds), reference(g.model(), g.feeds))


@pytest.mark.parametrize(("dtype", "wide"), [("int4", "int8"), ("uint4", "uint8")])
def test_a_zero_point_keeps_its_type_through_other_ops(dtype, wide):
    g = Graph(opset=21)
    values = np.arange(-40, 40, dtype=np.float32).reshape(20, 4)
    x, ones = g.input(values), np.ones(4, np.float32)
    zero = g.constant(np.ones([2, 2], getattr(ml_dtypes, dtype)))
    flat = g.Identity(g.Reshape(g.Transpose(zero), [4]))
    fill = onnx.numpy_helper.from_array(np.ones(1, getattr(ml_dtypes, dtype)))
    cases = [
        (flat, dtype),
        (g.ConstantOfShape([4], value=fill), dtype),
        (g.QuantizeLinear(ones * 0, ones, flat, axis=0), dtype),
        (g.Cast(flat, to=getattr(TensorProto, wide.upper())), wide),
    ]
    want = []
    for zero, kind in cases:
        g.output(g.DequantizeLinear(g.QuantizeLinear(x, ones, zero), ones, zero))
        limits = ml_dtypes.iinfo(kind)
        want.append(np.clip(values + 1, limits.min, limits.max) - 1)
    compare(ingot.compile(g.model()).run(g.feeds), want)


def test_a_packed_type_is_never_lost():
    zero = np.zeros([], ml_dtypes.int4)
    g = Graph(opset=21)
    g.output(g.DequantizeLinear(g.CastLike(g.input([4]), zero), 1.0))
    with pytest.raises(ingot.Error, match="cannot cast to a 4- or 2-bit type"):
        ingot.compile(g.model())

    g = Graph(opset=21)
    node = helper.make_node("Identity", [g.constant(zero)], ["z"])
    branch = helper.make_graph([node], "branch", [], [onnx.ValueInfoProto(name="z")])
    chosen = g.If(g.input(np.array(True)), then_branch=branch, else_branch=branch)
    g.output(g.DequantizeLinear(g.QuantizeLinear(g.input([4]), 1.0, chosen), 1.0, chosen))
    with pytest.raises(ingot.Error, match="cannot return 'z', which has a 4- or 2-bit type"):
        ingot.compile(g.model())


def test_the_range_of_a_long_tensor():
    g = DynamicGraph()
    for shape in [37, 203], [3, 30011], ["rows", "columns"]:
        g.output(*g.DynamicQuantizeLinear(g.input(shape), results=3)[1:])
    compiled = ingot.compile(g.model())
    for columns in 1, 63, 64, 191:
        feeds = g.feeds_at(rows=40, columns=columns)
        for x in feeds.values():
            x.flat[-1] = 9
        compare(compiled.run(feeds), run_onnxruntime(g.model(), feeds))


def test_packed_outputs_are_refused():
    g = Graph(opset=21)
    g.output(g.QuantizeLinear(g.input([4]), 1.0, np.zeros([], ml_dtypes.int4)))
    with pytest.raises(ingot.Error, match="int4, which is supported only inside a model"):
        ingot.compile(g.model())


def test_a_scale_must_fit_its_axis():
    g = Graph()
    g.output(g.DequantizeLinear(g.input(np.zeros([2, 3], np.int8)), [1.0, 2.0]))
    with pytest.raises(ingot.Error, match="one for each position along axis 1"):
        ingot.compile(g.model())


def network():
    g = DynamicGraph(opset=21)

    def conv(x, outputs, inputs, window, **attributes):
        w = g.weight([outputs, inputs, window, window], (inputs * window**2) ** -0.5)
        return g.Conv(x, w, g.weight([outputs], 0.2), pads=[window // 2] * 4, **attributes)

    x = conv(g.input(["batch", 3, 14, "width"]), 16, 3, 3)
    x = g.MaxPool(g.Relu(x), kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
    y = g.LeakyRelu(conv(x, 16, 1, 3, group=16))
    x = g.Relu(g.Add(conv(y, 16, 16, 3), x))
    x = g.Concat(g.Mul(x, g.Sigmoid(x)), conv(x, 8, 16, 1), axis=1)
    x = g.AveragePool(x, kernel_shape=[2, 2], pads=[0, 1, 0, 0])
    x = g.Flatten(g.GlobalAveragePool(x))
    g.output(g.Gemm(x, g.weight([70, 24]), g.weight([70]), transB=1))
    return g, [{"batch": 3, "width": 11}, {"batch": 2, "width": 18}]


def encoder():
    g = DynamicGraph(opset=21)
    ids = g.input(["batch", "length"], lambda shape: g.rng.integers(0, 90, shape))
    x = g.Gather(g.weight([90, 48]), ids)

    def linear(x):
        return g.Add(g.MatMul(x, g.weight([48, 48], 48**-0.5)), g.weight([48], 0.1))

    q, k, v = (
        g.Transpose(g.Reshape(linear(x), [0, 0, 3, 16]), perm=order)
        for order in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
    )
    y = g.MatMul(g.Softmax(g.Mul(g.MatMul(q, k), 0.25)), v)
    y = linear(g.Reshape(g.Transpose(y, perm=[0, 2, 1, 3]), [0, 0, 48]))
    g.output(g.LayerNormalization(g.Add(x, y), g.weight([48]), g.weight([48])))
    return g, [{"batch": 2, "length": 9}, {"batch": 1, "length": 21}]


def quantize(folder, model, samples, form, **settings):
    class Reader:
        def __init__(self):
            self.feeds = iter(samples)

        def get_next(self):
            return next(self.feeds, None)

    source, path = folder / "float.onnx", folder / "quantized.onnx"
    onnx.save(model, source)
    logging.disable(logging.WARNING)
    try:
        if form is None:
            quantization.quantize_dynamic(source, path, **settings)
        else:
            quantization.quantize_static(source, path, Reader(), quant_format=form, **settings)
    finally:
        logging.disable(logging.NOTSET)
    return onnx.load(path)


SCHEMES = {
    "qdq": {"form": QuantFormat.QDQ, "activation_type": U8, "per_channel": True},
    "qlinear": {"form": QuantFormat.QOperator, "activation_type": U8, "per_channel": True},
    "dynamic": {"form": None, "weight_type": U8},
    "qdq-signed": {"form": QuantFormat.QDQ, "activation_type": S8},
    "qdq-unsigned": {"form": QuantFormat.QDQ, "activation_type": U8, "weight_type": U8},
    "qdq-16": {"form": QuantFormat.QDQ, "activation_type": QuantType.QUInt16},
    "qdq-4": {"form": QuantFormat.QDQ, "activation_type": U8, "weight_type": QuantType.QInt4},
    "qlinear-signed": {"form": QuantFormat.QOperator, "activation_type": S8},
    "dynamic-channels": {"form": None, "per_channel": True, "weight_type": U8},
}


def with_unsigned_bytes(model):
    """The same function. Without VNNI, ONNX Runtime's products with signed bytes saturate."""
    model = copy.deepcopy(model)
    del model.graph.value_info[:]
    for tensor in model.graph.initializer:
        if tensor.data_type == TensorProto.INT8:
            shifted = onnx.numpy_helper.to_array(tensor).astype(np.int16) + 128
            tensor.CopyFrom(
                onnx.numpy_helper.from_array(np.asarray(shifted, np.uint8), tensor.name)
            )
    return model


def check_quantized(folder, make, scheme, dynamic=False, **options):
    """Ingot may be 10% further from the float model than ONNX Runtime is."""
    g, shapes = make()
    samples = [g.feeds_at(**extents) for extents in shapes]
    model = quantize(folder, g.model(), samples, **SCHEMES[scheme])
    compiled = ingot.compile(model, dims={} if dynamic else shapes[0], **options)
    unsigned = with_unsigned_bytes(model)
    for feeds in samples if dynamic else samples[:1]:
        [want], [theirs] = run_onnxruntime(g.model(), feeds), run_onnxruntime(unsigned, feeds)
        [got] = compiled.run(feeds)
        assert relative_error(got, want) <= 1.1 * relative_error(theirs, want)
        assert relative_error(got, theirs) <= relative_error(theirs, want)
    return compiled


@pytest.mark.parametrize("make", [network, encoder])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_model(tmp_path, make, scheme, full):
    if not full and list(SCHEMES).index(scheme) > 2:
        pytest.skip("needs --full")
    report = check_quantized(tmp_path, make, scheme).report
    assert [kernel["name"] for kernel in report["kernels"] if kernel["fallback"]] == []


@pytest.mark.parametrize(("make", "scheme"), [(network, "qdq"), (encoder, "dynamic")])
def test_dynamic_shapes(tmp_path, make, scheme, options):
    compiled = check_quantized(tmp_path, make, scheme, dynamic=True, **options)
    if options.get("opt_level") != 0:
        products = products_of(compiled)
        # The encoder's first three are merged.
        assert len(products) == (5 if make is network else 2)
        assert all(problem.endswith("to i32") for problem in products)


def test_qlinear_where_and_channels_last():
    g = Graph()
    x, y = ([g.input(integers(g, [2, 5, 6, 3], np.uint8)), s, np.uint8(9)] for s in (0.013, 0.029))
    condition, result = g.input(g.random([6, 1]) > 0), [0.031, np.uint8(4)]
    g.output(contrib(g, "QLinearWhere", condition, *x, *y, *result))
    g.output(contrib(g, "QLinearGlobalAveragePool", *x, *result, channels_last=1))
    g.output(contrib(g, "QLinearAveragePool", *x, *result, kernel_shape=[2, 3], channels_last=1))
    model = model_of(g, *[TensorProto.UINT8] * 3)
    compare(ingot.compile(model).run(g.feeds), run_onnxruntime(model, g.feeds))


def test_products_to_float(options):
    g = Graph()
    w, scale, zero = integers(g, [33, 10], np.uint8), scales(g, 10), integers(g, 10, np.uint8)
    x, bias = g.input(integers(g, [2, 3, 33], np.uint8)), g.weight([10])
    g.output(contrib(g, "DynamicQuantizeMatMul", g.input([2, 3, 33]), w, scale, zero, bias))
    g.output(contrib(g, "MatMulIntegerToFloat", x, w, 0.1, scale, np.uint8(7), zero, bias))
    model = model_of(g, *[TensorProto.FLOAT] * 2)
    compare(ingot.compile(model, **options).run(g.feeds), run_onnxruntime(model, g.feeds))


def test_qattention(options):
    g = Graph()
    x, w = g.input(integers(g, [2, 5, 16], np.uint8)), integers(g, [16, 48], np.uint8)
    operands = [g.weight([48]), 0.01, scales(g, 48, 0.003), g.input(np.array([5, 3], np.int32))]
    zeros = [np.uint8(120), integers(g, 48, np.uint8)]
    g.output(contrib(g, "QAttention", x, w, *operands, *zeros, num_heads=2))
    model = model_of(g, TensorProto.FLOAT)
    compare(ingot.compile(model, **options).run(g.feeds), run_onnxruntime(model, g.feeds))


def matmul_nbits(g, x, depth, width, bits, zero=None, bias=None):
    blocks = -(-depth // 32)
    zeros = {
        None: None,
        "packed": integers(g, [width, -(-blocks * bits // 8)], np.uint8),
        "float": scales(g, [width, blocks], 5),
    }
    operands = [integers(g, [width, blocks, 4 * bits], np.uint8), scales(g, [width, blocks])]
    sizes = {"K": depth, "N": width, "bits": bits, "block_size": 32}
    return contrib(g, "MatMulNBits", x, *operands, zeros[zero], None, bias, **sizes)


def test_matmul_nbits(options):
    g = DynamicGraph()
    for depth, bits, zero in (64, 4, None), (80, 4, "packed"), (96, 4, "float"), (64, 8, "packed"):
        x = g.input(["rows", depth])
        g.output(matmul_nbits(g, x, depth, 21, bits, zero, g.weight([21])))
    model = model_of(g, *[TensorProto.FLOAT] * 4)
    compiled = ingot.compile(model, **options)
    for feeds in g.feeds_at(rows=1), g.feeds_at(rows=11):
        compare(compiled.run(feeds), run_onnxruntime(model, feeds))


def test_gather_block_quantized(options):
    g = Graph(opset=21)
    ids, scale = g.input(np.array([[3, 0, -1], [20, 7, 7]])), scales(g, [21, 4])
    for dtype in ml_dtypes.int4, ml_dtypes.uint4:
        for zero in None, integers(g, [21, 4], dtype):
            table = integers(g, [21, 64], dtype)
            g.output(contrib(g, "GatherBlockQuantized", table, ids, scale, zero, block_size=16))
    for bits in 4, 8:
        table = integers(g, [21, 8 * bits], np.uint8)
        g.output(contrib(g, "GatherBlockQuantized", table, ids, scale, block_size=16, bits=bits))
    model = model_of(g, *[TensorProto.FLOAT] * 6)
    compare(ingot.compile(model, **options).run(g.feeds), run_onnxruntime(model, g.feeds))


@pytest.mark.parametrize("opt_level", [0, 2])
def test_weights_stay_narrow(tmp_path, opt_level):
    g = Graph(opset=21)
    blocked = {"axis": 1, "block_size": 128}
    table = integers(g, [2048, 512], ml_dtypes.int4)
    x = g.Gather(g.DequantizeLinear(table, scales(g, [2048, 4]), **blocked), g.input(np.arange(3)))
    w = g.DequantizeLinear(integers(g, [1024, 512], np.uint8), scales(g, 1024), axis=0)
    x = matmul_nbits(g, g.Gemm(x, w, transB=1), 1024, 1024, 4)
    w = g.DequantizeLinear(integers(g, [64, 1024, 3, 3], np.int8), 0.01)
    g.output(g.Conv(g.Reshape(x, [1, 1024, 3, 1]), w, pads=[1, 1, 1, 1]))
    model = model_of(g, TensorProto.FLOAT)
    compiled = ingot.compile(model, opt_level=opt_level)
    compare(compiled.run(g.feeds), run_onnxruntime(model, g.feeds))
    assert size_of(compiled, tmp_path) < model.ByteSize() + 300_000
    if opt_level:
        assert compiled.report["arena_bytes"] < 300_000


def test_narrow_weights_with_precision(gpu):
    g = Graph()
    g.output(matmul_nbits(g, g.input([5, 64]), 64, 40, 4))
    model = model_of(g, TensorProto.FLOAT)
    for target in "host", gpu.target:
        compiled = ingot.compile(model, precision="f16", target=target)
        compare(compiled.run(g.feeds), run_onnxruntime(model, g.feeds), tolerance=1e-2)
        assert len(products_of(compiled)) == 1
