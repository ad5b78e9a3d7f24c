"""The types that the package ships are true, and are enough to check a user's program."""

import inspect
import sys
from pathlib import Path

import ingot
from artifacts import call
from ingot import _native

PROGRAM = """
import array
from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import ingot

class Tensor:
    def __dlpack__(self, stream: int | None = None) -> object: ...
    def __dlpack_device__(self) -> tuple[int, int]: return 1, 0

with ingot.load("m.so", threads=2) as model:
    assert_type(model, ingot.Model)
    assert_type(model.run({"x": np.ones(3)}), list[NDArray[Any]])
    model.run({"x": array.array("f"), "z": Tensor()}, outputs={"y": memoryview(bytearray(4))})
    assert_type(model.inputs[0].shape, tuple[int | str | None, ...])
    assert_type(model.profile()[0].seconds, float)
    # Under --strict, an ignore that is not needed is an error.
    model.run([np.ones(3)])  # type: ignore[call-overload]
    ingot.load("m.so", threads="2")  # type: ignore[arg-type]
"""


def test_a_users_program_passes_strict_checks(tmp_path):
    (tmp_path / "user.py").write_text(PROGRAM)
    call(sys.executable, "-m", "mypy", "--strict", "user.py", cwd=tmp_path)


def test_the_stub_names_what_the_native_module_has():
    package = Path(ingot.__file__).parent
    assert (package / "py.typed").exists()
    stub = {"__name__": "ingot._stub", "__package__": "ingot"}
    exec((package / "_native.pyi").read_text(), stub)

    def public(members):
        return {name: value for name, value in members.items() if not name.startswith("_")}

    own = {k: v for k, v in public(stub).items() if getattr(v, "__module__", "") == "ingot._stub"}
    assert {*own, *public(stub["__annotations__"])} == public(vars(_native)).keys()
    members = public(vars(_native.Model))
    declared = public(vars(own.pop("Model")))
    assert declared.keys() == members.keys()
    for name, value in (own | declared).items():
        real = (vars(_native) | members)[name]
        assert isinstance(value, property) == isinstance(real, property)
        if not isinstance(value, property):
            ((signature, *_),) = real.__nb_signature__
            count = len(inspect.signature(value).parameters)
            assert signature.count(": ") + signature.count("(self") == count, name
