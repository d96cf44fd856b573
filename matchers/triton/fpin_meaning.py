"""Digests all that a value of the host's code is made of: the writes that reach it, their tests,
and the functions that they call. Names of variables, layout and comments do not count."""

import ast
import hashlib
from collections.abc import Callable, Iterator
from typing import Any

from fpin_locals import parameters_of
from fpin_names import Function, Module, Project, Variable
from fpin_writes import Write, condition_of, constant_of, is_changed_at, reaching, writes_of

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_MAX_STEPS = 64
_shared: dict[ast.AST, "tuple[Meaning, str] | None"] = {}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def line_of(module: Module, node: Any) -> dict[str, Any]:
    return {
        "file": module.source.path,
        "line": node.lineno,
        "text": module.source.line(node.lineno),
    }


class Meaning:
    """One object reads one setting, and gathers what it met on the way."""

    def __init__(self, project: Project, around: tuple[ast.AST, ...] = ()) -> None:
        """`around` are the definitions that other readers have begun, and wait for this one."""
        self.project = project
        self._around = around
        self._met_again: set[ast.AST] = set()
        self.steps: list[dict[str, Any]] = []
        # What the callers of their functions decide.
        self.parameters: dict[ast.arg, Module] = {}
        self.strings: set[str] = set()
        self._known: dict[ast.AST, str] = {}
        self._callees: list[ast.AST] = []

    def _once(self, module: Module, node: ast.AST, compute: Callable[[], str]) -> str:
        """What a loop or a recursion leads back to is a constant."""
        if node not in self._known:
            self._known[node] = "again"
            self._known[node] = meaning = compute()
            if len(self.steps) < _MAX_STEPS and hasattr(node, "lineno"):
                self.steps.append(line_of(module, node) | {"meaning": meaning})
        return self._known[node]

    def of(self, module: Module, node: Any) -> str:
        if isinstance(node, list):
            return digest(*(self.of(module, item) for item in node))
        if not isinstance(node, ast.AST):
            self.strings.update([node] if isinstance(node, str) else [])
            return repr(node)
        # The parts are read even for a constant, for the lines that they lie on.
        meaning = self._of_parts(module, node)
        constant = constant_of(self.project, module, node) if isinstance(node, ast.expr) else []
        return digest(*constant) if constant else meaning

    def of_statement(self, module: Module, node: ast.AST) -> str:
        own = self._once(module, node, lambda: self.of(module, node))
        return digest(own, self.of_guards(module, node))

    def _of_parts(self, module: Module, node: ast.AST) -> str:
        target = self.project.target(module, node)
        if isinstance(target, Variable) and not isinstance(target.bindings[-1], ast.alias):
            return self._of_writes(reaching(self.project, target, module, node))
        if isinstance(node, ast.Name | ast.Attribute) and (name := module.source.resolve(node)):
            return digest(name, self._of_writes(self._stores_into(module, node)))
        if isinstance(node, ast.Attribute) and (members := self._members(module, node)):
            return self._of_writes(members)
        if isinstance(node, ast.Lambda):
            return self._of_function(module, node)
        parts = [
            self.of(module, part)
            for field, part in ast.iter_fields(node)
            if field not in ("ctx", "keywords", "kind", "type_comment")
        ]
        parts += sorted(self.of(module, each) for each in getattr(node, "keywords", ()))
        return digest(type(node).__name__, *parts)

    def _stores_into(self, module: Module, node: ast.Name | ast.Attribute) -> list[Write]:
        """What the file itself puts into a library's object, such as os.environ."""
        if isinstance(node, ast.Name):
            return []
        return [
            Write(module, each, False)
            for each in module.mentions[node.attr]
            if module.source.resolve(each) == module.source.resolve(node)
            and isinstance(module.statement_of(each), ast.Assign | ast.AugAssign)
            and is_changed_at(self.project, module, each)
        ]

    def _members(self, module: Module, node: ast.Attribute) -> list[Write]:
        """For `self.name`: what the class and its bases give that name."""
        owner = self.project.target(module, node.value)
        if not isinstance(owner, Variable) or not isinstance(owner.scope, ast.FunctionDef):
            return []
        if owner.name not in ("self", "cls", "ctx"):
            return []
        found = []
        for home, each in self._lineage(module, module.parents[owner.scope]):
            found += [Write(home, n, True) for n in home.bindings.get((each, node.attr), ())]
            found += [
                Write(home, mention, False)
                for mention in home.mentions.get(node.attr, ())
                if each in home.source.ancestors(mention)
                and isinstance(mention, ast.Attribute)
                and is_changed_at(self.project, home, mention)
            ]
        return found

    def _lineage(
        self, module: Module, node: ast.AST, depth: int = 8
    ) -> Iterator[tuple[Module, ast.ClassDef]]:
        if isinstance(node, ast.ClassDef) and depth:
            yield module, node
            for base in (self.project.target(module, each) for each in node.bases):
                if isinstance(base, Variable):
                    yield from self._lineage(base.module, base.bindings[-1], depth - 1)

    def _of_writes(self, writes: list[Write]) -> str:
        if len(writes) == 1:
            return self._of_write(writes[0])
        return digest(*((self._of_write(w), self.of_guards(w.module, w.node)) for w in writes))

    def of_guards(self, module: Module, node: ast.AST) -> str:
        return self.of_tests(module, condition_of(module, node))

    def of_tests(self, module: Module, guards: list[tuple[str, ast.AST]]) -> str:
        tests = [
            (kind, self._once(module, test, lambda: self.of(module, test)))  # noqa: B023
            for kind, test in guards
        ]
        return digest(*tests) if tests else ""

    def _of_write(self, write: Write) -> str:
        module, node = write.module, write.node
        if isinstance(node, ast.arg) and module.scope_of(node) not in self._callees:
            self.parameters[node] = module
        return self._once(module, node, lambda: self._compute(write))

    def _compute(self, write: Write) -> str:
        module, node = write.module, write.node
        if write.value:
            return self.of(module, write.value)
        if isinstance(node, ast.arg):
            return self._of_parameter(module, node)
        if isinstance(node, ast.FunctionDef) and node in module.source.functions:
            return module.source.qualified_name(node)
        if isinstance(node, Definition):
            is_shared = module.scope_of(node) is module.source.tree
            return (self._of_shared if is_shared else self._of_definition)(module, node)
        if isinstance(node, ast.alias):
            found = self.project.imported(module, node)
            if isinstance(found, Variable):
                return self._of_writes(writes_of(self.project, found))
            return node.name
        if not write.replaces:
            return self.of(module, module.statement_of(node))
        # It is unpacked, or takes each item in turn.
        places = []
        while isinstance(parent := module.parents[node], ast.Tuple | ast.List | ast.Starred):
            places.append(list(ast.iter_child_nodes(parent)).index(node))
            node = parent
        origin = [getattr(parent, key, None) for key in ("value", "iter", "ifs", "context_expr")]
        return digest(places, self.of(module, origin))

    def _of_definition(self, module: Module, node: Definition) -> str:
        if isinstance(node, ast.ClassDef):
            return self._of_class(module, node)
        return self._of_function(module, node)

    def _of_shared(self, module: Module, node: Definition) -> str:
        """Reads it once for all settings, unless it lies on a cycle: where a cycle is cut
        depends on where it was entered."""
        if node in self._around:
            self._met_again.add(node)
            return "again"
        if node not in _shared:
            inner = Meaning(self.project, (*self._around, node))
            _shared[node] = None
            meaning = inner._of_definition(module, node)
            _shared[node] = None if inner._met_again - {node} else (inner, meaning)
        if not (known := _shared[node]):
            return self._of_definition(module, node)
        inner, meaning = known
        self.steps += inner.steps[: max(_MAX_STEPS - len(self.steps), 0)]
        self.parameters |= inner.parameters
        self.strings |= inner.strings
        return meaning

    def _of_parameter(self, module: Module, node: ast.arg) -> str:
        function: Any = module.scope_of(node)
        ordered = function.args.posonlyargs + function.args.args
        place = ordered.index(node) if node in ordered else node.arg
        nesting = sum(isinstance(each, Function) for each in module.source.ancestors(node))
        return digest(place, nesting, self.of(module, defaults_of(function).get(node.arg)))

    def _of_function(self, module: Module, function: Function) -> str:
        """What it returns, and what it does to its arguments."""
        self._callees.append(function)
        if isinstance(function, ast.Lambda):
            results = [(self.of(module, function.body), "")]
        else:
            results = [
                (self._once(module, n, lambda: self.of(module, n.value)), self.of_guards(module, n))  # noqa: B023
                for n in module.results.get(function, ())
            ]
        changes = [
            (self._of_write(write), self.of_guards(module, write.node))
            for parameter in parameters_of(function)
            for write in writes_of(self.project, Variable(module, function, parameter.arg))
            if not write.replaces
        ]
        self._callees.pop()
        return digest(results, changes)

    def _of_class(self, module: Module, node: ast.ClassDef) -> str:
        return digest(
            *(
                (name, self._of_writes([Write(home, each, True) for each in bindings]))
                for home, owner in self._lineage(module, node)
                for (scope, name), bindings in home.bindings.items()
                if scope is owner
            )
        )


def defaults_of(function: Function) -> dict[str, ast.expr]:
    given = function.args
    ordered = zip(reversed(given.posonlyargs + given.args), reversed(given.defaults), strict=False)
    named = zip(given.kwonlyargs, given.kw_defaults, strict=True)
    return {parameter.arg: value for parameter, value in (*ordered, *named) if value}
