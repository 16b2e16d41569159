"""A session in the root that DeepSeek Harness reads."""

from exporter.resume.dsh.format0 import rows
from exporter.resume.dsh.root import chosen_root
from exporter.resume.session import Session, Written
from exporter.sources.common.home import Home


class DshWriter:
    def __init__(self, home: Home) -> None:
        self._root = chosen_root(home, None, install=True)

    def write(self, session: Session) -> Written:
        if existing := self._root.log_of(session.id):
            return Written(session.id, existing, is_new=False)
        log = rows(session)
        self._root.publish(log)
        return Written(session.id, self._root.place(log[0]), is_new=True)
