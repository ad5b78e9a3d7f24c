"""Branches, loops, sequences and optionals that only a run decides."""

import numpy as np
import onnx.parser
import pytest
from onnx import numpy_helper

import ingot
from harness import compare, open_onnxruntime

RNG = np.random.default_rng(0)


def floats(*shape):
    return np.asarray(RNG.normal(0, 1, shape), np.float32)


CONSTANTS = {
    "zero": np.int64(0),
    "one": np.int64(1),
    "two": np.int64(2),
    "seven": np.int64(7),
    "endless": np.int64(2**63 - 1),
    "first": np.int64([0]),
    "second": np.int64([1]),
    "last": np.int64([-1]),
    "yes": np.bool_(True),
    "half": np.float32(0.5),
    "limit": np.float32(40),
    "W": floats(5, 5) / 2,
    "table": floats(9, 5),
    "head": floats(5, 9),
    "filters": floats(8, 8, 3, 3) / 8,
}


def parse(signature, nodes, opset=18):
    """A model in ONNX's text syntax, whose nodes may use CONSTANTS."""
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : {opset}]> g {signature} {{ {nodes} }}'
    )
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(x), name) for name, x in CONSTANTS.items()
    )
    return model


def feed(model, values):
    return {i.name: np.asarray(x) for i, x in zip(model.graph.input, values, strict=True)}


# Each has a model, and the inputs of several runs of one instance.
CASES = {}


def case(name, signature, nodes, *runs, opset=18):
    CASES[name] = parse(signature, nodes, opset), runs


case(
    "branches on data",
    "(bool c, float[n,5] x) => (y, z)",
    """r = Relu(x)
    y, a = If(c) <then_branch = t () => (p, q) { t = Transpose(W)  p = MatMul(r, t)  q = Neg(x) },
                  else_branch = e () => (u, v) { u = Identity(x)  v = Identity(r) }>
    z = Concat<axis = 1>(a, x)""",
    (True, floats(3, 5)),
    (False, floats(2, 5)),
    (True, floats(0, 5)),
)
case(
    "branches of different extents",
    "(bool c, float[n,5] x) => (y, z)",
    """y = If(c) <then_branch = t () => (p) { p = Concat<axis = 0>(x, table) },
                  else_branch = e () => (q) { q = Slice(x, second, last, first) }>
    z = MatMul(y, W)""",
    (True, floats(3, 5)),
    (False, floats(40, 5)),
    (False, floats(1, 5)),
)
case(
    "a test of shapes guards a branch",
    "(float[n,m] x) => (y)",
    """s = Shape<start = 1>(x)
    c = Equal(s, second)
    y = If(c) <then_branch = t () => (p) { p = Squeeze(x, second) },
               else_branch = e () => (q) {
                 h = MatMul(x, W)  q = ReduceMax<keepdims = 0>(h, second) }>""",
    (floats(3, 1),),
    (floats(2, 5),),
)
case(
    "a counted loop",
    "(int64 n, float[b,5] x, float[b,5] bias) => (y, same, rows, turns)",
    """y, same, rows, turns = Loop(n, yes, x, bias) <body = b (int64 i, bool go, float[b,5] h,
        float[b,5] k) => (on, next, kept, row, turn) {
      on = Identity(go)  m = MatMul(h, W)  s = Add(m, k)  next = Tanh(s)  kept = Identity(k)
      row = Mul(next, x)  turn = Identity(i) }>""",
    (7, floats(3, 5), floats(3, 5)),
    (1, floats(1, 5), floats(1, 5)),
    (40, floats(2, 5), floats(2, 5)),
)
case(
    "states that trade places",
    "(float[3] x, float[3] y) => (p, q)",
    """p, q = Loop(seven, "", x, y) <body = b (int64 i, bool go, float[3] a, float[3] b)
        => (on, c, d) { on = Identity(go)  c = Identity(b)  d = Sub(a, b) }>""",
    (floats(3), floats(3)),
)
case(
    "a loop with a condition",
    "(float[3] x, int64 most) => (y, rows)",
    """y, rows = Loop(most, yes, x) <body = b (int64 i, bool go, float[3] h) => (on, next, row) {
      a = Abs(h)  next = Add(a, half)  top = ReduceMax<keepdims = 0>(next)  on = Less(top, limit)
      row = Neg(next) }>""",
    (floats(3), 2**63 - 1),
    (floats(3), 5),
    (floats(3) + 100, 5),
)
case(
    "greedy decoding",
    "(int64[n] prompt, int64 most, int64 stop) => (tokens, cache)",
    """rows = Gather(table, prompt)
    keys = Transpose(rows)
    tokens, cache = Loop(most, yes, prompt, keys) <body = b (int64 i, bool go, int64[?] sofar,
        float[5,?] past) => (on, more, present) {
      token = Gather(sofar, last)  e = Gather(table, token)  q = MatMul(e, W)  k = Transpose(q)
      present = Concat<axis = 1>(past, k)  s = MatMul(e, present)  p = Softmax(s)
      v = Transpose(present)  o = MatMul(p, v)  logits = MatMul(o, head)
      best = ArgMax<axis = 1, keepdims = 0>(logits)  more = Concat<axis = 0>(sofar, best)
      scalar = Squeeze(best)  ends = Equal(scalar, stop)  on = Not(ends) }>""",
    ([3, 1, 4], 30, -1),
    ([2], 0, -1),
    *[([5, 8], 11, stop) for stop in range(9)],
)
case(
    "extents that double and that follow the turn",
    "(float[n] x, int64 count) => (y, sums)",
    """y, sums = Loop(count, "", x) <body = b (int64 i, bool go, float[?] h) => (on, next, sum) {
      on = Identity(go)  g = Sin(h)  next = Concat<axis = 0>(g, h)
      j = Add(i, second)  part = Slice(next, first, j)  sum = ReduceSum<keepdims = 0>(part) }>""",
    (floats(3), 5),
    (floats(1), 8),
)
case(
    "nested",
    "(float[2,5] x, int64 n) => (y, all)",
    """y, all = Loop(n, "", x) <body = outer (int64 i, bool go, float[2,5] h) => (on, next, row) {
      on = Identity(go)
      next = Loop(i, "", h) <body = inner (int64 j, bool go2, float[2,5] k) => (on2, after) {
        on2 = Identity(go2)  sum = ReduceSum<keepdims = 0>(k)  big = Greater(sum, half)
        after = If(big) <then_branch = t () => (p) { p = MatMul(k, W) },
                         else_branch = e () => (q) { a = Abs(x)  q = Add(k, a) }> }>
      row = ReduceMin(next, first) }>""",
    (floats(2, 5), 5),
    (floats(2, 5), 2),
)
case(
    "convolutions in a loop",
    "(float[1,8,6,7] x) => (y)",
    """y = Loop(seven, "", x) <body = b (int64 i, bool go, float[1,8,6,7] h) => (on, next) {
      on = Identity(go)  w = Mul(filters, half)  c = Conv<pads = [1,1,1,1]>(h, w)
      r = Relu(c)  next = Add(r, x) }>""",
    (floats(1, 8, 6, 7),),
)
case(
    "scan axes and directions",
    "(float[3] start, float[3,t] x, float[t,3] y) => (total, p, q)",
    """total, p, q = Scan(start, x, y) <num_scan_inputs = 2, scan_input_axes = [-1, 0],
        scan_input_directions = [0, 1], scan_output_axes = [1, 0], scan_output_directions = [1, 0],
        body = b (float[3] s, float[3] a, float[3] b) => (next, u, v) {
      m = Mul(a, b)  next = Add(s, m)  u = Identity(next)  v = Identity(b) }>""",
    (floats(3), floats(3, 6), floats(6, 3)),
    (floats(3), floats(3, 1), floats(1, 3)),
)
case(
    "a scan over a constant",
    "(float[5] start) => (total)",
    """total = Scan(start, table) <num_scan_inputs = 1, body = b (float[5] s, float[5] row)
        => (next) { m = Mul(s, half)  next = Add(m, row) }>""",
    (floats(5),),
)
case(
    "a scan of opset 8",
    "(int64[b] lengths, float[b,2] start, float[b,4,2] x) => (total, sums)",
    """total, sums = Scan(lengths, start, x) <num_scan_inputs = 1, directions = [1],
        body = b (float[2] s, float[2] a) => (next, out) { next = Add(s, a)  out = Neg(next) }>""",
    ([4, 1, 3], floats(3, 2), floats(3, 4, 2)),
    opset=8,
)
case(
    "a list that a loop appends to",
    "(float[2,5] x, int64 n, int64 at) => (stack, joined, picked, length)",
    """none = SequenceEmpty()
    y, list = Loop(n, yes, x, none) <body = b (int64 i, bool go, float[2,5] h, seq(float[2,5]) s)
        => (on, next, more) {
      on = Identity(go)  next = MatMul(h, W)  more = SequenceInsert(s, next) }>
    stack = ConcatFromSequence<axis = 1, new_axis = 1>(list)
    joined = ConcatFromSequence<axis = -1>(list)
    picked = SequenceAt(list, at)
    length = SequenceLength(list)""",
    (floats(2, 5), 9, -2),
    (floats(2, 5), 1, 0),
)
case(
    "a list of elements that differ",
    "(float[2,m] x, int64 n, int64 at) => (joined, picked, edited)",
    """none = SequenceEmpty()
    list = Loop(n, yes, none) <body = b (int64 i, bool go, seq(float) s) => (on, more) {
      on = Identity(go)  j = Add(i, second)  part = Slice(x, first, j, second)
      more = SequenceInsert(s, part) }>
    joined = ConcatFromSequence<axis = 1>(list)
    picked = SequenceAt(list, at)
    longer = SequenceInsert(list, x, at)
    shorter = SequenceErase(longer, zero)
    final = SequenceAt(shorter, one)
    rest = ConcatFromSequence<axis = 1>(shorter)
    edited = Concat<axis = 1>(final, rest)""",
    (floats(2, 4), 6, 2),
    (floats(2, 3), 2, -1),
)
case(
    "positions that depend on data",
    "(float[3] x, float[3] y, int64 at) => (all, picked)",
    """z = Add(x, y)
    list = SequenceConstruct(x, y, z)
    picked = SequenceAt(list, at)
    minus = Neg(picked)
    fewer = SequenceErase(list, at)
    more = SequenceInsert(fewer, minus, one)
    most = SequenceInsert(more, z, at)
    all = ConcatFromSequence<axis = 0, new_axis = 1>(most)""",
    *[(floats(3), floats(3), at) for at in (0, 2, -3)],
)
case(
    "splits of a dynamic axis",
    "(float[2,n] x, int64[k] sizes) => (columns, pairs, piece)",
    """single = SplitToSequence<axis = 1, keepdims = 0>(x)
    columns = ConcatFromSequence<axis = 0, new_axis = 1>(single)
    double = SplitToSequence<axis = 1>(x, two)
    mapped = SequenceMap(double, half) <body = b (float[2,?] p, float s) => (float[2,?] q) {
      e = Mul(p, s)  q = Softmax(e) }>
    pairs = ConcatFromSequence<axis = 1>(mapped)
    sized = SplitToSequence<axis = 1>(x, sizes)
    piece = SequenceAt(sized, one)""",
    (floats(2, 7), [1, 4, 2]),
    (floats(2, 2), [1, 1]),
)
case(
    "an optional and a list from a branch",
    "(bool c, float[3] x) => (y, has, all)",
    """maybe, list = If(c) <
      then_branch = t () => (p, s) { n = Neg(x)  p = Optional(n)  s = SequenceConstruct(x, n) },
      else_branch = e () => (q, r) { q = Optional<type = float[3]>()  r = SequenceConstruct(x) }>
    has = OptionalHasElement(maybe)
    y = If(has) <then_branch = t2 () => (u) { u = OptionalGetElement(maybe) },
                 else_branch = e2 () => (v) { v = Abs(x) }>
    all = ConcatFromSequence<axis = 0>(list)""",
    (True, floats(3)),
    (False, floats(3)),
)


@pytest.fixture(params=["host-O2", "host-O0", "gpu-O2", "gpu-O0"])
def options(request, full):
    device, level = request.param.split("-O")
    if device == "gpu" and level == "0" and not full:
        pytest.skip("needs --full")
    target = request.getfixturevalue("gpu").target if device == "gpu" else "host"
    return {"target": target, "opt_level": int(level)}


@pytest.mark.parametrize("name", CASES)
def test_matches_onnxruntime(name, options):
    model, runs = CASES[name]
    compiled, oracle = ingot.compile(model, **options), open_onnxruntime(model)
    # Three times, since a GPU captures a graph in the second run, if it can.
    for values in runs * (3 if len(runs) == 1 else 1):
        compare(compiled.run(feed(model, values)), oracle.run(None, feed(model, values)))


@pytest.mark.parametrize("count", [0, -3])
def test_no_turns_keep_the_shape_of_a_slice(count):
    model, _ = CASES["a counted loop"]
    x = floats(3, 5)
    got = ingot.compile(model).run(feed(model, (count, x, -x)))
    compare(got, [x, -x, floats(0, 3, 5), np.zeros(0, np.int64)])


def test_a_branch_checks_its_shapes_only_when_taken():
    model, _ = CASES["a test of shapes guards a branch"]
    compiled = ingot.compile(model)
    with pytest.raises(ingot.RunError, match=r"axis 1 \(m\) must be equal to 5.*MatMul.*m is 4"):
        compiled.run({"x": floats(2, 4)})
    x = floats(2, 1)
    compare(compiled.run({"x": x}), [x[:, 0]])


def test_an_invalid_branch_fails_only_when_taken():
    model = parse(
        "(bool c, float[2,3] x) => (y)",
        """y = If(c) <then_branch = t () => (p) { p = MatMul(x, W) },
                      else_branch = e () => (q) { q = Neg(x) }>""",
    )
    with pytest.warns(match="a run will fail if it gets to .*cannot multiply"):
        compiled = ingot.compile(model)
    x = floats(2, 3)
    with pytest.raises(ingot.RunError, match="cannot multiply"):
        compiled.run(feed(model, (True, x)))
    compare(compiled.run(feed(model, (False, x))), [-x])


def test_a_failure_ends_an_endless_loop(options):
    model = parse(
        "(float[5] x) => (y)",
        """y = Loop("", yes, x) <body = b (int64 i, bool go, float[5] h) => (on, next) {
          on = Identity(go)  row = Gather(table, i)  next = Add(h, row) }>""",
    )
    with pytest.raises(ingot.RunError, match=r"Gather.*an index is outside \[-9, 8\]"):
        ingot.compile(model, **options).run({"x": floats(5)})


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("a list of elements that differ", (floats(2, 4), 2, 5)),
        ("a list of elements that differ", (floats(2, 4), 2, -3)),
        ("positions that depend on data", (floats(3), floats(3), 3)),
        ("splits of a dynamic axis", (floats(2, 7), [1, 4])),
        ("splits of a dynamic axis", (floats(2, 7), [8, -1])),
    ],
)
def test_bad_positions_and_sizes_fail_the_run(name, values):
    model, _ = CASES[name]
    with pytest.raises(ingot.RunError, match=r"node '\w*Sequence"):
        ingot.compile(model, opt_level=0).run(feed(model, values))


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        (
            """y = If(c) <then_branch = t () => (p) { p = Unsqueeze(x, first) },
                          else_branch = e () => (q) { q = Neg(x) }>""",
            r"output 0 is float32\[1, 3\] in one branch and float32\[3\] in the other",
        ),
        (
            """y = Loop(seven, c, x) <body = b (i, go, h) => (on, next) {
              on = Identity(go)  next = Unsqueeze(h, first) }>""",
            r"carried value 0 starts as float32\[3\] and becomes float32\[1, 3\]",
        ),
    ],
)
def test_ranks_that_a_run_decides_are_refused(nodes, message):
    with pytest.raises(ingot.CompileError, match=message):
        ingot.compile(parse("(bool c, float[3] x) => (y)", nodes))


def test_a_long_loop_that_needs_it_is_unrolled():
    model = parse(
        "(float[3] x) => (y)",
        """y = Loop(seven, yes, x) <body = b (i, go, h) => (on, next) {
          on = Identity(go)  next = Unsqueeze(h, first) }>""",
    )
    x = floats(3)
    compare(ingot.compile(model).run({"x": x}), [x.reshape([1] * 7 + [3])])


def test_the_report_names_the_control_flow():
    model, _ = CASES["nested"]
    compiled = ingot.compile(model)
    kinds = [step["kind"] for step in compiled.report["host_steps"]]
    assert kinds == ["bind", "loop", "loop", "bind", "branch"]
    assert [kernel["kind"] for kernel in compiled.report["kernels"]].count("matmul") == 1


@pytest.mark.parametrize("name", ["convolutions in a loop", "branches on data"])
def test_narrow_products_in_bodies(name, gpu):
    model, runs = CASES[name]
    feeds = feed(model, runs[0])
    for target in ("host", gpu.target):
        got = ingot.compile(model, target=target, precision="f16").run(feeds)
        compare(got, open_onnxruntime(model).run(None, feeds), tolerance=5e-3)
