"""Files the code of Triton's own functions, such as `tl.sum`, under the line that calls them."""

import os
import re
from typing import Any

import triton
from triton.backends.nvidia import compiler as nvidia

_NODE = re.compile(r"^!(\d+) = (?:distinct )?!(DI\w+)\((.*)\)$", re.MULTILINE)


def with_callers_lines(module: str) -> str:
    """LLVM writes only the innermost position of an inlined instruction into the PTX."""
    library = os.path.dirname(triton.__file__)
    nodes = {number: (kind, fields) for number, kind, fields in _NODE.findall(module)}

    def field(number: str, name: str) -> str:
        found = re.search(rf"\b{name}: !(\d+)", nodes.get(number, ("", ""))[1])
        return found[1] if found else ""

    def outermost(match: re.Match[str]) -> str:
        at = match[1]
        while field(at, "inlinedAt"):
            if library not in nodes.get(field(field(at, "scope"), "file"), ("", ""))[1]:
                break
            at = field(at, "inlinedAt")
        return match[0] if at == match[1] else f"!{match[1]} = !DILocation({nodes[at][1]})"

    return _NODE.sub(outermost, module)


def install() -> None:
    make_ptx = nvidia.CUDABackend.make_ptx

    def from_callers(self: Any, module: str, *rest: Any) -> Any:
        return make_ptx(self, with_callers_lines(module), *rest)

    nvidia.CUDABackend.make_ptx = from_callers
