"""Mend the model's idea of where a value starts and ends, with what the tables hold."""

from dataclasses import replace

from ehrlens.methods.plan.learning.tagger import Reading, words_of
from ehrlens.methods.plan.linking.conditions import PRIMARY, SAME_WORDS
from ehrlens.methods.plan.linking.lexicon import Lexicon
from ehrlens.query.mentions import DIAGNOSIS, PROCEDURE, UNSUPPORTED, Mention
from ehrlens.query.sayings import plain

_TITLED = (DIAGNOSIS, PROCEDURE, PRIMARY, UNSUPPORTED)
_FREE_TEXT = (*_TITLED, "prescriptions.drug", "lab.label")
LONGEST_TITLE = 45  # in words and marks


def _table(field: str) -> str:
    return "titles" if field in _TITLED else field.split(".")[0]


def _whole_values(lexicon: Lexicon, question: str, mentions: list[Mention]) -> list[tuple[int, int, str]]:
    """Stretches of several words that are one stored value, longest first, with its field."""
    words, found = words_of(question), []
    for at, first in enumerate(words):
        for last in words[at + 1 : at + LONGEST_TITLE]:
            text = question[first.start() : last.end()]
            bounded = (
                first[0][0].isalnum()
                and (last[0][0].isalnum() or last[0] in ")]%")
                and text.count(")") <= text.count("(")
            )
            if bounded and (field := lexicon.phrases.get(plain(text))):
                found.append((first.start(), last.end(), field))
    # A reworded title may hold "and", "with" or "without", and so be read as two conditions.
    for at, one in enumerate(mentions):
        for other in mentions[at + 1 : at + 4]:
            if one.field in _TITLED[:2] and other.field in _TITLED:
                for table, index in lexicon.titles.items():
                    nearest = index.nearest(question[one.start : other.end])
                    if nearest and min(nearest[0][:2]) >= SAME_WORDS:
                        found.append((one.start, other.end, f"{table}.long_title"))
    return sorted(found, key=lambda value: value[0] - value[1])


def mend(lexicon: Lexicon, question: str, reading: Reading) -> Reading:
    """Widen or join mentions that lie inside one stored value: "nausea with vomiting" is one diagnosis."""
    pairs = list(zip(reading.mentions, reading.odds, strict=True))
    for start, end, field in _whole_values(lexicon, question, reading.mentions):
        inside = [at for at, (mention, _) in enumerate(pairs) if mention.start < end and start < mention.end]
        parts = [pairs[at][0] for at in inside]
        if not parts or parts[0].start < start or parts[-1].end > end or (parts[0].start, parts[0].end) == (start, end):
            continue
        text = question[start:end]
        long = len(plain(text).split()) > 2
        if not any(part.field in _FREE_TEXT or long for part in parts):
            continue
        # "warfarin, sodium over 140" is not the drug Warfarin Sodium, nor "anxiety or depression" one title.
        if (not long and len({_table(part.field) for part in parts}) > 1) or (
            len(parts) == 1 and parts[0].field not in _FREE_TEXT and not long
        ):
            continue
        if any(part.link == "or" for part in parts[1:]) and plain(text) not in lexicon.phrases:
            continue
        first, odds = pairs[inside[0]]
        if (first.field != PRIMARY and _table(first.field) != _table(field)) or first.field == UNSUPPORTED:
            first, odds = replace(first, field=field, op="="), odds | {"field": {field: 1.0}}
        pairs[inside[0] : inside[-1] + 1] = [(replace(first, start=start, end=end), odds)]
    return replace(reading, mentions=[mention for mention, _ in pairs], odds=[odds for _, odds in pairs])
