"""Generates docs/operator-table.md from the compiler's registry, the schemas and Limits.toml."""

import subprocess
import tomllib

import onnx
from onnx import helper
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

from gpu import BUILD
from harness import ROOT

TABLE = ROOT / "docs" / "operator-table.md"
LIMITS = ROOT / "lib" / "Import" / "Ops" / "Limits.toml"

FAMILIES = {
    "floats": {"float16": "f16", "bfloat16": "bf16", "float": "f32", "double": "f64"},
    "signed": {f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    "unsigned": {f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    "bool": {"bool": "bool"},
}

INTRODUCTION = """# Operator table

Ingot has {count} of the {total} operators of ONNX's default domain, and {others} of other domains.
[Operators](operators.md) gives the rules that hold for all of them. This page is generated:

```sh
.venv/bin/python -m pytest test/e2e/test_operator_table.py --update
```

*Opsets* are those in which the operator came or changed. *Types* are those of the first input, or
else of the output, in the latest version; an earlier version takes what its schema allows of them.
`floats` is f16, bf16, f32 and f64, `signed` and `unsigned` are the integers of 8 to 64 bits, and
`all` is those and bool.

| operator | opsets | types | limits |
| --- | --- | --- | --- |
"""


def schemas_by_name():
    """The versions of each operator, from ONNX or, for its own domain, from ONNX Runtime."""
    standard = [s for s in onnx.defs.get_all_schemas_with_history() if not s.domain]
    contributed = [s for s in get_all_operator_schema() if s.domain == "com.microsoft"]
    found = {}
    for s in sorted(standard + contributed, key=lambda s: (s.domain, s.name, s.since_version)):
        found.setdefault(f"{s.domain}::{s.name}".removeprefix("::"), []).append(s)
    return found


def unsupported(schemas, folder):
    """Asks `ingot inspect` about a model with a node of each operator."""
    nodes = [helper.make_node(s[0].name, [], [], domain=s[0].domain) for s in schemas.values()]
    path = folder / "all.onnx"
    onnx.save(helper.make_model(helper.make_graph(nodes, "all", [], [])), path)
    text = subprocess.check_output([BUILD / "bin" / "ingot", "inspect", path], text=True)
    return [line.split()[0] for line in text.partition("unsupported:\n")[2].splitlines()]


def types_of(schema):
    formal = [*schema.inputs, *schema.outputs][0]
    allowed = {text.rstrip(")").rpartition("(")[2] for text in formal.types}
    words = []
    for family, members in FAMILIES.items():
        present = [short for name, short in members.items() if name in allowed]
        words += [family] if len(present) == len(members) else present
    return "all" if words == list(FAMILIES) else ", ".join(words)


def generate(folder):
    schemas = schemas_by_name()
    missing = unsupported(schemas, folder)
    limits = {name: [] for name in schemas if name not in missing}
    for names, limit in tomllib.loads(LIMITS.read_text()).items():
        for name in names.split():
            assert name in limits, f"{LIMITS.name} names {name}, which Ingot does not have"
            limits[name].append(limit)
    others = sum("::" in name for name in limits)
    total = sum("::" not in name for name in schemas)
    text = INTRODUCTION.format(count=len(limits) - others, total=total, others=others)
    for name, limit in limits.items():
        opsets = ", ".join(str(schema.since_version) for schema in schemas[name])
        text += f"| {name} | {opsets} | {types_of(schemas[name][-1])} | {'; '.join(limit)} |\n"
    return text + f"\nNot supported: {', '.join(n for n in missing if '::' not in n)}.\n"


def test_the_table_is_current(tmp_path, request):
    text = generate(tmp_path)
    if request.config.getoption("--update"):
        TABLE.write_text(text)
    assert TABLE.read_text() == text, "run this test again with --update"
