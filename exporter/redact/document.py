"""Redacts a whole conversation or memory, in which a secret found in one place may stand bare in another."""

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from exporter.model import Conversation, Memory
from exporter.redact.marks import joined_makers
from exporter.redact.redactor import Finds, Redactor
from exporter.redact.walk import Rewrite, RewriteAsset, rewrite


def redact_document(document: Conversation | Memory, redact: Redactor, asset: RewriteAsset | None) -> Finds:
    """Hides each find in its place, and those that are surely values wherever they stand. Changes `document`."""
    with redact.recording() as finds:
        rewrite(document, redact, asset)
    if secrets := finds.secrets:
        rewrite(document, hiding(secrets), asset)
    document.hidden_by = joined_makers(document.hidden_by, finds.makers)
    return finds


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
