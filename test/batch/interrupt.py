"""Kills a batch after its first checkout, and resumes it. local.test makes the files."""

import json
import os
import pty
import subprocess
from pathlib import Path

words = ["fpin", "batch", "two", "three", "--out=again", "--gpu=off", "--arch=sm_90", "-j1"]


def resumed():
    done = subprocess.run([*words, "--format=json"], capture_output=True, check=False)
    assert done.returncode == 1, done
    return [checkout["resumed"] for checkout in json.loads(done.stdout)["checkouts"]]


# With no cache, the second checkout takes seconds.
screen, terminal = pty.openpty()
first = subprocess.Popen(words, stderr=terminal, env=os.environ | {"FPIN_CACHE_DIR": ""})
os.close(terminal)
shown = b""
while b"[##########..........] 1/2 finished two" not in shown:
    shown += os.read(screen, 4096)
first.kill()
first.wait()
assert not Path("again/report.json").exists()
assert resumed() == [True, False]

with open("two/k.cu", "a") as source:
    source.write("// changed\n")
assert resumed() == [False, True]
Path("two/vendor").mkdir()
Path("two/vendor/other.h").touch()
assert resumed() == [False, True]
Path("again/three.patch").write_text("damaged")
assert resumed() == [True, False]
assert "fmaf" in Path("again/three.patch").read_text()
