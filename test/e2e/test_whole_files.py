"""Files are written whole or not at all, and an artifact that is not whole is not loaded."""

import errno
import os
import pickle
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

import ingot
from artifacts import call, compile_to, executable
from harness import ROOT, Graph

INGOT = ROOT / "build/bin/ingot"
EARLIER = b"earlier"
SAVE = "import ingot, sys; ingot.load(sys.argv[1]).save(sys.argv[2])"

# What writes into the folder {out}, and the files that it writes there.
WRITERS = {
    "shared": ("ingot compile m.onnx -o {out}/m.so", "m.so m.h"),
    "static": ("ingot compile m.onnx --emit static -o {out}/m.a", "m.a m.h"),
    "object": ("ingot compile m.onnx --emit object -o {out}/m.o", "m.o m.h"),
    "exe": ("ingot compile m.onnx --emit exe -o {out}/m", "m"),
    **{
        kind: (f"ingot compile m.onnx --emit {kind} {flags} -o {{out}}/text", "text")
        for kind, flags in [
            *[(kind, "") for kind in ("mlir", "llvm", "asm", "schedules")],
            ("ptx", "--target cuda:sm_80"),
        ]
    },
    "report": ("ingot compile m.onnx -o other.so --report {out}/r.json", "r.json"),
    "page": ("ingot compile m.onnx -o other.so --report {out}/r.html", "r.html"),
    "trace": ("ingot bench m.so --runs 1 --trace {out}/t.json", "t.json"),
    "run": ("ingot run m.so --input x.npy --output-dir {out}", "neg0.npy add1.npy"),
    "program": ("./model --input x.npy --output-dir {out}", "neg0.npy add1.npy"),
    "save": ("python -c SAVE m.so {out}/m.so", "m.so m.h"),
}
GROUPS = ["shared", "run", "program", "save"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Holds a model, its library, its program and an input."""
    folder, g = tmp_path_factory.mktemp("home"), Graph()
    x = g.input([8])
    g.output(g.Neg(x), g.Add(x, g.weight([4096, 8])))
    np.save(folder / "x.npy", g.feeds[x])
    compile_to(folder / "m.so", g.model(), "--include-key", "profile")
    executable(folder, g)
    source = Path(__file__).parent / "programs/interrupt.c"
    call("clang-22", "-shared", "-fPIC", source, "-o", folder / "interrupt.so")
    return folder


def prepare(writer, out):
    """Puts earlier outputs into the folder, and returns the command."""
    line, names = WRITERS[writer]
    for name in names.split():
        (out / name).write_bytes(EARLIER)
    words = {"ingot": INGOT, "python": sys.executable, "SAVE": SAVE}
    return [words.get(word, word.format(out=out)) for word in line.split()]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@contextmanager
def mounted(folder, options):
    """A file system that only a child process has mounted, and so goes with it."""
    script = 'mount -t tmpfs -o "$1" none "$2" && echo mounted && read line'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", options, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs a mount namespace")
        yield Path(f"/proc/{holder.pid}/root{folder}")


@pytest.fixture
def disk(tmp_path):
    with mounted(tmp_path, "size=256k") as folder:
        yield folder


def fill(disk, spare=0):
    with open(disk / "filler", "wb", buffering=0) as file:
        with suppress(OSError):
            while True:
                file.write(bytes(4096))
        file.truncate(file.tell() - spare)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_leaves_the_earlier_files(home, disk, writer):
    command = prepare(writer, disk)
    # Of two files, the smaller fits.
    fill(disk, spare=64 << 10 if " " in WRITERS[writer][1] else 0)
    before = contents(disk)
    message = call(*command, cwd=home, status=1).stderr
    assert "No space left on device" in message and f"{disk}/" in message
    assert contents(disk) == before


def test_a_full_disk_leaves_the_tuners_file(home, disk):
    call(INGOT, "compile", "m.onnx", "--emit=schedules", "-o", disk / "tuned", cwd=home)
    fill(disk)
    before = contents(disk)
    message = call(INGOT, "tune", "m.onnx", "-o", disk / "tuned", cwd=home, status=1).stderr
    assert "No space left on device" in message and contents(disk) == before


def test_a_full_disk_leaves_no_part_of_a_sessions_profile(home, disk):
    options = ingot.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(disk / "profile")
    session = ingot.InferenceSession(home / "m.onnx", options)
    fill(disk)
    with pytest.raises(OSError, match="No space left"):
        session.end_profiling()
    assert os.listdir(disk) == ["filler"]


def test_a_full_temporary_folder(home, disk, tmp_path):
    fill(disk)
    options = {"cwd": home, "env": os.environ | {"TMPDIR": str(disk)}}
    call(INGOT, "compile", "m.onnx", "-o", tmp_path / "m.so", **options)
    message = call(INGOT, "run", "m.onnx", "--input=x.npy", status=1, **options).stderr
    assert f"{disk}/" in message and "No space left on device" in message
    assert os.listdir(disk) == ["filler"]


@pytest.mark.parametrize("writer", GROUPS)
def test_a_read_only_folder(home, tmp_path, writer):
    command = prepare(writer, tmp_path)
    with mounted(tmp_path, "ro") as disk:
        command = [str(word).replace(str(tmp_path), str(disk)) for word in command]
        assert "Read-only file system" in call(*command, cwd=home, status=1).stderr


def stopping(home, folder, after, count, number, **more):
    settings = {"FOLDER": folder, "AFTER": after, "COUNT": count, "SIGNAL": int(number)}
    preload = f"{os.environ.get('LD_PRELOAD', '')} {home}/interrupt.so"
    env = os.environ | {f"STOP_{key}": str(value) for key, value in settings.items()}
    return {
        "cwd": home,
        "env": env | {"LD_PRELOAD": preload} | more,
        # A shell's background jobs ignore it.
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=lambda stop: stop.name)
@pytest.mark.parametrize("writer", [*GROUPS, "mlir", "trace"])
def test_a_kill_while_writing_leaves_the_earlier_files_and_no_others(home, tmp_path, writer, stop):
    command = prepare(writer, tmp_path)
    before = contents(tmp_path)
    options = stopping(home, tmp_path, "write", len(before), stop, TMPDIR=str(tmp_path))
    call(*command, status=-stop, **options)
    assert contents(tmp_path) == before


def test_a_kill_leaves_no_temporary_library(home, tmp_path):
    options = stopping(home, tmp_path, "write", 2, signal.SIGKILL, TMPDIR=str(tmp_path))
    call(INGOT, "run", "m.onnx", "--input=x.npy", status=-signal.SIGKILL, **options)
    assert not contents(tmp_path)


@pytest.mark.parametrize("renames", [1, 2, 3])
@pytest.mark.parametrize("writer", ["shared", "program", "save"])
def test_a_kill_between_two_files_leaves_no_old_one_beside_a_new_one(
    home, tmp_path, writer, renames
):
    command = prepare(writer, tmp_path)
    options = stopping(home, tmp_path, "rename", renames, signal.SIGKILL)
    call(*command, status=-signal.SIGKILL, **options)
    files, names = contents(tmp_path), WRITERS[writer][1].split()
    assert names[0] in files
    assert {files[name] == EARLIER for name in names if name in files} == {renames == 1}


def test_an_interrupt_waits_for_the_last_file(home, tmp_path):
    options = stopping(home, tmp_path, "rename", 1, signal.SIGINT)
    call(*prepare("program", tmp_path), status=-signal.SIGINT, **options)
    assert sorted(np.load(path).size for path in tmp_path.iterdir()) == [8, 4096 * 8]


def test_a_file_system_without_nameless_files(home, tmp_path):
    command = prepare("shared", tmp_path)
    before = contents(tmp_path)
    options = stopping(home, tmp_path, "write", 2, signal.SIGINT, NO_TMPFILE="1")
    call(*command, status=-signal.SIGINT, **options)
    assert contents(tmp_path) == before
    call(*command, **stopping(home, tmp_path, "nothing", 0, 0, NO_TMPFILE="1"))
    assert contents(tmp_path).keys() == before.keys()
    assert ingot.load(tmp_path / "m.so").name == "m"


@pytest.mark.parametrize("writer", GROUPS)
def test_one_file_that_cannot_be_replaced_spares_the_other(home, tmp_path, writer):
    command = prepare(writer, tmp_path)
    first, second = (tmp_path / name for name in WRITERS[writer][1].split())
    second.unlink()
    second.mkdir()
    assert str(second) in call(*command, cwd=home, status=1).stderr
    assert first.read_bytes() == EARLIER and set(tmp_path.iterdir()) == {first, second}


def test_a_limit_on_file_size_is_an_error_and_not_a_signal(home, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    command = prepare("program", tmp_path)
    assert "File too large" in call(*command, cwd=home, preexec_fn=limit, status=1).stderr


def test_more_outputs_than_descriptors(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))

    g = Graph()
    g.output(*g.Split(g.input(np.arange(120)), num_outputs=120, results=120))
    np.save(tmp_path / "x.npy", g.feeds["x0"])
    call(executable(tmp_path, g), "--input=x.npy", cwd=tmp_path, preexec_fn=limit)
    assert [np.load(tmp_path / f"{name}.npy").item() for name in g.outputs] == [*range(120)]


def test_save_spares_the_model(home, tmp_path):
    (tmp_path / "m.onnx").write_bytes(EARLIER)
    model = ingot.load(home / "m.so")
    with pytest.raises(ingot.OptionError, match="would replace a model"):
        model.save(tmp_path / "m.onnx")
    with pytest.raises(OSError) as raised:
        model.save(tmp_path / ("n" * 300 + ".so"))
    assert raised.value.errno == errno.ENAMETOOLONG
    assert contents(tmp_path) == {"m.onnx": EARLIER}


def check_refused(library, home, path, words):
    """By each way in."""
    path.write_bytes(library)
    with pytest.raises(ingot.LoadError, match=words):
        ingot.load(path)
    blank, arguments, state = ingot.load(home / "m.so").__reduce_ex__(4)

    class Damaged:
        def __reduce__(self):
            return blank, arguments, state | {"library": library}

    with pytest.raises(ingot.LoadError, match=words):
        pickle.loads(pickle.dumps(Damaged()))
    for command in ["run", "bench", "inspect"]:
        message = call(INGOT, command, path, status=1).stderr
        assert message.startswith(f"error: {path}: ") and words in message


def test_a_library_cut_at_any_length(home, tmp_path, full):
    whole, path = (home / "m.so").read_bytes(), tmp_path / "cut.so"
    sizes = {*range(1, 1024), *range(1, len(whole), 1 if full else 61), len(whole) - 1}
    path.write_bytes(whole)
    for size in sorted(sizes, reverse=True):
        os.truncate(path, size)
        with pytest.raises(ingot.LoadError, match="truncated"):
            ingot.load(path)


@pytest.mark.parametrize("size", [3, 40, -70000, -1])
def test_every_command_refuses_a_cut_library(home, tmp_path, size):
    check_refused((home / "m.so").read_bytes()[:size], home, tmp_path / "m.so", "truncated")


def test_a_download_that_stopped_in_a_file_of_the_full_length(home, tmp_path):
    library = (home / "m.so").read_bytes()[:-70000] + bytes(70000)
    check_refused(library, home, tmp_path / "m.so", "truncated")


def test_a_newer_abi(home, tmp_path):
    library = (home / "m.so").read_bytes().replace(b"Ingot\0\0\0\1", b"Ingot\0\0\0\2")
    check_refused(library, home, tmp_path / "m.so", "newer Ingot")


def test_another_architecture(home, tmp_path):
    other = "aarch64" if os.uname().machine == "x86_64" else "x86-64-v2"
    call(INGOT, "compile", home / "m.onnx", "--target", other, cwd=tmp_path)
    check_refused((tmp_path / "m.so").read_bytes(), home, tmp_path / "m.so", "--target host")


def test_a_foreign_library_is_refused_and_not_run(home, tmp_path):
    source = f"""int creat(const char *, unsigned); int ingot_interface;
        __attribute__((constructor)) void start(void) {{ creat("{tmp_path}/ran", 0600); }}"""
    call("clang-22", "-xc", "-", "-shared", "-fPIC", "-o", tmp_path / "f.so", input=source)
    library = (tmp_path / "f.so").read_bytes()
    check_refused(library, home, tmp_path / "m.so", "not a library that Ingot compiled")
    assert not (tmp_path / "ran").exists()
