"""Fetches a pretrained ResNet from Hugging Face, compiles it, and says what is in an image."""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import AutoImageProcessor, AutoModelForImageClassification

import ingot


def compile_network(network: Any, example: Any) -> ingot.Model:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The TorchScript exporter is deprecated, and says so.
        path = Path(folder, "classifier.onnx")
        torch.onnx.export(network, (example,), path, input_names=["pixels"], dynamo=False)
        return ingot.compile(path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="example:\n  scripts/torch-python examples/classify_image.py photo.jpg",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("image", help="a JPEG, a PNG or anything else that Pillow reads")
    parser.add_argument(
        "--model",
        default="microsoft/resnet-50",
        help="a name on Hugging Face, or a folder (default: %(default)s)",
    )
    args = parser.parse_args()

    try:
        image = ImageOps.exif_transpose(Image.open(args.image)).convert("RGB")
        processor = AutoImageProcessor.from_pretrained(args.model)
        network = AutoModelForImageClassification.from_pretrained(args.model)
        pixels = processor(image, return_tensors="pt")["pixel_values"]
        logits = compile_network(network, pixels).run({"pixels": pixels.numpy()})[0][0]
    except (OSError, ingot.Error) as error:
        sys.exit(f"error: {error}")

    probabilities = np.exp(logits - logits.max())
    probabilities /= probabilities.sum()
    for index in np.argsort(-probabilities)[:5]:
        print(f"{probabilities[index]:6.1%}  {network.config.id2label[int(index)]}")


if __name__ == "__main__":
    main()
