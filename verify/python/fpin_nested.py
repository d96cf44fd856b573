"""Makes a Triton function that is defined inside another function, without calling that one."""

import ast
import importlib
import inspect
import types
from collections.abc import Iterator
from typing import Any

import triton
from fpin_locals import parameters_of
from fpin_source import first_line, source_of

# In a specialisation's options, this starts the name of a variable that the kernel captures.
CAPTURED = "nonlocal."


def codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType) and not inner.co_name.startswith("<"):
            yield inner
            yield from codes_in(inner)


def captured_by(function: Any) -> dict[str, Any]:
    return dict(inspect.getclosurevars(function.fn).nonlocals) if function.fn.__closure__ else {}


def make(home: dict[str, Any], path: str, name: str, captured: dict[str, Any]) -> Any:
    """`home` has the globals of the file. What `captured` lacks must be an import, or another
    Triton function beside this one."""
    source = source_of(path)
    written = {source.qualified_name(each): each for each in source.functions}
    if name not in written:
        raise LookupError(f"its file does not define {name}")
    node = written[name]
    codes = codes_in(compile(source.tree, home["__file__"], "exec"))
    code = next(each for each in codes if each.co_firstlineno == first_line(node))

    def value_of(variable: str) -> Any:
        sibling = f"{name.rpartition('.')[0]}.{variable}"
        if variable in captured:
            return captured[variable]
        if sibling in written and sibling != name:
            return make(home, path, sibling, {})
        if variable not in source.aliases:
            raise LookupError(
                f"it reads `{variable}` of the function around it; --run records that"
            )
        module, _, member = source.aliases[variable].rpartition(".")
        if not module:
            return importlib.import_module(member)
        return getattr(__import__(module, fromlist=[member]), member)

    def evaluate(expression: ast.expr) -> Any:
        names = {each.id for each in ast.walk(expression) if isinstance(each, ast.Name)}
        local = {each: value_of(each) for each in names & {*source.aliases, *captured} - {*home}}
        return eval(ast.unparse(expression), home, local)

    cells = tuple(types.CellType(value_of(each)) for each in code.co_freevars)
    function = types.FunctionType(code, home, node.name, None, cells)
    function.__qualname__ = name
    function.__annotations__ = {
        each.arg: evaluate(each.annotation) for each in parameters_of(node) if each.annotation
    }
    # A kernel's specialisation names every argument, but a callee may rely on its defaults.
    if all(isinstance(each, ast.Constant) for each in node.args.defaults):
        function.__defaults__ = tuple(map(evaluate, node.args.defaults))
    jit = next((each for each in node.decorator_list if source.is_jit(each)), None)
    return (evaluate(jit) if jit else triton.jit)(function)
