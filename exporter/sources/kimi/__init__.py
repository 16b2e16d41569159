"""Kimi Code, and the Kimi CLI before it. A session that was migrated from one to the other is one conversation."""

from collections.abc import Iterable
from pathlib import Path

from exporter.sources.common.base import Source
from exporter.sources.common.home import Home
from exporter.sources.kimi import discovery, session


class Kimi(Source):
    key = session.SOURCE_KEY
    name = "Kimi"
    version = 3
    resume = "kimi --session {id}"
    note = "Kimi CLI records no model names. In Kimi Code, the id of a migrated session starts with `ses_`."
    own_memories = (".kimi-code/AGENTS.md", ".kimi/AGENTS.md")
    shared_memories = ("AGENTS.md",)
    discover = staticmethod(discovery.discover)
    parse = staticmethod(session.parse)

    def locations(self, home: Home) -> Iterable[Path]:
        return [
            home.variable("KIMI_CODE_HOME") or home.path / ".kimi-code",
            home.variable("KIMI_SHARE_DIR") or home.path / ".kimi",
        ]


SOURCE = Kimi()
