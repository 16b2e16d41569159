"""A conversation made ready for another agent, and what each agent's writer offers."""

import hashlib
import os
import re
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct, json

from exporter import files
from exporter.errors import ConvexportError
from exporter.resume.steps import Step
from exporter.sources.common.home import Home
from exporter.sources.common.imported import IMPORTED_FROM


class Session(Struct):
    id: str
    title: str
    cwd: str
    source: str
    created: float
    steps: list[Step]
    model: str = ""
    """For the replies that name none."""
    parent: str | None = None
    depth: int = 0
    origin: str = ""
    """The conversation's id in the archive."""
    provider: str = ""
    """For an agent that ties a session to the provider of its model."""
    is_cut: bool = False

    @property
    def uuid(self) -> str:
        """The same for the same content. A conversation that has grown gets another session, beside the first."""
        return as_uuid(self.origin, self.cwd, self.provider, self.steps)

    @property
    def opening(self) -> str:
        told = f"convexport imported what follows from {self.source}. The tools used there may differ from yours."
        return told + " It was too long to import whole, so the tools' output is left out." * self.is_cut

    def time(self, recorded: str | None) -> str:
        """Agents want a time with a zone on every record."""
        if recorded and recorded.endswith("Z"):
            return recorded
        return f"{datetime.fromtimestamp(self.created, UTC):%Y-%m-%dT%H:%M:%S}.000Z"


class Written(Struct):
    id: str
    """The agent's own for the session."""
    path: Path
    is_new: bool


class Writer(Protocol):
    def write(self, session: Session) -> Written:
        """Writes the session where the agent looks for it, marked as imported, and over nothing that is there."""


def move_notice(old: str, new: str) -> str:
    """For the model, which would otherwise go on editing the files of the old folder."""
    return (
        f"This conversation took place in {old}, and now goes on in {new}. Use that folder for the paths above. "
        "Its files and branch may differ from what you last saw, so read them again."
    )


def as_uuid(*parts: object) -> str:
    return str(uuid.UUID(bytes=hashlib.sha256(json.encode(parts)).digest()[:16], version=4))


def tool_name(name: str) -> str:
    """As model APIs allow it."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


def confined(home: Home, path: Path) -> Path:
    """`path`, unless the home was given with `--home` and a link or an agent's setting leads out of it."""
    if home.confined and not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(home.path)):
        raise ConvexportError(
            f"the session belongs in {os.path.realpath(path)}, and with --home nothing is written outside {home.path}. "
            "Change the link or the agent's setting that leads there, or leave --home out."
        )
    return path


def write_records(id: str, origin: str, path: Path, records: list[dict[str, Any]]) -> Written:
    """Each record names the `origin` in the archive, so that a build does not archive it again."""
    is_new = not os.path.lexists(path)
    if is_new:
        marked = [record | {IMPORTED_FROM: origin} for record in records]
        files.write(path, json.Encoder().encode_lines(marked), 0o600)
    return Written(id, path, is_new)
