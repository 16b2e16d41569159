"""The little that the earlier messages of a conversation hand on to those that follow."""

from msgspec import Struct

from exporter.activity.actions import Task
from exporter.activity.commits import Commit


class Carry(Struct, frozen=True):
    start: int = 0
    page: int = 1
    """The numbers of the next message, and of the page of the site that it opens."""
    todos: list[Task] = []
    plan_files: dict[str, str] = {}
    """The texts of the files that the agent wrote plans into, the one that it changed last at the end."""
    quiet_commits: list[Commit] = []
    """The commits whose hash no output has shown yet."""
    question: str | None = None
    """What the agent asked in the last thing said. None while nothing has been said."""
    time: str | None = None
    model: str | None = None
    """The last that were recorded. They hold for a message that has none."""
