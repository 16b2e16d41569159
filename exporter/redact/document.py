"""Redacts a whole conversation or memory, in which a secret found in one place may stand bare in another."""

import re

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from exporter.model import Conversation, Memory
from exporter.redact.marks import OPENING
from exporter.redact.redactor import Redactor
from exporter.redact.walk import Rewrite, RewriteAsset, rewrite

# Long, and no mere word or number: hiding "postgres" everywhere because it is also the password would ruin the text.
DISTINCTIVE = re.compile(r"(?=.*[A-Za-z])(?=.*\d)\S{10,}")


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
    secrets = {text: mark for text, mark in found.items() if DISTINCTIVE.fullmatch(text) and OPENING not in text}
    if secrets:
        rewrite(document, hiding(secrets), asset)
    return secrets


def hiding(secrets: dict[str, str]) -> Rewrite:
    """One pass over a text, however many secrets there are."""
    marks = [mark.encode() for mark in secrets.values()]
    finder = BytesAhoCorasick([text.encode(errors="surrogatepass") for text in secrets], MatchKind.LeftmostLongest)

    def hide(text: str, field: str) -> str:
        data, pieces, position = text.encode(errors="surrogatepass"), [], 0
        for index, start, end in finder.find_matches_as_indexes(data):
            pieces += [data[position:start], marks[index]]
            position = end
        return b"".join([*pieces, data[position:]]).decode(errors="surrogatepass") if pieces else text

    return hide
