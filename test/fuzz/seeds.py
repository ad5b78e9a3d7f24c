"""Writes a fuzz target's first inputs into a folder: seeds.py TARGET FOLDER."""

import hashlib
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
LARGEST_MODEL = 8192

# The suites whose small models, between them, hold most operators. The mutator tries the rest.
SUITES = """attention bad_models cases control_flow data_dependent functions microsoft_ops ngrams
    old_opsets operators quantized random_ops recurrent routines sampling signal symbolic_import"""


def npy(save):
    arrays = [
        np.ones((2, 3), dtype)
        for dtype in ["?", "i1", "u2", ">i4", "i8", "f2", "f4", ">f8", "c8", "U2"]
    ]
    arrays += [np.zeros(()), np.zeros((0, 4)), np.zeros(2, "i1,f4"), np.ones((2, 3, 4), "i2").T]
    for array in arrays:
        for version in (1, 2, 3):
            file = io.BytesIO()
            np.lib.format.write_array(file, array, (version, 0))
            save(file.getvalue())


def schedules(save):
    """The default schedules of kernels.onnxtxt, as a file for each op."""
    text = (ROOT / "test/lit/ScheduleFile/Inputs/version1.schedules").read_text()
    save(text.encode())
    save(text.replace("\n", "\r\n").encode("utf-16"))
    for target in ("x86-64-v3", "cuda:sm_80"):
        command = [ROOT / "build/bin/ingot", "compile", ROOT / "test/fuzz/kernels.onnxtxt"]
        command += ["--target", target, "--emit", "schedules", "-o", "-"]
        text = re.sub(r" *#.*\n", "", subprocess.check_output(command, text=True))
        head, *entries = re.split(r"(?m)^(?=op )", text)
        for entry in entries:
            save((head + entry).encode())


class Collector:
    """A pytest plugin that keeps the first model that a test would compile, and ends the test."""

    def __init__(self, save):
        self.save = save

    @pytest.fixture(autouse=True)
    def keep_model(self, monkeypatch):
        run = subprocess.run

        def keep(command, *arguments, **keywords):
            for path in (Path(str(word)) for word in command):
                if path.suffix in (".onnx", ".onnxtxt"):
                    if path.is_file() and path.stat().st_size <= LARGEST_MODEL:
                        self.save(path.read_bytes())
                    pytest.skip()
            return run(command, *arguments, **keywords)

        monkeypatch.setattr(subprocess, "run", keep)


def importer(save):
    paths = [str(ROOT / f"test/e2e/test_{suite}.py") for suite in SUITES.split()]
    flags = ["-qq", "-rN", "--tb=no", "-p", "no:cacheprovider", "--gpu-simulator"]
    pytest.main([*paths, *flags], plugins=[Collector(save)])


def main(target, folder):
    def save(data):
        Path(folder, hashlib.sha256(data).hexdigest()[:16]).write_bytes(data)

    Path(folder).mkdir(parents=True, exist_ok=True)
    {"npy": npy, "schedules": schedules, "importer": importer}[target](save)


if __name__ == "__main__":
    main(*sys.argv[1:])
