"""Model-local functions in each of their forms, against NumPy."""

import numpy as np
from onnx import parser

import ingot
from harness import compare

HEADER = '<domain: "local", opset_import: ["" : 20, "local" : 1]'

FUNCTIONS = f"""
{HEADER}> Leak<slope: float = 0.25>(x) => (y) {{ y = LeakyRelu<alpha: float = @slope>(x) }}
{HEADER}> Unset<slope>(x) => (y) {{ y = LeakyRelu<alpha: float = @slope>(x) }}
{HEADER}> Twice<by>(x) => (y) {{
  once = local.Leak<slope: float = @by>(x)
  y = local.Leak<slope: float = @by>(once)
}}
{HEADER}> Change(x) => (y) {{ y = Neg(x) }}
{HEADER}, overload: "other"> Change(x) => (y) {{ y = Abs(x) }}
{HEADER}> Limit(x, low, high) => (y, z) {{ y = Clip(x, low, high) z = Neg(y) }}
{HEADER}> Offset<by>(x) => (y) {{ c = Constant<value: tensor = @by>() y = Add(x, c) }}
{HEADER}> Choose<slope>(x, flag) => (y) {{
  y = If<then_branch = t () => (float[] a) {{ a = local.Leak<slope: float = @slope>(x) }},
         else_branch = e () => (float[] b) {{ b = local.Change:other(x) }}>(flag)
}}
<domain: "local", opset_import: ["" : 11]> Older(x) => (y) {{ y = ReduceSum<axes = [0]>(x) }}
"""

X = np.linspace(-2, 3, 6, dtype=np.float32)


def leak(slope):
    return np.where(X < 0, X * slope, X)


CALLS = {
    "{} = local.Leak(x)": leak(0.25),
    "{} = local.Leak<slope = 0.5>(x)": leak(0.5),
    "{} = local.Unset(x)": leak(0.01),
    "{} = local.Twice<by = 3.0>(x)": leak(9),
    "{} = local.Twice(x)": leak(1 / 16),
    "{} = local.Change(x)": -X,
    "{} = local.Change:other(x)": abs(X),
    "{} = local.Limit(x, one)": X.clip(1),
    '"", {} = local.Limit(x, "", one)': -X.clip(None, 1),
    "{} = local.Offset<by = float[1] {{2}}>(x)": X + 2,
    "{} = local.Choose<slope = 2.0>(x, yes)": leak(2),
    "{} = local.Choose(x, no)": abs(X),
    "{} = local.Older(x)": X.sum(keepdims=True),
}


def test_functions_are_inlined():
    names = [f"y{i}" for i in range(len(CALLS))]
    model = parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 20, "local" : 1]>
        g (float[6] x) => ({", ".join(f"float[] {name}" for name in names)})
          <float one = {{1}}, bool yes = {{1}}, bool no = {{0}}> {{
          {" ".join(call.format(name) for call, name in zip(CALLS, names, strict=True))}
        }}
        {FUNCTIONS}""")
    compare(ingot.compile(model).run({"x": X}), list(CALLS.values()), list(CALLS))
