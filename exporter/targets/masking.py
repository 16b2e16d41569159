"""Hides whose machine it was, for what leaves the archive: home folders and the user's name."""

import getpass
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from exporter.archive.entry import Entry

_SEPARATOR = r"(?:/|\\{1,4}|%2F|%5C)"
_HOMES = rf"(?:(?:[A-Z]:|[A-Z]%3A|/mnt/[a-z]|/[a-z](?=/))?{_SEPARATOR}Users|(?:/var|/usr)?{_SEPARATOR}home){_SEPARATOR}"
_NAME_IN_CWD = re.compile(rf"/?{_HOMES}([^/\\]+)", re.IGNORECASE)
_NOT_AFTER_A_WORD = r"(?:(?<![\w.-])|(?<=\\[nt])|(?<=\dm)|(?<=\[m)|(?<=-[IL]))"  # escapes, colours and compiler flags
# As words these are nobody's name, and `npm run dev` must stay what it is.
_EVERYONES = {
    *("admin", "administrator", "app", "coder", "codespace", "debian", "dev", "developer", "ec2-user", "guest", "home"),
    *("me", "node", "pi", "public", "root", "runner", "shared", "test", "ubuntu", "user", "vagrant", "vscode", "work"),
}


class Mask:
    def __init__(self, entries: Iterable[Entry]) -> None:
        """The names and homes are those of this machine, and those in the entries' working directories."""
        homes, names = {str(Path.home())}, {Path.home().name}
        with suppress(KeyError, OSError):
            names.add(getpass.getuser())
        for entry in entries:
            cwd, project = entry.cwd or "", entry.detected_project or entry.project
            if found := _NAME_IN_CWD.match(cwd):
                names.add(found[1])
            elif not entry.git_remote and cwd.replace("\\", "/").endswith(f"/{project}"):  # named relative to its home
                homes.add(cwd[: -len(project) - 1])
        known = _any_of(name for name in names if name)
        own = _any_of([*(home for home in homes if len(home) > 3), "/root"])
        anyone = rf"{_NOT_AFTER_A_WORD}(?:{own}|{_HOMES}(?:{known}|[\w.-]*\w))"
        self._home = re.compile(rf"(?:{anyone}|{_HOMES}(?:{known}))(?![\w-]|\.\w)", re.IGNORECASE)
        self._slug = re.compile(
            rf"(-(?:home|Users)-)(?:{_any_of(re.sub('[^A-Za-z0-9]', '-', n) for n in names if n)})\b"
        )
        personal = _any_of(name for name in names if len(name) > 1 and name.lower() not in _EVERYONES)
        self._name = re.compile(rf"(?:(?<![^\W_])|(?<=\\[nt])|(?<=\dm))(?:{personal})(?![^\W_])", re.IGNORECASE)

    def __call__(self, text: str, field: str = "") -> str:
        return self._name.sub("user", self._slug.sub(r"\1user", self._home.sub("~", text)))


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(set(words), key=lambda word: (-len(word), word)))) or "(?!)"
