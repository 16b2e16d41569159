"""Kingfisher's maintained rules. Only its scanner is used, which works offline: its validator would call providers."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from exporter.redact.rule import Span
from exporter.redact.values import is_masked

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

KINDS = {
    "betterleaks.clojars-api-token": "clojars-token",
    "betterleaks.gitlab-rrt": "gitlab-token",
    "veles.secrets/npmjsaccesstoken": "npm-token",
    "veles.secrets/openrouter": "openrouter-key",
}
"""The rules that stand in for our own, with the kinds that their marks have always had."""

# Public ids, and rules that take a whole address, file or key block, of which ours hide only the secret part.
_PASSED_OVER = re.compile(
    r"-id\b|-pub-|-public-key|posthog-project|credential-uri|connection-string|-url$|webhook|curl-auth"
    r"|\.private-key$|gcp-service-account|gcp-application-default|kubernetes-secret|\w+credentials$"
)
_SHORT = 200
_MAY_BE_A_KEY = re.compile(r"[0-9][\w+=-]{11}|[\w+=-]{24}", re.ASCII)


@cache
def version() -> str:
    """Empty on a platform that it has no wheel for."""
    from importlib import metadata

    return metadata.version("kingfisher-secret-scanner") if find_spec("kingfisher_sdk") else ""


def find(text: str) -> Iterator[tuple[Span, bool]]:
    """Each secret, and whether its kind is one of `KINDS`. A few plain words don't load the rules, which is slow."""
    if not version() or (len(text) < _SHORT and not _MAY_BE_A_KEY.search(text)):
        return
    # One byte for each character keeps the positions true. With NULs it would take the text for UTF-16.
    for finding in _scanner().scan(text.encode("ascii", "replace").replace(b"\0", b" ")):
        rule = finding.rule_id
        if finding.visible and not _PASSED_OVER.search(rule) and not is_masked(finding.secret):
            place = finding.location
            yield (place["start_offset"], place["end_offset"], KINDS.get(rule) or _kind(rule)), rule in KINDS


def load() -> None:
    """Ahead of the first `find`."""
    if version():
        _scanner()


def is_loaded() -> bool:
    return _scanner.cache_info().currsize > 0


@cache
def _scanner() -> "Scanner":
    """The compiled rules are kept in the user's cache folder, for all archives."""
    from kingfisher_sdk import Scanner

    return Scanner()


def _kind(rule: str) -> str:
    """`betterleaks.neon-api-key.1` gives `neon-key`."""
    words: list[str] = re.findall("[a-z0-9]+", re.sub(r"^.*/|^\w+\.|\.\d+$", "", rule).lower())
    if len(words) == 1:
        return words[0]
    return f"{words[0]}-{next((word for word in reversed(words) if word in ('key', 'secret')), 'token')}"
