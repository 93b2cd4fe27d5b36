"""Running out of memory, and int8."""

import numpy as np
import pytest
import torch

from ehrlens.errors import InputError
from ehrlens.llm import load
from ehrlens.llm.attention import Packing, Pool, Span, packed_attention

PROMPTS = [f"The patient has a fever of {number}, on warfarin. Answer:" for number in range(30)]
needs_vnni = pytest.mark.skipif(not torch.cpu._is_vnni_supported(), reason="int8 needs VNNI instructions")


def with_room_for(tokens, monkeypatch):
    """A pass of more tokens asks the real allocator for more than it has."""
    forward = torch.nn.Embedding.forward

    def greedy(self, ids):
        if ids.numel() > tokens:
            torch.empty(1 << 60, dtype=torch.uint8)
        return forward(self, ids)

    monkeypatch.setattr(torch.nn.Embedding, "forward", greedy)


@pytest.mark.parametrize("kind", ["llama", "bloom", "bart"])
def test_out_of_memory_halves_the_batch_and_goes_on(kind, tiny, monkeypatch, caplog):
    roomy, tight = load(tiny(kind), "float32"), load(tiny(kind), "float32")
    scores, texts = roomy.score(PROMPTS, [" Yes", " No"]), roomy.generate(PROMPTS, 5)
    with_room_for(100, monkeypatch)
    np.testing.assert_allclose(tight.score(PROMPTS, [" Yes", " No"]), scores, atol=1e-4)
    assert tight.generate(PROMPTS, 5) == texts
    assert "out of memory" in caplog.text


def test_no_memory_for_one_prompt_is_one_error(tiny, monkeypatch):
    with_room_for(2, monkeypatch)
    with pytest.raises(InputError, match="Even one prompt does not fit"):
        load(tiny("llama"), "float32").score(PROMPTS, [" Yes"])


@needs_vnni
@pytest.mark.parametrize("kind", ["qwen2", "t5"])
def test_int8_is_close_and_has_its_own_cache(kind, tiny, tmp_path):
    exact = load(tiny(kind), "float32", cache=tmp_path).score(PROMPTS, [" Yes", " No"])
    rough = load(tiny(kind), "float32", cache=tmp_path, int8=True).score(PROMPTS, [" Yes", " No"])
    assert 0 < np.abs(rough - exact).mean() < 0.2


def test_int8_is_refused_where_it_cannot_run(tiny):
    with pytest.raises(InputError, match="int8 needs"):
        load(tiny("mamba"), int8=True, device="cpu")
    with pytest.raises(InputError, match="one of four_bit and int8"):
        load(tiny("llama"), int8=True, four_bit=True)


@pytest.mark.parametrize("spread", [1, 8, 60])
def test_bfloat16_attention_holds_for_scores_of_any_size(spread):
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 1, 2, 40, 8).bfloat16()
    key[:, :, 0] = 0  # so that centring rounds nothing
    packing = Packing([Span([0] * 40, np.arange(40), 1)], Pool(40), 1, torch.device("cpu"))
    layer = type("Layer", (), {"layer_idx": 0})
    found, _ = packed_attention(layer, query * spread, key, value, None, packing=packing, scaling=np.log(2))
    wanted = torch.nn.functional.scaled_dot_product_attention(
        (query * spread).float(), key.float(), value.float(), is_causal=True, scale=np.log(2)
    )
    assert (found.transpose(1, 2) - wanted).abs().mean() < 0.01
