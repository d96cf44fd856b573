"""Makes this Python import files as they were in a revision, from the places they have today."""

import base64
import importlib.machinery
import importlib.util
import io
import linecache
import os
import sys
from typing import Any

import fpin_source


class _Deleted:
    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        for folder in path or sys.path:
            stem = os.path.join(folder, name.rpartition(".")[2])
            for file in (f"{stem}/__init__.py", f"{stem}.py"):
                if os.path.realpath(file) in fpin_source.revised and not os.path.exists(file):
                    return importlib.util.spec_from_file_location(name, file)
        return None


def install(texts: dict[str, str]) -> None:
    """`texts` are in base 64, by real path."""
    revised = fpin_source.revised
    revised.update({path: base64.b64decode(text) for path, text in texts.items()})
    loader: Any = importlib.machinery.SourceFileLoader
    cache: Any = linecache
    get_code, read_lines = loader.get_code, cache.updatecache

    def code_then(self: Any, name: str) -> Any:
        data = revised.get(os.path.realpath(self.path))
        return get_code(self, name) if data is None else self.source_to_code(data, self.path)

    # Triton compiles a function from its lines, and not from its code.
    def lines_then(file: str, *rest: Any) -> Any:
        if (data := revised.get(os.path.realpath(file))) is None:
            return read_lines(file, *rest)
        return io.StringIO(importlib.util.decode_source(data).rstrip("\n") + "\n").readlines()

    loader.get_code, cache.updatecache = code_then, lines_then
    finder: Any = _Deleted()
    sys.meta_path.insert(0, finder)
