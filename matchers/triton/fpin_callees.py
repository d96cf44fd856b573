"""Finds the calls between the Triton functions of one file, which a product may pass through."""

import ast
import copy
import re
from itertools import accumulate

from fpin_locals import Locals, parameters_of
from fpin_operands import is_simple, library_call
from fpin_source import Source, Span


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
    own = function.args
    return source.span(own.defaults[-1] if own.defaults else own.args[-1])[1]


def sole_return(function: ast.FunctionDef) -> ast.Return | None:
    returns = [each for each in ast.walk(function) if isinstance(each, ast.Return)]
    return returns[0] if returns == function.body[-1:] and returns[0].value else None


def fresh_name(wanted: str, function: ast.FunctionDef) -> str:
    taken = {getattr(each, "id", getattr(each, "arg", "")) for each in ast.walk(function)}
    names = (f"{wanted}{count}" if count > 1 else wanted for count in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)


def inlined(source: Source, body: Locals, call: ast.Call) -> ast.expr | None:
    """What a one-line function of this file returns, in the caller's words."""
    callee = callee_of(source, call)
    if not callee or call not in body.statement_of:
        return None
    *docs, last = callee.body
    names = [parameter.arg for parameter in parameters_of(callee)]
    if (
        all(isinstance(each, ast.Expr) and is_simple(each.value) for each in docs)
        and isinstance(last, ast.Return)
        and isinstance(last.value, ast.BinOp)
        and len(names) == len(call.args)
        and all(map(is_simple, call.args))
    ):
        arguments = dict(zip(names, call.args, strict=True))
        returned: ast.expr = _Substitute(arguments).visit(copy.deepcopy(last.value))
        return returned
    return None


def runs_first(source: Source, body: Locals, call: ast.Call, statement: ast.stmt) -> bool:
    """Whether it could as well be a statement of its own, just before its own."""
    between = [each for each in source.ancestors(call) if each in body.statement_of]
    others = [
        node
        for node in ast.walk(statement)
        if isinstance(node, ast.Call) and node not in between and node not in ast.walk(call)
    ]
    has_effects = any(
        isinstance(node, ast.Call)
        and library_call(source, node)[0].startswith(("store", "atomic_"))
        for function in source.functions
        if function is not body.function
        for node in ast.walk(function)
    )
    return (
        isinstance(statement, ast.Assign | ast.AugAssign | ast.Expr | ast.Return)
        and len(getattr(statement, "targets", ())) < 2
        and source.has_own_lines(statement)
        and bool(call.args or call.keywords)
        and not any(isinstance(each, ast.IfExp | ast.BoolOp) for each in between)
        and not (others and has_effects)
    )


def span_of_items(source: Source, node: ast.expr) -> Span:
    """Without the parentheses and the last comma of a tuple."""
    begin, end = source.span(node)
    text = source.data[begin:end]
    # `(a), (b)` has no parentheses of its own.
    if isinstance(node, ast.Tuple) and re.fullmatch(rb"\(.*\)", text, re.DOTALL):
        depths = accumulate((each == ord("(")) - (each == ord(")")) for each in text[:-1])
        begin, end = (begin + 1, end - 1) if all(depths) else (begin, end)
    return begin, begin + len(source.data[begin:end].rstrip().removesuffix(b","))


class _Substitute(ast.NodeTransformer):
    def __init__(self, arguments: dict[str, ast.expr]) -> None:
        self.arguments = arguments

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return copy.deepcopy(self.arguments.get(node.id, node))
