"""Compiles one specialisation to PTX with the user's Triton. fpin runs ptxas itself."""

import os
import subprocess
from types import SimpleNamespace
from typing import Any

import fpin_lines
import fpin_switch
import triton
from fpin_infer import tuned_names_of
from fpin_nested import CAPTURED
from fpin_releases import layouts_in
from fpin_values import Json, decode, element_type, file_of, spell
from triton.backends.nvidia import compiler as nvidia
from triton.compiler import ASTSource
from triton.runtime.jit import JITCallable


class _Captured(Exception):
    pass


def _note_ptxas() -> None:
    """Makes the last stage leave its command in the metadata, in place of running it."""
    make_cubin = nvidia.CUDABackend.make_cubin

    def capture(command: list[str], **_: Any) -> None:
        raise _Captured(command)

    def noted(self: Any, ptx: str, metadata: Json, *rest: Any) -> bytes:
        nvidia.subprocess = SimpleNamespace(**vars(subprocess) | {"run": capture})
        try:
            make_cubin(self, ptx, metadata, *rest)
        except _Captured as captured:
            command = captured.args[0]
            output = command.index("-o")
            metadata["fpin_ptxas"] = [
                word for word in command[:output] if word != "-v" and not word.endswith(".ptx")
            ]
        finally:
            nvidia.subprocess = subprocess
        return b"none"

    nvidia.CUDABackend.make_cubin = noted


def _source_of(kernel: Any, arguments: Json) -> Any:
    constants: dict[tuple[int, ...], Any] = {}
    attributes: dict[tuple[int, ...], Any] = {}

    def type_of(argument: Any, path: tuple[int, ...]) -> Any:
        if isinstance(argument, str):
            if argument.endswith(":16"):
                attributes[path] = [["tt.divisibility", 16]]
            return argument.removesuffix(":16")
        if "items" in argument:
            return tuple(type_of(item, (*path, at)) for at, item in enumerate(argument["items"]))
        constants[path] = decode(argument["value"], kernel.fn.__globals__)
        return "constexpr"

    if set(arguments) != set(kernel.arg_names):
        raise LookupError("its parameters have changed; delete its lines from the recording")
    signature = {name: type_of(arguments[name], (at,)) for at, name in enumerate(kernel.arg_names)}
    if kernel.is_gluon():
        from triton.experimental.gluon._runtime import GluonASTSource

        return GluonASTSource(kernel, signature, constants, attributes)
    return ASTSource(kernel, signature, constants, attributes)


def options_for(spec: Json, target: Any, fusion: bool | None) -> tuple[Json, Json]:
    """Those of a compile, and what Triton makes of the switch. With `fusion` unset, the
    specialisation's options and the environment decide. Changes this process for good."""
    _note_ptxas()
    fpin_lines.install()
    given = {k: v for k, v in spec.get("options", {}).items() if not k.startswith(CAPTURED)}
    options = {key: decode(value, {}) for key, value in given.items()}
    if fusion is not None:
        fpin_switch.switch(target, options, fusion)
        return options, {"fuses": fusion}
    return options, {
        "fuses": fpin_switch.fuses(target, options),
        "option": options.get(fpin_switch.OPTION),
        "gate": fpin_switch.closed_gate(target),
    }


def compile_kernel(kernel: Any, spec: Json, target: Any, options: Json) -> Json:
    """Changes this process for good, so it is for a fork to call, after `options_for`."""
    functions = [kernel]
    parse = JITCallable.parse

    def watched(self: Any) -> Any:
        functions.append(self)
        return parse(self)

    JITCallable.parse = watched
    if spec.get("of_both_versions"):
        known = {name: each for name, each in spec["arguments"].items() if name in kernel.arg_names}
        spec = spec | {"arguments": known}
    compiled = triton.compile(_source_of(kernel, spec["arguments"]), target, options)
    library = os.path.realpath(os.path.dirname(triton.__file__)) + os.sep
    own = [function for function in functions if not file_of(function).startswith(library)]
    metadata = compiled.metadata
    arguments = {name: spec["arguments"][name] for name in kernel.arg_names}
    constants = [each.get("value") for each in arguments.values() if isinstance(each, dict)]
    signature = [*map(spell, arguments.values())]
    signature += [
        f"{key}={value}"
        for key, value in sorted(spec.get("options", {}).items())
        if not isinstance(value, dict) or key in options
    ]
    parameters = [each for name in arguments for each in _parameters(name, arguments[name])]
    launchable = (
        metadata.num_ctas == 1
        and not metadata.global_scratch_size
        and all(parameter["size"] for parameter in parameters)
    )
    return {
        "ptx": compiled.asm["ptx"],
        "layouts": layouts_in(compiled.asm["ttgir"]),
        "ptxas": metadata.fpin_ptxas,
        "shared_bytes": metadata.shared,
        "block_size": max([1, *(v for v in constants if type(v) is int and 0 < v <= 1 << 16)]),
        "files": sorted({file_of(function) for function in own}),
        "functions": sorted({f"{file_of(f)}:{f.fn.__code__.co_firstlineno}" for f in own}),
        "signature": ",".join(signature),
        "parameters": parameters if launchable else [],
    } | _tuning_of(kernel, arguments, options)


def _tuning_of(kernel: Any, arguments: Json, options: Json) -> Json:
    """What the kernel's autotuner chooses, and the rest of the signature."""
    tuned = tuned_names_of(kernel)
    given = options | {name: spell(each) for name, each in arguments.items()}
    return {
        "config": ", ".join(f"{name}={given[name]}" for name in tuned if name in given),
        "untuned": ",".join(spell(each) for name, each in arguments.items() if name not in tuned),
    }


def _parameters(name: str, argument: Any) -> list[Json]:
    if not isinstance(argument, str):
        return [each for item in argument.get("items", []) for each in _parameters(name, item)]
    kind, pointer = element_type(argument), argument.startswith("*")
    size = 1 if kind == "bool" else int("0" + "".join(filter(str.isdigit, kind))) // 8
    about = {"name": name, "type": kind, "pointer": pointer, "size": 8 if pointer else size}
    return [about | {"multiple": 16 if argument.endswith(":16") else 1}]
