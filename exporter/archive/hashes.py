"""The hash that names items and tells whether a file changed. It is part of the archive's format."""

import hashlib
from collections.abc import Iterable


def short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def hash_of_parts(hashes: Iterable[str]) -> str:
    return short_hash("".join(hashes).encode())
