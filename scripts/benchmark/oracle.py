"""Runs the kernels of kernels.py on the CPU, to tell without a GPU whether two differ.

It interprets nvcc's PTX for one warp, rounds each operation as the PTX says, and shares
nothing with fpin. Only ptxas's fusion is not in the PTX. The oracle knows the plain case, a
product whose one use is a sum in the same block. In any other it tries both ways, so a kernel
has a set of outcomes, and two kernels differ only if they have none in common.
"""

import itertools
import math
import operator
import random
import re
import struct
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

THREADS = 32
# The arguments `out`, `in`, `n` and `m`. Nine passes go through an unrolled loop and its rest.
OUT, IN = 0x100000, 0x200000
ARGUMENTS = (OUT, IN, THREADS, 9)
# The bits of the exponent and of the fraction.
FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
TO_INTEGER: dict[str, Callable[[Fraction], int]] = {"rm": math.floor, "rz": math.trunc}
RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")


def decode(bits: int, kind: str) -> float:
    if kind == "bf16":
        return decode(bits << 16, "f32")
    code = {"f16": "<e", "f32": "<f", "f64": "<d"}[kind]
    return float(struct.unpack(code, bits.to_bytes(struct.calcsize(code), "little"))[0])


def encode(value: float | Fraction, kind: str, mode: str = "rn") -> int:
    """The bits of an exact value, rounded once."""
    exponent_bits, fraction_bits = FORMATS[kind]
    infinity = ((1 << exponent_bits) - 1) << fraction_bits
    if math.isnan(value):
        return infinity | ((1 << fraction_bits) - 1)
    sign = (math.copysign(1, value) < 0) << (exponent_bits + fraction_bits)
    if math.isinf(value) or not value:
        return sign | (infinity if value else 0)
    least = 2 - (1 << (exponent_bits - 1))
    exact = Fraction(value)
    exponent = math.frexp(exact)[1] - 1
    # As a double, it may have been rounded up to a power of two.
    exponent = max(exponent - (abs(exact) < 2.0**exponent), least)
    steps = exact / Fraction(2.0 ** (exponent - fraction_bits))
    rounded = abs(TO_INTEGER.get(mode, round)(steps))
    return sign | min(((exponent - least) << fraction_bits) + rounded, infinity)


def fused(a: float, b: float, c: float) -> float | Fraction:
    rough = a * b + c
    # A fraction has no infinity and no sign of zero.
    return math.isfinite(rough) and Fraction(a) * Fraction(b) + Fraction(c) or rough


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


# A double is wide enough that rounding to it first changes no narrower result. An approximate
# instruction is some fixed function, and any will serve to compare two kernels.
FLOATING: dict[str, Callable[..., float | Fraction]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "fma": fused,
    "div": divide,
    "neg": operator.neg,
    "abs": abs,
    "cvt": lambda a: a,
    "rcp": lambda a: divide(1, a),
    "ex2": lambda a: math.inf if a > 1000 else 2.0**a,
    "lg2": lambda a: math.log2(a) if a > 0 else math.nan if a else -math.inf,
}
INTEGER: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "mad": lambda a, b, c: a * b + c,
    "neg": operator.neg,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "bfi": lambda a, b, at, size: b ^ ((b ^ (a << at)) & (((1 << size) - 1) << at)),
    "cvt": lambda a: a,
}


def width_of(kind: str) -> int:
    return 1 if kind == "pred" else int(kind.lstrip("bfsu"))


def lanes_of(bits: int, kind: str) -> list[float]:
    """The numbers in a register, of which a type such as f16x2 has two."""
    if kind.endswith("x2"):
        return [decode(half, kind[:-2]) for half in (bits & 0xFFFF, bits >> 16)]
    if kind in FORMATS:
        return [decode(bits & ((1 << width_of(kind)) - 1), kind)]
    return [integer_of(bits, kind)]


def integer_of(bits: int, kind: str) -> int:
    size = 1 << width_of(kind)
    return (bits + size // 2) % size - size // 2 if kind[0] == "s" else bits % size


def pack(lanes: list[float | Fraction], kind: str, mode: str = "rn") -> int:
    scalar = kind.removesuffix("x2")
    return sum(encode(lane, scalar, mode) << (16 * at) for at, lane in enumerate(lanes))


@dataclass(eq=False)
class Instruction:
    guard: str
    # The opcode, its modifiers, and last its types.
    words: list[str]
    operands: list[str]
    block: int

    def may_fuse(self, *opcodes: str) -> bool:
        """A rounding mode forbids it."""
        floating = self.words[-1].removesuffix("x2") in FORMATS
        return self.words[0] in opcodes and floating and "rn" not in self.words


@dataclass(frozen=True)
class Fusion:
    product: Instruction
    # Which operand of the sum it is, from 0, and its sign there.
    side: int
    sign: int


Choices = dict[Instruction, Fusion | None]
# What a kernel wrote: addresses and bits.
Outcome = frozenset[tuple[int, int]]


class Function:
    def __init__(self, head: str, body: str) -> None:
        self.parameters = re.findall(r"\w+_param_\d+", head)
        self.code: list[Instruction] = []
        self.labels: dict[str, int] = {}
        block = 0
        for statement in re.split(r";|(?<=:)", body):
            text = statement.lstrip("{} \t\n").rstrip()
            if text.endswith(":"):
                self.labels[text[:-1]] = len(self.code)
            elif parts := re.fullmatch(r"(?:@(\S+)\s+)?([a-z][\w.]*)(.*)", text, re.DOTALL):
                operands = re.findall(r"\{.*?\}|[^\s,()]+", parts[3])
                self.code.append(Instruction(parts[1], parts[2].split("."), operands, block))
            block += text.endswith(":") or bool(re.search(r"\bbra\b", text))

    def fusions(self) -> dict[Instruction, list[Fusion | None]]:
        """What ptxas may do with each sum that a product reaches."""
        mentions = Counter(name for each in self.code for name in each.operands)
        writers: dict[str, Instruction | None] = {}
        for each in self.code:
            for name in each.operands[:1]:
                writers[name] = None if name in writers else each
        found: dict[Instruction, list[Fusion | None]] = {}
        for total in (each for each in self.code if each.may_fuse("add", "sub")):
            certain: list[Fusion | None] = []
            possible: list[Fusion | None] = []
            for side, name in enumerate(total.operands[1:]):
                sign, alone, writer = 1, mentions[name] == 2, writers.get(name)
                while writer and writer.words[0] in ("neg", "mov"):
                    sign *= -1 if writer.words[0] == "neg" else 1
                    alone &= mentions[writer.operands[1]] == 2
                    writer = writers.get(writer.operands[1])
                if writer and writer.may_fuse("mul", "div"):
                    possible.append(Fusion(writer, side, sign))
                    if alone and writer.block == total.block:
                        certain.append(possible[-1])
            if possible:
                # Of two such products, ptxas takes the first operand.
                found[total] = certain[:1] if certain == possible else [None, *possible]
        return found


class Module:
    """The PTX of a file of kernels."""

    def __init__(self, source: Path, flags: list[str]) -> None:
        output = source.with_suffix(".ptx")
        subprocess.run(["nvcc", "-w", "-ptx", "-o", output, *flags, source], check=True)
        ptx = re.sub(r"//.*", "", output.read_text())
        self.fuses = "--fmad=false" not in flags
        definition = r"\.(?:entry|func)\s+(?:\(.*?\)\s*)?(\w+)(\([^)]*\))\s*\{(.*?)\n\n\}\n"
        self.functions = {
            name: Function(head, body)
            for name, head, body in re.findall(definition, ptx, re.DOTALL)
        }
        self.symbols = {"%ctaid.x": 0, "%ntid.x": THREADS}
        rng = random.Random(0)
        self.memory = {IN + 4 * at: encode(rng.uniform(-2, 2), "f32") for at in range(16 * THREADS)}
        for name, data in re.findall(r"\.b8 (\w+)\[\d+\](?: = \{(.*?)\})?;", ptx):
            start = self.symbols[name] = IN + (len(self.symbols) << 16)
            values = bytes(map(int, re.findall(r"\d+", data)))
            for at in range(0, len(values), 4):
                self.memory[start + at] = int.from_bytes(values[at : at + 4], "little")

    def outcomes(self, name: str) -> Iterator[Outcome]:
        symbol = next(each for each in self.functions if each.startswith(f"_Z{len(name)}{name}P"))
        kernel = self.functions[symbol]
        calls = [each for each in kernel.code if each.words[0] == "call"]
        reached = [kernel, *(self.functions[call.operands[1]] for call in calls)]
        ways = {k: v for each in reached for k, v in each.fusions().items()} if self.fuses else {}
        for chosen in itertools.product(*ways.values()):
            memory, choices = dict(self.memory), dict(zip(ways, chosen, strict=True))
            warp: list[Thread] = []
            warp += [Thread(self, memory, choices, warp, lane) for lane in range(THREADS)]
            # Each thread runs as far as it can, so a barrier that is missing shows.
            for _ in itertools.zip_longest(*(each.run(kernel, list(ARGUMENTS)) for each in warp)):
                pass
            yield frozenset(item for item in memory.items() if item[0] < IN)


def differs(name: str, old: Module, new: Module) -> bool:
    """Whether the kernel writes other bits, whatever ptxas does."""
    return set(old.outcomes(name)).isdisjoint(new.outcomes(name))


class Thread:
    def __init__(
        self,
        module: Module,
        memory: dict[int, int],
        choices: Choices,
        warp: list["Thread"],
        lane: int,
    ) -> None:
        self.module, self.memory, self.choices = module, memory, choices
        self.warp, self.lane = warp, lane
        self.factors: dict[Instruction, list[list[float]]] = {}
        self.offered = self.returned = 0

    def run(self, function: Function, arguments: list[int]) -> Iterator[None]:
        """Yields where it must wait for the other threads."""
        registers = self.module.symbols | {"%tid.x": self.lane}
        registers |= zip(function.parameters, arguments, strict=True)

        def read(text: str) -> int:
            if text in registers:
                return registers[text]
            if text[0] == "[":
                return sum(map(read, text[1:-1].split("+")))
            return int(text[2:], 16) if text[:2] in ("0f", "0d") else int(text, 0)

        at = 0
        while (step := function.code[at]).words[0] != "ret":
            at += 1
            if step.guard and read(step.guard.lstrip("!")) & 1 == (step.guard[0] == "!"):
                continue
            target, *sources = step.operands
            match step.words:
                case ["bra", *_]:
                    at = function.labels[target]
                case ["bar", "sync"]:
                    yield
                case ["shfl", "sync", "bfly", _]:
                    self.offered = read(sources[0])
                    yield
                    other = self.warp[self.lane ^ read(sources[1])]
                    registers[target.partition("|")[0]] = other.offered
                    yield
                case ["call", *_]:
                    callee = self.module.functions[sources[0]]
                    yield from self.run(callee, [read(each) for each in sources[1:]])
                    registers[target] = self.returned
                case ["ld", "param", _]:
                    registers[target] = read(sources[0])
                case ["st", "param", _]:
                    self.returned = registers[target[1:-1].partition("+")[0]] = read(sources[0])
                case ["ld", *_, "f32" | "u32" | "b32"]:
                    registers[target] = self.memory.get(read(sources[0]), 0)
                case ["st", _, "f32" | "u32" | "b32"]:
                    self.memory[read(target)] = read(sources[0])
                case ["mov", "b32"] if target[0] == "{":
                    low, high = re.findall(r"[%\w]+", target)
                    registers[high], registers[low] = divmod(read(sources[0]), 1 << 16)
                case _:
                    registers[target] = self.compute(step, [read(each) for each in sources])

    def compute(self, step: Instruction, bits: list[int]) -> int:
        opcode, kind = step.words[0], step.words[-1]
        result = step.words[-2] if opcode == "cvt" else kind
        if opcode in ("mov", "cvta"):
            return bits[0]
        if opcode == "selp":
            return bits[0] if bits[2] & 1 else bits[1]
        if opcode == "setp":
            (a,), (b,) = (lanes_of(each, kind) for each in bits)
            relation = step.words[1]
            if math.isnan(a) or math.isnan(b):
                return relation.endswith("u")
            assert relation[:2] in RELATIONS, step
            return int(getattr(operator, relation[:2])(a, b))
        if result.removesuffix("x2") not in FORMATS:
            assert kind not in FORMATS, step
            value = INTEGER[opcode](*(integer_of(each, kind) for each in bits))
            value >>= width_of(kind) if "hi" in step.words else 0
            return value % (1 << width_of(result) * (2 if "wide" in step.words else 1))

        values = [lanes_of(each, kind) for each in bits]
        function = FLOATING[opcode]
        if opcode == "cvt":
            values = [[lanes[0] for lanes in reversed(values)]]
        if step.may_fuse("div"):
            # It is a product with the reciprocal.
            values[1] = [decode(encode(divide(1, values[1][0]), kind), kind)]
            function = operator.mul
        self.factors[step] = values
        if fusion := self.choices.get(step):
            signs = (1, -1 if opcode == "sub" else 1)
            left, right = self.factors[fusion.product]
            left = [signs[fusion.side] * fusion.sign * lane for lane in left]
            addend = [signs[1 - fusion.side] * lane for lane in values[1 - fusion.side]]
            function, values = fused, [left, right, addend]
        lanes = list(map(function, *values))
        if "sat" in step.words:
            lanes = [min(lane, 1.0) if lane > 0 else 0.0 for lane in lanes]
        return pack(lanes, result, step.words[1])
