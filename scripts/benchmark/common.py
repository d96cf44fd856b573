"""What the measuring scripts share: running fpin, and their common options."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PROVED = ("identical", "equivalent")


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    launcher = Path(__file__).resolve().parents[2] / "fpin"
    parser.add_argument("--fpin", type=lambda text: Path(text).absolute(), default=launcher)
    parser.add_argument("--gpu", choices=("auto", "on", "off"), default="auto")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("-j", dest="jobs", type=int, default=os.cpu_count())
    return parser


def parse_with_flags(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """What follows `--` becomes `flags`."""
    words, _, flags = "\0".join(sys.argv[1:]).partition("\0--\0")
    options = parser.parse_args(words.split("\0"))
    options.flags = flags.split("\0") if flags else []
    return options


def run_fpin(options: argparse.Namespace, command: str, words: list[str], folder: Path) -> Json:
    """Return the JSON report. A crash is an error; a finding is not."""
    shared = ["--format=json", f"--gpu={options.gpu}", f"--arch={options.arch}"]
    done = subprocess.run(
        [options.fpin, command, *shared, f"-j{options.jobs}", *words],
        cwd=folder,
        capture_output=True,
        check=False,
    )
    if done.returncode not in range(4) or not done.stdout:
        raise SystemExit(f"fpin ended with {done.returncode}: {done.stderr.decode()[-4000:]}")
    report: Json = json.loads(done.stdout)
    return report


def gpu_result(comparison: Json | None) -> str:
    return comparison["gpu"]["result"] if comparison and comparison["gpu"] else "no GPU"


def reason_for(report: Json, index: int | None) -> str:
    """The code of the first reason why a kernel is not pinned."""
    if index is None:
        return "fpin did not report the kernel"
    sites = [site for site in report["sites"] if index in site["kernels"]]
    causes = [site["refused_rewrite"] or site for site in sites]
    causes.append(report["kernels"][index]["other_build"])
    return next(
        (each["reason_code"] for each in causes if each and each["reason_code"]), "not built"
    )
