"""Put seeded random kernels through `fpin fix`.

Fails if fewer than 90% are pinned, or if the GPU refutes any edit that a proof allowed.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from common import gpu_result, parser_for, run_fpin
from kernels import make_file, make_kernel

BATCH = 16


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="write the kernels here, and leave them")
    parser.add_argument("flags", nargs="*", help="nvcc flags, after --")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for start in range(0, options.count, BATCH):
            numbers = range(start, min(start + BATCH, options.count))
            kernels = [make_kernel(f"k{k}", options.seed + k)[0] for k in numbers]
            (folder / f"batch{start}.cu").write_text(make_file(kernels))
        report = run_fpin(options, "fix", ["--diff", ".", "--", *options.flags], folder)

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
    print(f"pinned: {pinned} of {options.count}")
    return int(bool(report["errors"]) or refuted > 0 or pinned < 0.9 * options.count)


if __name__ == "__main__":
    sys.exit(main())
