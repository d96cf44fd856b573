"""Accounts for each Triton function of a file: a kernel, a helper, or a gap in the check."""

import ast
import re
from typing import Any

import fpin_modules
from fpin_inductor import specialisations_in
from fpin_launches import kernels_of
from fpin_record import launched_at_import
from fpin_source import Source, first_line
from fpin_values import Json, file_of
from triton.runtime.jit import JITFunction

_IN_A_STRING = re.compile(r"^\s*@(triton|gluon)\.jit\b.*\n\s*def \w+\(", re.MULTILINE)
_HELPER_SECTION = re.compile(rb"^# fpin: \w+_V\d+", re.MULTILINE)


def scan(source: Source) -> Json:
    """It imports the file only if that may have kernels."""
    kernels = kernels_of(source)
    strays = source.unexplained_jits()
    home = vars(fpin_modules.load(source.path)) if kernels or strays else {}
    made = [f for f in fpin_modules.functions if file_of(f) == source.path]
    is_generated = b"async_compile.triton(" in source.data
    gaps = [
        f"line {node.lineno} has the text of a Triton function in a string; "
        + ("check its file in TorchInductor's cache" if is_generated else "move it to a file")
        for node in ast.walk(source.tree)
        if _is_text(source, node) and isinstance(node, ast.Constant)
    ]
    gaps += [
        f"line {node.lineno} makes a Triton function of `{ast.unparse(node.args[0])}`, "
        "which is no function that this file defines"
        for node in strays
        if not _is_in_a_decorator(source, node)
    ]
    gaps += [
        f"{each.fn.__qualname__} becomes a Triton function in a way that fpin cannot read; "
        "give it @triton.jit"
        for each in made
        if isinstance(each, JITFunction) and not source.function_at(_line_of(each))
    ]
    names = {source.qualified_name(kernel): kernel for kernel in kernels}
    chosen = {each.fn.__qualname__: _line_of(each) for each in made}
    gaps += [
        f"{kernel.name} at line {kernel.lineno} has a namesake, which is checked in its place"
        for kernel in kernels
        if chosen.get(name := source.qualified_name(kernel), first_line(names[name]))
        != first_line(kernel)
    ]
    launches = launched_at_import[source.path]
    gaps += [f"{each['kernel']}: {each['problem']}" for each in launches if "problem" in each]
    if stumbles := fpin_modules.stumbles.get(source.path):
        gaps.append(
            f"its top-level code stops at {', '.join(stumbles)}, since launches compute nothing "
            "while it is imported; --run on a GPU records any later ones"
        )
    own = [each for each in launches if "problem" not in each] + [
        spec | {"file": source.path, "kernel": name}
        for name in names
        for spec in specialisations_in(home.get(name))
    ]
    helpers = {
        f"{source.path}:{first_line(function)}": source.qualified_name(function)
        for function in source.functions
        if function not in kernels and not _HELPER_SECTION.search(source.data)
    }
    functions = [source.qualified_name(function) for function in source.functions]
    found = {"kernels": list(names), "functions": functions, "helpers": helpers}
    return found | {"specialisations": own, "gaps": gaps}


def _line_of(function: Any) -> int:
    return int(function.fn.__code__.co_firstlineno)


def _is_text(source: Source, node: ast.AST) -> bool:
    """A docstring may show an example."""
    is_string = isinstance(node, ast.Constant) and not isinstance(source.parents[node], ast.Expr)
    return is_string and bool(_IN_A_STRING.search(str(getattr(node, "value", ""))))


def _is_in_a_decorator(source: Source, call: ast.Call) -> bool:
    """What it is given is then accounted for where that is defined."""
    return any(
        isinstance(outer, ast.arg) and outer.arg == ast.unparse(call.args[0])
        for function in source.ancestors(call)
        if isinstance(function, ast.FunctionDef | ast.Lambda)
        for outer in ast.walk(function.args)
    )
