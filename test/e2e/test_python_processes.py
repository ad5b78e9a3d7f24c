"""A Model in other processes: pickled, or inherited through a fork."""

import copy
import multiprocessing
import os
import pickle
import signal
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest

import ingot
from artifacts import call, compile_to, lookup, small_cnn
from harness import compare

CNN = small_cnn()


@pytest.fixture(scope="module")
def cnn():
    """Its file is gone, as that of every model from `compile` is."""
    return ingot.compile(CNN.model(), threads=2, name="cnn")


@pytest.fixture(scope="module")
def want(cnn):
    return cnn.run(CNN.feeds)


def with_state(model, **changes):
    make, arguments, state = model.__reduce_ex__(4)
    make(*arguments).__setstate__(state | changes)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_model_pickles(cnn, want, protocol):
    twin = pickle.loads(pickle.dumps(cnn, protocol))
    compare(twin.run(CNN.feeds), want, tolerance=0)
    assert (repr(twin), twin.threads, twin.report) == (repr(cnn), 2, cnn.report)


def test_an_unpickled_model_saves_and_pickles_the_same_library(cnn, tmp_path):
    twin = pickle.loads(pickle.dumps(cnn))
    for name, model in {"a": cnn, "b": twin, "c": pickle.loads(pickle.dumps(twin))}.items():
        model.save(tmp_path / f"{name}.so")
    for suffix in ("so", "h"):
        assert len({(tmp_path / f"{name}.{suffix}").read_bytes() for name in "abc"}) == 1


def test_the_library_travels_out_of_band(cnn, want):
    buffers = []
    small = pickle.dumps(cnn, 5, buffer_callback=buffers.append)
    (library,) = buffers
    assert library.raw()[:4] == b"\x7fELF" and b"\x7fELF" not in small
    compare(pickle.loads(small, buffers=buffers).run(CNN.feeds), want, tolerance=0)


def test_unpickled_models_stay_apart():
    pickles = [pickle.dumps(ingot.compile(lookup(step).model())) for step in (1, 10)]
    models = [pickle.loads(data) for data in pickles * 2]
    assert [model.run(lookup().feeds)[0][0, 0] for model in models] == [9, 90, 9, 90]


def test_an_unpickled_model_gives_everything_back(cnn):
    before = sorted(os.listdir("/proc/self/fd"))
    pickle.loads(pickle.dumps(cnn, 5))
    assert sorted(os.listdir("/proc/self/fd")) == before


def test_unpickles_in_a_python_without_files_in_memory(cnn, want, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    twin = pickle.loads(pickle.dumps(cnn))
    compare(twin.run(CNN.feeds), want, tolerance=0)
    assert os.fstat(twin._native.descriptor).st_nlink == 0


def test_refuses_a_newer_or_damaged_pickle(cnn):
    with pytest.raises(ingot.LoadError, match="pickled by a newer Ingot"):
        with_state(cnn, version=2)
    library = cnn.__reduce_ex__(4)[2]["library"]
    with pytest.raises(ingot.LoadError, match=r"^the model's library: the file is truncated"):
        with_state(cnn, library=library[:9000])


def test_refuses_a_pickle_for_another_cpu(cnn, tmp_path):
    # No CPU has both FMA4, which this one needs, and AVX-512. Few have the first.
    with open("/proc/cpuinfo") as file:
        target = "x86-64-v4" if "fma4" in file.read() else "bdver2"
    library = compile_to(tmp_path / "other.so", lookup().model(), "--target", target)
    with pytest.raises(ingot.LoadError, match="this CPU"):
        with_state(cnn, library=library.read_bytes())


def test_a_gpu_model_pickles(gpu):
    model = ingot.compile(lookup().model(), target=gpu.target)
    twin = pickle.loads(pickle.dumps(model))
    assert twin.gpu == model.gpu and twin.run(lookup().feeds)[0][0, 0] == 9


def test_copies(cnn, want):
    shallow, deep = copy.copy(cnn), copy.deepcopy(cnn)
    assert shallow.report is cnn.report is not deep.report and deep.report == cnn.report
    for twin in (shallow, deep):
        compare(twin.run(CNN.feeds), want, tolerance=0)
        assert os.path.sameopenfile(twin._native.descriptor, cnn._native.descriptor)


def test_errors_pickle():
    kinds = [getattr(ingot, name) for name in ingot.__all__ if name.endswith(("Error", "Warning"))]
    assert len(kinds) >= 7
    for kind in kinds:
        error = pickle.loads(pickle.dumps(kind("why")))
        assert (type(error), str(error)) == (kind, "why")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_process_pools(cnn, want, method):
    context = multiprocessing.get_context(method)
    with context.Pool(1) as pool:
        for got in pool.map(cnn.run, [CNN.feeds] * 3):
            compare(got, want, tolerance=0)
    with ProcessPoolExecutor(1, context) as executor:
        compare(executor.submit(cnn.run, CNN.feeds).result(), want, tolerance=0)
        with pytest.raises(ingot.InputError, match="'x0' is missing"):
            executor.submit(cnn.run, {}).result()


def run_unpickled(cnn, folder, text, status=0):
    """Runs `text` in a new process, whose temporary files would go to an empty folder."""
    prelude = (
        "import os, pickle, signal, sys, threading, numpy\n"
        "model, feeds, want = pickle.load(open(sys.argv[1], 'rb'))\n"
        "def works():\n"
        "    return numpy.array_equal(model.run(feeds)[0], want)\n"
    )
    path, temporary = folder / "model.pickle", folder / "tmp"
    path.write_bytes(pickle.dumps((cnn, CNN.feeds, cnn.run(CNN.feeds)[0])))
    temporary.mkdir()
    command = [sys.executable, "-uW", "ignore::DeprecationWarning", "-c", prelude + text, path]
    result = call(*command, status=status, env=os.environ | {"TMPDIR": str(temporary)})
    assert result.stderr == "" and not os.listdir(temporary)
    return result.stdout


def test_a_killed_process_leaves_no_file(cnn, tmp_path):
    text = "print(works()); os.kill(os.getpid(), signal.SIGKILL)"
    assert run_unpickled(cnn, tmp_path, text, -signal.SIGKILL) == "True\n"


def test_a_childs_exit_leaves_the_parents_model_whole(cnn, tmp_path):
    text = """
if os.fork() == 0:
    print(works())
    del model
    sys.exit()
print(os.wait()[1], works())
model = pickle.loads(pickle.dumps(model))
print(works())
"""
    assert run_unpickled(cnn, tmp_path, text) == "True\n0 True\nTrue\n"


def test_a_fork_while_other_threads_run(cnn, tmp_path):
    text = """
stop, results = threading.Event(), set()
def keep_running():
    while not stop.is_set():
        results.add(works())
threads = [threading.Thread(target=keep_running) for _ in range(2)]
for thread in threads:
    thread.start()
statuses = set()
for _ in range(20):
    if os.fork() == 0:
        right = works() and works()
        del model
        os._exit(not right)
    statuses.add(os.wait()[1])
stop.set()
for thread in threads:
    thread.join()
print(statuses, results)
"""
    assert run_unpickled(cnn, tmp_path, text) == "{0} {True}\n"


def test_default_threads_follow_the_process_that_unpickles(tmp_path):
    path = tmp_path / "model.pickle"
    path.write_bytes(pickle.dumps(ingot.compile(lookup().model())))
    text = (
        "import os, pickle, sys; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "print(pickle.load(open(sys.argv[1], 'rb')).threads)"
    )
    assert call(sys.executable, "-c", text, path).stdout == "1\n"
