"""Holds the source to cmake/Folders.cmake: what a folder may include, its size, and no cycles.

usage: check_layout.py [ROOT]
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MAX_SOURCES = 20
TOP_FOLDERS = ("support", "matchers", "verify", "rewriters", "tools")


def declared_folders(root: Path) -> dict[str, set[str]]:
    """Each folder, with those that it uses."""
    text = (root / "cmake/Folders.cmake").read_text()
    folders = {}
    for arguments in re.findall(r"^fpin_folder\((.*?)\)", text, re.MULTILINE | re.DOTALL):
        name, *uses = arguments.partition("LINKS")[0].split()
        folders[name] = set(uses) - {"USES"}
    return folders


def includes_of(path: Path) -> list[PurePosixPath]:
    """Those of the project's own files."""
    found = map(PurePosixPath, re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE))
    return [each for each in found if each.parts[0] in TOP_FOLDERS or ".." in each.parts]


def cycle_in(graph: dict[str, set[str]]) -> Iterator[str]:
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "a cycle: " + " <- ".join(error.args[1])


def problems_in(root: Path) -> Iterator[str]:
    folders = declared_folders(root)
    yield from cycle_in(folders)
    # A header and its source count as one.
    needs: dict[str, set[str]] = {}
    for top in TOP_FOLDERS:
        for path in sorted([*(root / top).rglob("*.h"), *(root / top).rglob("*.cpp")]):
            name = path.relative_to(root)
            folder, own = str(name.parent), str(name.with_suffix(""))
            if folder not in folders:
                yield f"{name}: cmake/Folders.cmake does not list {folder}"
                continue
            for included in includes_of(path):
                if str(included.parent) not in folders[folder] | {folder}:
                    yield f"{name}: {folder} may not include {included}"
                needs.setdefault(own, set()).update({str(included.with_suffix(""))} - {own})
    yield from cycle_in(needs)
    for folder in folders:
        if (count := len(list((root / folder).glob("*.cpp")))) > MAX_SOURCES:
            yield f"{folder} has {count} sources; split it at {MAX_SOURCES}"


def main() -> int:
    root = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[1]
    problems = list(problems_in(root))
    for problem in problems:
        print(problem)
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
