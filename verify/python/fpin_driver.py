"""Stands in for Triton's driver, so that code which asks for its target needs no GPU."""

from types import SimpleNamespace
from typing import Any

from triton.backends.compiler import GPUTarget
from triton.runtime import driver


class MockDriver:
    def __init__(self, architecture: int) -> None:
        self.target = GPUTarget("cuda", architecture, 32)
        properties = {"multiprocessor_count": 132, "max_shared_mem": 232448, "warpSize": 32}
        self.utils = SimpleNamespace(get_device_properties=lambda _: properties)

    def get_current_target(self) -> Any:
        return self.target

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int = 0) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return __import__("torch").device("cpu")

    def get_benchmarker(self) -> Any:
        def benchmark(call: Any, quantiles: Any = None, **_: Any) -> Any:
            call()
            return [1.0] * len(quantiles) if quantiles else 1.0

        return benchmark


def install(architecture: int) -> MockDriver:
    mock = MockDriver(architecture)
    driver.set_active(mock)
    return mock
