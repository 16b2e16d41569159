"""The text of a plan that an agent wrote into a file, and then proposed with a call that does not repeat it."""

import re
from collections.abc import Iterable

from exporter.activity.actions import Change

_PLAN_FILE = re.compile(r"[/\\]plans[/\\][^/\\]+\.md\Z|[/\\]plan\.md\Z")
_BLOCK = re.compile(r"^<{5,} SEARCH\n(.*?)\n={5,}\n(.*?)\n?>{5,} REPLACE", re.DOTALL | re.MULTILINE)


def with_changes(texts: dict[str, str], changes: Iterable[Change]) -> dict[str, str]:
    """The plan files after these changes, the latest at the end. One whose changes can't be followed is empty."""
    texts = dict(texts)
    for change in changes:
        if _PLAN_FILE.search(change.path):
            texts[change.path] = _changed(texts.pop(change.path, ""), change)
    return texts


def _changed(text: str, change: Change) -> str:
    if change.form == "content":
        return change.new
    replacements = [(change.old, change.new)] if change.form == "replacement" else _BLOCK.findall(change.new)
    for old, new in replacements:
        if not text or old not in text:
            return ""
        text = text.replace(old, new, 1)
    return text if replacements else ""
