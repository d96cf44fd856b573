"""Says what can be done with the statements that define a variable of a Triton function."""

import ast
from collections.abc import Iterator

from fpin_guards import branches_around, is_settled
from fpin_locals import Locals
from fpin_operands import Json, is_simple, library_call
from fpin_source import Source, Span


def describe_definition(
    source: Source, body: Locals, statement: ast.stmt, read: ast.Name, rivals: list[ast.stmt]
) -> Json:
    about: Json = {"kind": "definition", "name": read.id}
    if isinstance(statement, ast.FunctionDef):
        return about
    parent = source.parents[statement]
    blocks = [getattr(parent, field, []) for field in ("body", "orelse")]
    targets = getattr(statement, "targets", [])
    is_alone = len(targets) < 2 and not any(isinstance(each, ast.Tuple) for each in targets)
    shares_line = not source.has_own_lines(statement)
    fills_block = [statement] in blocks
    is_brief = is_simple(getattr(statement, "value", read))
    readers = body.readers[statement, read.id]
    around = branches_around(source, statement, read)
    # Of the arms of one `if`, only one runs.
    is_own_arm = sum(source.parents[each] is parent for each in rivals) <= 2 and all(
        each is statement or each not in block
        for block in blocks
        if statement in block
        for each in body.writers[read.id]
    )
    if around and isinstance(parent, ast.If) and is_own_arm and is_settled(parent.test, body):
        about["branching"] = source.span(parent)[0]
    if is_alone and not shares_line:
        about["later_arms"] = list(_later_arms(source, body, statement))
    return about | {
        "statement": source.span(statement),
        "shares_line": shares_line,
        "readers": sorted(source.span(each)[0] for each in readers),
        "fills_block": fills_block,
        # A factor that is not simple leaves a statement in its place.
        "removable": is_alone and not shares_line and not (fills_block and is_brief),
    }


def _later_arms(source: Source, body: Locals, statement: ast.stmt) -> Iterator[Span]:
    """Those of the constexpr `if`s that follow a product before any of its names is set again."""
    operation = (
        statement if isinstance(statement, ast.AugAssign) else getattr(statement, "value", None)
    )
    if not isinstance(getattr(operation, "op", None), ast.Mult | ast.Div):
        return
    names = {each.id for each in ast.walk(statement) if isinstance(each, ast.Name)}
    writers = {each for name in names for each in body.writers[name]}
    writing = writers | {outer for each in writers for outer in source.ancestors(each)}
    parent = source.parents[statement]
    for block in (getattr(parent, field, []) for field in ("body", "orelse")):
        for later in block[block.index(statement) + 1 :] if statement in block else ():
            yield from _arms_of(source, body, later)
            if later in writing:
                return


def _arms_of(source: Source, body: Locals, statement: ast.stmt) -> Iterator[Span]:
    if isinstance(statement, ast.If) and is_settled(statement.test, body):
        for arm in filter(None, (statement.body, statement.orelse)):
            begin, end = source.span(arm[0])[0], source.span(arm[-1])[1]
            if source.data.startswith(b"elif", begin):
                yield from _arms_of(source, body, arm[0])
            elif source.has_own_lines(arm[0]):
                yield begin, end


def first_pass_test(source: Source, name: ast.Name, definitions: list[ast.stmt]) -> str:
    """A test for the one pass of an unrolled loop that sees a definition from before it."""
    loop = next((n for n in source.ancestors(name) if isinstance(n, ast.For)), None)
    callee, bounds = library_call(source, loop.iter) if loop else ("", [])
    if not loop or callee != "static_range" or not bounds:
        return ""
    if not definitions[0].lineno < loop.lineno < definitions[-1].lineno:
        return ""
    return f"{ast.unparse(loop.target)} == {ast.unparse(bounds[0]) if bounds[1:] else 0}"
