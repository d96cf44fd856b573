"""Finds the calls between the Triton functions of one file, which a product may pass through."""

import ast

from fpin_locals import parameters_of
from fpin_source import Source


def callee_of(source: Source, call: ast.Call) -> ast.FunctionDef | None:
    """One under an `if`, or one of several, may be another function in another process."""
    named = [each for each in source.functions if each.name == ast.unparse(call.func)]
    is_sure = len(named) == 1 and named[0] in source.tree.body
    is_unpacked = any(isinstance(each, ast.Starred) for each in call.args) or not all(
        each.arg for each in call.keywords
    )
    return named[0] if is_sure and not is_unpacked else None


def may_gain_parameter(function: ast.FunctionDef) -> bool:
    is_inlined = "noinline" not in "".join(map(ast.unparse, function.decorator_list))
    own = function.args
    return is_inlined and bool(own.args) and not (own.vararg or own.kwarg or own.kwonlyargs)


def calls_of(source: Source, callee: ast.FunctionDef) -> list[tuple[ast.FunctionDef, ast.Call]]:
    return [
        (caller, node)
        for caller in source.functions
        for node in ast.walk(caller)
        if isinstance(node, ast.Call) and callee_of(source, node) is callee
    ]


def argument_for(call: ast.Call, callee: ast.FunctionDef, name: str) -> ast.expr | None:
    names = [each.arg for each in parameters_of(callee)]
    given = dict(zip(names, call.args, strict=False))
    return (given | {each.arg or "": each.value for each in call.keywords}).get(name)


def end_of_arguments(source: Source, call: ast.Call) -> int:
    ends = [source.with_parentheses(each)[1] for each in call.args]
    return max(ends + [source.span(each)[1] for each in call.keywords], default=0)


def end_of_parameters(source: Source, function: ast.FunctionDef) -> int:
    last = [function.args.args[-1], *function.args.defaults[-1:]][-1]
    return source.span(last)[1]


def sole_return(function: ast.FunctionDef) -> ast.Return | None:
    returns = [each for each in ast.walk(function) if isinstance(each, ast.Return)]
    return returns[0] if returns == function.body[-1:] and returns[0].value else None


def fresh_name(wanted: str, function: ast.FunctionDef) -> str:
    taken = {getattr(each, "id", getattr(each, "arg", "")) for each in ast.walk(function)}
    names = (f"{wanted}{count}" if count > 1 else wanted for count in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)
