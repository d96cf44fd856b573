"""Which assignments each read of a local variable may see. It only proposes edits."""

import ast
from collections import defaultdict
from functools import cache

# A parameter's definition is the function itself.
Reaching = dict[str, frozenset[ast.stmt]]


class Locals:
    def __init__(self, function: ast.FunctionDef) -> None:
        self.function = function
        self.before: dict[ast.stmt, Reaching] = {}
        self.statement_of: dict[ast.AST, ast.stmt] = {}
        self.readers: dict[tuple[ast.stmt, str], set[ast.Name]] = defaultdict(set)
        self.writers: dict[str, set[ast.stmt]] = defaultdict(set)
        self._run(function.body, {a.arg: frozenset([function]) for a in parameters_of(function)})

    def definitions(self, name: ast.Name) -> list[ast.stmt]:
        found = self.before[self.statement_of[name]].get(name.id, frozenset())
        return sorted(found, key=lambda statement: statement.lineno)

    def is_intact(
        self, node: ast.expr, then: ast.stmt, now: ast.stmt, is_removed: bool = False
    ) -> bool:
        """Whether `node`, which is a part of `then`, means the same just before `now`; with
        `is_removed`, once `then` is gone."""

        def is_kept(name: str) -> bool:
            writers = self.writers[name] - {then} if is_removed else self.writers[name]
            is_own = is_removed and then in self.writers[name]
            seen = frozenset([then]) if is_own else self.before[then].get(name)
            # What a loop around only `now` writes would be seen there.
            return seen == self.before[now].get(name) and not any(
                _place(then) <= _place(each) < _place(now) for each in writers
            )

        names = (each.id for each in ast.walk(node) if isinstance(each, ast.Name))
        return then is now or all(map(is_kept, names))

    def _run(self, block: list[ast.stmt], reaching: Reaching) -> Reaching:
        for statement in block:
            reaching = self._step(statement, reaching)
        return reaching

    def _step(self, statement: ast.stmt, reaching: Reaching) -> Reaching:
        self.before[statement] = reaching
        after = dict(reaching)
        for part in ast.iter_child_nodes(statement):
            for node in [] if isinstance(part, ast.stmt) else ast.walk(part):
                self.statement_of[node] = statement
                if not isinstance(node, ast.Name):
                    continue
                stores = isinstance(node.ctx, ast.Store)
                if stores:
                    after[node.id] = frozenset([statement])
                    self.writers[node.id].add(statement)
                if not stores or isinstance(statement, ast.AugAssign):
                    for definition in reaching.get(node.id, ()):
                        self.readers[definition, node.id].add(node)
        if isinstance(statement, ast.If):
            return _merge(self._run(statement.body, after), self._run(statement.orelse, after))
        if isinstance(statement, ast.For | ast.While):
            after = _merge(after, self._run(statement.body, after))
            return _merge(after, self._run(statement.body, after))
        return self._run(statement.body, after) if isinstance(statement, ast.With) else after


locals_of = cache(Locals)


def _place(statement: ast.stmt) -> tuple[int, int]:
    return statement.lineno, statement.col_offset


def parameters_of(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[ast.arg]:
    return function.args.posonlyargs + function.args.args + function.args.kwonlyargs


def is_constexpr(parameter: ast.arg) -> bool:
    return parameter.annotation is not None and "constexpr" in ast.unparse(parameter.annotation)


def _merge(one: Reaching, other: Reaching) -> Reaching:
    empty: frozenset[ast.stmt] = frozenset()
    return {name: one.get(name, empty) | other.get(name, empty) for name in one.keys() | other}
