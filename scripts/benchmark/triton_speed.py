"""Measures fpin's speed on Triton, each figure as a ratio of two times taken in this run.

    triton_speed.py [FILE...] [--edits DIR] [--python PYTHON] [--only ROW,...]

The rows are rerun, for each FILE; sites, chain, kernels and configs, on generated code; and verify,
for each old.py and new.py under DIR. The first is in wall time on one thread, and the others
in CPU time. No file is written to.
"""

import argparse
import json
import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from common import parser_for
from speed import REPEATS, Row, Usage, Words, measure

# The steps of a trace that import Triton, and the file.
IMPORTING = ("python hello", "python scan")
IMPORTS = "import triton\nimport triton.language as tl\n"
HEAD = """

@triton.jit
def k(y, x, a, b, n, BLOCK: tl.constexpr, STEP: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK) * STEP
"""


def separate_sums(count: int) -> str:
    return HEAD + "".join(
        f"    u{at}, v{at} = tl.load(x + {at} * n + i), tl.load(x + {at + 1} * n - i)\n"
        f"    tl.store(y + {at} * n + i, u{at} * a + b * v{at})\n"
        for at in range(count)
    )


def chained_sums(count: int) -> str:
    steps = "".join(f"    total += tl.load(x + {at} * n + i) * a\n" for at in range(count))
    return f"{HEAD}    total = tl.load(y + i)\n{steps}    tl.store(y + i, total)\n"


def configs(count: int) -> list[str]:
    """No two have the same code."""
    return [
        f"k=*fp32:16,*fp32:16,fp32,fp32,i32,{128 << at % 2},{at + 1},num_warps=4"
        for at in range(count)
    ]


def kernels(count: int) -> tuple[str, list[str]]:
    """One file, and a config for each of its kernels."""
    text = "".join(separate_sums(4).replace("def k(", f"def k{at}(") for at in range(count))
    return text, [each.replace("k=", f"k{at}=") for at, each in enumerate(configs(count))]


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    def fpin(
        self, words: Words, folder: Path, cache: Path | None = None, **variables: str
    ) -> Usage:
        shared = ["--gpu=off", f"--arch={self.options.arch}", "--format=json", "-j1"]
        python = f"--python={self.options.python}"
        used = measure([self.options.fpin, *words, *shared, python], folder, cache, **variables)
        if not used.out or not json.loads(used.out)["builds"]:
            raise SystemExit(f"fpin built nothing in {folder}: {used.out.decode()[-2000:]}")
        return used

    def triton(self, file: Path, builds: list[str]) -> tuple[float, float]:
        """The times of the import, and of the compiles."""
        script = Path(__file__).with_name("triton_compile.py")
        words = [self.options.python, "-B", script, file, self.options.arch, *builds]
        used = measure(words, file.parent)
        if used.status:
            raise SystemExit(f"Triton alone fails on {file}")
        importing, compiling = map(float, used.out.split()[-2:])
        return importing, compiling

    def traced_fix(self, file: Path, folder: Path) -> tuple[float, float, bytes]:
        """The seconds of the import and of the rest, and the report. The trace has the first,
        since a file imports other things with no GPU than under fpin's mock of one."""
        trace = folder / "trace.json"
        words: Words = ["fix", "--diff", "--infer", file]
        used = self.fpin(words, Path.cwd(), folder / "cache", FPIN_TRACE=str(trace))
        events = json.loads(trace.read_bytes())["traceEvents"]
        importing = sum(each["dur"] for each in events if each["name"] in IMPORTING) / 1e6
        return importing, used.wall - importing, used.out

    def rerun(self) -> Iterator[Row]:
        for file in self.options.files:
            with tempfile.TemporaryDirectory() as folder:
                runs = [self.traced_fix(file, Path(folder)) for _ in range(1 + REPEATS)]
            imports, (cold, *warm), reports = zip(*runs, strict=True)
            if len(set(reports)) > 1:
                raise SystemExit(f"the cache gave another answer for {file}")
            importing, again = statistics.median(imports), statistics.median(warm)
            builds = len(json.loads(reports[0])["builds"])
            times = f"{cold:.1f} s and {again:.1f} s, beside {importing:.1f} s to import"
            name = f"`fix` of `{file.name}`, {builds} builds, cold over unchanged, importing aside"
            yield name, f"{cold / again:.1f} ({times})", "at least 10"

    def growth(self, name: str, count: int, shape: Callable[[int], tuple[str, list[str]]]) -> Row:
        def times(size: int) -> tuple[Usage, float]:
            text, builds = shape(size)
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "k.py")
                file.write_text(IMPORTS + text)
                given = [f"--signature={each}" for each in builds]
                used = self.fpin(["fix", "--diff", *given, file], file.parent)
                importing, compiling = self.triton(file, builds)
            if used.status:
                raise SystemExit(f"fix did not pin {size} {name}")
            used.cpu -= importing
            return used, compiling

        count *= self.options.size
        before, large, after = (times(n * count) for n in (1, 10, 1))
        ratio = 2 * large[0].cpu / (before[0].cpu + after[0].cpu)
        own = 2 * large[1] / (before[1] + after[1])
        figure = f"{ratio:.1f}, in {large[0].peak_bytes / 1e9:.2f} GB; Triton alone {own:.1f}"
        target = "at most 12, or 1.2 times Triton's; under 2 GB"
        return f"`fix`, {10 * count} {name} over {count}, importing aside", figure, target

    def sites(self) -> Iterator[Row]:
        yield self.growth("sites in a kernel", 20, lambda n: (separate_sums(n), configs(1)))

    def chain(self) -> Iterator[Row]:
        yield self.growth("terms of one sum", 20, lambda n: (chained_sums(n), configs(1)))

    def kernels(self) -> Iterator[Row]:
        yield self.growth("kernels in a file", 5, kernels)

    def configs(self) -> Iterator[Row]:
        yield self.growth("configs", 5, lambda n: (separate_sums(4), configs(n)))

    def verify(self) -> Iterator[Row]:
        for old in sorted(self.options.edits.rglob("old.py")) if self.options.edits else ():
            used = self.fpin(["verify", "old.py", "new.py"], old.parent)
            builds = [f"{b['kernel']}={b['signature']}" for b in json.loads(used.out)["builds"]]
            importing, compiling = self.triton(old, builds[:1])
            ratio = used.cpu / (importing + compiling)
            times = f"{used.cpu:.1f} s; {importing:.1f} s import and {compiling:.2f} s compile"
            name = f"`verify` of `{old.parent.name}`, over importing and compiling one version"
            yield name, f"{ratio:.1f} ({times})", ""


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("files", nargs="*", type=lambda text: Path(text).absolute())
    parser.add_argument("--edits", type=lambda text: Path(text).absolute())
    parser.add_argument("--python", default="python3", help="a name on PATH, or an absolute path")
    parser.add_argument("--only", default="rerun,sites,chain,kernels,configs,verify")
    parser.add_argument("--size", type=int, default=1, help="multiplies the generated sizes")
    options = parser.parse_args()
    print("| Work | Ratio | Target |\n|---|---|---|")
    for row in options.only.split(","):
        for cells in getattr(Bench(options), row)():
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
