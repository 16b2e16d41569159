"""Tells what a shell command runs from what it only quotes, searches for or writes into a file."""

import re
from itertools import dropwhile, pairwise

from msgspec import Struct

_PIECE = re.compile(
    r"""(?P<document><<-?[ \t]*(?P<quote>['"]?)(?P<end>\w+)(?P=quote)(?P<line>[^\n]*)\n"""
    r"""(?P<body>.*?)(?:^[ \t]*(?P=end)$|\Z))"""
    r"""|"\$\(cat[ \t]*<<-?[ \t]*['"]?(?P<stop>\w+)['"]?\n(?P<inner>.*?)(?:^[ \t]*(?P=stop)\s*\)"|\Z)"""
    r"""|@'\r?\n(?P<here>.*?)(?:\r?\n'@|\Z)"""
    r"""|"(?P<double>(?:[^"\\]|\\.)*+)"?|\$?'(?P<single>[^']*)'?"""
    r"""|(?P<gap>[ \t]+|\\\r?\n|(?<!\S)\#[^\n]*|\d?>&\d)|(?P<break>[\n;&|()`]+)|(?P<plain>\\.|[^\s"'<;&|()`\\@$]+|.)""",
    re.DOTALL | re.MULTILINE,
)
_ESCAPED = re.compile(r'\\([$`"\\])')
_LEADS = re.compile(r"\w+=.*|-.*|\d+[smh]?|[{!]|if|then|else|do|time|env|sudo|command|timeout|xargs|rtk", re.DOTALL)
_VALUED = ("-C", "-c", "-R", "--repo", "--git-dir", "--work-tree")
_SHELLS = ("sh", "bash", "zsh")
_VIEWERS = frozenset(
    "cat bat head tail less more grep egrep rg ag sed awk jq nl cut sort uniq wc ls find cd echo printf pwd true "  # noqa: SIM905
    "sleep diff ps curl tmux type get-content select-string".split()
)
_VIEWS = ("log", "show", "diff", "grep", "status", "blame", "reflog", "view", "list", "checks")


class Invocation(Struct):
    """One program that a command line starts."""

    words: list[str]
    """Without quotes, and without the variables and wrappers before the program's name."""
    piped: str = ""
    """The text of its here-document."""

    @property
    def program(self) -> str:
        return re.split(r"[/\\]", self.words[0])[-1].lower().removesuffix(".exe")

    @property
    def verbs(self) -> list[str]:
        """Its arguments from the first that is no option, such as `commit -m x` of `git -C app commit -m x`."""
        index = 1
        while index < len(self.words) and self.words[index].startswith("-"):
            index += 2 if self.words[index] in _VALUED else 1
        return self.words[index:]

    @property
    def only_looks(self) -> bool:
        if self.program in ("git", "gh", "glab"):
            return any(verb in _VIEWS for verb in self.verbs[: 1 if self.program == "git" else 2])
        return self.program in _VIEWERS

    def is_(self, program: str, *verbs: str) -> bool:
        return self.program == program and tuple(self.verbs[: len(verbs)]) == verbs

    def option(self, letter: str, name: str) -> str | None:
        """The value of the first `-letter` or `--name`. Other letters may stand before it, as in `-am`."""
        for word, following in pairwise([*self.words[1:], ""]):
            if word.startswith(f"--{name}="):
                return word.partition("=")[2]
            if word == f"--{name}":
                return following
            if short := re.fullmatch(f"-[aqsnv]*{letter}(.*)", word, re.DOTALL):
                return short[1] or following
        return None


def invocations(command: str) -> list[Invocation]:
    """In order, with those of a script that it hands to a shell."""
    found: list[Invocation] = []
    for one in _programs(command):
        script = one.program in _SHELLS and (one.option("[eilux]*c", "command") or one.piped)
        found += _programs(script) if script else [one]
    return found


def _programs(command: str) -> list[Invocation]:
    found = [Invocation(list(dropwhile(_LEADS.fullmatch, one.words)), one.piped) for one in _split(command)]
    return [one for one in found if one.words and one.words[0] not in ("", "fi", "done", "}")]


def _split(command: str) -> list[Invocation]:
    found, is_new_word = [Invocation([])], True
    for piece in _PIECE.finditer(command):
        if piece["document"]:
            found[-1].piped = piece["body"]
            same, *others = _split(piece["line"].replace("<<", " "))
            found[-1].words += same.words
            found += others
        elif piece["break"]:
            found.append(Invocation([]))
        elif not piece["gap"]:
            quoted = piece["double"] and _ESCAPED.sub(r"\1", piece["double"])
            text = quoted or piece["inner"] or piece["here"] or piece["single"] or piece["plain"] or ""
            words = found[-1].words
            words.append(text if is_new_word else words.pop() + text)
        is_new_word = bool(piece["document"] or piece["break"] or piece["gap"])
    return found
