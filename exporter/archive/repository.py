"""The git program, and the repository that an archive lies in."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from exporter.archive.hashes import short_hash
from exporter.archive.location import MARK
from exporter.errors import ConvexportError

REMOTE_SECONDS = 30 * 60
"""Git waits for ever on a remote that has fallen silent, and no later sync would get to its build."""


class GitError(ConvexportError):
    pass


def without_password(text: str) -> str:
    """For printing an address, or what git said of one."""
    return re.sub(r"://[^/@ ]+@", "://", text)


def ignore_line(path: str) -> str:
    """The line that makes git ignore just this path."""
    return "/" + re.sub(r"[\\*?\[]| $", r"\\\g<0>", path).replace("\n", "?")


class GitProgram:
    """Runs git in the folder `root`. With `git_folder`, it takes that for the folder's `.git`."""

    def __init__(self, root: Path, git_folder: Path | None = None) -> None:
        self.root = root
        self._environment = os.environ | {"LC_ALL": "C", "GIT_LITERAL_PATHSPECS": "1"}
        if git_folder:
            self._environment |= {"GIT_DIR": str(git_folder), "GIT_WORK_TREE": str(root.absolute())}

    def __call__(self, *arguments: str, paths: Iterable[str] = (), text: str = "") -> str:
        """`text`, or else the NUL-separated `paths`, go to its standard input."""
        return os.fsdecode(self._run(*arguments, data=os.fsencode(text or "".join(f"{p}\0" for p in paths))))

    def _run(self, *arguments: str, data: bytes = b"") -> bytes:
        command = ["git", "-c", "core.excludesFile=", *arguments]  # a global `tmp/` must not keep a project out
        limit = REMOTE_SECONDS if arguments[0] in ("fetch", "push") else None
        try:
            done = subprocess.run(
                command,
                cwd=self.root,
                env=self._environment,
                input=data,
                capture_output=True,
                timeout=limit,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # on Windows, a job has no console to share
            )
        except subprocess.TimeoutExpired:
            raise GitError(
                f"git {arguments[0]} was stopped after {REMOTE_SECONDS // 60} minutes. "
                f"If the connection is only slow, run `git {arguments[0]}` in {self.root} yourself."
            ) from None
        except FileNotFoundError:
            raise ConvexportError("`sync` needs the git program, which is not on the PATH.") from None
        if done.returncode:
            said = (done.stderr + done.stdout).decode(errors="replace").strip()[-1500:]
            raise GitError(f"git {arguments[0]} failed: {without_password(said)}")
        return done.stdout

    def would_ignore(self, paths: Iterable[str]) -> set[str]:
        """Those of the paths that a rule ignores. They need not exist."""
        try:
            found = self("--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin", paths=paths)
        except GitError:  # it also fails when it finds none
            return set()
        return set(found.split("\0")[:-1])

    def maybe(self, *arguments: str) -> str | None:
        try:
            return self(*arguments).strip()
        except GitError:
            return None


class Repository(Struct):
    git: GitProgram
    folder: Path
    """Git's own folder, usually `.git`. No clean reaches it."""
    prefix: str
    """The archive's path in the repository, with a final slash. It is empty for a repository of its own."""

    @classmethod
    def around(cls, root: Path) -> "Repository | None":
        """A repository further up may be the user's public dotfiles. It counts only if it already has the archive."""
        real = root.resolve()
        if not (root.is_dir() and any((each / ".git").exists() for each in (real, *real.parents))):
            return None
        git = GitProgram(root)
        found = git.maybe("rev-parse", "--git-common-dir", "--show-prefix") if shutil.which("git") else None
        folder, _, prefix = (found or "").partition("\n")
        if not folder or (prefix and not git.maybe("ls-files", "--", MARK)):
            return None
        return cls(git, root / folder, prefix)

    def own_file(self, name: str) -> Path:
        """A place for what convexport must remember about this clone."""
        return self.folder / "convexport" / (f"{name}-{short_hash(os.fsencode(self.prefix))}" if self.prefix else name)
