"""Checks a verdict on whole launches by calling both host functions on a GPU, through CuPy.

None of fpin takes part but its JSON.
"""

import ctypes
import struct
from dataclasses import dataclass
from typing import Any

import cupy
import numpy

Json = dict[str, Any]
Sizes = dict[str, int]

BITS = {"f32": "uint32", "bf16": "uint16"}
MARGIN = 1 << 14
"""Elements on either side of a buffer, so that a stray access does not end the process."""
EDGES = (0.0, -0.0, 1e-40, -1e-40, 1e-30, -1e-30, 3e38, numpy.inf, -numpy.inf, numpy.nan, 0.5, 1.0)
FLAVOURS = ("ordinary", "tiny", "edge")
RACE_REPEATS = 8


@dataclass
class Contest:
    functions: tuple[Any, Any]
    parameters: tuple[dict[str, str], dict[str, str]]
    """Each function's, in order: `int`, `float`, or a buffer's key in `BITS`."""
    elements: int

    def __post_init__(self) -> None:
        self.buffers = {name: kind for name, kind in self.parameters[0].items() if kind in BITS}

    def filled(self, flavour: str) -> dict[str, Any]:
        rng, memory = cupy.random.RandomState(0), {}
        for name, kind in self.buffers.items():
            values = rng.uniform(-2, 2, self.elements + 2 * MARGIN).astype("float32")
            if flavour == "edge":
                picks = rng.randint(0, 3 * len(EDGES), values.size)
                edges = cupy.asarray(EDGES, "float32")[picks % len(EDGES)]
                values = cupy.where(picks < len(EDGES), edges, values)
            bits = (values * 1e-25 if flavour == "tiny" else values).view("uint32")
            memory[name] = (bits if kind == "f32" else bits >> 16).astype(BITS[kind])
        return memory

    def results(self, side: int, memory: dict[str, Any], numbers: Json) -> dict[str, Any]:
        """The buffers after a call, with one NaN for all."""
        own = {name: bits.copy() for name, bits in memory.items()}
        self.functions[side](
            *(
                ctypes.c_void_p(own[name][MARGIN:].data.ptr)
                if name in own
                else getattr(ctypes, f"c_{kind}")(numbers.get(name, 0))
                for name, kind in self.parameters[side].items()
            )
        )
        cupy.cuda.runtime.deviceSynchronize()
        for bits in own.values():
            shift = 32 - 8 * bits.itemsize
            bits[(bits & 0x7FFFFFFF >> shift) > 0x7F800000 >> shift] = 0x7FFFFFFF >> shift
        return own

    def differs_at(self, all_sizes: list[Sizes]) -> Sizes | None:
        floats = {name: 0.625 for name, kind in self.parameters[0].items() if kind == "float"}
        for flavour in FLAVOURS:
            memory = self.filled(flavour)
            for sizes in all_sizes:
                old, new = (self.results(side, memory, floats | sizes) for side in (0, 1))
                if any((old[name] != new[name]).any() for name in memory):
                    return sizes
        return None

    def confirms(self, witness: Json, fixed: Json) -> bool:
        """Each version leaves the very bits that the witness names, and they differ."""
        memory = {name: cupy.zeros_like(bits) for name, bits in self.filled("ordinary").items()}
        numbers = fixed | witness["sizes"]

        def place(element: Json) -> tuple[str, int]:
            name = element["name"]
            return name, MARGIN + element["offset"] // memory[name].itemsize

        for given in witness["inputs"]:
            bits = int(given["bits"] or "0x7fffffff", 16)
            if given["name"] not in memory:
                numbers[given["name"]] = struct.unpack_from(
                    "<d" if given["type"] == "f64" else "<f", bits.to_bytes(8, "little")
                )[0]
            else:
                name, index = place(given)
                memory[name][index] = bits & (1 << 8 * memory[name].itemsize) - 1
        said = (witness["old"], witness["new"])
        name, index = place(said[0])
        got = [int(self.results(side, memory, numbers)[name][index]) for side in (0, 1)]
        return got[0] != got[1] and all(
            not each["bits"] or int(each["bits"], 16) == bits
            for each, bits in zip(said, got, strict=True)
        )

    def check(self, kept: Json, others: list[Sizes], fixed: Json) -> str:
        """`agrees`, `contradicts`, `differs at other sizes`, or `unseen`: a fault did no harm."""
        witness = kept["witness"]
        # Nothing can make a GPU take the order of threads that a race's witness has.
        if witness and witness["old"] and witness["kind"] != "race":
            return "agrees" if self.confirms(witness, fixed) else "contradicts"
        if witness:
            tries = [fixed | each for each in [witness["sizes"], *others]] * RACE_REPEATS
            return "agrees" if self.differs_at(tries) else "unseen"
        runs = kept["simulation"]["equal_for_all_data"] if kept["simulation"] else []
        if self.differs_at([fixed | sizes for run in runs for sizes in run["sizes"]]):
            return "contradicts"
        if self.differs_at([fixed | each for each in others]):
            return "differs at other sizes" if runs else "contradicts"
        return "agrees"
