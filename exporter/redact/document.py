"""Redacts a whole conversation or memory, in which a secret found in one place may stand bare in another."""

import re

from exporter.model import Conversation, Memory
from exporter.redact.marks import OPENING
from exporter.redact.redactor import Redactor
from exporter.redact.walk import Rewrite, RewriteAsset, rewrite

# Long, and no mere word or number: hiding "postgres" everywhere because it is also the password would ruin the text.
_DISTINCTIVE = re.compile(r"(?=.*[A-Za-z])(?=.*\d)\S{10,200}")
_MOST = 200


def redact_document(document: Conversation | Memory, redact: Redactor, asset: RewriteAsset | None) -> dict[str, str]:
    """In place. Returns the secrets that are hidden wherever they stand in it, each with its mark."""
    found = redact.hidden = {}
    try:
        rewrite(document, redact, asset)
    finally:
        redact.hidden = None
    return hide_repeats(document, found, asset)


def hide_repeats(document: Conversation | Memory, found: dict[str, str], asset: RewriteAsset | None) -> dict[str, str]:
    """In place. Returns those of the `found` secrets that it has looked for."""
    secrets = dict(
        [pair for pair in found.items() if _DISTINCTIVE.fullmatch(pair[0]) and OPENING not in pair[0]][:_MOST]
    )
    if secrets:
        rewrite(document, hiding(secrets), asset)
    return secrets


def hiding(secrets: dict[str, str]) -> Rewrite:
    longest_first = sorted(secrets, key=len, reverse=True)

    def hide(text: str, field: str) -> str:
        for secret in longest_first:
            text = text.replace(secret, secrets[secret])
        return text

    return hide
