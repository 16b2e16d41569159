"""What `sync` does with git. Paths are relative to the archive, which may be a folder of a repository."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec import Struct

from exporter.archive import names
from exporter.archive.repository import GitError, GitProgram, Repository
from exporter.archive.stored import DamagedFileError, Stored, read_files
from exporter.errors import ConvexportError

Changes = dict[str, str]
"""For each path: A, M or D."""


class Upstream(Struct):
    remote: str
    branch: str
    commit: str | None
    """None while the remote does not have the branch."""
    on_github: bool

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"


class Git(GitProgram):
    @classmethod
    def of_archive(cls, root: Path) -> "Git":
        git = cls(root)
        if not shutil.which("git"):
            raise ConvexportError("`sync` needs the git program, which is not on the PATH.")
        if Repository.around(root) is None:
            raise ConvexportError(
                f"{root} is not a git repository of its own. Run `git init` and `git remote add origin URL` there, "
                "with a private repository, or clone the archive that another machine has pushed."
            )
        if not git.maybe("symbolic-ref", "-q", "HEAD") or git.resolve("MERGE_HEAD") or git("ls-files", "--unmerged"):
            raise ConvexportError(
                f"git is in the middle of a merge or rebase in {root}, or on no branch. See `git status`."
            )
        if not git.maybe("var", "GIT_COMMITTER_IDENT") or not git.maybe("var", "GIT_AUTHOR_IDENT"):  # as under cron
            for role in ("AUTHOR", "COMMITTER"):
                git._environment |= {f"GIT_{role}_NAME": "convexport", f"GIT_{role}_EMAIL": "convexport@localhost"}
        return git

    def resolve(self, name: str) -> str | None:
        return self.maybe("rev-parse", "-q", "--verify", f"{name}^{{commit}}")

    def head_or_nothing(self) -> str:
        return self.resolve("HEAD") or self.empty_tree()

    def empty_tree(self) -> str:
        return self("hash-object", "-w", "-t", "tree", "--stdin").strip()

    def content(self, commit: str, path: str) -> bytes | None:
        try:
            return self._run("cat-file", "blob", f"{commit}:./{path}")
        except GitError:
            return None

    def changes(self, old: str, new: str | None = None) -> Changes:
        """Between two commits; or from one to the folder, with the files that git does not know yet."""
        words = self(
            "diff", "--name-status", "-z", "--no-renames", "--relative", old, *filter(None, [new]), "--"
        ).split("\0")
        found = {path: status if status in "AD" else "M" for status, path in zip(words[::2], words[1::2], strict=False)}
        unknown = [] if new else self("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
        return found | {path: "M" if path in found else "A" for path in unknown}

    def set_files(self, commit: str, paths: set[str]) -> None:
        """Make these paths, in the folder and the index, what they are in `commit`."""
        if not paths:
            return
        present = paths.intersection(self("ls-tree", "-r", "-z", "--name-only", commit).split("\0"))
        for path in paths - present:
            (self.root / path).unlink(missing_ok=True)
        self("update-index", "--force-remove", "-z", "--stdin", paths=paths - present)
        if present:
            self("checkout", "--quiet", commit, "--pathspec-from-file=-", "--pathspec-file-nul", paths=present)

    @contextmanager
    def own_index(self) -> Iterator[None]:
        """Meanwhile git does not see what the user has staged. That stays out of commits, and stays staged."""
        before, environment = self.head_or_nothing(), self._environment
        real = self.root / self("rev-parse", "--git-path", "index").strip()
        with tempfile.TemporaryDirectory(prefix="convexport-") as scratch:
            index = os.path.join(scratch, "index")
            if real.exists():
                shutil.copy2(real, index)  # with its record of which files are unchanged
            self._environment = environment | {"GIT_INDEX_FILE": index}
            try:
                self("read-tree", "--reset", before)
                self.maybe("update-index", "-q", "--refresh")
                yield
            finally:
                self._environment = environment
                self._follow(before)

    def _follow(self, before: str) -> None:
        """Bring the user's index in step with what has changed in HEAD since the commit `before`."""
        words = self("diff-tree", "-r", "-z", "--no-renames", before, self.head_or_nothing()).split("\0")
        changed = [(change.split(), path) for change, path in zip(words[::2], words[1::2], strict=False)]
        if changed:
            rows = [f"{change[1]} {change[3]}\t{path}" for change, path in changed]
            self("update-index", "-z", "--index-info", paths=rows)

    def commit_only(self, changes: Changes, message: str) -> None:
        """A path that is marked D leaves git, even if its file stays in the folder."""
        gone = {path for path, status in changes.items() if status == "D"}
        with self.own_index():
            self("update-index", "--force-remove", "-z", "--stdin", paths=sorted(gone))
            self("update-index", "--add", "--remove", "-z", "--stdin", paths=sorted(changes.keys() - gone))
            self("commit", "--quiet", "--file=-", text=message)

    def take_back(self, trailer: str) -> None:
        """Undo the last commits that have this line and that no remote has. Their changes stay in the folder."""
        unpushed = set((self.maybe("rev-list", "--no-merges", "HEAD", "--not", "--remotes") or "").split())
        head = commit = self.resolve("HEAD")
        while commit in unpushed and trailer in self("cat-file", "commit", commit).splitlines():
            commit = self.resolve(f"{commit}~")
        if commit != head:
            with self.own_index():
                self("update-ref", *(("HEAD", commit) if commit else ("-d", "HEAD")))

    def merged_text(self, ours: bytes, base: bytes, theirs: bytes, *options: str) -> bytes | None:
        """None if both changed the same lines."""
        with tempfile.TemporaryDirectory(prefix="convexport-") as scratch:
            paths = [Path(scratch, name) for name in ("ours", "base", "theirs")]
            for path, data in zip(paths, (ours, base, theirs), strict=True):
                path.write_bytes(data)
            try:
                return self._run("merge-file", "--stdout", *options, *map(str, paths))
            except GitError:
                return None

    def stored(self, commit: str, paths: list[str]) -> Stored | None:
        """The document that has these files in `commit`. None if they are no conversation or memory."""
        try:
            return read_files((path, partial(self._run, "cat-file", "blob", f"{commit}:./{path}")) for path in paths)
        except (DamagedFileError, GitError):
            return None

    def documents(self, commit: str) -> dict[str, list[str]]:
        """The Markdown files that `commit` has of each document, under the path of its first."""
        paths = self("ls-tree", "-r", "-z", "--name-only", commit, "--", "conversations", "memories").split("\0")
        return names.grouped(path for path in paths if path.endswith(".md"))

    def fetch(self) -> Upstream | None:
        """None if there is no remote."""
        local, remotes = self("symbolic-ref", "--short", "HEAD").strip(), self("remote").split()
        tracked = self.maybe("config", f"branch.{local}.remote")
        remote = next((name for name in (tracked, "origin", *remotes) if name in remotes), None)
        if remote is None:
            return None
        self("fetch", "--quiet", "--", remote)
        branch = (self.maybe("config", f"branch.{local}.merge") or local).removeprefix("refs/heads/")
        theirs = set(self("for-each-ref", "--format=%(refname:lstrip=3)", f"refs/remotes/{remote}/").split()) - {"HEAD"}
        if branch not in theirs and len(theirs) == 1:  # one machine's git says main where another's says master
            branch = theirs.pop()
        url = self("remote", "get-url", "--", remote)
        return Upstream(remote, branch, self.resolve(f"refs/remotes/{remote}/{branch}"), "github.com" in url)
