"""Attention for many sequences packed into one row, over a pool of keys and values that they share.

Each token that has been read owns a slot in the pool. Sequences with a common prefix list the same slots for it.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ehrlens.llm.work import shared_length

# Tokens attend in blocks. Each is a few kernel calls, worth as much as a certain number of masked-out scores.
CPU_BLOCK_ROWS, CPU_BLOCK_COST = 128, 4096
GPU_BLOCK_ROWS, GPU_BLOCK_COST = 2048, 1 << 20
WIDTH_STEP = 32
FINE_SCORES, SAFE_SCORES = 32, 100  # In bfloat16, scores beyond the first are coarse; powers of 128 overflow.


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
    """Each layer's keys and values, as [head, slot, dimension]."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._layers: dict[int, list[torch.Tensor]] = {}
        self._first_keys: dict[int, torch.Tensor] = {}

    def emptied(self, size: int) -> "Pool":
        self._layers = {layer: stores for layer, stores in self._layers.items() if stores[0].shape[1] >= size}
        self.size, self._first_keys = size, {}
        return self

    def write(self, layer: int, slots: torch.Tensor | slice, *states: torch.Tensor) -> list[torch.Tensor]:
        stores = self._layers.setdefault(layer, [state[:, :0] for state in states])
        for index, state in enumerate(states):
            if (held := stores[index].shape[1]) < self.size:
                grown = state.new_empty(len(state), self.size, state.shape[2])
                grown[:, :held] = stores[index]
                stores[index] = grown
            if isinstance(slots, slice):
                stores[index][:, slots] = state
            else:  # It copies element by element, so wider elements go faster.
                stores[index].view(torch.int64).index_copy_(1, slots, state.contiguous().view(torch.int64))
        return stores

    def centred(self, layer: int, keys: torch.Tensor, scale: float) -> torch.Tensor:
        """Softmax ignores a shift of all keys. The first key tends to draw the most weight, so taking it off puts
        the scores that matter near 0, where bfloat16 is finest and their powers need no guard against overflow."""
        if layer not in self._first_keys:
            self._first_keys[layer] = keys[:, :1].to(torch.float32, copy=True)
        return (keys - self._first_keys[layer]).mul_(scale).to(keys.dtype)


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
        """The slots to attend to, and an additive mask for the last of them. Every token sees those before.

        They are made once for all layers with this sliding window.
        """
        if window not in self._prepared:
            visible = []
            for span, columns in zip(self.spans, self._columns, strict=True):
                place = np.full(self.width, len(columns), dtype=np.int32)
                place[columns] = np.arange(len(columns))
                own = np.arange(span.start, len(columns), dtype=np.int32)[:, None]
                visible.append((place <= own) & (place > own - window) if window else place <= own)
            # A CPU compiles a kernel for each new shape, so hidden repeats of a slot round the width up.
            spare = -self.width % WIDTH_STEP
            seen = np.pad(np.concatenate(visible), ((0, 0), (0, spare)))
            seen_by_all = int(np.argmin(np.append(seen.all(0), False)))
            hidden = torch.from_numpy(~seen[:, seen_by_all:]).to(like.device)
            slots = torch.from_numpy(np.pad(np.concatenate(self._slots), (0, spare), "edge")).to(like.device)
            self._prepared[window] = slots, like.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
        return self._prepared[window]


class Packing:
    """One forward pass: which slots its tokens fill, and which they see."""

    def __init__(self, spans: list[Span], pool: Pool, last_layer: int, device: torch.device) -> None:
        self.pool, self.last_layer = pool, last_layer
        slots = np.concatenate([span.slots[span.start :] for span in spans])
        in_a_row = (np.diff(slots) == 1).all()  # then they are written as one block
        self.slots = slice(int(slots[0]), int(slots[-1]) + 1) if in_a_row else torch.from_numpy(slots).to(device)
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
    key, by_products = key[0], query.device.type == "cpu" and query.dtype == torch.bfloat16
    if by_products:
        key, scaling = packing.pool.centred(module.layer_idx, key, scaling / math.log(2)), math.log(2)
    stores = packing.pool.write(module.layer_idx, packing.slots, key, value[0])
    output = query.new_zeros(1, query.shape[2], query.shape[1], value.shape[3])
    # As [key head, query head within it, token, dimension], so that keys and values are never repeated.
    queries, outputs = (states.unflatten(0, (len(key), -1)) for states in (query[0], output[0].transpose(0, 1)))
    for block in packing.blocks:
        if module.layer_idx == packing.last_layer and not any(span.outputs for span in block.spans):
            continue  # No later layer reads these tokens' outputs.
        slots, mask = block.slots_and_mask(sliding_window, query)
        keys, values = (store.index_select(1, slots) for store in stores)
        own, out = queries[:, :, block.rows], outputs[:, :, block.rows]
        if not (by_products and _attend_by_products(own, keys, values, mask, out)):
            keys, values = (states[:, None].expand(-1, own.shape[1], -1, -1) for states in (keys, values))
            mask = torch.nn.functional.pad(mask, (len(slots) - mask.shape[1], 0))
            out.copy_(torch.nn.functional.scaled_dot_product_attention(own, keys, values, mask, scale=scaling))
    return output, None


def _attend_by_products(
    queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor, out: torch.Tensor
) -> bool:
    """Attention as two matrix products, which use a CPU's bfloat16 instructions where the fused kernel may not.

    With centred keys, softmax is one pass of powers of 2, normalised after the second product. Scores far from 0
    are computed again, shifted by what the first try found. The result is False if even that overflowed.
    """
    heads, group, rows, _ = queries.shape
    stacked = queries.flatten(1, 2)

    def powers(scores: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        scores.view(heads * group, rows, -1)[..., keys.shape[1] - mask.shape[1] :].add_(mask)
        return scores.exp2_(), scores.sum(-1, keepdim=True)

    weights, totals = powers(torch.bmm(stacked, keys.mT))
    shifts = totals.log2()
    farthest = shifts.abs().max().item()
    if not farthest < SAFE_SCORES:
        return False
    if farthest > FINE_SCORES:
        weights, totals = powers(weights.copy_(shifts.neg_()).baddbmm_(stacked, keys.mT))
    torch.div(torch.bmm(weights, values).view(out.shape), totals.view(heads, group, rows, 1), out=out)
    return True
