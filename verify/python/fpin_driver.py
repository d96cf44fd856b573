"""Stands in for Triton's driver, so that code which asks for its target needs no GPU."""

from collections import defaultdict
from types import SimpleNamespace
from typing import Any

import triton.testing
from fpin_device import device_for
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import CudaDriver
from triton.runtime import driver


def _benchmark(call: Any, *_: Any, quantiles: Any = None, **__: Any) -> Any:
    call()
    return [1.0] * len(quantiles) if quantiles else 1.0


class MockKernel:
    """What a launch returns. Programs size their grids by it, and launch it again."""

    n_regs, n_spills, n_max_threads = 32, 0, 1024
    metadata = SimpleNamespace(shared=1024, num_warps=4)
    asm: dict[str, str] = defaultdict(str)

    def __getitem__(self, grid: Any) -> Any:
        return lambda *_, **__: None

    def _init_handles(self) -> None:
        pass


class MockDriver(CudaDriver):  # type: ignore[misc]
    """TorchInductor replaces a driver of any other class."""

    def __init__(self, architecture: int) -> None:
        self.target = GPUTarget("cuda", architecture, 32)
        device = device_for(architecture)
        properties = {
            "multiprocessor_count": device.multi_processor_count,
            "max_shared_mem": device.shared_memory_per_block_optin,
            "max_num_regs": device.regs_per_multiprocessor,
            "warpSize": device.warp_size,
        }
        self.utils = SimpleNamespace(get_device_properties=lambda _: properties)

    def get_current_target(self) -> Any:
        return self.target

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int = 0) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return __import__("torch").device("cuda", 0)

    def get_device_interface(self) -> Any:
        return __import__("torch").cuda

    def get_benchmarker(self) -> Any:
        return _benchmark


def install(architecture: int) -> MockDriver:
    mock = MockDriver(architecture)
    driver.set_active(mock)
    triton.testing.do_bench = triton.testing.do_bench_cudagraph = _benchmark
    return mock
