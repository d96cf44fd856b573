"""Writes one meaning as CUDA, in any of many shapes.

A writer meets forks, such as "branch or select", and asks a `Shape` which way to go. Two shapes
that part at a few forks give a pair.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from campaign_grammar import Value
from campaign_operations import DOUBLE, FLOAT, FORMATS

NAME = "KERNEL"
"""Stands for the kernel's name, so that equal kernels have equal text."""

ROW_LENGTH = 4096
"""Of the table of bytes, whose last rows lie beyond what an `int` can index."""

# How often a way is taken at first, and how often the second shape turns to it. Ways that mostly
# end in the same machine code, or that no prover could follow, are rare: they test little.
WAYS = {
    "plain": (10, 1),
    "swapped": (1, 1),
    "negated": (1, 0.7),
    "rounded": (2, 1.5),
    "bitwise": (1, 2),
    "packed": (1, 1.5),
    "split": (1, 1),
    "called": (0.02, 0.01),
    "inlined": (0.02, 0.01),
    "in-place": (10, 0.01),
    "seen": (10, 0.2),
    "hidden": (0.7, 0.7),
    "loaded": (0.02, 0.02),
    "shared": (4, 0.5),
    "recomputed": (1, 1),
    "early": (2, 1),
    "late": (1, 1),
    "select": (3, 6),
    "branch": (1, 5),
    "override": (1, 5),
    "duplicated": (2, 12),
    "upright": (4, 0.7),
    "inverted": (1, 0.7),
    "joined": (2, 4),
    "nested": (1, 4),
    "rolled": (2, 10),
    "unrolled": (2, 10),
    "by-two": (0.5, 2),
    "wide-index": (1, 0),
    "narrow-index": (0, 10),
}

Fork = tuple[Value, tuple[str, ...]]
Lines = list[str]
Names = dict[Value, str]
"""The values at hand in a scope."""
Rest = Callable[[str, Names], Lines]
"""Writes all that follows a value, given its name. A branch may call it once for each arm."""


@dataclass
class Shape:
    rng: Random
    taken: dict[Fork, str] = field(default_factory=dict)

    def way(self, value: Value, *ways: str) -> str:
        if (value, ways) not in self.taken:
            self.taken[value, ways] = self.rng.choices(ways, [WAYS[way][0] for way in ways])[0]
        return self.taken[value, ways]

    def turned(self, count: int) -> tuple["Shape", set[str]]:
        """Another shape, and the ways in which the two part."""
        turns = [(fork, way) for fork, old in self.taken.items() for way in fork[1] if way != old]
        chosen = dict(self.rng.choices(turns, [WAYS[way][1] for _, way in turns], k=count))
        parted = {"/".join(sorted((self.taken[fork], way))) for fork, way in chosen.items()}
        return Shape(self.rng, self.taken | chosen), parted


def _indented(lines: Lines) -> Lines:
    return ["  " + line for line in lines]


def _branch(test: str, then: Lines, otherwise: Lines) -> Lines:
    tail = ["} else {", *_indented(otherwise)] if otherwise else []
    return [f"if ({test}) {{", *_indented(then), *tail, "}"]


class Writer:
    def __init__(self, shape: Shape) -> None:
        self.way = shape.way
        self.count = 0
        self.before: Lines = []

    def kernel(self, results: list[Value]) -> str:
        def store(index: int, names: Names) -> Lines:
            if index == len(results):
                return []
            return self.value(
                results[index],
                names,
                lambda name, now: [f"out[2 * i + {index}] = {name};", *store(index + 1, now)],
            )

        inputs = dict.fromkeys(v for r in results for v in r.walk() if v.role == "input")
        early = [v for v in inputs if self.way(v, "early", "late") == "early"]
        body = self.values(early, {}, lambda _, names: store(0, names))
        head = (
            f'extern "C" __global__ void {NAME}({results[0].kind}* out, const Inputs* in, '
            "const unsigned char* table, int k, float u) {"
        )
        body.insert(0, "int i = blockIdx.x * blockDim.x + threadIdx.x;")
        return "\n".join([*self.before, head, *_indented(body), "}\n"])

    def fresh(self, stem: str = "v") -> str:
        self.count += 1
        return f"{stem}{self.count}"

    def values(
        self, values: list[Value], names: Names, rest: Callable[[list[str], Names], Lines]
    ) -> Lines:
        if not values:
            return rest([], names)
        return self.value(
            values[0],
            names,
            lambda first, now: self.values(
                values[1:], now, lambda others, last: rest([first, *others], last)
            ),
        )

    def value(self, value: Value, names: Names, rest: Rest) -> Lines:
        again = value in names
        if again and (not value.operation or self.way(value, "shared", "recomputed") == "shared"):
            return rest(names[value], names)
        if value.role == "choice":
            return self.choice(value, names, rest)
        if value.role == "loop":
            return self.loop(value, names, rest)

        def define(operands: list[str], now: Names) -> Lines:
            if again:
                operands = [f"hide({operands[0]})", *operands[1:]]
            name, text = self.fresh(), self.expression(value, operands)
            if self.way(value, "seen", "hidden") == "hidden":
                text = f"hide({text})"
            return [f"{value.kind} {name} = {text};", *rest(name, now | {value: name})]

        return self.values(list(value.operands), names, define)

    def expression(self, value: Value, operands: list[str]) -> str:
        if value.operation:
            spellings = value.operation.spellings
            return self.placed(value, spellings[self.way(value, *spellings)], operands)
        if value.role in ("and", "or"):
            order = -1 if self.way(value, "plain", "swapped") == "swapped" else 1
            return (" && " if value.role == "and" else " || ").join(operands[::order])
        if value.role == "constant":
            return self.constant(value)
        if value.role == "lookup":
            # Only the second shape narrows: where the first overflows, there is no meaning to keep.
            cast = "(long long)" * (self.way(value, "wide-index", "narrow-index") == "wide-index")
            return f"({value.kind})(float)table[{cast}in[i].row * {ROW_LENGTH} + (int)threadIdx.x]"
        if value.role == "input" and value.kind not in (FLOAT, DOUBLE):
            return f"{FORMATS[value.kind].name}_of({value.text})"
        return value.text.format(*operands)

    def placed(self, value: Value, spelling: str, operands: list[str]) -> str:
        way = self.way(value, "in-place", "inlined", "called")
        if way == "in-place":
            return spelling.format(*operands)
        name = self.fresh(NAME + "_f")
        parameters = ", ".join(f"{v.kind} {p}" for v, p in zip(value.operands, "abc", strict=False))
        attribute = "__noinline__" if way == "called" else "__forceinline__"
        self.before.append(
            f"__device__ {attribute} {value.kind} {name}({parameters}) "
            f"{{ return {spelling.format(*'abc')}; }}"
        )
        return f"{name}({', '.join(operands)})"

    def constant(self, value: Value) -> str:
        kind = DOUBLE if value.kind == DOUBLE else FLOAT
        text = value.text + "f" * (kind == FLOAT and not value.text.isalpha())
        if self.way(value, "in-place", "loaded") == "loaded":
            name = self.fresh(NAME + "_c")
            self.before.append(f"__constant__ {kind} {name} = {text};")
            text = name
        return text if value.kind == FLOAT else f"({value.kind}){text}"

    def choice(self, value: Value, names: Names, rest: Rest) -> Lines:
        test, then, otherwise = value.operands
        if test.role in ("and", "or") and self.way(value, "joined", "nested") == "nested":
            return self.value(value.nested, names, lambda got, now: rest(got, now | {value: got}))
        way = self.way(value, "select", "branch", "override", "duplicated")
        inverted = self.way(value, "upright", "inverted") == "inverted"
        if inverted:
            then, otherwise = otherwise, then

        def write(found: list[str], now: Names) -> Lines:
            condition, name = "!" * inverted + found[0], self.fresh()

            def arm(of: Value) -> Lines:
                if way == "duplicated":
                    return self.value(of, now, lambda got, last: rest(got, last | {value: got}))
                return self.value(of, now, lambda got, _: [f"{name} = {got};"])

            if way == "duplicated":
                return _branch(condition, arm(then), arm(otherwise))
            if way == "select":
                lines = [f"{value.kind} {name} = {condition} ? {found[2]} : {found[1]};"]
            elif way == "override":
                lines = [f"{value.kind} {name} = {found[1]};", *_branch(condition, arm(then), [])]
            else:
                lines = [f"{value.kind} {name};", *_branch(condition, arm(then), arm(otherwise))]
            return lines + rest(name, now | {value: name})

        first = {"select": [test, otherwise, then], "override": [test, otherwise]}.get(way, [test])
        return self.values(first, names, write)

    def loop(self, value: Value, names: Names, rest: Rest) -> Lines:
        start, counter, carried, step = value.operands
        way = self.way(value, "rolled", "unrolled", "by-two")

        def write(first: str, now: Names) -> Lines:
            name, j = self.fresh(), self.fresh("j")
            inside = now | {counter: j, carried: name}
            return [
                f"{value.kind} {name} = {first};",
                "#pragma unroll" + {"rolled": " 1", "unrolled": "", "by-two": " 2"}[way],
                f"for (int {j} = 0; {j} < {value.text}; ++{j}) {{",
                *_indented(self.value(step, inside, lambda got, _: [f"{name} = {got};"])),
                "}",
                *rest(name, now | {value: name}),
            ]

        return self.value(start, names, write)
