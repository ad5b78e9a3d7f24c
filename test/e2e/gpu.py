"""The GPU that tests run on: a real one if there is one, and else the simulator."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import weakref
from contextlib import contextmanager
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

BUILD = Path(__file__).resolve().parents[2] / "build"
SIMULATOR = BUILD / "test" / "simulator" / "libcuda.so.1"

CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76
MAX_DYNAMIC_SHARED_BYTES = 8


def toolkit_program(name):
    """The path of one of the CUDA toolkit's programs. Skips the test without it."""
    home = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    found = shutil.which(name) or shutil.which(name, path=f"{home}/bin")
    if not found:
        pytest.skip(f"needs the CUDA toolkit: {name} is neither on PATH nor in {home}/bin")
    return Path(found)


def nvcc():
    return toolkit_program("nvcc")


def ptxas():
    return toolkit_program("ptxas")


def has_real_device():
    """Asks in another process, since a driver once loaded keeps the simulator's name."""
    probe = (
        "import ctypes; driver = ctypes.CDLL('libcuda.so.1');"
        "assert not hasattr(driver, 'ingot_simulator_calls') and driver.cuInit(0) == 0"
    )
    return subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0


class DriverError(Exception):
    pass


class DeviceArray:
    """Device memory at `pointer`, which is freed with this object."""

    def __init__(self, gpu, shape, dtype):
        self.shape, self.dtype = tuple(shape), np.dtype(dtype)
        self.nbytes = int(np.prod(self.shape)) * self.dtype.itemsize
        pointer = c_uint64()
        with gpu.context():
            gpu.call("cuMemAlloc_v2", byref(pointer), c_size_t(max(self.nbytes, 1)))
            gpu.call("cuDevicePrimaryCtxRetain", byref(c_void_p()), 0)
        self.pointer = pointer.value
        self.free = weakref.finalize(self, self._free, gpu, pointer)

    @staticmethod
    def _free(gpu, pointer):
        # After a kernel's fault this fails, and releasing the context frees the memory.
        with gpu.context():
            gpu.driver.cuMemFree_v2(pointer)
        gpu.call("cuDevicePrimaryCtxRelease_v2", 0)

    def __index__(self):
        return self.pointer

    @property
    def __cuda_array_interface__(self):
        data = (self.pointer, False)
        return {"shape": self.shape, "typestr": self.dtype.str, "data": data, "version": 3}


class Gpu:
    def __init__(self, simulated):
        self.simulated = simulated
        self.driver = ctypes.CDLL(str(SIMULATOR) if simulated else "libcuda.so.1")
        self.call("cuInit", 0)
        self.target = "cuda:sm_80" if self.can_run("sm_80") else "cuda:sm_75"

    def call(self, function, *arguments):
        """Calls the driver, and raises a DriverError that names the result if it fails."""
        if result := getattr(self.driver, function)(*arguments):
            name = ctypes.c_char_p()
            self.driver.cuGetErrorName(result, byref(name))
            raise DriverError(f"{function}: {name.value.decode()}")

    def can_run(self, architecture):
        """Whether the device runs code for `architecture`, such as sm_90 or cuda:sm_90."""
        major, minor = c_int(), c_int()
        self.call("cuDeviceGetAttribute", byref(major), CAPABILITY_MAJOR, 0)
        self.call("cuDeviceGetAttribute", byref(minor), CAPABILITY_MINOR, 0)
        return 10 * major.value + minor.value >= int(architecture.rpartition("_")[2])

    @property
    def environment(self):
        """The environment in which another process finds the same driver."""
        if not self.simulated:
            return dict(os.environ)
        folders = filter(None, [str(SIMULATOR.parent), os.environ.get("LD_LIBRARY_PATH")])
        return {**os.environ, "LD_LIBRARY_PATH": os.pathsep.join(folders)}

    @contextmanager
    def context(self):
        """Makes the first device's primary context current."""
        context = c_void_p()
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxPushCurrent_v2", context)
        try:
            yield
        finally:
            self.call("cuCtxPopCurrent_v2", byref(context))
            self.call("cuDevicePrimaryCtxRelease_v2", 0)

    def empty(self, shape, dtype=np.float32):
        return DeviceArray(self, shape, dtype)

    def to_device(self, array):
        array = np.asarray(array, order="C")
        result = self.empty(array.shape, array.dtype)
        host = c_void_p(array.ctypes.data)
        with self.context():
            self.call("cuMemcpyHtoD_v2", c_uint64(result.pointer), host, c_size_t(array.nbytes))
            self.call("cuCtxSynchronize")
        return result

    def from_device(self, source, shape=None, dtype=None):
        """Reads a DeviceArray, or `shape` and `dtype` at an address.

        It waits only for the legacy stream, so other work must have been waited for.
        """
        result = np.empty(source.shape if shape is None else shape, dtype or source.dtype)
        host = c_void_p(result.ctypes.data)
        with self.context():
            self.call("cuMemcpyDtoH_v2", host, c_uint64(int(source)), c_size_t(result.nbytes))
        return result

    def run_ptx(self, ptx, entry, grid, block, arguments, shared_bytes=0):
        """Runs one kernel to its end. An argument is a DeviceArray or a ctypes value."""
        values = [c_uint64(a.pointer) if isinstance(a, DeviceArray) else a for a in arguments]
        parameters = (c_void_p * len(values))(*map(ctypes.addressof, values))
        shape = [*(*grid, 1, 1)[:3], *(*block, 1, 1)[:3]]
        module, function = c_void_p(), c_void_p()
        with self.context():
            self.call("cuModuleLoadDataEx", byref(module), ptx.encode(), 0, None, None)
            try:
                self.call("cuModuleGetFunction", byref(function), module, entry.encode())
                self.call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_BYTES, shared_bytes)
                self.call("cuLaunchKernel", function, *shape, shared_bytes, None, parameters, None)
                self.call("cuCtxSynchronize")
            finally:
                self.driver.cuModuleUnload(module)

    def require_simulator(self):
        if not self.simulated:
            pytest.skip("needs the simulator: run it with --gpu-simulator")

    def _ask(self, question):
        self.require_simulator()
        function = getattr(self.driver, f"ingot_simulator_{question}")
        function.restype = ctypes.c_char_p
        return json.loads(function())

    def calls(self):
        """How often each of the driver's functions has been called in this process."""
        return self._ask("calls")

    def resources(self):
        """How many allocations and handles of each kind are live.

        `abandoned` counts those that were left for the release of their context to destroy.
        """
        return self._ask("resources")

    @contextmanager
    def launches(self):
        """Gives a list, which on exit holds the counts of each kernel that ran."""
        self.require_simulator()
        self.driver.ingot_simulator_record_launches()
        launches = []
        try:
            yield launches
        finally:
            launches += [SimpleNamespace(**fields) for fields in self._ask("take_launches")]

    @contextmanager
    def failing(self, function, nth=1):
        """Makes the `nth` call of one of the driver's functions fail."""
        self.require_simulator()
        self.driver.ingot_simulator_forget_failures()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("INGOT_SIM_FAIL", f"{function}:{nth}")
            yield
