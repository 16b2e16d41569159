"""Redacts what is already archived, the user's own edits and front matter too."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from exporter.archive.assets import Assets
from exporter.archive.layout import as_written
from exporter.archive.markdown import syntax
from exporter.archive.markdown.pieces import TITLE, bodies_of, pieces
from exporter.archive.merge import title_following_text
from exporter.archive.stored import Stored
from exporter.redact.document import hiding, redact_document
from exporter.redact.marks import joined_makers
from exporter.redact.redactor import Redactor
from exporter.redact.walk import Rewrite, rewrite_value


def clean(stored: Stored, redact: Redactor, assets: Assets) -> bool:
    """Changes `stored`. Returns whether anything was hidden."""
    document, title = stored.document, stored.document.title
    moved: dict[str, str] = {}

    def asset(path: str, change: Rewrite) -> str:
        if (changed := assets.rewrite(path, change)) != path:
            moved.update({first: changed for first, then in moved.items() if then == path} | {path: changed})
        return changed

    with redact.recording() as finds:
        with edits_following_model(stored, finds.marks), title_following_text(document):
            redact_document(document, redact, asset)
        for part in stored.parts:
            part.added = rewrite_value(rewrite_value(part.added, redact), hiding(finds.secrets))
        hide_in_edits(stored, title, finds.secrets | moved, redact)
    document.hidden_by = joined_makers(document.hidden_by, finds.makers)
    return bool(finds.marks or moved)


def hide_in_edits(stored: Stored, old_title: str, hidden: dict[str, str], redact: Callable[[str], str] = str) -> None:
    """An edited conversation is saved from its text, not from the model, so its text must lose what the model lost."""
    if stored.edited:
        stored.retitle(old_title)
        stored.set_bodies([redact(_without(body, hidden)) for body in stored.bodies])


@contextmanager
def edits_following_model(stored: Stored, hidden: Mapping[str, str] | None = None) -> Iterator[None]:
    """Each block that changes in the model meanwhile changes in an edited text too, which is what gets saved.

    A block that the person has touched is not written anew. It only loses the texts that `hidden` has by the end.
    """
    if not stored.edited:
        yield
        return
    before = pieces(as_written(stored.document, stored))
    yield
    after = pieces(as_written(stored.document, stored))
    present = pieces(stored.bodies)
    for place, text in present.items():
        if place.kind != TITLE and before.get(place) != after.get(place):
            present[place] = (
                after[place] if text == before.get(place) and place in after else _without(text, hidden or {})
            )
    stored.set_bodies(bodies_of(present))


def _without(body: str, hidden: Mapping[str, str]) -> str:
    """Also line by line, because a diff puts a sign before each, and in the forms that labels and markers have."""
    for secret, mark in sorted(hidden.items(), key=lambda pair: -len(pair[0])):
        lines = [line for line in secret.splitlines() if len(line) >= 8]
        forms = [*map(syntax.hide, (secret, *lines)), syntax.label(secret), syntax.encode_value(secret)]
        for form in dict.fromkeys(forms):
            body = body.replace(form, mark)
    return body
