"""usage: build_lines.py REPORT SOURCE=VALUE...: build with each of the report's `build_lines`.

It fails unless ptxas gets that value of --fmad for each source. The object's own record of its
options is the evidence.
"""

import json
import subprocess
import sys
from pathlib import Path

lines = json.loads(Path(sys.argv[1]).read_text())["build_lines"]
wanted = dict(each.split("=") for each in sys.argv[2:])
sources = " ".join(wanted)

# As much of PyTorch's class as the lines lean on: one call compiles all sources, with a dict.
BUILD_EXTENSION = """
import subprocess, types
class BuildExtension:
    def __init__(self):
        def compile(sources, output_dir, extra_postargs):
            for source in sources:
                out = f"{output_dir}/{source.split('/')[-1]}.o"
                words = ["nvcc", "-c", source, "-o", out, *extra_postargs["nvcc"]]
                subprocess.run(words, check=True)
            return sources
        self.compiler = types.SimpleNamespace(compile=compile)
    def build_extension(self, extension):
        flags = {"cxx": [], "nvcc": ["-arch=sm_90"]}
        self.compiler.compile(extension, output_dir="setup_py", extra_postargs=flags)
BuildWithFmad = BuildExtension
"""

Path("CMakeLists.txt").write_text(
    "cmake_minimum_required(VERSION 3.20)\nset(CMAKE_CUDA_ARCHITECTURES 90)\nproject(k CUDA)\n"
    f"add_library(k OBJECT {sources})\n{lines['cmake']}"
)
Path("Makefile").write_text(
    f"all: $(patsubst src/%,make/%.o,{sources})\n"
    f"make/%.o: src/%\n\tnvcc -arch=sm_90 -c $< -o $@\n{lines['make']}"
)
Path("setup.py").write_text(
    f"{BUILD_EXTENSION}{lines['setup_py']}BuildWithFmad().build_extension({list(wanted)})\n"
)

for kind, command in (
    ("cmake", "cmake -S . -B cmake && cmake --build cmake"),
    ("make", "make"),
    ("setup_py", f"{sys.executable} setup.py"),
):
    Path(kind).mkdir()
    subprocess.run(command, shell=True, check=True)
    for source, value in wanted.items():
        (built,) = Path(kind).rglob(f"{Path(source).name}.o")
        assert (b"-fmad false" in built.read_bytes()) == (value == "false"), (kind, source)
