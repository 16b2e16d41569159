"""Redacts what is already archived, the user's own edits and front matter too."""

from collections.abc import Callable

from exporter.archive.assets import Assets
from exporter.archive.markdown import syntax
from exporter.archive.merge import title_following_text
from exporter.archive.stored import Stored
from exporter.redact.document import hide_repeats
from exporter.redact.redactor import Redactor
from exporter.redact.walk import Rewrite, rewrite, rewrite_value


def clean(stored: Stored, redact: Redactor, assets: Assets) -> bool:
    """In place. Returns whether anything was hidden."""
    document, title = stored.document, stored.document.title
    hidden = redact.hidden = {}
    moved: dict[str, str] = {}

    def asset(path: str, change: Rewrite) -> str:
        if (changed := assets.rewrite(path, change)) != path:
            moved.update({first: changed for first, then in moved.items() if then == path} | {path: changed})
        return changed

    try:
        with title_following_text(document):
            rewrite(document, redact, asset)
            hide_repeats(document, hidden, asset)
        for part in stored.parts:
            part.added = rewrite_value(part.added, redact)
        hide_in_edits(stored, title, hidden | moved, redact)
    finally:
        redact.hidden = None
    return bool(hidden or moved)


def hide_in_edits(stored: Stored, old_title: str, hidden: dict[str, str], redact: Callable[[str], str] = str) -> None:
    """An edited conversation is saved from its text, not from the model, so its text must lose what the model lost."""
    if stored.edited:
        stored.retitle(old_title)
        stored.set_bodies([redact(_without(body, hidden)) for body in stored.bodies])


def _without(body: str, hidden: dict[str, str]) -> str:
    """Also line by line, because a diff puts a sign before each, and in the forms that labels and markers have."""
    for secret, mark in sorted(hidden.items(), key=lambda pair: -len(pair[0])):
        lines = [line for line in secret.splitlines() if len(line) >= 8]
        forms = [*map(syntax.hide, (secret, *lines)), syntax.label(secret), syntax.encode_value(secret)]
        for form in dict.fromkeys(forms):
            body = body.replace(form, mark)
    return body
