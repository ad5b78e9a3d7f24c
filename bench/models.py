"""The models, and the speed-up that each should reach. A new model is a new row of MODELS."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from bench.data import (
    CACHE,
    Feeds,
    cached_tokens,
    images,
    series,
    spectrograms,
    tokens,
    transcripts,
    typed_tokens,
)

BOTH = ("torchscript", "dynamo")
# "opset14" is the TorchScript exporter at that opset, which spells out GELU and LayerNorm.
TRANSFORMER = (*BOTH, "opset14")
# A "published" file is fetched as it is.
EXPORTERS = (*TRANSFORMER, "published")


@dataclass(frozen=True)
class Model:
    name: str
    # Returns the torch.nn.Module, or the path of a published file.
    build: Callable[[], Any]
    # The faster peer's time over Ingot's. A model without one is timed only on request.
    target: float | None = None
    # What the docs call one of the ten models whose speed-ups make the mean.
    title: str | None = None
    batch: int = 1
    # Makes the module's arguments, in order, from a seed, a batch size and any other extents.
    inputs: Callable[..., Feeds] = images
    # Any other model gets random weights.
    pretrained: bool = False
    exporters: tuple[str, ...] = BOTH
    # Whether it is too slow at -O0 to be checked there by default.
    large: bool = False
    # The names of each input's dynamic axes.
    axes: Mapping[str, dict[int, str]] = field(default_factory=dict)
    # The outputs' names, if the exporter is not to invent them.
    outputs: list[str] | None = None
    # The model whose file this one shares, and the extents that it is specialised to.
    source: str | None = None
    dims: Mapping[str, int] = field(default_factory=dict)
    # The model that this one is quantised from, and how: "qdq", "qlinear", "integer" or "4bit".
    original: "Model | None" = None
    scheme: str | None = None

    def label(self, path: Path) -> str:
        return path.stem.replace(self.source or self.name, self.name)

    def path(self, cache: Path, exporter: str) -> Path:
        suffix = "" if exporter in ("torchscript", "published") else f"-{exporter}"
        return cache / f"{self.source or self.name}{suffix}.onnx"

    def feeds(self, seed: int = 0, **extents: int) -> Feeds:
        return self.inputs(seed, **{"batch": self.batch, **self.dims, **extents})

    def specialised(self, name: str, target: float | None = None, **dims: int) -> "Model":
        return replace(self, name=name, target=target, source=self.name, dims=dims)

    def variant(self, name: str, **fields: Any) -> "Model":
        """The same, but with no target and outside the mean."""
        return replace(self, name=name, target=None, title=None, **fields)

    def quantized(self, scheme: str) -> "Model":
        name = f"{self.name}-{scheme}"
        return self.variant(name, exporters=BOTH[:1], original=self, scheme=scheme)


# PyTorch is imported late, so that it stays out of every process that is timed.


def from_torchvision(name: str) -> Callable[[], Any]:
    def build() -> Any:
        import torchvision

        return torchvision.models.get_model(name)

    return build


def sized(name: str, batch: int, side: int) -> Model:
    """One of torchvision's architectures, for `batch` square images."""
    return Model(
        f"{name}-{batch}x{side}",
        from_torchvision(name),
        batch=batch,
        inputs=partial(images, height=side, width=side),
        exporters=("torchscript",),
        large=True,
    )


def from_hugging_face(
    name: str, task: str = "AutoModel", wrapper: str = "Plain"
) -> Callable[[], Any]:
    """`task` is a class of transformers, and `wrapper` one of bench.wrappers."""

    def build() -> Any:
        import transformers

        from bench import wrappers

        return getattr(wrappers, wrapper)(getattr(transformers, task).from_pretrained(name))

    return build


def lstm() -> Any:
    import torch

    return torch.nn.LSTM(256, 256, num_layers=2)


def published(name: str, file: str) -> Callable[[], Any]:
    def fetch() -> Any:
        import huggingface_hub

        return huggingface_hub.hf_hub_download(name, file)

    return fetch


# For the geometric mean of the headline models' speed-ups.
MEAN_TARGET = 1.3

CLASSIFIER = "AutoModelForImageClassification"
WHISPER = ("openai/whisper-tiny", "AutoModelForSpeechSeq2Seq")
SENTENCES = {0: "batch", 1: "length"}

RESNET50 = Model("resnet50", from_torchvision("resnet50"), 1.3, "ResNet-50")
MINILM = Model(
    "minilm",
    from_hugging_face("sentence-transformers/all-MiniLM-L6-v2"),
    target=1.2,
    title="MiniLM-L6",
    inputs=typed_tokens,
    pretrained=True,
    exporters=TRANSFORMER,
)
MINILM_DYNAMIC = MINILM.variant(
    "minilm-dynamic",
    exporters=BOTH,
    axes=dict.fromkeys(("input_ids", "attention_mask", "token_type_ids"), SENTENCES),
)
RESNET18_DYNAMIC = Model(
    "resnet18-dynamic",
    from_torchvision("resnet18"),
    axes={"input": {0: "batch", 2: "height", 3: "width"}},
)
GPT2_CACHE = Model(
    "gpt2-cache-dynamic",
    from_hugging_face("openai-community/gpt2", "AutoModelForCausalLM", "Cached"),
    large=True,
    inputs=cached_tokens,
    pretrained=True,
    axes={"input_ids": SENTENCES, "attention_mask": {0: "batch", 1: "total"}}
    | {f"past_{name}": {0: "batch", 2: "past"} for name in CACHE},
    outputs=["logits", *(f"present_{name}" for name in CACHE)],
)

MODELS = {
    model.name: model
    for model in [
        Model("resnet18", from_torchvision("resnet18"), 1.7, "ResNet-18"),
        RESNET50,
        Model("vgg16", from_torchvision("vgg16"), 2.1, "VGG-16"),
        Model("mobilenet_v2", from_torchvision("mobilenet_v2"), 1.2, "MobileNetV2"),
        Model("efficientnet_b0", from_torchvision("efficientnet_b0"), 1.35, "EfficientNet-B0"),
        Model("convnext_tiny", from_torchvision("convnext_tiny"), 1.15, "ConvNeXt-T"),
        Model(
            "hf-resnet-50",
            from_hugging_face("microsoft/resnet-50", CLASSIFIER),
            pretrained=True,
            exporters=("torchscript",),
        ),
        Model(
            "vit",
            from_hugging_face("google/vit-base-patch16-224", CLASSIFIER),
            target=1.1,
            title="ViT-B/16",
            large=True,
            pretrained=True,
            exporters=TRANSFORMER,
        ),
        # Spelled differently: one product gives the queries, keys and values.
        Model("vit_b_16", from_torchvision("vit_b_16"), exporters=("torchscript",), large=True),
        replace(
            MINILM,
            name="bert",
            build=from_hugging_face("google-bert/bert-base-uncased"),
            target=1.1,
            title="BERT-base",
            large=True,
        ),
        Model(
            "gpt2",
            from_hugging_face("openai-community/gpt2", "AutoModelForCausalLM", "Uncached"),
            target=1.1,
            title="GPT-2",
            large=True,
            inputs=tokens,
            pretrained=True,
            exporters=TRANSFORMER,
        ),
        MINILM,
        MINILM_DYNAMIC.specialised("minilm-8", target=1.1, batch=1, length=8),
        MINILM_DYNAMIC.specialised("minilm-512", target=1.1, batch=1, length=512),
        *(sized("regnet_y_800mf", *size) for size in ((1, 224), (4, 192))),
        *(sized("resnext50_32x4d", *size) for size in ((1, 224), (2, 256))),
        *(sized("shufflenet_v2_x1_0", *size) for size in ((1, 224), (8, 160))),
        *(sized("inception_v3", *size) for size in ((1, 299), (3, 203))),
        *(sized("swin_t", *size) for size in ((1, 224), (2, 256))),
        Model(
            "detr",
            from_hugging_face("facebook/detr-resnet-50", "AutoModelForObjectDetection", "Detector"),
            large=True,
            inputs=partial(images, height=480, width=640),
            pretrained=True,
            exporters=("torchscript",),
        ),
        Model(
            "whisper-encoder",
            from_hugging_face(*WHISPER, "Listener"),
            large=True,
            inputs=spectrograms,
            pretrained=True,
            exporters=("torchscript",),
        ),
        Model(
            "whisper-decoder",
            from_hugging_face(*WHISPER, "Transcriber"),
            large=True,
            inputs=transcripts,
            pretrained=True,
            exporters=("torchscript",),
        ),
        Model("lstm", lstm, inputs=series, exporters=("torchscript",)),
        MINILM_DYNAMIC,
        RESNET18_DYNAMIC,
        GPT2_CACHE,
        *map(RESNET50.quantized, ("qdq", "qlinear")),
        *map(MINILM.quantized, ("integer", "qdq", "4bit")),
        Model(
            "xenova-minilm-dynamic",
            published("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
            inputs=typed_tokens,
            exporters=("published",),
        ),
    ]
}
HEADLINE = {name: model.title for name, model in MODELS.items() if model.title}
