"""Reads the specialisations that TorchInductor writes into the files that it generates."""

from typing import Any

from fpin_launches import OPTIONS
from fpin_values import Json, encode


def specialisations_in(wrapper: Any) -> list[Json]:
    """One for each config of `wrapper`, which is what a module has under a kernel's name. None if
    that is not TorchInductor's."""
    meta = getattr(wrapper, "triton_meta", None)
    if not meta:
        return []
    aligned = {
        wrapper.fn.arg_names[path[0]]
        for path, attributes in meta["configs"][0].items()
        if ["tt.divisibility", 16] in attributes
    }
    checks = wrapper.inductor_meta.get("assert_indirect_indexing", True)
    specs = []
    for config in wrapper.configs:
        constants = meta["constants"] | config.kwargs
        arguments = {
            name: {"value": encode(constants[name])}
            if name in constants
            else meta["signature"][name] + ":16" * (name in aligned)
            for name in wrapper.fn.arg_names
        }
        options = {key: meta[key] for key in OPTIONS if key in meta}
        options |= {"num_warps": config.num_warps, "num_stages": config.num_stages}
        options |= {"debug": checks, "sanitize_overflow": False}
        optional = len(wrapper.configs) > 1
        specs.append({"arguments": arguments, "options": options, "optional": optional})
    return specs
