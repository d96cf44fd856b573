"""Draws what a kernel of the campaign means: a small graph of values, with no shape yet."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from random import Random

from campaign_operations import BOOL, FLOAT, FORMATS, OPERATIONS, Operation

# Compilers have special cases for zeros, ones and powers of two, so those come most.
CONSTANTS = {
    **{"0.0": 6.0, "1.0": 6.0, "-1.0": 2.0, "-0.0": 1.5, "2.0": 2.0, "0.5": 2.0, "-2.0": 0.5},
    **{"4.0": 0.7, "0.125": 0.7, "128.0": 1.0, "3.0": 1.5, "0.1": 1.5, "-0.7": 1.0, "255.0": 0.5},
    **{"1e-40": 0.7, "-1e-40": 0.3, "1.5e-38": 0.4, "1e38": 0.5, "INFINITY": 0.5, "NAN": 0.2},
}
INTEGER_TESTS = ("k > 0", "k > 0", "(k & 2) != 0", "in[i].m > 0", "(i & 1) != 0")


@dataclass(frozen=True, eq=False)
class Value:
    """A node of the graph. One that several others refer to has several uses."""

    role: str
    """apply, choice, and, or, loop, input, constant, lookup, or text"""
    kind: str
    operands: tuple["Value", ...] = ()
    text: str = ""
    operation: Operation | None = None

    def walk(self) -> Iterator["Value"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    @cached_property
    def nested(self) -> "Value":
        """The choice `p && q ? x : y` as `p ? (q ? x : y) : y`, and likewise for `||`."""
        test, then, otherwise = self.operands
        inner = Value("choice", self.kind, (test.operands[1], then, otherwise))
        arms = (inner, otherwise) if test.role == "and" else (then, inner)
        return Value("choice", self.kind, (test.operands[0], *arms))


@cache
def _operations(kinds: tuple[str, ...], result: str, feature: str = "") -> list[Operation]:
    return [
        each
        for each in OPERATIONS
        if each.result == result and set(each.operands) <= set(kinds)
        if feature in ("", each.feature)
    ]


class Grammar:
    """Each production takes the type to make, and about how many operations it may spend."""

    def __init__(self, rng: Random, kinds: tuple[str, ...]) -> None:
        self.rng = rng
        self.kinds = kinds
        self.known: list[Value] = []
        self.counter: Value | None = None
        self.constants_only = False

    def results(self) -> list[Value]:
        """What the kernel stores: a value, and at times one from inside it."""
        kind = self.rng.choice([*self.kinds, self.kinds[-1]])
        size = self.rng.choice((1, 2, 2, 3, 3, 4))
        root = self.pick({self.value: 2, self.choice: 1, self.optional: 1})(kind, size)
        inner = [v for v in root.walk() if v in self.known and v.kind == kind and v.operands]
        inner = [v for v in inner if v is not root]
        return [root, self.rng.choice(inner)] if inner and self.rng.random() < 0.25 else [root]

    def pick(
        self, weights: dict[Callable[[str, int], Value], float]
    ) -> Callable[[str, int], Value]:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def value(self, kind: str, size: int) -> Value:
        if size <= 0:
            return self.leaf(kind)
        weights: dict[Callable[[str, int], Value], float] = {self.apply: 12, self.choice: 1.5}
        if not self.constants_only:
            weights |= {self.clamp: 1.5, self.optional: 1.5, self.bound: 1.5}
            weights[self.constant_expression] = 12 if self.counter else 0.6
            weights[self.loop] = 0 if self.counter else 1.2
        made = self.pick(weights)(kind, size)
        self.known.append(made)
        return made

    def leaf(self, kind: str) -> Value:
        roll = self.rng.random()
        if self.counter and roll < (0.5 if self.constants_only else 0.1):
            return Value("text", kind, (self.counter,), f"({kind})(float){{0}}")
        if self.constants_only or roll < 0.27:
            return self.constant(kind)
        if roll < 0.45 and (known := [v for v in self.known if v.kind == kind]):
            return self.rng.choice(known)
        if roll > 0.93:
            return Value("text", kind, text=f"({kind})" + self.rng.choice(("u", "(float)in[i].m")))
        if roll > 0.9285:
            return Value("lookup", kind)
        place = f"in[i].{FORMATS[kind].field}[{self.rng.randrange(3)}]"
        made = next((v for v in self.known if v.text == place), Value("input", kind, text=place))
        self.known.append(made)
        return made

    def constant(self, kind: str, likely: str = "") -> Value:
        text = self.rng.choices(list(CONSTANTS), list(CONSTANTS.values()))[0]
        return Value("constant", kind, text=likely if likely and self.rng.random() < 0.7 else text)

    def operation(self, result: str, feature: str = "") -> Operation:
        found = _operations(self.kinds, result, feature)
        return self.rng.choices(found, [each.weight for each in found])[0]

    def applied(self, operation: Operation, *operands: Value) -> Value:
        return Value("apply", operation.result, operands, operation=operation)

    def apply(self, kind: str, size: int) -> Value:
        # Only an approximation can fold to other bits than the GPU would compute.
        folds = self.constants_only and self.rng.random() < 0.45
        operation = self.operation(kind, "approximation" if folds else "")
        sizes = [0] * len(operation.operands)
        for _ in range(size - 1):
            sizes[self.rng.randrange(len(sizes))] += 1
        return self.applied(operation, *map(self.operand, operation.operands, sizes))

    def operand(self, kind: str, size: int) -> Value:
        """A sign costs nothing, since an instruction takes it as a modifier of its operand."""
        made = self.value(kind, size)
        if made.role == "constant" or self.rng.random() >= 0.08:
            return made
        return self.applied(self.operation(kind, self.rng.choice(("negation", "fabs"))), made)

    def constant_expression(self, kind: str, size: int) -> Value:
        """What a compiler may work out itself, if need be after unrolling."""
        self.constants_only = True
        made = self.apply(kind, size + self.rng.randrange(4))
        self.constants_only = False
        return made

    def clamp(self, kind: str, size: int) -> Value:
        made = self.value(kind, size - 1)
        for feature, limit in self.rng.sample([("min", "1.0"), ("max", "0.0")], 2):
            made = self.applied(self.operation(kind, feature), made, self.constant(kind, limit))
        return made

    def condition(self, size: int) -> Value:
        if self.constants_only or self.rng.random() < 0.55:
            return Value("text", BOOL, text=self.rng.choice(INTEGER_TESTS))
        return self.joined(self.apply(BOOL, size), 0.25)

    def joined(self, test: Value, chance: float) -> Value:
        if self.rng.random() >= chance:
            return test
        both = self.rng.sample([self.condition(0), test], 2)
        return Value(self.rng.choice(("and", "and", "or")), BOOL, tuple(both))

    def choice(self, kind: str, size: int) -> Value:
        first = self.rng.randint(0, size)
        arms = self.value(kind, first), self.value(kind, size - first)
        return Value("choice", kind, (self.condition(1), *arms))

    def optional(self, kind: str, size: int) -> Value:
        """A value, or else one that it was made from: its last steps are conditional."""
        whole = self.value(kind, size)
        parts = [v for v in whole.operands if v.kind == kind and v.role != "constant"]
        if whole.role == "loop" or not parts:
            return whole
        return Value("choice", kind, (self.condition(1), whole, self.rng.choice(parts)))

    def bound(self, kind: str, size: int) -> Value:
        """A choice between what was compared, which is how users spell min, max and abs."""
        left = self.value(kind, size - 1)
        right = self.constant(kind, "0.0") if self.rng.random() < 0.6 else self.leaf(kind)
        tests = [each for each in _operations(self.kinds, BOOL) if each.operands == (kind, kind)]
        test = self.applied(self.rng.choices(tests, [t.weight for t in tests])[0], left, right)
        if self.rng.random() < 0.25:
            right = self.applied(self.operation(kind, "negation"), left)
        return Value("choice", kind, (self.joined(test, 0.5), *self.rng.sample([left, right], 2)))

    def loop(self, kind: str, size: int) -> Value:
        start, outside = self.leaf(kind), list(self.known)
        self.counter, carried = Value("text", "int"), Value("text", kind)
        step = self.operation(kind, self.rng.choice(("sum", "sum", "product", "fma", "max")))
        terms = [self.value(kind, max(size - 1, 1)), *map(self.leaf, step.operands[2:])]
        operands = (start, self.counter, carried, self.applied(step, *terms, carried))
        self.counter, self.known = None, outside
        return Value("loop", kind, operands, self.rng.choice("2334"))


def features_of(results: list[Value]) -> set[str]:
    values = [value for result in results for value in result.walk()]
    found = {v.operation.feature for v in values if v.operation}
    found |= {v.role for v in values if v.role in ("choice", "loop", "lookup")}
    return found | {FORMATS[v.kind].name for v in values if v.kind in FORMATS and v.kind != FLOAT}
