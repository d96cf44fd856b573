"""Imports a file and compiles its kernels with Triton alone, as a yardstick for fpin.

    triton_compile.py FILE ARCH [KERNEL=SIGNATURE]...

It prints the CPU seconds of the import and of the compiles, ptxas included.
"""

import ast
import importlib
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget


def seconds() -> float:
    return sum(os.times()[:4])


def load(file: Path) -> Any:
    root = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    sys.path.insert(0, str(root))
    return importlib.import_module(".".join(file.relative_to(root).with_suffix("").parts))


def compile_kernel(kernel: Any, signature: str, target: Any) -> None:
    while not isinstance(kernel, triton.JITFunction):
        kernel = kernel.fn
    items = signature.split(",")
    types, constants, attributes = {}, {}, {}
    for at, (name, item) in enumerate(zip(kernel.arg_names, items, strict=False)):
        try:
            constants[name], types[name] = ast.literal_eval(item), "constexpr"
        except (SyntaxError, ValueError):
            types[name] = item.removesuffix(":16")
            attributes[at,] = [["tt.divisibility", 16]] if item.endswith(":16") else []
    pairs = (item.split("=") for item in items[len(types) :])
    options = {key: ast.literal_eval(value) for key, value in pairs}
    source = triton.compiler.ASTSource(kernel, types, constants, attributes)
    triton.compile(source, target, options)


def main() -> None:
    file, arch, *builds = sys.argv[1:]
    module = load(Path(file).resolve())
    imported = seconds()
    # Triton hashes its own library once, which is no part of a compile.
    triton.runtime.cache.triton_key()
    start = seconds()
    target = GPUTarget("cuda", int(arch.removeprefix("sm_")), 32)
    with tempfile.TemporaryDirectory() as triton.knobs.cache.dir:
        for name, _, signature in (each.partition("=") for each in builds):
            compile_kernel(getattr(module, name), signature, target)
    print(imported, seconds() - start)


if __name__ == "__main__":
    main()
