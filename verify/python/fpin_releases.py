"""Knows what a later release of Triton does in another way."""

import re

from fpin_operands import Json, Types
from fpin_sites import PINNED_CALLS, Site

# Each change, with the release that made it.
_ORDER = (3, 8), "adds these elements in another order"
_ZERO = (3, 8), "negates +0 to -0, where the old one gives +0"
_TYPE = (3, 9), "keeps bfloat16 here, where the old one takes float32"


def number_of(release: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", release)[:2]))


def change_between(old: str, new: str, site: Site, types: Types, share: int) -> str:
    """Empty if there is none. Each thread holds `share` elements of the operand."""
    kinds = types[site.source.span(site.node)]
    operands = {kind for each in site.operands.values() for kind in types[site.source.span(each)]}
    if site.form == "negation":
        turn, change = _ZERO
    # A thread's chain became a tree, which is the same for two elements.
    elif site.form in PINNED_CALLS or (site.form in ("sum", "softmax") and share > 2):
        turn, change = _ORDER
    # Beside a float32, a bfloat16 becomes one anyway.
    elif site.form in ("promotion", "cumsum") and operands & {"bf16", "fp32"} == {"bf16"}:
        turn, change = _TYPE
    else:
        return ""
    is_floating = any("fp" in kind or kind == "bf16" for kind in kinds)
    applies = is_floating and number_of(old) < turn <= number_of(new) and not _is_in_a_helper(site)
    return f"the new Triton {change}" if applies else ""


def layouts_in(ttgir: str) -> Json:
    """Which thread holds which element, in the blocks that are reduced, and that are stored."""
    names = dict(re.findall(r"^(#\w+) = (#ttg\..*)", ttgir, re.MULTILINE))

    def layouts(before: str) -> list[str]:
        found = re.findall(before + r"tensor<((?:\d+x)+).*?, (#.*?)>(?:[,)]| loc)", ttgir)
        spelled = (
            re.sub(r"#\w+", lambda name: names.get(name[0], name[0]), a + b) for a, b in found
        )
        return sorted(set(spelled))

    return {"reduced": layouts(r"\}\) : \("), "stored": layouts(r"tt\.store .*? : ")}


def _is_in_a_helper(site: Site) -> bool:
    before = site.source.data[: site.source.span(site.node)[0]]
    return before.rfind(b"# fpin: CORE_V1") > before.rfind(b"# End of fpin's helpers.")
