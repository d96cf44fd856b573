"""Where the values of a Triton function come from, in any specialisation of it."""

import ast
from collections import defaultdict, deque

from fpin_locals import Locals
from fpin_operands import Json, Types, library_call
from fpin_source import Source

# These have the type of their first argument, or of what that points to.
_LIKE_FIRST = ("load", "make_block_ptr", "advance", "sum", "max", "min", "cumsum")
# The position of the argument that names the result's type.
_TYPE_AT = {"to": 1, "cast": 1, "zeros": 1, "full": 2}
_FLOAT32 = "float32"
# So many nodes are searched behind an operand, or a long sum would cost its length at each term.
_NEARBY = 400


class TypeSources:
    """A floating expression has the widest type of its sources: float32, parameters, and the text
    of types and calls that may be anything. Integers and constants are no source."""

    def __init__(self, source: Source, body: Locals, types: Types) -> None:
        self.source = source
        self.body = body
        self.types = types
        self._assigned: dict[ast.stmt, set[str]] = defaultdict(set)
        # A loop may need several passes.
        while types and self._widen():
            pass

    def _widen(self) -> bool:
        """Whether any assignment has gained a source."""
        has_changed = False
        for statement in self.body.before:
            found = self._of(_inputs_of(statement))
            has_changed |= found != self._assigned[statement]
            self._assigned[statement] = found
        return has_changed

    def keeps_type(self, product: ast.expr, addend: ast.expr | None, origin: Json) -> bool:
        """Whether tl.fma computes in the type of `product`, whatever the arguments are."""
        own, added = self._of([product]), self._of([addend] if addend else [])
        if own <= {_FLOAT32}:
            return added <= own
        is_constant = not addend or self._seen(addend) == {"constant"}
        return added <= own and not is_constant and not _has_constant_factor(origin)

    def _seen(self, node: ast.expr | ast.stmt) -> set[str]:
        return self.types.get(self.source.span(node), set()) - {"block"}

    def _of(self, nodes: list[ast.expr]) -> set[str]:
        return set().union(*map(self._of_one, nodes))

    def _of_one(self, node: ast.expr) -> set[str]:
        seen = self._seen(node)
        if seen and all(kind.startswith(("int", "uint", "constant")) for kind in seen):
            return set()
        match node:
            case ast.Name():
                return self._of_variable(node)
            case ast.Call():
                return self._of_call(node)
            case ast.BinOp(first, _, second) | ast.IfExp(_, first, second):
                return self._of([first, second])
            case ast.UnaryOp(_, inner) | ast.Subscript(inner):
                return self._of([inner])
        return set() if isinstance(node, ast.Constant) else {ast.unparse(node)}

    def _of_call(self, call: ast.Call) -> set[str]:
        name, arguments = library_call(self.source, call)
        named = [each.value for each in call.keywords if each.arg in ("dtype", "out_dtype")]
        if name in _TYPE_AT:
            named += arguments[_TYPE_AT[name] :]
        if named:
            spelled = self.source.resolve(named[0]) or ast.unparse(named[0])
            return {_FLOAT32 if spelled.endswith(f".{_FLOAT32}") else spelled}
        if name == "dot":
            return {_FLOAT32}
        if name in _LIKE_FIRST:
            arguments = arguments[:1] or [each.value for each in call.keywords[:1]]
        return self._of(arguments) if name else {ast.unparse(call)}

    def _of_variable(self, name: ast.Name) -> set[str]:
        sources: set[str] = set()
        for statement in self.body.definitions(name):
            sources |= self._assigned[statement] if _inputs_of(statement) else {name.id}
        return sources


def _inputs_of(statement: ast.stmt) -> list[ast.expr]:
    """Nothing unless it assigns to one variable."""
    match statement:
        case ast.Assign([ast.Name()], value):
            return [value]
        case ast.AugAssign(target, _, value):
            return [target, value]
    return []


def _has_constant_factor(origin: Json) -> bool:
    parts = origin.get("parts", [])
    return any(part.get("types", ["constant"]) == ["constant"] for part in parts) or any(
        map(_has_constant_factor, origin.get("inner", []))
    )


def names_behind(source: Source, body: Locals, start: list[ast.expr]) -> list[str]:
    """The names that `start` is computed from, or is under a test of, the nearest first."""
    names: dict[str, None] = {}
    visited: set[ast.AST] = set()
    for first in start:
        work: deque[ast.AST] = deque([first])
        limit = len(visited) + _NEARBY
        while work and len(visited) < limit:
            node = work.popleft()
            if node in visited or isinstance(node, ast.FunctionDef):
                continue
            visited.add(node)
            if isinstance(node, ast.Name) and node in body.statement_of:
                names[node.id] = None
                work += body.definitions(node)
            elif isinstance(node, ast.stmt):
                work += [n for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr)]
                work += [n.test for n in source.ancestors(node) if isinstance(n, ast.If)]
            else:
                work += ast.iter_child_nodes(node)
    return list(names)
