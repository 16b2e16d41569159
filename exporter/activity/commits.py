"""Finds the commits that commands made, and none that they only looked at."""

import re

from msgspec import Struct
from msgspec.structs import replace

from exporter.activity.command_lines import Invocation, invocations

SUBJECT_LENGTH = 200
_MOST_AWAITED = 20
_MENTION = re.compile(r"\b(?:commit|cherry-pick|revert|rebase|merge)\b")
_SCRIPT_NAME = re.compile(r"commit|release|publish|version|bump|ship|deploy|land|sync|\.(?:sh|ps1)\Z|\A(?:ba|z)?sh\Z")
_PRINTED = re.compile(r"^(?:\x1b\[[\d;?]*[a-zA-Z])*\[([^\]\n]+) ([0-9a-f]{7,64})\] (.*)", re.MULTILINE)
_LOGGED = re.compile(r"^(?:[*| ]*|HEAD is now at )([0-9a-f]{7,64}) +(?:\((?:HEAD|tag:|\w+/)[^)\n]*\) )?(.+)", re.M)
_LOGGED_IN_FULL = re.compile(r"^commit ([0-9a-f]{40,64}).*\n(?:\w+: .*\n)+\r?\n {4}(.+)", re.MULTILINE)
_ALONE = re.compile(r"^([0-9a-f]{7,64})\r?$", re.MULTILINE)
_PUSHED = re.compile(r"^ [ +] ?[0-9a-f]{7,}\.{2,3}([0-9a-f]{7,}) +\S+ -> ", re.MULTILINE)
_TROUBLE = re.compile(r"(?i)\b(?:error|fatal|failed|aborting)\b")
_NOTHING = ("nothing to commit", "no changes added to commit", "nothing added to commit")
_MOVES_HEAD = ("checkout", "switch", "pull", "rebase", "reset", "merge", "cherry-pick", "revert")


class Commit(Struct):
    hash: str
    """Empty while no output has shown it."""
    subject: str
    message: int
    time: str | None
    branch: str = ""
    """Empty where git did not print it."""


class Ran(Struct):
    """A command of the agent or of the person."""

    command: str
    outputs: list[str]
    failed: bool
    message: int
    time: str | None
    folder: str = ""
    """Where the call said that it should run."""

    @property
    def output(self) -> str:
        return "\n".join(self.outputs)


def commits_in(commands: list[Ran], awaited: list[Commit]) -> tuple[list[Commit], list[Commit]]:
    """The commits whose hash is known, and the quiet ones that still wait for a `git log` to show theirs.

    `awaited` are those of earlier commands.
    """
    found: list[Commit] = []
    for ran in commands:
        made = _made(ran)
        if made:
            subjects = {commit.subject for commit in made}
            awaited = [commit for commit in awaited if commit.subject not in subjects]
            found += (commit for commit in made if commit.hash)
            awaited += (commit for commit in made if not commit.hash and commit.subject and not ran.failed)
            del awaited[:-_MOST_AWAITED]
        if awaited and "git" in ran.command and ("log" in ran.command or "show" in ran.command):
            log = _log(ran.output)
            named = [_named(commit, log) for commit in awaited]
            found += (commit for commit in named if commit.hash)
            awaited = [commit for commit in named if not commit.hash]
    return found, awaited


def distinct(commits: list[Commit]) -> list[Commit]:
    """In the order in which they were made. Git shortens one hash to several lengths."""
    first: dict[str, Commit] = {}
    for commit in commits:
        first.setdefault(commit.hash[:7], commit)
    return sorted(first.values(), key=lambda commit: commit.message)


def _made(ran: Ran) -> list[Commit]:
    """A command that fails later may still have committed."""
    names_it = "git" in ran.command and _MENTION.search(ran.command)
    if not names_it and not any(" changed, " in output for output in ran.outputs):
        return []
    output = ran.output
    printed = _PRINTED.findall(output)
    if not names_it and not printed:
        return []
    steps = invocations(ran.command)
    if all(step.only_looks for step in steps) or not (names_it or any(map(_is_own_script, steps))):
        return []
    loud = [
        Commit(hash, subject.strip()[:SUBJECT_LENGTH], ran.message, ran.time, _branch(place))
        for place, hash, subject in printed
    ]
    making = [step for step in steps if step.is_("git", "commit") and "--dry-run" not in step.words]
    if "Merge made by" in output:
        making += (step for step in steps if step.is_("git", "merge"))
    if len(making) <= len(loud) or any(words in output for words in _NOTHING):
        return loud
    subjects, log = [_subject(step, steps) for step in making], _log(output)
    told = {commit.subject for commit in loud}
    quiet = [_named(Commit("", subject, ran.message, ran.time), log) for subject in subjects if subject not in told]
    if len(making) == 1 and not quiet[0].hash and not ran.failed and not _TROUBLE.search(output):
        quiet = [_new_head(quiet[0], making[0], steps, output)]
    return loud + quiet


def _branch(place: str) -> str:
    """Git prints "main", "main (root-commit)" or "detached HEAD"."""
    return "" if "HEAD" in place.split() else place.partition(" ")[0]


def _is_own_script(step: Invocation) -> bool:
    """A release script commits to the project. A test commits to a repository of its own."""
    words = step.words[:3]
    return not step.only_looks and any(map(_SCRIPT_NAME.search, words)) and "test" not in " ".join(words)


def _subject(step: Invocation, steps: list[Invocation]) -> str:
    """Git's subject is the first paragraph, on one line. Of a merge, only the branch's name in quotes is known."""
    text = step.option("m", "message")
    if text is None and (file := step.option("F", "file")):
        written = (one.piped for one in steps if one.piped and (file == "-" or file in " ".join(one.words)))
        text = step.piped or next(written, "")
    if text is None and step.is_("git", "merge"):
        text = next((f"'{word}'" for word in step.verbs[1:] if not word.startswith("-")), "")
    lines = (text or "").replace("\r", "").strip().partition("\n\n")[0].split("\n")
    return " ".join(map(str.strip, lines))[:SUBJECT_LENGTH]


def _log(output: str) -> list[tuple[str, str]]:
    """The hash and subject of each commit that the output lists."""
    listed = _LOGGED.findall(output) + _LOGGED_IN_FULL.findall(output)
    return [(hash, subject.strip()[:SUBJECT_LENGTH]) for hash, subject in listed]


def _named(commit: Commit, log: list[tuple[str, str]]) -> Commit:
    """With the hash of the newest commit of its subject."""
    for hash, subject in log if commit.subject else ():
        is_merge = commit.subject[0] == "'" and subject.startswith("Merge ") and commit.subject in subject
        if subject == commit.subject or is_merge:
            return replace(commit, hash=hash, subject=subject)
    return commit


def _new_head(commit: Commit, making: Invocation, steps: list[Invocation], output: str) -> Commit:
    """With its hash, if the same command line goes on to show where HEAD is."""
    place = next(index for index, step in enumerate(steps) if step is making)
    before, after = (
        [s.verbs for s in part if s.program == "git" and s.verbs] for part in (steps[:place], steps[place + 1 :])
    )
    if any(verbs[0] in ("log", "show", "rev-parse", "push") for verbs in before):
        return commit
    if any(verbs[0] in _MOVES_HEAD for verbs in after) or any(step.program == "cd" for step in steps[place:]):
        return commit
    for verb, *words in after:
        targets = [word for word in words if not word.startswith("-") and not word.isdecimal()]
        of_head = all(target.endswith("HEAD") or target.startswith(">") for target in targets)
        if verb == "log" and of_head and not commit.subject and "--all" not in words and "--reverse" not in words:
            hash, subject = next(iter(_log(output)), ("", ""))
            return replace(commit, hash=hash, subject=subject)
        hashes = _PUSHED.findall(output) if verb == "push" else []
        hashes += _ALONE.findall(output) if verb in ("rev-parse", "log") and of_head else []
        if len(hashes) == 1:
            return replace(commit, hash=hashes[0], subject=commit.subject if making.is_("git", "commit") else "Merge")
    return commit
