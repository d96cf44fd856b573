"""A Python file as the matcher sees it: its bytes, its imports and its Triton functions.

Nothing here imports the file. Offsets count bytes of the file, whatever its encoding.
"""

import ast
import bisect
import io
import re
import tokenize
from collections.abc import Iterator

Span = tuple[int, int]

LANGUAGES = ("triton.language", "triton.experimental.gluon.language")
_FILLER = re.compile(rb"(?:\s|\\\r?\n|#[^\r\n]*)*")


class Source:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.tree = ast.parse(data, path)
        self.encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
        self._starts = [3 if self.encoding == "utf-8-sig" else 0]
        self._starts += [match.end() for match in re.finditer(rb"\r\n|\r|\n", data)]
        self.aliases = dict(_imports(self.tree))
        self.parents = {
            child: parent
            for parent in ast.walk(self.tree)
            for child in ast.iter_child_nodes(parent)
        }
        self.functions = sorted(self._triton_functions(), key=lambda function: function.lineno)

    def _triton_functions(self) -> list[ast.FunctionDef]:
        """Those that are given to `jit`, those that only Triton could run, and their callees."""
        if not any("triton" in name or "gluon" in name for name in self.aliases.values()):
            return []
        defined = [node for node in self.parents if isinstance(node, ast.FunctionDef)]
        given = {ast.unparse(call.args[0]) for call in self._jit_calls()}
        found = [
            function
            for function in defined
            if any(map(self.is_jit, function.decorator_list))
            or function.name in given
            or (self._may_be_wrapped(function) and self._touches_memory(function))
        ]
        for function in found:
            called = {ast.unparse(n.func) for n in ast.walk(function) if isinstance(n, ast.Call)}
            found += [
                each
                for each in defined
                if each.name in called and each not in found and each.decorator_list
                if self._may_be_wrapped(each)
            ]
        return found

    def is_jit(self, node: ast.expr, depth: int = 3) -> bool:
        """Whether it is `jit`, with options or without, under any name."""
        if isinstance(node, ast.Call):
            is_partial = self.resolve(node.func) == "functools.partial" and node.args
            return self.is_jit(node.args[0] if is_partial else node.func, depth)
        # Projects re-export Triton from modules of their own.
        *modules, name = self.resolve(node).split(".")
        if name in ("jit", "JITFunction") and not {"triton", "gluon"}.isdisjoint(modules):
            return True
        return isinstance(node, ast.Name) and any(
            self.is_jit(statement.value, depth - 1)
            for statement in (self.tree.body if depth else ())
            if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == node.id
        )

    def _jit_calls(self) -> Iterator[ast.Call]:
        for node in self.parents if b"jit" in self.data.lower() else ():
            if isinstance(node, ast.Call) and node.args and self.is_jit(node.func):
                yield node

    def unexplained_jits(self) -> list[ast.Call]:
        """The calls of `jit` on what is not a function of this file."""
        names = {function.name for function in self.functions}
        return [call for call in self._jit_calls() if ast.unparse(call.args[0]) not in names]

    def _may_be_wrapped(self, function: ast.FunctionDef) -> bool:
        """These decorators make functions that run while Triton compiles."""
        endings = ("constexpr_function", "builtin", "extern")
        return not any(ast.unparse(each).endswith(endings) for each in function.decorator_list)

    def _touches_memory(self, function: ast.FunctionDef) -> bool:
        nodes: list[ast.AST] = list(function.body)
        for node in nodes:
            if isinstance(node, ast.Call):
                module, _, name = self.resolve(node.func).rpartition(".")
                if module in LANGUAGES and name.startswith(("load", "store", "atomic_")):
                    return True
            if not isinstance(node, ast.FunctionDef | ast.ClassDef):
                nodes += ast.iter_child_nodes(node)
        return False

    def line(self, number: int) -> str:
        begin, end = [*self._starts[number - 1 : number + 1], len(self.data)][:2]
        return self.data[begin:end].decode(self.encoding, "replace").strip()

    def resolve(self, node: ast.AST) -> str:
        """The dotted name that an expression was imported as; empty if it is none."""
        if isinstance(node, ast.Attribute):
            base = self.resolve(node.value)
            return base and f"{base}.{node.attr}"
        return self.aliases.get(node.id, "") if isinstance(node, ast.Name) else ""

    def language_alias(self, function: ast.FunctionDef) -> str:
        """How `function` spells the module that has `fma`; empty if it has no name for it."""
        is_gluon = any(
            "gluon" in self.resolve(n) for d in function.decorator_list for n in ast.walk(d)
        )
        wanted = LANGUAGES[is_gluon]
        return next((name for name, module in self.aliases.items() if module == wanted), "")

    def qualified_name(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
        name = function.name
        for outer in self.ancestors(function):
            if isinstance(outer, ast.ClassDef):
                name = f"{outer.name}.{name}"
            elif isinstance(outer, ast.FunctionDef | ast.AsyncFunctionDef):
                name = f"{outer.name}.<locals>.{name}"
        return name

    def function_at(self, line: int) -> ast.FunctionDef | None:
        """The function whose first decorator is on `line`, which is what its code object says."""
        return next((f for f in self.functions if first_line(f) == line), None)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def _offset(self, line: int, column: int) -> int:
        start = self._starts[line - 1]
        if self.encoding.startswith("utf-8"):
            return start + column
        # Columns count the bytes that the line would have in UTF-8.
        text = self.data[start : start + column].decode(self.encoding, "ignore")
        return start + len(text.encode()[:column].decode().encode(self.encoding))

    def span(self, node: ast.expr | ast.stmt | ast.keyword | ast.arg) -> Span:
        return (
            self._offset(node.lineno, node.col_offset),
            self._offset(node.end_lineno or 0, node.end_col_offset or 0),
        )

    def after_filler(self, offset: int) -> int:
        """The first offset from here that is no space, comment or line continuation."""
        match = _FILLER.match(self.data, offset)
        return match.end() if match else offset

    def with_parentheses(self, node: ast.expr) -> Span:
        begin, end = self.span(node)
        parent = self.parents.get(node)
        if not isinstance(parent, ast.expr | ast.stmt):
            return begin, end
        first, last = self.span(parent)
        if isinstance(parent, ast.Tuple) or (isinstance(parent, ast.Call) and parent.func != node):
            return begin, end
        while self.data[(close := self.after_filler(end)) : close + 1] == b")" and close < last:
            opening = self.data.rfind(b"(", first, begin)
            if opening < 0 or self.after_filler(opening + 1) != begin:
                break
            begin, end = opening, close + 1
        return begin, end

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect.bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1

    def describe_place(
        self, node: ast.expr | ast.stmt, function: ast.FunctionDef, pattern: int = 0
    ) -> dict[str, object]:
        """What every match says of itself."""
        text = self.span(node)
        place = {"file": self.path, "position": self.position(text[0]), "offset": text[0]}
        spans = {"text": text, "parenthesised": text, "import_at": self.place_for_import()}
        names = {"function": function.name, "language": self.language_alias(function)}
        return {**place, **spans, **names, "form": "operator", "pattern": pattern}

    def has_own_lines(self, statement: ast.stmt) -> bool:
        begin, end = self.span(statement)
        rest = self.data[end:].split(b"\n", 1)[0].strip()
        before = self.data[self._starts[statement.lineno - 1] : begin]
        return not before.strip() and (not rest or rest.startswith(b"#"))

    def place_for_import(self) -> int:
        """The start of the line after the imports that precede the first Triton function."""
        limit = first_line(self.functions[0]) if self.functions else len(self._starts)
        lines = [
            statement.end_lineno or 0
            for statement in self.tree.body
            if isinstance(statement, ast.Import | ast.ImportFrom) and statement.lineno < limit
        ]
        if not lines and self.functions:
            outermost = [self.functions[0], *self.ancestors(self.functions[0])][-2]
            lines = [first_line(outermost) - 1] if isinstance(outermost, ast.stmt) else []
        return self._starts[min(max(lines, default=0), len(self._starts) - 1)]


def first_line(statement: ast.stmt) -> int:
    return min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])


def _imports(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                module = f"{node.module}.{alias.name}"
                # A re-exported `tl` is taken at its word.
                yield alias.asname or alias.name, LANGUAGES[0] if alias.name == "tl" else module


_parsed: dict[str, Source] = {}
# What files held in a revision, if this Python stands for one.
revised: dict[str, bytes] = {}


def data_of(path: str) -> bytes:
    if path in revised:
        return revised[path]
    with open(path, "rb") as file:
        return file.read()


def source_of(path: str) -> Source:
    if path not in _parsed:
        _parsed[path] = Source(path, data_of(path))
    return _parsed[path]
