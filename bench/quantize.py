"""Quantises a model's file with ONNX Runtime's tools."""

import logging
import tempfile
from pathlib import Path

import onnx
from onnxruntime import quantization

from bench.data import Feeds
from bench.models import Model

CALIBRATION_SEEDS = range(1, 9)


class Calibration:
    """Inputs other than those that the benchmark checks."""

    def __init__(self, model: Model) -> None:
        self._feeds = map(model.feeds, CALIBRATION_SEEDS)

    def get_next(self) -> Feeds | None:
        return next(self._feeds, None)


def write(model: Model, source: Path, path: Path) -> None:
    if model.scheme == "integer":
        quantization.quantize_dynamic(source, path)
    elif model.scheme == "4bit":
        from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

        quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=32, is_symmetric=True)
        quantizer.process()
        onnx.save(quantizer.model.model, path)
    else:
        formats = quantization.QuantFormat
        # No 8-bit range holds both a transformer's mask and its scores.
        is_masked = "attention_mask" in model.feeds()
        quantization.quantize_static(
            source,
            path,
            Calibration(model),
            quant_format=formats.QDQ if model.scheme == "qdq" else formats.QOperator,
            op_types_to_quantize=["MatMul", "Gather"] if is_masked else None,
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"MatMulConstBOnly": True},
        )


def quantize(model: Model, source: Path, path: Path) -> None:
    """The file appears only once it is whole."""
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        # The tools write beside their input.
        link = Path(folder, source.name)
        link.symlink_to(source.resolve())
        write(model, link, Path(folder, path.name))
        Path(folder, path.name).replace(path)
