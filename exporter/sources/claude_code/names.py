"""The names of Claude Code's files, and the native ids that come from them."""

import re

from exporter.model import conversation_id

SOURCE_KEY = "claude-code"
AGENT_PREFIX = "agent-"
OUTPUTS = "tool-results"
OUTPUT_SUFFIXES = (".txt", ".json")
TITLE_FILE = "custom-title.json"
META_SUFFIX = ".meta.json"

_LONG_ID = re.compile(r"[0-9a-f]{16}$")


def agent_native_id(session: str, agent: str) -> str:
    """The stem of the sub-agent's file. Up to early 2.1 its id is too short to be unique outside its session."""
    stem = AGENT_PREFIX + agent.removeprefix(AGENT_PREFIX)
    return stem if _LONG_ID.search(agent) or not session else f"{session}/{stem}"


def archive_id(native_id: str) -> str:
    return conversation_id(SOURCE_KEY, native_id)
