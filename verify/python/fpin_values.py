"""Specialisations as JSON, and back. docs/triton.md gives the format."""

import math
import os
import sys
import types
from importlib import import_module
from typing import Any

import fpin_nested
import triton.language as tl
from triton.runtime.jit import JITFunction

Json = dict[str, Any]


def encode(value: Any) -> Any:
    """Raises TypeError for a constant that no file can hold."""
    if isinstance(value, tl.constexpr):
        return encode(value.value)
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, tl.dtype):
        return {"dtype": value.name}
    if isinstance(value, JITFunction):
        captured = {name: encode(each) for name, each in fpin_nested.captured_by(value).items()}
        named = {"function": f"{value.fn.__module__}:{value.fn.__qualname__}"}
        return named | ({"captured": captured} if captured else {})
    if isinstance(value, types.ModuleType):
        return {"module": value.__name__}
    if type(value) in (tuple, list):
        return [encode(item) for item in value]
    raise TypeError(f"fpin cannot record a constant of type {type(value).__name__}")


def decode(value: Any, home: dict[str, Any]) -> Any:
    """`home` is the kernel's module, which may have had another name when it was recorded."""
    if isinstance(value, list):
        return tuple(decode(item, home) for item in value)
    if not isinstance(value, dict):
        return value
    if "function" in value:
        module, _, name = value["function"].partition(":")
        if module != "__main__" and name.partition(".")[0] not in home:
            __import__(module)
            home = vars(sys.modules[module])
        if "<locals>" not in name:
            return home[name]
        return nested_function(home, name, value.get("captured", {}))
    if "module" in value:
        return import_module(value["module"])
    return float(value["float"]) if "float" in value else tl.dtype(value["dtype"])


def nested_function(home: dict[str, Any], name: str, captured: Json) -> Any:
    values = {key: decode(each, home) for key, each in captured.items()}
    for key, each in values.items():
        # Triton reads no other kind of variable from outside a function.
        if not isinstance(each, JITFunction | types.ModuleType):
            values[key] = tl.constexpr(each)
    return fpin_nested.make(home, os.path.realpath(home["__file__"]), name, values)


def argument_of(kind: Any, key: Any) -> Any:
    """One argument, from the pair that Triton's binder makes of it."""
    if isinstance(kind, tuple):
        return {"items": [argument_of(*pair) for pair in zip(kind, key, strict=True)]}
    if kind == "constexpr":
        return {"value": encode(key)}
    return f"{kind}:16" if key == "D" else kind


def parse_argument(text: str) -> Any:
    """One item of --signature: a type such as *fp32:16, or a constant."""
    if text.startswith("tl."):
        return {"value": encode(getattr(tl, text[3:]))}
    for constant in (True, False, None):
        if text == str(constant):
            return {"value": constant}
    for number in (int, float):
        try:
            return {"value": encode(number(text))}
        except ValueError:
            pass
    return {"value": text[1:-1]} if text[:1] in ("'", '"') else text


def spell(argument: Any) -> str:
    if isinstance(argument, str):
        return argument
    if "items" in argument:
        return f"({','.join(map(spell, argument['items']))})"
    value = argument["value"]
    if isinstance(value, dict) and "dtype" in value:
        return f"tl.{tl.dtype(value['dtype']).codegen_name()}"
    return str(next(iter(value.values()))) if isinstance(value, dict) else repr(value)


def element_type(kind: str) -> str:
    """A bundle's name for the type of a number, or of what a pointer points to."""
    name = kind.removesuffix(":16").lstrip("*k")
    if name in ("i1", "u1"):
        return "bool"
    if name.startswith("fp8"):
        return "i8"
    return "" if "<" in name else name.replace("fp", "f").replace("u", "i")


def file_of(function: Any) -> str:
    return os.path.realpath(str(function.fn.__code__.co_filename))
