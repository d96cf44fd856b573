"""Runs code of fpin's once the user's own code has imported a package, and no sooner."""

import sys
from collections.abc import Callable
from typing import Any


class _Waiter:
    def __init__(self, name: str, then: Callable[[], None]) -> None:
        self.name = name
        self.then = then

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name != self.name:
            return None
        finders: list[Any] = [finder for finder in sys.meta_path if finder is not self]
        spec = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_go_on(module: Any) -> None:
                execute(module)
                self.then()

            spec.loader.exec_module = execute_and_go_on
        return spec


def after(name: str, then: Callable[[], None]) -> None:
    waiter: Any = _Waiter(name, then)
    sys.meta_path.insert(0, waiter)
