"""Attention for many sequences packed into one row, over a pool of keys and values that they share.

Each token that has been read owns a slot in the pool. Sequences with a common prefix list the same slots for it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ehrlens.llm.work import shared_length

# Tokens attend in blocks. Each is a few kernel calls, worth as much as a certain number of masked-out scores.
CPU_BLOCK_ROWS, CPU_BLOCK_COST = 128, 4096
GPU_BLOCK_ROWS, GPU_BLOCK_COST = 2048, 1 << 20


@dataclass
class Span:
    """The next tokens of one sequence. `slots` covers the sequence from its start to the last of them."""

    tokens: list[int]
    slots: np.ndarray
    outputs: int  # How many of the last tokens need logits.

    @property
    def start(self) -> int:
        return len(self.slots) - len(self.tokens)

    def split(self, count: int) -> tuple["Span", "Span"]:
        rest = len(self.tokens) - count
        head = Span(self.tokens[:count], self.slots[: self.start + count], max(0, self.outputs - rest))
        return head, Span(self.tokens[count:], self.slots, min(self.outputs, rest))


def cut(spans: list[Span], size: int) -> list[list[Span]]:
    """The spans in runs of at most `size` tokens."""
    runs: list[list[Span]] = []
    room = 0
    for span in spans:
        while span.tokens:
            if not room:
                runs.append([])
                room = size
            head, span = span.split(min(room, len(span.tokens)))
            runs[-1].append(head)
            room -= len(head.tokens)
    return runs


class Pool:
    """Each layer's keys and values, as [slot, head, dimension]."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.scratch = torch.empty(0, dtype=torch.bfloat16)  # Reused: fresh pages cost as much as the arithmetic.
        self._layers: dict[int, list[torch.Tensor]] = {}

    def write(self, layer: int, slots: torch.Tensor, *states: torch.Tensor) -> list[torch.Tensor]:
        stores = self._layers.setdefault(layer, [state[:0] for state in states])
        for index, state in enumerate(states):
            if len(stores[index]) < self.size:
                grown = state.new_empty(self.size, *state.shape[1:])
                grown[: len(stores[index])] = stores[index]
                stores[index] = grown
            stores[index].index_copy_(0, slots, state)
        return stores


class Block:
    """Neighbouring spans that attend together, to the union of their slots."""

    def __init__(self, first_row: int) -> None:
        self.rows = slice(first_row, first_row)
        self.spans: list[Span] = []
        self.width = 0
        self._slots: list[np.ndarray] = []
        self._columns: list[np.ndarray] = []  # For each span, where its slots lie among the block's.
        self._prepared: dict[int | None, tuple[torch.Tensor, torch.Tensor]] = {}

    def waste(self, span: Span, shared: int) -> int:
        """How many masked-out scores the span would add."""
        return (self.rows.stop - self.rows.start) * (len(span.slots) - shared) + len(span.tokens) * (
            self.width - shared
        )

    def add(self, span: Span, shared: int) -> None:
        own = self.width + np.arange(len(span.slots) - shared)
        self._columns.append(np.concatenate([self._columns[-1][:shared], own]) if shared else own)
        self._slots.append(span.slots[shared:])
        self.spans.append(span)
        self.width += len(own)
        self.rows = slice(self.rows.start, self.rows.stop + len(span.tokens))

    def slots_and_mask(self, window: int | None, like: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The slots to attend to and the additive mask, made once for all layers with this sliding window."""
        if window not in self._prepared:
            visible = []
            for span, columns in zip(self.spans, self._columns, strict=True):
                place = np.full(self.width, len(columns), dtype=np.int32)
                place[columns] = np.arange(len(columns))
                own = np.arange(span.start, len(columns), dtype=np.int32)[:, None]
                visible.append((place <= own) & (place > own - window) if window else place <= own)
            hidden = torch.from_numpy(~np.concatenate(visible)).to(like.device)
            slots = torch.from_numpy(np.concatenate(self._slots)).to(like.device)
            self._prepared[window] = slots, like.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
        return self._prepared[window]


class Packing:
    """One forward pass: which slots its tokens fill, and which they see."""

    def __init__(self, spans: list[Span], pool: Pool, last_layer: int, device: torch.device) -> None:
        self.pool, self.last_layer = pool, last_layer
        self.slots = torch.from_numpy(np.concatenate([span.slots[span.start :] for span in spans])).to(device)
        rows, cost = (CPU_BLOCK_ROWS, CPU_BLOCK_COST) if device.type == "cpu" else (GPU_BLOCK_ROWS, GPU_BLOCK_COST)
        self.blocks: list[Block] = []
        for run in cut(spans, rows):
            for index, span in enumerate(run):
                shared = shared_length(run[index - 1].slots, span.slots) if index else 0
                if not index or self.blocks[-1].waste(span, shared) > cost:
                    self.blocks.append(Block(self.blocks[-1].rows.stop if self.blocks else 0))
                    shared = 0
                self.blocks[-1].add(span, shared)


def packed_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    packing: Packing,
    scaling: float,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """An attention function for transformers. States come as [1, head, token, dimension]."""
    stores = packing.pool.write(module.layer_idx, packing.slots, key[0].transpose(0, 1), value[0].transpose(0, 1))
    output = query.new_zeros(1, query.shape[2], query.shape[1], value.shape[3])
    for block in packing.blocks:
        if module.layer_idx == packing.last_layer and not any(span.outputs for span in block.spans):
            continue  # No later layer reads these tokens' outputs.
        slots, mask = block.slots_and_mask(sliding_window, query)
        keys, values = (store.index_select(0, slots).transpose(0, 1) for store in stores)
        queries = query[0, :, block.rows].unflatten(0, (len(keys), -1))
        if query.device.type == "cpu" and query.dtype == torch.bfloat16:
            attended = _attend_by_products(queries, keys, values, mask, scaling, packing.pool)
        else:
            keys, values = (states[:, None].expand(-1, queries.shape[1], -1, -1) for states in (keys, values))
            attended = torch.nn.functional.scaled_dot_product_attention(queries, keys, values, mask, scale=scaling)
        output[0, block.rows] = attended.flatten(0, 1).transpose(0, 1)
    return output, None


def _attend_by_products(
    queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor, scaling: float, pool: Pool
) -> torch.Tensor:
    """Attention as two matrix products, which use a CPU's bfloat16 instructions where the fused kernel may not.

    Queries come as [key head, query head within it, token, dimension], so keys and values are never repeated.
    """
    stacked = queries.flatten(1, 2)
    scores = pool.scratch.resize_(*queries.shape[:3], mask.shape[1])
    # Softmax ignores a shift. The first key tends to draw the most weight, so taking its score off before the
    # products are rounded puts the scores that matter near 0, where bfloat16 is finest.
    shift = torch.bmm(stacked, keys[:, :1].mT).mul_(scaling)
    torch.sub(mask, shift.view(*queries.shape[:3], 1), out=scores)
    scores = scores.flatten(1, 2).baddbmm_(stacked, keys.mT, alpha=scaling)
    return torch.bmm(torch.softmax(scores, -1, out=scores), values).unflatten(1, queries.shape[1:3])
