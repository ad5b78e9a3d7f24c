"""The compile cache: what its keys hold, and processes that share it, die or run out of room."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

import ingot
from artifacts import call
from ingot import cache, compiler, fingerprint, programs

X = np.float32([1, 2, 3])


def model_of(body="y = Neg(x)", inputs="float[3] x", output="float[3] y"):
    header = '<ir_version: 9, opset_import: ["" : 18]>'
    return parser.parse_model(f"{header} g ({inputs}) => ({output}) {{ {body} }}")


def run(model):
    return model.run({"x": X})[0].tolist()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("INGOT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def commands(monkeypatch):
    """The commands of the compiler that this process has run."""
    seen, original = [], compiler._run

    def record(arguments, *rest):
        seen.append(arguments[0])
        return original(arguments, *rest)

    monkeypatch.setattr(compiler, "_run", record)
    return seen


def libraries(folder):
    return sorted(folder.glob("v1/*/library"))


def litter(folder):
    return [path.suffix for path in folder.glob("v1/*.*")]


def fetch(store, key, made, size=1000):
    """Uses an entry that costs no compile, and notes in `made` if it had to be made."""

    def make(temporary):
        made.append(key)
        (temporary / "library").write_bytes(key.encode() * size)
        return cache.Entry(key, temporary / "library")

    def use(entry):
        try:
            return entry.library.read_bytes()
        except OSError as error:
            raise ingot.LoadError(error) from None

    assert store.fetch(lambda: key, make, use) == key.encode() * size


def test_a_warm_session_runs_no_compiler_and_repeats_its_warnings(tmp_path, commands):
    reports = []
    for name in "ab":
        (tmp_path / name).mkdir()
        onnx.save(model_of(output="float[4] y"), path := tmp_path / name / "m.onnx")
        with pytest.warns(ingot.CompileWarning, match=f"/{name}/m.onnx.*stale"):
            reports.append((session := ingot.InferenceSession(path)).model.report)
        assert run(session.model) == [-1, -2, -3]
    assert commands == ["inspect", "compile"] and reports[0] == reports[1]


def test_the_key_holds_the_content_of_every_file(tmp_path, commands):
    model = model_of("s = Mul(x, w) y = Add(s, b)", "float[3] x, float[3] b")
    model.graph.initializer.append(numpy_helper.from_array(X, "w"))
    path, data, bias = tmp_path / "m.onnx", tmp_path / "w.bin", tmp_path / "b.npy"
    onnx.save(model, path, save_as_external_data=True, location=data.name, size_threshold=0)
    np.save(bias, 0 * X)

    def result(b=bias, **keywords):
        return run(ingot.compile(path, cache=True, bind={"b": b}, **keywords))

    assert result() == result() == [1, 4, 9]
    assert commands.count("compile") == 1
    before = data.stat()
    data.write_bytes((2 * X).tobytes())
    os.utime(data, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert result() == [2, 8, 18]
    np.save(bias, X)
    assert result() == [3, 10, 21]
    assert (result(b=-X), result(b=2 * X)) == ([1, 6, 15], [4, 12, 24])
    path.write_bytes(path.read_bytes().replace(b"Add", b"Sub"))
    assert result(threads=1) == result(threads=2) == [1, 6, 15]
    assert commands.count("compile") == 6

    schedules = tmp_path / "m.schedules"
    call(programs.find(), "compile", path, "--emit=schedules", "-o", schedules)
    result(schedules=schedules)
    schedules.write_text("nonsense")
    with pytest.raises(ingot.CompileError, match=r"m\.schedules"):
        result(schedules=schedules)


def test_the_key_holds_the_flags_the_cpu_and_the_compiler(tmp_path, folder, monkeypatch):
    def entries_after(**keywords):
        ingot.compile(model_of(), cache=True, **keywords)
        return len(libraries(folder))

    assert (entries_after(), entries_after(opt_level=0)) == (1, 2)
    monkeypatch.setattr(fingerprint, "of_host", lambda: ["another"])
    assert entries_after() == 3

    # A copy of libIngot is the same compiler, until a byte of it differs.
    found = dict(programs.libraries(programs.find()))
    (name,) = [name for name in found if name.startswith("libIngot")]
    found[name] = shutil.copy(found[name], tmp_path)
    monkeypatch.setattr(programs, "libraries", lambda program: found)
    assert entries_after() == 3
    with open(found[name], "ab") as file:
        file.write(b"\0")
    assert entries_after() == 4


def test_a_large_file_is_hashed_once_until_it_is_touched(tmp_path, monkeypatch):
    hashed, original = [], cache._hash_file
    monkeypatch.setattr(cache, "_hash_file", lambda path: hashed.append(path) or original(path))
    monkeypatch.setattr(cache, "_SETTLED_NS", 0)
    store, path = cache.open_cache(True), tmp_path / "weights"
    path.write_bytes(bytes(5 << 20))
    first, before = store.digest(path), path.stat()
    assert store.digest(path) == first and len(hashed) == 1
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_bytes(b"\1" * (5 << 20))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert store.digest(path) != first


def test_a_model_that_changes_while_it_compiles_is_not_stored(tmp_path, folder, monkeypatch):
    onnx.save(model_of(), path := tmp_path / "m.onnx")
    original = compiler._run

    def swap(arguments, *rest):
        if arguments[0] == "compile":
            onnx.save(model_of("y = Abs(x)"), path)
        return original(arguments, *rest)

    monkeypatch.setattr(compiler, "_run", swap)
    assert run(ingot.compile(path, cache=True)) == [1, 2, 3]
    assert not libraries(folder)


def flip(path):
    with open(path, "r+b") as file:
        file.seek(-2, os.SEEK_END)
        file.write(b"#")


@pytest.mark.parametrize("size", [1000, 5 << 20])
@pytest.mark.parametrize("part", ["library", "record"])
@pytest.mark.parametrize("damage", [flip, os.remove, lambda path: os.truncate(path, 70)])
def test_a_damaged_entry_is_made_again(folder, damage, part, size):
    store, made = cache.open_cache(True), []
    fetch(store, "a", made, size)
    damage(libraries(folder)[0].with_name(part))
    for _ in range(2):
        fetch(store, "a", made, size)
    assert made == ["a", "a"] and not litter(folder)


def test_the_least_recently_used_go_first(monkeypatch):
    monkeypatch.setenv("INGOT_CACHE_SIZE", "0.25M")
    store, made = cache.open_cache(True), []
    for key in "abacab":
        fetch(store, key, made, 100_000)
    assert made == list("abcb")
    with pytest.warns(ingot.CacheWarning, match="more than INGOT_CACHE_SIZE"):
        fetch(store, "d", made, 300_000)
    fetch(store, "a", made, 100_000)
    assert made == list("abcbd")
    monkeypatch.setenv("INGOT_CACHE_SIZE", "plenty")
    with pytest.raises(ingot.OptionError, match="INGOT_CACHE_SIZE must be a size"):
        cache.open_cache(True)


def test_clearing_spares_loaded_models_and_other_files(folder, tmp_path):
    model = ingot.compile(model_of(), cache=folder)
    (folder / "v1" / "notes").write_text("mine")
    ingot.clear_cache()
    assert os.listdir(folder / "v1") == ["notes"]
    model.save(tmp_path / "saved.so")
    assert run(model) == run(ingot.load(tmp_path / "saved.so")) == [-1, -2, -3]


@pytest.mark.filterwarnings("error")
def test_eviction_never_breaks_a_reader(folder):
    def work(seed):
        store = cache.open_cache(True)
        for turn in range(40):
            if seed == 0:
                ingot.clear_cache()
            fetch(store, "abc"[(seed + turn) % 3], [])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert not litter(folder)


WORKER = """
import os, sys, time
import ingot
from ingot import compiler

def record(arguments, *rest, original=compiler._run):
    print(arguments[0], flush=True)
    return original(arguments, *rest)

compiler._run = record
print("ready", flush=True)
if sys.stdin.readline() == "hang\\n":
    def hang(descriptor):
        if os.readlink(f"/proc/self/fd/{descriptor}").endswith("library"):
            print("storing", flush=True)
            time.sleep(600)
    os.fsync = hang
assert ingot.InferenceSession("m.onnx").run(None, {"x": [1, 2, 3]})[0].tolist() == [-1, -2, -3]
"""


def start_worker(folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"TMPDIR": str(folder)}
    return subprocess.Popen([sys.executable, "-c", WORKER], cwd=folder, env=environment, **pipes)


def test_processes_that_start_at_once_compile_once(tmp_path, folder):
    onnx.save(model_of(), tmp_path / "m.onnx")
    workers = [start_worker(tmp_path) for _ in range(4)]
    assert all(worker.stdout.readline() == "ready\n" for worker in workers)
    for worker in workers:
        print(file=worker.stdin, flush=True)
    printed = "".join(worker.communicate()[0] for worker in workers)
    assert sorted(printed.split()) == ["compile", "inspect"]
    assert not any(worker.returncode for worker in workers) and not litter(folder)


def test_a_killed_writer_leaves_no_entry_and_is_swept(tmp_path, folder):
    onnx.save(model_of(), path := tmp_path / "m.onnx")
    compiler.describe(path, cache=True)
    with start_worker(tmp_path) as worker:
        try:
            print("hang", file=worker.stdin, flush=True)
            printed = [worker.stdout.readline().strip() for _ in range(3)]
            assert printed == ["ready", "compile", "storing"]
            fetch(cache.open_cache(True), "a", [])
            assert sorted(litter(folder)) == [".lock", ".tmp"]
            assert list(tmp_path.glob("ingot-*"))
        finally:
            worker.send_signal(signal.SIGKILL)
    fetch(cache.open_cache(True), "b", [])
    assert not litter(folder) and len(libraries(folder)) == 2
    assert not list(tmp_path.glob("ingot-*"))
    assert run(ingot.InferenceSession(path).model) == [-1, -2, -3]


def test_a_full_disk_stores_nothing(folder, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.warns(ingot.CacheWarning, match="No space left"):
        assert run(ingot.compile(model_of(), cache=True)) == [-1, -2, -3]
    assert not os.listdir(folder / "v1")


@pytest.mark.filterwarnings("error")
def test_a_read_only_folder_still_gives_what_it_has(tmp_path, monkeypatch):
    store, made = cache.open_cache(True), []
    fetch(store, "a", made)

    # Permissions would not stop root.
    def refuse(path, *arguments, **keywords):
        if "/cache/v1/" in str(path):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return original(path, *arguments, **keywords)

    original = os.open
    monkeypatch.setattr(os, "open", refuse)
    monkeypatch.setattr(os, "utime", refuse)
    monkeypatch.setattr(cache, "_SETTLED_NS", 0)
    (tmp_path / "weights").write_bytes(bytes(5 << 20))
    assert store.digest(tmp_path / "weights")
    fetch(store, "a", made)
    with pytest.warns(ingot.CacheWarning, match="Read-only"):
        fetch(store, "b", made)
    assert made == ["a", "b"]


def test_a_folder_that_cannot_be_made(folder):
    folder.write_text("a file")
    with pytest.warns(ingot.CacheWarning, match="without the cache.*INGOT_CACHE_DIR"):
        assert run(ingot.InferenceSession(model_of()).model) == [-1, -2, -3]


@pytest.mark.parametrize(("where", "mode"), [(".", 0o1777), ("v1", 0o757), ("..", 0o777)])
def test_a_folder_that_others_can_write_is_not_trusted(folder, where, mode):
    made = []
    fetch(cache.open_cache(True), "a", made)
    (folder / where).chmod(mode)
    with pytest.warns(ingot.CacheWarning, match="other users can write"):
        fetch(cache.open_cache(True), "a", made)
    assert made == ["a", "a"]


def test_where_it_is_and_when_it_is_off(folder, tmp_path, monkeypatch):
    ingot.compile(model_of())
    ingot.InferenceSession(model_of(), cache=False)
    monkeypatch.setenv("INGOT_NO_CACHE", "1")
    assert not cache.open_cache(True).is_on and not folder.exists()

    monkeypatch.delenv("INGOT_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache.default_folder() == tmp_path / "ingot"
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert cache.default_folder() == Path.home() / ".cache" / "ingot"
