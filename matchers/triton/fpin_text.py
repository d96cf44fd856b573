"""Digests all host code of a file, for the launches that cannot be followed. Comments, layout, the
names of locals, and what only Triton functions use do not count."""

import ast
from collections.abc import Container
from typing import Any

from fpin_meaning import digest, line_of
from fpin_names import Module, variable_of


class HostText:
    """The literals that the `launches` are given do not count: those are compared one by one."""

    def __init__(self, module: Module, launches: Container[ast.AST] = ()) -> None:
        self.module = module
        self._launches = launches
        self._locals: dict[ast.AST, dict[str, int]] = {}
        # Each statement comes after those inside it.
        self.steps: list[dict[str, Any]] = []
        self.meaning = self._of(module.source.tree)

    def _of(self, node: Any) -> str:
        if isinstance(node, list):
            return digest(*(self._of(each) for each in node if self._counts(each)))
        if not isinstance(node, ast.AST):
            return repr(node)
        if isinstance(node, ast.Name):
            return self._of_name(node)
        parts = [self._of(part) for field, part in ast.iter_fields(node) if field != "kind"]
        meaning = digest(type(node).__name__, *parts)
        if isinstance(node, ast.stmt):
            self.steps.append(line_of(self.module, node) | {"meaning": meaning})
        return meaning

    def _of_name(self, node: ast.Name) -> str:
        home = self.module.home_of(node, node.id)
        if not home or isinstance(home, ast.Module | ast.ClassDef):
            return node.id
        if not all(isinstance(each, ast.Name) for each in self.module.bindings[home, node.id]):
            return node.id
        numbers = self._locals.setdefault(home, {})
        depth = len(list(self.module.source.ancestors(home)))
        return f"local {numbers.setdefault(node.id, len(numbers))} at {depth}"

    def _counts(self, node: Any) -> bool:
        module = self.module
        if not isinstance(node, ast.AST):
            return True
        value = getattr(node, "value", node) if isinstance(node, ast.Expr | ast.keyword) else node
        if isinstance(value, ast.Constant):
            return not isinstance(node, ast.Expr) and module.parents[node] not in self._launches
        if isinstance(node, ast.Import | ast.ImportFrom):
            return any(map(self._counts, node.names))
        if isinstance(node, ast.Try) and self._only_imports(node):
            return any(map(self._counts, self._statements_of(node)))
        if isinstance(node, ast.alias):
            return node.name == "*" or self._has_host_use(node)
        if target := self._constexpr_bound_by(node):
            return self._has_host_use(target)
        return node not in module.source.functions

    def _statements_of(self, node: ast.Try) -> list[ast.stmt]:
        handled = [each for handler in node.handlers for each in handler.body]
        return [*node.body, *handled, *node.orelse, *node.finalbody]

    def _only_imports(self, node: ast.Try) -> bool:
        """A module that may or may not be in a package is imported so, as fpin's helpers are."""
        return all(
            isinstance(each, ast.Import | ast.ImportFrom) for each in self._statements_of(node)
        )

    def _constexpr_bound_by(self, node: ast.AST) -> ast.Name | None:
        """Such a global is the only kind that a Triton function can read."""
        targets: list[ast.expr]
        if isinstance(node, ast.AnnAssign):
            targets, kind = [node.target], node.annotation
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Call):
            targets, kind = node.targets, node.value.func
        else:
            return None
        is_constexpr = self.module.source.resolve(kind).endswith(".constexpr")
        is_global = self.module.parents[node] is self.module.source.tree
        first = targets[0]
        is_plain = is_constexpr and is_global and len(targets) == 1
        return first if is_plain and isinstance(first, ast.Name) else None

    def _has_host_use(self, binding: ast.AST) -> bool:
        mentions = self.module.mentions.get(variable_of(self.module, binding).name, ())
        uses = (
            each for each in mentions if each is not binding and not isinstance(each, ast.alias)
        )
        return any(not self.module.is_on_device(each) for each in uses)
