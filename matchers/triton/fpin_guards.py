"""Tells which way a specialisation takes through a Triton function, by tests that it can repeat."""

import ast

from fpin_locals import Locals, is_constexpr, parameters_of
from fpin_source import Source


def is_settled(test: ast.expr, body: Locals) -> bool:
    """Whether Triton works it out while it compiles, and gets one answer all through the body."""
    parameters = {each.arg: each for each in parameters_of(body.function)}
    match test:
        case ast.Compare(ast.Name(name), [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
            return name in parameters and not body.writers[name]
        case ast.Attribute(ast.Name(name), "dtype") if name in parameters:
            return not body.writers[name]
        case ast.Name(name):
            is_fixed = name not in parameters or is_constexpr(parameters[name])
            return is_fixed and not body.writers[name]
        case ast.Call():
            return False
    parts = (each for each in ast.iter_child_nodes(test) if isinstance(each, ast.expr))
    return all(is_settled(each, body) for each in parts)


def spell_test(test: ast.expr, holds: bool = True) -> str:
    """Fit to stand beside `and`."""
    match test:
        case ast.UnaryOp(ast.Not(), inner) if not holds:
            return spell_test(inner)
        case _ if not holds:
            return ast.unparse(ast.UnaryOp(ast.Not(), test))
        case ast.BoolOp(ast.Or()) | ast.IfExp():
            return f"({ast.unparse(test)})"
    return ast.unparse(test)


def branches_around(source: Source, inner: ast.stmt, outer: ast.AST) -> list[tuple[ast.stmt, bool]]:
    """The statements that hold `inner` and not `outer`, outermost first, each with whether it is
    their `body` that does."""
    shared = set(source.ancestors(outer))
    chain = [inner, *source.ancestors(inner)]
    return [
        (parent, child in getattr(parent, "body", ()))
        for child, parent in zip(chain, chain[1:], strict=False)
        if parent not in shared and isinstance(parent, ast.stmt)
    ][::-1]


def tests_for(
    source: Source, body: Locals, read: ast.Name, definitions: list[ast.stmt]
) -> list[str] | None:
    """For each definition, what holds if it has run before `read`. The last that has run counts.
    None if some test is not settled, or a loop carries the variable."""
    place = source.span(body.statement_of[read])
    tests = []
    for statement in definitions:
        is_parameter = isinstance(statement, ast.FunctionDef)
        around = [] if is_parameter else branches_around(source, statement, read)
        settled = [
            spell_test(each.test, holds)
            for each, holds in around
            if isinstance(each, ast.If) and is_settled(each.test, body)
        ]
        if len(settled) < len(around) or (not is_parameter and source.span(statement) >= place):
            return None
        tests.append(" and ".join(settled))
    return tests
