"""Puts the native programs into the wheel: what `cmake --install` gives, or those of FPIN_WHEEL."""

import os
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename


def unpack(wheel: Path, release: str, prefix: Path) -> None:
    """Fails unless the wheel is of this release, and runs on this machine."""
    if not wheel.is_absolute():
        raise ValueError("it must be an absolute path, since pip builds in another folder")
    with zipfile.ZipFile(wheel) as archive:
        name, version, _, tags = parse_wheel_filename(wheel.name)
        if (name, str(version)) != ("fpin", release):
            raise ValueError(f"it holds {name} {version}, and these sources are fpin {release}")
        if tags.isdisjoint(sys_tags()):
            raise ValueError("it is for another processor, or a newer glibc")
        for member in archive.infolist():
            file = Path(archive.extract(member, prefix))
            if not member.is_dir():
                file.chmod(member.external_attr >> 16 & 0o777)


class NativeHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="fpin-wheel-")
        scripts, data = self.gather(Path(self.scratch.name))
        for file in scripts.iterdir():
            build_data["shared_scripts"][str(file)] = file.name
        for file in filter(Path.is_file, data.rglob("*")):
            if file.parent != scripts:
                build_data["shared_data"][str(file)] = str(file.relative_to(data))
        # No part of it depends on the Python that installs it.
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def gather(self, prefix: Path) -> tuple[Path, Path]:
        """Gives the folder of the programs, and that of the other files."""
        if wheel := os.environ.get("FPIN_WHEEL"):
            try:
                unpack(Path(wheel), self.metadata.version, prefix)
            except (OSError, ValueError, zipfile.BadZipFile) as error:
                sys.exit(f"fpin: error: FPIN_WHEEL names {wheel}: {error}")
            unpacked = prefix / f"fpin-{self.metadata.version}.data"
            return unpacked / "scripts", unpacked / "data"
        if status := subprocess.call(["bash", Path(self.root, "scripts/install"), prefix]):
            sys.exit(status)
        return prefix / "bin", prefix

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
