"""Small random kernels with barriers, atomics and indices that depend on the data, and a model of their faults.

Indices and conditions depend only on the ids and on data that no one writes, so the model can list every access without
knowing a schedule. They are written in the syntax that C and Python share.
"""

import itertools
import random
from dataclasses import dataclass, field

GROUP, GROUPS = 8, 3
SIZES = {"tile": GROUP, "out": GROUP * GROUPS}
DIVERGENCE = "barrier-divergence"
FENCES = {"tile": "CLK_LOCAL_MEM_FENCE", "out": "CLK_GLOBAL_MEM_FENCE"}
PROLOGUE = ["kernel void {}(global uint* out, global const int* data, global uint* sums) {{",
            "  int i = get_global_id(0), l = get_local_id(0), g = get_group_id(0);",
            f"  local uint tile[{GROUP}];",
            "  uint sum = tile[l] = i;",
            "  barrier(CLK_LOCAL_MEM_FENCE);"]
# No two work-items store the same value with the first, and all do with the second.
ACCESSES = {"store": "{} = sum << 8 | i + 100;", "flag": "{} = 99;", "load": "sum += {};", "update": "{} += i + 1;",
            "atomic": "atomic_add(&{}, i + 1);"}


def verdict_of(diverges: bool, overrun_lines: set[int], races: bool) -> str:
    """What follows a divergent barrier or an overrun is undefined, so only the first kind that a kernel has counts."""
    if diverges:
        return DIVERGENCE
    return f"out-of-bounds at {sorted(overrun_lines)}" if overrun_lines else "race" if races else "clean"


@dataclass
class Statement:
    kind: str  # A key of ACCESSES, or barrier, if, for or return.
    operand: str = ""  # An index, a condition or a count.
    arrays: tuple[str, ...] = ()  # The one that it uses, or those that it fences.
    body: list["Statement"] = field(default_factory=list)
    line: int = 0


@dataclass(frozen=True)
class Access:
    item: int
    epoch: int
    kind: str
    line: int

    def races_with(self, other: "Access") -> bool:
        shares_group = self.item // GROUP == other.item // GROUP
        is_ordered = self.item == other.item or (shares_group and self.epoch != other.epoch)
        return not is_ordered and not (self.kind == other.kind and self.kind in ("load", "atomic", "flag"))


class Case:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        # An order for each group's work-items, and then small numbers.
        self.data = [each for _ in range(GROUPS) for each in self.random.sample(range(GROUP), GROUP)]
        self.data += [self.random.randrange(GROUP) for _ in range(GROUP * GROUPS)]
        self.risk = self.random.choice([0.05, 0.15, 0.3])
        self.statements = self.block(self.random.randint(2, 6), 0)
        self.name = f"case_{seed}"
        self.lines = [PROLOGUE[0].format(self.name), *PROLOGUE[1:]]
        self.write(self.statements, 1)
        self.accesses: dict[tuple[str, int, int], set[Access]] = {}
        self.overrun_lines: set[int] = set()
        self.barriers: list[list[tuple[int, ...]]] = [[] for _ in range(GROUP * GROUPS)]
        for item in range(GROUP * GROUPS):
            self.epochs = dict.fromkeys(SIZES, 0)
            self.run(self.statements, item, ())

    def takes_risk(self) -> bool:
        return self.random.random() < self.risk

    def index(self, array: str, depth: int) -> str:
        shift = self.random.randrange(1, GROUP)
        within = self.random.choice(["l", "l", "data[i]", f"(l + {shift}) % {GROUP}", f"l ^ {shift}",
                                     f"(l + {'k' if depth else 'g'}) % {GROUP}"])
        if self.takes_risk():
            within = self.random.choice([f"data[{GROUP * GROUPS} + i]", "l >> 1", str(shift), "data[i] + (l == 3)",
                                         f"l + (data[{GROUP * GROUPS} + i] == 7)", "data[i] - (g == 0)"])
        if array == "tile":
            return within
        return f"{f'(g + l % 2) % {GROUPS}' if self.takes_risk() else 'g'} * {GROUP} + ({within})"

    def number(self) -> str:
        """From zero to seven."""
        whose = "i" if self.takes_risk() or self.takes_risk() else "g"
        return f"data[{GROUP * GROUPS} + {whose}]"

    def barrier(self) -> Statement:
        return Statement("barrier", arrays=(self.random.choice(list(SIZES)),) if self.takes_risk() else tuple(SIZES))

    def block(self, length: int, depth: int) -> list[Statement]:
        statements = []
        for _ in range(length):
            weights = [4, 1, 4, 1, 3, 2 - depth, 2 - depth, 0.4]
            kind = self.random.choices([*ACCESSES, "if", "for", "return"], weights)[0]
            if kind in ACCESSES:
                array = self.random.choice(list(SIZES))
                statements.append(Statement(kind, self.index(array, depth), (array,)))
            elif kind == "return":
                statements.append(Statement("if", f"{self.number()} == 0", body=[Statement(kind)]))
            else:
                operand = f"{self.number()} > 2" if kind == "if" else f"{self.number()} % 3 + 1"
                statements.append(Statement(kind, operand, body=self.block(self.random.randint(1, 3), depth + 1)))
            if self.random.random() < 0.55:
                statements.append(self.barrier())
        return statements

    def write(self, statements: list[Statement], depth: int) -> None:
        for each in statements:
            each.line = len(self.lines) + 1
            if each.kind in ACCESSES:
                text = ACCESSES[each.kind].format(f"{each.arrays[0]}[{each.operand}]")
            else:
                text = {"barrier": f"barrier({' | '.join(FENCES[array] for array in each.arrays)});",
                        "return": "return;", "if": f"if ({each.operand}) {{ int k = 0;",
                        "for": f"for (int k = 0; k < {each.operand}; ++k) {{"}[each.kind]
            self.lines.append("  " * depth + text)
            if each.body:
                self.write(each.body, depth + 1)
                self.lines.append("  " * depth + "}")

    def run(self, statements: list[Statement], item: int, rounds: tuple[int, ...]) -> bool:
        """Returns whether the work-item goes on after them."""
        names = {"i": item, "l": item % GROUP, "g": item // GROUP, "data": self.data, "k": rounds[-1] if rounds else 0}
        for each in statements:
            value = int(eval(each.operand or "0", names))
            if each.kind == "barrier":
                self.barriers[item].append((each.line, *rounds))
                self.epochs.update({array: self.epochs[array] + 1 for array in each.arrays})
            elif each.kind not in ACCESSES:
                if each.kind == "return" or not all(self.run(each.body, item, (*rounds, k)) for k in range(value)):
                    return False
            elif 0 <= value < SIZES[array := each.arrays[0]]:
                cell = (array, item // GROUP if array == "tile" else 0, value)
                self.accesses.setdefault(cell, set()).add(Access(item, self.epochs[array], each.kind, each.line))
            else:
                self.overrun_lines.add(each.line)
        return True

    def source(self) -> str:
        return "\n".join([*self.lines, "  sums[i] = sum;", "}"])

    def racing_lines(self) -> set[frozenset[int]]:
        return {frozenset((first.line, second.line)) for accesses in self.accesses.values()
                for first, second in itertools.combinations(accesses, 2) if first.races_with(second)}

    def verdict(self) -> str:
        diverges = any(met != self.barriers[item - item % GROUP] for item, met in enumerate(self.barriers))
        return verdict_of(diverges, self.overrun_lines, bool(self.racing_lines()))
