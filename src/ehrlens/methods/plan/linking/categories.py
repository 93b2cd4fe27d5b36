"""Link the values of columns that have few: gender, insurance, route and the like."""

from functools import cache

from rapidfuzz import fuzz, process

from ehrlens.methods.plan.linking.lexicon import Lexicon
from ehrlens.methods.plan.linking.linked import ABSENT, EXACT, PARAPHRASED, RESPELLED, Linked
from ehrlens.methods.plan.linking.terms import slips
from ehrlens.query.plan import Check
from ehrlens.query.sayings import meaning, plain, sayings
from ehrlens.tables.synthetic.draws import vocabulary


@cache
def _in_full_mimic(column: str) -> list[str]:
    """Values that are real, although a small database may not have them."""
    known = vocabulary("demographics")
    return [
        str(value)
        for name, value in zip(known["column"], known["value"], strict=True)
        if column.endswith(f".{name}") and value
    ]


def link_category(lexicon: Lexicon, column: str, said: str, question: str, literal: bool) -> Linked | None:
    stored = ["abnormal", "delta"] if column == "lab.flag" else lexicon.stored(column)
    spellings = list(dict.fromkeys(map(plain, [*stored, *sayings()[column], *_in_full_mimic(column)])))
    key = plain(said)
    close = process.extractOne(key, spellings, scorer=fuzz.token_sort_ratio, score_cutoff=85) if len(key) > 12 else None
    for spelling, cost in (
        (key, EXACT),
        (min(slips(key, spellings), default=None) if len(key) > 4 else None, RESPELLED),
        (close and close[0], PARAPHRASED),
    ):
        if spelling in spellings:
            values = meaning(column, spelling, stored, question, literal) or ()
            return Linked((Check(column, "=", values, said=said),), cost)
    # Routes are an open set of short codes.
    if column == "prescriptions.route" and "route" in question.lower() and len(key) <= 8:
        return Linked((Check(column, "=", (), said=said),), ABSENT)
    return None
