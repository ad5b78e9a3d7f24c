"""Checks each expansion of a `math` op against the bound in ulp that docs/accuracy.md states.

The models are MLIR, since ONNX lacks many of the functions.
"""

import functools
import itertools
import math
import platform
import re
import subprocess

import ml_dtypes
import mpmath
import numpy as np
import pytest

import ingot
from gpu import BUILD, ptxas
from harness import ROOT

WIDE = np.longdouble
FLOATS = {"f32": np.float32, "f64": np.float64, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
TYPES = {np.dtype(t): name for name, t in {**FLOATS, "i8": np.int8, "i32": np.int32}.items()}
# Without a fused multiply-add, the code differs.
TARGETS = ["host", *(["x86-64-v2"] if platform.machine() == "x86_64" else []), "gpu"]
SPECIAL = [0.0, 0.5, 1.0, 2.0, 3.0, 2.5, math.inf, math.nan]

pytestmark = pytest.mark.skipif(np.finfo(WIDE).nmant <= 52, reason="needs a wide long double")


def by_mpmath(name):
    def one(x):
        if not 0 < abs(x) < 30:
            return WIDE(getattr(math, name)(x))
        with mpmath.workprec(80):
            return WIDE(str(getattr(mpmath, name)(float(x))))

    return np.vectorize(functools.cache(one), otypes=[WIDE])


def signed(function):
    return lambda x: np.copysign(function(np.abs(x)), x)


EXACT = {
    **{name: getattr(np, name) for name in ["exp", "exp2", "expm1", "log", "log2", "log10"]},
    **{name: getattr(np, name) for name in ["log1p", "sin", "cos", "tan", "sinh", "cosh", "tanh"]},
    **{name: getattr(np, name) for name in ["asin", "acos", "atan", "asinh", "acosh", "atanh"]},
    "erf": signed(by_mpmath("erf")),
    "erfc": by_mpmath("erfc"),
    "cbrt": np.cbrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "round": signed(lambda x: np.floor(x) + (x - np.floor(x) >= 0.5)),
}
EXACT_OF_TWO = {"powf": np.power, "atan2": np.atan2, "remf": np.fmod}
EXPONENTS = [0.0, 0.25, 0.5, -0.5, 0.75, -0.75, -1.0, 1.5, -1.75, 2.0, -2.0, 2.2, 11.0, -12.0]


def stated_ulps(function, element):
    if element in ("f16", "bf16"):
        return 0.51
    page = (ROOT / "docs/accuracy.md").read_text()
    row = re.search(rf"^\| [^|]*`{function}`[^|]* \| (\S+) \| (\S+) \| [^|]+ \|$", page, re.M)
    return float(row[1 if element == "f32" else 2])


class Program:
    """A model of independent maps, each of which is a kernel."""

    def __init__(self):
        self.feeds, self.lines, self.results = {}, [], {}

    def input(self, array):
        self.feeds[name := f"x{len(self.feeds)}"] = array
        return name

    def type_of(self, name):
        return f"tensor<{len(self.feeds[name])}x{TYPES[self.feeds[name].dtype]}>"

    def map(self, key, body, *inputs):
        """`body` computes %r, which is like the first input, from %a and %b."""
        elements = [TYPES[self.feeds[x].dtype] for x in inputs]
        arguments = ", ".join(f"%{name}: {t}" for name, t in zip("ab", elements, strict=False))
        result = self.type_of(inputs[0])
        self.lines.append(
            f"%y{len(self.lines)} = ingot.map {', '.join('%' + x for x in inputs)}"
            f" : ({', '.join(map(self.type_of, inputs))}) -> {result} {{\n"
            f"^bb0({arguments}):\n{body}\ningot.yield %r : {elements[0]}\n}}\n"
        )
        self.results[key] = result

    def save(self, path):
        inputs = ", ".join(f'%{x}: {self.type_of(x)} {{ingot.name = "{x}"}}' for x in self.feeds)
        types = ", ".join(self.results.values())
        names = ", ".join(f"%y{i}" for i in range(len(self.results)))
        body = "".join(self.lines)
        path.write_text(
            f"func.func @main({inputs}) -> ({types}) {{\n{body}return {names} : {types}\n}}\n"
        )
        return path

    def run(self, folder, **options):
        model = ingot.compile(self.save(folder / "math.mlir"), **options)
        if options.get("opt_level") != 0:
            assert not any(kernel["fallback"] for kernel in model.report["kernels"])
        return dict(zip(self.results, model.run(self.feeds), strict=True))


def edges(dtype):
    info = ml_dtypes.finfo(dtype)
    limits = [info.max, info.smallest_normal, info.smallest_subnormal, 1 + info.eps]
    positive = [*SPECIAL, *map(float, limits), 1 - float(info.epsneg), 0.5 - float(info.epsneg) / 2]
    return positive + [-x for x in positive]


def any_bits(rng, dtype, count):
    x = rng.integers(0, 256, count * np.dtype(dtype).itemsize, np.uint8).view(dtype)
    return np.nan_to_num(x.astype(np.float64))


def arguments(dtype, count):
    """Edges, every magnitude, dense ranges, and the places where a function is delicate."""
    rng, info = np.random.default_rng(0), ml_dtypes.finfo(dtype)
    sign = rng.choice([-1, 1], count)
    reach = info.maxexp * math.log(2)
    parts = [
        edges(dtype),
        any_bits(rng, dtype, 2 * count),
        *(rng.uniform(-limit, limit, count) for limit in (1, 3, 30, 1.5 * reach)),
        sign * 2 ** rng.uniform(-info.nmant - 3, info.nmant, count),
        sign * (1 + rng.uniform(-1, 1, count) * 2 ** rng.uniform(-info.nmant, 0, count)),
        sign * np.round(2 ** rng.uniform(0, info.nmant, count)) * math.pi / 2,
        sign[:100] * (reach + rng.uniform(-1, 1, 100)),
        # The f32 and the f64 that are nearest to a multiple of π/2.
        [16367173 * 2.0**72, 6381956970095103 * 2.0**797],
    ]
    return np.concatenate(parts).astype(dtype)


def pairs(dtype, count):
    """All pairs of edges, every magnitude, and powers that span the range of the type."""
    rng, info = np.random.default_rng(1), ml_dtypes.finfo(dtype)
    near_one = 1 + rng.uniform(-0.3, 0.45, count) * 2.0 ** -rng.choice(info.nmant // 2, count)
    bases = np.concatenate([near_one, rng.uniform(0.5, 2, count), abs(any_bits(rng, dtype, count))])
    parts = [
        np.transpose(list(itertools.product(edges(dtype), repeat=2))),
        any_bits(rng, dtype, 2 * count).reshape(2, -1),
        rng.uniform(-10, 10, (2, count)),
        [rng.uniform(-10, 10, count), rng.integers(-40, 40, count)],
        [bases, rng.uniform(-1.1, 1.1, len(bases)) * info.maxexp / np.log2(bases)],
    ]
    return np.concatenate(parts, axis=1).astype(dtype)


def flushed(x):
    return np.where(abs(x) < ml_dtypes.finfo(x.dtype).smallest_normal, x * x.dtype.type(0), x)


@functools.cache
@np.errstate(all="ignore")
def every_function(element, count, has_subnormals):
    """A program, and for each result the function's name, its arguments and its exact value."""
    dtype, program, cases = FLOATS[element], Program(), {}
    x, (a, b) = arguments(dtype, count), pairs(dtype, count)
    if not has_subnormals:
        x, a, b = flushed(x), flushed(a), flushed(b)
    n = np.clip(np.nan_to_num(b.astype(np.float64)), -(2**31), 2**31 - 1).astype(np.int32)
    names = {id(array): program.input(array) for array in (x, a, b, n)}

    def add(key, function, body, exact, *inputs):
        program.map(key, body, *(names[id(array)] for array in inputs))
        wide = [array.astype(np.float64).astype(WIDE) for array in inputs]
        cases[key] = (function, wide, exact(*wide))

    for name, exact in EXACT.items():
        add(name, name, f"%r = math.{name} %a : {element}", exact, x)
    for name, exact in EXACT_OF_TWO.items():
        dialect = "arith" if name == "remf" else "math"
        add(name, name, f"%r = {dialect}.{name} %a, %b : {element}", exact, a, b)
    add("fpowi", "fpowi", f"%r = math.fpowi %a, %b : {element}, i32", np.power, a, n)
    for y in EXPONENTS if element in ("f32", "f64") else []:
        body = f"%y = arith.constant {y} : {element}\n%r = math.powf %a, %y : {element}"
        # An array of exponents keeps NumPy from taking a square root.
        add(f"x^{y}", "powf", body, lambda x, y=y: x ** np.full_like(x, dtype(y)), x)
    return program, cases


@np.errstate(all="ignore")
def ulps(got, want, may_flush):
    """The errors. One is infinite unless NaN, the sign and any exact 0 or infinity are right."""
    info = ml_dtypes.finfo(got.dtype)
    got, smallest = got.astype(np.float64).astype(WIDE), WIDE(float(info.smallest_normal))
    overflow = np.ldexp(WIDE(1), info.maxexp)
    exponent = np.frexp(np.clip(abs(want), smallest, WIDE(float(info.max))))[1]
    difference = np.clip(got, -overflow, overflow) - np.clip(want, -overflow, overflow)
    error = abs(difference) / np.ldexp(WIDE(1), exponent - 1 - info.nmant)
    if may_flush:
        error[(got == 0) & (abs(want) < 2 * smallest)] = 0
    error[(np.isinf(want) | (want == 0)) & (got != want)] = np.inf
    error[(np.signbit(got) != np.signbit(want)) | np.isnan(got) | np.isnan(want)] = np.inf
    error[np.isnan(got) & np.isnan(want)] = 0
    return error


@pytest.fixture(params=TARGETS)
def target(request):
    return request.getfixturevalue("gpu").target if request.param == "gpu" else request.param


def check_every_function(element, count, folder, **options):
    has_subnormals = options["target"].startswith("cuda") or element == "f16"
    program, cases = every_function(element, count, has_subnormals)
    problems = []
    for key, got in program.run(folder, **options).items():
        function, inputs, want = cases[key]
        error = ulps(got, want, may_flush=not has_subnormals or key == "exp")
        i = np.argmax(error)
        if error[i] > stated_ulps(function, element):
            at = ", ".join(repr(float(x[i])) for x in inputs)
            problems.append(f"{key}({at}) is {got[i]}, {error[i]:.3g} ulp from {want[i]}")
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize("element", FLOATS)
def test_errors_are_within_the_stated_bounds(element, target, full, tmp_path):
    if not full and element in ("f16", "bf16") and target == "x86-64-v2":
        pytest.skip("f32 covers this code; --full runs it")
    count = (301, 5001) if target.startswith("cuda") else (1001, 20_001)
    check_every_function(element, count[full], tmp_path, target=target)


def test_fallback_kernels_on_a_gpu(gpu, tmp_path):
    check_every_function("f32", 301, tmp_path, target=gpu.target, opt_level=0)


def test_whole_results_are_exact(target, tmp_path):
    program, want = Program(), {}
    for element in ["f32", "f64"]:
        n = np.arange(11).astype(FLOATS[element])
        for name, x, result in [
            ("log2", 2**n, n),
            ("log10", 10**n, n),
            ("exp2", n, 2**n),
            ("cbrt", -(n**3), -n),
        ]:
            program.map((name, element), f"%r = math.{name} %a : {element}", program.input(x))
            want[name, element] = result
        bases, exponents = np.mgrid[-12:13, 0:7].reshape(2, -1)
        inputs = [program.input(x.astype(n.dtype)) for x in (bases, exponents)]
        program.map(element, f"%r = math.powf %a, %b : {element}", *inputs)
        want[element] = bases**exponents
    for key, got in program.run(tmp_path, target=target).items():
        np.testing.assert_array_equal(got, want[key], err_msg=str(key))


@pytest.mark.parametrize("dtype", [np.int8, np.int32])
def test_integer_powers_wrap(dtype, target, tmp_path):
    x, n = np.transpose([(x, n) for x in range(-7, 8) for n in range(-3, 128, 3) if x or n >= 0])
    program = Program()
    inputs = [program.input(array.astype(dtype)) for array in (x, n)]
    program.map("power", f"%r = math.ipowi %a, %b : {TYPES[np.dtype(dtype)]}", *inputs)
    want = np.where((n < 0) & (abs(x) != 1), 0, x ** abs(n)).astype(dtype)
    np.testing.assert_array_equal(program.run(tmp_path, target=target)["power"], want)


@pytest.mark.parametrize("element", FLOATS)
def test_ptx_calls_nothing_and_assembles(element, full, tmp_path):
    source = every_function(element, 301, True)[0].save(tmp_path / "math.mlir")
    ptx = tmp_path / "math.ptx"
    command = ["compile", source, "--target", "cuda:sm_80", "--emit", "ptx", "-o", ptx]
    subprocess.run([BUILD / "bin/ingot", *command], check=True)
    assert ".entry" in ptx.read_text()
    assert ".extern .func" not in ptx.read_text()
    if full or element == "f32":
        subprocess.run([ptxas(), "-arch=sm_80", ptx, "-o", tmp_path / "math.cubin"], check=True)
