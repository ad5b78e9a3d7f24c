"""The compile cache: a folder that processes share.

    v1/KEY/record     a checksum, then JSON. Its modification time is that of the last use
    v1/KEY/library    if the entry has one
    v1/KEY.lock       held by the process that makes or removes the entry. It names that
                      process's temporary folder
    v1/KEY.tmp/       an entry that is being written or removed

An entry appears and goes by a rename, and never changes. So a reader takes no lock: if anything
fails under it, it starts again with the lock.
"""

import errno
import fcntl
import grp
import hashlib
import json
import os
import pwd
import re
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .errors import CacheWarning, LoadError, OptionError, warn
from .model import StrPath

_T = TypeVar("_T")

_FORMAT = "v1"
_WORKSPACE = "ingot-"
_DEFAULT_SIZE = "10G"
_OURS = re.compile(r"([0-9a-f]{64})(\.lock|\.tmp)?")
# A smaller file is hashed whenever it is asked about. A larger one is known by its status.
_LARGE = 4 << 20
# A file may change again within one tick of its file system's clock, and keep its status.
_SETTLED_NS = 2 * 10**9
# A stored library's modification time, which any write to it would replace.
_UNTOUCHED_NS = 10**18
# Writes of this size let the system cache the weights in huge pages.
_HUGE_PAGE = 2 << 20
_BLOCK = 4096


class Entry(NamedTuple):
    """Anything that JSON holds, and perhaps a library."""

    data: Any
    library: Path | None = None


def default_folder() -> Path:
    if folder := os.environ.get("INGOT_CACHE_DIR"):
        return Path(folder).expanduser()
    base = os.environ.get("XDG_CACHE_HOME", "")
    return (Path(base) if os.path.isabs(base) else Path.home() / ".cache") / "ingot"


def clear_cache(folder: StrPath | None = None) -> None:
    """Empties the compile cache. Loaded models keep working, and running compiles carry on."""
    entries = (default_folder() if folder is None else Path(folder)) / _FORMAT
    if entries.is_dir():
        Cache(entries, 0).trim()


def open_cache(choice: bool | StrPath | None) -> "Cache":
    """The cache that the keyword `cache` names. One that cannot be used keeps nothing."""
    if not choice:
        return Cache(None, 0)
    limit = _size_limit()
    if choice is True and (not limit or os.environ.get("INGOT_NO_CACHE", "") not in ("", "0")):
        return Cache(None, 0)
    try:
        folder = (default_folder() if choice is True else Path(choice)).resolve()
        folder.mkdir(0o700, parents=True, exist_ok=True)
        _check_trust(folder)
        entries = folder / _FORMAT
        entries.mkdir(0o755, exist_ok=True)
        _check_trust(entries.resolve())
        if os.statvfs(entries).f_flag & os.ST_NOEXEC:
            raise OSError(errno.EPERM, "No library loads from a noexec mount", str(folder))
    except (OSError, RuntimeError) as error:
        _give_up("compiling without the cache", error)
        return Cache(None, 0)
    return Cache(entries, limit)


class Cache:
    """Entries by key, of which the least recently used go once they pass `limit` bytes."""

    def __init__(self, folder: Path | None, limit: int, is_quiet: bool = False) -> None:
        self._folder, self._limit = folder, limit
        self._is_quiet = is_quiet

    @property
    def is_on(self) -> bool:
        return self._folder is not None

    def fetch(
        self,
        facts: Callable[[], object],
        make: Callable[[Path], Entry],
        use: Callable[[Entry], _T],
    ) -> _T:
        """Uses the stored entry, or else one that `make` writes into a temporary folder.

        `facts` gives all that the entry depends on, as JSON, or raises OSError if it cannot.
        """
        key = self._key(facts)
        if key:
            with suppress(LoadError):
                if entry := self._read(key):
                    return use(entry)
        with ExitStack() as stack:
            lock = None
            if key:
                try:
                    lock = stack.enter_context(self._lock(key))
                except OSError as error:
                    self._cannot_store(error)
                    key = None
            if key and (entry := self._read(key)):
                return use(entry)
            workspace = stack.enter_context(tempfile.TemporaryDirectory(prefix=_WORKSPACE))
            if lock is not None:
                with suppress(OSError):
                    os.pwrite(lock, os.fsencode(workspace) + b"\0", 0)
            entry = make(Path(workspace))
            # If a file changed meanwhile, there is no telling which version was read.
            if key and key == self._key(facts):
                entry = self._store(key, entry)
            result = use(entry)
        if key:
            with suppress(OSError):
                self.trim()
        return result

    def digest(self, path: StrPath) -> str:
        """A file's hash. That of a large one is remembered for as long as it is untouched."""
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
        if status.st_size < _LARGE or time.time_ns() - status.st_ctime_ns < _SETTLED_NS:
            return _hash_file(path)
        # Hashing again is no cause for a warning, as in a read-only cache that is warm.
        return Cache(self._folder, self._limit, is_quiet=True).fetch(
            lambda: ["digest", _signature(path)],
            lambda _: Entry(_hash_file(path)),
            lambda entry: str(entry.data),
        )

    def trim(self) -> None:
        """Evicts down to the limit, and sweeps up after processes that were killed."""
        assert self._folder
        entries, litter = [], set()
        for name in os.listdir(self._folder):
            if not (match := _OURS.fullmatch(name)):
                continue
            if match[2]:
                litter.add(match[1])
            else:
                entries.append((*_last_use_and_size(self._folder / name), name))
        for key in litter:
            with suppress(BlockingIOError), self._lock(key, wait=False):
                _remove(self._path(key, ".tmp"))
        total = sum(size for _, size, _ in entries)
        for _, size, key in sorted(entries):
            if total <= self._limit:
                break
            with suppress(BlockingIOError), self._lock(key, wait=False):
                self._discard(key)
                total -= size

    def _key(self, facts: Callable[[], object]) -> str | None:
        if self._folder is None:
            return None
        try:
            return hashlib.sha256(json.dumps(facts()).encode()).hexdigest()
        except OSError:
            # The compiler says best what is wrong with a file.
            return None

    def _path(self, key: str, suffix: str = "") -> Path:
        assert self._folder
        return self._folder / (key + suffix)

    @contextmanager
    def _lock(self, key: str, wait: bool = True) -> Iterator[int]:
        """The system frees the lock of a process that dies."""
        path = self._path(key, ".lock")
        while True:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                # The last holder removed its file, and a lock on that one excludes nobody.
                if _names(path, descriptor):
                    try:
                        _remove_abandoned_workspace(descriptor)
                        yield descriptor
                    finally:
                        with suppress(OSError):
                            path.unlink()
                    return
            finally:
                # Closing would not free it, if another thread has forked meanwhile.
                with suppress(OSError):
                    fcntl.flock(descriptor, fcntl.LOCK_UN)
                os.close(descriptor)

    def _read(self, key: str) -> Entry | None:
        """Nothing, unless the entry is there and intact."""
        record, library = self._path(key) / "record", self._path(key) / "library"
        try:
            checksum, _, text = record.read_bytes().partition(b"\n")
            if checksum != _checksum(key, text):
                return None
            data, stored = json.loads(text)
            if stored and not _is_intact(library, *stored):
                return None
        except OSError:
            return None
        with suppress(OSError):
            _touch(record)
        return Entry(data, library if stored else None)

    def _store(self, key: str, entry: Entry) -> Entry:
        """Returns the entry in its new place, or as it was if it could not be stored."""
        pending, stored = self._path(key, ".tmp"), None
        try:
            self._discard(key)
            pending.mkdir(0o755)
            if entry.library:
                stored = entry.library.stat().st_size, _hash_file(entry.library)
                if stored[0] > self._limit:
                    raise OSError(f"its {stored[0]} bytes are more than INGOT_CACHE_SIZE")
                with entry.library.open("rb") as source:
                    _write(pending / "library", iter(lambda: source.read(_HUGE_PAGE), b""))
                os.utime(pending / "library", ns=(_UNTOUCHED_NS, _UNTOUCHED_NS))
            text = json.dumps([entry.data, stored]).encode()
            _write(pending / "record", iter([_checksum(key, text), b"\n", text]))
            _touch(pending / "record")
            pending.rename(self._path(key))
        except OSError as error:
            with suppress(OSError):
                _remove(pending)
            self._cannot_store(error)
            return entry
        return Entry(entry.data, self._path(key) / "library" if stored else None)

    def _discard(self, key: str) -> None:
        pending = self._path(key, ".tmp")
        _remove(pending)
        with suppress(FileNotFoundError):
            self._path(key).rename(pending)
        _remove(pending)

    def _cannot_store(self, error: OSError) -> None:
        if not self._is_quiet:
            self._is_quiet = True
            _give_up(f"cannot add to the cache in {self._folder}", error)


def _signature(path: StrPath) -> list[int]:
    """What changes whenever a file does. No program can set the last of them back."""
    status = os.stat(path)
    return [status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _size_limit() -> int:
    text = os.environ.get("INGOT_CACHE_SIZE") or _DEFAULT_SIZE
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([KMGT])I?)?B?", text.strip().upper())
    if not match:
        raise OptionError(f"INGOT_CACHE_SIZE must be a size such as 500M or 20G, but is '{text}'")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def _give_up(what: str, error: Exception) -> None:
    warn(f"{what}: {error}; INGOT_CACHE_DIR names another folder", CacheWarning)


def _check_trust(folder: Path) -> None:
    """Whoever can write an entry, or swap a folder above it, can run code in this process."""
    for path in (folder, *folder.parents):
        status = path.stat()
        is_shared = status.st_mode & stat.S_IWOTH or (
            status.st_mode & stat.S_IWGRP and not _is_own_group(status.st_gid)
        )
        is_guarded = path != folder and status.st_mode & stat.S_ISVTX
        if status.st_uid not in (0, os.geteuid()) or (is_shared and not is_guarded):
            raise OSError(f"other users can write to {path}")


def _is_own_group(number: int) -> bool:
    """Many systems give each user a group, and then let groups write by default."""
    try:
        user, group = pwd.getpwuid(os.geteuid()), grp.getgrgid(number)
    except KeyError:
        return False
    return group.gr_name == user.pw_name and set(group.gr_mem) <= {user.pw_name}


def _names(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False


def _remove_abandoned_workspace(lock: int) -> None:
    """A lock's file has content only if its holder died, since a live one removes the file."""
    if os.fstat(lock).st_uid == os.geteuid():
        path = os.fsdecode(os.pread(lock, _BLOCK, 0).partition(b"\0")[0])
        if os.path.isabs(path) and os.path.basename(path).startswith(_WORKSPACE):
            shutil.rmtree(path, ignore_errors=True)


def _hash_file(path: StrPath) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _checksum(key: str, text: bytes) -> bytes:
    return hashlib.sha256(key.encode() + text).hexdigest().encode()


def _is_intact(library: Path, size: int, digest: str) -> bool:
    status = library.stat()
    is_untouched = size >= _LARGE and status.st_mtime_ns == _UNTOUCHED_NS
    return status.st_size == size and (is_untouched or _hash_file(library) == digest)


def _touch(path: Path) -> None:
    # The file system's own clock is too coarse to order uses.
    now = time.time_ns()
    os.utime(path, ns=(now, now))


def _write(path: Path, chunks: Iterator[bytes]) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644), "wb") as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())


def _remove(path: Path) -> None:
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(path.lstat().st_mode):
            shutil.rmtree(path)
        else:
            path.unlink()


def _last_use_and_size(entry: Path) -> tuple[int, int]:
    last_use, size = 0, _BLOCK
    with suppress(OSError):
        size += (entry / "library").stat().st_size
    with suppress(OSError):
        status = (entry / "record").stat()
        last_use, size = status.st_mtime_ns, size + status.st_size
    return last_use, size
