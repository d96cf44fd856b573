"""Takes down all that a launch is given, so that both versions of its kernel can run on it later.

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
MAX_INTEGER_BYTES = 1 << 18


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


def _bytes_of(storage: Any) -> bytes:
    torch = sys.modules["torch"]
    copy = torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage).cpu()
    return ctypes.string_at(copy.data_ptr(), copy.numel())


def _save(folder: str, storage: Any) -> str:
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        file.write(bytes(storage.data_ptr() % ALIGNMENT))
        file.write(_bytes_of(storage))
    return file.name


class Launch:
    """Raises LookupError for a parameter that is neither a number nor a PyTorch tensor."""

    def __init__(self, arguments: Json, bound: Json, grid: Any) -> None:
        self.grid = [*map(int, grid), 1, 1][:3]
        self.storages: dict[int, tuple[str, str, Any]] = {}
        self.values: list[int] = []
        self.targets: list[int] = []
        self.tensors: Json = {}
        for parameter in arguments:
            for leaf in _leaves(parameter, arguments[parameter], bound[parameter]):
                self._add(*leaf)

    def _add(self, name: str, kind: str, value: Any) -> None:
        # Triton's TensorWrapper gives a tensor another type.
        tensor = value if hasattr(value, "untyped_storage") else getattr(value, "base", None)
        if not element_type(kind) or (kind.startswith("*") and tensor is None):
            raise LookupError(f"its launch is not replayed, because {name} is no PyTorch tensor")
        if not kind.startswith("*") or tensor is None:
            self.values.append(_bits_of(element_type(kind), value))
            self.targets.append(0)
            return
        start = (storage := tensor.untyped_storage()).data_ptr()
        self.storages.setdefault(start, (name, element_type(kind), storage))
        self.values.append(max(tensor.data_ptr() - start, 0))
        self.targets.append(list(self.storages).index(start) + 1)
        self.tensors[name] = [element_type(kind), [*tensor.shape], [*tensor.stride()]]

    def _with(self, values: list[int], contents: list[Json]) -> Json:
        buffers = [
            {"name": name, "type": kind} | own
            for (name, kind, _), own in zip(self.storages.values(), contents, strict=True)
        ]
        return {"grid": self.grid, "values": values, "targets": self.targets, "buffers": buffers}

    def outline(self) -> Json:
        """Its sizes, and of its data only small tensors of integers, which may be indices."""
        contents: list[Json] = []
        for _, kind, storage in self.storages.values():
            contents.append({"size": storage.nbytes()})
            if kind[0] in "iu" and storage.nbytes() <= MAX_INTEGER_BYTES:
                contents[-1]["integers"] = _bytes_of(storage).hex()
        return self._with(self.values, contents) | {"tensors": self.tensors}

    def capture(self, folder: str) -> Json:
        """The "launch", or the "problem" that keeps it from being replayed."""
        size = sum(storage.nbytes() for _, _, storage in self.storages.values())
        saved = sum(entry.stat().st_size for entry in os.scandir(folder))
        limit = int(os.environ["FPIN_RECORD_BYTES"])
        if size > limit // 2 or saved + size > limit:
            return {"problem": "a launch is not replayed: it is beyond the limit of --run-memory"}
        starts = [0, *self.storages]
        pairs = zip(self.values, self.targets, strict=True)
        values = [value + starts[target] % ALIGNMENT for value, target in pairs]
        files = [{"file": _save(folder, storage)} for _, _, storage in self.storages.values()]
        return {"launch": self._with(values, files)}

    def has_memory_to_read(self) -> bool:
        if 0 in self.grid or not self.storages:
            return False
        on_gpu = any(each.device.type == "cuda" for _, _, each in self.storages.values())
        return not (on_gpu and sys.modules["torch"].cuda.is_current_stream_capturing())
