"""What `setup` gives each agent that it finds: the MCP server, a skill, and for DSH the `/migrate` command."""

from importlib import resources
from pathlib import Path
from string import Template

from exporter.commands.setup.forms import Slot, encode
from exporter.commands.setup.pieces import Piece
from exporter.commands.shell import command_line
from exporter.sources import registry
from exporter.sources.common.home import Home
from exporter.sources.dsh.layout import dsh_home

_SERVERS = Slot("json", "mcpServers")
_SHARED_SKILLS = ("codex", "cursor", "copilot-cli", "gemini-cli", "opencode", "kimi", "pi")
"""These read `~/.agents/skills`."""


def found_in(home: Home) -> dict[str, Path]:
    """The folder of each agent that is there."""
    opencode = (home.variable("XDG_CONFIG_HOME") or home.path / ".config") / "opencode"
    kimi_code = home.variable("KIMI_CODE_HOME") or home.path / ".kimi-code"
    folders = {
        "claude-code": home.variable("CLAUDE_CONFIG_DIR") or home.path / ".claude",
        "codex": home.variable("CODEX_HOME") or home.path / ".codex",
        "cursor": home.path / ".cursor",
        "copilot-cli": home.variable("COPILOT_HOME") or home.path / ".copilot",
        "gemini-cli": (home.variable("GEMINI_CLI_HOME") or home.path) / ".gemini",
        "qwen-code": home.variable("QWEN_HOME") or home.path / ".qwen",
        "opencode": opencode,
        "kimi": kimi_code if kimi_code.is_dir() else home.variable("KIMI_SHARE_DIR") or home.path / ".kimi",
        "pi": home.path / ".pi",
        "droid": home.path / ".factory",
        "grok": home.variable("GROK_HOME") or home.path / ".grok",
        "kiro": home.path / ".kiro",
        "dsh": dsh_home(home),
    }
    has_opencode = any((folder / "opencode").is_dir() for folder in home.data_folders())
    return {key: folder for key, folder in folders.items() if folder.is_dir() or (key == "opencode" and has_opencode)}


def servers(home: Home, command: list[str]) -> list[Piece]:
    plain: dict[str, object] = {"command": command[0], "args": command[1:]}
    entries: dict[str, tuple[str, Slot, dict[str, object]]] = {
        "claude-code": (".claude.json", _SERVERS, {"type": "stdio", **plain}),
        "codex": ("config.toml", Slot("toml", "mcp_servers"), plain),
        "cursor": ("mcp.json", _SERVERS, plain),
        "copilot-cli": ("mcp-config.json", _SERVERS, {"type": "local", "tools": ["*"], **plain}),
        "gemini-cli": ("settings.json", _SERVERS, plain),
        "qwen-code": ("settings.json", _SERVERS, plain),
        "opencode": ("opencode.json", Slot("json", "mcp"), {"type": "local", "command": command}),
        "kimi": ("mcp.json", _SERVERS, plain),
        "droid": ("mcp.json", _SERVERS, {"type": "stdio", **plain}),
        "grok": ("config.toml", Slot("toml", "mcp_servers"), plain),
        "kiro": ("settings/mcp.json", _SERVERS, plain),
    }
    folders = found_in(home)
    if "claude-code" in folders and not home.variable("CLAUDE_CONFIG_DIR"):
        folders["claude-code"] = home.path  # the file lies beside its folder
    return [
        Piece(f"the MCP server for {_name(key)}", folders[key] / file, encode(entry), slot)
        for key, (file, slot, entry) in entries.items()
        if key in folders
    ]


def skills(home: Home, program: list[str], archive: Path) -> list[Piece]:
    readers: dict[Path, list[str]] = {}
    for key, folder in found_in(home).items():
        top = folder.parent if key == "gemini-cli" else home.path  # GEMINI_CLI_HOME moves its `.agents` too
        readers.setdefault(top / ".agents" if key in _SHARED_SKILLS else folder, []).append(_name(key))
    text = Template(_shipped("skill.md")).substitute(program=command_line(program), out=command_line([str(archive)]))
    return [
        Piece(f"a skill for {', '.join(names)}", folder / "skills/convexport/SKILL.md", text)
        for folder, names in readers.items()
    ]


def dsh_plugin(home: Home, program: list[str], archive: Path) -> list[Piece]:
    if not (folder := found_in(home).get("dsh")):
        return []
    file = folder / "plugins/convexport-migrate.mjs"
    row = {"id": "convexport-migrate", "name": file.as_uri(), "config": {"program": program, "archive": str(archive)}}
    return [
        Piece("the /migrate plugin for DSH", file, _shipped("migrate.mjs")),
        Piece("the line that loads it", folder / "cordis.patch.yml", encode({"insert": [row]}), Slot("yaml")),
    ]


def _name(key: str) -> str:
    return registry.all_sources()[key].name


def _shipped(name: str) -> str:
    return resources.files("exporter.commands.setup").joinpath(name).read_text("utf-8")
