"""Measure how much of a source tree `fpin fix` pins. It works on a copy.

Whether a kernel is fusion-sensitive is decided without fpin: its float instructions change
when nvcc is given --fmad=false, or for fast-math loses that flag.
A sensitive kernel that fpin does not report counts against it.
Afterwards every file that compiled before must compile again, host side included.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import Json, gpu_result, parse_with_flags, parser_for, reason_for, run_fpin

# HFMA2 with two zero factors only moves a constant.
FLOAT_INSTRUCTION = re.compile(r"\b((?:[FDH](?:FMA|MUL|ADD)|MUFU)[\w.]*) (?!R\d+, -RZ, RZ)")


def nvcc(options: argparse.Namespace, root: Path, *words: str) -> bool:
    command = ["nvcc", f"-arch={options.arch}", *options.flags, *words]
    return subprocess.run(command, cwd=root, capture_output=True, check=False).returncode == 0


def census(options: argparse.Namespace, root: Path, source: str, *flags: str) -> Json | None:
    """Count each kernel's float instructions. None if the file does not compile."""
    with tempfile.NamedTemporaryFile(suffix=".cubin") as cubin:
        if not nvcc(options, root, "-cubin", *flags, source, "-o", cubin.name):
            return None
        command = [os.environ.get("FPIN_NVDISASM", "nvdisasm"), "-c", "-ndf", cubin.name]
        listing = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    parts = re.split(r"^\.text\.(\S+):$", listing, flags=re.MULTILINE)
    return {
        without_hashes(name): Counter(FLOAT_INSTRUCTION.findall(code))
        for name, code in zip(parts[1::2], parts[2::2], strict=True)
    }


def without_hashes(symbol: str) -> str:
    return re.sub(r"\d+(_GLOBAL__N_|_INTERNAL)_\w+?_cu_[0-9a-f]{8}(_\d+)?", r"\1", symbol)


def sensitive_kernels(options: argparse.Namespace, root: Path, source: str) -> list[str] | None:
    if options.rule == "fast-math":
        flags = ["-ftz=true" if "use_fast_math" in flag else flag for flag in options.flags]
        precise = argparse.Namespace(**vars(options) | {"flags": flags})
        on, off = (census(each, root, source) for each in (options, precise))
    else:
        on, off = (census(options, root, source, f"--fmad={fmad}") for fmad in ("true", "false"))
    return None if on is None or off is None else [k for k in on if on[k] != off.get(k)]


def print_runs(groups: list[list[Json | None]]) -> None:
    """A source kernel counts if one of its instantiations does."""
    runs = [[each["gpu"] for each in group if each and each["gpu"]] for group in groups]
    some = sum(any(run["controls_noticed"] for run in group) for group in runs)
    every = sum(any(run["result"] == "equal" for run in group) for group in runs)
    print(f"of {len(runs)} source kernels, a control differs in {some}, and all do in {every}")


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("root", type=Path, help="the tree to copy")
    parser.add_argument("paths", nargs="+", help="files and folders in it")
    parser.add_argument("--report", type=Path, help="save fpin's JSON report here")
    parser.add_argument("--rule", choices=("fma", "as-written", "fast-math"), default="fma")
    options = parse_with_flags(parser)

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        root = Path(shutil.copytree(options.root, Path(scratch, "tree"), symlinks=True))
        found = [f for p in options.paths for f in [root / p, *sorted((root / p).rglob("*.cu"))]]
        sources = [str(file.relative_to(root)) for file in found if file.is_file()]
        counted = pool.map(lambda source: sensitive_kernels(options, root, source), sources)
        sensitive = {s: k for s, k in zip(sources, counted, strict=True) if k is not None}
        report = run_fpin(
            options, "fix", [f"--rule={options.rule}", *sensitive, "--", *options.flags], root
        )

        def builds(tree: Path, source: str) -> bool:
            return nvcc(options, tree, "-c", source, "-o", os.devnull)

        reached = sorted({k["build"] for k in report["kernels"] if k["sites"]})
        edited = [report["builds"][build]["file"] for build in reached]
        works = pool.map(lambda s: builds(root, s) or not builds(options.root, s), edited)
        broken = [source for source, fine in zip(edited, works, strict=True) if not fine]

    rows = {
        (report["builds"][kernel["build"]]["file"], without_hashes(kernel["symbol"])): index
        for index, kernel in enumerate(report["kernels"])
    }
    by_source: dict[tuple[str, str], list[bool]] = defaultdict(list)
    compared: dict[tuple[str, str], list[Json | None]] = defaultdict(list)
    reasons: dict[tuple[str, str], str] = {}
    for source, symbols in sensitive.items():
        for symbol in symbols:
            index = rows.get((source, symbol))
            kernel = report["kernels"][index] if index is not None else {}
            key = (source, kernel.get("source_name", symbol))
            by_source[key].append(kernel.get("pinned", False))
            compared[key].append(kernel.get("kept"))
            if not kernel.get("pinned"):
                reasons.setdefault(key, reason_for(report, index))
    if options.report:
        options.report.write_text(json.dumps(report | {"unpinned": list(reasons)}))

    each = [pinned for group in by_source.values() for pinned in group]
    kept = Counter(k["kept"]["verdict"] for k in report["kernels"] if k["sites"])
    runs = Counter(gpu_result(k["kept"]) for k in report["kernels"] if k["sites"])
    print(f"files: {len(sensitive)} of {len(sources)} compile; fpin failed on {report['errors']}")
    print(f"sensitive kernels pinned: {sum(each)} of {len(each)}")
    print(f"source kernels pinned: {len(by_source) - len(reasons)} of {len(by_source)}")
    print(f"sites pinned: {sum(s['pinned'] for s in report['sites'])} of {len(report['sites'])}")
    print(f"kernels with sites, under the same flags: {dict(kept)}; on the GPU: {dict(runs)}")
    print_runs(list(compared.values()))
    print(f"files that no longer build: {broken}")
    for reason, count in Counter(reasons.values()).most_common():
        print(f"{count:4}  {reason}")
    return int(bool(broken or report["errors"]))


if __name__ == "__main__":
    sys.exit(main())
