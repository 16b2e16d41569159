"""What a git repository says of lines and commits. Without git, or outside a checkout, it says nothing."""

import codecs
import os
import re
import subprocess
from pathlib import Path

from msgspec import Struct

from exporter.errors import UsageError

MOST_COMMITS = 1000
_HASH = re.compile(r"[0-9a-f]{40,64}")
_BLAMED = re.compile(rf"({_HASH.pattern}) \d+ (\d+)")
# A repository's own settings must not start a program, and a file of over a megabyte counts as binary.
_SETTINGS = ("core.fsmonitor=false", "core.quotePath=false", "core.bigFileThreshold=1m")


class Patch(Struct):
    """The lines that a commit changed in one file."""

    added: list[str] = []
    removed: list[str] = []


class Revision(Struct):
    """A commit as git has it."""

    hash: str
    subject: str
    written: int
    committed: int
    """Both in seconds. A rebase or an amendment moves only the second."""
    body: str = ""
    files: dict[str, Patch] = {}


class Blame(Struct):
    commit: Revision
    path: str
    """The file's name in that commit."""


class Checkout(Struct):
    root: Path | None

    @classmethod
    def around(cls, folder: Path) -> "Checkout":
        return cls(next((one for one in (folder, *folder.parents) if os.path.exists(one / ".git")), None))

    def blame(self, path: str, lines: range) -> dict[int, Blame]:
        """By line, counted from 0. Lines that are not committed yet are left out."""
        output = self._git(
            "blame", "--no-textconv", "--line-porcelain", f"-L{lines.start + 1},{lines.stop}", "--", path
        )
        found, facts, hash, line = {}, dict[str, str](), "", 0
        for row in output.split("\n"):
            if opening := _BLAMED.match(row):
                hash, line = opening[1], int(opening[2]) - 1
            elif not row.startswith("\t"):
                name, _, facts[name] = row.partition(" ")
            elif hash.strip("0"):
                commit = Revision(hash, facts["summary"], int(facts["author-time"]), int(facts["committer-time"]))
                found[line] = Blame(commit, _unquoted(facts["filename"]))
        return found

    def hash_of(self, name: str) -> str | None:
        """Of the commit with this name. The name goes to git as input, so it can never be taken for an option."""
        answer = self._git("cat-file", "--batch-check=%(objectname)", given=f"{name}^{{commit}}\n").strip()
        return answer if _HASH.fullmatch(answer) else None

    def hashes_in(self, start: str, dots: str, end: str) -> list[str]:
        """The commits between two full hashes, oldest first and without merges."""
        limit = f"--max-count={MOST_COMMITS + 1}"
        hashes = self._git("rev-list", "--no-merges", "--reverse", limit, f"{start}{dots}{end}", "--").split()
        if len(hashes) > MOST_COMMITS:
            raise UsageError(f"that is more than {MOST_COMMITS:,} commits. Name a shorter range.")
        return hashes

    def revisions(self, hashes: list[str]) -> list[Revision]:
        given = "".join(f"{hash}\n" for hash in hashes)
        form = "--format=%x00%H%x00%at%x00%ct%x00%s%x00%b%x00"
        fields = self._git("rev-list", "--no-walk=unsorted", "--stdin", form, given=given).split("\0")
        patches = _patches(self._git("diff-tree", "--stdin", "--root", "-r", "-M", "-U0", "--no-prefix", given=given))
        found = []
        for start in range(1, len(fields), 6):
            hash, written, committed, subject, body = fields[start : start + 5]
            found.append(Revision(hash, subject, int(written or 0), int(committed or 0), body, patches.get(hash, {})))
        return found

    def known_commits(self, hashes: list[str]) -> set[str]:
        answers = self._git("cat-file", "--batch-check=%(objecttype)", given="".join(f"{one}\n" for one in hashes))
        return {hash for hash, answer in zip(hashes, answers.split("\n"), strict=False) if answer == "commit"}

    def remote_addresses(self) -> list[str]:
        return self._git("config", "--get-regexp", r"^remote\..*\.url$").split()[1::2]

    def _git(self, *arguments: str, given: str = "") -> str:
        """Empty where git is missing or fails. A partial clone must not go to the network for what it lacks."""
        if self.root is None:
            return ""
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            done = subprocess.run(
                ["git", *settings, "--literal-pathspecs", *arguments],
                cwd=self.root,
                input=given.encode(errors="replace"),
                capture_output=True,
                env=os.environ | {"GIT_NO_LAZY_FETCH": "1"},
                check=False,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError:
            return ""
        return done.stdout.decode(errors="replace")


def _patches(output: str) -> dict[str, dict[str, Patch]]:
    """What `git diff-tree --stdin` prints, by commit and file."""
    found: dict[str, dict[str, Patch]] = {}
    files, patch, in_hunk = dict[str, Patch](), Patch(), False
    for row in output.split("\n"):
        if in_hunk and row.startswith(("+", "-")):
            (patch.added if row[0] == "+" else patch.removed).append(row[1:])
        elif row.startswith(("diff ", "@@ ")):
            in_hunk = row.startswith("@")
        elif row.startswith(("--- ", "+++ ")) and row[4:] != "/dev/null":
            patch = files.setdefault(_unquoted(row[4:].removesuffix("\t")), Patch())
        elif _HASH.fullmatch(row):
            files = found[row] = {}
    return found


def _unquoted(path: str) -> str:
    """Git writes a name that holds a quotation mark, a backslash or a control character as C would."""
    if not path.startswith('"'):
        return path
    return codecs.decode(path[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
