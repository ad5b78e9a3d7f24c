"""Finds GPUs through the driver, if there is one."""

import ctypes

_ARCHITECTURES = (90, 89, 86, 80, 75)
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76


def cuda_target(number: int) -> str | None:
    """The newest target that a GPU runs, if there is such a GPU."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    gpu, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    if (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(gpu), number)
        or driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, gpu)
        or driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, gpu)
    ):
        return None
    capability = 10 * major.value + minor.value
    return next((f"cuda:sm_{sm}" for sm in _ARCHITECTURES if sm <= capability), None)
