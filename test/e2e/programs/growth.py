"""Prints what long use of a library from Python has left behind, as `stress growth` does."""

import ctypes
import gc
import os
import sys
import time
from pathlib import Path

import numpy as np

import ingot


class Heap(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_size_t) for name in ("arena", *"abc", "mapped", *"de", "used", *"fg")
    )


mallinfo2 = ctypes.CDLL(None).mallinfo2
mallinfo2.restype = Heap


def threads():
    return len(os.listdir("/proc/self/task"))


def measure(most_threads):
    # A thread stays listed for a moment after it is joined.
    for _ in range(2000):
        if threads() <= most_threads:
            break
        time.sleep(0.005)
    gc.collect()
    heap = mallinfo2()
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    pages -= (heap.arena + heap.mapped) // os.sysconf("SC_PAGESIZE")
    return np.array([heap.used + heap.mapped, pages, threads(), len(os.listdir("/proc/self/fd"))])


def print_growth(name, step, count):
    most_threads = threads()
    for i in range(160):
        step(i)
    measure(most_threads)
    before = measure(most_threads)
    for i in range(count):
        step(i)
    print(name, *measure(most_threads) - before)


def run(model, i):
    (info,) = model.inputs
    shape = [n if isinstance(n, int) else 1 + i * 5 % 16 * 3 for n in info.shape]
    model.run({info.name: np.full(shape, i % 5 - 2, np.float32)})


def load_and_close(i):
    with ingot.load(sys.argv[1], threads=3) as model:
        run(model, i)


print_growth("closed", load_and_close, 1000)
print_growth("dropped", lambda i: run(ingot.load(sys.argv[1], threads=3), i), 1000)
with ingot.load(sys.argv[1], threads=2) as lasting:
    print_growth("runs", lambda i: run(lasting, i), 100_000)
