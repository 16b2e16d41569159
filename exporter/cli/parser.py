"""Every command and flag. Imports next to nothing, so that `--help` is quick."""

import argparse
import re
import sys

from exporter import __version__
from exporter.errors import unknown

TYPE_CHECKING = False  # typing itself is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    Command = tuple[str, Callable[["_Parser"], None], str]

_OUT = "the archive (default: $CONVEXPORT_OUT, else the archive around this folder, else ~/convexport-archive)"
_ID = "an id or the agent's own session id, or enough of its start to be unique"
_NEWEST = "only the newest N conversations of each source"
_SHARED = {
    "--home": {"metavar": "DIR", "action": "append", "help": "read DIR as a home, instead of yours (repeatable)"},
    "--import": {
        "metavar": "PATH",
        "action": "append",
        "dest": "imports",
        "help": "read a ChatGPT or Claude account export: zip, folder or JSON file (repeatable)",
    },
    "--source": {"metavar": "KEY", "help": "only this source, such as claude-code or codex"},
    "--project": {"metavar": "NAME", "help": "only this project"},
    "--json": {"action": "store_true", "help": "print one JSON value"},
    "--images": {"action": "store_true", "help": "include images and attachments, which redaction can't see into"},
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> "NoReturn":
        if choice := re.search(r"invalid choice: '(.*)' \(choose from (.*)\)", message):
            what = "command" if "COMMAND" in message else "value"
            message = unknown(what, choice[1], choice[2].replace("'", "").split(", "))
        sys.stderr.write(f"{self.prog}: {message}\nTry `{self.prog} --help`.\n")
        raise SystemExit(2)

    def add(self, *flags: str) -> None:
        for flag in flags:
            self.add_argument(flag, **_SHARED[flag])  # type: ignore[arg-type]

    def add_limit(self, text: str) -> None:
        self.add_argument("--limit", metavar="N", type=_count, help=text)


def make_parser(first_word: str = "") -> argparse.ArgumentParser:
    """If the call's first word is a command, only that one is set up: all of them cost a quick search a tenth more."""
    top = _Parser(
        prog="convexport",
        description="Archive the history of your AI coding agents as Markdown, raw copies and a searchable site.",
        epilog="Start with `convexport build`. Each command has its own --help.",
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"convexport {__version__}")
    _add_global(top, None)
    _add_commands(top, "command", [each for each in _COMMANDS if each[0] == first_word] or _COMMANDS)
    return top


def _add_commands(parent: _Parser, what: str, commands: "list[Command]") -> None:
    choices = parent.add_subparsers(title=f"{what}s", metavar=what.upper(), required=True)
    for name, add_arguments, text in commands:
        parser = choices.add_parser(name, help=text, description=text[0].upper() + text[1:] + ".", allow_abbrev=False)
        parser.set_defaults(module=add_arguments.__name__.lstrip("_"))
        add_arguments(parser)
        _add_global(parser, argparse.SUPPRESS)


# Each of these adds one command's arguments, and has the name of the module that runs it.


def _build(parser: _Parser) -> None:
    _add_building(parser)
    parser.add("--import")
    parser.add_limit(_NEWEST)
    parser.add_argument("--reset", metavar="ID", action="append", help="drop your edits to this conversation's text")
    parser.add_argument("--strict", action="store_true", help="list all bad input, and exit with 1 if there is any")
    parser.add("--json")


def _sources(parser: _Parser) -> None:
    parser.add("--home", "--json")


def _listing(parser: _Parser) -> None:
    parser.add("--source", "--project")
    parser.add_limit("only the newest N")
    parser.add("--json")


def _show(parser: _Parser) -> None:
    parser.add_argument("id", metavar="ID", help=_ID)
    parser.add("--json")


def _search(parser: _Parser) -> None:
    parser.add_argument("query", metavar="QUERY", help='words, prefixes, "a phrase" and -excluded words')
    parser.add("--source", "--project")
    parser.add_argument("--role", choices=("user", "assistant", "tool", "event"), help="only messages of this role")
    parser.add_argument("--since", metavar="DATE", help="only from this day on (YYYY-MM-DD)")
    parser.add_argument("--until", metavar="DATE", help="only up to this day")
    parser.add_limit("only the best N")
    parser.add("--json")


def _stats(parser: _Parser) -> None:
    parser.add("--source", "--project", "--json")


def _serve(parser: _Parser) -> None:
    parser.add_argument("--port", metavar="N", type=_count, help="default: 8000, or a free port if that is taken")


def _watch(parser: _Parser) -> None:
    _add_building(parser)


def _sync(parser: _Parser) -> None:
    _add_building(parser)
    parser.add_limit(_NEWEST)
    parser.add("--json")


def _verify(parser: _Parser) -> None:
    parser.add("--json")


def _restore(parser: _Parser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="*", help="only these conversations (default: everything)")
    parser.add_argument("--to", metavar="DIR", required=True, help="the folder that stands for the home")
    parser.add("--json")


def _forget(parser: _Parser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="+", help=_ID)
    parser.add_argument("--yes", action="store_true", help="do it; without this, only show what would go")
    parser.add("--json")


def _publish(parser: _Parser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="*", help="these conversations, with their sub-agents")
    parser.add_argument("--project", metavar="NAME", action="append", help="this project (repeatable; default: all)")
    parser.add_argument("--to", metavar="DIR", required=True, help="a new folder, or one that was published to before")
    parser.add("--images", "--json")


def _export(parser: _Parser) -> None:
    forms: list[Command] = [
        ("html", _export_html, "write one conversation as one self-contained page"),
        ("dsh", _export_dsh, "write conversations as sessions that DeepSeek Harness can continue"),
    ]
    _add_commands(parser, "form", forms)


def _export_html(parser: _Parser) -> None:
    parser.add_argument("id", metavar="ID", help=_ID)
    parser.add_argument("--to", metavar="FILE", required=True, help="the page to write")
    parser.add("--images")


def _export_dsh(parser: _Parser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--to", metavar="DIR", help="the root to write (default: $DSH_HOME/sessions-imported)")
    where.add_argument("--install", action="store_true", help="write into DSH's own root, beside your sessions")
    parser.add("--source", "--project")
    parser.add_limit(_NEWEST)
    parser.add_argument("--dry-run", action="store_true", help="only say what would be written")
    merging = "merge that project's memories into its AGENTS.md"
    parser.add_argument("--write-instructions", metavar="PROJECT_DIR", help=merging)
    parser.add("--json")


def _mcp(parser: _Parser) -> None:
    parser.epilog = "It speaks on standard input and output, and needs the mcp extra."


_COMMANDS: "list[Command]" = [
    ("build", _build, "bring the archive and its site up to date with the agents' history"),
    ("sources", _sources, "show where each agent's history was looked for, and what was found"),
    ("list", _listing, "list the archived conversations, newest first"),
    ("show", _show, "print one conversation"),
    ("search", _search, "search everything that was said, run and remembered"),
    ("stats", _stats, "count conversations, tokens, models and tools"),
    ("serve", _serve, "serve the site to this machine only"),
    ("watch", _watch, "keep the archive current as agents write"),
    ("sync", _sync, "pull, build, commit and push, with git"),
    ("verify", _verify, "check every raw copy, Markdown file and asset against its hash"),
    ("restore", _restore, "write the agents' original files back from the raw copies"),
    ("forget", _forget, "remove conversations for good, with their sub-agents, on every machine"),
    ("publish", _publish, "write a site of chosen conversations, with home paths and your name masked"),
    ("export", _export, "write conversations as one HTML page, or as DeepSeek Harness sessions"),
    ("mcp", _mcp, "let agents search and read the archive, as an MCP server"),
]


def _add_global(parser: argparse.ArgumentParser, default: str | None) -> None:
    parser.add_argument("--out", metavar="DIR", default=default, help=_OUT)
    parser.add_argument("--debug", action="store_true", default=default, help="show a traceback on failure")


def _add_building(parser: _Parser) -> None:
    parser.add("--home")
    parser.add_argument("--source", metavar="KEY", action="append", help="only this source (repeatable)")
    parser.add_argument("--machine", metavar="NAME", help="this machine's name in the archive (default: its host name)")
    parser.add_argument("--jobs", metavar="N", type=_positive, help="worker processes (default: one for each core)")
    parser.add_argument("--no-site", action="store_true", help="write Markdown and raw copies only")


def _count(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
    return int(text)


def _positive(text: str) -> int:
    return _count(text, 1)
