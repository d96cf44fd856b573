"""Notes the data that the user's program reads, since a launch may take its settings from there."""

import os
import sys
from typing import Any

_opened: list[str] = []
_known: set[str] = set()


def watch() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not isinstance(arguments[0], str | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))
        if not arguments[2] & os.O_ACCMODE and path not in _known:
            _known.add(path)
            _opened.append(path)

    sys.addaudithook(note)


def news() -> list[str]:
    """The real paths that no earlier call has given."""
    found = _opened[:]
    del _opened[: len(found)]
    return [
        os.path.realpath(path)
        for path in found
        if not path.endswith((".py", ".pyc")) and path.isprintable()
    ]
