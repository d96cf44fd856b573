"""Runs both kernels of a pair through CuPy and compares their bits. None of fpin takes part."""

import struct
from pathlib import Path
from random import Random
from typing import Any

import cupy
import numpy
from campaign_answers import Difference
from campaign_operations import FORMATS, Format
from campaign_pairs import Pair
from campaign_shapes import ROW_LENGTH

THREADS, BLOCK = 1 << 16, 256
ORDINARY_THREADS = THREADS // 8

LAUNCHES = ((0, 0.7), (3, -1.3), (1, float("nan")), (-2, 1e-40), (1, -0.0), (2, 3e38), (0, 1.0))
"""The parameters `k` and `u`."""
ORDINARY_LAUNCHES = 2

RECORD = struct.Struct("<3Q3I2i3H3H")
"""`Inputs`, as the kernels' prelude declares it."""

INT_RANGE = 1 << 31
SPARE_ROWS = 256


def _power_of_two(form: Format, exponent: int) -> int:
    one = form.infinity >> form.fraction_bits + 1 << form.fraction_bits
    return min(max(one + (exponent << form.fraction_bits), 0), form.infinity)


def _ordinary(rng: Random, form: Format) -> int:
    size = _power_of_two(form, rng.randint(-4, 3)) | rng.getrandbits(form.fraction_bits)
    return size | rng.choice((0, form.sign))


def _edge(rng: Random, form: Format, earlier: list[int]) -> int:
    """A number at or near a place where arithmetic changes its ways, or one met before."""
    binade, roll = 1 << form.fraction_bits, rng.random()
    if roll < 0.15 and earlier:
        return rng.choice(earlier) ^ rng.choice((0, 0, form.sign))
    if roll < 0.3:
        return _ordinary(rng, form)
    if roll < 0.35:
        return rng.getrandbits(form.bits)
    # The ends of this format, and the powers of two at which narrower ones and `exp` end.
    ends = (0, 0, binade // 2, binade, form.infinity - 2 * binade, form.infinity - 1, form.infinity)
    if roll < 0.75:
        size = rng.choice((*ends, form.infinity + binade // 2))
    else:
        size = _power_of_two(form, rng.choice((0, 0, 0, -1, 1, 7, 16, 31, 64, 128, -14, -64, -126)))
    size += rng.choice((0, 0, rng.randint(-2, 2), rng.randint(-binade, binade)))
    return min(abs(size), form.sign - 1) | rng.choice((0, form.sign))


def _record(rng: Random, is_ordinary: bool) -> list[int]:
    columns: list[list[int]] = []
    for form in FORMATS.values():
        columns.append([])
        for _ in range(3):
            columns[-1].append(
                _ordinary(rng, form) if is_ordinary else _edge(rng, form, columns[-1])
            )
    m, row = rng.randint(-3, 4), rng.randrange(SPARE_ROWS)
    if not is_ordinary:
        m = rng.choice((m, m, rng.randrange(-INT_RANGE, INT_RANGE)))
        row += rng.choice((0, INT_RANGE // ROW_LENGTH))
    return [*columns[0], *columns[1], m, row, *columns[2], *columns[3]]


class Gpu:
    def __init__(self) -> None:
        device = cupy.cuda.Device()
        self.name: str = cupy.cuda.runtime.getDeviceProperties(device.id)["name"].decode()
        rng = Random(0)
        self.records = [_record(rng, thread < ORDINARY_THREADS) for thread in range(THREADS)]
        packed = b"".join(RECORD.pack(*record) for record in self.records)
        self.inputs = cupy.asarray(numpy.frombuffer(packed, numpy.uint8))
        # An index that wraps round lands before the table, on other bytes that are ours too.
        memory = cupy.full(2 * INT_RANGE + SPARE_ROWS * ROW_LENGTH, 7, numpy.uint8)
        self.table = memory[INT_RANGE:]
        self.table.fill(3)

    def compare(self, pairs: list[Pair], cubins: list[Path]) -> dict[str, Difference | None]:
        modules = [cupy.RawModule(path=str(path)) for path in cubins]
        return {
            pair.digest: self.difference(pair, *(self.outputs(pair, each) for each in modules))
            for pair in pairs
        }

    def outputs(self, pair: Pair, module: Any) -> Any:
        kernel = module.get_function(pair.name)
        out = cupy.zeros((len(LAUNCHES), THREADS, 2), f"uint{FORMATS[pair.result].bits}")
        for index, (k, u) in enumerate(LAUNCHES):
            arguments = (out[index], self.inputs, self.table, numpy.int32(k), numpy.float32(u))
            kernel((THREADS // BLOCK,), (BLOCK,), arguments)
        return out

    def difference(self, pair: Pair, old: Any, new: Any) -> Difference | None:
        """Bits must be equal, except that any NaN equals any NaN."""
        form, unequal = FORMATS[pair.result], old != new
        if not unequal.any():
            return None
        size, infinity = old.dtype.type(form.sign - 1), old.dtype.type(form.infinity)
        unequal &= ((old & size) <= infinity) | ((new & size) <= infinity)
        outputs = int(unequal.sum())
        if not outputs:
            return None
        ordinary = int(unequal[:ORDINARY_LAUNCHES, :ORDINARY_THREADS].sum())
        place = tuple(map(int, numpy.unravel_index(int(unequal.argmax()), old.shape)))
        stored = f"out[2 * i + {place[2]}] is {int(old[place]):#x}, then {int(new[place]):#x}"
        return Difference(outputs, ordinary, f"{stored}, for {self.inputs_of(pair, *place[:2])}")

    def inputs_of(self, pair: Pair, launch: int, thread: int) -> str:
        d, f, h, b = ([f"{form.field}[{k}]" for k in range(3)] for form in FORMATS.values())
        fields = zip([*d, *f, "m", "row", *h, *b], self.records[thread], strict=True)
        read = [f"{name}={bits:#x}" for name, bits in fields if f"in[i].{name}" in pair.texts[0]]
        return " ".join([f"i={thread}", "k={} u={}".format(*LAUNCHES[launch]), *read])
