"""The built-in rules together with the user's own."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator
from urllib.parse import quote

from exporter.redact import kingfisher, scanner
from exporter.redact.marks import MARK, OPENING, mark
from exporter.redact.rule import Span
from exporter.settings import RedactSettings

_MOST_REMEMBERED = 4_000_000
"""In characters. Agents repeat names of models and tools, paths, and whole files that they read again."""


class Redactor:
    def __init__(self, settings: RedactSettings) -> None:
        self._built_in = settings.built_in
        self._own = [(re.compile(pattern, re.MULTILINE), kind) for kind, pattern in settings.patterns.items()]
        self._literals = list(map(_in_any_spelling, settings.literals))
        self._allowed = [re.compile(pattern) for pattern in settings.allow]
        self._clean: set[tuple[str, str]] = set()
        self._remembered = 0
        self.fingerprint = hashlib.sha256(ascii((scanner.VERSION, kingfisher.version(), settings)).encode()).hexdigest()
        self.hidden: dict[str, str] | None = None
        """Set it to a dictionary to learn each text that is hidden from then on, with its mark."""

    def __call__(self, text: str, field: str = "") -> str:
        """Redacting the result again changes nothing."""
        if (text, field) in self._clean:
            return text
        while spans := self._spans(text, field):  # a mark can make a word boundary that was not there
            text = self._replace(text, sorted(spans, key=lambda span: (span[0], -span[1])))
        if self._remembered > _MOST_REMEMBERED:
            self._clean, self._remembered = set(), 0
        self._clean.add((text, field))
        self._remembered += len(text) + 100  # an entry's own weight
        return text

    def allows(self, text: str) -> bool:
        return any(pattern.fullmatch(text) for pattern in self._allowed)

    def _spans(self, text: str, field: str) -> list[Span]:
        spans = [found[:3] for found in scanner.find(text, field)] if self._built_in else []
        marked = text
        if self._own and OPENING in text:  # the user's patterns must not take a mark for a part of what they seek
            text = MARK.sub(lambda found: "\0" * len(found[0]), text)
        for pattern, kind in self._own:
            if field.endswith("project"):  # a project that is named after its remote is in lower case
                pattern = re.compile(pattern.pattern, pattern.flags | re.IGNORECASE)
            group = "secret" if "secret" in pattern.groupindex else 0
            # Agents name a project's folder after its path, with a hyphen for each other sign.
            for form in [text.replace("-", sign) for sign in "-_./ "] if field in ("origin", "copy") else [text]:
                spans += ((*found.span(group), kind) for found in pattern.finditer(form))
        if self._allowed:
            spans = [span for span in spans if not self.allows(text[span[0] : span[1]])]
        for literal in self._literals:
            spans += ((*found.span(), "secret") for found in literal.finditer(text))
        if spans and OPENING in marked:
            spans = list(_outside_marks(marked, spans))
        return [span for span in spans if text[span[0] : span[1]].strip()]

    def _replace(self, text: str, spans: list[Span]) -> str:
        pieces: list[str] = []
        position = 0
        for start, end, kind in spans:
            if start >= position:  # one that overlaps the last only makes it longer
                pieces += (text[position:start], mark(kind))
            if self.hidden is not None:
                self.hidden[text[start:end]] = mark(kind)
            position = max(position, end)
        return "".join([*pieces, text[position:]])


def _in_any_spelling(literal: str) -> re.Pattern[str]:
    """Also as it stands in a link, or in the folder that an agent names after a path: `acme_bank` as `acme-bank`."""
    signs = (
        c if c.isalnum() and c.isascii() else f"(?:{re.escape(c)}|{re.escape(quote(c, safe='', errors='replace'))}|-)"
        for c in literal
    )
    has_words = sum(c.isalnum() and c.isascii() for c in literal) >= 3
    return re.compile("".join(signs) if has_words else re.escape(literal), re.IGNORECASE)


def _outside_marks(text: str, spans: list[Span]) -> Iterator[Span]:
    marks = [found.span() for found in MARK.finditer(text)]
    ends = [end for _, end in marks]
    for start, end, kind in spans:
        index = bisect_right(ends, start)
        while index < len(marks) and marks[index][0] < end:
            yield start, max(start, marks[index][0]), kind
            start, index = marks[index][1], index + 1
        yield start, max(start, end), kind
