"""What listings need to know of one conversation or memory, without reading its Markdown."""

import re
from collections import Counter
from typing import Any, Literal

from msgspec import Struct, to_builtins

from exporter.activity.plans import PlanFact, plans
from exporter.activity.talk import talk
from exporter.activity.titles import words_after
from exporter.model import Conversation, Memory, ToolCall, Usage, first_prompt

_OPENING_LENGTH = 300
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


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
    machine: str | None = None
    models: list[str] = []
    usage: Usage | None = None
    tools: dict[str, int] = {}
    """Calls, by the tool's name."""
    plans: list[PlanFact] = []
    plan_from: str | None = None
    """The conversation whose plan it carries out, where the agent recorded that."""
    assets: list[str] = []
    redactions: dict[str, int] = {}
    """Marks, by kind."""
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

    def item(self) -> dict[str, Any]:
        """The item of `list --json`, `search --json` and `show --json`."""
        fields = {name: to_builtins(getattr(self, name)) for name in _ITEM_FIELDS}
        return fields | {"path": self.paths[0], "page": self.page}


_ITEM_FIELDS = (
    *("id", "kind", "source", "native_id", "title", "project", "cwd", "git_branch", "started", "updated"),
    *("message_count", "parent", "forked_from", "models", "usage"),
)


def summarize(document: Conversation | Memory, paths: list[str], content_hash: str, size: int) -> Entry:
    is_memory = isinstance(document, Memory)
    entry = Entry(
        kind="memory" if is_memory else "conversation",
        id=document.id,
        source=document.source,
        native_id=document.origin if isinstance(document, Memory) else document.native_id,
        title=document.title,
        project=document.project,
        detected_project=document.detected_project,
        cwd=document.cwd,
        paths=paths,
        content_hash=content_hash,
        size=size,
    )
    if isinstance(document, Memory):
        entry.machine = document.machine
        entry.opening = " ".join(_FRONT_MATTER.sub("", document.text)[: _OPENING_LENGTH * 4].split())[:_OPENING_LENGTH]
        return entry
    for name in ("started", "updated", "parent", "parent_call", "forked_from", "git_branch", "git_remote", "models"):
        setattr(entry, name, getattr(document, name))
    messages = document.messages
    said = talk(messages)
    entry.first_prompt = first_prompt(messages)[:_OPENING_LENGTH]
    entry.opening = words_after(document.title, said, _OPENING_LENGTH)
    entry.plans, entry.plan_from = plans(said), document.details.get("plan_from")
    entry.usage = document.usage
    entry.resumable = not document.parent and "resume" not in document.details
    entry.message_count = len(messages)
    entry.prompt_count = sum(message.role == "user" for message in messages)
    entry.tools = dict(Counter(b.name for m in messages for b in m.blocks if isinstance(b, ToolCall)))
    return entry
