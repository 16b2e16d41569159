"""A conversation as the joins see it, and the reasons for which one is joined."""

from msgspec import Struct

from exporter.projects.clues import Clues


class Member(Struct, kw_only=True):
    """A conversation, together with the sub-agents that worked in its folder."""

    id: str
    name: str
    """The own name of its project."""
    folder: str
    """For a worktree, that of its checkout where the path tells it. Empty if it is not known."""
    remote: str | None
    """The project name of the remote that the agent recorded, or that the checkout had when it was archived."""
    branch: str | None
    started: str
    clues: Clues

    @property
    def commits(self) -> set[int]:
        return {*self.clues.made, *self.clues.seen}


class Joined(Struct, frozen=True):
    project: str
    reason: str
    """One of the keys of `archive.joins.REASONS`."""
