"""Resolves the names of a project's Python: where each is bound, and where it is used.

Nothing here imports a file.
"""

import ast
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from fpin_source import Source, data_of, revised, source_of

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Result = ast.Return | ast.Yield | ast.YieldFrom
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Module:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.parents = source.parents
        # The names, parameters, definitions and imports that give a variable a value.
        self.bindings: dict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        self.mentions: dict[str, list[ast.Name | ast.Attribute]] = defaultdict(list)
        self.results: dict[ast.AST, list[Result]] = defaultdict(list)
        self.jumps: dict[ast.AST, list[ast.stmt]] = defaultdict(list)
        self.imports = [node for node in self.parents if isinstance(node, ast.alias)]
        self._outer = {
            (self.scope_of(node), name): node
            for node in self.parents
            if isinstance(node, ast.Global | ast.Nonlocal)
            for name in node.names
        }
        for node in self.parents:
            if isinstance(node, ast.Name | ast.Attribute):
                self.mentions[node.id if isinstance(node, ast.Name) else node.attr].append(node)
            elif isinstance(node, Result):
                self.results[self.scope_of(node)].append(node)
            if isinstance(node, ast.Return | ast.Break | ast.Continue):
                self.jumps[self.scope_of(node)].append(node)
            if name := _name_bound_by(node):
                scope = self.scope_of(node)
                if (scope, name) in self._outer:
                    scope = self.home_of(node, name) or source.tree
                self.bindings[scope, name].append(node)

    def scope_of(self, node: ast.AST) -> ast.AST:
        """Decorators, defaults and annotations belong to the scope around their function."""
        part = node
        for outer in self.source.ancestors(node):
            if isinstance(outer, Function | ast.ClassDef):
                body = outer.body if isinstance(outer.body, list) else [outer.body]
                if part in body or isinstance(node, ast.arg):
                    return outer
            elif isinstance(outer, Comprehension):
                return outer
            part = outer
        return self.source.tree

    def home_of(self, node: ast.AST, name: str) -> ast.AST | None:
        """The scope whose variable `name` is, as seen from `node`."""
        scope = first = self.scope_of(node)
        while True:
            if isinstance(self._outer.get((scope, name)), ast.Global):
                scope = self.source.tree
            is_seen = scope is first or not isinstance(scope, ast.ClassDef)
            if is_seen and (scope, name) in self.bindings:
                return scope
            if scope is self.source.tree:
                return None
            scope = self.scope_of(scope)

    def statement_of(self, node: ast.AST) -> ast.AST:
        return next(n for n in (node, *self.source.ancestors(node)) if isinstance(n, ast.stmt))

    def function_around(self, node: ast.AST) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
        scope = self.scope_of(node)
        if isinstance(scope, ast.FunctionDef | ast.AsyncFunctionDef):
            return scope
        return None if scope is self.source.tree else self.function_around(scope)

    def is_on_device(self, node: ast.AST) -> bool:
        return self.function_around(node) in self.source.functions


def _name_bound_by(node: ast.AST) -> str:
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else ""
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return node.name
    return node.arg if isinstance(node, ast.arg) else ""


@dataclass(frozen=True)
class Variable:
    module: Module
    scope: ast.AST
    name: str

    @property
    def bindings(self) -> list[ast.AST]:
        return self.module.bindings.get((self.scope, self.name), [])

    @property
    def is_local(self) -> bool:
        return not isinstance(self.scope, ast.Module | ast.ClassDef)


class Project:
    """`files` are searched for the uses of a name. Imports are followed beyond them."""

    def __init__(self, files: list[str]) -> None:
        self.files = files
        self._modules: dict[str, Module | None] = {}
        self._imported: dict[tuple[str, str, int], Module | None] = {}
        self._targets: dict[ast.AST, Variable | Module | None] = {}
        self._uses: dict[Variable, list[tuple[Module, ast.expr]]] = {}

    def module(self, path: str) -> Module | None:
        """None for a file that is missing or no Python, and so launches nothing."""
        if path not in self._modules:
            try:
                self._modules[path] = Module(source_of(path))
            except (OSError, SyntaxError, ValueError):
                self._modules[path] = None
        return self._modules[path]

    @cached_property
    def _texts(self) -> dict[str, bytes]:
        return {p: data_of(p) for p in self.files if p in revised or os.access(p, os.R_OK)}

    def modules_with(self, word: str) -> Iterator[Module]:
        paths = [path for path, text in self._texts.items() if word.encode() in text]
        return filter(None, map(self.module, paths))

    def _find(self, importer: Module, dotted: str, level: int) -> Module | None:
        folders = [os.path.dirname(importer.source.path)]
        key = (folders[0], dotted, level)
        if key in self._imported:
            return self._imported[key]
        while folders[-1] != os.sep:
            folders.append(os.path.dirname(folders[-1]))
        tails = [f"/{dotted.replace('.', '/')}{end}" for end in ("/__init__.py", ".py")]
        if level:
            folders = folders[level - 1 : level]
        else:
            folders += [p.removesuffix(t) for t in tails for p in self.files if p.endswith(t)]
        paths = [
            os.path.realpath(folder + tail)
            for folder in folders
            for tail in tails
            if level or not os.path.exists(folder + "/__init__.py")
        ]
        self._imported[key] = next(filter(None, map(self.module, paths)), None)
        return self._imported[key]

    def _member(self, module: Module, name: str, depth: int) -> Variable | Module | None:
        if (module.source.tree, name) in module.bindings:
            return self.follow(Variable(module, module.source.tree, name), depth)
        for alias in module.imports if depth else ():
            star = module.parents[alias]
            if alias.name == "*" and isinstance(star, ast.ImportFrom):
                other = self._find(module, star.module or "", star.level)
                if found := other and self._member(other, name, depth - 1):
                    return found
        is_package = module.source.path.endswith("/__init__.py")
        return self._find(module, name, 1) if is_package else None

    def imported(
        self, module: Module, alias: ast.alias, depth: int = 8
    ) -> Variable | Module | None:
        """None for what comes from a library."""
        statement = module.parents[alias]
        if not isinstance(statement, ast.ImportFrom):
            return self._find(module, alias.name if alias.asname else _name_bound_by(alias), 0)
        origin = statement.module or ""
        if inner := self._find(module, f"{origin}.{alias.name}".lstrip("."), statement.level):
            return inner
        other = self._find(module, origin, statement.level)
        return self._member(other, alias.name, depth - 1) if other and depth else None

    def follow(self, variable: Variable, depth: int = 8) -> Variable | Module:
        """What a variable that is only imported stands for."""
        aliases = [each for each in variable.bindings if isinstance(each, ast.alias)]
        if len(aliases) < len(variable.bindings):
            return variable
        found = (self.imported(variable.module, alias, depth) for alias in aliases)
        return next(filter(None, found), variable)

    def target(self, module: Module, node: ast.AST) -> Variable | Module | None:
        """What a name means, or an attribute of a module or a class of the project's."""
        if node not in self._targets:
            self._targets[node] = self._target(module, node)
        return self._targets[node]

    def _target(self, module: Module, node: ast.AST) -> Variable | Module | None:
        if isinstance(node, ast.Name):
            if home := module.home_of(node, node.id):
                return self.follow(Variable(module, home, node.id))
            return self._member(module, node.id, 8)
        if not isinstance(node, ast.Attribute):
            return None
        base = self.target(module, node.value)
        if isinstance(base, Module):
            return self._member(base, node.attr, 8)
        if base and (base.bindings[-1], node.attr) in base.module.bindings:
            found = Variable(base.module, base.bindings[-1], node.attr)
            return None if found.is_local else found
        return None

    def uses(self, variable: Variable) -> list[tuple[Module, ast.expr]]:
        """In the host's code, under any name that an import gives it."""
        if variable in self._uses:
            return self._uses[variable]
        found: list[tuple[Module, ast.expr]] = []
        names = [variable.name]
        for name in names:
            others = () if variable.is_local else self.modules_with(name)
            for module in dict.fromkeys([variable.module, *others]):
                found += [
                    (module, node)
                    for node in module.mentions.get(name, ())
                    if self.target(module, node) == variable and not module.is_on_device(node)
                ]
                renamed = {a.asname for a in module.imports if a.name == name and a.asname}
                names += sorted(renamed.difference(names))
        self._uses[variable] = found
        return found


def variable_of(module: Module, binding: ast.AST) -> Variable:
    name = _name_bound_by(binding)
    return Variable(module, module.home_of(binding, name) or module.source.tree, name)
