"""Measures fpin's speed, each figure as a ratio of two times taken in this run.

    speed.py ROOT PATH... [-p BUILD_DIR] [--only ROW,...] [--python-tree DIR] [-- NVCC_FLAGS]

PATH are CUDA files or folders under ROOT, which is copied first. The rows are compile, programs,
quick, python, threads and scale. A row whose other tool is missing says so.
"""

import argparse
import functools
import json
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common import parse_with_flags, parser_for

Words = Sequence[str | Path]
Row = tuple[str, str, str]

REPEATS = 3


@dataclass
class Usage:
    wall: float
    cpu: float
    peak_bytes: int
    status: int
    out: bytes


def measure(words: Words, folder: Path, cache: Path | None = None, **variables: str) -> Usage:
    """With no `cache`, the run is cold."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as out:
        environment = os.environ | {"FPIN_CACHE_DIR": str(cache or empty)} | variables
        start = time.perf_counter()
        child = subprocess.Popen(
            words, cwd=folder, env=environment, stdout=out, stderr=subprocess.DEVNULL
        )
        _, status, used = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        cpu = used.ru_utime + used.ru_stime
        return Usage(wall, cpu, used.ru_maxrss << 10, child.returncode, out.read())


def spread(ratios: list[float]) -> str:
    if not ratios:
        return "no file"
    low, high = min(ratios), max(ratios)
    return f"{statistics.median(ratios):.2f} ({low:.2f} to {high:.2f}, {len(ratios)} files)"


class Bench:
    def __init__(self, options: argparse.Namespace, root: Path) -> None:
        self.options, self.root = options, root
        given = [root / path for path in options.paths]
        found = [file for p in given for file in (sorted(p.rglob("*.cu")) if p.is_dir() else [p])]
        self.files = [file for file in found if self.flags_of(file) is not None]

    def flags_of(self, file: Path) -> list[str] | None:
        flags: list[str] = self.options.flags
        if not self.options.database:
            return flags
        for entry in json.loads((self.options.database / "compile_commands.json").read_bytes()):
            if Path(entry["directory"], entry["file"]).resolve() == file.resolve():
                words = entry.get("arguments") or shlex.split(entry["command"])
                own = ("-I", "-D", "-O", "-std", "--use_fast", "-use_fast", "--ex", "-ex")
                return [word for word in words if word.startswith(own)] + flags
        return None

    def fpin(self, command: str, files: Sequence[Path], threads: int = 1) -> Words:
        shared = ["--gpu=off", f"--arch={self.options.arch}", "--format=json", f"-j{threads}"]
        flags = ["--", *self.options.flags]
        database = ["-p", self.options.database] if self.options.database else []
        return [self.options.fpin, *command.split(), *shared, *database, *files, *flags]

    def each_file(self, work: Callable[[Path], list[float] | None]) -> list[list[float]]:
        with ThreadPoolExecutor(self.options.jobs) as pool:
            return [ratios for ratios in pool.map(work, self.files) if ratios]

    def nvcc(self, file: Path) -> Usage:
        words: Words = ["nvcc", "-cubin", f"-arch={self.options.arch}", file, "-o", os.devnull]
        return measure([*words, *(self.flags_of(file) or [])], self.root)

    def compile(self) -> Iterator[Row]:
        @functools.cache
        def includer_time(name: str) -> float:
            return self.nvcc(self.root / name).cpu

        def work(file: Path) -> list[float] | None:
            if (before := self.nvcc(file)).status:
                return None
            with tempfile.TemporaryDirectory() as cache:
                cold, *warm = (
                    measure(self.fpin("check", [file]), self.root, Path(cache))
                    for _ in range(1 + REPEATS)
                )
            fix = measure(self.fpin("fix --diff", [file]), self.root)
            if max(cold.status, fix.status) > 1 or any(each.out != cold.out for each in warm):
                raise SystemExit(f"fpin failed on {file}, or its cache gave another answer")
            one = (before.cpu + self.nvcc(file).cpu) / 2
            again = statistics.median(each.wall for each in warm)
            sites = len(json.loads(cold.out)["sites"])
            # An edit to a header is verified in the other files that include it, too.
            builds = json.loads(fix.out)["builds"]
            every = one + sum(includer_time(each["file"]) for each in builds if each["companion"])
            ratios = [sites, fix.cpu / one, fix.cpu / every, cold.cpu / one, cold.wall / again]
            if self.options.verbose:
                print(file.name, f"{one:.2f} s", *(f"{each:.2f}" for each in ratios), flush=True)
            return ratios

        results = self.each_file(work)
        for column, name, target in (
            (1, "`fix`, cold, CPU time over `nvcc -cubin`'s", "at most 6"),
            (2, "`fix`, over that of every file that it had to build", ""),
            (3, "`check`, cold, over the file's own", "at most 3"),
            (4, "`check`, cold over unchanged", "at least 30"),
        ):
            yield name, spread([each[column] for each in results]), target
            yield "The same, files with sites", spread([e[column] for e in results if e[0]]), target

    def programs(self) -> Iterator[Row]:
        """Each PATH is a program, of which `fix` gets all the files that compile."""

        def compile_all(files: Sequence[Path]) -> dict[Path, float]:
            with ThreadPoolExecutor(self.options.threads) as pool:
                every = zip(files, pool.map(self.nvcc, files), strict=True)
                return {file: used.cpu for file, used in every if not used.status}

        def work(path: str) -> tuple[float, str] | None:
            before = compile_all([f for f in self.files if f.is_relative_to(self.root / path)])
            if not before:
                return None
            traces = self.options.traces
            traced = {"FPIN_TRACE": str(traces / f"{Path(path).name}.json")} if traces else {}
            words = self.fpin("fix --diff", [*before], self.options.threads)
            fix = measure(["timeout", str(self.options.limit), *words], self.root, None, **traced)
            report = json.loads(fix.out) if fix.out else defaultdict(list)
            others = {self.root / each["file"] for each in report["builds"] if each["companion"]}
            every = (sum(before.values()) + sum(compile_all([*before]).values())) / 2
            every += sum(compile_all([*others]).values())
            # The time of a program that is killed is not counted for its parent.
            ratio = (fix.cpu if fix.out else self.options.limit) / every
            if self.options.verbose:
                idle = compile_all([self.root / name for name in report["bystanders"]])
                with_idle = ratio * every / (every + sum(idle.values()))
                pinned = [each["pinned"] for each in report["kernels"] if each["sites"]]
                print(
                    f"{path}: {ratio:.2f} x {every:.2f} s, status {fix.status},",
                    f"{sum(pinned)} of {len(pinned)} kernels pinned, {fix.peak_bytes / 1e9:.2f} GB",
                    f"({with_idle:.2f} with its {len(idle)} bystanders)" if idle else "",
                    flush=True,
                )
            return ratio, path if fix.out else f"{path}, unfinished"

        with ThreadPoolExecutor(self.options.jobs) as pool:
            results = sorted(filter(None, pool.map(work, self.options.paths)))
        for name, rank, target in (
            ("median", len(results) // 2, 4),
            ("90th percentile", len(results) * 9 // 10, 8),
            ("worst", len(results) - 1, 15),
        ):
            figure = "{:.1f} ({})".format(*results[rank]) if results else "no program"
            work_done = f"`fix`, cold, over `nvcc -cubin`: the {name} of {len(results)} programs"
            yield work_done, figure, f"at most {target}"

    def quick(self) -> Iterator[Row]:
        name = "`check --quick` after an edit, over clang-tidy"
        tidy, nvcc = shutil.which("clang-tidy-22"), shutil.which("nvcc")
        if not tidy or not nvcc or self.options.database:
            yield name, "needs clang-tidy-22 and nvcc, and no -p", ""
            return
        toolkit = Path(nvcc).resolve().parents[1]

        def work(file: Path) -> list[float] | None:
            flags = [flag for flag in self.options.flags if flag.startswith(("-I", "-D", "-std"))]
            flags += ["-xcuda", "--cuda-device-only", f"--cuda-gpu-arch={self.options.arch}"]
            flags += [f"--cuda-path={toolkit}", f"-isystem{toolkit}/include/cccl", "-nocudalib"]
            flags += ["-ferror-limit=0", "-w"]
            check = "-checks=-*,performance-type-promotion-in-math-fn"
            other = measure([tidy, "--quiet", check, file, "--", *flags], self.root)
            # It would have stopped early.
            if b"file not found" in other.out:
                return None
            with tempfile.TemporaryDirectory() as cache:
                measure(self.fpin("check --quick", [file]), self.root, Path(cache))
                with file.open("a") as source:
                    source.write("\n__device__ float edited(float a) { return a * a + 1; }\n")
                own = measure(self.fpin("check --quick", [file]), self.root, Path(cache))
            return [own.wall / other.wall] if b"a * a" in own.out else None

        saved = {file: file.read_bytes() for file in self.files}
        yield name, spread([each[0] for each in self.each_file(work)]), "at most 0.5"
        for file, text in saved.items():
            file.write_bytes(text)

    def python(self) -> Iterator[Row]:
        name = "A Python tree with no kernel, over `ast-grep`"
        tree, grep = self.options.python_tree, shutil.which("ast-grep")
        if not tree or not grep:
            yield name, "needs --python-tree and ast-grep", ""
            return
        other, own = (
            min(measure(words, tree).wall for _ in range(REPEATS))
            for words in (
                [grep, "run", "--lang=python", "--pattern=$A * $B + $C", "."],
                [self.options.fpin, "check", "--hook", "."],
            )
        )
        yield name, f"{own / other:.2f} ({sum(1 for _ in tree.rglob('*.py'))} files)", "at most 1"

    def threads(self) -> Iterator[Row]:
        for command in ("check", "fix --diff"):
            count = self.options.jobs
            one, many = (measure(self.fpin(command, self.files, n), self.root) for n in (1, count))
            if one.out != many.out:
                raise SystemExit(f"{command} gives another report on {count} threads")
            yield f"`{command}`, `-j1` over `-j{count}`", f"{one.wall / many.wall:.2f}", ""
            yield "Its peak memory, `-j1`", f"{one.peak_bytes / 1e9:.2f} GB", "under 2 GB"

    def scale(self) -> Iterator[Row]:
        def source(number: int, kernels: int, sites: int, terms: int) -> str:
            def site(at: int) -> str:
                parts = [f"x[{at + k}] * z[{at + k}]" for k in range(terms)]
                return f"  y[{at} * n + i] = " + "\n    + ".join(parts) + ";\n"

            body = "".join(map(site, range(sites)))
            return "".join(
                f"__global__ void k{number}_{each}(float *y, const float *x, int n) {{\n"
                f"  int i = threadIdx.x + {each};\n  const float *z = x + i;\n{body}}}\n"
                for each in range(kernels)
            )

        def fix_and_compile(files: int, *shape: int) -> tuple[Usage, float]:
            with tempfile.TemporaryDirectory() as folder:
                sources = [Path(folder, f"k{number}.cu") for number in range(files)]
                for number, file in enumerate(sources):
                    file.write_text(source(number, *shape))
                words = [self.options.fpin, "fix", "--diff", "--gpu=off", "-j1"]
                used = measure([*words, f"--arch={self.options.arch}"], Path(folder))
                if used.status:
                    raise SystemExit(f"fix did not pin {files} files of {shape}")
                return used, sum(self.nvcc(file).cpu for file in sources)

        size = self.options.size
        for name, count, shape in (
            ("kernels", 50 * size, lambda n: (1, n, 2, 2)),
            ("sites in a kernel", 100 * size, lambda n: (1, 1, n, 2)),
            ("terms in a sum", 160 * size, lambda n: (1, 1, 1, n)),
            ("files", 5 * size, lambda n: (n, 2, 2, 2)),
        ):
            before, large, after = (fix_and_compile(*shape(n * count)) for n in (1, 10, 1))
            ratio = 2 * large[0].cpu / (before[0].cpu + after[0].cpu)
            nvcc = 2 * large[1] / (before[1] + after[1])
            figure = f"{ratio:.1f} (nvcc: {nvcc:.1f}), in {large[0].peak_bytes / 1e9:.2f} GB"
            target = f"at most {max(12, 1.2 * nvcc):.0f}, under 2 GB"
            yield f"`fix`, {10 * count} {name} over {count}", figure, target


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("paths", nargs="*", default=["."])
    parser.add_argument("-p", dest="database", type=lambda text: Path(text).absolute())
    parser.add_argument("--only", default="compile,quick,python,threads,scale")
    parser.add_argument("--python-tree", type=Path)
    parser.add_argument("--size", type=int, default=1, help="multiplies the sizes of `scale`")
    parser.add_argument("--limit", type=int, default=3600, help="seconds for each of `programs`")
    parser.add_argument("--threads", type=int, default=1, help="for each of `programs`")
    parser.add_argument("--traces", type=lambda text: Path(text).absolute(), help="their folder")
    parser.add_argument("--verbose", action="store_true")
    options = parse_with_flags(parser)
    with tempfile.TemporaryDirectory() as scratch:
        # A database names the files where they are. Only `quick` edits any, and it takes none.
        root = options.root.resolve()
        if not options.database:
            root = Path(shutil.copytree(root, Path(scratch, "tree"), symlinks=True))
        bench = Bench(options, root)
        print("| Work | Ratio | Target |\n|---|---|---|")
        for row in options.only.split(","):
            for cells in getattr(bench, row)():
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
