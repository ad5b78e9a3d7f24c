"""The runtime under many threads and long use, and its guard pages around real kernels."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ingot
from artifacts import AARCH64, call, check_program, compile_to, emulated, executable, lookup
from harness import ROOT, Graph, compare
from workers import worker_statuses

PROGRAMS = Path(__file__).parent / "programs"
KINDS = ["static", "dynamic", "data-dependent"]
CLANG = ["clang-22", "-O1", "-g", "-I", ROOT / "include"]
SANITIZE = [*CLANG, "-fsanitize=thread"]
# Less than the smallest allocation in each of a thousand cycles.
HEAP_NOISE = 16_000


def network(kind, width):
    g = Graph()
    x = g.input([16, width])
    if kind != "static":
        g.declared[x] = ["rows", width]
    y = g.MatMul(g.Relu(g.MatMul(x, g.weight([width, width]))), g.weight([width, width]))
    g.output(y)
    if kind == "data-dependent":
        g.output(g.Neg(g.NonZero(g.Relu(y))))
    return g.model()


def compile_kinds(folder, width, *flags):
    return {k: compile_to(folder / f"{k}.so", network(k, width), *flags) for k in KINDS}


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Libraries with enough work for several threads, which they record in a timeline."""
    return compile_kinds(tmp_path_factory.mktemp("wide"), 192, "--include-key", "profile")


@pytest.fixture(scope="module")
def narrow(tmp_path_factory):
    return compile_kinds(tmp_path_factory.mktemp("narrow"), 8)


@pytest.fixture(scope="module")
def stress(tmp_path_factory):
    program = tmp_path_factory.mktemp("stress") / "stress"
    call(*CLANG, PROGRAMS / "stress.c", "-o", program)
    return program


def feeds_for(kind):
    rng = np.random.default_rng(0)
    rows = [16] * 8 if kind == "static" else [1, 40, 7, 64, 0, 16, 33, 5]
    return [{"x0": rng.standard_normal((n, 192), np.float32)} for n in rows]


@pytest.mark.parametrize("guard", ["0", "1"])
def test_eight_threads_with_instances_give_the_single_threaded_answers(stress, wide, guard):
    call(stress, "threads", *wide.values(), env={**os.environ, "INGOT_GUARD_PAGES": guard})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("threads", [1, 3])
def test_eight_threads_with_one_python_model_give_the_single_threaded_answers(wide, kind, threads):
    feeds = feeds_for(kind)
    want = list(map(ingot.load(wide[kind], threads=1).run, feeds))
    with ingot.load(wide[kind], threads=threads) as model, ThreadPoolExecutor(8) as pool:
        # All are kept until the end, so one that a later run overwrites shows.
        got = list(pool.map(model.run, feeds * 25))
    for outputs, expected in zip(got, want * 25, strict=True):
        compare(outputs, expected, tolerance=0)


def test_the_runtime_is_clean_under_thread_sanitizer(tmp_path):
    sources = [path for path in (ROOT / "lib/Runtime").glob("*.c") if path.name != "Embedded.c"]
    library = [*SANITIZE, "-ffreestanding", "-fPIC", "-fvisibility=hidden"]
    # The sanitizer has its own of whatever these builtins define.
    call(*library, "-c", *(path for path in sources if path.name != "Builtins.c"), cwd=tmp_path)
    for kind in ("STATIC", "DYNAMIC", "RACY"):
        parts = [PROGRAMS / "handwritten.c", *tmp_path.glob("*.o")]
        call(*library, f"-D{kind}", "-shared", *parts, "-o", tmp_path / f"{kind}.so")
    call(*SANITIZE, PROGRAMS / "stress.c", "-o", tmp_path / "stress")

    def reports(*libraries, status=0, **variables):
        # It also reads UBSan's options, which may send its reports to a file.
        options = {"TSAN_OPTIONS": "halt_on_error=1", "UBSAN_OPTIONS": ""}
        environment = {**os.environ, **options, **variables}
        command = ["./stress", "threads", *libraries]
        return call(*command, status=status, cwd=tmp_path, env=environment).stderr

    assert reports("./STATIC.so", "./DYNAMIC.so") == ""
    assert reports("./DYNAMIC.so", INGOT_GUARD_PAGES="end") == ""
    # Nothing in the pool orders the tasks of one loop, and so hides their races.
    assert "data race" in reports("./RACY.so", status=66)


def check_growth(*command):
    # The C library's count then includes Python's objects, and no freed block that it has cached.
    exact = {"PYTHONMALLOC": "malloc", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    printed = call(*command, env={**os.environ, **exact}).stdout
    assert len(printed.splitlines()) == 3
    for name, *figures in map(str.split, printed.splitlines()):
        heap, pages, threads, files = map(int, figures)
        assert heap < HEAP_NOISE and (pages, threads, files) == (0, 0, 0), f"{name}: {figures}"


@pytest.mark.parametrize("kind", KINDS)
def test_long_use_from_c_leaves_nothing_behind(stress, narrow, kind):
    check_growth(stress, "growth", narrow[kind])


@pytest.mark.parametrize("kind", KINDS)
def test_long_use_from_python_leaves_nothing_behind(narrow, kind, full):
    if kind != "data-dependent" and not full:
        pytest.skip("runs with --full")
    check_growth(sys.executable, PROGRAMS / "growth.py", narrow[kind])


def worker_activity():
    """Each worker's state, and how often it has left a CPU."""
    return [
        [line for line in status.splitlines() if "State:" in line or "ctxt_switches" in line]
        for status in worker_statuses()
    ]


@pytest.mark.parametrize("threads", [2, 4 * len(os.sched_getaffinity(0))])
def test_the_workers_of_an_idle_model_sleep_and_do_not_wake(wide, threads):
    with ingot.load(wide["static"], threads=threads) as model:
        model.run(feeds_for("static")[0])
        for _ in range(100):
            before = worker_activity()
            time.sleep(0.2)
            if worker_activity() == before and all("sleeping" in w[0] for w in before):
                assert len(before) >= threads - 1
                return
    pytest.fail(f"the workers stay active: {before}")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("side", ["1", "start", "end"])
def test_guard_pages_change_no_answer(wide, kind, side, monkeypatch):
    plain = ingot.load(wide[kind], threads=3)
    monkeypatch.setenv("INGOT_GUARD_PAGES", side)
    guarded = ingot.load(wide[kind], threads=3)
    for feeds in feeds_for(kind):
        compare(guarded.run(feeds), plain.run(feeds), tolerance=0)


def test_guard_pages_keep_a_models_own_refusals(guard_pages):
    model = ingot.compile(lookup().model())
    with pytest.raises(ingot.RunError, match="gather0"):
        model.run({"x0": np.array([0, 4])})
    assert model.run({"x0": np.array([1, 0])})[0].tolist() == [[3, 4, 5], [0, 1, 2]]


@emulated
def test_guard_pages_on_aarch64(tmp_path, guard_pages):
    g = Graph()
    g.output(g.MatMul(g.input([5, 7]), g.weight([7, 3])))
    check_program([*AARCH64, executable(tmp_path, g, "--target", "aarch64")], tmp_path, g)
