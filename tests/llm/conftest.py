"""Tiny random models, and one-prompt-at-a-time transformers to compare the engine with."""

import functools

import pytest
import torch
import transformers

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CORPUS = ["The patient has a fever.\nAnswer: Yes", "Is the patient on warfarin? Answer: No", "Yes No not at all"] * 3
CHAT = (
    "{{ bos_token }}{% for m in messages %}<|im_start|>user\n{{ m.content | trim }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "initializer_range": 0.3}
LLAMA = {**SHAPE, "intermediate_size": 64, "num_key_value_heads": 2, "head_dim": 8, "max_position_embeddings": 256}
WINDOWS = {**LLAMA, "sliding_window": 7, "layer_types": ["sliding_attention", "full_attention"]}
LONGROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [4.0] * 4}
BART = {"layers": 2, "attention_heads": 4, "ffn_dim": 64}
ARCHITECTURES = {
    **dict.fromkeys(["llama", "gemma", "gpt_neox", "olmo2", "phi"], LLAMA),
    **dict.fromkeys(["qwen2", "qwen3", "smollm3"], WINDOWS | {"use_sliding_window": True}),
    "phi3": {**LLAMA, "sliding_window": 7},
    "granite": {**LLAMA, "logits_scaling": 2.0},
    "gpt2": {**SHAPE, "n_positions": 256},
    "mistral": {**LLAMA, "sliding_window": 7},
    "mixtral": {**LLAMA, "sliding_window": 7, "num_local_experts": 4},
    "gemma2": WINDOWS,
    "gemma3_text": WINDOWS,
    "phi3-longrope": {**LLAMA, "original_max_position_embeddings": 64, "rope_parameters": LONGROPE},
    "lfm2": {**LLAMA, "layer_types": ["conv", "full_attention"], "conv_bias": True},
    "bloom": SHAPE,
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2, "state_size": 4, "initializer_range": 0.3},
    "t5": {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4, "decoder_start_token_id": 0},
    "bart": {
        **{f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in BART.items()},
        "d_model": 32,
        "init_std": 0.3,
        "decoder_start_token_id": 2,
        "forced_eos_token_id": None,
    },
}


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Threads only wait for each other on such small tensors."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def make_tokenizer(single):
    """Like Llama-2's: it puts a space before its input, and joins spaces to the next word."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

    specials = ["<pad>", "<s>", "</s>", "<|im_start|>", "<|im_end|>"]
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(prepend_scheme="first"), pre_tokenizers.Split("\n", "isolated")]
    )
    backend.decoder = decoders.Metaspace(prepend_scheme="first")
    alphabet = [chr(code) for code in range(33, 127)]
    trainer = trainers.BpeTrainer(special_tokens=specials, initial_alphabet=alphabet, show_progress=False)
    backend.train_from_iterator(CORPUS, trainer)
    backend.post_processor = processors.TemplateProcessing(single=single, special_tokens=[("<s>", 1), ("</s>", 2)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", bos_token="<s>", eos_token="</s>"
    )


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a tiny random model of the given type."""

    @functools.cache
    def make(kind):
        folder = tmp_path_factory.mktemp(kind)
        tokenizer = make_tokenizer({"t5": "$A </s>", "bart": "<s> $A </s>"}.get(kind, "<s> $A"))
        config = transformers.AutoConfig.for_model(
            kind.partition("-")[0],
            vocab_size=len(tokenizer) + 1,
            pad_token_id=0,
            bos_token_id=1,
            eos_token_id=2,
            **ARCHITECTURES[kind],
        )
        torch.manual_seed(0)
        network = auto_class(config).from_config(config)
        # Many end tokens, so that the sequences of a batch finish at different steps.
        network.generation_config.eos_token_id = [2, *range(10, len(tokenizer), 12)]
        network.save_pretrained(folder)
        tokenizer.chat_template = None if config.is_encoder_decoder else CHAT
        tokenizer.save_pretrained(folder)
        return folder

    return make


def auto_class(config):
    return transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM


class Reference:
    def __init__(self, name):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        config = transformers.AutoConfig.from_pretrained(name)
        self.network = auto_class(config).from_pretrained(name, dtype=torch.float32)

    @torch.no_grad()
    def log_prob(self, before, choice):
        if self.network.config.is_encoder_decoder:
            opening = [1] if self.network.config.model_type == "bart" else []
            logits = self.network(torch.tensor([before]), labels=torch.tensor([opening + choice])).logits
        else:
            logits = self.network(torch.tensor([before + choice[:-1]])).logits
        return logits[0, -len(choice) :].log_softmax(-1)[range(len(choice)), choice].sum().item()

    def score(self, prompts, choices):
        """For choices that start with a space, after prompts that do not end with one."""
        encoded = self.tokenizer(choices, add_special_tokens=False).input_ids
        return [[self.log_prob(self.tokenizer.encode(prompt), choice) for choice in encoded] for prompt in prompts]

    def write(self, tokens, limit):
        output = self.network.generate(torch.tensor([tokens]), max_new_tokens=limit, do_sample=False)[0].tolist()
        written = output[1 if self.network.config.is_encoder_decoder else len(tokens) :]
        ended = written[-1] in torch.tensor(self.network.generation_config.eos_token_id)
        return self.tokenizer.decode(written[:-1] if ended else written, skip_special_tokens=True)

    def generate(self, prompts, limit):
        return [self.write(self.tokenizer.encode(prompt), limit) for prompt in prompts]


@pytest.fixture(scope="session")
def reference():
    return functools.cache(Reference)


@pytest.fixture(params=ARCHITECTURES)
def architecture(request):
    return request.param


@pytest.fixture(scope="session")
def smol():
    return SMOL


@pytest.fixture
def tokens_read(monkeypatch):
    """The number of tokens in each forward pass of any Llama."""
    passes, forward = [], transformers.LlamaModel.forward

    def counting(self, input_ids, **options):
        passes.append(input_ids.numel())
        return forward(self, input_ids, **options)

    monkeypatch.setattr(transformers.LlamaModel, "forward", counting)
    return passes
