"""Redacts what is already archived, the user's own edits and front matter too."""

from pathlib import Path

from exporter.archive.assets import Assets
from exporter.archive.loading import Stored, body_of
from exporter.archive.markdown import syntax
from exporter.archive.markdown.writer import write_title
from exporter.archive.merge import title_from
from exporter.archive.staging import Staged
from exporter.model import Conversation
from exporter.redact.redactor import Redactor
from exporter.redact.walk import Rewrite, rewrite, rewrite_value


def clean(root: Path, stored: Stored, redact: Redactor, assets: Assets, staged: Staged) -> bool:
    """In place. Returns whether anything was hidden."""
    document, title = stored.document, stored.document.title
    derived = isinstance(document, Conversation) and title == title_from(document.messages)
    hidden = redact.hidden = {}

    def asset(path: str, change: Rewrite) -> str:
        if (changed := assets.rewrite(path, change)) != path:
            hidden[path] = changed
        return changed

    try:
        rewrite(document, redact, asset)
        if derived and isinstance(document, Conversation):  # cut short, it could hold half of a secret
            document.title = title_from(document.messages)
        for number, part in enumerate(stored.parts, 1):
            part.added = rewrite_value(part.added, redact)
            if stored.edited:
                body = body_of(part, root, staged.writes)
                cleaned = body.replace(write_title(title, number), write_title(document.title, number), 1)
                cleaned = redact(_without(cleaned, dict(hidden)))
                part.edited_body = cleaned if cleaned != body else part.edited_body
    finally:
        redact.hidden = None
    return bool(hidden)


def _without(body: str, hidden: dict[str, str]) -> str:
    """Also line by line, because a diff puts a sign before each, and in the forms that labels and markers have."""
    for secret, mark in sorted(hidden.items(), key=lambda pair: -len(pair[0])):
        lines = [line for line in secret.splitlines() if len(line) >= 8]
        for form in dict.fromkeys(
            [*map(syntax.hide, (secret, *lines)), syntax.label(secret), syntax.encode_value(secret)]
        ):
            body = body.replace(form, mark)
    return body
