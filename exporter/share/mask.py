"""Hides whose machine it was, for what goes to other people: the homes, logins and hosts that the archive knows."""

import getpass
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from exporter.archive.entry import Entry
from exporter.share.common_words import NOBODYS, WORDS

_SLASH = r"(?:\\{0,2}/|\\{1,8}|%(?:25)?(?i:2F|5C))"
_DRIVE = r"(?:[A-Za-z](?::|%(?:25)?3[Aa])|(?:/mnt|/cygdrive)?/[a-z](?=/))"
_HOMES = rf"(?:{_DRIVE}{_SLASH}(?i:Users)|(?:/System/Volumes/Data)?{_SLASH}Users|(?:/var|/usr)?{_SLASH}home){_SLASH}"
_HOME_IN_CWD = re.compile(rf"/?{_HOMES}(?!Shared\b|Public\b)([^/\\]+)")

# Chinese, Japanese and Thai put no space between words, so only letters of other scripts make a word longer.
_LETTER = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef]"
_AFTER_A_CODE = r"(?<=\[m)|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)|(?<=;\d{3}m)|(?<=\[K)|(?<=%[0-9A-Fa-f]{2})"
_START = rf"(?:(?<!{_LETTER})|(?<=\\[nrt])|(?<=\\u00[0-9a-f]{{2}})|{_AFTER_A_CODE})"
_END = rf"(?!{_LETTER})"
_PATH_START = rf"(?:{_START}(?<![_.-])|(?<=-[IL]))"
_PATH_END = rf"{_END}(?![_-]|\.{_LETTER})"

# Where even a plain word is a login or a host. `{}` stands for the name.
_ALONE = (
    r"(?m:^){}(?=\r?(?m:$))",
    r"(?<=[\u2e80-\ud7ff]){}(?=[\u2e80-\ud7ff])",
    rf"(?:{_AFTER_A_CODE}){{}}{_PATH_END}",
)
_LOGIN_PLACES = (
    *_ALONE,
    rf"{_START}(?<![.]){{}}(?=@\w|%40)",
    rf"(?:~|{_HOMES}|-of-|/(?:media|var/mail)/|\b(?:home|Users)[-_]){{}}{_END}",
    r"(?i:\b(?:user|username|logname|login|owner|author)\\?[\"']?(?:=|: ?)\\?[\"']?){}" + _PATH_END,
    r"(?:\b(?:[ug]id|groups)=\d+\(|\bchown (?:-R )?|\bsu -? ?|\bsudo -u |--user[ =]){}(?::{})?" + _PATH_END,
    r"[-dl][-rwxsStT]{9}[@+.]? +\d+ {}(?: +{})?(?= )",
    r"(?m:^){}(?= +\d+ +\d+\.\d )",
)
_HOST_PLACES = (
    *_ALONE,
    rf"(?:(?<=\w)@|://|\bssh |\bLinux |\bDarwin |(?i:\b(?:host|hostname|computername)[\"']?(?:=|: ?)[\"']?)){{}}{_END}",
    rf"{_START}{{}}(?=\.(?:local|lan|home)\b)",
)


class Mask:
    def __init__(self, entries: Iterable[Entry], hosts: Iterable[str] = ()) -> None:
        """The homes and logins are this machine's, and those in the entries' working directories."""
        self.homes, self.logins = _homes_and_logins(entries)
        self.hosts = {host for host in hosts if len(host) > 1 and host.lower() not in NOBODYS}
        self.counts: Counter[str] = Counter()
        """How often it has masked a home, a login and a host."""
        self.other_homes: set[str] = set()
        """Paths that it has met and left, which look like someone else's home."""
        names = _spellings(self.logins)
        unusual = [_SLASH.join(map(re.escape, re.split(r"[/\\]", h))) for h in self.homes if not _HOME_IN_CWD.match(h)]
        self._home = re.compile(rf"{_PATH_START}(?:{'|'.join([_HOMES + names, *unusual])}){_PATH_END}")
        self._other_home = re.compile(rf"{_PATH_START}{_HOMES}(?!Shared/)[\w.-]+(?=[/\\])")
        self._slug = re.compile(rf"(?:(?<=-home-)|(?<=-Users-)){names}{_END}")
        personal = {login for login in self.logins if len(login) > 1 and login.lower() not in NOBODYS}
        last_folders = [re.split(r"[/\\]", home)[-1] for home in self.homes]
        self._steps: list[tuple[re.Pattern[str], Callable[[str], str]]] = [
            (_hint([*self.logins, *last_folders]), self._without_homes),
            (_hint(self.hosts), _Names(self.hosts, _HOST_PLACES, "host", "host", self.counts).masked),
            (_hint(personal), _Names(personal, _LOGIN_PLACES, "login", "user", self.counts).masked),
            (re.compile(r"(?:home|users)[/\\]"), self._noting_other_homes),
        ]

    def __call__(self, text: str, field: str = "") -> str:
        for hint, change in self._steps:
            # The patterns are slow, and few lines need them.
            if hint.search(text.lower()):
                text = "\n".join(change(line) if hint.search(line.lower()) else line for line in text.split("\n"))
        return text

    def _without_homes(self, line: str) -> str:
        line, homes = self._home.subn("~", line)
        line, slugs = self._slug.subn("user", line)
        self.counts["home"] += homes + slugs
        return line

    def _noting_other_homes(self, line: str) -> str:
        self.other_homes.update(self._other_home.findall(line))
        return line


class _Names:
    def __init__(self, names: set[str], places: Iterable[str], kind: str, stand_in: str, counts: Counter[str]) -> None:
        self._kind, self._stand_in, self._counts = kind, stand_in, counts
        plain = {name for name in names if len(name) < 3 or name.lower() in WORDS or name.isdigit()}
        self._anywhere = re.compile(_START + _spellings(names - plain) + _END)
        self._word = re.compile(_START + _spellings(plain) + _END)
        self._place = re.compile("|".join(place.replace("{}", _spellings(plain)) for place in places))

    def masked(self, line: str) -> str:
        if self._word.search(line):
            line = self._place.sub(lambda found: self._replace(self._word, found[0]), line)
        return self._replace(self._anywhere, line)

    def _replace(self, pattern: re.Pattern[str], text: str) -> str:
        text, number = pattern.subn(self._stand_in, text)
        self._counts[self._kind] += number
        return text


def _hint(names: Collection[str]) -> re.Pattern[str]:
    """In lower case, what every spelling of each name starts with."""
    starts = (re.split("[^a-z0-9]", name.lower())[0][:6] for name in names)
    return re.compile("|".join(starts) if names else "(?!)")


def _homes_and_logins(entries: Iterable[Entry]) -> tuple[set[str], set[str]]:
    homes, logins = {str(Path.home())}, set()
    with suppress(KeyError, OSError, ImportError):  # the last on Windows, with no USERNAME
        logins.add(getpass.getuser())
    for entry in entries:
        cwd, project = entry.cwd or "", entry.detected_project or entry.project
        if found := _HOME_IN_CWD.match(cwd):
            homes.add(found[0])
        elif cwd == "/root" or cwd.startswith("/root/"):
            homes.add("/root")
        elif not entry.git_remote and cwd.replace("\\", "/").endswith(f"/{project}"):  # named relative to its home
            homes.add(cwd[: -len(project) - 1])
    homes = {home for home in homes if len(home) > 3}
    logins.update(found[1] for found in map(_HOME_IN_CWD.match, homes) if found)
    return homes, logins


def _spellings(names: Iterable[str]) -> str:
    """In any case, percent-encoded, decomposed as on macOS, cut as on Windows, and with anything between its words."""
    forms = set()
    for name in names:
        for form in (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)):
            words = re.split(r"[-_. ]+", form)
            for spelt in (words, map(quote, words), (json.dumps(word)[1:-1] for word in words)):
                forms.add(r"(?:[-_.+ ]|%20|\\ )".join(map(re.escape, spelt)))
        if len(short := re.sub("[ .]", "", name)) > 8 or short != name:
            forms.add(re.escape(short[:6]) + r"~\d")
    return f"(?i:{'|'.join(sorted(forms, key=lambda form: (-len(form), form))) or '(?!)'})"
