"""Faster linear layers for x86 processors: weights laid out once for oneDNN, in their own precision or in int8."""

import ctypes
import platform

import torch

TYPICAL_ROWS = 512  # A hint for the layout. It serves any number of rows.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class Prepacked(torch.nn.Module):
    """An ordinary linear layer repacks its weights on every call, which takes half the time of a decoding step."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), TYPICAL_ROWS)
        self.bias = layer.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")


class Int8(torch.nn.Module):
    """Weights with a scale for each output, and inputs with a scale for each token."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach().float()
        self.scales = weight.abs().amax(1).clamp_(min=1e-12) / 127
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.weight = torch.ops.onednn.qlinear_prepack(
            (weight / self.scales[:, None]).round_().to(torch.int8), [TYPICAL_ROWS, layer.in_features]
        )
        self.bias = layer.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        step = inputs.abs().amax(-1, keepdim=True).clamp_(min=1e-12) / 126  # one step spare, for rounding
        unsigned = (inputs / step).round_().add_(128).to(torch.uint8)  # oneDNN has no fast kernel for signed inputs
        outputs = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, self.weight, self.scales, self.zeros, None, 1.0, 0, inputs.dtype, "none", [], ""
        ).mul_(step)
        return outputs if self.bias is None else outputs.add_(self.bias)


def can_prepack(device: torch.device, dtype: torch.dtype) -> bool:
    if (
        device.type != "cpu"
        or platform.machine() not in ("x86_64", "AMD64")
        or not torch.backends.mkldnn.is_available()
    ):
        return False
    return dtype == torch.float32 or (dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def speed_up(network: torch.nn.Module, head: torch.nn.Module, int8: bool) -> None:
    """Replace the linear layers in place. The head and any adapter keep their precision."""
    for name in [name for name, module in network.named_modules() if type(module) is torch.nn.Linear]:
        layer = network.get_submodule(name)
        faster = (Int8 if int8 and layer is not head and "lora_" not in name else Prepacked)(layer)  # type: ignore[arg-type]
        for hook in layer._forward_pre_hooks.values():
            faster.register_forward_pre_hook(hook)
        network.set_submodule(name, faster)


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and faulting its pages in again costs a tenth of the time."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 256 << 20)
