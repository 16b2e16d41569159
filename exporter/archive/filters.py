"""The filters that listings, search, statistics and reports share. A search starts here, so it imports little.

`static/facts.js` in the default theme keeps the same rules for files, commits, pull requests, branches and tags.
"""

import re
from typing import Any, NamedTuple

from exporter.errors import UsageError

_SPAN = re.compile(r"(\d{1,4})([dw])")


class Filters(NamedTuple):
    source: str | None = None
    project: str | None = None
    role: str | None = None
    """For a search."""
    since: str | None = None
    until: str | None = None
    """Each is a day, "today", "yesterday", or a span before today such as "7d"."""
    file: str | None = None
    commit: str | None = None
    pr: str | int | None = None
    branch: str | None = None
    tag: str | None = None

    def days(self, timezone: str) -> "Days":
        return Days(_day(self.since, timezone), _day(self.until, timezone))

    @property
    def on_facts(self) -> bool:
        return any((self.file, self.commit, self.pr, self.branch, self.tag))

    def keeps_facts(self, item: dict[str, Any]) -> bool:
        """`item` is one of `list --json`."""
        commit, pr = (self.commit or "").lower(), str(self.pr or "").lstrip("#").rstrip("/")
        return (
            (not self.file or any(_is_file(path, self.file, item["cwd"]) for path in item["files"]))
            and (not commit or any(one.startswith(commit) or commit.startswith(one) for one in item["commits"]))
            and (not pr or any(url == pr or url.endswith(f"/{pr}") for url in item["pull_requests"]))
            and (not self.branch or item["git_branch"] == self.branch)
            and (not self.tag or self.tag.lstrip("#").lower() in map(str.lower, item["tags"]))
        )


class Days(NamedTuple):
    """Both ends belong to it. An empty one is open."""

    since: str = ""
    until: str = ""

    def reached_by(self, first: str, last: str) -> bool:
        """What has no date reaches into no span."""
        return (not self.since or last >= self.since) and (not self.until or "" < first <= self.until)


def _is_file(path: str, wanted: str, cwd: str | None) -> bool:
    """The end of a path will do, and so will a folder that it lies in."""
    path, wanted = path.replace("\\", "/"), wanted.replace("\\", "/").removeprefix("./").rstrip("/")
    if wanted.startswith("/") or wanted[1:3] == ":/":
        full = f"{cwd}/{path}".replace("\\", "/")
        return f"{path}/".startswith(f"{wanted}/") or f"{full}/".startswith(f"{wanted}/")
    return f"/{wanted}/" in f"/{path}/"


def _day(text: str | None, timezone: str) -> str:
    if not text:
        return ""
    from datetime import date, datetime, timedelta

    text = {"today": "0d", "yesterday": "1d"}.get(str(text).lower(), str(text))
    if span := _SPAN.fullmatch(text):
        from zoneinfo import ZoneInfo

        back = timedelta(int(span[1]) * (7 if span[2] == "w" else 1))
        return (datetime.now(ZoneInfo(timezone)).date() - back).isoformat()
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise UsageError(f"{text!r} is not a day. Write it like 2026-10-01, today, yesterday or 7d.") from None
