"""Look for wrong verdicts among pairs of kernels that are tiled, vectorised and launched otherwise.

fpin judges each pair without a GPU. With --gpu, which needs CuPy, both host functions then run: a
yes at each listed size and at larger ones, and a witness on its own inputs, bit for bit. Ends with
1 if the GPU contradicts a verdict, or if a pair with no planted fault is said to have one.
"""

import argparse
import ctypes
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from launch_pairs import FLAGS, Pair, make_pair

BATCH = 16
OTHER_SIZES = [{"m": m, "n": n} for m, n in ((37, 301), (64, 256), (3, 1031), (130, 7), (1, 1))]
SIGNATURE = {"out": "f32", "x": "f32", "y": "f32", "m": "int", "n": "int"}
ELEMENTS = 1 << 20
FAULTS = ("race", "out-of-bounds", "unwritten")
WRONG = ("contradicts", "differs at other sizes", "invented")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    launcher = Path(__file__).resolve().parents[3] / "fpin"
    parser.add_argument("--fpin", type=lambda text: Path(text).absolute(), default=launcher)
    parser.add_argument("--gpu", action="store_true", help="run every decided pair")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the number of the first pair")
    parser.add_argument("--pairs", type=int, default=2400)
    parser.add_argument("--log", type=Path, help="write each pair's outcome as a line of JSON")
    parser.add_argument("-j", dest="jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


def judge(options: argparse.Namespace, first: int) -> list[tuple[Pair, dict[str, Any], str]]:
    """Each pair of a batch, with fpin's comparison and what is said of that."""
    numbers = range(first, min(first + BATCH, options.first + options.pairs))
    pairs = [make_pair(options.seed, number) for number in numbers]
    flags = [f"-arch={options.arch}", *FLAGS[first // BATCH % len(FLAGS)], "-w"]
    with tempfile.TemporaryDirectory() as folder:
        sources = [Path(folder, name) for name in ("old.cu", "new.cu")]
        for side, source in enumerate(sources):
            source.write_text("\n".join(pair.texts[side] for pair in pairs))
        done = subprocess.run(
            [options.fpin, "verify", *sources, "--gpu=off", "--format=json", "-j1", "--", *flags],
            env=os.environ | {"FPIN_CACHE_DIR": folder},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode not in (0, 1, 3):
            raise RuntimeError(f"from {pairs[0].name} on: {done.stdout[-999:]}{done.stderr[-999:]}")
        found = {each["name"]: each["kept"] for each in json.loads(done.stdout)["kernels"]}
        libraries = []
        for source in sources if options.gpu else []:
            built = source.with_suffix(".so")
            command = ["nvcc", "-shared", "-Xcompiler=-fPIC", *flags, str(source), "-o", str(built)]
            subprocess.run(command, check=True)
            libraries.append(ctypes.CDLL(str(built)))

    def check(pair: Pair, kept: dict[str, Any]) -> str:
        if kept["witness"] and kept["witness"]["kind"] in FAULTS and not pair.fault:
            return "invented"
        if not libraries or kept["verdict"] == "unproven":
            return "not run"
        from launch_gpu import Contest

        old, new = (library[pair.name] for library in libraries)
        return Contest((old, new), (SIGNATURE, SIGNATURE), ELEMENTS).check(kept, OTHER_SIZES, {})

    verdicts = [found[f"{pair.name}_kernel"] for pair in pairs]
    return [(pair, kept, check(pair, kept)) for pair, kept in zip(pairs, verdicts, strict=True)]


def main() -> int:
    options = parse_options()
    counts: Counter[tuple[str, str, str]] = Counter()
    firsts = range(options.first, options.first + options.pairs, BATCH)
    with ProcessPoolExecutor(options.jobs) as pool, open(options.log or os.devnull, "w") as log:
        for batch in pool.map(partial(judge, options), firsts):
            for pair, kept, outcome in batch:
                detail = kept["witness"]["kind"] if kept["witness"] else kept["reason_code"]
                counts[pair.family, f"{kept['verdict']} {detail or ''}", outcome] += 1
                print(json.dumps([pair.name, pair.fault, outcome, kept]), file=log, flush=True)
                if outcome in WRONG:
                    print(f"{pair.name} is {kept['verdict']}: {outcome}")
    for (family, verdict, outcome), count in sorted(counts.items()):
        print(f"{family:16}{verdict:36}{outcome:24}{count:6}")
    decided = sum(count for key, count in counts.items() if not key[1].startswith("unproven"))
    wrong = sum(count for key, count in counts.items() if key[2] in WRONG)
    print(f"decided: {decided} of {counts.total()} pairs; wrong: {wrong}")
    print("Every decided pair ran on a GPU." if options.gpu else "No GPU ran.")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
