"""Makes PyTorch look as if it had a GPU, so that a program gets as far as its launches.

Every tensor lies on the CPU, and tells the user's code that it is on the GPU. PyTorch's own code
is told the truth.
"""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

import torch
from fpin_device import Device, device_for
from torch.overrides import TorchFunctionMode
from torch.utils._device import DeviceContext

_CLAIMS = {"device": torch.device("cuda", 0), "is_cuda": True, "is_cpu": False, "get_device": 0}
# No kernel will fill these, and what the program reads from them should not be left to chance.
_UNFILLED = ("empty", "empty_like", "empty_strided", "new_empty")


def _is_asked_by_user(depth: int) -> bool:
    return str(sys._getframe(depth + 1).f_globals.get("__name__")).partition(".")[0] != "torch"


def _on_cpu(device: Any) -> Any:
    is_gpu = type(device) is int or (
        isinstance(device, str | torch.device) and str(device).startswith("cuda")
    )
    return "cpu" if is_gpu else device


class _Tensors(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, function: Any, _: Any, given: Any = (), named: Any = None) -> Any:
        named = dict(named or {})
        name = getattr(function, "__name__", "")
        if name == "__get__":
            name = getattr(function.__self__, "__name__", "")
        if name in _CLAIMS and given and isinstance(given[0], torch.Tensor):
            return _CLAIMS[name] if _is_asked_by_user(1) else function(*given)
        if name in ("cuda", "pin_memory"):
            return given[0]
        if name == "to":
            given = (*given[:1], *map(_on_cpu, given[1:2]), *given[2:])
        if "device" in named:
            named["device"] = _on_cpu(named["device"])
        named.pop("pin_memory", None)
        result = function(*given, **named)
        if name in _UNFILLED:
            result.untyped_storage().fill_(0)
        return result


class _Idle:
    """A stream, an event or a device's scope, none of which has work to do."""

    cuda_stream = idx = 0

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __enter__(self) -> "_Idle":
        return self

    def __exit__(self, *_: Any) -> None:
        pass

    def elapsed_time(self, _: Any) -> float:
        return 1.0

    record = synchronize = wait = wait_event = wait_stream = __exit__


def _answers_for(device: Device) -> dict[str, Any]:
    idle = ("current_stream", "default_stream", "stream")
    done = ("set_device", "synchronize", "init", "reset_peak_memory_stats", "set_stream")
    return {
        "is_available": True,
        "is_bf16_supported": device.major >= 8,
        "is_current_stream_capturing": False,
        "device_count": 1,
        "current_device": 0,
        "get_device_name": device.name,
        "get_device_capability": (device.major, device.minor),
        "get_device_properties": device,
        "mem_get_info": (device.total_memory, device.total_memory),
        **dict.fromkeys(idle, _Idle()),
        **dict.fromkeys(done),
    }


def _answering(real: Callable[..., Any], answer: Any) -> Callable[..., Any]:
    @functools.wraps(real)
    def pretended(*given: Any, **named: Any) -> Any:
        # Only PyTorch's question whether there is a GPU has an answer without one.
        is_truthful = real.__name__ in ("is_available", "device_count") and not _is_asked_by_user(1)
        return real(*given, **named) if is_truthful else answer

    return pretended


def pretend(architecture: int) -> None:
    """It leaves a PyTorch that has a GPU as it is."""
    if torch.cuda.is_available():
        return
    # torch.compile would build for the GPU, and run what it built.
    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    for name, answer in _answers_for(device_for(architecture)).items():
        setattr(torch.cuda, name, _answering(getattr(torch.cuda, name), answer))
    for name in ("device", "device_of", "_DeviceGuard", "Stream", "Event"):
        setattr(torch.cuda, name, type(name, (_Idle,), {}))
    # TorchInductor's generated code takes these short cuts.
    torch._C._cuda_getCurrentRawStream = lambda _: 0
    torch._C._dynamo.guards._empty_strided_cuda = lambda size, stride, dtype: torch.empty_strided(
        size, stride, dtype=dtype
    )

    start = DeviceContext.__init__
    DeviceContext.__init__ = lambda self, device: start(self, _on_cpu(device))
    generator = torch.Generator
    torch.Generator = type(generator)(
        "Generator", (generator,), {"__new__": lambda kind, device="cpu": generator.__new__(kind)}
    )

    # PyTorch leaves a mode while it serves a call, and a backward pass runs inside one.
    backward = torch.autograd.function.BackwardCFunction.apply

    def backward_in_mode(*given: Any) -> Any:
        with _Tensors():
            return backward(*given)

    torch.autograd.function.BackwardCFunction.apply = backward_in_mode
    _Tensors().__enter__()
