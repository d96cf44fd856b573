"""Builds the native programs, and puts what `cmake --install` gives into the wheel."""

import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class NativeHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.prefix = tempfile.TemporaryDirectory(prefix="fpin-wheel-")
        subprocess.run(["bash", Path(self.root, "scripts/install"), self.prefix.name], check=True)
        for file in filter(Path.is_file, Path(self.prefix.name).rglob("*")):
            place = file.relative_to(self.prefix.name)
            if place.parts[0] == "bin":
                build_data["shared_scripts"][str(file)] = file.name
            else:
                build_data["shared_data"][str(file)] = str(place)
        # No part of it depends on the Python that installs it.
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.prefix.cleanup()
