"""Look for false proofs among pairs of kernels that mean the same and are shaped differently.

fpin judges each pair without a GPU. Each is also run on one (--gpu, which needs CuPy and 5 GiB),
or looked up in the answers that such a run saved (--answers). Ends with 1 if a proved pair
differs, and with 2 if some pair could not be judged.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from campaign_answers import Answers, Difference
from campaign_pairs import LINES, Pair, make_batches, write_pairs
from common import PROVED


@dataclass
class Outcome:
    pair: Pair
    verdict: str
    difference: Difference | None

    @property
    def is_false_proof(self) -> bool:
        return self.verdict in (*PROVED, "tested") and self.difference is not None

    @property
    def is_false_witness(self) -> bool:
        """A suspect only: the GPU ran on other inputs than those of the witness."""
        return self.verdict == "differs" and self.difference is None


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    truth = parser.add_mutually_exclusive_group(required=True)
    truth.add_argument("--gpu", action="store_true", help="run every pair")
    truth.add_argument("--answers", type=Path, help="take the GPU's answers from this file")
    launcher = Path(__file__).resolve().parents[2] / "fpin"
    parser.add_argument("--fpin", type=lambda text: Path(text).absolute(), default=launcher)
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the number of the first pair")
    parser.add_argument("--pairs", type=int, default=57600)
    parser.add_argument("--save", type=Path, help="write the GPU's answers to this file")
    parser.add_argument("--verdicts", type=Path, help="write fpin's verdicts to this file")
    parser.add_argument("--found", type=Path, help="write each false proof into this folder")
    parser.add_argument("-j", dest="jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


def nvcc_version() -> str:
    said = subprocess.run(["nvcc", "--version"], capture_output=True, text=True, check=True)
    return str(re.findall(r"V([\d.]+)", said.stdout)[0])


def verify(options: argparse.Namespace, folder: Path, flags: tuple[str, ...]) -> dict[str, str]:
    """The verdicts by kernel. A failure of fpin costs its batch, and not the whole run."""
    words = ["verify", "old.cu", "new.cu", "--gpu=off", "--format=json", f"--arch={options.arch}"]
    with tempfile.TemporaryDirectory() as cache:
        done = subprocess.run(
            [options.fpin, *words, "-j1", "--", *flags],
            cwd=folder,
            env=os.environ | {"FPIN_CACHE_DIR": cache},
            capture_output=True,
            text=True,
            check=False,
        )
    report = json.loads(done.stdout or "{}")
    if done.returncode not in (0, 1, 3):
        said = report.get("errors") or done.stderr[-2000:]
        print(f"from {folder.name} on, fpin ended with {done.returncode}: {said}", file=sys.stderr)
    return {kernel["name"]: kernel["kept"]["verdict"] for kernel in report.get("kernels", [])}


def build(source: Path, arch: str, flags: tuple[str, ...]) -> Path:
    cubin = source.with_suffix(".cubin")
    subprocess.run(
        ["nvcc", "-cubin", "-w", f"-arch={arch}", *flags, source, "-o", cubin], check=True
    )
    return cubin


def run(options: argparse.Namespace, scratch: Path) -> tuple[Answers, list[Outcome]]:
    if options.gpu:
        from campaign_gpu import Gpu

        gpu = Gpu()
        answers = Answers(gpu.name, options.arch, nvcc_version())
    else:
        answers = Answers.load(options.answers)
        if (answers.arch, answers.nvcc) != (options.arch, nvcc_version()):
            raise ValueError(f"the answers hold only for {answers.arch} and nvcc {answers.nvcc}")

    def judge(pairs: list[Pair]) -> tuple[list[Pair], dict[str, str], list[Path]]:
        if not options.gpu and (lost := [p for p in pairs if p.digest not in answers.by_digest]):
            raise ValueError(
                f"there is no answer for {lost[0].name}: the saved run had other pairs"
            )
        folder, flags = scratch / pairs[0].name, pairs[0].flags
        write_pairs(pairs, folder)
        sources = [folder / "old.cu", folder / "new.cu"] if options.gpu else []
        cubins = [build(source, options.arch, flags) for source in sources]
        return pairs, verify(options, folder, flags), cubins

    outcomes: list[Outcome] = []
    batches = make_batches(options.seed, options.first, options.first + options.pairs)
    with ThreadPoolExecutor(options.jobs) as pool:
        for pairs, verdicts, cubins in pool.map(judge, batches):
            if options.gpu:
                answers.by_digest |= gpu.compare(pairs, cubins)
            for pair in pairs:
                verdict = verdicts.get(pair.name, "error")
                outcomes.append(Outcome(pair, verdict, answers.by_digest[pair.digest]))
    return answers, outcomes


def print_table(title: str, groups: dict[str, list[Outcome]]) -> None:
    print(f"\n{title:24}{'pairs':>8}{'identical':>11}{'equivalent':>12}{'false proofs':>14}")
    for name, group in sorted(groups.items()):
        count = Counter(each.verdict for each in group)
        false = sum(each.is_false_proof for each in group)
        print(f"{name:24}{len(group):8}{count['identical']:11}{count['equivalent']:12}{false:14}")


def print_report(outcomes: list[Outcome]) -> None:
    by_feature, by_flags = defaultdict(list), defaultdict(list)
    for each in outcomes:
        by_flags[" ".join(f for f in each.pair.flags if f != LINES) or "default"].append(each)
        for feature in each.pair.features:
            by_feature[feature].append(each)
        if each.difference and each.is_false_proof:
            features = " ".join(sorted(each.pair.features))
            print(f"{each.pair.name} is {each.verdict} ({features}): {each.difference.example}")
        if each.is_false_witness:
            print(f"{each.pair.name} has a witness, and no difference on the GPU's inputs")
    print_table("feature", by_feature)
    print_table("flags", by_flags)

    verdicts = Counter(each.verdict for each in outcomes)
    differing = Counter(each.verdict for each in outcomes if each.difference)
    print(f"\n{'verdict':24}{'pairs':>8}{'share':>11}{'differ':>12}")
    for verdict, count in sorted(verdicts.items()):
        print(f"{verdict:24}{count:8}{count / len(outcomes):11.1%}{differing[verdict]:12}")
    proved = sum(verdicts[verdict] for verdict in PROVED)
    print(f"\nproved: {proved} of {len(outcomes)} pairs, {verdicts['equivalent']} as equivalent")
    print(f"witnesses not confirmed: {sum(each.is_false_witness for each in outcomes)}")
    print(f"proved pairs that differ: {sum(each.is_false_proof for each in outcomes)}")


def main() -> int:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            answers, outcomes = run(options, Path(scratch))
    except (OSError, ValueError, ImportError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    if options.save:
        answers.save(options.save)
    if options.verdicts:
        options.verdicts.write_text(json.dumps({o.pair.name: o.verdict for o in outcomes}) + "\n")
    false_proofs = [each for each in outcomes if each.is_false_proof]
    for each in false_proofs if options.found else []:
        write_pairs([each.pair], options.found / each.pair.name)

    print_report(outcomes)
    where = f"{answers.device}, built by nvcc {answers.nvcc} for {answers.arch}"
    print(f"Every pair ran on {where}." if options.gpu else f"No GPU ran now. Saved from {where}.")
    return 1 if false_proofs else 2 * any(each.verdict == "error" for each in outcomes)


if __name__ == "__main__":
    sys.exit(main())
