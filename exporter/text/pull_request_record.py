"""The record of a pull request as Markdown that fits its description."""

import re

from exporter.activity.amounts import counted
from exporter.archive.markdown.syntax import label
from exporter.archive.pull_request_work import Quote, Record

_ACTIVE = re.compile(
    r"(?i)((?<![\w/])@[\w][\w./-]*|\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:[\w./-]*#\d+|https://[\w./-]+))"
)
"""In a description, these would notify someone or close an issue."""


def record_markdown(record: Record) -> str:
    title = f": {_inert(record.title)}" if record.title else ""
    commits = [f"`{commit.hash[:8]}` {_inert(commit.subject)}" for commit in record.commits]
    sections = {
        "What was asked": [f"“{_inert(quote.text)}”" for quote in record.asked],
        "What was decided": list(map(_decision, record.decided)),
        "What came of it": [_inert(quote.text) for quote in record.results],
        "Commits": commits + [f"and {record.more_commits} more"] * bool(record.more_commits),
    }
    number = f"[#{record.number}]({record.url})" if record.url else f"#{record.number}"
    parts = [f"## Pull request {number}{title}"]
    for name, lines in sections.items():
        if lines:
            parts += [f"### {name}", "\n".join(f"- {line}" for line in lines)]
    source = counted(len(record.conversations), "conversation")
    return "\n\n".join([*parts, f"_From {source} with coding agents, in the words that were used there._"])


def _decision(quote: Quote) -> str:
    words = f"“{_inert(quote.text)}”"
    return f"To _{_inert(quote.about)}_: {words}" if quote.about else words


def _inert(text: str) -> str:
    written = ""
    for index, piece in enumerate(_ACTIVE.split(text.replace("`", ""))):
        before, after = " " * piece.startswith(" "), " " * piece.endswith(" ")  # `label` drops these
        written += f"`{piece}`" if index % 2 else f"{before}{label(piece)}{after}"
    return written
