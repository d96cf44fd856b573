"""Python runs this at its start when fpin's --run puts this folder first on its path."""

import importlib.machinery
import importlib.util
import os
import sys


def _run_the_hidden_one() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    others = [folder for folder in sys.path if os.path.abspath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if "FPIN_RECORD_MODE" in os.environ:
    __import__("fpin_opened").watch()
    after = __import__("fpin_imports").after
    after("triton", lambda: __import__("fpin_record").record_program())
    if os.environ["FPIN_RECORD_MODE"] == "mock":
        architecture = int("".join(filter(str.isdigit, os.environ["FPIN_RECORD_ARCH"])))
        after("torch", lambda: __import__("fpin_torch").pretend(architecture))
_run_the_hidden_one()
