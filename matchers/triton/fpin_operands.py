"""Describes one expression of a Triton function. matchers/Flow.h names the fields."""

import ast
from typing import Any

from fpin_launches import kernels_of
from fpin_locals import Locals
from fpin_source import Source, Span

Json = dict[str, Any]
# What one compile saw of each expression: its element types, "constant", and "block".
Types = dict[Span, set[str]]

_ROLES = {ast.Add: "sum", ast.Sub: "diff", ast.Mult: "product", ast.Div: "ratio"}


class Obstacle(Exception):
    """What stands between an operand and a product. support/SiteCauses.def has the codes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def described(self) -> Json:
        return {"obstacle": {"code": self.code, "message": str(self)}}


def library_call(source: Source, node: ast.AST) -> tuple[str, list[ast.expr]]:
    """The name and positional arguments of a call of Triton's own, in either spelling."""
    if not isinstance(node, ast.Call):
        return "", []
    name = source.resolve(node.func)
    if name.startswith("triton."):
        named = [each.value for each in node.keywords if each.arg == "input"]
        return name.rpartition(".")[2], node.args or named
    if not name and isinstance(node.func, ast.Attribute):
        return node.func.attr, [node.func.value, *node.args]
    return "", []


def is_simple(node: ast.expr) -> bool:
    """Whether it can move to another statement and stay short, and holds no sum."""
    if isinstance(node, ast.Attribute | ast.Subscript):
        return is_simple(node.value)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        return is_simple(node.left) and is_simple(node.right)
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "to":
        return all(map(is_simple, [node.func, *node.args]))
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.operand, ast.Constant)
    return isinstance(node, ast.Name | ast.Constant)


def is_always_scalar(source: Source, body: Locals, node: ast.expr) -> bool:
    """In every specialisation. No launch can give a kernel a block."""
    match node:
        case ast.BinOp(left, _, right):
            return is_always_scalar(source, body, left) and is_always_scalar(source, body, right)
        case ast.UnaryOp(_, inner):
            return is_always_scalar(source, body, inner)
        case ast.Name() if node in body.statement_of:
            is_given = set(body.definitions(node)) <= {body.function}
            return is_given and body.function in kernels_of(source)
    return isinstance(node, ast.Constant)


def is_accumulator(source: Source, body: Locals, node: ast.AST) -> bool:
    """Whether it is what `tl.dot` gave, or the zeros that that is added to, with no other use."""
    match node:
        case ast.BinOp(left, ast.Add(), right) | ast.AugAssign(left, ast.Add(), right):
            return is_accumulator(source, body, right) and is_accumulator(source, body, left)
        case ast.Assign([ast.Name()], value):
            return is_accumulator(source, body, value)
        case ast.Name(name):
            found = body.definitions(node)
            is_alone = len(found) == 1 and body.readers[found[0], name] == {node}
            is_earlier = is_alone and found[0].lineno < body.statement_of[node].lineno
            return is_earlier and is_accumulator(source, body, found[0])
    return library_call(source, node)[0] in ("dot", "zeros")


def role_of(node: ast.expr) -> str:
    """A word for what it computes, of which a temporary's name is made."""
    match node:
        case ast.Call(ast.Attribute(inner, "to")) | ast.Subscript(inner) | ast.UnaryOp(_, inner):
            return role_of(inner)
        case ast.Call(ast.Attribute(_, name) | ast.Name(name)) if name != "load":
            return name.strip("_").removeprefix("triton_")
        case ast.BinOp(_, operator):
            return _ROLES.get(type(operator), "value")
    return "value"


def describe_operand(
    source: Source, body: Locals, types: Types, node: ast.expr, at: ast.stmt | None = None
) -> Json:
    """`at` is the statement in which the operand's text is to be used."""
    binding = "postfix"
    if isinstance(node, ast.UnaryOp):
        binding = "prefix"
    elif isinstance(node, ast.BinOp | ast.BoolOp | ast.Compare | ast.IfExp | ast.NamedExpr):
        binding = "infix"
    try:
        literal = ast.literal_eval(node)
    except (ValueError, TypeError):
        literal = None
    result = {"binding": binding, "simple": is_simple(node), "intact": True}
    if type(literal) in (int, float) and abs(literal) < 1e300:
        result["literal"] = float(literal)
    if node not in body.statement_of:
        return result | {"borrowed": ast.unparse(node), "simple": True}
    span, own = source.span(node), body.statement_of[node]
    return result | {
        "text": source.with_parentheses(node),
        "bare": span,
        "types": sorted(types.get(span, ())),
        "role": role_of(node),
        "scalar": is_always_scalar(source, body, node),
        "intact": not at or body.is_intact(node, own, at),
        "intact_if_removed": bool(at and body.is_intact(node, own, at, is_removed=True)),
    }
