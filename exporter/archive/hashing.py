"""The hash that names items and tells whether a file changed. It is part of the archive's format."""

import hashlib


def short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
