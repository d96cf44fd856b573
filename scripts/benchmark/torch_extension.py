"""Pin a PyTorch extension from its build folder, and compare it through PyTorch.

It needs PyTorch and a GPU. It fails unless the pinned source with fusion off gives the
original's bits, and the original with fusion off does not.
"""

import importlib
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from common import parser_for, run_fpin

ORIGINAL = Path(__file__).resolve().with_suffix(".cu")


def outputs(source: Path, build: Path, flags: list[str]) -> list[bytes]:
    """Build the extension, and return what it computes for each type."""
    torch = importlib.import_module("torch")
    load = importlib.import_module("torch.utils.cpp_extension").load
    build.mkdir()
    ops = load(build.name, [str(source)], build_directory=str(build), extra_cuda_cflags=flags)
    torch.manual_seed(0)
    results = []
    for dtype in (torch.float64, torch.float32, torch.float16, torch.bfloat16):
        x, gate = torch.randn(2, 4096, 101, device="cuda", dtype=dtype)
        for out in (ops.gated_gelu(x, gate), ops.rms_norm(x, gate[0])):
            results.append(out.view(torch.uint8).cpu().numpy().tobytes())
    return results


def main() -> int:
    options = parser_for(__doc__).parse_args()
    pool = ProcessPoolExecutor(2, mp_context=get_context("spawn"))
    with tempfile.TemporaryDirectory() as scratch, pool:
        folder = Path(scratch)
        source = Path(shutil.copy(ORIGINAL, folder))
        control = pool.submit(outputs, ORIGINAL, folder / "control", ["--fmad=false"])
        want = pool.submit(outputs, source, folder / "original", []).result()
        report = run_fpin(options, "fix", ["-p", "original", source.name], folder)
        got = pool.submit(outputs, source, folder / "pinned", ["--fmad=false"]).result()
        moved = sum(a != b for a, b in zip(want, control.result(), strict=True))
    pinned = sum(kernel["pinned"] for kernel in report["kernels"])
    print(f"errors: {report['errors']}; pinned: {pinned} of {len(report['kernels'])} kernels")
    print(f"with fusion off, the original moves in {moved} of {len(want)} results")
    print(f"with fusion off, the pinned source gives the same bits: {got == want}")
    return int(got != want or not moved or pinned < len(report["kernels"]))


if __name__ == "__main__":
    sys.exit(main())
