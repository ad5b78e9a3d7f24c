"""The simulated driver must show the mistakes that a runtime can make."""

import ctypes
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest

from gpu import MAX_DYNAMIC_SHARED_BYTES, SIMULATOR, DriverError

NON_BLOCKING = 1
GLOBAL, THREAD_LOCAL, RELAXED = range(3)
GARBAGE = 0xFFFFFFFF

ADD = """
.version 7.0
.target sm_80
.address_size 64
.visible .entry add(.param .u64 address, .param .u32 amount) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<1>;
  ld.param.u64 %rd0, [address];
  ld.param.u32 %r0, [amount];
  ld.global.u32 %r1, [%rd0];
  add.s32 %r2, %r0, %r1;
  st.global.u32 [%rd0], %r2;
  ret;
}
"""


class Session:
    """A stream, a word of device memory that starts as 0, and a kernel that adds to it."""

    def __init__(self, gpu):
        self.gpu, self.call = gpu, gpu.call
        self.stream = self.create("cuStreamCreate", NON_BLOCKING)
        self.word = gpu.to_device(np.zeros(1, np.uint32))
        self.address = c_uint64(self.word.pointer)
        self.module = self.create("cuModuleLoadDataEx", ADD.encode(), 0, None, None)
        self.function = self.create("cuModuleGetFunction", self.module, b"add")

    def create(self, function, *arguments):
        handle = c_void_p()
        self.call(function, byref(handle), *arguments)
        return handle

    def add(self, amount, stream=None, offset=0, shared=0, blocks=1, threads=1):
        values = c_uint64(self.word.pointer + offset), c_uint32(amount)
        parameters = (c_void_p * 2)(*map(ctypes.addressof, values))
        shape = blocks, 1, 1, threads, 1, 1, shared
        self.call("cuLaunchKernel", self.function, *shape, stream or self.stream, parameters, None)
        values[1].value = GARBAGE

    def peek(self):
        return self.gpu.from_device(self.word)[0]

    def wait(self):
        self.call("cuStreamSynchronize", self.stream)
        return self.peek()

    def end_capture(self):
        graph = c_void_p()
        self.call("cuStreamEndCapture", self.stream, byref(graph))
        return graph


@pytest.fixture
def s(gpu):
    gpu.require_simulator()
    with gpu.context():
        session = Session(gpu)
        yield session
        gpu.driver.ingot_simulator_forget_failures()
        gpu.call("cuModuleUnload", session.module)
        gpu.call("cuStreamDestroy_v2", session.stream)
        session.word.free()


def refused(result):
    return pytest.raises(DriverError, match=f"CUDA_ERROR_{result}$")


def in_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_calls_need_cuinit():
    script = f"import ctypes; print(ctypes.CDLL('{SIMULATOR}').cuCtxSynchronize())"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"3\n"


def test_a_context_is_current_on_one_thread(s):
    with refused("INVALID_CONTEXT"):
        in_another_thread(s.wait)


def test_memory_starts_as_nans_and_has_bounds(s):
    array = s.gpu.empty([3])
    assert np.isnan(s.gpu.from_device(array)).all()
    for offset, size in (0, 4), (4, 3), (-4, 1):
        with refused("INVALID_VALUE"):
            s.gpu.from_device(array.pointer + offset, [size], np.float32)
    array.free()
    with refused("INVALID_VALUE"):
        s.gpu.from_device(array)


def test_memory_runs_out(s, monkeypatch):
    monkeypatch.setenv("INGOT_SIM_MEMORY", str(s.gpu.resources()["device_bytes"] + 1000))
    first = s.gpu.empty([200])
    with refused("OUT_OF_MEMORY"):
        s.gpu.empty([200])
    first.free()
    s.gpu.empty([200])


def test_work_waits_for_a_synchronisation(s):
    s.add(5)
    assert (s.peek(), s.wait()) == (0, 5)


def test_the_legacy_stream_waits_for_blocking_streams(s):
    blocking = s.create("cuStreamCreate", 0)
    s.add(5, blocking)
    assert s.peek() == 5
    s.call("cuStreamDestroy_v2", blocking)


def test_an_event_orders_two_streams(s):
    other, event = s.create("cuStreamCreate", NON_BLOCKING), s.create("cuEventCreate", 0)
    s.add(1, other)
    s.call("cuEventRecord", event, other)
    s.add(10, other)
    assert s.wait() == 0
    with refused("NOT_READY"):
        s.create("cuEventElapsedTime", event, event)
    s.call("cuStreamWaitEvent", s.stream, event, 0)
    assert s.wait() == 1
    s.call("cuEventDestroy_v2", event)
    s.call("cuStreamDestroy_v2", other)
    with refused("INVALID_HANDLE"):
        s.add(1, other)


def test_pinned_memory_is_copied_late_and_pageable_memory_at_once(s):
    pageable = c_uint32(1)
    pinned = c_uint32.from_address(s.create("cuMemAllocHost_v2", c_size_t(4)).value)
    for host, arrives in (pageable, 1), (pinned, 2):
        s.call("cuMemcpyHtoDAsync_v2", s.address, byref(host), c_size_t(4), s.stream)
        host.value = 2
        assert s.wait() == arrives

    s.add(1)
    s.call("cuMemcpyDtoHAsync_v2", byref(pinned), s.address, c_size_t(4), s.stream)
    assert pinned.value == 2
    s.call("cuMemcpyDtoHAsync_v2", byref(pageable), s.address, c_size_t(4), s.stream)
    assert (pinned.value, pageable.value) == (3, 3)
    s.call("cuMemFreeHost", byref(pinned))


def test_a_non_blocking_stream_can_overtake_a_synchronous_upload(s):
    s.call("cuMemcpyHtoD_v2", s.address, byref(c_uint32(100)), c_size_t(4))
    s.add(1)
    assert s.wait() == 100


def test_a_graph_replays_the_parameters_that_it_captured(s):
    s.call("cuStreamBeginCapture_v2", s.stream, GLOBAL)
    s.add(7)
    graph = s.end_capture()
    executable = s.create("cuGraphInstantiateWithFlags", graph, c_uint64(0))
    s.call("cuGraphDestroy", graph)
    assert s.wait() == 0
    for _ in range(2):
        s.call("cuGraphLaunch", executable, s.stream)
    s.call("cuGraphExecDestroy", executable)
    assert s.wait() == 14


@pytest.mark.parametrize(
    ("mode", "elsewhere", "allowed"),
    [(GLOBAL, 1, False), (THREAD_LOCAL, 0, False), (THREAD_LOCAL, 1, True), (RELAXED, 0, True)],
)
def test_allocating_during_a_capture(s, mode, elsewhere, allowed):
    def allocate():
        in_another_thread(lambda: s.gpu.empty([1]).free()) if elsewhere else s.gpu.empty([1])

    s.call("cuStreamBeginCapture_v2", s.stream, mode)
    if allowed:
        allocate()
        s.call("cuGraphDestroy", s.end_capture())
        return
    with refused("STREAM_CAPTURE_UNSUPPORTED"):
        allocate()
    for step in lambda: s.add(1), s.end_capture:
        with refused("STREAM_CAPTURE_INVALIDATED"):
            step()
    s.add(2)
    assert s.wait() == 2


def test_nothing_may_wait_for_a_capturing_stream(s):
    for wait in s.wait, lambda: s.call("cuCtxSynchronize"):
        s.call("cuStreamBeginCapture_v2", s.stream, RELAXED)
        with refused("STREAM_CAPTURE_UNSUPPORTED"):
            wait()
        with refused("STREAM_CAPTURE_INVALIDATED"):
            s.end_capture()


@pytest.mark.parametrize(("capability", "kilobytes"), [(80, 163), (86, 99), (90, 227)])
def test_limits_of_a_launch(s, monkeypatch, capability, kilobytes):
    monkeypatch.setenv("INGOT_SIM_CAPABILITY", str(capability))
    s.add(1, shared=48 << 10)
    for shape in {"shared": (48 << 10) + 1}, {"blocks": 0}, {"threads": 1025}:
        with refused("INVALID_VALUE"):
            s.add(1, **shape)
    with refused("INVALID_VALUE"):
        s.call("cuFuncSetAttribute", s.function, MAX_DYNAMIC_SHARED_BYTES, (kilobytes << 10) + 1)
    s.call("cuFuncSetAttribute", s.function, MAX_DYNAMIC_SHARED_BYTES, kilobytes << 10)
    s.add(1, shared=kilobytes << 10)
    assert s.wait() == 2


def test_a_module_for_a_newer_device_is_refused_with_a_log(s, monkeypatch):
    monkeypatch.setenv("INGOT_SIM_CAPABILITY", "75")
    log = ctypes.create_string_buffer(100)
    options, values = (ctypes.c_int * 2)(5, 6), (c_void_p * 2)(ctypes.addressof(log), len(log))
    with refused("INVALID_PTX"):
        s.create("cuModuleLoadDataEx", ADD.encode(), 2, options, values)
    assert log.value == b"the module is for sm_80, but the device is sm_75"
    assert values[1] == len(log.value)


def test_a_fault_fails_the_next_wait_and_every_later_call(s):
    s.add(1, offset=4)
    for step in s.wait, s.peek, lambda: s.add(1):
        with refused("ILLEGAL_ADDRESS"):
            step()


def test_the_last_release_of_a_context_ends_its_fault_and_counts_its_leaks(s, monkeypatch):
    monkeypatch.setenv("INGOT_SIM_DEVICES", "2")
    before = s.gpu.resources()
    for faults in True, False:
        s.call("cuCtxPushCurrent_v2", s.create("cuDevicePrimaryCtxRetain", 1))
        module = s.create("cuModuleLoadDataEx", ADD.encode(), 0, None, None)
        assert s.gpu.resources()["modules"] == before["modules"] + 1
        if faults:
            # The word is the other device's.
            function = s.create("cuModuleGetFunction", module, b"add")
            parameters = (c_void_p * 2)(*[ctypes.addressof(s.address)] * 2)
            s.call("cuLaunchKernel", function, *[1] * 6, 0, None, parameters, None)
            with refused("ILLEGAL_ADDRESS"):
                s.call("cuCtxSynchronize")
        s.call("cuDevicePrimaryCtxRelease_v2", 1)
        with refused("CONTEXT_IS_DESTROYED"):
            s.call("cuCtxSynchronize")
        s.create("cuCtxPopCurrent_v2")
    assert s.gpu.resources() == before | {"abandoned": before["abandoned"] + 1}


def test_a_chosen_call_fails(s):
    with s.gpu.failing("cuLaunchKernel", nth=2):
        s.add(1)
        with refused("UNKNOWN"):
            s.add(10)
        s.add(100)
    assert s.wait() == 101


def test_threads_share_a_context(s):
    def add_many(_):
        with s.gpu.context():
            for _ in range(50):
                s.add(1)
                s.wait()

    with ThreadPoolExecutor(4) as pool, s.gpu.launches() as launches:
        list(pool.map(add_many, range(4)))
    assert (s.wait(), len(launches)) == (200, 200)
