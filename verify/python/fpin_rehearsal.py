"""Runs a file's `if __name__ == "__main__":` block, to learn its launches.

No launch computes anything here, so the block must not leave its results anywhere.
"""

import ast
import contextlib
import os
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

import fpin_modules
from fpin_record import launched_at_import
from fpin_source import source_of
from fpin_values import Json

SECONDS = 20
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_PATHS_CHANGED = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod"), 1),
    **dict.fromkeys(("os.chown", "os.utime", "sqlite3.connect"), 1),
    **dict.fromkeys(("os.rename", "os.link", "os.symlink"), 2),
}
"""How many of an event's first arguments are paths that it changes."""
_REFUSED = (
    "os.system",
    "os.exec",
    "os.fork",
    "os.posix_spawn",
    "os.kill",
    "subprocess.",
    "socket.",
)


class _Stop(BaseException):
    """`except Exception` does not catch it."""


def _stop(*_: Any, **__: Any) -> None:
    raise _Stop


def _is_main_block(node: ast.stmt) -> bool:
    tests = ("__name__ == '__main__'", "'__main__' == __name__")
    return isinstance(node, ast.If) and ast.unparse(node.test) in tests


def rehearse(path: str) -> list[Json]:
    """Changes this process for good, so it is for a fork to call."""
    home = vars(fpin_modules.load(path))
    blocks = [node for node in source_of(path).tree.body if _is_main_block(node)]
    scratch = Path(tempfile.gettempdir()).resolve()
    is_running = True

    def guard(event: str, arguments: Any) -> None:
        if not is_running:
            return
        writes = event == "open" and arguments[2] & _WRITES
        changed = arguments[: 1 if writes else _PATHS_CHANGED.get(event, 0)]
        paths = [Path(os.fsdecode(each)).resolve() for each in changed if not isinstance(each, int)]
        # It fails, and `exist_ok` may then go on.
        if event == "os.mkdir" and all(map(Path.exists, paths)):
            return
        if event.startswith(_REFUSED) or not all(each.is_relative_to(scratch) for each in paths):
            raise _Stop

    sys.addaudithook(guard)
    os.chdir(tempfile.mkdtemp())
    sys.argv = [path]
    if "torch" in sys.modules:
        # It writes from C++, where the guard does not see it.
        vars(sys.modules["torch"])["save"] = _stop
    signal.signal(signal.SIGALRM, _stop)
    signal.alarm(SECONDS)
    home["__name__"] = "__main__"
    # An assertion on a result fails, and the launches before it still count.
    with contextlib.suppress(BaseException):
        exec(compile(ast.Module(blocks, []), path, "exec"), home)
    signal.alarm(0)
    is_running = False
    return launched_at_import[path]
