"""The built-in rules together with the user's own."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from exporter.redact import kingfisher, scanner
from exporter.redact.marks import (
    DISTINCTIVE,
    LITERAL,
    LITERAL_KIND,
    MARK,
    OPENING,
    PATTERN,
    Makers,
    joined_makers,
    mark,
)
from exporter.redact.scanner import Find
from exporter.settings import RedactSettings

_MOST_REMEMBERED = 4_000_000
"""In characters. Agents repeat names of models and tools, paths, and whole files that they read again."""


class Finds:
    """What a redactor has hidden while it was recording."""

    def __init__(self) -> None:
        self.marks: dict[str, str] = {}
        """Each hidden text with its mark."""
        self.secrets: dict[str, str] = {}
        """Those of them that are to be hidden wherever they stand."""
        self.rules: dict[str, str] = {}
        """Each hidden text with the rule that found it first."""
        self.makers: Makers = {}

    def add(self, text: str, find: Find) -> None:
        self.marks.setdefault(text, mark(find.kind))
        self.rules.setdefault(text, find.rule)
        if find.spreads and OPENING not in text:
            self.secrets.setdefault(text, mark(find.kind))
        if find.rule not in self.makers.get(find.kind, ()):
            self.makers = joined_makers(self.makers, {find.kind: [find.rule]})


class Redactor:
    def __init__(self, settings: RedactSettings) -> None:
        self._built_in = settings.built_in
        self._own = [(re.compile(pattern, re.MULTILINE), kind) for kind, pattern in settings.patterns.items()]
        self._literals = list(map(_in_any_spelling, settings.literals))
        self._allowed = [re.compile(pattern) for pattern in settings.allow]
        self._clean: set[tuple[str, str]] = set()
        self._remembered = 0
        self.fingerprint = hashlib.sha256(ascii((scanner.VERSION, kingfisher.version(), settings)).encode()).hexdigest()
        self._recordings: list[Finds] = []

    @contextmanager
    def recording(self) -> Iterator[Finds]:
        self._recordings.append(Finds())
        try:
            yield self._recordings[-1]
        finally:
            self._recordings.pop()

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

    def _spans(self, text: str, field: str) -> list[Find]:
        spans = list(scanner.find(text, field)) if self._built_in else []
        marked = text
        if self._own and OPENING in text:  # the user's patterns must not take a mark for a part of what they seek
            text = MARK.sub(lambda found: "\0" * len(found[0]), text)
        for pattern, kind in self._own:
            if field.endswith("project"):  # a project that is named after its remote is in lower case
                pattern = re.compile(pattern.pattern, pattern.flags | re.IGNORECASE)
            group = "secret" if "secret" in pattern.groupindex else 0
            # Agents name a project's folder after its path, with a hyphen for each other sign.
            for form in [text.replace("-", sign) for sign in "-_./ "] if field in ("origin", "copy") else [text]:
                for start, end in (found.span(group) for found in pattern.finditer(form)):
                    spans.append(Find(start, end, kind, PATTERN, bool(DISTINCTIVE.fullmatch(text[start:end]))))
        if self._allowed:
            spans = [span for span in spans if not self.allows(text[span[0] : span[1]])]
        for literal in self._literals:
            spans += (Find(*found.span(), LITERAL_KIND, LITERAL, False) for found in literal.finditer(text))
        if spans and OPENING in marked:
            spans = list(_outside_marks(marked, spans))
        return [span for span in spans if text[span[0] : span[1]].strip()]

    def _replace(self, text: str, spans: list[Find]) -> str:
        pieces: list[str] = []
        position, kind = 0, ""
        for find in spans:
            if find.start >= position:  # one that overlaps the last only makes it longer
                kind = find.kind
                pieces += (text[position : find.start], mark(kind))
            for finds in self._recordings:
                finds.add(text[find.start : find.end], Find(find.start, find.end, kind, find.rule, find.spreads))
            position = max(position, find.end)
        return "".join([*pieces, text[position:]])


def _in_any_spelling(literal: str) -> re.Pattern[str]:
    """Also as it stands in a link, or in the folder that an agent names after a path: `acme_bank` as `acme-bank`."""
    signs = (
        c if c.isalnum() and c.isascii() else f"(?:{re.escape(c)}|{re.escape(quote(c, safe='', errors='replace'))}|-)"
        for c in literal
    )
    has_words = sum(c.isalnum() and c.isascii() for c in literal) >= 3
    return re.compile("".join(signs) if has_words else re.escape(literal), re.IGNORECASE)


def _outside_marks(text: str, spans: list[Find]) -> Iterator[Find]:
    marks = [found.span() for found in MARK.finditer(text)]
    ends = [end for _, end in marks]
    for start, end, kind, rule, spreads in spans:
        index = bisect_right(ends, start)
        while index < len(marks) and marks[index][0] < end:
            yield Find(start, max(start, marks[index][0]), kind, rule, False)
            start, index, spreads = marks[index][1], index + 1, False  # a piece of a value may be any word
        yield Find(start, max(start, end), kind, rule, spreads)
