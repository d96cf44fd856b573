"""Keeps Triton out of the user's cache, for fpin's cubins and its mock timings are not real."""

import triton


def confine(folder: str) -> None:
    """It holds whatever the user's code then puts into the environment or into Triton's knobs."""

    def fixed(value: str | None) -> property:
        return property(lambda _: value, lambda *_: None, lambda _: None)

    knobs = type(triton.knobs.cache)
    knobs.dir = fixed(folder)
    knobs.dump_dir = fixed(f"{folder}-dumps")
    knobs.manager_class = fixed(None)
    # Only one Triton ever sees the folder, and hashing its library takes a second.
    triton.runtime.cache.triton_key = lambda: triton.__version__
