"""Runs what the README and the docs show, and follows their links.

A page's commands run in order in one folder, and so do its Python examples, in one process. A block
that needs more than this machine has says so in a line above it: `<!-- not run: REASON -->`.
"""

import os
import re
import shlex
import sys

import pytest

from artifacts import call
from bench.__main__ import parse_arguments
from harness import ROOT
from manual import PAGES, PRELUDE, anchors_of, blocks_of, furnish, prose_of
from scripts import reference

# These build or test the project, or install something, so they only have to name what exists.
NOT_RUN = re.compile(r"scripts/|\.venv-bench/|\S*(pytest|pip) |\S*python3? -m (pytest|pip|venv) ")


def pages_with(*languages):
    pages = [p for p in PAGES if any(b.language in languages and b.is_run for b in blocks_of(p))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def check_without_running(command):
    program, *arguments = words = shlex.split(command, comments=True)
    for word in words:
        if word.startswith(("scripts/", "test/", "examples/")):
            assert (ROOT / word).exists(), command
    if program == "scripts/bench":
        parse_arguments(arguments)


@pages_with("sh", "python")
def test_the_examples_run(page, tmp_path, gpu):
    furnish(tmp_path, page)
    path = [str(ROOT / "build/bin"), os.path.dirname(sys.executable), os.environ["PATH"]]
    environment = {**gpu.environment, "PATH": ":".join(path), "HOME": str(tmp_path)}
    blocks = [block for block in blocks_of(page) if block.is_run]

    for command in (c for block in blocks if block.language == "sh" for c in block.commands()):
        if NOT_RUN.match(command):
            check_without_running(command)
            continue
        command = re.sub(r"^(ingot tune [^#]*)", r"\1 --budget 1 ", command)
        call("bash", "-o", "pipefail", "-ec", command, cwd=tmp_path, env=environment)

    if examples := [block.text for block in blocks if block.language == "python"]:
        (tmp_path / "page.py").write_text("\n".join([PRELUDE, *examples]))
        call(sys.executable, "page.py", cwd=tmp_path, env=environment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_are_marked_so_that_they_run(page):
    for block in blocks_of(page):
        if not block.language:
            assert not re.match(r"(build/bin/)?ingot(-opt)? [^#]*\.(onnx|mlir|so)\b", block.text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "code", prose_of(page))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_every_page_has_a_link_to_it():
    linked = {name for page in PAGES for name in re.findall(r"([\w-]+\.md)[#)]", prose_of(page))}
    assert {page.name for page in PAGES[1:]} <= linked


def test_the_references_are_current():
    for path, text in reference.pages().items():
        assert path.read_text() == text, "run scripts/reference.py"
