"""lit's configuration. A test starts in an empty folder of its own with `%enter`."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import lit.formats

root = Path(__file__).resolve().parents[1]
programs = Path(config.fpin_build, "bin")

config.name = "fpin"
config.test_format = lit.formats.ShTest()
config.suffixes = [".cu", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(root / "test")
# Outside the checkout, so that its .gitignore and .clang-format do not apply.
scratch = Path(tempfile.gettempdir(), f"fpin-tests-{os.getuid()}")
config.test_exec_root = str(scratch)

for_pip = ("HOME", "_PROXY", "_CA_BUNDLE", "SSL_CERT_FILE")
for name, value in os.environ.items():
    if name.startswith(("FPIN_", "CUDA", "PIP_")) or name.upper().endswith(for_pip):
        config.environment[name] = value
toolkit = os.environ.get("FPIN_TOOLKIT", "")
config.environment["PATH"] = os.pathsep.join(
    [str(programs), str(Path(config.filecheck).parent), os.environ["PATH"]]
    + ["/usr/local/cuda/bin", f"{toolkit}/bin", config.llvm_tools, str(Path(sys.executable).parent)]
)
search_path = config.environment["PATH"]
for role in ("AUTHOR", "COMMITTER"):
    config.environment |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.invalid"}
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# Or what a test prints would depend on how long it takes.
config.environment["FPIN_QUIET_SECONDS"] = "100000"

oldest, newest = (str(root / ".fpin" / f"triton-{end}/bin/python") for end in ("oldest", "newest"))
config.environment["FPIN_PYTHON"] = oldest

python = shlex.quote(sys.executable)
config.substitutions += [
    ("%enter", "rm -rf %t && mkdir -p %t && cd %t"),
    ("%commit", "git commit -qm test"),
    ("%root", str(root)),
    ("%{nvcc}", shutil.which("nvcc", path=search_path) or "nvcc"),
    (
        "%{sarif-schema}",
        os.environ.get("FPIN_SARIF_SCHEMA", f"{root}/.fpin/sarif/sarif-schema.json"),
    ),
    ("%{triton-first}", shlex.quote(f"{Path(oldest).parent}{os.pathsep}{search_path}")),
    ("%corpus", str(root / "kernels_corpus")),
    ("%benchmark", f"{python} {root}/scripts/benchmark"),
    ("%exits", f"{python} {root}/test/exits.py"),
    ("%json", f"{python} {root}/test/query.py"),
    ("%parts", f"{python} {root}/test/parts.py %s"),
    ("%python", python),
    ("%{programs}", str(programs)),
    ("%{oldest}", oldest),
    ("%{newest}", newest),
    ("%{cpu-torch}", str(root / ".fpin/torch/bin/python")),
    ("%proof", "--gpu off --arch sm_90"),
]

device = subprocess.run([programs / "fpin-runner", "--device"], capture_output=True, check=False)
config.available_features.add("gpu" if device.returncode == 0 else "no-gpu")
for feature, program in (("ninja", "ninja"), ("chromium", "chromium"), ("fuzzer", "fpin-fuzz")):
    if shutil.which(program, path=search_path):
        config.available_features.add(feature)
nvcc = subprocess.run(["nvcc", "--version"], capture_output=True, text=True, env=config.environment)
config.available_features.update(f"nvcc-{each}" for each in re.findall(r"V([\d.]+)", nvcc.stdout))
nvcc_folder = Path(shutil.which("nvcc", path=search_path) or "nvcc").resolve().parent
if (nvcc_folder.parent / "include" / "curand_kernel.h").exists():
    config.available_features.add("curand")
if (root / ".fpin/torch/ready").exists():
    config.available_features.add("cpu-torch")
if "gpu" in config.available_features:
    torch = subprocess.run(["python3", "-c", "import torch, triton"], capture_output=True)
    config.available_features.update(["torch"] if torch.returncode == 0 else [])
