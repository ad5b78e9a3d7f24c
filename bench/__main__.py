"""The benchmark's command line."""

import argparse
import sys
from collections.abc import Collection
from pathlib import Path

from bench import (
    Failure,
    ablation,
    accuracy,
    dynamic,
    footprint,
    generate,
    gpu,
    matmul,
    overhead,
    precision,
    ptx,
    scale,
    session,
    speed,
    threads,
    tutorial,
)
from bench.cache import exported
from bench.data import TOLERANCES
from bench.models import EXPORTERS, GPT2_CACHE, HEADLINE, MODELS, Model
from bench.timing import Plan

COMPARISONS = {
    "dynamic": dynamic.run,
    "generate": generate.run,
    "threads": threads.run,
}

# What follows a command's name in the example of its help, if anything.
EXAMPLES = {
    "export": "resnet50 bert",
    "accuracy": "resnet18 --precision f16",
    "speed": "resnet50 --threads 1",
    "dynamic": "--threads 2",
    "generate": "--threads 2",
    "threads": "resnet18 --threads 4 8 32",
    "gpu": "resnet50 --precisions f32 f16",
    "ablation": "resnet50",
    "ptx": "resnet18 --architectures sm_80",
    "matmul": "--target x86-64-v3",
    "scale": "transformer one_matmul",
}


def add_example(parser: argparse.ArgumentParser, command: str) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = f"example:\n  scripts/bench {command} {EXAMPLES.get(command, '')}".rstrip()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def known_case(text: str) -> str:
    if text not in scale.CASES:
        raise argparse.ArgumentTypeError(f"'{text}' is not one of {', '.join(scale.CASES)}")
    return text


def parse_arguments(words: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(
        name: str, summary: str, exporters: tuple[str, ...], names: Collection[str] = MODELS
    ) -> argparse.ArgumentParser:
        def known_model(text: str) -> Model:
            if text not in names:
                raise argparse.ArgumentTypeError(f"'{text}' is not one of {', '.join(names)}")
            return MODELS[text]

        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument(
            "models", nargs="*", type=known_model, metavar="MODEL", help=", ".join(names)
        )
        sub.set_defaults(known=[MODELS[name] for name in names])
        sub.add_argument("--exporters", nargs="+", choices=EXPORTERS, default=exporters)
        sub.add_argument(
            "--cache",
            type=Path,
            default=Path(__file__).resolve().parents[1] / "build" / "models",
            help="where exported models are kept (default: build/models)",
        )
        return sub

    command("export", "export the models that the cache lacks", EXPORTERS)
    sub = command("accuracy", "check Ingot's outputs against ONNX Runtime's", EXPORTERS)
    sub.add_argument(
        "--levels", nargs="+", type=int, choices=(0, 2), help="default: 0 2, or 2 for a large model"
    )
    sub.add_argument("--precision", choices=TOLERANCES, default="f32")
    first = ("torchscript",)
    compared = command("speed", "time Ingot, ONNX Runtime and OpenVINO", first)
    compared.add_argument("--iree", action="store_true", help="add a column for IREE")
    compared.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the speed-ups")
    threaded = [
        compared,
        command("dynamic", "check one artifact at many shapes, and time it", first, dynamic.CASES),
        command("generate", "generate text with a key/value cache", first, [GPT2_CACHE.name]),
    ]
    for sub in threaded:
        sub.add_argument("--threads", nargs="+", type=positive, default=[1, 2], metavar="N")
    crowded = command("threads", "time Ingot with more threads than CPUs", first)
    crowded.set_defaults(known=[MODELS[name] for name in threads.MODELS])
    crowded.add_argument(
        "--threads", nargs="+", type=positive, metavar="N", help="default: 2, 4 and 16 for each CPU"
    )
    on_gpu = command("gpu", "time Ingot, PyTorch and ONNX Runtime on an NVIDIA GPU", first)
    on_gpu.add_argument(
        "--precisions", nargs="+", choices=TOLERANCES, help="default: all that the GPU has"
    )
    ablated = command("ablation", "time Ingot without each optimisation", first)
    for sub in (*threaded, crowded, on_gpu, ablated):
        sub.add_argument("--turns", type=positive, default=5, help="for each engine (default: 5)")
        sub.add_argument("--seconds", type=float, default=0.5, help="of each turn (default: 0.5)")
    sub = command("footprint", "measure a library's size, start-up and memory", first)
    sub.set_defaults(known=[MODELS[name] for name in footprint.MODELS])
    sub.add_argument("--threads", nargs="+", type=positive, default=[1, 2], metavar="N")
    sub.add_argument("--turns", type=positive, default=5, help="processes for each (default: 5)")
    sub = command("session", "time InferenceSession's start beside ONNX Runtime's", first)
    sub.set_defaults(known=[MODELS[name] for name in session.MODELS])
    sub.add_argument("--turns", type=positive, default=5, help="samples of each (default: 5)")
    sub = command("ptx", "assemble each model's GPU kernels, and look for spills", first)
    sub.add_argument("--architectures", nargs="+", default=ptx.ARCHITECTURES, metavar="sm_NN")
    sub.add_argument("--precisions", nargs="+", choices=TOLERANCES, default=ptx.PRECISIONS)
    for headline in on_gpu, ablated, sub:
        headline.set_defaults(known=[MODELS[name] for name in HEADLINE])
    compared.set_defaults(known=[model for model in MODELS.values() if model.target])
    for sub in (
        commands.add_parser("matmul", help="time matrix products against the FMA ceiling"),
        commands.add_parser("precision", help="time matrix products with narrow weights"),
    ):
        sub.add_argument("--target", default="host", help="host (default), or an x86-64 level")
    sub = commands.add_parser("scale", help="compile graphs of many nodes, and 3 GiB of weights")
    sub.add_argument(
        "cases", nargs="*", type=known_case, metavar="CASE", help=", ".join(scale.CASES)
    )
    commands.add_parser("overhead", help="time a Python call of a one-op model")
    commands.add_parser("tutorial", help="time the steps of the schedule tutorial")
    add_example(parser, "speed")
    for name, sub in commands.choices.items():
        add_example(sub, name)
    return parser.parse_args(words)


def main() -> int:
    args = parse_arguments()
    if args.command == "matmul":
        matmul.run(args.target)
        return 0
    if args.command == "precision":
        precision.run(args.target)
        return 0
    if args.command == "overhead":
        return 0 if overhead.run() else 1
    if args.command == "scale":
        return 0 if scale.run(args.cases or scale.CASES) else 1
    if args.command == "tutorial":
        tutorial.run()
        return 0
    # Before the exports, which take minutes.
    device = gpu.find_device() if args.command == "gpu" else None
    models = args.models or args.known
    files = [
        (model, exported(model, exporter, args.cache))
        for model in models
        for exporter in model.exporters
        if exporter in args.exporters
    ]
    if not files:
        raise Failure(f"none of those models is exported with {' or '.join(args.exporters)}")
    if args.command == "accuracy":
        return 0 if accuracy.run(files, args.levels, args.precision) else 1
    if args.command == "footprint":
        return 0 if footprint.run(files, args.threads, args.turns) else 1
    if args.command == "session":
        return 0 if session.run(files, args.turns) else 1
    if args.command == "ptx":
        return 0 if ptx.run(files, args.architectures, args.precisions) else 1
    if args.command == "speed":
        plan = Plan(args.threads, args.turns, args.seconds)
        return 0 if speed.run(files, plan, args.iree, args.chart) else 1
    if run := COMPARISONS.get(args.command):
        return 0 if run(files, Plan(args.threads, args.turns, args.seconds)) else 1
    if device:
        plan = Plan([1], args.turns, args.seconds)
        return 0 if gpu.run(files, device, args.precisions, plan) else 1
    if args.command == "ablation":
        ablation.run(files, Plan([1], args.turns, args.seconds))
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"error: {failure}")
