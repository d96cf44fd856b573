"""What a GPU said of each pair of the campaign, and the file that keeps it for a later prover."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

VERSION = 1


@dataclass(frozen=True)
class Difference:
    outputs: int
    ordinary: int
    """How many of those outputs came from ordinary inputs alone."""
    example: str


@dataclass
class Answers:
    device: str
    arch: str
    nvcc: str
    by_digest: dict[str, Difference | None] = field(default_factory=dict)
    """None for a pair that agreed on every input."""

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({"version": VERSION, **asdict(self)}, indent=0) + "\n")

    @staticmethod
    def load(path: Path) -> "Answers":
        saved = json.loads(path.read_text())
        if saved.pop("version", None) != VERSION:
            raise ValueError(f"{path} does not hold answers of version {VERSION}")
        found = {key: each and Difference(**each) for key, each in saved["by_digest"].items()}
        return Answers(**saved | {"by_digest": found})
