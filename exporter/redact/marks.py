"""The mark that stands where something was hidden. It is part of the archive's format."""

import re

OPENING = "[REDACTED:"
MARK = re.compile(r"\[REDACTED:([a-z0-9-]+)\]")


def mark(kind: str) -> str:
    return f"{OPENING}{kind}]"
