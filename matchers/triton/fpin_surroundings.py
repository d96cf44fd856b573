"""Finds the host code that bears on a kernel and is no part of a call."""

import ast
import copy
import re
from typing import Any

from fpin_meaning import digest
from fpin_names import Module, Project, Variable

Statement = tuple[Module, ast.AST]

# The variables and knobs that choose which code Triton makes, and which config it takes.
_SWITCH = re.compile(
    r"environ\b.*'(TRITON_\w*(FUSION|F32|LIBDEVICE|PTXAS|OVERRIDE)|DISABLE_\w*_OPT)"
    r"|\bknobs\.(language|nvidia)\.\w+ = "
)


def switches_in(project: Project) -> list[Statement]:
    modules = dict.fromkeys([*project.modules_with("environ"), *project.modules_with("knobs")])
    found = dict.fromkeys(
        (module, module.statement_of(node))
        for module in modules
        for node in (*module.mentions.get("environ", ()), *module.mentions.get("knobs", ()))
    )
    return [
        (module, statement)
        for module, statement in found
        if _is_a_store(statement) and _SWITCH.search(ast.unparse(statement))
    ]


def _is_a_store(statement: ast.AST) -> bool:
    if isinstance(statement, ast.Assign):
        return not isinstance(statement.targets[0], ast.Name)
    return isinstance(statement, ast.Expr | ast.AugAssign | ast.Delete)


def stores_into(project: Project, kernel: Variable) -> list[Statement]:
    """Such as `kernel.configs = ...`."""
    return [
        (module, module.statement_of(node))
        for module, node in project.uses(kernel)
        if isinstance(attribute := module.parents[node], ast.Attribute)
        and _is_stored_to(module, attribute)
    ]


def _is_stored_to(module: Module, attribute: ast.Attribute) -> bool:
    whole: ast.expr = attribute
    while isinstance(parent := module.parents[whole], ast.Attribute | ast.Subscript):
        whole = parent
    is_called = isinstance(parent, ast.Call) and isinstance(module.parents[parent], ast.Expr)
    is_method = is_called and isinstance(whole, ast.Attribute) and whole is not attribute
    return not isinstance(getattr(whole, "ctx", None), ast.Load) or (
        is_method and attribute.attr in ("configs", "values")
    )


def outline_of(paths: list[str]) -> str:
    """A digest of these files without their layout and the bodies of their Triton functions."""
    outlines = []
    for module in map(Project([]).module, paths):
        functions = module.source.functions if module else []
        emptied: dict[int, Any] = {id(function.body): [] for function in functions}
        # A deep copy takes what its memo has for an object.
        outlines.append(module and ast.dump(copy.deepcopy(module.source.tree, emptied)))
    return digest(*outlines)
