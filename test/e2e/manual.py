"""The pages of the manual, their examples, and small stand-ins for the files that those name."""

import re
from dataclasses import dataclass

import numpy as np
import onnx

from harness import ROOT, Graph
from networks import Network
from tiny_transformers import bert

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

FENCED = re.compile(r"^(<!-- not run: .+ -->\n)?```(\w*)\n((?s:.*?))^```", re.MULTILINE)


@dataclass
class Block:
    language: str
    text: str
    # A comment above the block says why not.
    is_run: bool

    def commands(self):
        lines = self.text.replace("\\\n", "").splitlines()
        return [line for line in lines if line.strip() and not line.startswith("#")]


def blocks_of(page):
    return [Block(kind, text, not note) for note, kind, text in FENCED.findall(page.read_text())]


def prose_of(page):
    return FENCED.sub("", page.read_text())


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def renamed(g, inputs, outputs):
    model = g.model()
    names = dict(zip([*g.feeds, *g.outputs], [*inputs, *outputs], strict=True))
    for node in model.graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    for value in (*model.graph.input, *model.graph.output):
        value.name = names[value.name]
    return model


def classifier():
    g = Network(224)
    g.declared[g.image] = ["batch", 3, 224, 224]
    return renamed(g.classify(g.Relu(g.conv(g.image, 3, 8, 3, stride=8)), 8), ["image"], ["logits"])


def encoder():
    return renamed(bert("dynamo", layers=1), ["input_ids", "attention_mask"], ["states", "pooled"])


def crop():
    g = Graph()
    g.output(g.Slice(g.input([1, 3, 8, 8]), [0, 0], g.input(np.array([4, 4])), [2, 3]))
    return g.model()


# Any other model that a page names is a classifier.
MODELS = {"minilm": encoder, "bert": encoder, "crop": crop}

# What the Python examples take for granted.
PRELUDE = """
import multiprocessing, os
import numpy as np
import onnxruntime
import ingot

image = np.load("cat.npy")
images = [image, -image]
ids = np.zeros((2, 5), np.int64)
mask = np.ones((2, 5), np.int64)
"""


def furnish(folder, page):
    """Makes `folder` look like a built checkout that also has the files that the page names."""
    for name in ("build", "examples", ".venv"):
        (folder / name).symlink_to(ROOT / name)
    text = "".join(block.text for block in blocks_of(page))
    for name in set(re.findall(r"(?<![\w/])(\w+)\.onnx\b", text)):
        onnx.save(MODELS.get(name, classifier)(), folder / f"{name}.onnx")
    np.save(folder / "cat.npy", Graph().random([1, 3, 224, 224]))
    # A page may show a model in ONNX's text form, and say what to call it.
    shown = [block.text for block in blocks_of(page) if block.text.startswith("<ir_version")]
    for name, model in zip(
        re.findall(r"Save this as `(.*?)`", prose_of(page)), shown, strict=False
    ):
        (folder / name).write_text(model)
