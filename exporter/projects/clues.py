"""What git's output in a conversation shows of the repository that it took place in.

People also look into other repositories, so only the commands that ran in the conversation's own folder count.
"""

import hashlib
import re
from collections.abc import Iterable

from msgspec import Struct

from exporter.activity.command_lines import Invocation, invocations
from exporter.activity.commits import Commit, Ran
from exporter.activity.derived import Window
from exporter.activity.facts import commands, root_of
from exporter.activity.paths import full
from exporter.projects.folders import home_of, main_checkout, slashes
from exporter.projects.remotes import normal_remote, project_of_remote

_OF_INTEREST = re.compile(r"\b(?:git|cd|pushd|popd|Set-Location)\b")
_CHANGES_FOLDER = ("cd", "pushd", "popd", "set-location")
_LEAVES_REPOSITORY = re.compile(r"\bGIT_DIR=|--git-dir|--recurse-submodules|\bgit (?:clone|submodule|subtree)\b")
_REACHED = re.compile(r"^(?:To|From) (\S+[:/]\S+)\r?$", re.MULTILINE)
_LISTED = re.compile(r"^(\S+)\s+(\S+) \(fetch\)", re.MULTILINE)
_ADDRESS = re.compile(r"^((?:https?://|ssh://|git@)\S+)\r?$", re.MULTILINE)
_MOVED = re.compile(r"^remote: This repository moved\..*\nremote: +(\S+)", re.MULTILINE)
_LOGGED = re.compile(
    r"^[*|\\/ ]*+(?:HEAD is now at )?([0-9a-f]{7,64}) +(?:\((?:HEAD|tag:|\w+/|main|master)[^)\n]*\) )?(\S.*)"
    r"|^commit ([0-9a-f]{40,64}).*\n(?:\w+: .*\n)+\r?\n {4}(.+)",
    re.MULTILINE,
)
_COMMITTED = re.compile(r"^\[[^\]\n]+ ([0-9a-f]{7,64})\] (.*)", re.MULTILINE)
_WORKTREE = re.compile(r"^((?:/|[A-Za-z]:)\S.*?) +[0-9a-f]{7,64} [\[(]", re.MULTILINE)
_MOST_LOGGED = 30
_SUBJECT_LENGTH = 24


class Clues(Struct, omit_defaults=True):
    """A commit stands here as its `commit_key`."""

    origins: dict[str, str] = {}
    """The project names of the remotes that were `origin`, each with the time when that first showed."""
    moved: dict[str, str] = {}
    """The new name of each of those that its host said had moved."""
    other_remotes: list[str] = []
    """Those that the checkout had besides."""
    made: list[int] = []
    seen: list[int] = []
    """The commits that logs listed."""
    tips: list[int] = []
    """Those that a log listed first."""
    worktrees: list[str] = []
    """Other folders that git named as worktrees of the same repository."""


def commit_key(hash: str, subject: str) -> int:
    """Git shortens a hash to as few as seven digits, which unrelated commits of a large archive share by chance."""
    text = f"{hash[:7]} {subject[:_SUBJECT_LENGTH].strip()}"
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:7])


def clues_in(window: Window) -> Clues:
    conversation, clues = window.conversation, Clues()
    shell = _Shell(conversation.cwd or "", root_of(conversation) or "", conversation.source != "codex")
    for ran in commands(conversation, window.derived.done):
        if _OF_INTEREST.search(ran.command) and (steps := shell.own_git_steps(ran)):
            _note_origin(clues, steps, ran)
            _note_commits(clues, steps, ran.output)
            _note_worktrees(clues, steps, ran, shell)
    return all_clues([clues])


def all_clues(each: list[Clues], commits: Iterable[Commit] = ()) -> Clues:
    """Those of several stretches or conversations as one. `commits` were made somewhere, perhaps with no output."""
    origins: dict[str, str] = {}
    for name, time in sorted(pair for clues in each for pair in clues.origins.items()):
        origins.setdefault(name, time)
    seen = {key for clues in each for key in clues.seen}
    quiet = seen.intersection(commit_key(commit.hash, commit.subject) for commit in commits)
    return Clues(
        origins=origins,
        moved=dict(sorted(pair for clues in each for pair in clues.moved.items())),
        other_remotes=sorted({name for clues in each for name in clues.other_remotes}),
        made=sorted(quiet.union(*(clues.made for clues in each))),
        seen=sorted(seen),
        tips=sorted({key for clues in each for key in clues.tips}),
        worktrees=sorted({folder for clues in each for folder in clues.worktrees}),
    )


class _Shell:
    """Follows the folder that commands run in. Codex starts each anew; other agents' shells stay where `cd` led."""

    def __init__(self, cwd: str, root: str, stays: bool) -> None:
        self._start = self._folder = slashes(cwd) if cwd else "/?"
        self._own = {main_checkout(self._start), main_checkout(slashes(root or self._start))}
        self._stays = stays

    def own_git_steps(self, ran: Ran) -> list[Invocation]:
        """The calls of git in a command. There are none if any of them may concern another repository."""
        folder, steps, places = self.path(ran.folder or ".", self._folder), [], set()
        for step in invocations(ran.command):
            if step.program in _CHANGES_FOLDER:
                folder = self.path(step.words[-1] if step.words[1:] else "~", folder)
            elif step.program == "git" and step.verbs:
                options = step.words[: -len(step.verbs)]
                places.add(self.path(options[options.index("-C") + 1], folder) if "-C" in options[:-1] else folder)
                steps.append(step)
        if any("Shell cwd was reset to " in output for output in ran.outputs):
            self._folder = self._start
        elif self._stays and not ran.folder and "(cd " not in ran.command:
            self._folder = folder
        is_own = self._own.issuperset(map(main_checkout, places)) and not _LEAVES_REPOSITORY.search(ran.command)
        return steps if is_own else []

    def path(self, written: str, folder: str | None = None) -> str:
        if written.startswith("~") and (home := home_of(self._start)):
            written = home + written[1:]
        return slashes(full(written, folder or self._folder))


def _note_origin(clues: Clues, steps: list[Invocation], ran: Ran) -> None:
    output, addresses = ran.output, list[str]()
    reaching = [step for step in steps if step.verbs[0] in ("push", "pull", "fetch")]
    if reaching and all(map(_goes_to_origin, reaching)):
        addresses += _REACHED.findall(output)
    if any(step.verbs[0] == "remote" for step in steps):
        listed = _LISTED.findall(output)
        addresses += (address for name, address in listed if name == "origin")
        clues.other_remotes += _names([address for name, address in listed if name != "origin"])
    if any(step.is_("git", "remote", "get-url", "origin") or step.verbs[-1] == "remote.origin.url" for step in steps):
        addresses += _ADDRESS.findall(output)[:1]
    names = _names(addresses)
    for name in names:
        clues.origins.setdefault(name, ran.time or "")
    if len(names) == 1 and reaching:
        clues.moved.update((names[0], new) for new in _names(_MOVED.findall(output)) if new != names[0])


def _goes_to_origin(step: Invocation) -> bool:
    named = [word for word in step.verbs[1:] if not re.match(r"-|\d?>|/dev/null", word)]
    return named[:1] in ([], ["origin"]) and "--all" not in step.words


def _names(addresses: list[str]) -> list[str]:
    return sorted({project_of_remote(remote) for remote in map(normal_remote, addresses) if remote})


def _note_commits(clues: Clues, steps: list[Invocation], output: str) -> None:
    verbs = {step.verbs[0] for step in steps}
    if "commit" in verbs:
        clues.made += (commit_key(*found) for found in _COMMITTED.findall(output))
    if not verbs.isdisjoint(("log", "show", "reset", "worktree")):
        listed = _LOGGED.findall(output)[:_MOST_LOGGED]
        keys = [commit_key(short or long, line or subject) for short, line, long, subject in listed]
        clues.seen += keys
        logs = [step.verbs[1:] for step in steps if step.verbs[0] in ("log", "show")]
        if logs and not any(word in ("--", "--reverse") for word in logs[0]):
            clues.tips += keys[:1]


def _note_worktrees(clues: Clues, steps: list[Invocation], ran: Ran, shell: _Shell) -> None:
    for step in steps:
        if step.is_("git", "worktree", "list"):
            clues.worktrees += map(slashes, _WORKTREE.findall(ran.output))
        elif step.is_("git", "worktree", "add") and not ran.failed:
            pairs = zip(step.verbs[1:], step.verbs[2:], strict=False)
            paths = [word for before, word in pairs if word[:1] != "-" and before not in ("-b", "-B", "--reason")]
            clues.worktrees += map(shell.path, paths[:1])
