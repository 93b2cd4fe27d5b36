"""Refuse a reading that the model is unsure of, or that leaves words of the question unexplained."""

import re

from ehrlens.errors import Abstention
from ehrlens.methods.plan.learning.tagger import Reading, words_of
from ehrlens.methods.plan.linking.terms import respell
from ehrlens.query.mentions import STATES
from ehrlens.query.plan import AGGREGATES
from ehrlens.tables.columns import COLUMNS

SURE = 0.7
_NEGATION = re.compile(r"\b(?:not|no|never|without|non|neither|except|excluding|lacking|w/o)\b|n't\b|!=")
_NOT_NEGATION = re.compile(r"\b(?:no|not) (?:\w+er|more|less) than|not exceeding|or not\b|\b(?:id|patient) no\b")
_NOT_DISJUNCTION = re.compile(
    r"\bor (?:\w+er|more|less|equal|above|below|before|after|up|in|prior|not|her|female|single|alive|a woman)\b"
)
_DOUBTS = {
    "op": "which comparison is meant for",
    "negated": "whether to include or exclude",
    "link": "how to combine the rest with",
}


def vet(question: str, reading: Reading, wording: frozenset[str]) -> None:
    """`wording` holds the words known to carry no condition of their own."""
    around = question
    for mention in reading.mentions:
        around = around[: mention.start] + "_" * (mention.end - mention.start) + around[mention.end :]
    words = [word[0] for word in words_of(around.replace("_", " "))]
    if unknown := [word for word in words if re.search(r"\w", word) and not respell(word, wording)]:
        raise Abstention(
            f"Not understood: {', '.join(map(repr, unknown))}. It may be a condition, so it was not ignored."
        )

    for at, (mention, odds) in enumerate(zip(reading.mentions, reading.odds, strict=True)):
        said = question[mention.start : mention.end]
        ordered = mention.field in COLUMNS and COLUMNS[mention.field].type != "VARCHAR"
        for name, doubt in _DOUBTS.items():
            matters = {"op": ordered, "negated": True, "link": at > 0}[name]
            if (
                matters
                and max(odds[name].values()) < SURE
                and not (name == "link" and odds[name]["and"] + odds[name]["row"] >= SURE)
            ):
                raise Abstention(f"It is not clear {doubt} {said!r}. Try other words.")
        if (ordered or mention.field in STATES) and odds["field"].get(mention.field, 1) < SURE:
            raise Abstention(f"It is not clear what {said!r} refers to. Try other words.")

    negated = any(mention.negated for mention in reading.mentions)
    if bool(_NEGATION.search(_NOT_NEGATION.sub("", around))) and not negated:
        raise Abstention("It is not clear what the question's negation applies to. Try other words.")
    disjoined = negated or any(mention.link in ("or", "else") for mention in reading.mentions[1:])
    if re.search(r"\bor\b", _NOT_DISJUNCTION.sub("", around)) and not disjoined and len(reading.mentions) > 1:
        raise Abstention("It is not clear what the question's 'or' joins. Try other words.")
    if reading.intents[None] > 1 - SURE or 1 - SURE < sum(reading.intents[name] for name in AGGREGATES) < SURE:  # type: ignore[index]
        raise Abstention("It is not clear that these tables can answer this. Try other words.")
