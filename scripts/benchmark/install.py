"""Times the way from a wheel to a first proved patch, on a machine that has nvcc.

It makes a Python environment, installs the wheel with what it needs, and runs `fix` on a copy of
SOURCE. Neither pip nor fpin has a cache. It fails unless every kernel is pinned.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common import run_fpin

EXAMPLE = Path(__file__).resolve().parents[2] / "kernels_corpus/cases/two_products.cu"


@contextmanager
def timed(step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{time.perf_counter() - start:6.1f} s  {step}", flush=True)


def install_and_fix(wheel: Path, source: Path, folder: Path) -> None:
    programs = folder / "env/bin"
    with timed("python -m venv"):
        subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    with timed("pip install"):
        quietly = ["--quiet", "--disable-pip-version-check"]
        subprocess.run([programs / "pip", "install", "--no-cache-dir", *quietly, wheel], check=True)
    shutil.copy(source, folder)
    options = argparse.Namespace(fpin=programs / "fpin", gpu="off", arch="sm_90", jobs=1)
    with timed("fpin fix"):
        report = run_fpin(options, "fix", [source.name], folder)
    if report["exit_status"] or not report["changed_files"]:
        sys.exit(f"fpin did not pin {source}: {report['errors']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("source", type=Path, nargs="?", default=EXAMPLE)
    options = parser.parse_args()
    # A checkout's toolkit would hide a tool that the wheel lacks.
    os.environ |= {"FPIN_TOOLKIT": "", "FPIN_CACHE_DIR": ""}
    with (
        tempfile.TemporaryDirectory() as folder,
        timed(f"in all, on {os.confstr('CS_GNU_LIBC_VERSION')}"),
    ):
        install_and_fix(options.wheel, options.source, Path(folder))


if __name__ == "__main__":
    main()
