"""Measure `--run` on one program, which must be built from these sources. It works on a copy.

The sources are pinned, and verified on the program's launches. Then one value of each launched
kernel is moved by one ulp, and `verify` must catch that and name its line. Where a later
rounding absorbs the ulp, `verify` must not pass the kernel, and a stored value is moved instead.
One line of JSON comes out; `--sum FILE...` adds such lines up.
"""

import argparse
import json
import math
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from common import PROVED, Json, gpu_result, parse_with_flags, parser_for, run_fpin

# It moves a value of any floating type to its neighbour, and is on the line of its use.
NUDGE = (
    b"[](auto v) { unsigned short low; memcpy(&low, &v, 2); low ^= 1; memcpy(&v, &low, 2);"
    b" return v; }"
)
STORE = re.compile(rb"\] *= *([^;=]+);")
PLANTS = ("deterministic", "caught", "located", "absorbed", "passed")

Place = tuple[str, int]


def launched(report: Json) -> list[Json]:
    runs = [(k, k["kept"]["gpu"]) for k in report["kernels"] if k["launched"]]
    return [k for k, run in runs if run and run["launches"] == "recorded"]


def nudged(text: bytes, site: Json, at_store: bool) -> tuple[bytes, int] | None:
    """Nudges the site's sum, or the first store from its statement on. Also returns that line."""
    start = sum(len(line) + 1 for line in text.split(b"\n")[: site["line"] - 1])
    if at_store:
        if not (store := STORE.search(text, text.rfind(b";", 0, start) + 1)):
            return None
        begin, end = store.span(1)
    else:
        old, operator = site["expression"].encode(), start + site["column"] - 1
        begin = text.find(old, max(operator - len(old), 0))
        end = begin + len(old)
        if not 0 <= begin <= operator:
            return None
    compound = re.fullmatch(rb"([^=]*)([-+])=(.*)", text[begin:end], re.DOTALL)
    new = NUDGE + b"(" + text[begin:end] + b")"
    if compound:
        new = compound.expand(rb"\1= " + NUDGE + rb"(\1\2(\3))")
    return text[:begin] + new + text[end:], text.count(b"\n", 0, begin) + 1


def plant(tree: Path, report: Json, symbols: list[str], at_store: bool) -> dict[str, Place]:
    """Nudges one value of each kernel that shares it with no kernel before."""
    places: dict[str, Place] = {}
    for symbol in symbols:
        for site in report["sites"]:
            users = [report["kernels"][index]["symbol"] for index in site["kernels"]]
            path = tree / site["file"]
            is_free = symbol in users and places.keys().isdisjoint(users)
            if is_free and (edit := nudged(path.read_bytes(), site, at_store)):
                path.write_bytes(edit[0])
                places |= dict.fromkeys(users, (site["file"], edit[1]))
    return {symbol: places[symbol] for symbol in symbols if symbol in places}


def measure(options: argparse.Namespace, tree: Path) -> Json:
    folder = shlex.quote(str(options.folder.absolute()))
    run = ["--run", f"env -C {folder} {options.run}", f"--run-memory={options.memory}"]
    sources = [*options.paths, "--", *options.flags]
    git = ["git", "-C", str(tree), "-c", "user.name=benchmark", "-c", "user.email=none"]
    for words in (["init"], ["add", "--all"], ["commit", "--message=original"]):
        subprocess.run(git + words, check=True, capture_output=True)

    reports = [fixed := run_fpin(options, "fix", ["--diff", *run, *sources], tree)]
    kernels = launched(fixed)
    left = [k["symbol"] for k in kernels if not k["nondeterministic"]]
    counts = Counter(deterministic=0 if options.no_plant else len(left))
    for at_store in () if options.no_plant else (False, True):
        subprocess.run([*git, "checkout", "."], check=True, capture_output=True)
        if not (places := plant(tree, fixed, left, at_store)):
            continue
        reports.append(run_fpin(options, "verify", ["--git=HEAD", *run, *sources], tree))
        for kernel in (k for k in reports[-1]["kernels"] if k["symbol"] in places):
            kept, where = kernel["kept"], kernel["kept"]["expression"]
            if gpu_result(kept) != "differs":
                counts["absorbed" if kept["verdict"] == "unproven" else "passed"] += 1
                continue
            left = [symbol for symbol in left if symbol != kernel["symbol"]]
            counts["caught"] += 1
            counts["located"] += (
                where and (where["file"], where["line"]) == places[kernel["symbol"]] or 0
            )
    if options.report:
        options.report.write_text(json.dumps(reports))
    return {
        "program": options.run,
        "errors": [error for report in reports for error in report["errors"]],
        "results": [gpu_result(k["kept"]) for k in kernels],
        "proved": sum(k["kept"]["verdict"] in PROVED for k in kernels),
        "contradictions": json.dumps(reports).count("the GPU contradicts the proof"),
        "times": [k["kept"]["gpu"]["time"] for k in kernels if k["pinned"]],
        "timed": [k["name"] for k in kernels if k["pinned"]],
    } | {key: counts[key] for key in PLANTS}


def print_sum(rows: list[Json]) -> None:
    ran = [row for row in rows if set(row["results"]) - {"not-run"}]
    results = [result for row in rows for result in row["results"]]
    print(f"programs with a recorded launch that ran: {len(ran)} of {len(rows)}")
    print("kernels:", {result: results.count(result) for result in sorted(set(results))})
    for key in ("proved", "contradictions", *PLANTS):
        print(f"{key}: {sum(row[key] for row in rows)} in {sum(row[key] > 0 for row in rows)}")
    times = [time for row in rows for time in row["times"] if time]
    if times:
        mean = math.exp(sum(math.log(time["ratio"]) for time in times) / len(times))
        slower = [round(time["ratio"], 3) for time in times if time["slower"]]
        print(f"time of {len(times)} pinned kernels: {mean:.4f} times; flagged: {slower}")


def main() -> int:
    if sys.argv[1:2] == ["--sum"]:
        lines = [line for name in sys.argv[2:] for line in Path(name).read_text().splitlines()]
        print_sum([*map(json.loads, lines)])
        return 0
    parser = parser_for(__doc__)
    parser.add_argument("root", type=Path, help="the tree to copy")
    parser.add_argument("paths", nargs="+", help="the program's sources in it")
    parser.add_argument("--run", required=True, help="the program's command")
    parser.add_argument("--folder", type=Path, default=Path(), help="where the command runs")
    parser.add_argument("--memory", default="4G", help="fpin's --run-memory")
    parser.add_argument("--no-plant", action="store_true", help="only pin, verify and time")
    parser.add_argument("--report", type=Path, help="save fpin's JSON reports here")
    options = parse_with_flags(parser)
    with tempfile.TemporaryDirectory() as scratch:
        skipped = shutil.ignore_patterns(".git")
        tree = Path(shutil.copytree(options.root, Path(scratch, "tree"), True, skipped))
        row = measure(options, tree)
    print(json.dumps(row))
    return int(
        bool(row["errors"] or row["contradictions"] or row["located"] < row["deterministic"])
    )


if __name__ == "__main__":
    sys.exit(main())
