import os
from importlib import import_module

import pytest


@pytest.fixture
def sdk(machine, monkeypatch):
    """The Claude Agent SDK, whose session reader judges what is written for Claude Code."""
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.home / ".claude"))
    return (import_module if os.environ.get("PYTEST_NO_SKIPS") else pytest.importorskip)("claude_agent_sdk")
