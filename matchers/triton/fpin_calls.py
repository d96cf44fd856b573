"""Follows a function through a project, as a value, to the calls that it may end in."""

import ast
import os
from collections.abc import Iterator
from dataclasses import dataclass

from fpin_locals import parameters_of
from fpin_names import Module, Project, Variable, variable_of
from fpin_writes import sole_value

Definition = ast.FunctionDef | ast.AsyncFunctionDef
# An object or a class stands for these methods when it is called.
_CALLED = ("__call__", "forward")
_ENTRIES = ("run", "warmup", "apply", "fn", *_CALLED)
# These return the module of PyTorch that they are called on.
_CONVERSIONS = ("to", "cuda", "half", "bfloat16", "float", "eval", "train")
_HOLDERS = (
    *(ast.Tuple, ast.List, ast.Set, ast.Dict, ast.Starred, ast.IfExp, ast.BoolOp, ast.Lambda),
    *(ast.ListComp, ast.DictComp, ast.GeneratorExp, ast.NamedExpr),
)


@dataclass(frozen=True)
class Call:
    module: Module
    node: ast.Call
    # The function is among its arguments, as for functools.partial.
    is_passed: bool = False


class Calls:
    """`pending` counts the calls that only return the function, as a factory's does."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._seen: set[tuple[ast.AST, int]] = set()

    def of(self, module: Module, function: Definition, pending: int = 0) -> Iterator[Call]:
        owner = module.parents[function]
        if isinstance(owner, ast.ClassDef):
            if function.name == "__init__" or function.name in _CALLED:
                makes = function.name != "__init__"
                yield from self._of_variable(variable_of(module, owner), pending + makes)
            if function.name != "__init__":
                for other in dict.fromkeys([module, *self.project.modules_with(owner.name)]):
                    yield from self._of_attribute(other, function.name, pending)
        else:
            yield from self._of_variable(variable_of(module, function), pending)
            if function in module.source.functions and owner is module.source.tree:
                yield from self._by_name(module, function.name)
        for decorator in function.decorator_list:
            yield from self._into(module, decorator, 0, pending)

    def _by_name(self, home: Module, name: str) -> Iterator[Call]:
        """Where a kernel is looked up while the program runs."""
        for module in self.project.modules_with(name):
            yield from self._of_attribute(module, name, 0)
        stem = os.path.basename(home.source.path).removesuffix(".py")
        for module in dict.fromkeys([home, *self.project.modules_with(stem)]):
            for word in ("getattr", "globals", "vars"):
                for node in module.mentions.get(word, ()):
                    if lookup := self._lookup_at(module, node, home, name):
                        yield from self._of_value(module, lookup, 0)

    def _lookup_at(self, module: Module, node: ast.AST, home: Module, name: str) -> ast.AST | None:
        """The `getattr(M, ...)`, `vars(M)[...]` or `globals()[...]`, if it may give that name."""
        call = module.parents[node]
        if not isinstance(call, ast.Call) or call.func is not node:
            return None
        if (self.project.target(module, call.args[0]) if call.args else module) is not home:
            return None
        parent = module.parents[call]
        key = call.args[1] if call.args[1:] else getattr(parent, "slice", None)
        is_another = isinstance(key, ast.Constant) and key.value != name
        return call if key and not is_another else None

    def _of_variable(self, variable: Variable, pending: int) -> Iterator[Call]:
        for module, node in self.project.uses(variable):
            yield from self._of_value(module, node, pending)

    def _of_attribute(self, module: Module, name: str, pending: int) -> Iterator[Call]:
        for node in module.mentions.get(name, ()):
            if not isinstance(node, ast.Attribute) or module.is_on_device(node):
                continue
            owner = self.project.target(module, node.value)
            is_library = isinstance(owner, Variable) and isinstance(owner.bindings[-1], ast.alias)
            if not is_library and not isinstance(owner, Module):
                yield from self._of_value(module, node, pending)

    def _into(
        self, module: Module, callee: ast.expr, at: int | str, pending: int
    ) -> Iterator[Call]:
        found = self.project.target(module, callee)
        function = found.bindings[-1] if isinstance(found, Variable) else None
        if isinstance(found, Variable) and isinstance(function, Definition):
            for index, parameter in enumerate(parameters_of(function)):
                if at in (index, parameter.arg):
                    yield from self._of_variable(variable_of(found.module, parameter), pending)

    def _of_target(self, module: Module, target: ast.expr, pending: int) -> Iterator[Call]:
        if isinstance(variable := self.project.target(module, target), Variable):
            yield from self._of_variable(variable, pending)
        elif isinstance(target, ast.Attribute):
            yield from self._of_attribute(module, target.attr, pending)
        elif isinstance(target, ast.Subscript):
            yield from self._of_target(module, target.value, pending)
        for item in getattr(target, "elts", ()):
            yield from self._of_target(module, item, pending)

    def _of_value(self, module: Module, node: ast.AST, pending: int) -> Iterator[Call]:
        if (node, pending) in self._seen or pending > 3:
            return
        self._seen.add((node, pending))
        parent = module.parents[node]
        if isinstance(parent, ast.keyword):
            node, parent = parent, module.parents[parent]
        if isinstance(parent, ast.Call):
            yield from self._at_call(module, parent, node, pending)
        elif isinstance(parent, ast.Attribute):
            if parent.attr in _ENTRIES:
                yield from self._of_value(
                    module, parent, max(pending - (parent.attr == "apply"), 0)
                )
            elif parent.attr == "get" or (pending and parent.attr in _CONVERSIONS):
                yield from self._of_value(module, parent, pending + 1)
        elif isinstance(parent, ast.Return) and (function := module.function_around(parent)):
            yield from self.of(module, function, pending + 1)
        elif isinstance(parent, ast.For | ast.comprehension | ast.AnnAssign):
            yield from self._of_target(module, parent.target, pending)
        elif isinstance(parent, ast.Assign) and parent.value is node:
            for target in parent.targets:
                yield from self._of_target(module, target, pending)
        elif isinstance(parent, _HOLDERS) or getattr(parent, "value", None) is node:
            yield from self._of_value(module, parent, pending + isinstance(parent, ast.Lambda))

    def _at_call(
        self, module: Module, call: ast.Call, part: ast.AST, pending: int
    ) -> Iterator[Call]:
        if call.func is part:
            yield from (
                self._of_value(module, call, pending - 1) if pending else [Call(module, call)]
            )
            return
        if isinstance(call.func, ast.Name) and call.func.id in ("print", "isinstance", "super"):
            return
        places: dict[ast.AST, int | str] = {each: at for at, each in enumerate(call.args)}
        places |= {each: each.arg or "" for each in call.keywords}
        yield from self._into(module, call.func, places[part], pending)
        # A function of the project's has been followed. Any other may be a wrapper.
        callee = self.project.target(module, call.func)
        if not (isinstance(callee, Variable) and isinstance(callee.bindings[-1], Definition)):
            yield Call(module, call, is_passed=True)
            yield from self._of_value(module, call, pending)
            if isinstance(call.func, ast.Attribute) and call.func.attr in ("append", "setdefault"):
                yield from self._of_target(module, call.func.value, pending)


Argument = tuple[Module, ast.expr]


def arguments_of_call(
    project: Project, module: Module, call: ast.Call, names: list[str]
) -> dict[str, Argument]:
    """By name. What cannot be told apart is under "*N" and "**N"."""
    given: dict[str, Argument] = {}
    for index, value in enumerate(call.args):
        is_plain = not any(isinstance(each, ast.Starred) for each in call.args[: index + 1])
        given[names[index] if is_plain and index < len(names) else f"*{index}"] = module, value
    for index, keyword in enumerate(each for each in call.keywords if not each.arg):
        given |= items_of(project, module, keyword.value) or {f"**{index}": (module, keyword.value)}
    return given | {each.arg: (module, each.value) for each in call.keywords if each.arg}


def items_of(project: Project, module: Module, node: ast.expr) -> dict[str, Argument] | None:
    """Those of a dictionary whose keys are all written out."""
    module, node = sole_value(project, module, node)
    if isinstance(node, ast.Dict):
        keys = [key.value if isinstance(key, ast.Constant) else None for key in node.keys]
        values = node.values
    elif isinstance(node, ast.Call) and ast.unparse(node.func) == "dict" and not node.args:
        keys, values = [each.arg for each in node.keywords], [each.value for each in node.keywords]
    else:
        return None
    if not all(isinstance(key, str) for key in keys):
        return None
    return {str(key): (module, value) for key, value in zip(keys, values, strict=True)}
