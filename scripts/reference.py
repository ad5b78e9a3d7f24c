"""Writes docs/dialect.md and docs/passes.md from the TableGen files, after a build.

example:
  .venv/bin/python scripts/reference.py
"""

import argparse
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = ROOT / "include" / "ingot"
IR = INCLUDE / "Dialect" / "Ingot" / "IR"
LLVM = Path("/usr/lib/llvm-22")
OPT = ROOT / "build" / "bin" / "ingot-opt"

ORIGIN = "`scripts/reference.py` generates this page from the TableGen files in `include/ingot`."


def generate(kind: str, source: Path) -> str:
    includes = ["-I", str(ROOT / "include"), "-I", str(LLVM / "include")]
    command = [str(LLVM / "bin" / "mlir-tblgen"), f"-gen-{kind}", *includes, str(source)]
    return re.sub(r"<!--.*?-->", "", subprocess.check_output(command, text=True))


def entries(kind: str, *sources: Path) -> list[str]:
    """Returns the sections that TableGen writes for these files, in order of their headings."""
    text = "\n".join(generate(kind, source) for source in sources)
    return sorted(re.findall(r"^### .*?(?=^##?#? |\Z)", text, re.MULTILINE | re.DOTALL))


def page(*parts: str) -> str:
    text = re.sub(r"[ \t]+\n", "\n", "\n\n".join(parts))
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def dialect_page() -> str:
    dialect = IR / "Dialect.td"
    introduction = generate("dialect-doc", dialect).partition("[TOC]")[0].strip()
    interfaces = sorted(p for p in INCLUDE.rglob("*.td") if ": OpInterface<" in p.read_text())
    return page(
        "# The `ingot` dialect",
        introduction.partition("\n")[2],
        ORIGIN,
        "## Operations",
        *entries("op-doc", IR / "Ops.td", IR / "ControlOps.td"),
        "## Attributes",
        *entries("attrdef-doc", dialect),
        "## Enumerations",
        *entries("enum-doc", dialect),
        "## Interfaces",
        *(re.sub(r"(?m)^## ", "### ", describe_interfaces(path)) for path in interfaces),
    )


def describe_interfaces(source: Path) -> str:
    """Leaves out the upstream interfaces that the file includes."""
    own = re.findall(r"def (\w+) : OpInterface<", source.read_text())
    sections = re.split(r"(?m)^(?=## )", generate("op-interface-docs", source))[1:]
    return "".join(section for section in sections if section.split()[1] in own)


def stage_rows() -> list[str]:
    stages = re.findall(r'\{"(\w+)", "', (ROOT / "lib" / "Driver" / "Stages.cpp").read_text())
    rows = []
    for stage in stages:
        command = [str(OPT), f"--ingot-{stage}", "--dump-pass-pipeline", "/dev/null"]
        # The pipeline is printed first, even by a stage that then refuses the empty module.
        dump = subprocess.run(command, capture_output=True, text=True).stderr
        pipeline = re.sub(r"\{[^{}]*\}", "", dump[dump.index("module(") : dump.index("\n)")])
        names = re.findall(r"(?<![\w.-])([a-z][\w-]*)(?![\w.(-])", pipeline)
        shown = [f"[`{n}`](#-{n})" if n.startswith("ingot-") else f"`{n}`" for n in names]
        rows.append(f"| `--ingot-{stage}` | {', '.join(shown)} |")
    return rows


def describe_passes(source: Path, code: dict[Path, str]) -> list[str]:
    """Adds a link to the file that defines each pass, which opens with an example."""
    macros = {
        flag: re.compile(rf"GEN_PASS_DEF_{name.upper()}\b")
        for name, flag in re.findall(r'def (\w+)\s*: \w*Pass<"([\w-]+)"', source.read_text())
    }
    sections = []
    for section in entries("pass-doc", source):
        macro = macros[section.split("`")[1].removeprefix("-")]
        (file,) = (path for path, text in code.items() if macro.search(text))
        link = f"Source: [{file.name}](../{file.relative_to(ROOT)})"
        body, heading, options = section.partition("#### Options")
        sections.append(f"{body}\n\n{link}\n\n{heading}{options}")
    return sections


def passes_page() -> str:
    code = {path: path.read_text() for path in (ROOT / "lib").rglob("*.cpp")}
    passes = [s for path in INCLUDE.rglob("Passes.td") for s in describe_passes(path, code)]
    return page(
        "# Passes",
        "Each pass is an option of `ingot-opt`, and so is each "
        "[stage](command-line.md#one-stage-at-a-time).\n" + ORIGIN,
        "## Stages",
        "With the default options, the stages run these passes. "
        "Those without the prefix `ingot-` are MLIR's.",
        "\n".join(["| stage | passes |", "| --- | --- |", *stage_rows()]),
        "## Ingot's passes",
        "Most sources open with the IR before and after the pass.",
        *sorted(passes),
    )


def pages() -> dict[Path, str]:
    return {ROOT / "docs/dialect.md": dialect_page(), ROOT / "docs/passes.md": passes_page()}


if __name__ == "__main__":
    argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    ).parse_args()
    for path, text in pages().items():
        path.write_text(text)
