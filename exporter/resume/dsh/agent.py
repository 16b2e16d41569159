"""A session in the root that DeepSeek Harness reads."""

from pathlib import Path

from msgspec.structs import replace

from exporter.resume.dsh.format0 import rows
from exporter.resume.dsh.root import chosen_root
from exporter.resume.session import Session, Written, confined
from exporter.sources.common.home import Home


class DshWriter:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._root = chosen_root(home, None, install=True)

    def write(self, session: Session) -> Written:
        """A conversation that has grown, or goes on in another folder, gets another session beside the first."""
        if (first := self._root.log_of(session.id)) and not self._is_same(first, session):
            session = replace(session, id=f"{session.id}-{session.uuid[:8]}")
        if existing := self._root.log_of(session.id):
            return Written(session.id, existing, is_new=False)
        log = rows(session)
        path = confined(self._home, self._root.place(log[0]))
        self._root.publish(log)
        return Written(session.id, path, is_new=True)

    def _is_same(self, existing: Path, session: Session) -> bool:
        log = rows(session)
        return existing.parent == self._root.place(log[0]).parent and self._root.holds(session.id, log)
