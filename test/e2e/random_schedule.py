"""Random schedules for the kernels of a module, built to be legal more often than not."""

import re
from dataclasses import dataclass, field


@dataclass
class Loop:
    name: str
    reduced: bool
    # The loops that must stay outside it, and a bound on its extent if a split gave it one.
    inside: set = field(default_factory=set)
    bound: int | None = None
    kind: str | None = None


@dataclass
class Stage:
    name: str
    loops: list
    directives: list = field(default_factory=list)

    @property
    def reduces(self):
        return any(loop.reduced for loop in self.loops)

    def do(self, directive, *arguments):
        self.directives.append(f"{directive}({', '.join(map(str, arguments))})")


def read_stages(kernel):
    """The stages in a kernel function's text, in order."""
    stages = []
    for line in kernel.splitlines():
        if found := re.search(r'ingot\.loops = \[(.*?)\], ingot\.name = "(\w+)"', line):
            names = re.findall(r"\w+", found[1])
            kept = len(names) - line.count('"reduction"')
            stages.append(Stage(found[2], [Loop(n, i >= kept) for i, n in enumerate(names)]))
    return stages


class Scheduler:
    prefetches = True

    def __init__(self, rng):
        self.rng = rng
        self.names = (f"v{i}" for i in range(10**6))

    def chance(self, probability):
        return self.rng.random() < probability

    def replace(self, stage, old, new):
        """Puts `new` loops where the `old` ones were, also as constraints on others."""
        at = stage.loops.index(old[0])
        stage.loops[at : at + len(old)] = new
        gone = {loop.name for loop in old}
        for loop in stage.loops:
            if loop.inside & gone:
                loop.inside = (loop.inside - gone) | {n.name for n in new}

    def split(self, stage):
        loop = self.rng.choice(stage.loops)
        size = self.rng.choice([1, 2, 3, 4, 5, 8, 16])
        outer = Loop(next(self.names), loop.reduced, set(loop.inside), loop.bound)
        inner = Loop(next(self.names), loop.reduced, loop.inside | {outer.name}, size)
        stage.do("split", loop.name, outer.name, inner.name, size)
        self.replace(stage, [loop], [outer, inner])

    def fuse(self, stage):
        pairs = [
            (a, b)
            for a, b in zip(stage.loops, stage.loops[1:], strict=False)
            if a.reduced == b.reduced and a.name not in b.inside
        ]
        if pairs:
            a, b = self.rng.choice(pairs)
            bound = a.bound * b.bound if a.bound and b.bound else None
            fused = Loop(next(self.names), a.reduced, a.inside | b.inside, bound)
            stage.do("fuse", a.name, b.name, fused.name)
            self.replace(stage, [a, b], [fused])

    def reorder(self, stage):
        order = []
        while stage.loops:
            placed = {loop.name for loop in order}
            ready = [loop for loop in stage.loops if loop.inside <= placed]
            # Short loops tend to go inside, where they can be unrolled.
            order.append(self.rng.choices(ready, [1 if r.bound else 3 for r in ready])[0])
            stage.loops.remove(order[-1])
        stage.loops = order
        stage.do("reorder", *(loop.name for loop in order))

    def mark(self, stage, may_be_parallel):
        copies, peeled = 1, 0
        for loop in reversed(stage.loops):
            if loop is stage.loops[-1] and loop.bound and loop.bound <= 16 and self.chance(0.8):
                loop.kind = "vectorize"
            elif loop.bound and copies * loop.bound <= 8 and self.chance(0.6):
                loop.kind, copies = "unroll", copies * loop.bound
            elif may_be_parallel and not loop.reduced and self.chance(0.3):
                loop.kind, may_be_parallel = "parallel", False
            elif not peeled and self.chance(0.1):
                loop.kind, peeled = "peel", 1
            if loop.kind:
                stage.do(loop.kind, loop.name)

    def loops(self, stage, may_be_parallel):
        for _ in range(self.rng.randint(0, 4) if stage.loops else 0):
            self.rng.choice([self.split, self.split, self.fuse, self.reorder])(stage)
        self.mark(stage, may_be_parallel)

    def site(self, hosts):
        host = self.rng.choice(hosts)
        loops = [loop for loop in host.loops if loop.kind != "vectorize"]
        return f"{host.name}.{self.rng.choice(loops).name}" if loops else "root"

    def operands(self, stage, own, hosts):
        """Copies, packs or prefetches the operands of a product."""
        column = "n" if stage.name == "matmul" else "o"
        if self.chance(0.25):
            stage.do("cache", "lhs", self.site(hosts))
        if column in own and self.chance(0.5):
            at = [self.site(hosts)] if self.chance(0.5) else []
            stage.do("pack", "rhs", column, self.rng.choice([3, 4, 8, 16]), *at)
        if self.prefetches and self.chance(0.3):
            subject = self.rng.choice(["lhs", "rhs", "weights", "activations"])
            stage.do("prefetch", subject, self.site(hosts))

    def schedule(self, stages):
        """The lines of a schedule, which decides readers before what they read."""
        hosts, lines = [], []
        pending = list(stages)
        while pending:
            stage = pending.pop()
            if hosts and self.chance(0.15 if stage.reduces else 0.6):
                lines.append(f"{stage.name}: inline()")
                continue
            if stage.reduces and not stage.name.endswith("_partial") and self.chance(0.2):
                loop = self.rng.choice([loop for loop in stage.loops if loop.reduced])
                lines.append(f"{stage.name}: rfactor({loop.name}, part, {self.rng.randint(1, 7)})")
                pending.append(Stage(f"{stage.name}_partial", [Loop("part", False), *stage.loops]))
                kept = [Loop(loop.name, False) for loop in stage.loops if not loop.reduced]
                stage = Stage(stage.name, [*kept, Loop("part", True)])
                own = []
            else:
                own = [loop.name for loop in stage.loops]
            site = self.site(hosts[-2:]) if hosts and self.chance(0.75) else "root"
            if hosts:
                stage.do(*(["compute_root"] if site == "root" else ["compute_at", site]))
            self.loops(stage, may_be_parallel=site == "root")
            hosts.append(stage)
            if own and stage.name in ("matmul", "conv"):
                self.operands(stage, own, hosts[-2:])
            lines.append(f"{stage.name}: {' '.join(stage.directives)}")
        return lines


class ByteScheduler(Scheduler):
    """Also takes the terms of a matrix product in groups."""

    def loops(self, stage, may_be_parallel):
        if stage.name != "matmul" or stage.loops[-1].name != "k":
            return super().loops(stage, may_be_parallel)
        size = self.rng.choice([2, 3, 4, 4])
        stage.do("split", "k", "k", "kg", size)
        stage.do("group", "kg")
        # The grouped loop stays innermost, but for a vector.
        for _ in range(self.rng.randint(1, 5)):
            self.rng.choice([self.split, self.split, self.reorder])(stage)
        self.mark(stage, may_be_parallel)
        order = [loop.name for loop in stage.loops]
        order.insert(len(order) - (stage.loops[-1].kind == "vectorize"), "kg")
        return stage.do("reorder", *order)

    def operands(self, stage, own, hosts):
        super().operands(stage, own, hosts)
        if any(done.startswith("pack") for done in stage.directives) and self.chance(0.8):
            stage.do("interleave", "rhs", "k", self.rng.choice([2, 4]))
        if self.chance(0.4):
            stage.do("presum", self.site(hosts))


class GpuScheduler(Scheduler):
    """Binds loops to blocks, warps and threads in place of running them in parallel."""

    prefetches = False

    def mark(self, stage, may_be_parallel):
        super().mark(stage, may_be_parallel=False)
        if may_be_parallel:
            stage.do("threads", self.rng.choice([32, 64, 96]))
            for loop in stage.loops:
                if loop.kind or loop.reduced or loop.inside or self.chance(0.3):
                    break
                loop.kind = "block"
                stage.do("bind", "block", loop.name)
        levels, previous = ["warp", "thread"], None
        for loop in stage.loops:
            if loop.kind:
                previous = None
            elif previous and previous.reduced == loop.reduced and self.chance(0.4):
                loop.kind = None if previous.name in loop.inside else previous.kind
            elif levels and self.chance(0.4):
                loop.kind = "thread" if loop.reduced else self.rng.choice(levels)
                levels = levels[levels.index(loop.kind) + 1 :]
            previous = loop if loop.kind in ("warp", "thread") else None
            if previous:
                stage.do("bind", loop.kind, loop.name)
