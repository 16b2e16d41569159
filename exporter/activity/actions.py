"""The kinds of thing that a call does."""

from typing import ClassVar, Literal

from msgspec import Struct

from exporter.activity import diffs
from exporter.activity.fields import Input
from exporter.activity.pairs import Place
from exporter.activity.tools import Kind
from exporter.model import ToolResult

Outcome = Literal["succeeded", "failed", "refused", "unknown"]
Role = Literal["file", "command", "patch", "content", "replacement", "plan", "todos", "questions", "program"]


class Task(Struct):
    """One line of a to-do list."""

    state: Literal["open", "doing", "done", "dropped"]
    text: str
    detail: str = ""
    id: str = ""


class Change(Struct):
    """What an edit does to one file: it replaces `old` by `new`, or `new` is a patch, the whole content, or a piece
    of it that the agent's editor fits in."""

    path: str
    """Full where the conversation's folder is known. Empty where the call names no file."""
    form: Literal["replacement", "patch", "content", "excerpt"]
    new: str
    old: str = ""

    def diff(self) -> diffs.Diff:
        return diffs.from_patch(self.new) if self.form == "patch" else diffs.between(self.old, self.new)


class Choice(Struct):
    label: str
    detail: str = ""


class Asked(Struct):
    text: str
    choices: list[Choice]


class Action(Struct, kw_only=True):
    """A call with its results. The class itself stands for a tool that is not known."""

    kind: ClassVar[Kind] = "other"
    name: str = ""
    call_id: str = ""
    subject: str = ""
    """What it was about, such as a command or a pattern. It may be long."""
    roles: dict[str, Role] = {}
    """The fields of the input that were understood."""
    rest: Input = {}
    """What is left of the input."""
    program: str = ""
    """The script that made the call, or that makes the calls after it."""
    todos: list[Task] | None = None
    """The whole to-do list as it stood afterwards, if this call changed it."""
    place: Place = Place(0, 0)
    results: dict[Place, ToolResult] = {}
    outcome: Outcome = "unknown"
    """Unknown where no result was recorded."""

    @property
    def took_effect(self) -> bool:
        """Some agents record no results at all, so a call with none counts."""
        return self.outcome in ("succeeded", "unknown")

    @property
    def output(self) -> str:
        return "\n".join(result.text for result in self.results.values())


class Shell(Action, kw_only=True):
    kind = "shell"
    command: str = ""
    language: str = "bash"


class Script(Shell, kw_only=True):
    """A script that does nothing but make the calls which follow it."""


class Read(Action, kw_only=True):
    kind = "read"
    paths: list[str]


class Edit(Action, kw_only=True):
    kind = "edit"
    paths: list[str]
    changes: list[Change]

    @property
    def writes_whole(self) -> bool:
        return [change.form for change in self.changes] == ["content"]


class Search(Action):
    kind = "search"


class Web(Action):
    kind = "web"


class Plan(Action, kw_only=True):
    kind = "plan"
    text: str


class Todo(Action):
    kind = "todo"


class Question(Action, kw_only=True):
    kind = "question"
    asked: list[Asked]


class SubAgent(Action):
    kind = "agent"


class Stray(Action):
    """A result whose call was not recorded."""
