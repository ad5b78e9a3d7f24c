"""Trains digits.onnx on scikit-learn's 8×8 handwritten digits, and saves a few held-out ones.

scripts/torch-python examples/digits/train.py

The data is the test part of "Optical Recognition of Handwritten Digits", by E. Alpaydin and
C. Kaynak, from the UCI Machine Learning Repository.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn

FOLDER = Path(__file__).parent
EPOCHS = 30


def convolution(inputs: int, outputs: int) -> list[Any]:
    return [nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)]


class Digits(nn.Module):  # type: ignore[misc]  # mypy runs without PyTorch.
    """Takes [N, 1, 8, 8] pixels from 0 to 16, and gives each digit's probability."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(*convolution(1, 24), nn.ReLU())
        self.branch = nn.Sequential(*convolution(24, 24), nn.ReLU(), *convolution(24, 24))
        self.head = nn.Sequential(nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(24 * 16, 10))

    def logits(self, image: Any) -> Any:
        x = self.stem(image)
        return self.head(x + self.branch(x))

    def forward(self, image: Any) -> Any:
        return self.logits(image).softmax(1)


def train(images: Any, labels: Any) -> Digits:
    model = Digits()
    optimiser = torch.optim.AdamW(model.parameters(), lr=3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, EPOCHS)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(64):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model.logits(images[batch]), labels[batch]).backward()
            optimiser.step()
        schedule.step()
    model.eval()
    return model


def main() -> None:
    torch.manual_seed(0)
    data = load_digits()
    parts = train_test_split(
        data.images[:, None].astype(np.float32), data.target, test_size=0.2, random_state=0
    )
    images, test_images, labels, test_labels = map(torch.from_numpy, parts)

    model = train(images, labels)
    right = int((model(test_images).argmax(1) == test_labels).sum())
    print(f"{right} of {len(test_labels)} held-out digits are read correctly")

    # Without constant folding, the exporter leaves BatchNorm for Ingot to fold.
    torch.onnx.export(
        model,
        (test_images[:1],),
        FOLDER / "digits.onnx",
        input_names=["image"],
        output_names=["probabilities"],
        dynamo=False,
        do_constant_folding=False,
    )
    for digit in (2, 4, 7):
        np.save(FOLDER / f"{digit}.npy", test_images[test_labels == digit][:1].numpy())


if __name__ == "__main__":
    main()
