"""Attack the prover with seeded mutants.

Fails if a mutant was proved equal that differs on the CPU (see oracle.py) or on the GPU, or
that is of a kind which always changes the result and no GPU cleared; or if fewer than 90% of
the harmless ones were proved.
"""

import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import PROVED, Json, gpu_result, parser_for, run_fpin
from kernels import HARMFUL, HARMLESS, OF_ROUNDING, make_file, make_kernel
from oracle import Module, differs

BATCH = 15


def was_proved(comparison: Json) -> bool:
    """A GPU run that contradicts a proof overrides the verdict, and says so."""
    return comparison["verdict"] in PROVED or "contradicts" in (comparison["reason"] or "")


def write_versions(pairs: list[tuple[str, str]], folder: Path) -> list[Path]:
    paths = [folder / "old.cu", folder / "new.cu"]
    for side, path in enumerate(paths):
        path.write_text(make_file([pair[side] for pair in pairs]))
    return paths


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--harmful", type=int, default=400)
    parser.add_argument("--harmless", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kind", action="append", choices=HARMFUL, help="only these harmful ones")
    options = parser.parse_args()
    harmful = options.kind or HARMFUL
    kinds = [harmful[k % len(harmful)] for k in range(options.harmful)]
    kinds += [HARMLESS[k % len(HARMLESS)] for k in range(options.harmless)]
    pairs = [make_kernel(f"k{k}", options.seed + k, kind) for k, kind in enumerate(kinds)]

    def verify(start: int) -> list[Json]:
        with tempfile.TemporaryDirectory() as folder:
            write_versions(pairs[start : start + BATCH], Path(folder))
            report = run_fpin(options, "verify", ["old.cu", "new.cu"], Path(folder))
        if report["errors"] or report["warnings"]:
            raise SystemExit(str(report["errors"] + report["warnings"]))
        return list(report["kernels"])

    with ThreadPoolExecutor(options.jobs) as pool:
        kernels = [k for batch in pool.map(verify, range(0, len(kinds), BATCH)) for k in batch]

    with tempfile.TemporaryDirectory() as folder:
        flags = [f"-arch={options.arch}"]
        old, new = (Module(path, flags) for path in write_versions(pairs, Path(folder)))

    table: Counter[tuple[str, str, str, str]] = Counter()
    false_proofs = harmless_proved = refutable = 0
    for kernel in kernels:
        kind, kept = kinds[int(kernel["name"][1:])], kernel["kept"]
        proved, gpu = was_proved(kept), gpu_result(kept)
        cpu = "differs" if differs(kernel["name"], old, new) else "may be equal"
        table[kind, "proved" if proved else kept["verdict"], cpu, gpu] += 1
        harmless_proved += proved and kind in HARMLESS
        refutable += cpu == "differs"
        # A mutant of the rounding may by chance spell what the compiler did anyway.
        must_differ = kind not in HARMLESS + OF_ROUNDING
        wrong = "differs" in (cpu, gpu) or (gpu == "no GPU" and must_differ)
        false_proofs += proved and wrong
        if (proved and wrong) or (not proved and kind in HARMLESS):
            print(f"{kernel['name']} ({kind}): {kept['verdict']}: {kept['reason']}")

    print(f"{'kind':22}{'verdict':10}{'CPU':14}{'GPU':18}count")
    for (kind, verdict, cpu, gpu), count in sorted(table.items()):
        print(f"{kind:22}{verdict:10}{cpu:14}{gpu:18}{count}")
    print(f"mutants that differ on the CPU: {refutable} of {len(kernels)}")
    print(f"false proofs: {false_proofs} of {len(kernels)}")
    print(f"harmless mutants proved: {harmless_proved} of {options.harmless}")
    return int(false_proofs > 0 or harmless_proved < 0.9 * options.harmless)


if __name__ == "__main__":
    sys.exit(main())
