"""Hides the archive's owner in what goes to other people: homes, logins, hosts, git names and e-mail addresses."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import partial
from urllib.parse import quote

from exporter.activity.pairs import pairs
from exporter.model import Conversation, Memory, messages_of
from exporter.redact.walk import RewriteAsset, rewrite
from exporter.share.distinctive import STOCK, is_distinctive_host, is_distinctive_login, is_word
from exporter.share.owner import HOMES, SLASH, USUAL_HOME, Owner

# Chinese, Japanese and Thai put no space between words, so only letters of other scripts make a word longer.
_LETTER = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef]"
_AFTER_A_CODE = r"(?<=\[m)|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)|(?<=;\d{3}m)|(?<=\[K)|(?<=%[0-9A-Fa-f]{2})"
_START = rf"(?:(?<!{_LETTER})|(?<=\\[nrt])|(?<=\\u00[0-9a-f]{{2}})|{_AFTER_A_CODE})"
_END = rf"(?!{_LETTER})"
_PATH_START = rf"(?:{_START}(?<![_.-])|(?<=-[IL])|(?<=\s[ab]))"  # also after a compiler's -I, and a diff's a and b
_PATH_END = rf"{_END}(?![_-]|\.{_LETTER})"

_COLOURS = r"(?:(?:\x1b|\\u001b)\[[\d;]*m)*"
_SET_TO = r"\\?[\"']?(?:=|: ?)\\?[\"']"

# Where even a word or a program's name stands as a login or a host. `{}` stands for the name.
_LOGIN_PLACES = (
    rf"{_START}(?<![./@-]){{}}(?={_COLOURS}(?:@|%40){_COLOURS}(?!latest\b|next\b|v\d|\d+(?![\d.]*\.\d+\.\d+\.\d))\w)",
    rf"(?:(?:{_PATH_START}|(?<=\.\.)){HOMES}|/Users/|(?<!\w)/(?:run/media|media|var/mail)/){{}}{_PATH_END}",
    rf"(?:(?<![^\s\"'`=:])~|pytest-of-){{}}{_PATH_END}",
    r"(?:\b(?:home|Users)_|\borigin/|\brefs/heads/|\b(?:github|gitlab)\.com[:/]){}(?=[/_])",
    rf"(?:\b(?:SUDO_)?(?:USER|USERNAME|LOGNAME)=|(?m:^)\s*User |\b(?:Author|Committer): +|\bauthor:\t){{}}{_PATH_END}",
    rf"(?i:\b(?:user|username|login|owner|author){_SET_TO}){{}}(?=\\?[\"'])",
    rf"(?:\b(?:[ug]id|groups)=\d+\(|\bchown (?:-R )?|\bsu (?:- )?|\bsudo -u |--user[ =]){{}}(?::{{}})?{_PATH_END}",
    r"[-dlcbps][-rwxsStT]{9}[@+.]? +\d+ +(?:{} +{}|{}|\S+ +{})(?= )",
    r"[-.dl][-rwx]{9}@? +[\d.,-]+[kMG]?i? +{}(?= )",  # eza
    r"(?m:^){}(?= +\d+ +\d+[.,]\d | +\d+ +\d+ +\d+ +\S+ | +(?:pts/|tty|console ))",  # ps and who
    r" \d+ +{}(?= +(?:\d+[urw]|cwd|txt) )",  # lsof
    r"(?<=\S) {}(?=\$ )",  # the prompt of bash on macOS
)
_HOST_END = rf"(?:(?=\.(?:local|lan|home)\b)|{_PATH_END})"
_HOST_PLACES = (
    rf"(?:(?<=\w)@{_COLOURS}|://|\bssh |\bHOSTNAME=|\bCOMPUTERNAME=|(?i:\bhostname: +)){{}}{_HOST_END}",
    rf"(?i:\bhost(?:name)?{_SET_TO}){{}}{_HOST_END}",
    r"\b(?:Linux|Darwin) {}(?= \d)",  # uname
    r"\d\d:\d\d:\d\d {}(?= [\w.-]+(?:\[\d+\])?: )",  # the system's log
    r"(?m:^){}(?=:\S+ \S+\$ )",  # the prompt of bash on macOS
    rf"{_START}(?<![.-]){{}}(?=\.(?:local|lan)\b(?![.(]\w))",
)
_ASKS_WHO = re.compile(
    r"\b(?:whoami|hostname|logname|id -un|uname -n|ls (?:-\w+ )?/(?:home|Users))\b|\$(?:USER|HOSTNAME)\b"
)
_ASKED_AT_A_PROMPT = re.compile(r"[$%#>] (?:whoami|hostname)\r?\n")
_FIELDS = {"login": ("user", "username", "login", "owner"), "host": ("host", "hostname")}


class Mask:
    def __init__(self, owner: Owner) -> None:
        self.owner = owner
        self.counts: Counter[str] = Counter()
        """How often it has masked a `home`, a `login`, a `host`, a `name` and an `address`."""
        self.other_homes: set[str] = set()
        """Paths that it has met and left, which look like someone else's home."""
        names = _spellings(owner.logins)
        unusual = [SLASH.join(map(re.escape, re.split(r"[/\\]", h))) for h in owner.homes if not USUAL_HOME.match(h)]
        self._home = re.compile(rf"{_PATH_START}(?:{'|'.join([HOMES + names, *unusual])}){_PATH_END}")
        self._other_home = re.compile(rf"{_PATH_START}{HOMES}(?!Shared/)[\w.-]+(?=[/\\])")
        self._slug = re.compile(rf"(?:(?<=-home-)|(?<=-Users-)){names}{_END}")
        last_folders = [re.split(r"[/\\]", home)[-1] for home in owner.homes]

        logins, hosts, people = _personal(owner.logins), _personal(owner.hosts), owner.people
        rare_logins = {n for n in logins if n.lower() not in owner.doubtful and is_distinctive_login(n, owner.names)}
        rare_hosts = {n for n in hosts if n.lower() not in owner.doubtful and is_distinctive_host(n, people)}
        login_places = (*_LOGIN_PLACES, _before_own_branches(owner))
        self._logins = _Names("login", "user", rare_logins, logins - rare_logins, login_places, self.counts)
        self._hosts = _Names("host", "host", rare_hosts, hosts - rare_hosts, _HOST_PLACES, self.counts)
        addresses = "|".join(re.escape(one).replace("@", "(?:@|%40)") for one in sorted(owner.addresses, reverse=True))
        self._steps: list[tuple[re.Pattern[str], Callable[[str], str]]] = [
            (_hint([*owner.logins, *last_folders]), self._without_homes),
            (_hint(owner.addresses), self._everywhere(f"(?i:{addresses})", "address", "user@example.com")),
            (_hint(hosts), self._hosts.masked),
            (_hint(owner.names), self._everywhere(_full_names(owner.names), "name", "User")),
            (_hint(logins), self._logins.masked),
            (re.compile(r"(?:home|users)[/\\]"), self._noting_other_homes),
        ]

    def apply(self, document: Conversation | Memory, asset: RewriteAsset | None = None) -> None:
        """Masks every text of `document`, in place."""
        for pair in pairs(messages_of(document)):
            if pair.call and _ASKS_WHO.search(str(pair.call.input)):
                for result in pair.results.values():
                    result.text = self._without_answers(result.text)
        rewrite(document, self, asset)

    def __call__(self, text: str, field: str = "") -> str:
        for names in (self._logins, self._hosts):
            if field.lower() in _FIELDS[names.kind]:
                text = names.masked_alone(text)
        if _ASKED_AT_A_PROMPT.search(text):
            text = self._without_answers(text)
        for hint, change in self._steps:
            # The patterns are slow, and few lines need them.
            if hint.search(text.lower()):
                text = "\n".join(change(line) if hint.search(line.lower()) else line for line in text.split("\n"))
        return text

    def _without_answers(self, text: str) -> str:
        """For what `whoami` or `hostname` printed, where a name alone on its line is a login or a host."""
        return self._hosts.masked_alone(self._logins.masked_alone(text))

    def _everywhere(self, spellings: str, kind: str, stand_in: str) -> Callable[[str], str]:
        return partial(_replace, re.compile(_START + spellings + _END), stand_in, self.counts, kind)

    def _without_homes(self, line: str) -> str:
        line, homes = self._home.subn("~", line)
        line, slugs = self._slug.subn("user", line)
        self.counts["home"] += homes + slugs
        return line

    def _noting_other_homes(self, line: str) -> str:
        self.other_homes.update(self._other_home.findall(line))
        return line


class _Names:
    """Logins or hosts. The `rare` ones are masked everywhere, and the `common` ones only in the `places`."""

    def __init__(
        self, kind: str, stand_in: str, rare: set[str], common: set[str], places: Iterable[str], counts: Counter[str]
    ) -> None:
        self.kind, self._stand_in, self._counts = kind, stand_in, counts
        self._anywhere = re.compile(_START + _spellings(rare) + _END)
        self._word = re.compile(_START + _spellings(common) + _END)
        self._place = re.compile("|".join(place.replace("{}", _spellings(common)) for place in places))
        self._alone = re.compile(rf"^{_spellings(common)}(?=\r?$)", re.MULTILINE)

    def masked(self, line: str) -> str:
        line = self._replace(self._anywhere, line)
        if self._word.search(line):
            line = self._place.sub(lambda found: self._replace(self._word, found[0]), line)
        return line

    def masked_alone(self, text: str) -> str:
        return self._replace(self._alone, text)

    def _replace(self, pattern: re.Pattern[str], text: str) -> str:
        return _replace(pattern, self._stand_in, self._counts, self.kind, text)


def _replace(pattern: re.Pattern[str], stand_in: str, counts: Counter[str], kind: str, text: str) -> str:
    text, number = pattern.subn(stand_in, text)
    counts[kind] += number
    return text


def _personal(names: set[str]) -> set[str]:
    return {name for name in names if len(name) > 1 and name.lower() not in STOCK}


def _before_own_branches(owner: Owner) -> str:
    """The place of the login in a branch such as `anna/fix-cart`, if the owner names branches that way."""
    logins = {login.lower() for login in owner.logins}
    parts = (branch.partition("/") for branch in sorted(owner.branches))
    rests = [re.escape(rest) for first, _, rest in parts if rest and first.lower() in logins]
    if not rests:
        return "(?!)"
    return rf"{_START}{{}}(?=[/-](?:{'|'.join(rests)}){_END}|/\w+(?:-\w+)+(?![\w/-]|\.\w))"


def _full_names(names: set[str]) -> str:
    """A name that is made of words, such as Mark Price, counts only as it is written."""
    plain = sorted(name for name in names if all(map(is_word, name.split())))
    return f"(?:{'|'.join([_spellings(names.difference(plain)), *map(re.escape, plain)])})"


def _hint(names: Collection[str]) -> re.Pattern[str]:
    """In lower case, what every spelling of each name starts with."""
    starts = (re.split("[^a-z0-9]", name.lower())[0][:6] for name in names)
    return re.compile("|".join(starts) if names else "(?!)")


def _spellings(names: Iterable[str]) -> str:
    """In any case, percent-encoded, decomposed as on macOS, cut as on Windows, and with anything between its words."""
    forms = set()
    for name in names:
        for form in (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)):
            words = re.split(r"[-_. ]+", form)
            is_a_phrase = len(words) == 2 and "-" in form  # with a space, `blue-box` would be ordinary words
            between = "[-_.]" if is_a_phrase else r"(?:[-_.+ ]|%20|\\ )"
            for spelt in (words, map(quote, words), (json.dumps(word)[1:-1] for word in words)):
                forms.add(between.join(map(re.escape, spelt)))
        if len(short := re.sub("[ .]", "", name)) > 8 or short != name:
            forms.add(re.escape(short[:6]) + r"~\d")
    return f"(?i:{'|'.join(sorted(forms, key=lambda form: (-len(form), form))) or '(?!)'})"
