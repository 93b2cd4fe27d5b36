"""Time the engine against one `generate` call a prompt, in the same precision.

python benchmarks/engine.py --records 2
"""

import argparse
import random
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
import transformers

from ehrlens.llm import Model, load
from ehrlens.llm.loading import pick_device, pick_dtype

Result = TypeVar("Result")
CHOICES = ["Yes", "No"]
NEW_TOKENS = 100
TARGETS = {"re-ranking": 8, "extraction": 3}
LABS = {"Glucose": "mg/dL", "Sodium": "mEq/L", "Creatinine": "mg/dL", "Hemoglobin": "g/dL", "Lactate": "mmol/L"}
DRUGS = ["Warfarin", "Heparin", "Vancomycin", "Furosemide", "Metoprolol", "Insulin", "Aspirin", "Lisinopril"]
DIAGNOSES = ["atrial fibrillation", "sepsis", "acute kidney failure", "pneumonia", "hypertension", "anemia"]
QUESTIONS = [
    "What is the age and gender of the patient?",
    "Which drugs did the patient receive, and by which route?",
    "List the diagnoses of this patient with their codes.",
    "What were the patient's glucose values?",
    "Give the dose of warfarin that was prescribed.",
    "When was lactate measured, and was it abnormal?",
]


def make_record(model: Model, tokens: int, rng: random.Random) -> str:
    record = f"Patient {rng.randrange(10000, 99999)} is a {rng.randrange(20, 90)} year old woman."
    while model.count_tokens(record) < tokens:
        lab, unit = rng.choice(list(LABS.items()))
        sentences = [
            f"The lab test {lab} on day {rng.randrange(1, 30)} was {rng.uniform(1, 150):.1f} {unit}.",
            f"She was given {rng.choice(DRUGS)} {rng.randrange(5, 500)} mg by the route {rng.choice(['IV', 'PO'])}.",
            f"She was diagnosed with {rng.choice(DIAGNOSES)}, code {rng.randrange(1000, 9999)}.",
        ]
        record += " " + rng.choices(sentences, weights=[6, 3, 1])[0]
    return record


def make_query(number: int) -> str:
    drug, diagnosis = DRUGS[number % len(DRUGS)], DIAGNOSES[number % len(DIAGNOSES)]
    return f"Which patients older than {30 + 4 * number} were given {drug} for {diagnosis}? Answer Yes or No."


class Loop:
    """The plain way: one `generate` call a prompt."""

    def __init__(self, name: str, dtype: torch.dtype, device: torch.device) -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.network = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype).to(device)

    def score(self, prompts: list[str]) -> np.ndarray:
        first_tokens = [self.tokenizer.encode(choice, add_special_tokens=False)[0] for choice in CHOICES]
        return np.array([self._run(prompt, 1)[1].log_softmax(-1)[first_tokens].tolist() for prompt in prompts])

    def generate(self, prompts: list[str]) -> list[str]:
        return [self._run(prompt, NEW_TOKENS)[0] for prompt in prompts]

    def _run(self, prompt: str, new_tokens: int) -> tuple[str, torch.Tensor]:
        if self.tokenizer.chat_template:
            inputs = self.tokenizer.apply_chat_template(
                [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt"
            )
        else:
            inputs = self.tokenizer(prompt, return_tensors="pt")
        output = self.network.generate(
            **inputs.to(self.network.device),
            max_new_tokens=new_tokens,
            do_sample=False,
            repetition_penalty=1.0,
            output_logits=True,
            return_dict_in_generate=True,
        )
        written = output.sequences[0, inputs["input_ids"].shape[1] :]
        return self.tokenizer.decode(written, skip_special_tokens=True), output.logits[0][0]


def timed(run: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    return run(), time.perf_counter() - start


def report(task: str, count: int, loop_seconds: float, engine_seconds: float, agreement: str) -> None:
    print(
        f"{task}: {count} prompts, loop {loop_seconds:.1f} s, engine {engine_seconds:.1f} s, "
        f"{loop_seconds / engine_seconds:.1f} times as fast (target {TARGETS[task]}); {agreement}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a causal model")
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--records", type=int, default=2)
    parser.add_argument("--record-tokens", type=int, default=2000)
    options = parser.parse_args()

    device = pick_device(options.device)
    dtype = pick_dtype(options.dtype, device)
    model, loop = load(options.model, dtype, device=options.device), Loop(options.model, dtype, device)
    rng = random.Random(0)
    records = [make_record(model, options.record_tokens, rng) for _ in range(options.records)]
    print(f"{options.model}, {dtype}, {device}, {torch.get_num_threads()} threads, {len(records)} records")
    warm_up = [make_record(model, 200, rng)]
    model.score(warm_up, CHOICES, chat=True)
    loop.score(warm_up)

    prompts = [
        f"Judge whether the patient matches the query.\n\nRecord: {record}\n\nQuery: {make_query(number)}"
        for number in range(12)
        for record in records
    ]
    scores, engine_seconds = timed(lambda: model.score(prompts, CHOICES, chat=True))
    expected, loop_seconds = timed(lambda: loop.score(prompts))
    agreement = f"log-probabilities differ by at most {np.abs(scores - expected).max():.2g}"
    report("re-ranking", len(prompts), loop_seconds, engine_seconds, agreement)

    prompts = [
        f"Answer the question from the patient's record.\n\nRecord: {record}\n\nQuestion: {question}"
        for question in QUESTIONS
        for record in records
    ]
    texts, engine_seconds = timed(lambda: model.generate(prompts, NEW_TOKENS, chat=True))
    expected_texts, loop_seconds = timed(lambda: loop.generate(prompts))
    same = sum(text == other for text, other in zip(texts, expected_texts, strict=True))
    agreement = f"{same} texts are the same, {np.mean([model.count_tokens(text) for text in texts]):.0f} tokens long"
    report("extraction", len(prompts), loop_seconds, engine_seconds, agreement + " on average")


if __name__ == "__main__":
    main()
