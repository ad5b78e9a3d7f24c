"""Finds the innermost loops in what `--emit asm` writes, by LLVM's comments."""

import re
from collections import defaultdict

MULTIPLY = re.compile(r"v?(mulps|fn?m(add|sub)\d+ps)\s|fm(ul|l[as])\s+v\d+\.4s")
VECTOR = re.compile(r"%[xyz]mm\d|\b[qvds]\d+\b")
STORE = re.compile(r"v?(mov|extract)\w*\s.*%[xyz]mm\d+, [^%]*\(|st(u?r|p|1)\s+[{ ]*[qvds]\d")


def inner_loops(text):
    """Returns, by kernel, the instructions of each loop that holds no other."""
    loops, innermost = defaultdict(list), []
    kernel = label = loop = None
    for line in text.splitlines():
        if function := re.match(r"([a-z]\w*?_\d+)\w*:", line):
            kernel, loop = function[1], None
        elif block := re.match(r"\.L(BB\w+):|(?:#|//) %bb\.\d+:", line):
            label, loop = block[1] or object(), None
        if "Inner Loop Header" in line:
            loop = label
            innermost.append((kernel, loop))
        elif member := re.search(r"in Loop: Header=(\w+)", line):
            loop = member[1]
        elif re.match(r"\t[a-z{]", line):
            loops[loop].append(line.strip())
    by_kernel = defaultdict(list)
    for kernel, loop in innermost:
        by_kernel[kernel].append(loops[loop])
    return by_kernel


def multiplies(loop):
    """The loop's f32 vector multiplications, fused or not."""
    return [line for line in loop if MULTIPLY.match(line)]


def spills(loop):
    """The instructions that move a vector between a register and its slot on the stack."""
    return [line for line in loop if re.search("Spill|Reload", line) and VECTOR.search(line)]


def stores(loop):
    """The vector stores that are not spills."""
    return [line for line in loop if STORE.match(line) and "Spill" not in line]
