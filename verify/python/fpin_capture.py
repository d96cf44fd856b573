"""Copies all that a launch is given, so that both versions of its kernel can run on it later.

Whole allocations are copied, which keeps aliasing, strides and alignment as they were.
"""

import ctypes
import os
import struct
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from fpin_values import Json, element_type

ALIGNMENT = 256


def _leaves(name: str, argument: Any, value: Any) -> Iterator[tuple[str, str, Any]]:
    if isinstance(argument, str):
        yield name, argument, value
    else:
        for pair in zip(
            argument.get("items", []), value if "items" in argument else [], strict=True
        ):
            yield from _leaves(name, *pair)


def _bits_of(kind: str, value: Any) -> int:
    if kind == "bf16":
        return _bits_of("f32", value) >> 16
    if kind.startswith("f"):
        number = ctypes.c_float(value).value if kind == "f32" else value
        packed = struct.pack({"f16": "<e", "f32": "<f", "f64": "<d"}[kind], number)
        return int.from_bytes(packed, "little")
    return int(value) % (1 << 64)


def _save(folder: str, storage: Any) -> str:
    torch = sys.modules["torch"]
    copy = torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage).cpu()
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        file.write(bytes(storage.data_ptr() % ALIGNMENT))
        file.write(ctypes.string_at(copy.data_ptr(), copy.numel()))
    return file.name


def capture(folder: str, arguments: Json, bound: Json, grid: Any) -> Json:
    """The "launch", or the "problem" that keeps it from being replayed."""
    leaves = [leaf for name in arguments for leaf in _leaves(name, arguments[name], bound[name])]
    storages: dict[int, tuple[str, str, Any]] = {}
    values, targets = [], []
    for name, kind, value in leaves:
        # Triton's TensorWrapper gives a tensor another type.
        tensor = value if hasattr(value, "untyped_storage") else getattr(value, "base", None)
        if not element_type(kind) or (kind.startswith("*") and tensor is None):
            return {"problem": f"its launch is not replayed, because {name} is no PyTorch tensor"}
        if not kind.startswith("*") or tensor is None:
            values.append(_bits_of(element_type(kind), value))
            targets.append(0)
            continue
        start = (storage := tensor.untyped_storage()).data_ptr()
        storages.setdefault(start, (name, element_type(kind), storage))
        values.append(max(tensor.data_ptr() - start, 0) + start % ALIGNMENT)
        targets.append(list(storages).index(start) + 1)
    size = sum(storage.nbytes() for _, _, storage in storages.values())
    saved = sum(entry.stat().st_size for entry in os.scandir(folder))
    limit = int(os.environ["FPIN_RECORD_BYTES"])
    if size > limit // 2 or saved + size > limit:
        return {"problem": "a launch is not replayed: it is beyond the limit of --run-memory"}
    if 0 in grid or not storages or sys.modules["torch"].cuda.is_current_stream_capturing():
        return {}
    buffers = [
        {"name": name, "type": kind, "file": _save(folder, storage)}
        for name, kind, storage in storages.values()
    ]
    blocks = [*map(int, grid), 1, 1][:3]
    return {"launch": {"grid": blocks, "values": values, "targets": targets, "buffers": buffers}}
