"""Notes what this Python reads, so that fpin can tell when a cached result is out of date."""

import os
import sys
import types
from collections.abc import Iterable
from typing import Any

_opened: set[str] = set()
_told: set[str] = set()
_listed: list[object] = []


def watch() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not isinstance(arguments[0], str) or arguments[2] & os.O_ACCMODE:
            return
        # tempfile names its folder in a new file's place, and reads nothing there.
        if not os.path.isdir(arguments[0]):
            _opened.add(arguments[0])

    sys.addaudithook(hear)


def note(paths: Iterable[str]) -> None:
    _opened.update(paths)


def imports() -> object:
    """Changes with each import."""
    return len(sys.modules), next(reversed(sys.modules))


def _new_module_files() -> set[str]:
    # In a fork, a look at each module of PyTorch copies much of the memory.
    if imports() in _listed:
        return set()
    _listed[:] = [imports()]
    modules = [vars(m) for m in list(sys.modules.values()) if isinstance(m, types.ModuleType)]
    return {file for module in modules if isinstance(file := module.get("__file__"), str)} - _told


def news() -> list[str]:
    """The paths that no earlier call has given. A new file in a folder may hide a module."""
    files = _new_module_files()
    found = {*_opened, *files, *sys.path, sys.executable} - _told
    _opened.clear()
    _told.update(found)
    found.update(map(os.path.dirname, files))
    volatile = (os.path.dirname(__file__), "/proc/", "/sys/", "/dev/")
    return [
        path
        for path in map(os.path.abspath, found)
        if not path.startswith(volatile) and "__pycache__" not in path and path.isprintable()
    ]
