"""Python runs this at its start when fpin's --run puts this folder first on its path."""

import importlib.machinery
import importlib.util
import os
import sys
from typing import Any


class _AfterTriton:
    """Starts the recording once the program itself has imported Triton."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name != "triton":
            return None
        finders: list[Any] = [finder for finder in sys.meta_path if finder is not self]
        spec = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_record(module: Any) -> None:
                execute(module)
                __import__("fpin_record").install()

            spec.loader.exec_module = execute_and_record
        return spec


def _run_the_hidden_one() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    others = [folder for folder in sys.path if os.path.abspath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if "FPIN_RECORD_MODE" in os.environ:
    __import__("fpin_opened").watch()
    hook: Any = _AfterTriton()
    sys.meta_path.insert(0, hook)
_run_the_hidden_one()
