"""Matches expression patterns in Triton functions.

`$x` stands for any expression, the same each time; a last argument `...` for any further ones.
"""

import ast
import re

from fpin_flows import FlowFinder
from fpin_locals import Locals
from fpin_operands import Json, Types
from fpin_source import LANGUAGES, Source

_HOLE = "__fpin_"


def parse_pattern(text: str, origin: str) -> ast.expr:
    try:
        return ast.parse(re.sub(r"\$(?=\w)", _HOLE, text).strip(), mode="eval").body
    except SyntaxError as error:
        raise LookupError(f"{origin}: the pattern is no Python expression: {error.msg}") from None


class _Matcher:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.bound: dict[str, ast.expr] = {}

    def same(self, pattern: object, node: object) -> bool:
        if isinstance(pattern, list) and isinstance(node, list):
            return len(pattern) == len(node) and all(map(self.same, pattern, node))
        if not isinstance(pattern, ast.AST) or not isinstance(node, ast.AST):
            return type(pattern) is type(node) and pattern == node
        if isinstance(pattern, ast.Name) and pattern.id.startswith(_HOLE):
            if not isinstance(node, ast.expr) or isinstance(node, ast.Starred):
                return False
            known = self.bound.setdefault(pattern.id.removeprefix(_HOLE), node)
            return ast.dump(known) == ast.dump(node)
        if isinstance(pattern, ast.Attribute) and re.fullmatch(r"tl[.\w]+", ast.unparse(pattern)):
            return self.source.resolve(node) == LANGUAGES[0] + ast.unparse(pattern)[2:]
        if isinstance(pattern, ast.Call) and isinstance(node, ast.Call):
            return self.same_call(pattern, node)
        return type(pattern) is type(node) and all(
            self.same(value, getattr(node, name)) for name, value in ast.iter_fields(pattern)
        )

    def same_call(self, pattern: ast.Call, node: ast.Call) -> bool:
        is_open = bool(pattern.args) and ast.unparse(pattern.args[-1]) == "..."
        count = len(pattern.args) - is_open
        given = {keyword.arg: keyword.value for keyword in node.keywords}
        return (
            self.same(pattern.func, node.func)
            and self.same(pattern.args[:count], node.args[:count] if is_open else node.args)
            and (is_open or len(given) == len(pattern.keywords))
            and all(self.same(each.value, given.get(each.arg)) for each in pattern.keywords)
        )


def _arguments_of(finder: FlowFinder, call: ast.Call) -> list[Json]:
    """`#0` is the first argument, `=key` a keyword's value, and `key=` the whole keyword."""
    parts = [finder.operand(each) | {"name": f"#{at}"} for at, each in enumerate(call.args)]
    for keyword in call.keywords:
        whole = finder.source.span(keyword)
        parts.append(finder.operand(keyword.value) | {"name": f"={keyword.arg}"})
        parts.append(parts[-1] | {"name": f"{keyword.arg}=", "text": whole, "bare": whole})
    return parts


def matches_in(
    source: Source, function: ast.FunctionDef, patterns: list[ast.expr | None], types: Types
) -> list[Json]:
    """Only the expressions that have types, and so were compiled."""
    finder = FlowFinder(source, Locals(function), types)
    found = []
    for node in (node for statement in function.body for node in ast.walk(statement)):
        if not isinstance(node, ast.expr) or source.span(node) not in types:
            continue
        for number, pattern in enumerate(patterns):
            matcher = _Matcher(source)
            if not pattern or not matcher.same(pattern, node):
                continue
            parts = [finder.operand(each) | {"name": name} for name, each in matcher.bound.items()]
            parts += _arguments_of(finder, node) if isinstance(node, ast.Call) else []
            found.append(source.describe_place(node, function, number) | {"parts": parts})
            break
    return found
