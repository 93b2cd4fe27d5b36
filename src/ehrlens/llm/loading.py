"""Choosing a device and a precision, and explaining why a model would not load."""

import hashlib
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import torch

from ehrlens.errors import InputError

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


def weights_digest(network: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for parameter in network.parameters():
        digest.update(parameter.detach().cpu().float().numpy().tobytes())
    return digest.hexdigest()


@contextmanager
def hub_errors(name: str | Path) -> Iterator[None]:
    """Turn a failure to fetch or read the model `name` into one InputError."""
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"Cannot load the model {str(name)!r}: {_reason(name, error)}") from error


def _reason(name: str | Path, error: BaseException) -> str:
    from huggingface_hub import errors

    reasons = {
        errors.GatedRepoError: "it is gated. Accept its licence on huggingface.co, then run `hf auth login`.",
        errors.RevisionNotFoundError: "it has no such revision.",
        errors.RepositoryNotFoundError: "no folder or public model has that name. Check the spelling.",
        errors.HFValidationError: "no folder has that name, and it is not a valid hub name.",
        errors.LocalEntryNotFoundError: "it is not downloaded, and the hub cannot be reached. Check the name and the "
        "network, or give a folder.",
    }
    cause: BaseException | None = error
    while cause is not None and not Path(name).is_dir():
        for kind, reason in reasons.items():
            if isinstance(cause, kind):
                return reason
        cause = cause.__cause__ or cause.__context__
    if "trust_remote_code" in str(error):
        return "it needs to run its own code, which ehrlens never allows."
    return str(error).strip().partition("\n")[0]
