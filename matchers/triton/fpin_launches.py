"""Finds a file's kernels, and what its launches say of their arguments."""

import ast
from collections import defaultdict
from functools import cache

from fpin_locals import parameters_of
from fpin_source import Source

# The keywords of a launch that Triton takes as options, even if they also name a parameter.
OPTIONS = (
    *("num_warps", "num_ctas", "num_stages", "maxnreg", "ptx_version", "ptx_options", "debug"),
    *("enable_fp_fusion", "enable_reflect_ftz", "launch_cooperative_grid", "launch_pdl"),
    *("default_dot_input_precision", "max_num_imprecise_acc_default", "sanitize_overflow"),
)


def launches_of(source: Source, kernel: ast.FunctionDef) -> list[ast.Call]:
    names = {kernel.name} | {
        ast.unparse(statement.targets[0])
        for statement in source.tree.body
        if isinstance(statement, ast.Assign) and kernel.name in _names_in(statement.value)
    }
    return [
        node
        for node in ast.walk(source.tree)
        if isinstance(node, ast.Call)
        and isinstance(node.func, ast.Subscript)
        and not names.isdisjoint(_names_in(node.func.value))
    ]


def _names_in(node: ast.AST) -> set[str]:
    return {getattr(each, "id", getattr(each, "attr", "")) for each in ast.walk(node)}


def _outer_names(function: ast.FunctionDef) -> set[str]:
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    assigned = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    # A default is read outside the function.
    defaults = {node.id for node in ast.walk(function.args) if isinstance(node, ast.Name)}
    own = assigned | {each.arg for each in parameters_of(function)}
    return {node.id for node in names} - own | defaults


@cache
def kernels_of(source: Source) -> list[ast.FunctionDef]:
    """The functions that are launched, and those that return nothing and that no other names."""
    named = {name for function in source.functions for name in _outer_names(function)}
    return [
        function
        for function in source.functions
        if launches_of(source, function)
        or (
            function.name not in named
            and not any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))
        )
    ]


def arguments_of(source: Source, kernel: ast.FunctionDef) -> dict[str, list[ast.expr]]:
    """For each parameter and option, every expression that a launch may give it."""
    names = [parameter.arg for parameter in parameters_of(kernel)]
    given: dict[str, list[ast.expr]] = defaultdict(list)
    for call in launches_of(source, kernel):
        scope = next((n for n in source.ancestors(call) if isinstance(n, ast.FunctionDef)), None)
        for name, value in zip(names, call.args, strict=False):
            if isinstance(value, ast.Starred):
                break
            given[name] += _values_of(value, scope)
        for keyword in call.keywords:
            given[keyword.arg or ""] += _values_of(keyword.value, scope)
    return given


def options_of(source: Source, kernel: ast.FunctionDef) -> dict[str, int]:
    """How many of its launches give each option."""
    keywords = [each.arg for call in launches_of(source, kernel) for each in call.keywords]
    return {name: keywords.count(name) for name in OPTIONS if name in keywords}


def _values_of(node: ast.expr, scope: ast.FunctionDef | None, depth: int = 3) -> list[ast.expr]:
    if isinstance(node, ast.IfExp):
        return _values_of(node.body, scope, depth) + _values_of(node.orelse, scope, depth)
    if not isinstance(node, ast.Name) or not scope or not depth:
        return [node]
    assigned = [
        statement.value
        for statement in ast.walk(scope)
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == node.id
    ]
    defaults = zip(reversed(scope.args.args), reversed(scope.args.defaults), strict=False)
    assigned += [default for parameter, default in defaults if parameter.arg == node.id]
    # An annotation such as `float` says as much as a value of that type.
    assigned += [
        ast.Call(parameter.annotation, [], [])
        for parameter in parameters_of(scope)
        if parameter.arg == node.id and parameter.annotation
    ]
    return [value for each in assigned for value in _values_of(each, scope, depth - 1)] or [node]
