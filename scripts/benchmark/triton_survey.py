"""Measure how much of a tree's Triton code `fpin fix` pins. It works on a copy.

The kernels are counted without fpin: the functions under a `jit` decorator that return nothing.
One is fusion-sensitive if, in any specialisation, it has a site or is not shown to give the same
bits with fusion off. It is pinned if it is pinned in all of them.
"""

import ast
import json
import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from common import gpu_result, parser_for, reason_for, run_fpin


def count_kernels(file: Path) -> int:
    return sum(
        isinstance(node, ast.FunctionDef)
        and any(re.match(r"[\w.]*\bjit\b", ast.unparse(each)) for each in node.decorator_list)
        and not any(isinstance(inner, ast.Return) and inner.value for inner in ast.walk(node))
        for node in ast.walk(ast.parse(file.read_bytes()))
    )


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("root", type=Path, help="the tree to copy")
    parser.add_argument("files", nargs="+", help="Python files in it")
    parser.add_argument("--run", help="a command that launches kernels; the others are inferred")
    parser.add_argument("--report", type=Path, help="save fpin's JSON report here")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(options.root, Path(scratch, "tree"), symlinks=True))
        total = sum(count_kernels(root / file) for file in options.files)
        words = ["--infer", *options.files, *(["--run", options.run] if options.run else [])]
        report = run_fpin(options, "fix", words, root)
    if options.report:
        options.report.write_text(json.dumps(report))

    rows: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, kernel in enumerate(report["kernels"]):
        build = report["builds"][kernel["build"]]
        if not build["companion"]:
            rows[build["file"], build["kernel"]].append(index)
    kernels = report["kernels"]
    sensitive = [
        own
        for own in rows.values()
        if any(kernels[i]["sites"] or not kernels[i]["pinned"] for i in own)
    ]
    left = [next((i for i in own if not kernels[i]["pinned"]), None) for own in sensitive]
    reasons = Counter(reason_for(report, index) for index in left if index is not None)
    edited = [kernel["kept"] for kernel in kernels if kernel["sites"]]
    print(f"kernels with a specialisation that compiles: {len(rows)} of {total}")
    print(f"specialisations: {len(kernels)}; fpin failed on {report['errors']}")
    print(f"sensitive kernels pinned: {left.count(None)} of {len(sensitive)}")
    print(f"sites pinned: {sum(s['pinned'] for s in report['sites'])} of {len(report['sites'])}")
    print(f"with sites, under the same flags: {dict(Counter(k['verdict'] for k in edited))}")
    print(f"on the GPU: {dict(Counter(map(gpu_result, edited)))}")
    for reason, count in reasons.most_common():
        print(f"{count:4}  {reason}")
    return int(bool(report["errors"]))


if __name__ == "__main__":
    sys.exit(main())
