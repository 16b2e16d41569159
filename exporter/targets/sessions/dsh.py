"""A session in the root that DeepSeek Harness reads."""

from exporter.sources.common.home import Home
from exporter.targets.dsh.format0 import rows
from exporter.targets.dsh.root import chosen_root
from exporter.targets.sessions.session import Session, Written


class DshWriter:
    def __init__(self, home: Home) -> None:
        self._root = chosen_root(home, None, install=True)

    def write(self, session: Session) -> Written:
        if existing := self._root.log_of(session.id):
            return Written(session.id, existing, is_new=False)
        log = rows(session)
        self._root.publish(log)
        return Written(session.id, self._root.place(log[0]), is_new=True)
