"""Put seeded random kernels through `fpin fix`.

Fails if fewer than 90% are pinned, or if a run refutes an edit that a proof allowed. The CPU
(see oracle.py) runs every kernel before and after, and a pinned one with fusion off too.
It knows the instructions of nvcc's usual flags; with others, only the GPU judges.
"""

import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from common import gpu_result, parser_for, run_fpin
from kernels import make_file, make_kernel
from oracle import Module, differs

BATCH = 16


def changed_by_patch(path: Path, original: Module, pinned: dict[str, bool], arch: str) -> set[str]:
    """Those of the file's kernels, the keys of `pinned`, that no longer give the same bits."""
    changed = set()
    for fusion in ("true", "false"):
        patched = Module(path, [f"-arch={arch}", f"--fmad={fusion}"])
        for name, is_pinned in pinned.items():
            if (is_pinned or fusion == "true") and differs(name, original, patched):
                print(f"{name} differs on the CPU with --fmad={fusion}")
                changed.add(name)
    return changed


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="write the kernels here, and leave them")
    parser.add_argument("flags", nargs="*", help="nvcc flags, after --")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        batches: dict[Path, list[str]] = {}
        for start in range(0, options.count, BATCH):
            numbers = range(start, min(start + BATCH, options.count))
            kernels = [make_kernel(f"k{k}", options.seed + k)[0] for k in numbers]
            path = folder / f"batch{start}.cu"
            path.write_text(make_file(kernels))
            batches[path] = [f"k{k}" for k in numbers]
        if options.keep:
            shutil.copytree(folder, options.keep, dirs_exist_ok=True)
        judged = [] if options.flags else batches
        originals = {path: Module(path, [f"-arch={options.arch}"]) for path in judged}
        report = run_fpin(options, "fix", [".", "--", *options.flags], folder)
        claimed = {kernel["name"] for kernel in report["kernels"] if kernel["pinned"]}
        changed: set[str] = set()
        for path, original in originals.items():
            claims = {name: name in claimed for name in batches[path]}
            changed |= changed_by_patch(path, original, claims, options.arch)

    for problem in report["errors"] + report["warnings"]:
        print(f"{problem['file']}: {problem['message']}")
    reasons = [site["reason"] or "" for site in report["sites"]]
    for site in report["sites"]:
        if site["reason"]:
            print(f"{site['file']}:{site['line']}: {site['expression']}: {site['reason']}")
    runs: Counter[str] = Counter()
    for kernel in report["kernels"]:
        runs[gpu_result(kernel["fusion_off"])] += 1
        reasons.append(kernel["fusion_off"]["reason"] or "")
        if not kernel["pinned"] and not kernel["sites_left"]:
            print(f"{kernel['name']}: {kernel['fusion_off']['reason']}")
    pinned = sum(kernel["pinned"] for kernel in report["kernels"])
    refuted = sum("contradicts" in reason for reason in reasons)
    print(f"GPU runs with fusion off: {dict(runs)}")
    print(f"proofs that the GPU refutes: {refuted}")
    if originals:
        print(f"kernels that the CPU refutes: {len(changed)} of {options.count}")
    print(f"pinned: {pinned} of {options.count}")
    return int(bool(report["errors"] or refuted or changed) or pinned < 0.9 * options.count)


if __name__ == "__main__":
    sys.exit(main())
