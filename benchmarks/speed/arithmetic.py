"""The arithmetic that some prompts need, and the rate at which this machine multiplies matrices."""

import time
from typing import Any

import torch

from ehrlens.llm.kernels import Prepacked, can_prepack
from ehrlens.llm.work import shared_length


def operations(config: Any, prompts: list[list[int]]) -> float:
    """For a model like Llama, with every shared prefix read once: its linear layers and its attention."""
    width = config.hidden_size
    key_width = width * config.num_key_value_heads // config.num_attention_heads
    weights = 2 * width * (width + key_width) + 3 * width * config.intermediate_size
    total, previous = 0.0, []
    for tokens in sorted(prompts):
        start, stop = shared_length(previous, tokens), len(tokens)
        total += 2 * weights * (stop - start) + 2 * width * (stop**2 - start**2)
        previous = tokens
    return total * config.num_hidden_layers


def matrix_rate(dtype: torch.dtype, device: torch.device) -> float:
    """Operations a second: the best of several large products, on a CPU through either of PyTorch's libraries."""
    size = 2048 if device.type == "cpu" else 8192
    matrix = torch.randn(size, size, device=device).to(dtype)
    ways = [lambda: matrix @ matrix.T]
    if can_prepack(device, dtype):
        layer = Prepacked(torch.nn.Linear(size, size, bias=False, dtype=dtype))
        ways.append(lambda: layer(matrix))
    seconds = []
    for way in ways * 10:
        start = time.perf_counter()
        way()[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds)
