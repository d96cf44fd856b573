"""Follows an operand back to the products that it may be. matchers/Site.h names the fields."""

import ast
import copy
from typing import Any

from fpin_locals import Locals, parameters_of
from fpin_source import Source, Span

Json = dict[str, Any]
# What one compile saw of each expression: its element types, "constant", and "block".
Types = dict[Span, set[str]]


class Obstacle(Exception):
    """What stands between an operand and a product. support/SiteCauses.def has the codes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def library_call(source: Source, node: ast.AST) -> tuple[str, list[ast.expr]]:
    """The name and positional arguments of a call of Triton's own, in either spelling."""
    if not isinstance(node, ast.Call):
        return "", []
    name = source.resolve(node.func)
    if name.startswith("triton."):
        return name.rpartition(".")[2], node.args
    if not name and isinstance(node.func, ast.Attribute):
        return node.func.attr, [node.func.value, *node.args]
    return "", []


def is_simple(node: ast.expr) -> bool:
    """Whether it can be spelled twice at no cost, and holds no sum."""
    if isinstance(node, ast.Attribute | ast.Subscript):
        return is_simple(node.value)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        return is_simple(node.left) and is_simple(node.right)
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "to":
        return all(map(is_simple, [node.func, *node.args]))
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.operand, ast.Constant)
    return isinstance(node, ast.Name | ast.Constant)


class FlowFinder:
    def __init__(self, source: Source, body: Locals, types: Types) -> None:
        self.source = source
        self.body = body
        self.types = types
        self._open: set[ast.stmt] = set()

    def operand(self, node: ast.expr, at: ast.stmt | None = None) -> Json:
        """`at` is the statement in which the operand's text is to be used."""
        binding = "postfix"
        if isinstance(node, ast.UnaryOp):
            binding = "prefix"
        elif isinstance(node, ast.BinOp | ast.BoolOp | ast.Compare | ast.IfExp | ast.NamedExpr):
            binding = "infix"
        try:
            literal = ast.literal_eval(node)
        except ValueError:
            literal = None
        result = {"binding": binding, "simple": is_simple(node), "intact": True}
        if type(literal) in (int, float) and abs(literal) < 1e300:
            result["literal"] = float(literal)
        if node not in self.body.statement_of:
            return result | {"borrowed": ast.unparse(node), "simple": True}
        span = self.source.span(node)
        return result | {
            "text": self.source.with_parentheses(node),
            "bare": span,
            "types": sorted(self.types.get(span, ())),
            "intact": not at or self.body.is_intact(node, self.body.statement_of[node], at),
        }

    def follow(self, node: ast.expr, at: ast.stmt) -> Json:
        def step(kind: str, parts: list[ast.expr], inner: ast.expr | None = None) -> Json:
            return {
                "kind": kind,
                "inner": [self.follow(inner, at)] if inner else [],
                "parts": [self.operand(part, at) for part in parts],
            }

        name, arguments = library_call(self.source, node)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
            return step(_kind_of(node.op), [node.left, node.right])
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return step("negate", [], node.operand)
        if isinstance(node, ast.Subscript) and _adds_axes(node.slice):
            items = ast.unparse(node.slice).strip("()")
            axes = [at for at, item in enumerate(items.split(", ")) if item == "None"]
            return step("index", [], node.value) | {"name": items, "axes": repr(tuple(axes))}
        if isinstance(node, ast.Name):
            return self._follow_variable(node, at)
        if isinstance(node, ast.Call) and not node.keywords:
            if name in ("to", "cast") and len(arguments) == 2:
                return step("cast", arguments[1:], arguments[0])
            if name == "fdiv" and len(arguments) == 2:
                return step("quotient", arguments)
            if name == "sigmoid" and len(arguments) == 1:
                return step("sigmoid", arguments)
            if name == "where" and len(arguments) == 3:
                test, chosen, other = arguments
                try:
                    return step("where", [test, other], chosen)
                except Obstacle:
                    return step("where", [test, chosen], other) | {"name": "else"}
            if name == "softmax":
                raise Obstacle(
                    "product-in-callee", "the product is the division at the end of softmax"
                )
            if returned := self._inlined(node):
                found = self.follow(returned, at)
                statement = self.body.statement_of[node]
                if all(self.body.is_intact(each, statement, at) for each in node.args):
                    return found
        if isinstance(node, ast.Call):
            raise Obstacle(
                "product-in-callee", f"the product is computed inside {ast.unparse(node.func)}"
            )
        raise Obstacle("no-product-in-source", "the operand is no product in the source")

    def _inlined(self, call: ast.Call) -> ast.expr | None:
        """What a one-line function of this file returns, in the caller's words."""
        named = [each for each in self.source.functions if each.name == ast.unparse(call.func)]
        # One under an `if`, or one of several, may be another function in another process.
        for callee in named if len(named) == 1 and named[0] in self.source.tree.body else []:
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

    def _follow_variable(self, name: ast.Name, at: ast.stmt) -> Json:
        definitions = self.body.definitions(name) if name in self.body.statement_of else []
        if not definitions:
            raise Obstacle(
                "product-through-variable", f"the product comes through {name.id} from outside"
            )
        obstacles: list[Obstacle] = []
        inner = []
        for statement in definitions:
            if isinstance(statement, ast.FunctionDef):
                raise Obstacle(
                    "product-in-caller",
                    f"the product is computed by the caller, and passed as {name.id}",
                )
            if isinstance(statement, ast.For) or not self.source.has_own_lines(statement):
                raise Obstacle(
                    "product-through-variable",
                    f"{name.id} is not assigned in a statement of its own",
                )
            try:
                value = [self._value_of(statement, at if len(definitions) == 1 else statement)]
            except Obstacle as obstacle:
                obstacles.append(obstacle)
                value = []
            inner.append(self._definition(statement, name.id) | {"inner": value})
        if len(obstacles) == len(definitions):
            raise obstacles[0]
        read_at = self.source.span(name)[0]
        found = {"kind": "variable", "name": name.id, "read_at": read_at, "inner": inner}
        return found | {"first_pass": self._first_pass(name, definitions)}

    def _first_pass(self, name: ast.Name, definitions: list[ast.stmt]) -> str:
        """A test for the one pass of an unrolled loop that sees a definition from before it."""
        loop = next((n for n in self.source.ancestors(name) if isinstance(n, ast.For)), None)
        callee, bounds = library_call(self.source, loop.iter) if loop else ("", [])
        if not loop or callee != "static_range" or not bounds:
            return ""
        if not definitions[0].lineno < loop.lineno < definitions[-1].lineno:
            return ""
        return f"{ast.unparse(loop.target)} == {ast.unparse(bounds[0]) if bounds[1:] else 0}"

    def _value_of(self, statement: ast.stmt, at: ast.stmt) -> Json:
        if statement in self._open:
            raise Obstacle("product-through-variable", "the product comes round a loop")
        self._open.add(statement)
        try:
            if isinstance(statement, ast.AugAssign):
                if isinstance(statement.op, ast.Mult | ast.Div):
                    parts = [self.operand(p, at) for p in (statement.target, statement.value)]
                    return {"kind": _kind_of(statement.op), "parts": parts}
            elif isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
                return self.follow(statement.value, at)
            raise Obstacle("no-product-in-source", "the operand is no product in the source")
        finally:
            self._open.remove(statement)

    def _definition(self, statement: ast.stmt, name: str) -> Json:
        parent = self.source.parents[statement]
        blocks = [getattr(parent, field, []) for field in ("body", "orelse")]
        return {
            "kind": "definition",
            "name": name,
            "statement": self.source.span(statement),
            "readers": sorted(self.source.span(r)[0] for r in self.body.readers[statement, name]),
            "removable": [statement] not in blocks and len(getattr(statement, "targets", [])) < 2,
        }


class _Substitute(ast.NodeTransformer):
    def __init__(self, arguments: dict[str, ast.expr]) -> None:
        self.arguments = arguments

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return copy.deepcopy(self.arguments.get(node.id, node))


def _kind_of(operator: ast.operator) -> str:
    return "product" if isinstance(operator, ast.Mult) else "quotient"


def _adds_axes(index: ast.expr) -> bool:
    items = index.elts if isinstance(index, ast.Tuple) else [index]
    return all(ast.unparse(item) in (":", "None") for item in items)
