"""The models, and the speed-up that each should reach. A new model is a new row of MODELS."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.data import Feeds, images

EXPORTERS = ("torchscript", "dynamo")


@dataclass(frozen=True)
class Model:
    name: str
    # Returns the torch.nn.Module.
    build: Callable[[], Any]
    # The faster peer's time over Ingot's. A model without one is timed only on request.
    target: float | None = None
    # Makes the module's arguments, in order, from a seed and a batch size.
    inputs: Callable[[int, int], Feeds] = images
    # Any other model gets random weights.
    pretrained: bool = False
    exporters: tuple[str, ...] = EXPORTERS

    def path(self, cache: Path, exporter: str) -> Path:
        suffix = "" if exporter == "torchscript" else f"-{exporter}"
        return cache / f"{self.name}{suffix}.onnx"

    def feeds(self, seed: int = 0) -> Feeds:
        return self.inputs(seed, 1)


# PyTorch is imported late, so that it stays out of every process that is timed.


def from_torchvision(name: str) -> Callable[[], Any]:
    def build() -> Any:
        import torchvision

        return torchvision.models.get_model(name)

    return build


def from_hugging_face(name: str) -> Callable[[], Any]:
    def build() -> Any:
        import transformers

        return transformers.AutoModelForImageClassification.from_pretrained(name)

    return build


MODELS = {
    model.name: model
    for model in [
        Model("resnet18", from_torchvision("resnet18"), target=1.5),
        Model("resnet50", from_torchvision("resnet50"), target=1.15),
        Model("vgg16", from_torchvision("vgg16"), target=1.8),
        Model("mobilenet_v2", from_torchvision("mobilenet_v2"), target=1.0),
        Model("efficientnet_b0", from_torchvision("efficientnet_b0"), target=1.2),
        Model("convnext_tiny", from_torchvision("convnext_tiny"), target=1.05),
        Model(
            "hf-resnet-50",
            from_hugging_face("microsoft/resnet-50"),
            pretrained=True,
            exporters=("torchscript",),
        ),
    ]
}
