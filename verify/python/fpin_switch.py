"""Turns Triton's fusion on and off. Releases differ in what they obey, so each answer comes from
compiling `a * b + c` and looking."""

import os
import re
from typing import Any

import triton
import triton.language as tl
from triton.compiler import ASTSource

OPTION = "enable_fp_fusion"
# What may overrule the option, and the value under which it does not.
_GATES = {"TRITON_FORCE_DISABLE_FP_FUSION": "0", "TRITON_ALLOW_FP_FUSION": "1"}


@triton.jit
def _known_sum(x):  # type: ignore[no-untyped-def]
    tl.store(x, tl.load(x) * tl.load(x + 1) + tl.load(x + 2))


def fuses(target: Any, options: dict[str, Any]) -> bool:
    own = {OPTION: options[OPTION]} if OPTION in options else {}
    # Triton's cache need not know of the gates, but it does know a constant's name.
    gates = "".join(f"{name}={os.environ.get(name)}" for name in _GATES)
    source = ASTSource(_known_sum, {"x": "*fp32"})
    digest = source.hash()
    source.hash = lambda: digest + gates
    compiled = triton.compile(source, target, own)
    is_left_to_ptxas = "--fmad=false" not in compiled.metadata.fpin_ptxas
    return bool(re.search(r"\bfma\." + r"|\badd\.f32" * is_left_to_ptxas, compiled.asm["ptx"]))


def switch(target: Any, options: dict[str, Any], fusion: bool) -> None:
    """Changes `options` and the environment. Raises LookupError if Triton does not obey."""
    options[OPTION] = fusion
    os.environ |= _GATES
    if fuses(target, options) != fusion:
        raise LookupError(
            f"Triton {triton.__version__} {'does not fuse' if fusion else 'fuses'} `a * b + c` "
            f"with {OPTION}={fusion}, and fpin knows no other switch"
        )


def closed_gate(target: Any) -> str:
    """What the environment must have for the option to turn fusion on; empty if nothing."""
    if fuses(target, {OPTION: True}):
        return ""
    before = dict(os.environ)
    for name, value in _GATES.items():
        os.environ[name] = value
        opens = fuses(target, {OPTION: True})
        os.environ.clear()
        os.environ |= before
        if opens:
            return f"{name}={value}"
    return " ".join(f"{name}={value}" for name, value in _GATES.items())
