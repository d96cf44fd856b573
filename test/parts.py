"""usage: parts.py TEST: write each `//--- NAME` part of a test to the file NAME."""

import re
import sys
from pathlib import Path

pieces = re.split(r"^//--- (.+)\n", Path(sys.argv[1]).read_text(), flags=re.MULTILINE)
for name, text in zip(pieces[1::2], pieces[2::2], strict=True):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
