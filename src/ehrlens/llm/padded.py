"""Runners for models that cannot be packed: ordinary padded batches, with no shared prefixes."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import torch

from ehrlens.llm.work import Scoring, Writing, positions_depend_on_length

Work = TypeVar("Work", Scoring, Writing)
MAX_ROWS = 64


class CausalRunner:
    """Any causal model, whatever its attention or state."""

    def __init__(self, network: Any, token_budget: int, ends: set[int]) -> None:
        from transformers import DynamicCache, GenerationConfig

        self._network, self._ends = network, ends
        self.budget = 0 if positions_depend_on_length(network.config) else token_budget
        # `generate` fills unset options from the model's own, which may sample or penalise.
        network.generation_config = GenerationConfig(eos_token_id=network.generation_config.eos_token_id)
        # Left padding shifts positions and runs through a recurrent state.
        recurrent = any(DynamicCache(config=network.config).is_linear)
        self._pads_left = "position_ids" in inspect.signature(network.forward).parameters and not recurrent

    @torch.inference_mode()
    def score(self, work: Iterable[Scoring]) -> Iterator[dict[bytes, float]]:
        for batch in _batches(work, self.budget, lambda scoring: len(scoring.tokens)):
            yield self._score_batch(batch)

    def _score_batch(self, batch: list[Scoring]) -> dict[bytes, float]:
        tokens, mask = _pad([scoring.tokens for scoring in batch], self._network.device)
        wanted = torch.zeros_like(mask, dtype=torch.bool)
        for row, scoring in enumerate(batch):
            wanted[row, len(scoring.tokens) - scoring.choice_length : len(scoring.tokens)] = True
        head = self._network.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, inputs: (inputs[0][wanted][None],), prepend=True):
            logits = self._network(input_ids=tokens, attention_mask=mask, use_cache=False).logits[0]
        parts = logits.float().log_softmax(-1).split([scoring.choice_length for scoring in batch])
        return {
            key: part[range(len(choice)), choice].sum().item()
            for scoring, part in zip(batch, parts, strict=True)
            for key, choice in scoring.choices.items()
        }

    @torch.inference_mode()
    def generate(self, work: Iterable[Writing]) -> Iterator[dict[bytes, list[int]]]:
        for batch in _batches(work, self.budget, lambda writing: len(writing.tokens) + writing.limit):
            groups: dict[tuple[int, int], list[Writing]] = {}
            for writing in batch:
                groups.setdefault((writing.limit, 0 if self._pads_left else len(writing.tokens)), []).append(writing)
            for (limit, _), group in groups.items():
                tokens, mask = _pad([writing.tokens for writing in group], self._network.device, "left")
                ends = self._ends
                rows = self._network.generate(
                    tokens, attention_mask=mask, max_new_tokens=limit, eos_token_id=sorted(ends) or None, pad_token_id=0
                )[:, tokens.shape[1] :].tolist()
                yield {writing.key: _until_end(row, ends) for writing, row in zip(group, rows, strict=True)}


class Seq2SeqRunner:
    """Encoder-decoder models. The encoder sees both ways, so a common prefix saves nothing."""

    def __init__(self, network: Any, token_budget: int, ends: set[int], start_tokens: list[int]) -> None:
        self._network, self.budget, self._ends = network, token_budget, ends
        self._start = network.generation_config.decoder_start_token_id
        self._before_choice = [self._start, *start_tokens]  # BART's targets open with <s>.

    @torch.inference_mode()
    def score(self, work: Iterable[Scoring]) -> Iterator[dict[bytes, float]]:
        for batch in _batches(work, self.budget, lambda scoring: len(scoring.tokens)):
            inputs = self._encode([scoring.tokens for scoring in batch])
            # Every prompt has the same choices, and those that differ only in their last token share a pass.
            passes: dict[tuple[int, ...], list[int]] = {}
            choices = list(batch[0].choices.values())
            for column, choice in enumerate(choices):
                passes.setdefault(tuple(choice[:-1]), []).append(column)
            scores = torch.empty(len(batch), len(choices))
            for opening, columns in passes.items():
                read = torch.tensor([[*self._before_choice, *opening]] * len(batch), device=self._network.device)
                logits = self._network(**inputs, decoder_input_ids=read, use_cache=False).logits
                log_probs = logits[:, -len(opening) - 1 :].float().log_softmax(-1)
                for column in columns:
                    scores[:, column] = log_probs[:, range(len(opening) + 1), choices[column]].sum(-1)
            keys = [key for scoring in batch for key in scoring.choices]
            yield dict(zip(keys, scores.flatten().tolist(), strict=True))

    @torch.inference_mode()
    def generate(self, work: Iterable[Writing]) -> Iterator[dict[bytes, list[int]]]:
        for batch in _batches(work, self.budget, lambda writing: len(writing.tokens) + writing.limit):
            inputs = self._encode([writing.tokens for writing in batch])
            written: dict[bytes, list[int]] = {writing.key: [] for writing in batch}
            last, cache = torch.full((len(batch),), self._start, device=self._network.device), None
            while batch:
                output = self._network(**inputs, decoder_input_ids=last[:, None], cache=cache, use_cache=True)
                last, cache = output.logits[:, -1].argmax(-1), output.cache
                going = []
                for row, (writing, token) in enumerate(zip(batch, last.tolist(), strict=True)):
                    if token not in self._ends:
                        written[writing.key].append(token)
                        if len(written[writing.key]) < writing.limit:
                            going.append(row)
                if going and len(going) < len(batch):
                    cache.batch_select_indices(torch.tensor(going, device=last.device))
                    inputs["encoder_outputs"].last_hidden_state = inputs["encoder_outputs"].last_hidden_state[going]
                    inputs["attention_mask"], last = inputs["attention_mask"][going], last[going]
                batch = [batch[row] for row in going]
            yield written

    def _encode(self, rows: list[list[int]]) -> dict[str, Any]:
        tokens, mask = _pad(rows, self._network.device)
        encoded = self._network.get_encoder()(input_ids=tokens, attention_mask=mask)
        return {"encoder_outputs": encoded, "attention_mask": mask}


def _batches(work: Iterable[Work], budget: int, size: Callable[[Work], int]) -> Iterator[list[Work]]:
    """Consecutive items that fit the budget once padded."""
    batch: list[Work] = []
    for item in work:
        if batch and (len(batch) == MAX_ROWS or (len(batch) + 1) * max(size(item), *map(size, batch)) > budget):
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch


def _pad(rows: list[list[int]], device: torch.device, side: str = "right") -> tuple[torch.Tensor, torch.Tensor]:
    """The rows as one tensor, and its attention mask."""
    tensors = [torch.tensor(row) for row in rows]
    padded = torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=-1, padding_side=side).to(device)
    return padded.clamp(min=0), (padded >= 0).long()


def _until_end(tokens: list[int], ends: set[int]) -> list[int]:
    return tokens[: next((place for place, token in enumerate(tokens) if token in ends), len(tokens))]
