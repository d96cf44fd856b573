"""usage: tour.py PAGE: write the page's files, run its commands, and look for what it quotes."""

import re
import subprocess
import sys
from pathlib import Path

page = Path(sys.argv[1]).read_text()
for text, name in re.findall(r"```cpp\n(// (\S+)\n.*?)```", page, re.DOTALL):
    Path(name).write_text(text)
examples = re.findall(r"```console\n\$ (.*?)\n(.*?)```", page, re.DOTALL)
assert examples
for command, quoted in examples:
    words = [*command.split(), "--gpu=off"]
    said = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    for line in quoted.splitlines():
        assert f"\n{line}" in f"\n{said}", f"{command} does not print\n{line}\nbut\n{said}"
