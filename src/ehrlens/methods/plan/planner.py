"""From a question to a plan, or to the reason why there is none."""

import re
from dataclasses import dataclass, field, replace
from itertools import combinations

from duckdb import DuckDBPyConnection

from ehrlens.errors import Abstention
from ehrlens.methods.plan.learning.tagger import Reading, Tagger, words_of
from ehrlens.methods.plan.linking.drugs import check_infusion, settle_doses
from ehrlens.methods.plan.linking.labs import FLAG, VALUE, settle_lab
from ehrlens.methods.plan.linking.lexicon import Lexicon
from ehrlens.methods.plan.linking.linked import Linked
from ehrlens.methods.plan.linking.linker import Linker
from ehrlens.methods.plan.linking.spans import mend
from ehrlens.methods.plan.vetting import vet
from ehrlens.query.mentions import assemble
from ehrlens.query.plan import AGGREGATES, Check, Group, Intent, Plan, Row
from ehrlens.tables.columns import COLUMNS

MOST_WORDS = 120
MOST_CHARACTERS = 1000
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
# The model sometimes takes one of these for a value.
_NEVER_A_VALUE = frozenset(
    "a an the in of for to with as s s) drug code lab test other - patient patients status admitted discharged".split()
)
_PATIENT = ("demographic.subject_id", "demographic.hadm_id", "demographic.name")
_READINGS = ("lab.valuenum", "lab.value_unit", "prescriptions.drug_dose")


@dataclass
class Understanding:
    plan: Plan | None = None
    reason: str = ""  # why there is no plan
    notes: list[str] = field(default_factory=list)
    hints: list[Check] = field(default_factory=list)  # other readings, or the understood parts; for ranking only


class Planner:
    """`literal` keeps each value to one stored spelling, as MIMICSQL does."""

    def __init__(self, tagger: Tagger, db: DuckDBPyConnection, literal: bool = False) -> None:
        self.tagger, self.lexicon, self.literal = tagger, Lexicon(db), literal

    def understand(self, question: str) -> Understanding:
        question = " ".join(question.lower().translate(_STRAIGHT_QUOTES).split())
        hints: list[Check] = []
        try:
            reading, intent = self._read(question)
            columns = self._columns(reading, intent, question)
            reading, links = self._link(question, reading, columns, hints)
            vet(question, reading, self.tagger.wording)
            where = self._settle(assemble(question, reading.mentions, [linked.checks for linked in links]), columns)
            plan = self._plan(intent, where, columns)
        except Abstention as abstention:
            return Understanding(reason=str(abstention), hints=hints)
        related = [check for linked in links for check in linked.related]
        return Understanding(plan, notes=[linked.note for linked in links if linked.note], hints=related)

    def _read(self, question: str) -> tuple[Reading, Intent]:
        words = [word[0] for word in words_of(question[: MOST_CHARACTERS + 1])]
        if len(question) > MOST_CHARACTERS or len(words) > MOST_WORDS or not self.tagger.has_room_for(words):
            raise Abstention(f"A question may have {MOST_WORDS} words and {MOST_CHARACTERS:,} characters at most.")
        if not re.search(r"\w", question):
            raise Abstention("This is not a question in words.")
        reading = mend(self.lexicon, question, self.tagger.read(question, self.lexicon.anchors))
        if (intent := max(reading.intents, key=reading.intents.__getitem__)) is None:
            raise Abstention(
                "These tables (demographics, diagnoses, procedures, prescriptions, labs) cannot answer this."
            )
        return reading, intent

    def _link(
        self, question: str, reading: Reading, columns: tuple[str, ...], hints: list[Check]
    ) -> tuple[Reading, list[Linked]]:
        """The mentions that are real, and their links. `hints` gets what was understood, even if the rest is not."""
        fields = {*columns, *(mention.field for mention in reading.mentions)}
        linker = Linker(self.lexicon, question, self.literal, measured=bool(fields & {FLAG, *_READINGS[:2]}))
        kept, links, faults = [], [], []
        for at, (mention, odds) in enumerate(zip(reading.mentions, reading.odds, strict=True)):
            said = question[mention.start : mention.end]
            try:
                linked = linker.link(odds["field"], said, mention.op)
            except Abstention as abstention:
                faults += [] if said in _NEVER_A_VALUE else [str(abstention)]
                continue
            kept.append(at)
            links.append(linked)
            hints += [
                c for c in linked.checks + linked.related if c.values and c.column != VALUE and not mention.negated
            ]
        if faults:
            raise Abstention(" ".join(faults))
        return replace(
            reading, mentions=[reading.mentions[at] for at in kept], odds=[reading.odds[at] for at in kept]
        ), links

    def _columns(self, reading: Reading, intent: Intent, question: str) -> tuple[str, ...]:
        if intent in AGGREGATES:
            return (max(("demographic.age", "demographic.days_stay", VALUE), key=reading.columns.__getitem__),)
        if intent not in ("cells", "entry"):
            return ()
        likeliest = max(reading.columns, key=reading.columns.__getitem__)
        if reading.columns[likeliest] < 0.3:
            raise Abstention("It is not clear what to look up. Name it, such as the age, the drugs or the diagnoses.")
        asked = [column for column, probability in reading.columns.items() if probability > 0.5] or [likeliest]
        # "Diagnoses" could be either title, and MIMIC-IV has only the long one.
        for table in ("diagnoses", "procedures"):
            short, long = f"{table}.short_title", f"{table}.long_title"
            if short not in asked and long not in asked and reading.columns[short] + reading.columns[long] > 0.6:
                asked.append(max(short, long, key=reading.columns.__getitem__))
            if short in asked and "short" not in question and not self.lexicon.is_recorded(short):
                asked[asked.index(short)] = long
        return tuple(dict.fromkeys(asked))

    def _settle(self, group: Group, columns: tuple[str, ...]) -> Group:
        """Resolve what depends on a whole row: units, doses, and which fluid a test is in."""

        def settled(part: Row | Group) -> Row | Group:
            if isinstance(part, Group):
                return self._settle(part, columns)
            if part.table == "lab":
                return settle_lab(self.lexicon, part, any(column in _READINGS[:2] for column in columns))
            check_infusion(self.lexicon, part)
            return settle_doses(self.lexicon, part)

        return replace(group, parts=tuple(map(settled, group.parts)))

    def _plan(self, intent: Intent, where: Group, columns: tuple[str, ...]) -> Plan:
        for column in columns:
            if not self.lexicon.is_recorded(column):
                raise Abstention(f"These tables do not record the {COLUMNS[column].label}.")
        rows = list(where.rows())
        one_patient = any(check.column in _PATIENT and not row.negated for row in rows for check in row.checks)
        tables = {row.table for row in rows} | {COLUMNS[column].table for column in columns}
        if intent in ("cells", "entry", "whether") and not rows:
            raise Abstention("The question names no patient, and no condition.")
        _refuse_contradiction(where)
        if intent == "entry" and (len(tables) > 1 or "demographic" in tables):
            intent = "cells"
        if intent in AGGREGATES or (intent == "cells" and not one_patient):
            where = _narrowed(where, columns)
        return Plan(intent, where, columns)


def _refuse_contradiction(where: Group) -> None:
    """No admission has two genders. "Men and women" means either, and other such pairs are misreadings."""
    required = [
        row.checks[0] for row in where.parts if isinstance(row, Row) and row.table == "demographic" and not row.negated
    ]
    for one, other in combinations((check for check in required if check.op == "="), 2):
        if one.column == other.column and not set(one.values) & set(other.values):
            raise Abstention(f"No admission is both {one.said!r} and {other.said!r}. For either, write 'or'.")


def _narrowed(where: Group, columns: tuple[str, ...]) -> Group:
    """In "the creatinine of patients with lactate over 4", creatinine says which cells, and lactate which patients."""
    tables = {COLUMNS[column].table for column in columns if column in _READINGS}
    subject = next(
        (row for row in where.parts if isinstance(row, Row) and row.table in tables and not row.negated), None
    )
    if VALUE in columns and not (subject and any(c.column in ("lab.label", "lab.itemid") for c in subject.checks)):
        raise Abstention("The question does not say which lab test to take the values of.")

    def marked(part: Row | Group) -> Row | Group:
        if isinstance(part, Group):
            return replace(part, parts=tuple(map(marked, part.parts)))
        return replace(part, narrows=part is subject)

    return replace(where, parts=tuple(map(marked, where.parts)))
