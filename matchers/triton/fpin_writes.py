"""Finds the writes of the host's code that a read may see, and the constants that follow."""

import ast
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from fpin_names import Comprehension, Module, Project, Variable


@dataclass(frozen=True)
class Write:
    module: Module
    # A binding, or a mention through which the object is changed.
    node: ast.AST
    replaces: bool

    @property
    def value(self) -> ast.expr | None:
        """What a plain assignment gives."""
        return _assigned(self.module, self.node) if self.replaces else None


def _assigned(module: Module, target: ast.AST) -> ast.expr | None:
    parent = module.parents[target]
    if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr):
        return parent.value
    if isinstance(parent, ast.Tuple | ast.List):
        whole = _assigned(module, parent)
        if isinstance(whole, ast.Tuple | ast.List) and len(whole.elts) == len(parent.elts):
            return whole.elts[list(map(id, parent.elts)).index(id(target))]
    return None


def is_changed_at(project: Project, module: Module, node: ast.AST, depth: int = 2) -> bool:
    """Whether a part of it is stored to, or a statement calls its method or hands it to a
    function of the project's that does so."""
    whole = node
    while isinstance(parent := module.parents[whole], ast.Attribute | ast.Subscript):
        if parent.value is not whole:
            break
        whole = parent
    if not isinstance(getattr(whole, "ctx", None), ast.Load):
        return whole is not node or isinstance(node, ast.Attribute)
    if not isinstance(parent, ast.Call) or not isinstance(module.parents[parent], ast.Expr):
        return False
    if parent.func is whole:
        return whole is not node and isinstance(whole, ast.Attribute)
    callee = project.target(module, parent.func)
    if not depth or not isinstance(callee, Variable):
        return False
    function, index = callee.bindings[-1], list(map(id, parent.args)).index(id(whole))
    return isinstance(function, ast.FunctionDef) and any(
        is_changed_at(project, *use, depth - 1)
        for parameter in (function.args.posonlyargs + function.args.args)[index : index + 1]
        for use in project.uses(Variable(callee.module, function, parameter.arg))
    )


@cache
def writes_of(project: Project, variable: Variable) -> list[Write]:
    home = variable.module
    found = [
        Write(home, node, not isinstance(home.parents[node], ast.AugAssign))
        for node in variable.bindings
        if not (isinstance(parent := home.parents[node], ast.AnnAssign) and not parent.value)
    ]
    if not isinstance(variable.bindings[-1], ast.FunctionDef | ast.ClassDef | ast.alias):
        found += [
            Write(module, node, False)
            for module, node in project.uses(variable)
            if is_changed_at(project, module, node)
        ]
    return sorted(found, key=lambda write: (write.module is not home, _end_of(write)))


def _end_of(write: Write) -> tuple[int, int]:
    """Where it has taken effect."""
    node: Any = write.node
    for outer in () if isinstance(node, ast.arg) else (node, *write.module.source.ancestors(node)):
        if isinstance(outer, ast.comprehension):
            return 0, 0
        if isinstance(outer, ast.stmt | ast.NamedExpr):
            has_body = isinstance(outer, ast.For | ast.With)
            node = node if has_body else outer
            break
    return node.end_lineno, node.end_col_offset


@cache
def reaching(project: Project, variable: Variable, module: Module, read: Any) -> list[Write]:
    around = list(module.source.ancestors(read))
    scope = module.scope_of(read)
    while isinstance(scope, Comprehension) and scope is not variable.scope:
        scope = module.scope_of(scope)
    found: list[Write] = []
    for write in writes_of(project, variable):
        # A function may be called at any time.
        if scope is variable.scope and write.module.scope_of(write.node) is scope:
            statement = module.statement_of(write.node)
            if _end_of(write) > (read.lineno, read.col_offset):
                loops = [each for each in around if isinstance(each, ast.For | ast.While)]
                if set(loops).isdisjoint(module.source.ancestors(write.node)):
                    continue
            elif write.replaces and _always_precedes(module, statement, around):
                found = [w for w in found if w.module.scope_of(w.node) is not scope]
        found.append(write)
    return found


def _always_precedes(module: Module, statement: ast.AST, around: list[ast.AST]) -> bool:
    return isinstance(statement, ast.Assign | ast.AnnAssign) and any(
        isinstance(block, list) and statement in block and not set(block).isdisjoint(around)
        for _, block in ast.iter_fields(module.parents[statement])
    )


def sole_value(project: Project, module: Module, node: ast.expr) -> tuple[Module, ast.expr]:
    """Goes through the variables that can hold only one expression."""
    for _ in range(16):
        variable = project.target(module, node)
        writes = reaching(project, variable, module, node) if isinstance(variable, Variable) else []
        if len(writes) != 1 or not writes[0].value:
            break
        module, node = writes[0].module, writes[0].value
    return module, node


def _guards(module: Module, node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """The tests around it within its function, from the innermost."""
    for outer in module.source.ancestors(node):
        if isinstance(outer, ast.FunctionDef | ast.AsyncFunctionDef):
            return
        if isinstance(outer, ast.If | ast.IfExp) and node is not outer.test:
            others = outer.orelse if isinstance(outer.orelse, list) else [outer.orelse]
            yield "not " if node in others else "", outer.test
        elif isinstance(outer, ast.BoolOp):
            for test in outer.values[: list(map(id, outer.values)).index(id(node))]:
                yield "not " if isinstance(outer.op, ast.Or) else "", test
        elif isinstance(outer, ast.match_case):
            yield from (("case ", test) for test in (outer.pattern, outer.guard) if test)
        elif isinstance(outer, ast.Match) and node is not outer.subject:
            yield "match ", outer.subject
        elif isinstance(outer, ast.For | ast.While):
            yield "loop ", outer.iter if isinstance(outer, ast.For) else outer.test
        node = outer


def _leads_past(module: Module, jump: ast.stmt, node: Any) -> bool:
    around = set(module.source.ancestors(node))
    loops = [n for n in module.source.ancestors(jump) if isinstance(n, ast.For | ast.While)]
    if jump is node or jump in around:
        return False
    if not isinstance(jump, ast.Return):
        return not around.isdisjoint(loops[:1])
    is_earlier = (jump.lineno, jump.col_offset) < (node.lineno, node.col_offset)
    return is_earlier or not around.isdisjoint(loops)


@cache
def condition_of(module: Module, node: ast.AST) -> list[tuple[str, ast.AST]]:
    """The tests around it, and then those of the jumps that lead past it."""
    around = list(_guards(module, node))
    found = list(around)
    for jump in module.jumps.get(module.function_around(node) or module.source.tree, ()):
        if _leads_past(module, jump, node):
            word = type(jump).__name__.lower()
            own = [each for each in _guards(module, jump) if each not in around]
            found += [
                (f"{'and' if index else word + ' if'} {kind}", test)
                for index, (kind, test) in enumerate(own or [("", ast.Constant(True))])
            ]
    return found


class DataType(str):
    """By Triton's own name, such as fp16."""


def _small(exponent: Any) -> Any:
    if abs(exponent) > 128:
        raise OverflowError
    return exponent


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: lambda a, b: a ** _small(b),
    ast.LShift: lambda a, b: a << _small(b),
    ast.RShift: operator.rshift,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "triton.language.constexpr": lambda value: value,
    "triton.cdiv": lambda a, b: (a + b - 1) // b,
    "triton.next_power_of_2": lambda n: 1 << operator.index(n - 1).bit_length() if n else 0,
    "min": min,
    "max": max,
}
_DATA_TYPES = {f"float{bits}": f"fp{bits}" for bits in (16, 32, 64)} | {"bfloat16": "bf16"}
_DATA_TYPES |= {name: name for bits in (8, 16, 32, 64) for name in (f"int{bits}", f"uint{bits}")}


@cache
def constant_of(project: Project, module: Module, node: ast.expr, depth: int = 12) -> list[Any]:
    """Its one value, or none."""
    module, node = sole_value(project, module, node)
    if isinstance(node, ast.Constant):
        return [node.value] if isinstance(node.value, int | float | str | None) else []
    library, _, name = module.source.resolve(node).rpartition(".")
    if library == "triton.language" and name in _DATA_TYPES:
        return [DataType(_DATA_TYPES[name])]
    function: Callable[..., Any] | None = None
    if isinstance(node, ast.BinOp):
        function, parts = _OPERATORS.get(type(node.op)), [node.left, node.right]
    elif isinstance(node, ast.UnaryOp):
        function, parts = _OPERATORS.get(type(node.op)), [node.operand]
    elif isinstance(node, ast.Tuple):
        function, parts = lambda *items: items, node.elts
    elif isinstance(node, ast.Call) and not node.keywords:
        is_built_in = isinstance(node.func, ast.Name) and not project.target(module, node.func)
        name = ast.unparse(node.func) if is_built_in else module.source.resolve(node.func)
        function, parts = _FUNCTIONS.get(name), node.args
    if not function or not depth:
        return []
    values = []
    for part in parts:
        if not (value := constant_of(project, module, part, depth - 1)):
            return []
        values += value
    try:
        return [function(*values)]
    except (ArithmeticError, TypeError, ValueError):
        return []
