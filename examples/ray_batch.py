"""Batch inference on Ray: compiles a model once, and has several actors share the rows.

    scripts/torch-python examples/ray_batch.py
    scripts/torch-python examples/ray_batch.py model.onnx --input image=images.npy --actors 4

Without arguments it reads noisy copies of the bundled digits. The answers are compared with those
of the same model in this process.
"""

import argparse
import os
import site
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ingot

DIGITS = Path(__file__).parent / "digits"
Rows = dict[str, NDArray[Any]]


def predict(model: ingot.Model, rows: Rows) -> Rows:
    """Runs any number of rows, in as many runs as a model with a fixed batch size needs."""
    count = len(next(iter(rows.values())))
    size = next((i.shape[0] for i in model.inputs if isinstance(i.shape[0], int)), count)
    parts = []
    for start in range(0, count, size):
        # The last row fills up a short batch.
        chosen = np.arange(start, start + size).clip(max=count - 1)
        batch = rows if size == count else {name: array[chosen] for name, array in rows.items()}
        outputs = model.run(batch)
        if any(output.shape[:1] != (size,) for output in outputs):
            raise ValueError("the first axis of each of the model's outputs must be the batch")
        parts.append(
            {i.name: y[: count - start] for i, y in zip(model.outputs, outputs, strict=True)}
        )
    return joined(parts)


def joined(parts: list[Rows]) -> Rows:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class Predictor:
    """The actor. Ray unpickles the model, which loads it; nothing is compiled here."""

    def __init__(self, model: ingot.Model) -> None:
        self.model = model

    def threads(self) -> int:
        return self.model.threads

    def predict(self, rows: Rows) -> Rows:
        return predict(self.model, rows)


def on_actors(model: ingot.Model, batches: list[Rows], count: int) -> Rows:
    import ray
    from ray.util import ActorPool

    shared = ray.put(model)
    actors = [ray.remote(num_cpus=model.threads)(Predictor).remote(shared) for _ in range(count)]
    threads = ray.get([actor.threads.remote() for actor in actors])
    start = time.perf_counter()
    parts = list(ActorPool(actors).map(lambda actor, rows: actor.predict.remote(rows), batches))
    seconds = time.perf_counter() - start
    print(f"{len(batches)} batches in {seconds:.2f} s, on actors with {threads} threads")
    return joined(parts)


@contextmanager
def local_ray(cpus: int) -> Iterator[None]:
    """A Ray instance of our own, which contacts no other host."""
    with tempfile.TemporaryDirectory(prefix="ray-") as home:
        # Without this file in the home folder, Ray asks the clouds' metadata services where it
        # is, even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        os.environ.update(
            PYTHONUSERBASE=site.getuserbase(),
            HOME=home,
            RAY_USAGE_STATS_ENABLED="0",
            # Despite its name, this keeps Ray to the loopback address on Linux too.
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        )
        import ray  # It reads some of these as it is imported.

        ray.init("local", num_cpus=cpus, num_gpus=0, resources={"TPU": 0}, include_dashboard=False)
        try:
            yield
        finally:
            ray.shutdown()


def read_rows(inputs: list[str]) -> Rows:
    rows = {}
    for entry in inputs:
        name, equals, path = entry.partition("=")
        if not equals:
            raise ValueError(f"--input takes NAME=FILE.npy, but got '{entry}'")
        rows[name] = np.load(path, mmap_mode="r")
    counts = {array.shape[:1] for array in rows.values()}
    if len(counts) != 1 or counts & {(), (0,)}:
        raise ValueError("give each input with --input, all with the same number of rows")
    return rows


def noisy_digits(count: int) -> Rows:
    images = np.concatenate([np.load(path) for path in sorted(DIGITS.glob("*.npy"))])
    random = np.random.default_rng(0)
    return {"image": random.choice(images, count) + random.random((count, 1, 8, 8), np.float32)}


def main() -> None:
    cpus = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", nargs="?", help="an ONNX model, or a compiled .so")
    parser.add_argument(
        "--input", action="append", default=[], metavar="NAME=FILE.npy", help="an input's rows"
    )
    parser.add_argument("--actors", type=int, default=min(cpus, 4), help="they divide the CPUs")
    parser.add_argument("--batch", type=int, default=256, help="rows in one call of an actor")
    parser.add_argument("--output", metavar="FILE.npz", help="where to save the outputs")
    args = parser.parse_args()
    if args.actors < 1 or args.batch < 1:
        parser.error("--actors and --batch must be at least 1")

    rows = read_rows(args.input) if args.model or args.input else noisy_digits(10_000)
    count = len(next(iter(rows.values())))
    batches = [
        {name: np.asarray(array[start : start + args.batch]) for name, array in rows.items()}
        for start in range(0, count, args.batch)
    ]

    # The pickle carries the thread count, so the actors do not fight over cores.
    threads = max(cpus // args.actors, 1)
    path = args.model or str(DIGITS / "digits.onnx")
    if path.endswith(".so"):
        model = ingot.load(path, threads=threads)
    else:
        model = ingot.compile(path, threads=threads)
    want = joined([predict(model, batch) for batch in batches])

    with local_ray(threads * args.actors):
        got = on_actors(model, batches, args.actors)

    for name in want:
        np.testing.assert_array_equal(got[name], want[name], err_msg=name)
    print(f"all {count} rows equal those of a single process")
    if args.output:
        np.savez(args.output, allow_pickle=False, **got)


if __name__ == "__main__":
    try:
        main()
    except (ingot.Error, OSError, ValueError) as error:
        sys.exit(f"error: {error}")
