"""The one training loop: AdamW with warm-up and decay, mixed precision, and checkpoints that resume."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from tqdm import tqdm

from ehrlens.files import replacing
from ehrlens.llm.loading import pick_dtype

Batch = TypeVar("Batch")

CHECKPOINT_SECONDS = 60.0
WARM_UP_SHARE = 0.05


def train(
    network: torch.nn.Module,
    batches: Sequence[Batch],
    loss_of: Callable[[Batch], torch.Tensor],
    *,
    learning_rate: float,
    checkpoint: Path,
    description: str = "training",
) -> None:
    """One step for each batch, on the parameters that require gradients. A rerun goes on from `checkpoint`."""
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, learning_rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    device = parameters[0].device
    half = pick_dtype("auto", device) == torch.bfloat16
    done, saved_at = _restore(checkpoint, parameters, optimiser), time.monotonic()
    network.train()
    with tqdm(desc=description, total=len(batches), initial=done, mininterval=2) as progress:
        for step in range(done, len(batches)):
            share = (step + 1) / len(batches)
            optimiser.param_groups[0]["lr"] = learning_rate * min(share / WARM_UP_SHARE, 1.02 - share)
            torch.manual_seed(step)  # dropout is the same whether or not the run was interrupted
            with torch.autocast(device.type, torch.bfloat16, enabled=half):
                loss = loss_of(batches[step])
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
            progress.update()
            if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                _save(checkpoint, step + 1, parameters, optimiser)
                saved_at = time.monotonic()
    network.eval()


def _save(path: Path, done: int, parameters: list[torch.nn.Parameter], optimiser: torch.optim.Optimizer) -> None:
    tensors = {"done": torch.tensor(done)}
    for index, parameter in enumerate(parameters):
        state = {"value": parameter.data, **optimiser.state[parameter]}
        tensors |= {f"{index}.{name}": tensor for name, tensor in state.items()}
    with replacing(path) as scratch:
        save_file(tensors, scratch)


def _restore(path: Path, parameters: list[torch.nn.Parameter], optimiser: torch.optim.Optimizer) -> int:
    """Load a checkpoint and return its step; 0 if there is none, or it is damaged."""
    try:
        tensors = load_file(path, str(parameters[0].device))
    except (FileNotFoundError, SafetensorError):
        return 0
    done = int(tensors.pop("done"))
    for key, tensor in tensors.items():
        index, name = key.split(".")
        if name == "value":
            parameters[int(index)].data.copy_(tensor)
        else:
            optimiser.state[parameters[int(index)]][name] = tensor.clone()
    return done
