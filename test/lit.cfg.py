"""lit's configuration. A test starts in an empty folder of its own with `%enter`."""

import os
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

for name, value in os.environ.items():
    if name.startswith(("FPIN_", "CUDA")) or name == "HOME":
        config.environment[name] = value
toolkit = os.environ.get("FPIN_TOOLKIT", "")
config.environment["PATH"] = os.pathsep.join(
    [str(programs), str(Path(config.filecheck).parent), os.environ["PATH"]]
    + ["/usr/local/cuda/bin", f"{toolkit}/bin"]
)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

oldest, newest = (str(root / ".fpin" / f"triton-{end}/bin/python") for end in ("oldest", "newest"))
config.environment["FPIN_PYTHON"] = oldest

python = shlex.quote(sys.executable)
config.substitutions += [
    ("%enter", "rm -rf %t && mkdir -p %t && cd %t"),
    ("%corpus", str(root / "kernels_corpus")),
    ("%benchmark", f"{python} {root}/tools/benchmark"),
    ("%exits", f"{python} {root}/test/exits.py"),
    ("%json", f"{python} {root}/test/query.py"),
    ("%parts", f"{python} {root}/test/parts.py %s"),
    ("%python", python),
    ("%{programs}", str(programs)),
    ("%{oldest}", oldest),
    ("%{newest}", newest),
    ("%proof", "--gpu off --arch sm_90"),
]

device = subprocess.run([programs / "fpin-runner", "--device"], capture_output=True, check=False)
config.available_features.add("gpu" if device.returncode == 0 else "no-gpu")
if shutil.which("ninja"):
    config.available_features.add("ninja")
if "gpu" in config.available_features:
    torch = subprocess.run(["python3", "-c", "import torch, triton"], capture_output=True)
    config.available_features.update(["torch"] if torch.returncode == 0 else [])
