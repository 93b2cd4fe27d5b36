"""What to do with imperfect rows. The reasons are those that the queries in sql/ give."""

from dataclasses import dataclass

from ehrlens.errors import InputError

UNUSABLE = (
    "no id",
    "repeats another row",
    "no admission",
    "unknown admission",
    "admission of another patient",
    "no code",
)
INCOMPLETE = ("unknown patient", "no dictionary entry", "no value", "no unit")
REASONS = (*UNUSABLE, *INCOMPLETE)


@dataclass(frozen=True)
class Conventions:
    left_out: tuple[str, ...]
    masked_age_offset: int


CONVENTIONS = {
    "complete": Conventions(left_out=UNUSABLE, masked_age_offset=209),
    "mimicsql": Conventions(left_out=REASONS, masked_age_offset=211),
}


def conventions_named(name: str) -> Conventions:
    if name not in CONVENTIONS:
        raise InputError(f"conventions must be {' or '.join(CONVENTIONS)}, not {name!r}.")
    return CONVENTIONS[name]
