"""What listings need to know of one conversation or memory, without reading its Markdown."""

import zlib
from typing import Any, Literal

from msgspec import Struct, msgpack, to_builtins

from exporter.activity import facts
from exporter.activity.commits import Commit
from exporter.activity.days import Charge, Day, total
from exporter.activity.gaps import Gaps, gaps_in
from exporter.activity.outcome import Exchange, Outcome
from exporter.activity.plans import PlanFact
from exporter.activity.pull_requests import PullRequest
from exporter.archive.talk_files import talk_path
from exporter.model import Usage
from exporter.projects.remotes import name_of_joined


class PartFact(Struct, array_like=True, gc=False):
    """Of one Markdown file."""

    content_hash: str
    body_hash: str
    size: int
    messages: int
    assets: list[str]
    redactions: dict[str, int]


class Entry(Struct, kw_only=True, array_like=True, gc=False):
    kind: Literal["conversation", "memory"]
    id: str
    source: str
    native_id: str
    """For a memory, its origin."""
    title: str
    project: str
    cwd: str | None
    paths: list[str]
    """Its Markdown files in order, relative to the archive."""
    content_hash: str
    """Changes when the content of any of them does, and is the same in every clone."""
    size: int
    """Of its Markdown, in bytes."""
    parts: list[PartFact] = []
    """One for each of its files."""
    first_prompt: str = ""
    opening: str = ""
    """Its first words that are not in the title."""
    started: str | None = None
    updated: str | None = None
    message_count: int = 0
    prompt_count: int = 0
    parent: str | None = None
    parent_call: str | None = None
    forked_from: str | None = None
    git_branch: str | None = None
    git_remote: str | None = None
    detected_project: str | None = None
    joined_project: str | None = None
    joined_by: str | None = None
    machine: str | None = None
    models: list[str] = []
    usage: Usage | None = None
    last_said: str | None = None
    """A late `/exit` moves `updated`, and not this."""
    outcome: Outcome | None = None
    outcome_by_day: dict[str, str] = {}
    """Only where it went on for several days."""
    packed_exchanges: bytes = b""
    """The weightiest of its turns, packed: they are needed only for the record of a pull request."""
    first_day: str = ""
    last_day: str = ""
    """Of `started` and `updated`. All days are in the archive's time zone."""
    days: dict[str, Day] = {}
    requests: list[int] = []
    packed_charges: bytes = b""
    """The ids of its requests, and each one's `Charge`, packed: they are needed only where a fork has copied some."""
    root: str | None = None
    """The folder that the paths of its edits start from."""
    edits: list[facts.FileEdit] = []
    commits: list[Commit] = []
    pull_requests: list[PullRequest] = []
    remotes: list[str] = []
    """The project names of the remotes that git's output showed as its `origin`."""
    clues: bytes = b""
    """Its `Clues`, packed: they are needed only when projects are joined."""
    tags: list[str] = []
    notes: list[str] = []
    """The files of its notes."""
    plans: list[PlanFact] = []
    plan_from: str | None = None
    """The conversation whose plan it carries out, where the agent recorded that."""
    assets: list[str] = []
    redactions: dict[str, int] = {}
    """Marks, by kind."""
    hidden_by: dict[str, list[str]] = {}
    resumable: bool = False
    """By its source's command."""
    edited: bool = False
    outdated: bool = False
    """A file of it has an earlier format, so the next build writes it anew."""
    damage: tuple[str, str] | None = None
    """A file of it that reads only in part, and what is wrong."""

    @property
    def page(self) -> str:
        """Its first page, relative to the archive. It depends on the id alone, so links outlive renames."""
        return f"site/{'memories' if self.kind == 'memory' else 'conversations'}/{self.id}.html"

    @property
    def talk_path(self) -> str | None:
        """The first file of its talk. A sub-agent and a memory have none."""
        if self.parent or self.kind == "memory" or not self.paths:
            return None
        return talk_path(self.id, self.project, self.paths[0], self.title)

    @property
    def own_project(self) -> str:
        """The name that its project has before any join or rule."""
        return self.detected_project or self.project

    @property
    def joined_name(self) -> str | None:
        """The name of the project that it was joined to, before any rule."""
        return self.joined_project and name_of_joined(self.joined_project)

    @property
    def has_safe_id(self) -> bool:
        """For a command. No quoting makes an id such as `--help` safe to paste."""
        return self.native_id[:1] not in "-" and self.native_id.isprintable()

    @property
    def time(self) -> str:
        """By which it is listed."""
        return self.last_said or self.updated or self.started or ""

    @property
    def talk_days(self) -> list[str]:
        return [name for name, day in self.days.items() if name and day.first_said is not None]

    @property
    def work_days(self) -> list[str]:
        """With those on which the agent only made calls."""
        return [name for name, day in self.days.items() if name and (day.first_said is not None or day.spent)]

    @property
    def day(self) -> str:
        """The last on which something was said."""
        return (self.talk_days or [self.last_day])[-1]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(edit.path for edit in self.edits))

    @property
    def cost(self) -> float | None:
        """In dollars, without its sub-agents."""
        return total(day.dollars for day in self.days.values())

    @property
    def exchanges(self) -> list[Exchange]:
        data = self.packed_exchanges
        return msgpack.decode(zlib.decompress(data), type=list[Exchange]) if data else []

    def outcome_on(self, day: str) -> str | None:
        if len(self.talk_days) > 1:
            return self.outcome_by_day.get(day)
        return self.outcome.text if self.outcome else None

    @property
    def charges(self) -> list[Charge]:
        return msgpack.decode(zlib.decompress(self.packed_charges), type=list[Charge]) if self.packed_charges else []

    @property
    def gaps(self) -> Gaps:
        """What its cost leaves out."""
        return gaps_in((self.id, day) for day in self.days.values())

    def item(self) -> dict[str, Any]:
        """The item of `list --json`, `search --json` and `show --json`."""
        fields = {name: to_builtins(getattr(self, name)) for name in _ITEM_FIELDS}
        return fields | {
            "path": self.paths[0],
            "talk_path": self.talk_path,
            "page": self.page,
            "day": self.day,
            "outcome": self.outcome.text if self.outcome else None,
            "commits": [commit.hash for commit in self.commits],
            "pull_requests": [opened.url for opened in self.pull_requests],
            "cost": None if (cost := self.cost) is None else round(cost, 6),
            "cost_partial": bool(self.gaps),
        }


_ITEM_FIELDS = (
    *("id", "kind", "source", "native_id", "title", "project", "cwd", "git_branch", "started", "updated"),
    *("message_count", "parent", "forked_from", "models", "usage", "files", "tags"),
)


def packed(values: list[Charge] | list[Exchange]) -> bytes:
    """As they are, they would be most of the catalog, which every command reads."""
    return zlib.compress(msgpack.encode(values), 1)
