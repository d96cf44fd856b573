"""usage: manual.py ROOT: compare the manual and --help with what the program takes and gives."""

import re
import subprocess
import sys
from pathlib import Path

root = Path(sys.argv[1])
COMMANDS = {"check", "fix", "verify", "audit", "explain", "launches"}
COMMANDS |= {"rules", "doctor", "batch", "mcp"}
OPTION = r"(?<![\w-])(--[a-z][a-z-]+|-[pj])\b"


def takes(command, option):
    # The second option is unknown, so no command starts.
    words = ["fpin", command, f"{option}=1", "--stop-here"]
    return "does not take" not in subprocess.run(words, capture_output=True, text=True).stderr


def same(what, found, wanted):
    assert found == wanted, f"{what}: lacks {wanted - found}, and has too many {found - wanted}"


source = (root / "tools/cli/Options.cpp").read_text()
table = source[source.index("flagsOf(Options &O) {") : source.index("Error unknown(")]
options = set(re.findall(r'\{"(-[\w-]+)",', table))
same(
    "--help",
    set(re.findall(OPTION, subprocess.check_output(["fpin", "--help"], text=True))),
    options,
)

manual = (root / "docs/commands.md").read_text().split("## Options")[1].split("\n## ")[0]
listed = {}
for names, commands in re.findall(r"^\| (`-.*?`) \| (.*?) \|", manual, re.MULTILINE):
    for option in re.findall(OPTION, names):
        listed[option] = COMMANDS if commands == "all" else set(re.findall(r"`(\w+)`", commands))
same("the options table", set(listed), options)
for option, commands in listed.items():
    same(option, commands, {each for each in COMMANDS if takes(each, option)})

causes = "".join(path.read_text() for path in (root / "support").glob("*Causes.def"))
codes = re.findall(r'^FPIN_CAUSE\(\s*\w+,\s*"([\w-]+)"', causes, re.MULTILINE)
assert len(codes) == len(set(codes)), "a code stands twice"
rows = re.findall(r"^\| `([\w-]+)` \|", (root / "docs/reasons.md").read_text(), re.MULTILINE)
same("the table of reasons", set(rows), set(codes))
