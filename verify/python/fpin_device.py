"""The GPU that the mocks of Triton's driver and of PyTorch say is there."""

from dataclasses import dataclass

# The name, the multiprocessors and the KiB of shared memory that a block may have.
_MODELS = {
    75: ("T4", 40, 64),
    80: ("A100", 108, 163),
    86: ("A10", 72, 99),
    89: ("L40S", 142, 99),
    90: ("H100", 132, 227),
    100: ("B200", 148, 227),
    120: ("RTX 5090", 170, 99),
}


@dataclass(frozen=True)
class Device:
    """Its fields have the names of PyTorch's device properties."""

    name: str
    major: int
    minor: int
    multi_processor_count: int
    shared_memory_per_block_optin: int
    shared_memory_per_multiprocessor: int
    shared_memory_per_block: int = 48 << 10
    regs_per_multiprocessor: int = 1 << 16
    max_threads_per_multi_processor: int = 2048
    max_threads_per_block: int = 1024
    warp_size: int = 32
    total_memory: int = 80 << 30
    L2_cache_size: int = 50 << 20


def device_for(architecture: int) -> Device:
    nearest = max((each for each in _MODELS if each <= architecture), default=min(_MODELS))
    name, processors, shared = _MODELS[nearest]
    major, minor = divmod(architecture, 10)
    return Device(f"NVIDIA {name}", major, minor, processors, shared << 10, (shared + 1) << 10)
