"""Tells whether a launch's digest holds all that it depends on. Whatever is not known here to
follow from its parts is in doubt, and then all host code that could have a say stands for it."""

import ast
from functools import cache
from typing import Any

from fpin_meaning import defaults_of
from fpin_names import Comprehension, Function, Module, Project, Variable
from fpin_writes import Write, condition_of, reaching, writes_of

# The host's code cannot change what these give, but through their arguments.
_LIBRARIES = ("triton", "torch", "math")
_BUILT_IN = frozenset(
    "abs all any bool dict divmod enumerate float int isinstance len list max min pow range "  # noqa: SIM905
    "reversed round sorted str sum tuple zip".split()
)
_OF_TENSORS = frozenset(
    "T contiguous device dim dtype element_size flatten is_contiguous is_cuda ndim new_empty "  # noqa: SIM905
    "new_zeros numel reshape shape size stride to transpose view".split()
)
_Container = ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp


class Doubts:
    """One object reads one launch."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.first: tuple[Module, ast.AST] | None = None
        self.modules: dict[Module, None] = {}
        # A file that names one of these classes or objects may change it.
        self.words: set[str] = set()
        self._seen: set[ast.AST | Write] = set()

    def add(self, module: Module, node: ast.AST) -> None:
        self.first = self.first or (module, node)

    def read_place(self, module: Module, node: ast.AST) -> None:
        """What decides whether it runs, and who calls its function."""
        self.modules[module] = None
        for _, test in condition_of(module, node):
            self.read(module, test)
        for outer in module.source.ancestors(node):
            if isinstance(outer, ast.Lambda | ast.Try | ast.ClassDef | Comprehension):
                self.add(module, node)
            if isinstance(outer, ast.ClassDef):
                self.words.add(outer.name)
            for decorator in getattr(outer, "decorator_list", ()):
                self.add(module, decorator)
                self.read(module, decorator)

    def read(self, module: Module, node: ast.AST) -> None:
        if node in self._seen or node in module.source.functions:
            return
        self._seen.add(node)
        self.modules[module] = None
        target = self.project.target(module, node)
        if isinstance(target, Variable) and not isinstance(target.bindings[-1], ast.alias):
            self._read_variable(target, module, node)
            return
        if library := module.source.resolve(node):
            if library.partition(".")[0] not in _LIBRARIES or target:
                self.add(module, node)
            if isinstance(target, Module):
                self.modules[target] = None
            return
        if isinstance(node, ast.Name) and node.id not in _BUILT_IN:
            self.add(module, node)
        if isinstance(node, ast.Attribute) and node.attr not in _OF_TENSORS:
            self.add(module, node)
        if isinstance(node, _Container | ast.Tuple) and any(
            _is_container(part) for part in ast.iter_child_nodes(node)
        ):
            self.add(module, node)
        for part in ast.iter_child_nodes(node):
            self.read(module, part)

    def _read_variable(self, variable: Variable, module: Module, read: ast.AST) -> None:
        writes = reaching(self.project, variable, module, read)
        if not self._is_followed(variable, read, writes):
            self.add(module, read)
            if not variable.is_local:
                self.words.add(variable.name)
        for write in writes:
            if write not in self._seen:
                self._seen.add(write)
                self._read_write(write)

    def _is_followed(self, variable: Variable, read: ast.AST, seen: list[Write]) -> bool:
        """Only its own scope assigns it, no loop carries it, and nothing can change its parts."""
        writes = writes_of(self.project, variable)
        if isinstance(variable.scope, ast.ClassDef) or not all(
            write.node in variable.bindings and write.module.scope_of(write.node) is variable.scope
            for write in writes
        ):
            return False
        if len(seen) > 1 and any(_is_in_loop(write) for write in seen):
            return False
        if isinstance(variable.bindings[-1], ast.FunctionDef):
            return True
        uses = {
            node: _takes_parts(module, node)
            for module, node in self.project.uses(variable)
            if node not in variable.bindings
        }
        has_parts = any(uses.values()) or any(_is_container(write.value) for write in writes)
        return not has_parts or all(is_plain or node is read for node, is_plain in uses.items())

    def _read_write(self, write: Write) -> None:
        module, node = write.module, write.node
        self.modules[module] = None
        if node in module.source.functions:
            return
        if isinstance(node, ast.arg):
            self._read_parameter(module, node)
            return
        if isinstance(node, ast.ClassDef):
            self._read_class(module, node)
            return
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            for result in module.results.get(node, ()):
                self.read_place(module, result)
                self.read(module, result)
            return
        for _, test in condition_of(module, node):
            self.read(module, test)
        for outer in module.source.ancestors(node):
            if isinstance(outer, ast.Try):
                self.add(module, node)
        if write.value:
            self.read(module, write.value)
            return
        whole = next(
            each
            for each in module.source.ancestors(node)
            if isinstance(each, ast.stmt | ast.comprehension)
        )
        for part in ast.iter_child_nodes(whole):
            if not isinstance(part, ast.stmt):
                self.read(module, part)

    def _read_parameter(self, module: Module, node: ast.arg) -> None:
        """The calls of a plain function are launches of their own."""
        function: Any = module.scope_of(node)
        if isinstance(owner := module.parents[function], ast.ClassDef):
            self._read_class(module, owner)
        if isinstance(function, Function) and (default := defaults_of(function).get(node.arg)):
            self.read(module, default)

    def _read_class(self, module: Module, node: ast.ClassDef) -> None:
        self.add(module, node)
        self.words.add(node.name)
        for base in node.bases:
            self.read(module, base)

    def code(self) -> list[Module]:
        """The files that it met, those that may change what is in doubt, and their imports."""
        others = (m for word in sorted(self.words) for m in self.project.modules_with(word))
        own = dict.fromkeys([*self.modules, *others])
        return list(dict.fromkeys([*own, *(n for m in own for n in _imports(self.project, m))]))


@cache
def _imports(project: Project, module: Module) -> list[Module]:
    found = (project.imported(module, alias) for alias in module.imports)
    return [each.module if isinstance(each, Variable) else each for each in found if each]


def _is_container(node: ast.AST | None) -> bool:
    is_made = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("dict", "list")
    return is_made or isinstance(node, _Container)


def _takes_parts(module: Module, use: ast.AST) -> bool:
    """As `a[0]`, `*a` and `**a` do, which give nobody the object itself."""
    parent = module.parents[use]
    return (
        isinstance(parent, ast.Starred)
        or (isinstance(parent, ast.keyword) and not parent.arg)
        or (isinstance(parent, ast.Subscript) and parent.value is use)
    )


def _is_in_loop(write: Write) -> bool:
    statement = write.module.statement_of(write.node)
    around = write.module.source.ancestors(statement)
    return any(isinstance(each, ast.For | ast.While) for each in around)
