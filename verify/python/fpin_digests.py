"""The digests under which a kernel's compiles are kept. fpin adds the request and its version."""

import functools
import hashlib
import json
import os
import sys
import uuid
from collections.abc import Iterable, Iterator
from typing import Any

import fpin_inputs
import triton
from fpin_infer import tuned_names_of
from fpin_patches import is_triton_patched, note_original
from fpin_reach import Reach, Unknown
from fpin_source import source_of
from fpin_values import Json, decode
from triton._C import libtriton
from triton.backends.nvidia import compiler as nvidia

_PREFIXES = ("TRITON_", "MLIR_", "LLVM_")
# It stands for whatever cannot be described, which stays the same for as long as this Python runs.
_THIS_RUN = uuid.uuid4().hex
_FILE_OPTIONS = ("ir_override", "extern_libs")

_installation: list[str] = []
_known: dict[tuple[int, str, bool, object], Json] = {}


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()


def _stamp_of(path: str) -> tuple[str, int, int, int] | None:
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _stamps_of(paths: Iterable[str]) -> object:
    """A `check` rests on them too, though no compile may come to read them."""
    stamps = [stamp for path in paths if (stamp := _stamp_of(path))]
    fpin_inputs.note(stamp[0] for stamp in stamps)
    return stamps


def _files_named_by(settings: Iterable[object]) -> object:
    texts = [each for each in settings if isinstance(each, str)]
    return _stamps_of(path for each in texts for path in (each, *each.split(os.pathsep)))


def _knob_groups() -> list[Any]:
    return [
        each for each in vars(triton.knobs).values() if isinstance(each, triton.knobs.base_knobs)
    ]


def _environment() -> object:
    """The variables that Triton reads, with the files that they name."""
    names = {knob.key for group in _knob_groups() for knob in group.knob_descriptors.values()}
    names |= {*libtriton.get_cache_invalidating_env_vars()}
    found = {n: v for n, v in sorted(os.environ.items()) if n in names or n.startswith(_PREFIXES)}
    return found, _files_named_by(found.values())


def _files_in(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = set(folders) - {"__pycache__", "include"}
        yield from (os.path.join(parent, name) for name in names)


def note_installation(backend: Any) -> None:
    """Triton's files, among them its ptxas and libdevice. It reads some variables only while it is
    imported, so this comes before any code of the user's."""
    folders = {os.path.dirname(each.__file__) for each in (triton, nvidia, libtriton)}
    stamps = _stamps_of(sorted({file for each in folders for file in _files_in(each)}))
    versions = sys.version, triton.__version__, backend.hash()
    _installation.append(digest_of(versions, stamps, _environment()))
    note_original()


@functools.cache
def _settings(imports: object) -> str:
    """Only an import runs code that could change them."""
    assigned = Reach()
    try:
        assigned.add([vars(group) for group in _knob_groups()])
    except Unknown:
        return _THIS_RUN
    if triton.knobs.compilation.override or is_triton_patched():
        return _THIS_RUN
    return digest_of(
        _installation, _environment(), assigned.meaning, _files_named_by(assigned.meaning)
    )


def _constants_in(argument: Any) -> Iterator[Any]:
    """Those that stand for more than their text."""
    if isinstance(argument, list):
        for item in argument:
            yield from _constants_in(item)
    elif isinstance(argument, dict) and argument.keys() & {"function", "module"}:
        yield argument
    elif isinstance(argument, dict):
        yield from _constants_in([argument.get("value"), argument.get("items")])


@functools.cache
def _file_digest(path: str) -> str:
    return hashlib.sha256(source_of(path).data).hexdigest()


def digests_of(kernel: Any, spec: Json, edits: str) -> Json:
    """Two kernels of one "meaning" are the same but for their lines. "compile" covers those too,
    and "probe" all the text of their files. `edits` tells this process's overlay from others."""
    options = spec.get("options", {})
    constants = [*_constants_in([*spec["arguments"].values(), *options.values()])]
    names_files = not options.keys().isdisjoint(_FILE_OPTIONS)
    key = id(kernel), json.dumps(constants), names_files, fpin_inputs.imports()
    if key not in _known:
        try:
            _known[key] = _digests_of(kernel, constants, names_files, bool(edits))
        # The user's objects may raise anything when they are looked at.
        except Exception:
            _known[key] = dict.fromkeys(("meaning", "compile", "probe"), _THIS_RUN + edits)
    return _known[key]


def _digests_of(kernel: Any, constants: list[Json], names_files: bool, is_edited: bool) -> Json:
    reach = Reach()
    reach.add([kernel, [decode(each, kernel.fn.__globals__) for each in constants]])
    meaning = digest_of(reach.meaning)
    settings = _THIS_RUN if names_files else _settings(fpin_inputs.imports())
    compiled = digest_of(meaning, reach.places, tuned_names_of(kernel), settings)
    # Only the original is probed.
    texts = [] if is_edited else [*map(_file_digest, sorted(reach.files))]
    return {"meaning": meaning, "compile": compiled, "probe": digest_of(compiled, texts)}
