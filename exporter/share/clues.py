"""Finds the places in a conversation that show who its owner is: git's identities, and shell prompts.

Every conversation is asked before anything is shared. So its Markdown is searched as text, from words that are quick
to find, and is parsed only if it asks git for the user's name.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from exporter.activity.pairs import pairs
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.model import messages_of

_ADDRESS = r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*"
_NAME = r"[^\W\d_][\w.'’-]{0,30}(?: [^\W\d_][\w.'’-]{0,30}){0,4}"
_LOGIN = r"[^\W\d][\w.-]{0,31}"
_HOST = r"[A-Za-z][A-Za-z0-9-]{0,62}"
_NEAR = 200
_COLOUR = re.compile(r"(?:␛|\\u001b)\[[\d;]*m")

_AUTHOR = re.compile(rf"(?:Author|Commit|Committer|-[Bb]y): +({_NAME}) <({_ADDRESS})>")
_AUTHOR_OF_COMMIT = re.compile(rf"commit ([0-9a-f]{{7}})[^\n]{{0,200}}?(?:\n|\\n)Author: +({_NAME}) <({_ADDRESS})>")
_OWN_IDENTITIES = [
    re.compile(pattern)
    for pattern in (
        rf"\nuser\.name=(?P<name>{_NAME})\n(?:user\..*\n)*?user\.email=(?P<address>{_ADDRESS})",
        rf"\nuser\.email=(?P<address>{_ADDRESS})(?:\nuser\.name=(?P<name>{_NAME}))?",
        rf"config --global user\.name +[\"']?(?P<name>{_NAME})(?=[\"'])",
        rf"config --global user\.email +[\"']?(?P<address>{_ADDRESS})",
        rf"\[user\]\n.{{0,12}}name = (?P<name>{_NAME})\n.{{0,12}}email = (?P<address>{_ADDRESS})",
        rf"\[user\]\n.{{0,12}}email = (?P<address>{_ADDRESS})\n.{{0,12}}name = (?P<name>{_NAME})",
        # What `git commit` prints when it has made the identity up from the login and the host.
        rf"\n Committer: (?P<name>{_NAME}) <(?P<address>{_ADDRESS})>",
        # What Claude Code tells the model.
        rf"\nGit user: (?P<name>{_NAME})\n",
        rf"The user's email address is (?P<address>{_ADDRESS})",
    )
]
_ASKS_GIT = re.compile(r"config(?: --[a-z]+)* user\.(?:name|email)(?! +[\w\"'$<\\]|\w)")

# `anna@box:~/shop$`, `[anna@box shop]$`, `anna@box shop %` in zsh, `anna@box ~/shop>` in fish, and Git Bash.
_PROMPT = re.compile(
    rf"(?:^|[ \[(`\"]|\\n)({_LOGIN})@({_HOST})"
    r"(?:: ?[~/][^$#\n]{0,80}[$#](?: |$)|[: ][^\s\]]+\][$#]| \S+ %(?: |$)| [~/]\S*(?: \(\S+\))? ?[>$#]| MINGW\d\d)",
    re.MULTILINE,
)
_OLD_MAC_PROMPT = re.compile(rf"({_HOST}):\S+ ({_LOGIN})\$ ")
_LOGIN_AT_MACHINE = re.compile(
    rf"({_LOGIN})@(?=[A-Za-z0-9]+-[A-Za-z0-9]|{_HOST}\.local\b)({_HOST})(?:\.local)?(?![\w-]|\.\w)"
)
_LOCAL_MACHINE = re.compile(r"(?<![\w.-])([A-Za-z0-9]+(?:-[A-Za-z0-9]+)+)\.local$")
_COMMANDS = [re.compile(start + r"([a-z][a-z0-9-]+) [a-z-]") for start in (r"```sh\b.*\n", r"\$ ", "&& ", "sudo ")]


class Identity(NamedTuple):
    """As git has it. Either part may be empty."""

    name: str
    address: str


class Clues(Struct):
    own: set[Identity] = set()
    """Git's settings, and the authors of the commits that the conversation made."""
    authors: set[Identity] = set()
    """Whoever else wrote a commit."""
    prompts: set[tuple[str, str]] = set()
    """The login and the host of each shell prompt."""
    machines: set[tuple[str, str]] = set()
    """Other names that look like a machine's, each after the login that stood with it or an empty string."""
    commands: set[str] = set()
    """The programs that were run."""


def clues_in(archive: ArchiveFolder, entry: Entry) -> Clues:
    text = "".join((archive.root / path).read_text("utf-8", "replace") for path in entry.paths)
    clues = Clues(commands={command for pattern in _COMMANDS for command in pattern.findall(text)})
    made = {commit.hash[:7] for commit in entry.commits}
    clues.own.update(Identity(name, address) for hash, name, address in _AUTHOR_OF_COMMIT.findall(text) if hash in made)
    for pattern in _OWN_IDENTITIES:
        for found in map(re.Match.groupdict, pattern.finditer(text)):
            clues.own.add(Identity(found.get("name") or "", found.get("address") or ""))
    if _ASKS_GIT.search(text):
        clues.own.update(_answers_of_git(archive, entry))
    for line in _lines_around(r"@(?<=\w@)[A-Za-z]", text):
        clues.authors.update(map(Identity._make, _AUTHOR.findall(line)))
        clues.prompts.update(_PROMPT.findall(line))
        clues.machines.update(_LOGIN_AT_MACHINE.findall(line))
    for line in _lines_around(r"\$ (?<=\w\$ )", text):
        if found_prompt := _OLD_MAC_PROMPT.match(line):
            clues.prompts.add((found_prompt[2], found_prompt[1]))
    for end in re.finditer(r"\.local\b(?![.-]\w)", text):
        clues.machines.update(("", host) for host in _LOCAL_MACHINE.findall(text[max(0, end.start() - 64) : end.end()]))
    return clues


def _lines_around(sign: str, text: str) -> set[str]:
    """The lines that hold the pattern `sign`, without colour codes. A long one is cut to what stands near it."""
    lines = set()
    for found in re.finditer(sign, text):
        before, after = text[max(0, found.start() - _NEAR) : found.start()], text[found.start() : found.start() + _NEAR]
        lines.add(_COLOUR.sub("", before.rpartition("\n")[2] + after.partition("\n")[0]))
    return lines


def _answers_of_git(archive: ArchiveFolder, entry: Entry) -> Iterator[Identity]:
    """What `git config user.name` and `git config user.email` printed, among whatever else the command printed."""
    for pair in pairs(messages_of(archive.load(entry))):
        if not (pair.call and _ASKS_GIT.search(str(pair.call.input))):
            continue
        for result in pair.results.values():
            lines = [line.strip() for line in result.text.splitlines() if line.strip() and ":" not in line]
            addresses = [line for line in lines if re.fullmatch(_ADDRESS, line)]
            names = [line for line in lines if re.fullmatch(_NAME, line)]
            if len(lines) - len(addresses) > 1:
                names = [name for name in names if " " in name and name.istitle()]
            if not result.is_error and len(names) <= 2 and len(addresses) <= 2:
                yield from (Identity(name, "") for name in names)
                yield from (Identity("", address) for address in addresses)
