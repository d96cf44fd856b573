"""usage: snapshot.py CHECKOUT COPY: make a git repository of the checkout as it is now."""

import shutil
import subprocess
import sys

shutil.copytree(*sys.argv[1:], ignore=shutil.ignore_patterns(".git", ".fpin", ".*_cache", "build*"))
for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
    subprocess.run(["git", *words], cwd=sys.argv[2], check=True)
