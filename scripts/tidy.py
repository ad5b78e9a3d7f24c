"""Runs clang-tidy on the given files in parallel, skipping those known to be clean.

A clean result is stored under a hash of the file, its flags, the configuration and clang-tidy's
version. It lists every header that the file read, and holds for as long as those are unchanged.
No key contains the checkout's path, so checkouts share results.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
PLUGIN = ROOT / "scripts" / "TidyScope.cpp"
LLVM_INCLUDE = "-isystem/usr/lib/llvm-22/include"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ingot", "tidy")

# For what CMake does not compile itself: most of the runtime, examples and tests' programs.
OTHER_FLAGS = [f"-I{ROOT}/include", f"-isystem{BUILD}/examples", LLVM_INCLUDE]
STANDARDS = {".c": "-std=gnu17", ".cpp": "-std=c++20"}


def read_flags() -> dict[Path, list[str]]:
    """Returns the flags of each file that CMake compiles, the precompiled header among them."""
    flags = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"]).resolve()] = words[1 : words.index("-o")]
    return flags


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else "missing"


def portable(text: object) -> str:
    return str(text).replace(f"{ROOT}/", "")


def build_plugin() -> Path:
    """Returns the plugin's library, whose name is a hash of its source and clang-tidy's version."""
    version = subprocess.check_output([TIDY, "--version"])
    library = CACHE / f"{hashlib.sha256(version + PLUGIN.read_bytes()).hexdigest()}.so"
    if not library.exists():
        flags = ["-std=c++20", "-shared", "-fPIC", "-fuse-ld=lld", LLVM_INCLUDE]
        subprocess.run(["clang++-22", *flags, PLUGIN, "-o", library], check=True)
    return library


def cache_entry(source: Path, flags: list[str], plugin: Path) -> Path:
    configs = [digest(f / ".clang-tidy") for f in source.parents if f.is_relative_to(ROOT)]
    # A precompiled header's name is a hash of what it holds, so its folder does not matter.
    words = [Path(flag).name if flag.endswith(".pch") else flag for flag in flags]
    key = portable([plugin.name, str(source), digest(source), words, configs])
    return CACHE / hashlib.sha256(key.encode()).hexdigest()


def is_clean(entry: Path) -> bool:
    try:
        headers = json.loads(entry.read_text())
    except (OSError, ValueError):
        return False
    return all(digest(ROOT / path) == expected for path, expected in headers.items())


def read_dependencies(rule: str) -> list[Path]:
    """Parses the rule for make that the preprocessor writes."""
    words = re.findall(r"(?:\\.|[^\s\\])+", rule.partition(": ")[2])
    return [(BUILD / re.sub(r"\\(.)", r"\1", word)).resolve() for word in words]


def check(plugin: Path, source: Path, flags: list[str], entry: Path) -> bool:
    # A folder, since the preprocessor removes its file when an include is missing.
    with tempfile.TemporaryDirectory() as folder:
        rule = Path(folder, "rule")
        command = [TIDY, "--quiet", f"--load={plugin}", str(source), "--", *flags]
        command.append(f"-Wp,-MD,{rule}")
        result = subprocess.run(command, cwd=BUILD, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        headers = read_dependencies(rule.read_text())
    # The rule also names what the precompiled header was made from, beside that header.
    precompiled = {Path(flag).with_suffix(".h") for flag in flags if flag.endswith(".pch")}
    entry.write_text(json.dumps({portable(h): digest(h) for h in headers if h not in precompiled}))
    return True


def main(names: list[str]) -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    plugin = build_plugin()
    known = read_flags()
    jobs = []
    for source in (Path(name).resolve() for name in names):
        flags = known.get(source) or [STANDARDS[source.suffix], *OTHER_FLAGS]
        entry = cache_entry(source, flags, plugin)
        if not is_clean(entry):
            jobs.append((source, flags, entry))
    print(f"{len(jobs)} of {len(names)} files to check", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda job: check(plugin, *job), jobs))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
