"""Answers fpin's requests inside the user's Python: one JSON object in, one out, on each line."""

import functools
import hashlib
import json
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Callable
from typing import Any

import fpin_imports
import fpin_inputs
from fpin_forks import Fork, Json, answer, death, in_a_fork, serve

OLDEST_TRITON = (3, 6)
# A value of the host may come through a long chain of assignments.
HOST_DEPTH = 5000
HOME = os.path.dirname(__file__)
EDITED_FORKS = 8
limits = {"seconds": 0}
# The one that was used last is last.
_edited: dict[tuple[str, object, int], Fork] = {}


def ping(request: Json) -> Json:
    import fpin_revision

    if request["revised"]:
        fpin_revision.install(request["revised"])
    return {}


def hello(request: Json) -> Json:
    try:
        import triton
    except ImportError as error:
        why = f"{sys.executable} cannot import Triton ({error}); --python names another Python"
        return {"error": why, "error_kind": "missing-tool"}
    from fpin_releases import number_of

    if number_of(triton.__version__) < OLDEST_TRITON:
        why = f"{sys.executable} has Triton {triton.__version__}, and fpin needs 3.6"
        return {"error": why, "error_kind": "missing-tool"}
    import fpin_cache
    import fpin_digests
    import fpin_driver
    import fpin_modules
    import fpin_record

    ping(request)
    # Triton leaves files behind where its ptxas is not run, and the user's modules may too.
    tempfile.tempdir = os.environ["TMPDIR"] = HOME
    fpin_cache.confine(f"{HOME}/cache")
    limits["seconds"] = request["seconds"]
    backend = triton.compiler.make_backend(fpin_driver.install(request["architecture"]).target)
    fpin_digests.note_installation(backend)
    fpin_modules.watch_definitions()
    fpin_record.install(fpin_record.ImportRecorder())
    fpin_imports.after("torch", lambda: __import__("fpin_torch").pretend(request["architecture"]))
    nvdisasm = triton.knobs.nvidia.nvdisasm.path
    about = {"python": sys.executable, "triton": triton.__version__, "nvdisasm": nvdisasm}
    about["libdevice"] = dict(backend.parse_options({}).extern_libs)["libdevice"]
    return about | limits | {"revised": [] if request["is_present"] else list(request["revised"])}


def candidates(request: Json) -> Json:
    """Needs no Triton, and does not import the file."""
    from fpin_sites import candidates_in
    from fpin_source import source_of

    return {"sites": candidates_in(source_of(request["file"]))}


def launches(request: Json) -> Json:
    """Needs no Triton, and imports none of the files."""
    from fpin_host import launches_in

    sys.setrecursionlimit(HOST_DEPTH)
    parts = (request[key] for key in ("modules", "files", "root", "changed"))
    return {"launches": launches_in(*parts)}


def outline(request: Json) -> Json:
    from fpin_surroundings import outline_of

    sys.setrecursionlimit(HOST_DEPTH)
    return {"digest": outline_of(request["files"])}


def scan(request: Json) -> Json:
    import fpin_scan
    from fpin_source import source_of

    return fpin_scan.scan(source_of(request["file"]))


_rehearsals: dict[str, Json] = {}


def rehearse(request: Json) -> Json:
    import fpin_modules
    import fpin_rehearsal

    path = request["file"]
    if path not in _rehearsals:
        fpin_modules.load(path)
        _rehearsals[path] = in_a_fork(
            lambda: {"launches": fpin_rehearsal.rehearse(path)}, limits["seconds"]
        )
    return {**_rehearsals[path]}


def specialise(request: Json) -> Json:
    import fpin_modules
    from fpin_infer import infer
    from fpin_values import parse_argument

    # A tensor descriptor's type has commas in brackets.
    items = [item.strip() for item in re.split(r",(?![^[]*\])", request.get("signature", ""))]
    options = {
        key: json.loads(value.lower())
        for key, _, value in (i.partition("=") for i in items)
        if value
    }
    kernel = fpin_modules.kernel_named(request["file"], request["kernel"], options)
    if "signature" not in request:
        return {"specs": infer(kernel, request["every_config"])}
    arguments = [parse_argument(item) for item in items if "=" not in item]
    if len(arguments) != len(kernel.arg_names):
        raise LookupError(
            f"--signature gives {len(arguments)} of its {len(kernel.arg_names)} parameters: "
            + ", ".join(kernel.arg_names)
        )
    named = dict(zip(kernel.arg_names, arguments, strict=True))
    return {"specs": [{"arguments": named, "options": options}]}


def kernel_of(request: Json) -> Any:
    import fpin_modules

    options = request["spec"].get("options", {})
    return fpin_modules.kernel_named(request["file"], request["kernel"], options)


def in_edited_fork(request: Json) -> Json:
    """Laying edits over a file takes time in its length, so all its kernels share that fork."""
    import fpin_builds  # noqa: F401
    import fpin_modules

    kernel_of(request)
    overlay = request.pop("overlay")
    edits = hashlib.sha256(repr(sorted(overlay.items())).encode()).hexdigest() if overlay else ""
    # A fork knows only what was imported before it.
    key = edits, fpin_inputs.imports(), len(fpin_modules.functions)
    fork = _edited.pop(key, None) or Fork(_under(overlay, edits))
    if (result := fork.ask(request)) is None:
        return death(fork.close(), limits["seconds"])
    _edited[key] = fork
    if len(_edited) > EDITED_FORKS:
        _edited.pop(next(iter(_edited))).close()
    return result


def _under(overlay: dict[str, str], edits: str) -> Callable[[Json], Json]:
    import fpin_modules
    from fpin_builds import build
    from fpin_digests import digests_of

    def apply() -> Json:
        fpin_modules.apply_overlay(overlay)
        return {}

    applied = functools.cache(lambda: answer(apply))

    def handle(request: Json) -> Json:
        if "error" in applied():
            return applied()
        kernel = kernel_of(request)
        # A compile has its own, for another Python may have imported other files.
        found = {"digests": digests_of(kernel, request["spec"], edits)}
        if request["do"] == "compile":
            found |= in_a_fork(lambda: build(kernel, request), limits["seconds"])
            if "error" in found and not found.get("error_kind"):
                found["rejected"] = found.pop("error")
        return found | {"read": applied().pop("read", []) + found.get("read", [])}

    return handle


def goodbye(request: Json) -> Json:
    """The time of a process counts as fpin's only if it is waited for."""
    while _edited:
        _edited.popitem()[1].close()
    return {}


HANDLERS: dict[str, Callable[[Json], Json]] = {
    "ping": ping,
    "hello": hello,
    "candidates": candidates,
    "launches": launches,
    "outline": outline,
    "scan": scan,
    "rehearse": rehearse,
    "specialise": specialise,
    "compile": in_edited_fork,
    "digests": in_edited_fork,
    "goodbye": goodbye,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.environ |= {"TRITON_INTERPRET": "0", "TRITON_DISABLE_LINE_INFO": "0"}
    # What the user's modules print, or read, must stay out of the conversation.
    streams = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    fpin_inputs.watch()
    serve(lambda request: HANDLERS[request["do"]](request), *streams)
