"""PyTorch and ONNX Runtime on a GPU. Like Ingot, each takes and returns arrays on the host."""

import multiprocessing
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import Failure
from bench.data import Array, Feeds
from bench.engines import Run
from bench.models import MODELS


def check_pytorch() -> str:
    import torch

    if not torch.cuda.is_available():
        cause = "finds no usable GPU" if torch.version.cuda else "was built without CUDA"
        raise Failure(f"PyTorch {torch.__version__} {cause}")
    return str(torch.__version__)


def load_pytorch(
    name: str, precision: str, path: Path, threads: int, *, compiled: bool, device: str = "cuda"
) -> Run:
    """Builds the module that `path` was exported from, with the same weights."""
    import torch

    from bench.export import arguments, prepare

    # Under autocast the weights would be converted again in each run.
    dtype = {"f16": torch.float16, "bf16": torch.bfloat16}.get(precision, torch.float32)
    module = prepare(MODELS[name]).to(device, dtype, memory_format=torch.channels_last)
    torch.backends.mha.set_fastpath_enabled(True)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    if compiled:
        # This mode replays CUDA graphs, as Ingot does.
        module = torch.compile(module, mode="reduce-overhead")

    def run(feeds: Feeds) -> list[Array]:
        with torch.inference_mode():
            inputs = [x.to(device) for x in arguments(feeds)]
            result = module(*(x.to(dtype) if x.is_floating_point() else x for x in inputs))
            outputs = [result] if torch.is_tensor(result) else result
            return [x.float().cpu().numpy() for x in outputs]

    return run


CUDA_PROVIDER = "CUDAExecutionProvider"


def check_onnxruntime() -> str:
    import onnxruntime

    if CUDA_PROVIDER not in onnxruntime.get_available_providers():
        raise Failure("it has no CUDA provider; install onnxruntime-gpu in place of onnxruntime")
    return str(onnxruntime.__version__)


def load_onnxruntime(
    name: str, precision: str, path: Path, threads: int, *, provider: str = CUDA_PROVIDER
) -> Run:
    import onnx
    import onnxruntime
    from onnxruntime.transformers.float16 import convert_float_to_float16
    from onnxruntime.transformers.onnx_model import OnnxModel

    # CUDA's and cuDNN's libraries are in the Python packages that PyTorch depends on.
    if provider == CUDA_PROVIDER:
        onnxruntime.preload_dlls()
    providers = [(provider, {"use_tf32": int(precision == "tf32")})]
    with tempfile.TemporaryDirectory() as folder:
        if precision == "f16":
            narrow = OnnxModel(convert_float_to_float16(onnx.load(path), keep_io_types=True))
            path = Path(folder, path.name)
            narrow.save_model_to_file(str(path))
        session = onnxruntime.InferenceSession(str(path), providers=providers)
    # A provider that does not load leaves the model to the CPU, with only a warning.
    if provider not in session.get_providers():
        raise Failure(f"{provider} did not load")
    session.disable_fallback()
    return lambda feeds: session.run(None, feeds)


@dataclass(frozen=True)
class Peer:
    # Returns its version, or raises if it cannot use the GPU.
    check: Callable[[], str]
    # Takes a model's name and a precision, and then is an engine's loader.
    load: Callable[[str, str, Path, int], Run]
    precisions: tuple[str, ...] = ("f32", "tf32", "f16", "bf16")

    def version(self) -> str:
        """Asks another process, so that this one holds nothing on the GPU."""
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            try:
                return process.submit(self.check).result()
            except Exception as error:
                raise Failure(str(error)) from error


PEERS = {
    "PyTorch": Peer(check_pytorch, partial(load_pytorch, compiled=False)),
    "torch.compile": Peer(check_pytorch, partial(load_pytorch, compiled=True)),
    # It comes with no converter to bf16.
    "ONNX Runtime": Peer(check_onnxruntime, load_onnxruntime, ("f32", "tf32", "f16")),
}
