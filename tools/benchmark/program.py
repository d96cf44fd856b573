"""Measure `--run` on one program, which must be built from these sources. It works on a copy.

The sources are pinned, and verified on the program's launches. Then one value of each launched
kernel is moved by one ulp, and `verify` must catch that and name its line. One line of JSON
comes out; `--sum FILE...` adds such lines up.
"""

import argparse
import json
import math
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import PROVED, Json, gpu_result, parse_with_flags, parser_for, run_fpin

# It moves a value of any floating type to its neighbour, and is on the line of its use.
NUDGE = (
    "[](auto v) { unsigned short low; memcpy(&low, &v, 2); low ^= 1; memcpy(&v, &low, 2);"
    " return v; }"
)


def launched(report: Json) -> list[Json]:
    runs = [(k, k["kept"]["gpu"]) for k in report["kernels"] if k["launched"]]
    return [k for k, run in runs if run and run["launches"] == "recorded"]


def plant(tree: Path, report: Json, kernels: list[Json]) -> dict[str, tuple[str, int]]:
    """Nudges one sum of each kernel that shares it with no kernel before. Returns the places."""
    places: dict[str, tuple[str, int]] = {}
    for kernel in kernels:
        for site in report["sites"]:
            users = [report["kernels"][index]["symbol"] for index in site["kernels"]]
            path, text, line = tree / site["file"], site["expression"], site["line"]
            lines = path.read_bytes().split(b"\n")
            if (
                kernel["symbol"] in users
                and places.keys().isdisjoint(users)
                and lines[line - 1].count(text.encode()) == 1
            ):
                target, plus, rest = text.partition("+=" if "+=" in text else "-=")
                new = (
                    f"{target}= {NUDGE}({target}{plus[0]}({rest}))" if plus else f"{NUDGE}({text})"
                )
                lines[line - 1] = lines[line - 1].replace(text.encode(), new.encode())
                path.write_bytes(b"\n".join(lines))
                places |= dict.fromkeys(users, (site["file"], line))
    return {k["symbol"]: places[k["symbol"]] for k in kernels if k["symbol"] in places}


def measure(options: argparse.Namespace, tree: Path) -> Json:
    folder = shlex.quote(str(options.folder.absolute()))
    run = ["--run", f"env -C {folder} {options.run}", f"--run-memory={options.memory}"]
    sources = [*options.paths, "--", *options.flags]
    git = ["git", "-C", str(tree), "-c", "user.name=benchmark", "-c", "user.email=none"]
    for words in (["init"], ["add", "--all"], ["commit", "--message=original"]):
        subprocess.run(git + words, check=True, capture_output=True)

    fixed = run_fpin(options, "fix", ["--diff", *run, *sources], tree)
    kernels = launched(fixed)
    places = plant(tree, fixed, [k for k in kernels if not k["nondeterministic"]])
    changed = run_fpin(options, "verify", ["--git=HEAD", *run, *sources], tree) if places else {}
    planted = [k for k in changed.get("kernels", []) if k["symbol"] in places]
    caught = [k for k in planted if k["kept"]["gpu"] and gpu_result(k["kept"]) == "differs"]

    def place(kernel: Json) -> tuple[str, int] | None:
        found = kernel["kept"]["expression"]
        return (found["file"], found["line"]) if found else None

    if options.report:
        options.report.write_text(json.dumps({"fix": fixed, "verify": changed, "places": places}))
    return {
        "program": options.run,
        "errors": fixed["errors"] + changed.get("errors", []),
        "results": [gpu_result(k["kept"]) for k in kernels],
        "proved": sum(k["kept"]["verdict"] in PROVED for k in kernels),
        "contradictions": json.dumps(fixed).count("the GPU contradicts the proof"),
        "times": [k["kept"]["gpu"]["time"] for k in kernels if k["pinned"]],
        "planted": len(places),
        "caught": len(caught),
        "located": sum(place(k) == places[k["symbol"]] for k in caught),
    }


def print_sum(rows: list[Json]) -> None:
    ran = [row for row in rows if set(row["results"]) - {"not-run"}]
    results = [result for row in rows for result in row["results"]]
    print(f"programs with a recorded launch that ran: {len(ran)} of {len(rows)}")
    print("kernels:", {result: results.count(result) for result in sorted(set(results))})
    for key in ("proved", "contradictions", "planted", "caught", "located"):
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
    parser.add_argument("--report", type=Path, help="save fpin's JSON reports here")
    options = parse_with_flags(parser)
    with tempfile.TemporaryDirectory() as scratch:
        skipped = shutil.ignore_patterns(".git")
        tree = Path(shutil.copytree(options.root, Path(scratch, "tree"), True, skipped))
        row = measure(options, tree)
    print(json.dumps(row))
    return int(bool(row["errors"] or row["contradictions"] or row["located"] < row["planted"]))


if __name__ == "__main__":
    sys.exit(main())
