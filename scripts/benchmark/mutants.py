"""Attack the prover with seeded mutants.

Fails if a mutant that differs on the GPU was proved equal, if a harmful mutant was proved
equal with no GPU to clear it, or if fewer than 90% of the harmless ones were proved.
"""

import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import PROVED, Json, gpu_result, parser_for, run_fpin
from kernels import HARMFUL, HARMLESS, make_file, make_kernel

BATCH = 15


def was_proved(comparison: Json) -> bool:
    """A GPU run that contradicts a proof overrides the verdict, and says so."""
    return comparison["verdict"] in PROVED or "contradicts" in (comparison["reason"] or "")


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--harmful", type=int, default=400)
    parser.add_argument("--harmless", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    kinds = [HARMFUL[k % len(HARMFUL)] for k in range(options.harmful)]
    kinds += [HARMLESS[k % len(HARMLESS)] for k in range(options.harmless)]

    def verify(start: int) -> list[Json]:
        numbers = range(start, min(start + BATCH, len(kinds)))
        pairs = [make_kernel(f"k{k}", options.seed + k, kinds[k]) for k in numbers]
        with tempfile.TemporaryDirectory() as folder:
            for side, name in enumerate(("old.cu", "new.cu")):
                Path(folder, name).write_text(make_file([pair[side] for pair in pairs]))
            report = run_fpin(options, "verify", ["old.cu", "new.cu"], Path(folder))
        if report["errors"] or report["warnings"]:
            raise SystemExit(str(report["errors"] + report["warnings"]))
        return list(report["kernels"])

    with ThreadPoolExecutor(options.jobs) as pool:
        kernels = [k for batch in pool.map(verify, range(0, len(kinds), BATCH)) for k in batch]

    table: Counter[tuple[str, str, str]] = Counter()
    false_proofs = harmless_proved = 0
    for kernel in kernels:
        kind, kept = kinds[int(kernel["name"][1:])], kernel["kept"]
        proved, run = was_proved(kept), gpu_result(kept)
        table[kind, "proved" if proved else kept["verdict"], run] += 1
        harmless_proved += proved and kind in HARMLESS
        # A mutant may by chance spell what the compiler did anyway.
        may_be_equal = kind in HARMLESS or "product" in kind or "fusion" in kind
        wrong = run == "differs" or (run == "no GPU" and not may_be_equal)
        false_proofs += proved and wrong
        if (proved and wrong) or (not proved and kind in HARMLESS):
            print(f"{kernel['name']} ({kind}): {kept['verdict']}: {kept['reason']}")

    print(f"{'kind':22}{'verdict':10}{'GPU':18}count")
    for (kind, verdict, run), count in sorted(table.items()):
        print(f"{kind:22}{verdict:10}{run:18}{count}")
    print(f"false proofs: {false_proofs} of {len(kernels)}")
    print(f"harmless mutants proved: {harmless_proved} of {options.harmless}")
    return int(false_proofs > 0 or harmless_proved < 0.9 * options.harmless)


if __name__ == "__main__":
    sys.exit(main())
