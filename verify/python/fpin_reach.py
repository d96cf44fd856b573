"""Describes all that Triton can read while it generates a kernel's code.

A description that misses something would let a stale compile stand for a new one. So each kind of
value that is known to be described in full is listed here, and any other is `Unknown`. Triton's own
hash will not do: it misses `settings.SCALE`, default arguments and what a constexpr holds.
"""

import ast
import builtins
import math
import os
import struct
import sys
import types
from typing import Any

import triton
from fpin_locals import parameters_of
from fpin_values import file_of
from triton.compiler.code_generator import CodeGenerator
from triton.runtime.jit import JITCallable, JITFunction

_ABSENT = object()
_LIBRARY = os.path.dirname(triton.__file__) + os.sep
# Any other attribute of a Triton function is the user's.
_USUAL_ATTRIBUTES = {*vars(triton.language.zeros_like)}
# Their results follow from their arguments.
_PURE_BUILTINS = [
    vars(builtins)[name]
    for name in (
        *("abs", "all", "any", "bool", "dict", "divmod", "enumerate", "float", "getattr"),
        *("hasattr", "int", "isinstance", "len", "list", "max", "min", "pow", "print", "range"),
        *("reversed", "round", "slice", "sorted", "str", "sum", "tuple", "zip"),
    )
] + [math, *(each for each in vars(math).values() if getattr(each, "__self__", None) is math)]


class Unknown(Exception):
    """It may hold anything, as a Python function or an object of the user's does."""


def package_of(value: Any) -> str:
    """Where its code comes from. A decorator may have given a function another's `__module__`."""
    if isinstance(value, JITCallable):
        value = getattr(value, "fn", None)
    if isinstance(value, types.FunctionType):
        name, file = value.__globals__.get("__name__"), value.__globals__.get("__file__")
        if os.path.dirname(file or "") == os.path.dirname(__file__):
            return "fpin"
    elif isinstance(value, types.ModuleType):
        name, file = value.__name__, vars(value).get("__file__")
    else:
        is_named = isinstance(value, type | types.BuiltinFunctionType)
        name = (value if is_named else type(value)).__module__ or "builtins"
        file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
    package = str(name).partition(".")[0]
    # A project may keep its kernels in a package that is also called `triton`.
    return "" if package == "triton" and file and not file.startswith(_LIBRARY) else package


class Reach:
    def __init__(self) -> None:
        # What the code means; and where it stands, which only line information shows.
        self.meaning: list[object] = []
        self.places: list[object] = []
        self.files: set[str] = set()
        # With each value, so that no other takes its id.
        self._seen: dict[int, tuple[int, Any]] = {}

    def add(self, value: Any) -> None:
        kind, say = type(value), self.meaning.append
        if value is _ABSENT:
            say(["absent"])
        elif value is None or kind in (bool, int, str, bytes):
            say(value)
        elif kind is float:
            say(["float", struct.pack("d", value)])
        elif kind in (tuple, list, dict):
            say([kind.__name__, len(value)])
            for item in value.items() if kind is dict else value:
                self.add(item)
        elif id(value) in self._seen:
            say(["again", self._seen[id(value)][0]])
        else:
            self._seen[id(value)] = len(self._seen), value
            self._add_object(value)

    def _add_object(self, value: Any) -> None:
        package, say = package_of(value), self.meaning.append
        if isinstance(value, JITCallable) and package_of(type(value)) == "triton":
            self._add_function(value)
        elif any(value is each for each in _PURE_BUILTINS):
            say([package, value.__name__])
        elif package != "triton" or isinstance(value, JITCallable):
            raise Unknown
        elif isinstance(value, types.ModuleType):
            say(["module", value.__name__])
        elif isinstance(value, type | types.FunctionType):
            say([value.__module__, value.__qualname__])
            # Triton's decorators wrap the user's functions too.
            held = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
            self.add([each for each in held if callable(each) or isinstance(each, JITCallable)])
        elif hasattr(type(value), "__members__"):
            say([type(value).__qualname__, value.name])
        elif hasattr(value, "__dict__"):
            self.add([type(value), vars(value)])
        else:
            raise Unknown

    def _add_function(self, function: Any) -> None:
        plain = function.fn
        self.add([type(function), function._fn_name, function.src])
        self.add([getattr(function, name, None) for name in ("noinline", "debug", "_repr")])
        if package_of(function) == "triton":
            return
        is_run = not isinstance(function, JITFunction)
        # Python would run the wrapper, and the text is that of what it wraps.
        if is_run and hasattr(plain, "__wrapped__"):
            raise Unknown
        self.add({k: v for k, v in vars(function).items() if k not in _USUAL_ATTRIBUTES})
        self.add([plain.__defaults__, plain.__kwdefaults__])
        self.add([each.annotation for each in getattr(function, "params", ())])
        self.files.add(file_of(function))
        lines = function.starting_line_number, plain.__code__.co_firstlineno, function.raw_src
        self.places.append([plain.__code__.co_filename, file_of(function), *lines])

        cells = zip(plain.__code__.co_freevars, plain.__closure__ or (), strict=True)
        captured = {name: cell.cell_contents for name, cell in cells}
        reads_any = is_run or triton.knobs.compilation.allow_non_constexpr_globals
        for (name, *attributes), is_assigned in _outer_names(function.parse().body[0]).items():
            scopes = captured, plain.__globals__, vars(builtins)
            value = next((scope[name] for scope in scopes if name in scope), _ABSENT)
            # A local variable often has the name of a script's tensor, or of a builtin.
            if is_assigned and not reads_any and _is_refused(name, value):
                value = _ABSENT
            self._add_path(value, attributes)

    def _add_path(self, value: Any, attributes: list[str]) -> None:
        """Of a module, only the attribute that is read counts."""
        for name in attributes:
            if isinstance(value, types.ModuleType):
                self.meaning.append(["in", value.__name__])
            elif isinstance(value, type | JITCallable):
                self.add(value)
            else:
                break
            value = getattr(value, name, _ABSENT)
        self.add(value)


def _is_refused(name: str, value: Any) -> bool:
    """Whether Triton would not let a kernel read this global."""
    return not (
        name in CodeGenerator.builtin_namespace
        or isinstance(value, types.ModuleType | JITCallable)
        or (isinstance(value, type) and package_of(value) != "builtins")
        or str(getattr(value, "__module__", "")).startswith("triton")
        or hasattr(value, "__triton_builtin__")
        or hasattr(value, "__triton_aggregate__")
        or isinstance(value, triton.language.constexpr | triton.language.dtype)
    )


def _outer_names(function: ast.FunctionDef) -> dict[tuple[str, ...], bool]:
    """Each dotted name that it may read from outside, and whether it also assigns the name."""
    own = {each.arg for each in parameters_of(function)}
    defaults = [each for each in function.args.defaults + function.args.kw_defaults if each]
    # Triton works out the annotation of a parameter that has a default.
    optional = function.args.args[::-1][: len(function.args.defaults)] + function.args.kwonlyargs
    defaults += [each.annotation for each in optional if each.annotation]
    work: list[tuple[ast.AST, set[str]]] = [(each, set()) for each in defaults]
    work += [(each, own) for each in function.body]
    paths, assigned = [], set()
    for node, hidden in work:
        if isinstance(node, ast.Import | ast.ImportFrom | ast.Global | ast.Nonlocal):
            raise Unknown
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            work += [(each, hidden) for each in ast.iter_child_nodes(node)]
        elif node.id not in hidden:
            paths.append((node.id, *attributes))
            assigned |= {node.id} if isinstance(node.ctx, ast.Store) else set()
    # A default is read under other rules.
    assigned -= {n.id for each in defaults for n in ast.walk(each) if isinstance(n, ast.Name)}
    return {path: path[0] in assigned for path in paths}
