"""Tells whether the user's code has patched Triton, so that its files no longer describe it."""

import sys
import types
from collections.abc import Iterator
from typing import Any

from fpin_reach import package_of

# Its native functions belong to nanobind.
_TRUSTED = {"triton", "fpin", "nanobind", *sys.stdlib_module_names}

_original: dict[tuple[int, str], Any] = {}


def _members() -> Iterator[tuple[tuple[int, str], Any]]:
    """The functions and classes of its modules, and all that the classes hold, each by place."""
    named = [each for name, each in list(sys.modules.items()) if name.startswith("triton")]
    homes: list[Any] = [each for each in named if package_of(each) == "triton"]
    seen = set(map(id, homes))
    for home in homes:
        for name, held in list(getattr(home, "__dict__", {}).items()):
            value = held
            for wrapped in ("__func__", "fget", "func", "__wrapped__"):
                if not isinstance(value, type | types.ModuleType) and package_of(value) != "triton":
                    value = getattr(value, wrapped, None) or value
            if callable(value) or isinstance(home, type):
                yield (id(home), name), value
            if isinstance(value, type) and package_of(value) == "triton" and id(value) not in seen:
                seen.add(id(value))
                homes.append(value)


def note_original() -> None:
    _original.update(_members())


def is_triton_patched() -> bool:
    """The modules that it imports later have no original, but code from elsewhere still shows."""
    for place, value in _members():
        package = package_of(value)
        if package != "fpin" and _original.get(place, value) is not value:
            return True
        if package not in _TRUSTED and not package.startswith("namedtuple_"):
            return True
    return False
