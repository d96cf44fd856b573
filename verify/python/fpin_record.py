"""Takes down what the user's code launches. With a GPU, it changes no result."""

import json
import os
import re
import sys
import threading
import traceback
from collections import Counter, defaultdict
from typing import Any

import fpin_cache
import fpin_driver
import fpin_opened
import triton
from fpin_capture import Launch
from fpin_launches import OPTIONS
from fpin_nested import CAPTURED, captured_by
from fpin_values import Json, argument_of, encode, file_of
from triton.runtime import driver
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction

LAUNCHES_KEPT = 2
# Of so many launches of a specialisation, those at other sizes or lines are outlined.
LAUNCHES_READ = 8
# Triton's own additions to the options of each launch.
_NO_OPTIONS = ("instrumentation_mode", "extern_libs")
_OWN_FOLDERS = (os.path.dirname(__file__), os.path.dirname(triton.__file__), "<")


class Recorder(threading.local):
    def __init__(self, folder: str, mode: str) -> None:
        self.folder = folder
        self.mode = mode
        self.counts: Counter[str] = Counter()
        self.outlined: set[str] = set()
        self.is_listing = False
        self.is_tuning = False

    def write(self, entry: Json) -> None:
        # One call to write, so that the lines of several processes stay whole.
        log = os.open(f"{self.folder}/log", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        os.write(log, f"{json.dumps(entry)}\n".encode())
        os.close(log)

    def note(self, kernel: Any, arguments: Any, keywords: Json, grid: Any) -> None:
        entry: Json = {"file": file_of(kernel), "kernel": kernel.fn.__qualname__}
        try:
            binder = kernel.device_caches[driver.active.get_current_device()][-1]
            bound, pairs, options = binder(*arguments, **keywords)
            # The binder keeps an option from the others if it also names a parameter.
            options |= {key: value for key, value in keywords.items() if key in OPTIONS}
            entry["arguments"] = {n: argument_of(*p) for n, p in zip(bound, pairs, strict=True)}
            entry["options"] = {k: encode(v) for k, v in options.items() if k not in _NO_OPTIONS}
            entry["options"] |= {CAPTURED + k: encode(v) for k, v in captured_by(kernel).items()}
            if kernel.debug:
                entry["options"].setdefault("debug", True)
        except TypeError as error:
            entry = {"file": entry["file"], "kernel": entry["kernel"], "problem": str(error)}
        entry["optional"] = self.is_tuning
        if opened := fpin_opened.news():
            self.write({"opened": opened})
        key = repr((entry, grid is not None, self.is_listing))
        self.counts[key] += 1
        is_first = self.counts[key] == 1
        if grid is not None and "problem" not in entry and self.counts[key] <= LAUNCHES_READ:
            captures = self.mode == "launches" and not self.is_listing
            captures &= self.counts[key] <= LAUNCHES_KEPT
            try:
                launch = Launch(entry["arguments"], bound, grid(bound) if callable(grid) else grid)
                if launch.has_memory_to_read():
                    entry |= self.outline(entry, kernel, launch)
                    entry |= launch.capture(self.folder) if captures else {}
            except LookupError as error:
                entry |= {"problem": str(error)} if captures else {}
        if is_first or "outline" in entry or "launch" in entry:
            self.write(entry)

    def outline(self, entry: Json, kernel: Any, launch: Launch) -> Json:
        """Nothing if the same launch has been made before."""
        lines = [
            f"{os.path.realpath(frame.f_code.co_filename)}:{line}"
            for frame, line in traceback.walk_stack(None)
            if not frame.f_code.co_filename.startswith(_OWN_FOLDERS)
        ]
        # The configs of an autotuner stand among the kernel's decorators.
        first = kernel.fn.__code__.co_firstlineno
        decorators = range(first, first + "".join(kernel.raw_src).partition("def ")[0].count("\n"))
        outline = launch.outline() | {"lines": lines + [f"{entry['file']}:{n}" for n in decorators]}
        key = repr((entry["arguments"], entry["options"], outline))
        if key in self.outlined:
            return {}
        self.outlined.add(key)
        return {"outline": outline | {"number": len(self.outlined)}}


# By file, what its own top-level code has launched of its own kernels.
launched_at_import: dict[str, list[Json]] = defaultdict(list)


class ImportRecorder(Recorder):
    def __init__(self) -> None:
        super().__init__("", "mock")

    def write(self, entry: Json) -> None:
        launched_at_import[entry["file"]].append(entry)

    def note(self, kernel: Any, arguments: Any, keywords: Json, grid: Any) -> None:
        # Whether another file's launches are seen would depend on the order of the imports.
        frame = sys._getframe()
        while frame.f_back and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        if os.path.realpath(frame.f_code.co_filename) == file_of(kernel):
            super().note(kernel, arguments, keywords, grid)


def record_program() -> None:
    recorder = Recorder(os.environ["FPIN_RECORD"], os.environ["FPIN_RECORD_MODE"])
    if recorder.mode == "mock":
        fpin_cache.confine(f"{recorder.folder}/cache")
        fpin_driver.install(int(re.sub(r"\D", "", os.environ["FPIN_RECORD_ARCH"])))
    install(recorder)


def install(recorder: Recorder) -> None:
    launch, tune = JITFunction.run, Autotuner.run

    def recorded_launch(kernel: Any, *arguments: Any, grid: Any, warmup: bool, **rest: Any) -> Any:
        recorder.note(kernel, arguments, rest, grid if recorder.is_listing or not warmup else None)
        if recorder.mode == "mock" or recorder.is_listing:
            return fpin_driver.MockKernel()
        return launch(kernel, *arguments, grid=grid, warmup=warmup, **rest)

    def recorded_tune(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
        recorder.is_tuning = len(tuner.configs) > 1
        try:
            # The tuner skips the configs that it prunes, and all but one once it has chosen.
            recorder.is_listing = True
            given = dict(zip(tuner.arg_names, arguments, strict=False)) | keywords
            for config in tuner.configs:
                # Such a hook gives the descriptors the block shape of its config.
                if config.pre_hook and any(hasattr(each, "block_shape") for each in given.values()):
                    config.pre_hook(given | config.all_kwargs())
                tuner.fn.run(*arguments, **keywords | config.all_kwargs() | {"warmup": True})
            recorder.is_listing = False
            return tune(tuner, *arguments, **keywords)
        finally:
            recorder.is_tuning = recorder.is_listing = False

    JITFunction.run, Autotuner.run = recorded_launch, recorded_tune
