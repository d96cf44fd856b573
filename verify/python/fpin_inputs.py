"""Notes what this Python reads, so that fpin can tell when a cached result is out of date."""

import os
import sys
import types
from typing import Any

_opened: set[str] = set()
_told: set[str] = set()


def watch() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not isinstance(arguments[0], str) or arguments[2] & os.O_ACCMODE:
            return
        # tempfile names its folder in a new file's place, and reads nothing there.
        if not os.path.isdir(arguments[0]):
            _opened.add(arguments[0])

    sys.addaudithook(note)


def news() -> list[str]:
    """The paths that no earlier call has given. A new file in a folder may hide a module."""
    modules = [vars(m) for m in list(sys.modules.values()) if isinstance(m, types.ModuleType)]
    files = {file for module in modules if isinstance(file := module.get("__file__"), str)}
    found = {*_opened, *files, *sys.path, sys.executable} - _told
    _told.update(found)
    found.update(os.path.dirname(file) for file in found & files)
    volatile = (os.path.dirname(__file__), "/proc/", "/sys/", "/dev/")
    return [
        path
        for path in map(os.path.abspath, found)
        if not path.startswith(volatile) and "__pycache__" not in path and path.isprintable()
    ]
