"""Exports a model from PyTorch, with weights under which a wrong answer shows."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import torch

from bench import Failure
from bench.data import Array, Feeds, relative_error
from bench.models import Model
from bench.wrappers import Positional


def arguments(feeds: Feeds) -> tuple[Any, ...]:
    return tuple(torch.from_numpy(x) for x in feeds.values())


def evaluate(module: Any, feeds: Feeds) -> list[Array]:
    """Returns the first output."""
    result = module(*arguments(feeds))
    return [(result if torch.is_tensor(result) else result[0]).numpy()]


def randomise(module: Any) -> None:
    """Redraws each parameter that starts as a constant: those hide mistakes and whole branches."""
    for name, parameter in module.named_parameters():
        if parameter.min() != parameter.max():
            continue
        if "layer_scale" in name:
            parameter.uniform_(0.1, 0.5)
        elif parameter.max() == 0:
            parameter.normal_(0, 0.05)
        else:
            parameter.mul_(torch.empty_like(parameter).uniform_(0.5, 1.5))


def calibrate(module: Any, batch: Feeds) -> None:
    """Gives every BatchNorm the statistics of `batch`, so that no signal dies out."""
    norms = [m for m in module.modules() if getattr(m, "track_running_stats", False)]
    for norm in norms:
        norm.momentum = 1.0
        norm.train()
    if norms:
        module(*arguments(batch))
    module.eval()


def prepare(model: Model) -> Any:
    torch.manual_seed(0)
    torch.backends.mha.set_fastpath_enabled(False)  # That path cannot be exported.
    module = model.build().eval().requires_grad_(False)
    if not model.pretrained:
        randomise(module)
        calibrate(module, model.inputs(100, 16))
    apart = relative_error(evaluate(module, model.feeds(1)), evaluate(module, model.feeds(0)))
    if not 0.01 <= apart < float("inf"):
        raise Failure(f"two inputs give outputs {apart:.2g} apart, which would check nothing")
    return module


def export(model: Model, exporter: str, path: Path) -> None:
    # The dynamo exporter takes an extent of 1 for a constant.
    module, feeds = prepare(model), model.inputs(0, 2 if model.axes else model.batch)
    dynamic: dict[str, Any] = {}
    if model.axes and exporter == "dynamo":
        shapes = tuple(model.axes[name] for name in feeds)
        dynamic["dynamic_shapes"] = (shapes,) if isinstance(module, Positional) else shapes
    elif model.axes:
        dynamic["dynamic_axes"] = dict(model.axes)

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The TorchScript exporter is deprecated, and says so.
        torch.onnx.export(
            module,
            arguments(feeds),
            Path(folder, path.name),
            input_names=list(feeds),
            output_names=model.outputs,
            dynamo=exporter == "dynamo",
            opset_version=14 if exporter == "opset14" else None,
            verbose=False,
            **dynamic,
        )
        # The model moves after its external data, so that one in the cache is always whole.
        for file in sorted(Path(folder).iterdir(), key=lambda file: file.name == path.name):
            file.replace(path.parent / file.name)
