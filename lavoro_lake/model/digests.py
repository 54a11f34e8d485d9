"""Short names for values. Lakes store them, so how they are worked out must never change."""

import hashlib


def digest_of(value: object, length: int = 16) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:length]
