"""Makes up specialisations for a kernel that was neither recorded nor given a signature."""

import ast
import re
from typing import Any

import triton.language as tl
from fpin_launches import OPTIONS, arguments_of, launches_of, options_of
from fpin_roles import Roles
from fpin_source import Source, source_of
from fpin_values import Json, encode, file_of
from triton.runtime.jit import JITFunction

DATA_TYPES = ("fp32", "bf16", "fp16")
_TORCH_TYPES = {"float32": "fp32", "int32": "i32", "int64": "i64", "long": "i64", "bool": "u1"}
_MAX_VARIANTS = 3
_DATA_TYPE = object()


def _written(function: Any) -> tuple[Source, ast.FunctionDef] | None:
    source = source_of(file_of(function))
    found = source.function_at(function.fn.__code__.co_firstlineno)
    return (source, found) if found else None


def configs_of(kernel: Any) -> list[Json]:
    """The constants and options of each config of the kernel's autotuner."""
    configs = []
    wrapper = kernel.fn.__globals__.get(kernel.fn.__name__)
    while wrapper is not kernel and hasattr(wrapper, "fn"):
        configs += [config.all_kwargs() for config in getattr(wrapper, "configs", [])]
        wrapper = wrapper.fn
    return configs


def tuned_names_of(kernel: Any) -> list[str]:
    return [*dict.fromkeys(name for config in configs_of(kernel) for name in config)]


class _Inference:
    def __init__(self, kernel: Any, source: Source, function: ast.FunctionDef) -> None:
        self.scope = kernel.fn.__globals__
        self.given = arguments_of(source, function)
        self.options = self._options(options_of(source, function), launches_of(source, function))
        self.roles = Roles(source, function, self._callee)
        extents = sum("extent" in self.roles.of[name] for name in kernel.arg_names)
        self.is_flat = extents == 1 and not re.search(r"\[(:, )?None", ast.unparse(function))
        self.configs = configs_of(kernel)

    def _options(self, counts: dict[str, int], launches: list[ast.Call]) -> Json:
        """Any launch's shape will do, but a switch counts only if all of them agree."""
        options = {}
        for name, count in counts.items():
            values = self.known(name)
            is_agreed = count == len(launches) and len(values) == len(self.given[name])
            if values and (name.startswith("num_") or (is_agreed and len(set(values)) == 1)):
                options[name] = values[-1]
        return options

    def _evaluate(self, node: ast.expr) -> list[Any]:
        """The value of a literal or of a module's constant. Nothing is called."""
        if any(isinstance(each, ast.Call) for each in ast.walk(node)):
            return []
        try:
            value = eval(ast.unparse(node), self.scope)
            encode(value)
        except Exception:
            return []
        return [value.value if isinstance(value, tl.constexpr) else value]

    def _callee(self, node: ast.expr) -> tuple[Source, ast.FunctionDef] | None:
        found = [value for value in self._evaluate(node) if isinstance(value, JITFunction)]
        return _written(found[0]) if found and "triton.language" not in found[0].module else None

    def known(self, name: str) -> list[Any]:
        return [value for node in self.given[name] for value in self._evaluate(node)]

    def constants(self, parameter: Any) -> list[Any]:
        name, roles = parameter.name, self.roles.of[parameter.name]
        known = self.known(name) + ([parameter.default] if parameter.has_default else [])
        tested = [value for node in self.roles.compared[name] for value in self._evaluate(node)]
        if "dtype" in roles:
            return [_DATA_TYPE]
        if "unrolled" in roles and not known:
            return [4]
        if "extent" in roles:
            sizes = [v for v in known if type(v) is int and v > 0 and not v & (v - 1)]
            return sizes[:1] or [1024 if self.is_flat else 32]
        if "flag" in roles and all(isinstance(value, bool) for value in known):
            return [True, False]
        numbers = [value for value in known if value is not None]
        if tested:
            return list(dict.fromkeys(tested + numbers + [None] * (len(tested + numbers) == 1)))
        if numbers or self._is_float(name):
            return numbers[-1:] or [0.3]
        return [64 if "integer" in roles else 0.3]

    def _is_float(self, name: str) -> bool:
        return any(ast.unparse(node).startswith("float(") for node in self.given[name])

    def runtime_type(self, parameter: Any, data: str) -> str:
        name, roles = parameter.name, self.roles.of[parameter.name]
        texts = [ast.unparse(node) for node in self.given[name]]
        if parameter.annotation_type:
            return str(parameter.annotation_type)
        if roles & {"pointer", "indices"}:
            for text in texts:
                match = re.search(r"(?:dtype=|\.to\()torch\.(\w+)", text)
                if match and match[1] in _TORCH_TYPES:
                    return f"*{_TORCH_TYPES[match[1]]}:16"
            return "*i64:16" if "indices" in roles else f"*{data}:16"
        counts = any(re.search(r"\.(stride|size|numel)\(|\.shape\b|^int\(", t) for t in texts)
        return "i32:16" if "integer" in roles or counts else "fp32"


def infer(kernel: Any, every_config: bool) -> list[Json]:
    """For each data type, enough variants to give each flag and mode each of its values.
    With `every_config`, a tuned kernel gets all its configs, in the first variant and type."""
    written = _written(kernel)
    if not written:
        return []
    inference = _Inference(kernel, *written)
    configs = inference.configs[:1] + inference.configs[1:][-1:] or [{}]
    choices = {
        parameter.name: inference.constants(parameter)
        for parameter in kernel.params
        if parameter.is_constexpr and parameter.name not in configs[0] | inference.options
    }
    count = min(max(map(len, [configs, *choices.values()])), _MAX_VARIANTS)
    specs = []
    wanted = [(data, n, configs[n % len(configs)]) for data in DATA_TYPES for n in range(count)]
    if every_config and len(inference.configs) > 1:
        wanted = [(DATA_TYPES[0], 0, config) for config in inference.configs]
    for data, variant, config in wanted:
        settings = inference.options | config
        arguments: Json = {}
        for parameter in kernel.params:
            values = choices.get(parameter.name)
            if values or parameter.name in settings:
                value = values[variant % len(values)] if values else settings[parameter.name]
                value = tl.dtype(data) if value is _DATA_TYPE else value
                arguments[parameter.name] = {"value": encode(value)}
            else:
                arguments[parameter.name] = inference.runtime_type(parameter, data)
        options = {
            key: value
            for key, value in settings.items()
            if (key in OPTIONS or key not in arguments) and value is not None
        }
        spec = {"arguments": arguments, "options": options}
        if spec not in specs:
            specs.append(spec)
    return specs
