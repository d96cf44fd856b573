"""Print lit's results as one closing line."""

import json
import sys
from collections import Counter
from pathlib import Path


def main() -> None:
    tests = json.loads(Path(sys.argv[1]).read_text())["tests"]
    counts = Counter(test["status"] for test in tests)
    passed, skipped = counts["PASS"], counts["SKIP"]
    print(f"{passed} passed, {len(tests) - passed - skipped} failed, {skipped} skipped")


if __name__ == "__main__":
    main()
