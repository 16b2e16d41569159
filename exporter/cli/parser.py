"""Every command and flag. Imports next to nothing, so that `--help` is quick."""

import argparse
import re
import sys

from exporter import __version__
from exporter.errors import unknown

TYPE_CHECKING = False  # typing itself is slow to import
if TYPE_CHECKING:
    from typing import NoReturn

_OUT = "the archive (default: $CONVEXPORT_OUT, else the archive around this folder, else ~/convexport-archive)"
_ID = "an id or the agent's own session id, or enough of its start to be unique"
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


def make_parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="convexport",
        description="Archive the history of your AI coding agents as Markdown, raw copies and a searchable site.",
        epilog="Start with `convexport build`. Each command has its own --help.",
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"convexport {__version__}")
    _add_global(top, None)
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(
        name: str, text: str, module: str = "", under: "argparse._SubParsersAction[_Parser]" = commands
    ) -> _Parser:
        parser = under.add_parser(name, help=text, description=text[0].upper() + text[1:] + ".", allow_abbrev=False)
        parser.set_defaults(module=module or name)
        _add_global(parser, argparse.SUPPRESS)
        return parser

    build = command("build", "bring the archive and its site up to date with the agents' history")
    _add_building(build)
    build.add("--import")
    build.add_limit("only the newest N conversations of each source")
    build.add_argument("--reset", metavar="ID", action="append", help="drop your edits to this conversation's text")
    build.add_argument("--strict", action="store_true", help="list all bad input, and exit with 1 if there is any")
    build.add("--json")

    command("sources", "show where each agent's history was looked for, and what was found").add("--home", "--json")

    listing = command("list", "list the archived conversations, newest first", "listing")
    listing.add("--source", "--project")
    listing.add_limit("only the newest N")
    listing.add("--json")

    show = command("show", "print one conversation")
    show.add_argument("id", metavar="ID", help=_ID)
    show.add("--json")

    search = command("search", "search everything that was said, run and remembered")
    search.add_argument("query", metavar="QUERY", help='words, prefixes, "a phrase" and -excluded words')
    search.add("--source", "--project")
    search.add_argument("--role", choices=("user", "assistant", "tool", "event"), help="only messages of this role")
    search.add_argument("--since", metavar="DATE", help="only from this day on (YYYY-MM-DD)")
    search.add_argument("--until", metavar="DATE", help="only up to this day")
    search.add_limit("only the best N")
    search.add("--json")

    command("stats", "count conversations, tokens, models and tools").add("--source", "--project", "--json")

    serve = command("serve", "serve the site to this machine only")
    serve.add_argument("--port", metavar="N", type=_count, help="default: 8000, or a free port if that is taken")

    restore = command("restore", "write the agents' original files back from the raw copies")
    restore.add_argument("ids", metavar="ID", nargs="*", help="only these conversations (default: everything)")
    restore.add_argument("--to", metavar="DIR", required=True, help="the folder that stands for the home")
    restore.add("--json")

    _add_building(command("watch", "keep the archive current as agents write"))
    sync = command("sync", "pull, build, commit and push, with git")
    _add_building(sync)
    sync.add_limit("only the newest N conversations of each source")
    sync.add("--json")

    publish = command("publish", "write a site of chosen conversations, with home paths and your name masked")
    publish.add_argument("ids", metavar="ID", nargs="*", help="these conversations, with their sub-agents")
    publish.add_argument("--project", metavar="NAME", action="append", help="this project (repeatable; default: all)")
    publish.add_argument("--to", metavar="DIR", required=True, help="a new folder, or one that was published to before")
    publish.add("--images", "--json")

    command("mcp", "let agents search and read the archive, as an MCP server on standard input and output")

    command("verify", "check every raw copy, Markdown file and asset against its hash").add("--json")

    forget = command("forget", "remove conversations for good, with their sub-agents, on every machine")
    forget.add_argument("ids", metavar="ID", nargs="+", help=_ID)
    forget.add_argument("--yes", action="store_true", help="do it; without this, only show what would go")
    forget.add("--json")

    export = command("export", "write conversations in another form")
    forms = export.add_subparsers(title="forms", metavar="FORM", required=True)
    html = command("html", "write one conversation as one self-contained page", "export_html", forms)
    html.add_argument("id", metavar="ID", help=_ID)
    html.add_argument("--to", metavar="FILE", required=True, help="the page to write")
    html.add("--images")
    dsh = command("dsh", "write conversations as sessions that DeepSeek Harness can continue", "export_dsh", forms)
    where = dsh.add_mutually_exclusive_group()
    where.add_argument("--to", metavar="DIR", help="the root to write (default: $DSH_HOME/sessions-imported)")
    where.add_argument("--install", action="store_true", help="write into DSH's own root, beside your sessions")
    dsh.add("--source", "--project")
    dsh.add_limit("only the newest N conversations of each source")
    dsh.add_argument("--dry-run", action="store_true", help="only say what would be written")
    dsh.add_argument(
        "--write-instructions", metavar="PROJECT_DIR", help="merge its memories into that project's AGENTS.md"
    )
    dsh.add("--json")
    return top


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
