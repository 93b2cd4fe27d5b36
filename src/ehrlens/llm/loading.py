"""Choosing a device and a precision, and telling one model's weights from another's."""

import hashlib
import logging
import sys
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import torch

from ehrlens.errors import InputError
from ehrlens.hub import hub_errors

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def pick_device(device: str | torch.device = "auto") -> torch.device:
    """The named device, or for `auto` the GPU if there is one."""
    if device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        chosen = torch.device(device)
    except RuntimeError as error:
        raise InputError(f"Unknown device {device!r}. Use auto, cpu, cuda, cuda:N or mps.") from error
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    present = accelerator and accelerator.type == chosen.type and (chosen.index or 0) < torch.accelerator.device_count()
    if chosen.type != "cpu" and not present:
        raise InputError(f"PyTorch {torch.__version__} finds no GPU {str(chosen)!r} here. Use the device auto or cpu.")
    return chosen


def pick_dtype(dtype: str | torch.dtype, device: str | torch.device) -> torch.dtype:
    """The named precision, or for `auto` bfloat16 where the hardware has instructions for it."""
    if dtype == "auto":
        kind = torch.device(device).type
        if kind == "cpu":
            native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
            return torch.bfloat16 if native else torch.float32
        return torch.bfloat16 if kind == "cuda" and torch.cuda.is_bf16_supported(False) else torch.float16
    chosen = DTYPES.get(dtype) if isinstance(dtype, str) else dtype
    if chosen is None or chosen not in DTYPES.values():
        raise InputError(f"Unknown precision {dtype!r}. Use auto, {', '.join(DTYPES)}.")
    return chosen


def import_bitsandbytes() -> None:
    """Import it without `kernels`, through which it would fetch code from the hub and run it. peft imports it too."""
    if "bitsandbytes" in sys.modules or not find_spec("bitsandbytes"):
        return
    logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)
    with patch("kernels.get_kernel", side_effect=ImportError) if find_spec("kernels") else nullcontext():
        import bitsandbytes  # noqa: F401


def pinned_commit(name: str, revision: str | None = None) -> str | None:
    """A hub model's commit, so that all its files are read from one. None for a folder."""
    from transformers.utils import cached_file

    if not Path(name).is_dir():
        with hub_errors(name):
            return Path(cached_file(name, "config.json", revision=revision)).parent.name
    if not (Path(name) / "config.json").is_file():
        raise InputError(f"Cannot load the model {name!r}: the folder has no config.json.")
    return None


def folder_digest(folder: Path) -> str:
    contents = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.is_file() and not path.name.startswith("."):
            with path.open("rb") as file:
                contents.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return contents.hexdigest()


def model_identity(name: str) -> str:
    return pinned_commit(name) or folder_digest(Path(name))


def weights_digest(network: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for parameter in network.parameters():
        digest.update(parameter.detach().cpu().float().numpy().tobytes())
    return digest.hexdigest()
