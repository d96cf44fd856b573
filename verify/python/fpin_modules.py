"""Imports the user's files, and lays edited text over them without touching the disk."""

import ast
import base64
import importlib
import importlib.util
import io
import linecache
import os
import sys
import traceback
import types
from collections.abc import Iterator
from typing import Any

import triton
from fpin_nested import CAPTURED, codes_in
from fpin_record import launched_at_import
from fpin_source import Source, first_line, source_of
from fpin_values import Json, file_of, nested_function
from triton.runtime.jit import JITCallable

# Every Triton function that has been defined so far.
functions: list[Any] = []
_failures: dict[str, str] = {}
# By file, the top-level statements that failed after a launch, and so were passed over.
stumbles: dict[str, list[str]] = {}


def watch_definitions() -> None:
    define = JITCallable.__init__

    def watched(self: Any, *arguments: Any, **keywords: Any) -> None:
        define(self, *arguments, **keywords)
        functions.append(self)

    JITCallable.__init__ = watched


def module_name_of(path: str) -> tuple[str, str]:
    """The folder from which a file is imported, and its dotted name from there."""
    folder, name = os.path.split(path)
    parts = [] if name == "__init__.py" else [os.path.splitext(name)[0]]
    while _is_package(folder):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    return folder, ".".join(parts)


def _is_package(folder: str) -> bool:
    # A folder inside a package needs no __init__.py of its own.
    return os.path.basename(folder).isidentifier() and any(
        os.path.exists(os.path.join(each, "__init__.py"))
        for each in (folder, os.path.dirname(folder))
    )


def _loaded(path: str) -> types.ModuleType | None:
    return next(_copies_of(path), None)


def _copies_of(path: str) -> Iterator[types.ModuleType]:
    """A file may be imported both by itself and as part of a namespace package."""
    for module in list(sys.modules.values()):
        file = vars(module).get("__file__") if isinstance(module, types.ModuleType) else None
        may_be = isinstance(file, str) and os.path.basename(file) == os.path.basename(path)
        if may_be and os.path.realpath(str(file)) == path:
            yield module


def load(path: str) -> types.ModuleType:
    if path in _failures:
        raise ImportError(_failures[path])
    try:
        return _loaded(path) or _import(path)
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
        line = f" at line {frames[-1].lineno}" if frames else ""
        _failures[path] = f"importing it fails{line}: {type(error).__name__}: {error}"
        raise ImportError(_failures[path]) from None


def _import(path: str) -> types.ModuleType:
    folder, name = module_name_of(path)
    for each in (os.getcwd(), folder):
        if each in sys.path:
            sys.path.remove(each)
        sys.path.insert(0, each)
    _use_helpers_of(folder)
    package = name.rpartition(".")[0]
    if package:
        importlib.import_module(package)
    if module := _loaded(path):
        return module
    # Two folders may each have a file of this name.
    while name in sys.modules:
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    if not spec or not spec.loader:
        raise ImportError("it is not a Python module")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        _execute(module, source_of(path))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _execute(module: types.ModuleType, source: Source) -> None:
    """No launch computes anything here, so what follows one may fail, as an assertion does."""
    left = source.tree.body
    futures: list[ast.stmt] = [s for s in left if getattr(s, "module", "") == "__future__"]
    code = compile(source.tree, source.path, "exec")
    while True:
        try:
            exec(code, vars(module))
            return
        except (Exception, SystemExit) as error:
            if not launched_at_import[source.path]:
                raise
            frames = traceback.extract_tb(error.__traceback__)
            line = frames[1].lineno or 0
            last = [frame for frame in frames if frame.filename == source.path][-1]
            why = f"{type(error).__name__}: {error}".partition("\n")[0].removesuffix(": ")
            stumbles.setdefault(source.path, []).append(f"line {last.lineno} ({why})")
            left = [each for each in left if first_line(each) > line]
            code = compile(ast.Module(futures + left, []), source.path, "exec")


def _use_helpers_of(folder: str) -> None:
    """The scripts of each folder have a module of this name, and here they share a process."""
    name = "fpin_helpers"
    if current := sys.modules.pop(name, None):
        sys.modules[f"{name} in {os.path.dirname(current.__file__ or '')}"] = current
    if own := sys.modules.get(f"{name} in {folder}"):
        sys.modules[name] = own


_nested: dict[str, Any] = {}


def kernel_named(path: str, name: str, options: Json) -> Any:
    """`options` are a specialisation's, which has what a nested kernel captures."""
    module = load(path)
    if "<locals>" in name:
        captured = {k.removeprefix(CAPTURED): v for k, v in options.items() if CAPTURED in k}
        if (key := repr((path, name, captured))) not in _nested:
            _nested[key] = nested_function(vars(module), name, captured)
        return _nested[key]
    for function in reversed(functions):
        if function.fn.__qualname__ == name and file_of(function) == path:
            return function
    # The host may give it to `jit` only when it is about to launch it.
    plain = vars(module).get(name)
    if isinstance(plain, types.FunctionType) and source_of(path).function_at(
        plain.__code__.co_firstlineno
    ):
        return triton.jit(plain)
    raise LookupError("importing its file does not define it")


class _OverlayFinder:
    """Finds a file that exists only in the overlay, where Python would find it on disk."""

    def __init__(self, sources: dict[str, Source]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        for folder in path or sys.path:
            file = os.path.realpath(os.path.join(folder, name.rpartition(".")[2] + ".py"))
            if file in self.sources:
                loader: Any = self
                return importlib.util.spec_from_file_location(name, file, loader=loader)
        return None

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        source = self.sources[module.__file__ or ""]
        exec(compile(source.tree, source.path, "exec"), vars(module))


def apply_overlay(texts: dict[str, str]) -> None:
    """`texts` are in base 64. An edit changes Triton functions,
    and adds imports and helpers. Running the rest of a
    module a second time could repeat its side effects, so only those are taken."""
    sources = {path: Source(path, base64.b64decode(data)) for path, data in texts.items()}
    modules = {path: list(dict.fromkeys(_copies_of(path))) for path in sources}
    for path, source in sources.items():
        lines = io.StringIO(importlib.util.decode_source(source.data)).readlines()
        for name in {path, *(module.__file__ or path for module in modules[path])}:
            linecache.cache[name] = (len(source.data), None, lines, name)
    finder: Any = _OverlayFinder(sources)
    sys.meta_path.insert(0, finder)
    for path, copies in modules.items():
        if copies:
            folder = module_name_of(path)[0]
            sys.path.insert(0, folder)
            _use_helpers_of(folder)
            _update(copies, source_of(path), sources[path])
    for function in functions:
        function.hash = None


def _update(copies: list[types.ModuleType], old: Source, new: Source) -> None:
    file = copies[0].__file__ or new.path
    known = {function.name for function in old.functions}
    dumps = {ast.dump(statement) for statement in old.tree.body}
    added: list[ast.stmt] = [
        statement
        for statement in new.tree.body
        if ast.dump(statement) not in dumps
        and not any(isinstance(n, ast.FunctionDef) and n.name in known for n in ast.walk(statement))
    ]
    codes = {code.co_firstlineno: code for code in codes_in(compile(new.tree, file, "exec"))}
    twins = [function for function in new.functions if function.name in known]
    pairs = {first_line(a): (a, b) for a, b in zip(old.functions, twins, strict=True)}
    for function in list(functions):
        line = function.fn.__code__.co_firstlineno
        if line in pairs and file_of(function) == old.path:
            before, after = pairs[line]
            function.fn.__code__ = codes[first_line(after)]
            if gained := after.args.defaults[len(before.args.defaults) :]:
                known_defaults = function.fn.__defaults__ or ()
                function.fn.__defaults__ = (*known_defaults, *map(ast.literal_eval, gained))
                wider = triton.jit(function.fn)
                function.params, function.arg_names = wider.params, wider.arg_names
            JITCallable.__init__(function, function.fn)
    for module in copies:
        exec(compile(ast.Module(added, []), file, "exec"), vars(module))
