"""Gemini CLI: sessions as JSON or JSON Lines, and saved chats, in a folder for each project."""

from collections.abc import Iterable
from pathlib import Path

from exporter.sources.common.base import Source
from exporter.sources.common.home import Home
from exporter.sources.gemini_cli import discovery, logs, sessions


class GeminiCli(Source):
    key = logs.SOURCE_KEY
    name = "Gemini CLI"
    version = 3
    resume = "gemini --resume {id}"
    note = (
        "Gemini CLI deletes sessions after 30 days by default (general.sessionRetention): build more often than that."
    )
    own_memories = ("GEMINI.md",)
    discover = staticmethod(discovery.discover)
    parse = staticmethod(sessions.parse)

    def locations(self, home: Home) -> Iterable[Path]:
        base = home.variable("GEMINI_CLI_HOME") or home.path
        return [base / ".gemini", base / ".cache/.gemini"]  # macOS's sandbox lets it write only to the second


SOURCE = GeminiCli()
