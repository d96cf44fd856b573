"""Reads the launches of one version as plain data, which matchers/HostLaunch.h describes.

A kernel's definition counts as one, with its decorators, and so does each config of its autotuner.
"""

import ast
import json
from dataclasses import dataclass, field
from typing import Any

from fpin_calls import Argument, Call, Calls, Definition, arguments_of_call, items_of
from fpin_doubts import Doubts
from fpin_launches import OPTIONS
from fpin_locals import is_constexpr, parameters_of
from fpin_meaning import Meaning, defaults_of, digest, line_of
from fpin_names import Module, Project, variable_of
from fpin_surroundings import stores_into, switches_in
from fpin_text import HostText
from fpin_writes import DataType, condition_of, constant_of, sole_value

Json = dict[str, Any]

_CONFIG = ["kwargs", "num_warps", "num_stages", "num_ctas", "maxnreg", "pre_hook"]
_CONFIG_DEFAULTS = {"num_warps": 4, "num_stages": 3, "num_ctas": 1}


@dataclass(eq=False)
class _Launch:
    module: Module
    node: ast.AST
    host: str
    is_indirect: bool = False
    is_moot: bool = False
    kernels: set[str] = field(default_factory=set)
    settings: dict[str, Json] = field(default_factory=dict)
    parameters: dict[ast.arg, Module] = field(default_factory=dict)
    strings: set[str] = field(default_factory=set)
    doubts: Doubts | None = None


def _as_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_as_json, value))
    if type(value) is int and abs(value) >= 1 << 63:
        raise ValueError
    return {"dtype": value} if isinstance(value, DataType) else value


def _read(launch: _Launch, module: Module, *nodes: ast.AST) -> None:
    for node in nodes:
        if launch.doubts:
            launch.doubts.read(module, node)


class _Reader:
    def __init__(self, project: Project, root: str, unseen: list[Json] | None) -> None:
        self.project = project
        self.unseen = unseen
        self.switches = switches_in(project)
        self.root = root
        self.launches: list[_Launch] = []
        self._callers: dict[ast.AST, list[tuple[Call, _Launch]]] = {}
        # The calls of kernels.
        self.direct: set[ast.AST] = set()
        self._asked: set[tuple[ast.AST, str, str]] = set()

    def name_of(self, module: Module) -> str:
        return module.source.path.removeprefix(self.root)

    def _start(self, module: Module, node: ast.AST, is_indirect: bool = False) -> _Launch:
        function = module.function_around(node)
        host = module.source.qualified_name(function) if function else ""
        launch = _Launch(module, node, f"{self.name_of(module)}:{host}", is_indirect)
        launch.doubts = Doubts(self.project)
        launch.doubts.read_place(module, node)
        reader = Meaning(self.project)
        guards = condition_of(module, node)
        meaning = reader.of_tests(module, guards)
        tests = [kind + ast.unparse(test) for kind, test in guards]
        self._keep(launch, "condition", reader, meaning, ", ".join(tests) or "none")
        self.launches.append(launch)
        return launch

    def _start_call(self, call: Call, is_indirect: bool = False) -> _Launch:
        launch = self._start(call.module, call.node, is_indirect)
        if call.is_passed and launch.doubts:
            launch.doubts.add(call.module, call.node)
        return launch

    def _keep(self, into: _Launch, name: str, reader: Meaning, meaning: str, shown: str) -> None:
        shown = shown if len(shown) < 120 else shown[:117] + "..."
        shown = shown.encode(errors="replace").decode()
        setting = {"name": name, "meaning": meaning, "shown": shown, "steps": reader.steps}
        into.settings[name] = setting
        into.parameters |= reader.parameters
        into.strings |= reader.strings

    def _add(
        self, into: _Launch, name: str, value: Argument, part: str = "", key: str = ""
    ) -> None:
        reader = Meaning(self.project)
        _read(into, *value)
        constant = constant_of(self.project, *value)
        shown = repr(constant[0]) if constant else ast.unparse(value[1])
        meaning = reader.of(*value)
        if hasattr(value[1], "lineno"):
            reader.steps.append(line_of(*value) | {"meaning": meaning})
        self._keep(into, name, reader, meaning, shown)
        if constant and part:
            try:
                text = json.dumps(_as_json(constant[0]), allow_nan=False)
            except (ValueError, TypeError):
                return
            into.settings[name] |= {"part": part, "key": key, "constant": text}

    def _add_all(
        self, into: _Launch, kernel: ast.FunctionDef, given: dict[str, Argument], named: set[str]
    ) -> None:
        """Only a keyword, which is among the `named`, can be an option as well as a parameter."""
        parameters = {each.arg: each for each in parameters_of(kernel)}
        for name, value in given.items():
            if name in parameters:
                part = "arguments" if is_constexpr(parameters[name]) else ""
                self._add(into, f"argument {name}", value, part, name)
            if name in OPTIONS and name in named:
                self._add(into, f"option {name}", value, "options", name)
            elif name not in parameters and name != "warmup":
                self._add(into, name if name == "grid" else f"argument {name}", value)

    def add_kernel(self, module: Module, kernel: ast.FunctionDef, key: str) -> None:
        first = len(self.launches)
        defaults = {name: (module, value) for name, value in defaults_of(kernel).items()}
        found = list(dict.fromkeys(Calls(self.project).of(module, kernel)))
        are_whole = [self._add_call(call, kernel, defaults) for call in found]
        calls = self.launches[first:]

        definition = self._start(module, kernel)
        self._add_surroundings(definition, kernel)
        self._add_definition(definition, kernel)
        for launch in self.launches[first + len(calls) :]:
            launch.host = key
        # A default counts by itself only if a launch that is not seen whole may take it.
        plain = _Launch(module, kernel, f"{key} defaults", is_moot=bool(found) and all(are_whole))
        self._add_all(plain, kernel, defaults, set())
        self.launches.append(plain)
        if self.unseen is not None:
            is_seen = not all(call.is_passed for call in found)
            self._add_unseen(_Launch(module, kernel, f"{key} unseen", is_moot=is_seen), self.unseen)

        own = self.launches[first:]
        strings = {text for launch in own for text in launch.strings}
        for launch in own:
            launch.kernels.add(key)
            for setting in launch.settings.values():
                setting["read_back"] = setting.get("key") in strings
        for launch in calls:
            self._pass_up(launch, key)

    def _add_call(self, call: Call, kernel: ast.FunctionDef, defaults: dict[str, Argument]) -> bool:
        """Whether all its arguments are seen."""
        launch = self._start_call(call)
        _read(launch, call.module, call.node)
        if call.is_passed:
            self._add(launch, "wrapper", (call.module, call.node))
            return False
        self.direct.add(call.node)
        names = [each.arg for each in parameters_of(kernel)]
        given = arguments_of_call(self.project, call.module, call.node, names)
        is_whole = not any(name[0] == "*" for name in given)
        home, callee = sole_value(self.project, call.module, call.node.func)
        if isinstance(callee, ast.Subscript):
            given["grid"], callee = (home, callee.slice), callee.value
        self._add(launch, "kernel", (home, callee))
        named = set(given).difference(names[: len(call.node.args)])
        self._add_all(launch, kernel, (defaults if is_whole else {}) | given, named)
        return is_whole

    def _add_unseen(self, into: _Launch, steps: list[Json]) -> None:
        reader = Meaning(self.project)
        reader.steps = [] if into.is_moot else steps
        meaning = digest(*(step["meaning"] for step in steps))
        self._keep(into, "host code that may launch it", reader, meaning, "changed")
        self.launches.append(into)

    def _add_surroundings(self, into: _Launch, kernel: ast.FunctionDef) -> None:
        """What the host does to Triton's switches and to the kernel's object."""
        home = into.module
        # Importing the kernel's file does these, so they are compiled in.
        switches = [(m, s) for m, s in self.switches if m is not home or m.function_around(s)]
        stores = stores_into(self.project, variable_of(home, kernel))
        for name, found in (("Triton's switches", switches), ("the kernel's attributes", stores)):
            reader = Meaning(self.project)
            meanings = [reader.of_statement(*each) for each in found]
            shown = "; ".join(ast.unparse(statement) for _, statement in found)
            self._keep(into, name, reader, digest(*sorted(meanings)), shown or "not set")

    def _add_definition(self, into: _Launch, kernel: ast.FunctionDef) -> None:
        module = into.module
        _read(into, module, *kernel.decorator_list)
        for each in parameters_of(kernel):
            if each.annotation and not is_constexpr(each):
                self._add(into, f"the type of {each.arg}", (module, each.annotation))
        constexprs = " ".join(sorted(p.arg for p in parameters_of(kernel) if is_constexpr(p)))
        self._keep(into, "its constexprs", Meaning(self.project), constexprs, constexprs)
        for decorator in kernel.decorator_list:
            call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
            name = module.source.resolve(call.func) or ast.unparse(call.func)
            label = "@" + name.rpartition(".")[2]
            while any(each.startswith(label) for each in into.settings):
                label += "'"
            tunes = name == "triton.autotune"
            given = arguments_of_call(self.project, module, call, ["configs", "key"] * tunes)
            if not module.source.is_jit(call.func):
                self._add(into, label, (module, call.func))
            for key, value in given.items():
                if not (tunes and key == "configs" and self._add_configs(kernel, *value)):
                    self._add(into, f"{label} {key}", value)

    def _add_configs(self, kernel: ast.FunctionDef, module: Module, node: ast.expr) -> bool:
        """False unless the list and each config's dictionary are written out."""
        module, node = sole_value(self.project, module, node)
        configs = []
        for item in node.elts if isinstance(node, ast.List | ast.Tuple) else [node]:
            home, call = sole_value(self.project, module, item)
            if not isinstance(call, ast.Call) or home.source.resolve(call.func) != "triton.Config":
                return False
            given = arguments_of_call(self.project, home, call, _CONFIG)
            items = items_of(self.project, *given.pop("kwargs")) if "kwargs" in given else None
            if items is None:
                return False
            usual = {key: (home, ast.Constant(value)) for key, value in _CONFIG_DEFAULTS.items()}
            configs.append((home, call, items | usual | given))
        for home, call, given in configs:
            self._add_all(self._start(home, call), kernel, given, set(given))
        return True

    def _pass_up(self, launch: _Launch, key: str) -> None:
        """Reads the calls of the functions on which a launch depends, and then theirs."""
        work = [launch]
        while work:
            launch = work.pop()
            wanted: list[tuple[Module, Any, str]] = [
                (module, module.scope_of(each), each.arg)
                for each, module in launch.parameters.items()
            ]
            wanted.append((launch.module, launch.module.function_around(launch.node), ""))
            for module, function, name in wanted:
                if isinstance(function, Definition) and (function, name, key) not in self._asked:
                    self._asked.add((function, name, key))
                    for call, caller in self._callers_of(module, function):
                        caller.kernels.add(key)
                        self._add_argument(caller, call, module, function, name)
                        work.append(caller)

    def _callers_of(self, module: Module, function: Definition) -> list[tuple[Call, _Launch]]:
        if function not in self._callers:
            self._callers[function] = [
                (call, self._start_call(call, is_indirect=True))
                for call in dict.fromkeys(Calls(self.project).of(module, function))
            ]
        return self._callers[function]

    def _add_argument(
        self, into: _Launch, call: Call, module: Module, function: Definition, name: str
    ) -> None:
        label = "arguments" if call.is_passed else f"argument {name}"
        if not name or label in into.settings:
            return
        if call.is_passed:
            self._add(into, label, (call.module, call.node))
            return
        names = [each.arg for each in parameters_of(function)]
        names = names[names[:1] in (["self"], ["cls"], ["ctx"]) :]
        given = arguments_of_call(self.project, call.module, call.node, names)
        _read(into, call.module, *(each for each in call.node.keywords if not each.arg))
        default = defaults_of(function).get(name)
        rest = [value for key, value in given.items() if key not in names]
        if name in given:
            self._add(into, label, given[name])
        elif rest and (name not in names or any(key[0] == "*" for key in given)):
            _read(into, call.module, *call.node.args, *call.node.keywords)
            reader = Meaning(self.project)
            meaning = str(
                [(key, reader.of(*given[key])) for key in sorted(set(given) - set(names))]
            )
            self._keep(into, label, reader, meaning, ast.unparse(call.node))
        else:
            self._add(into, label, (module, default or ast.Constant(None)))


def _doubt_of(launch: _Launch, code: list[str]) -> Json:
    if not launch.doubts or not launch.doubts.first:
        return {}
    return {"doubt": line_of(*launch.doubts.first) | {"code": code}}


def _host_code(reader: _Reader, module: Module) -> Json:
    text = HostText(module, reader.direct)
    setting = {
        "name": "host code",
        "meaning": text.meaning,
        "shown": "changed",
        "steps": text.steps,
    }
    return {"host": reader.name_of(module), "indirect": True, "settings": [setting]}


def launches_in(
    modules: dict[str, str], files: list[str], root: str, changed: list[str]
) -> list[Json]:
    """Of the kernels in the files of `modules`. A kernel goes by the key of its file there.
    The host code of the `changed` files stands for the launch of a kernel that shows none."""
    project = Project(files)
    steps = [s for each in filter(None, map(project.module, changed)) for s in HostText(each).steps]
    reader = _Reader(project, root, steps if changed else None)
    for name, path in sorted(modules.items()):
        if module := reader.project.module(path):
            for kernel in module.source.functions:
                reader.add_kernel(module, kernel, f"{name}:{module.source.qualified_name(kernel)}")
    code = {each: each.doubts.code() for each in reader.launches if each.doubts}
    met = dict.fromkeys(module for own in code.values() for module in own)
    return [_host_code(reader, module) for module in met] + [
        line_of(launch.module, launch.node)
        | _doubt_of(launch, list(map(reader.name_of, code.get(launch, ()))))
        | {"kernels": sorted(launch.kernels), "host": launch.host, "indirect": launch.is_indirect}
        | {"settings": list(launch.settings.values()), "moot": launch.is_moot}
        for launch in reader.launches
    ]
