"""Answers one request for a compile or a probe."""

import os
import tempfile
from typing import Any

import fpin_cache
import fpin_driver
from fpin_compile import compile_kernel, options_for
from fpin_patterns import parse_pattern
from fpin_probe import Probe
from fpin_values import Json


def build(kernel: Any, request: Json) -> Json:
    """Changes this process for good, so it is for a fork to call."""
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        spec = request["spec"]
        target = fpin_driver.install(request["architecture"]).target
        options, switch = options_for(spec, target, request.get("fusion"))
        if libdevice := request.get("libdevice"):
            options["extern_libs"] = {"libdevice": libdevice}
        probe = Probe() if request.get("probe") else None
        if precision := request.get("dot_default"):
            os.environ["TRITON_F32_DEFAULT"] = precision
        # Triton's cache cannot tell a probe from the real thing, nor some kernels from others.
        fpin_cache.confine(tempfile.gettempdir())
        wanted = request.get("patterns", [])
        patterns = [parse_pattern(*each) if isinstance(each, list) else None for each in wanted]
        result = compile_kernel(kernel, spec, target, options) | switch
    if not probe:
        return result
    matches = probe.block_pointers() if "block-pointers" in wanted else probe.matches(patterns)
    # The helpers for an upgrade make blocks, which in Gluon would need a layout.
    sites = probe.sites(kernel, spec, "" if kernel.is_gluon() else request.get("new_release", ""))
    found = {"sites": sites, "matches": matches}
    return result | found | {"dot_default": os.environ.get("TRITON_F32_DEFAULT", "")}
