"""Seeded choices that depend on the item alone, so adding or reordering other items changes nothing."""

import hashlib


def draw(*key: object) -> float:
    """A number in [0, 1) that is the same for the same key on every machine."""
    digest = hashlib.blake2b("\x1f".join(map(str, key)).encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48
