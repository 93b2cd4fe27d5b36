"""Fine-tune a language model on prompts and their answers, with the loss on the answers alone."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, TypeVar

import torch
from torch.nn import functional

from ehrlens.errors import InputError
from ehrlens.llm.model import Model
from ehrlens.llm.packed import can_pack
from ehrlens.llm.shards import digest
from ehrlens.llm.training import train
from ehrlens.llm.work import shared_length

Part = TypeVar("Part", bound=Sequence)
VERSION = 1  # of how training goes. Raising it sets aside the finished checkpoints
PACKED = 16  # examples that share one reading of a record, even if a step wants fewer
ROWS_AT_ONCE = 4  # of an encoder's


@dataclass(frozen=True)
class Recipe:
    epochs: int = 3
    examples_per_step: int = 16
    lora_rate: float = 2e-4
    ia3_rate: float = 3e-3
    full_rate: float = 5e-5
    lora_rank: int = 16
    gradient_checkpointing: bool = True
    seed: int = 0


class Example(NamedTuple):
    prompt: list[int]
    answer: list[int]


def fit(
    network: Any,
    parts: tuple[list[Part], list[Part]],
    loss_of: Callable[[Part], torch.Tensor],
    recipe: Recipe,
    rate: float,
    identity: object,
    cache: Path,
    dtype: str | torch.dtype = "auto",
) -> None:
    """Train on `parts[0]` and select on `parts[1]`. A part holds examples that run together; its loss is their sum."""
    training, dev = parts
    if not training:
        raise InputError("The training split is empty, so there is nothing to tune on.")
    rng, batches = Random(recipe.seed), list[list[Part]]([[]])
    for _ in range(recipe.epochs):
        for part in rng.sample(training, len(training)):
            if sum(map(len, batches[-1])) >= recipe.examples_per_step:
                batches.append([])
            batches[-1].append(part)
    if recipe.gradient_checkpointing:
        network.activation_checkpointing_enable()
    key = digest(
        json.dumps([VERSION, identity, recipe.epochs, recipe.examples_per_step, recipe.seed, rate, parts])
    ).hex()
    train(
        network,
        batches,
        lambda batch: loss_of(batch[0]) / recipe.examples_per_step,
        parts_of=lambda batch: ([part] for part in batch),
        dev_loss=(lambda: sum(float(loss_of(part)) for part in dev) / sum(map(len, dev))) if dev else None,
        learning_rate=rate,
        checkpoint=cache / "training" / f"{key}.safetensors",
        description="tuning",
        dtype=dtype,
    )


def in_rows(examples: list, size: int = ROWS_AT_ONCE) -> list[list]:
    return [examples[start : start + size] for start in range(0, len(examples), size)]


def examples_of(model: Model, pairs: Sequence[tuple[str, str]], most_tokens: int, ends: bool) -> list[Example]:
    """Tokenised as the engine will read them. An answer keeps its end token, unless it is cut at `most_tokens`."""
    prompter, examples = model.prompter, []
    end = [prompter.tokenizer.eos_token_id] if ends else []
    for prompt, answer in pairs:
        (before,) = prompter.tokens([prompt], chat=True)
        if model.is_encoder_decoder:
            own = prompter.start_tokens + prompter.plain(answer)
        else:
            ((before, own),) = prompter.join(prompt, before, [answer], chat=True)
            own = prompter.spelled_out(own)
        examples.append(Example(before, (own + end)[:most_tokens]))
    return examples


def _packs(examples: list[Example], most: int, longest: int) -> list[list[Example]]:
    """Examples that share most of their prompt, such as a record, so that it is read once for all of them."""
    packs: list[list[Example]] = []
    room = 0
    for example in sorted(examples):
        shared = shared_length(packs[-1][0].prompt, example.prompt) if packs else 0
        own = len(example.prompt) - shared + len(example.answer)
        if packs and len(packs[-1]) < most and 2 * shared > len(example.prompt) and own <= room:
            packs[-1].append(example)
            room -= own
        else:
            packs.append([example])
            room = longest - len(example.prompt) - len(example.answer)
    return packs


def causal_loss(network: Any, pack: Sequence[Example]) -> torch.Tensor:
    """One row: the shared prefix, then each example's rest, which sees the prefix and itself. Nothing is padded."""
    shared = min(min(shared_length(pack[0].prompt, one.prompt), len(one.prompt) - 1) for one in pack)
    tokens, positions, owners = pack[0].prompt[:shared], list(range(shared)), [0] * shared
    places: list[int] = []
    for owner, (prompt, answer) in enumerate(pack, start=1):
        rest = prompt[shared:] + answer[:-1]
        tokens, positions, owners = (
            tokens + rest,
            [*positions, *range(shared, shared + len(rest))],
            owners + [owner] * len(rest),
        )
        places += range(len(tokens) - len(answer), len(tokens))

    def tensor(values: list) -> torch.Tensor:
        return torch.tensor(values, device=network.device)

    if can_pack(network.config):
        inputs = {"position_ids": tensor([positions]), "logits_to_keep": tensor(places)}
        if len(pack) > 1:
            whose = tensor(owners)
            visible = ((whose == 0) | (whose == whose[:, None])).tril()
            blocked = torch.zeros(visible.shape, dtype=network.dtype, device=network.device)
            inputs["attention_mask"] = blocked.masked_fill(~visible, torch.finfo(network.dtype).min)[None, None]
        logits = network(input_ids=tensor([tokens]), use_cache=False, **inputs).logits[0]
    else:
        logits = network(input_ids=tensor([tokens]), use_cache=False).logits[0, places]
    losses = functional.cross_entropy(logits.float(), tensor([t for one in pack for t in one.answer]), reduction="none")
    return torch.stack([own.mean() for own in losses.split([len(one.answer) for one in pack])]).sum()


def seq2seq_loss(network: Any, rows: Sequence[Example]) -> torch.Tensor:
    def padded(sequences: list[list[int]]) -> torch.Tensor:
        tensors = [torch.tensor(sequence, device=network.device) for sequence in sequences]
        return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=-100)

    prompts, answers = padded([row.prompt for row in rows]), padded([row.answer for row in rows])
    read = padded([[network.generation_config.decoder_start_token_id, *row.answer[:-1]] for row in rows])
    logits = network(
        input_ids=prompts.clamp(min=0),
        attention_mask=(prompts >= 0).long(),
        decoder_input_ids=read.clamp(min=0),
        use_cache=False,
    ).logits
    losses = functional.cross_entropy(logits.float().flatten(0, 1), answers.flatten(), reduction="none")
    return (losses.view_as(answers).sum(1) / (answers >= 0).sum(1)).sum()


def _with_adapter(network: Any, how: str, rank: int) -> Any:
    from peft import IA3Config, LoraConfig, get_peft_model

    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear") if how == "lora" else IA3Config()
    try:
        network = get_peft_model(network, config)
    except ValueError as error:
        raise InputError(f"peft has no {how} adapter for the architecture {network.config.model_type}.") from error
    config.target_modules = sorted(config.target_modules)  # a set would be saved in another order each time
    return network


def tune(
    model: Model,
    training: list[Example],
    dev: list[Example],
    out: Path | str,
    recipe: Recipe,
    cache: Path | str,
    how: str,
) -> Any:
    """Save an adapter in `out`, `lora` or `ia3`, or for `full` the whole tuned model. Returns the trained network."""
    checkpoint, adapts = model.checkpoint, how != "full"
    torch.manual_seed(recipe.seed)
    # Gradients underflow in float16, and whole weights need float32 to take small steps.
    network = checkpoint.load_weights(
        checkpoint.dtype if adapts and checkpoint.dtype != torch.float16 else torch.float32,
        adapts and checkpoint.four_bit,
    )
    if checkpoint.device.type == "cpu":
        network.set_attn_implementation("eager")  # faster there than the fused kernel's backward pass
    if adapts:
        network = _with_adapter(network, how, recipe.lora_rank)

    def parts(examples: list[Example]) -> list[list[Example]]:
        if model.is_encoder_decoder:
            return in_rows(Random(recipe.seed).sample(examples, len(examples)))
        # A mask of our own would replace a sliding window's.
        window = getattr(checkpoint.config, "sliding_window", None) or model.context
        packable = can_pack(checkpoint.config) and window >= model.context
        return _packs(examples, max(PACKED, recipe.examples_per_step) if packable else 1, model.context + 1024)

    loss_of = seq2seq_loss if model.is_encoder_decoder else causal_loss
    rate = {"lora": recipe.lora_rate, "ia3": recipe.ia3_rate, "full": recipe.full_rate}[how]
    identity = [checkpoint.identity, {"lora": recipe.lora_rank, "full": False}.get(how, how)]
    fit(
        network,
        (parts(training), parts(dev)),
        lambda part: loss_of(network, part),
        recipe,
        rate,
        identity,
        Path(cache),
        checkpoint.dtype,
    )
    network.save_pretrained(out)
    if not adapts:
        checkpoint.tokenizer.save_pretrained(out)
    return network
