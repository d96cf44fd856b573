"""Answers fpin's requests inside the user's Python: one JSON object in, one out, on each line."""

import hashlib
import json
import os
import re
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable
from typing import Any, TextIO

import fpin_imports
import fpin_inputs

Json = dict[str, Any]

OLDEST_TRITON = (3, 6)
# A value of the host may come through a long chain of assignments.
HOST_DEPTH = 5000
CACHE = os.path.join(os.path.dirname(__file__), "cache")
limits = {"seconds": 0}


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
    import fpin_driver
    import fpin_modules
    import fpin_record

    ping(request)
    # Triton leaves files behind where its ptxas is not run.
    tempfile.tempdir = os.path.dirname(__file__)
    fpin_cache.confine(CACHE)
    limits["seconds"] = request["seconds"]
    # These hash all of Triton and run ptxas, once here in place of once in each fork.
    triton.runtime.cache.triton_key()
    backend = triton.compiler.make_backend(fpin_driver.install(request["architecture"]).target)
    backend.hash()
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
        _rehearsals[path] = in_a_fork(lambda: {"launches": fpin_rehearsal.rehearse(path)})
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


def compile_spec(request: Json) -> Json:
    import fpin_cache
    import fpin_driver
    import fpin_modules
    from fpin_compile import compile_kernel, options_for
    from fpin_patterns import parse_pattern
    from fpin_probe import Probe

    kernel = kernel_of(request)

    def work() -> Json:
        spec = request["spec"]
        fpin_modules.apply_overlay(request.get("overlay", {}))
        target = fpin_driver.install(request["architecture"]).target
        options, switch = options_for(spec, target, request.get("fusion"))
        if libdevice := request.get("libdevice"):
            options["extern_libs"] = {"libdevice": libdevice}
        probe = Probe() if request.get("probe") else None
        if precision := request.get("dot_default"):
            os.environ["TRITON_F32_DEFAULT"] = precision
        # Triton's cache may know none of these from the real thing.
        fpin_cache.confine(f"{CACHE}-{bool(probe)}-{precision}-{switch['fuses']}")
        wanted = request.get("patterns", [])
        patterns = [parse_pattern(*each) if isinstance(each, list) else None for each in wanted]
        result = compile_kernel(kernel, spec, target, options) | switch
        if not probe:
            return result
        matches = probe.block_pointers() if "block-pointers" in wanted else probe.matches(patterns)
        # The helpers for an upgrade make blocks, which in Gluon would need a layout.
        sites = probe.sites(
            kernel, spec, "" if kernel.is_gluon() else request.get("new_release", "")
        )
        found = {"sites": sites, "matches": matches}
        return result | found | {"dot_default": os.environ.get("TRITON_F32_DEFAULT", "")}

    return in_a_fork(work)


_digests: dict[str, Json] = {}


def digest(request: Json) -> Json:
    """Triton's own hash of a kernel and of all that it reaches, but for the line numbers."""
    import fpin_modules

    kernel = kernel_of(request)
    # A function that is passed as an argument is beyond that hash.
    key = hashlib.sha256(repr(sorted(request["overlay"].items())).encode()).hexdigest()
    if "function" in json.dumps(request["spec"]):
        return {"digest": key}

    def work() -> Json:
        fpin_modules.apply_overlay(request["overlay"])
        for function in fpin_modules.functions:
            function.starting_line_number = 0
        return {"digest": kernel.cache_key}

    key += f"{request['file']}:{request['kernel']}"
    if key not in _digests:
        _digests[key] = in_a_fork(work)
    return {**_digests[key]}


def in_a_fork(work: Callable[[], Json]) -> Json:
    """An overlay leaves no trace that way, and a compiler that crashes costs only one answer."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        signal.alarm(limits["seconds"])
        with os.fdopen(writing, "w") as pipe:
            json.dump(answer(work) | {"read": fpin_inputs.news()}, pipe)
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        text = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status != 0:
        late = status == -signal.SIGALRM
        ending = f"did not finish within {limits['seconds']} s" if late else f"crashed ({status})"
        return {"error": f"Triton {ending}", "error_kind": "mishap"}
    result: Json = json.loads(text)
    return result


def answer(work: Callable[[], Json]) -> Json:
    try:
        return work()
    except (RecursionError, MemoryError):
        return {"error": "it nests too deeply for Python"}
    except SyntaxError as error:
        where = f" at line {error.lineno}" if error.lineno else ""
        return {"error": f"syntax error{where}: {error.msg}"}
    except (ImportError, LookupError) as error:
        return {"error": repr(error) if isinstance(error, KeyError) else str(error)}
    except Exception as error:
        # Triton wraps a cause once for each call on the way to it, and quotes the source above it.
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        message = getattr(cause, "error_message", None) or f"{type(cause).__name__}: {cause}"
        quoted = str(error).partition("\n^")[0].splitlines()
        line = next((a for a, b in zip(quoted, quoted[1:], strict=False) if b.strip() == "^"), "")
        return {
            "error": " ".join(message.split()) + (f" (in `{line.strip()}`)" if line else ""),
            "error_kind": "mishap" if isinstance(cause, OSError) else None,
        }


def serve(requests: TextIO, answers: TextIO) -> None:
    handlers: dict[str, Callable[[Json], Json]] = {
        "ping": ping,
        "hello": hello,
        "candidates": candidates,
        "launches": launches,
        "outline": outline,
        "scan": scan,
        "rehearse": rehearse,
        "specialise": specialise,
        "compile": compile_spec,
        "digest": digest,
    }
    for line in requests:
        request = json.loads(line)
        handler = handlers[request["do"]]
        result = answer(lambda: handler(request))  # noqa: B023
        result["read"] = result.get("read", []) + fpin_inputs.news()
        print(json.dumps(result), file=answers, flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.environ |= {"TRITON_INTERPRET": "0", "TRITON_DISABLE_LINE_INFO": "0"}
    # What the user's modules print, or read, must stay out of the conversation.
    streams = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    fpin_inputs.watch()
    serve(*streams)
