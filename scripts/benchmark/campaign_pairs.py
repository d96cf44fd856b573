"""The campaign's seeded pairs, in numbered batches that each make one old.cu and one new.cu."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

from campaign_grammar import Grammar, features_of
from campaign_operations import BFLOAT, DOUBLE, FLOAT, HALF, prelude
from campaign_shapes import NAME, Shape, Writer

# The lengths share no factor, so that consecutive batches go through every combination.
FLAGS = ((), ("-ftz=true",), ("-prec-div=false",), ("--use_fast_math",))
KINDS = ((FLOAT,), (FLOAT, HALF), (FLOAT,), (FLOAT, DOUBLE), (FLOAT,), (FLOAT, BFLOAT), (FLOAT,))

LINES = "-lineinfo"
"""In every build. Without it fpin compiles a file again to place each failure."""

BATCH = 400
"""Enough pairs to outweigh what the compilers and nvdisasm spend on starting."""

MOST_LINES = 45
"""Duplicated branches multiply. A long kernel costs more and shows no more."""


@dataclass(frozen=True)
class Pair:
    number: int
    texts: tuple[str, str]
    flags: tuple[str, ...]
    kinds: tuple[str, ...]
    result: str
    """The type that it stores."""
    features: frozenset[str]
    """Its operations and types, and the ways in which its two shapes part."""

    @property
    def name(self) -> str:
        return f"k{self.number}"

    @cached_property
    def digest(self) -> str:
        """The same for the same two kernels and flags, in either order and by any name."""
        words = [prelude(set(self.kinds)), *sorted(self.texts), *self.flags]
        return hashlib.sha256("\0".join(words).encode()).hexdigest()[:16]


def make_pair(seed: int, number: int) -> Pair:
    batch = number // BATCH
    flags, kinds = (*FLAGS[batch % len(FLAGS)], LINES), KINDS[batch % len(KINDS)]
    rng = Random(f"{seed} {number}")
    while True:
        results = Grammar(rng, kinds).results()
        if all(value.role != "input" for value in results[0].walk()):
            continue
        shape = Shape(rng)
        old = Writer(shape).kernel(results)
        other, parted = shape.turned(rng.randint(3, 6))
        new = Writer(other).kernel(results)
        if old != new and max(old.count("\n"), new.count("\n")) <= MOST_LINES:
            features = frozenset(features_of(results) | parted)
            return Pair(number, (old, new), flags, kinds, results[0].kind, features)


def make_batches(seed: int, first: int, stop: int) -> Iterator[list[Pair]]:
    """The pairs with these numbers, less any that repeats an earlier one."""
    seen: set[str] = set()
    for start in range(first - first % BATCH, stop, BATCH):
        numbers = range(max(start, first), min(start + BATCH, stop))
        made = (make_pair(seed, number) for number in numbers)
        batch = {pair.digest: pair for pair in made if pair.digest not in seen}
        seen.update(batch)
        if batch:
            yield list(batch.values())


def write_pairs(pairs: list[Pair], folder: Path) -> None:
    """Write old.cu, new.cu and flags. The pairs must have the same flags."""
    folder.mkdir(parents=True, exist_ok=True)
    head = prelude({kind for pair in pairs for kind in pair.kinds})
    for side, name in enumerate(("old.cu", "new.cu")):
        kernels = (pair.texts[side].replace(NAME, pair.name) for pair in pairs)
        (folder / name).write_text("\n".join([head, *kernels]))
    (folder / "flags").write_text(" ".join(pairs[0].flags) + "\n")
