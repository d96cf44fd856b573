"""Reads from a kernel's body what each of its parameters is for."""

import ast
from collections import defaultdict
from collections.abc import Callable

from fpin_locals import parameters_of
from fpin_operands import library_call
from fpin_source import Source

Callees = Callable[[ast.expr], tuple[Source, ast.FunctionDef] | None]

_SHAPES = ("arange", "zeros", "full", "reshape", "broadcast_to", "view")
_BASES = ("load", "store", "make_block_ptr", "make_tensor_descriptor")
_INTEGER_OPERATORS = (ast.FloorDiv, ast.Mod, ast.BitAnd, ast.BitOr, ast.LShift, ast.RShift)


class Roles:
    """`of[name]` holds words: pointer, indices (a pointer to integers), integer, extent (of a
    block), unrolled (a loop's count), flag and dtype.
    `compared[name]` holds what the name is tested against."""

    def __init__(self, source: Source, function: ast.FunctionDef, callees: Callees) -> None:
        self.source = source
        self.of: dict[str, set[str]] = defaultdict(set)
        self.compared: dict[str, list[ast.expr]] = defaultdict(list)
        self._values: dict[str, list[ast.expr]] = defaultdict(list)
        for node in ast.walk(function):
            if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) and node.value:
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                value = node.value
                if isinstance(node, ast.AugAssign):
                    value = ast.BinOp(target, node.op, value)
                self._values[ast.unparse(target)].append(value)
        for node in ast.walk(function):
            self._read(node)
            if isinstance(node, ast.Call) and (callee := callees(node.func)):
                self._read_call(node, callee[1], Roles(*callee, lambda _: None))

    def is_index(self, node: ast.expr) -> bool:
        """Whether it is made of pointers, counts and offsets alone."""
        if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Div):
            sides = [side for side in (node.left, node.right) if not isinstance(side, ast.Constant)]
            return all(map(self.is_index, sides))
        if isinstance(node, ast.Subscript):
            return self.is_index(node.value)
        words = self.of[node.id] if isinstance(node, ast.Name) else set()
        return bool(words & {"pointer", "indices", "extent"}) or self._is_integer(node)

    def _read(self, node: ast.AST) -> None:
        name, arguments = library_call(self.source, node)
        if isinstance(node, ast.Call):
            keywords = {each.arg: each.value for each in node.keywords}
            if name in _BASES or name.startswith("atomic_"):
                self._mark((arguments or list(keywords.values()))[0], "pointer")
            if name in _SHAPES:
                for shape in arguments[name in _SHAPES[3:] :][: 2 if name == "arange" else 1]:
                    self._mark(shape, "extent")
            for key, role in (("block_shape", "extent"), ("dtype", "dtype"), ("shape", "integer")):
                if key in keywords:
                    self._mark(
                        keywords[key], "extent" if name in _SHAPES and key == "shape" else role
                    )
            if "strides" in keywords:
                self._mark(keywords["strides"], "integer")
            if name in ("to", "cast") and len(arguments) > 1:
                self._mark(arguments[1], "dtype")
            if ast.unparse(node.func).endswith(("range", "cdiv")):
                for argument in node.args:
                    self._mark(argument, "integer")
                    if name == "static_range" and argument in node.args[:2]:
                        self._mark(argument, "unrolled")
        elif isinstance(node, ast.If | ast.IfExp):
            self._mark(node.test, "flag")
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.FloorDiv | ast.Mod):
            self._mark(node, "integer")
        elif isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            for side in sides if any(map(self._is_integer, sides)) else []:
                self._mark(side, "integer")
            if isinstance(node.left, ast.Name) and isinstance(node.ops[0], ast.Eq | ast.NotEq):
                self.compared[node.left.id].append(node.comparators[0])

    def _read_call(self, call: ast.Call, callee: ast.FunctionDef, inside: "Roles") -> None:
        names = [parameter.arg for parameter in parameters_of(callee)]
        given = [*zip(names, call.args, strict=False), *((k.arg, k.value) for k in call.keywords)]
        for name, value in given:
            for role in inside.of[name or ""]:
                self._mark(value, role)

    def _is_integer(self, node: ast.expr, seen: set[str] | None = None) -> bool:
        seen = set() if seen is None else seen
        if isinstance(node, ast.Name):
            values = [] if node.id in seen else self._values[node.id]
            seen.add(node.id)
            return "integer" in self.of[node.id] or any(self._is_integer(v, seen) for v in values)
        if isinstance(node, ast.Subscript):
            return self._is_integer(node.value, seen)
        if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, *_INTEGER_OPERATORS)):
            return self._is_integer(node.left, seen) or self._is_integer(node.right, seen)
        return library_call(self.source, node)[0] in ("arange", "program_id")

    def _mark(self, node: ast.expr, role: str) -> None:
        name, arguments = library_call(self.source, node)
        points = role in ("pointer", "indices")
        if isinstance(node, ast.Name):
            if role not in self.of[node.id]:
                self.of[node.id].add(role)
                for value in self._values[node.id]:
                    self._mark(value, role)
        elif isinstance(node, ast.BinOp) and role != "flag":
            # By custom a pointer stands to the left of its offsets.
            self._mark(node.left, role)
            self._mark(node.right, "integer" if points else role)
        elif isinstance(node, ast.Subscript | ast.UnaryOp):
            self._mark(node.value if isinstance(node, ast.Subscript) else node.operand, role)
        elif isinstance(node, ast.Tuple | ast.List | ast.BoolOp):
            for item in node.values if isinstance(node, ast.BoolOp) else node.elts:
                self._mark(item, role)
        elif isinstance(node, ast.IfExp):
            self._mark(node.body, role)
            self._mark(node.orelse, role)
        elif name == "load" and arguments and role == "integer":
            self._mark(arguments[0], "indices")
        elif name in ("to", "multiple_of", "max_contiguous", "advance") and arguments:
            self._mark(arguments[0], role)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("min", "max"):
            for argument in node.args:
                self._mark(argument, role)
        elif name in ("minimum", "maximum", "where", "cumsum", "sum") and role == "integer":
            for argument in arguments[name == "where" :]:
                self._mark(argument, role)
