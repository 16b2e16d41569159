"""Every command and flag. Imports next to nothing, so that `--help` is quick."""

import argparse
import re
import sys

from exporter import __version__
from exporter.errors import unknown

TYPE_CHECKING = False  # typing itself is slow to import
if TYPE_CHECKING:
    from typing import Any, NoReturn

_OUT = "the archive (default: $CONVEXPORT_OUT, else the archive around this folder, else ~/convexport-archive)"
_ID = "an id or the agent's own session id, or enough of its start to be unique"


def _count(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
    return int(text)


def _option(name: str, metavar: str, text: str, **more: "Any") -> "dict[str, Any]":
    return {"name": name, "metavar": metavar, "help": text, **more}


def _switch(name: str, text: str, **more: "Any") -> "dict[str, Any]":
    return {"name": name, "action": "store_true", "help": text, **more}


_HOME = _option("--home", "DIR", "read DIR as a home, instead of yours (repeatable)", action="append")
_JSON = _switch("--json", "print one JSON value")
_IMAGES = _switch("--images", "include images and attachments, which redaction can't see into")
_TALK = _switch("--talk", "only what was said, with one line for each run of tool calls")
_NOTES = _switch("--notes", "include your notes, tags and own titles")
_LIMIT = _option("--limit", "N", "only the newest N conversations of each source", type=_count)
_FILTERS = [
    _option("--source", "KEY", "only this source, such as claude-code or codex"),
    _option("--project", "NAME", "only this project"),
]
_NARROWING = [
    *_FILTERS,
    _option("--since", "WHEN", "only from this day on: 2026-10-01, today, yesterday, or a span such as 7d"),
    _option("--until", "WHEN", "only up to this day"),
    _option("--file", "PATH", "only conversations that changed this file or folder; the end of a path will do"),
    _option("--commit", "HASH", "only those that made this commit"),
    _option("--pr", "NUMBER", "only those that opened this pull request"),
    _option("--branch", "NAME", "only those on this git branch"),
    _option("--tag", "TAG", "only those with this tag"),
]
_BUILDING = [
    _HOME,
    _option("--source", "KEY", "only this source (repeatable)", action="append"),
    _option("--machine", "NAME", "this machine's name in the archive (default: its host name)"),
    _option("--jobs", "N", "worker processes (default: one for each core)", type=lambda text: _count(text, 1)),
    _switch("--no-site", "write Markdown and raw copies only"),
]

# For each command: the function in this package that runs it, what it does, and its arguments.
_COMMANDS: "dict[str, tuple[str, str, list[dict[str, Any]]]]" = {
    "setup": ("setup.run", "make the archive keep itself: a first build, a background job, and tools for agents", [
        _option("--remote", "URL", "a private git repository to push to"),
        _option("--home", "DIR", "set up DIR as a home, instead of yours, and start nothing"),
        _switch("--dry-run", "only say what would be done"),
        _switch("--yes", "go ahead without asking"),
        _switch("--undo", "take out what setup put in; the archive stays"),
    ]),
    "status": ("status.run", "tell whether your history is safe, and exit with 1 if something needs you", [
        _HOME, _JSON,
    ]),
    "build": ("build.run", "bring the archive and its site up to date with the agents' history", [
        *_BUILDING,
        _option("--import", "PATH", "read a ChatGPT or Claude account export: zip, folder or JSON file (repeatable)",
                action="append", dest="imports"),
        _LIMIT,
        _option("--reset", "ID", "drop your edits to this conversation's text", action="append"),
        _switch("--strict", "list all bad input, and exit with 1 if there is any"),
        _JSON,
    ]),
    "sources": ("sources.run", "show where each agent's history was looked for, and what was found", [
        _HOME, _switch("--all", "also list every place where nothing was found"), _JSON,
    ]),
    "list": ("listing.run", "list the archived conversations, newest first", [
        *_NARROWING, _option("--limit", "N", "only the newest N", type=_count), _JSON,
    ]),
    "show": ("show.run", "print one conversation", [
        _option("id", "ID", _ID),
        _TALK,
        _option("--around", "N", "only message N, with three on each side", type=_count, exclusive=True),
        _option("--last", "N", "only the last N messages", type=lambda text: _count(text, 1), exclusive=True),
        _JSON,
    ]),
    "search": ("search.run", "search everything that was said, run and remembered", [
        _option("query", "QUERY", 'a question, a pasted error, "a phrase" or -excluded; without it, a list', nargs="?"),
        {"name": "--match", "choices": ("best", "all", "meaning"), "help": "how (default: best; with --json, all)"},
        _option("--in", "ID", "show every matching place of this conversation", dest="within"),
        *_NARROWING,
        {"name": "--role", "choices": ("user", "assistant", "tool", "event"), "help": "only messages of this role"},
        _option("--limit", "N", "only the best N", type=_count),
        _JSON,
    ]),
    "stats": ("stats.run", "count conversations, tokens, cost, models and tools", [*_NARROWING, _JSON]),
    "why": ("why.run", "find the conversations behind some lines, a file or commits, and what was asked", [
        _option("place", "[PATH[:FIRST[-LAST]]]", "a file, or a line or lines of it", optional=True),
        _option("--commit", "COMMIT", "instead: a commit of this checkout, or a range such as main..HEAD"),
        _JSON,
    ]),
    "report": ("report.run", "print what got done (default: --since 7d), or the record of the pull request --pr", [
        *_NARROWING,
        _switch("--detail", "list each day's conversations, commits and cost"),
        _JSON,
    ]),
    "note": ("note.run", "add a note, a title or tags to a conversation, and print its notes", [
        _option("id", "ID", _ID),
        _option("text", "[TEXT]", "the note, in Markdown", optional=True),
        _option("--message", "N", "tie the note to this message", type=_count),
        _option("--title", "TITLE", "give it this title; an empty one takes yours away"),
        _option("--tag", "TAG", "add this tag (repeatable)", action="append", dest="tags"),
        _option("--untag", "TAG", "take this tag away (repeatable)", action="append", dest="untags"),
        _option("--with", "COMMAND", "let a program such as llm write the note, from a brief", dest="program"),
    ]),
    "resume": ("resume.run", "put back what an agent needs to continue a conversation, and print the command", [
        _option("id", "ID", _ID),
        _option("--in", "SOURCE", "continue it in claude-code, codex or dsh", dest="agent"),
        _option("--cwd", "DIR", "continue it in DIR, such as a clone at another path"),
        _option("--home", "DIR", "write into DIR as a home, instead of yours"),
        _switch("--yes", "replace a truncated file without asking; it is kept beside the whole one"),
    ]),
    "serve": ("serve.run", "serve the site to your browser alone, at a secret address", [
        _option("--port", "N", "default: 8000, or a free port if that is taken", type=_count),
    ]),
    "watch": ("watch.run", "keep the archive current as agents write", [
        *_BUILDING,
        _switch("--sync", "also pull, commit and push, at most every five minutes"),
        _switch("--background", "write to .cache/job.log, and end at once if another watch is running"),
    ]),
    "sync": ("sync.run", "pull, build, commit and push, with git", [*_BUILDING, _LIMIT, _JSON]),
    "verify": ("verify.run", "check every raw copy, Markdown file and asset against its hash", [
        _option("--hidden", "ID", "instead list what redaction hid, and why: everywhere, or in one conversation",
                nargs="?", const=""),
        _switch("--whole", "with --hidden, on a terminal: show the texts whole"),
        _JSON,
    ]),
    "restore": ("restore.run", "write the agents' original files back from the raw copies", [
        _option("ids", "ID", "only these conversations (default: everything)", nargs="*"),
        _option("--to", "DIR", "the folder that stands for the home", required=True),
        _JSON,
    ]),
    "forget": ("forget.run", "remove conversations for good, with their sub-agents, on every machine", [
        _option("ids", "ID", _ID, nargs="+"), _switch("--yes", "do it; without this, only show what would go"), _JSON,
    ]),
    "publish": ("publish.run", "write a site of chosen conversations, with home paths and your name masked", [
        _option("ids", "ID", "these conversations, with their sub-agents", nargs="*"),
        _option("--project", "NAME", "this project (repeatable; default: all)", action="append"),
        _option("--to", "DIR", "a new folder, or one that was published to before", required=True),
        _switch("--lock", "encrypt the site, with the passphrase in $CONVEXPORT_PASSPHRASE or one that it asks for"),
        _IMAGES,
        _NOTES,
        _JSON,
    ]),
    "export": ("", "write conversations as one HTML page, as Markdown, or as DeepSeek Harness sessions", []),
    "export html": ("publish.run_export", "write one conversation as one self-contained page", [
        _option("id", "ID", _ID), _option("--to", "FILE", "the page to write", required=True), _TALK, _IMAGES, _NOTES,
    ]),
    "export md": ("publish.run_export_md", "write one conversation as Markdown, with home paths and your name masked", [
        _option("id", "ID", _ID),
        _TALK | {"exclusive": True},
        _switch("--brief", "a hand-over for another agent: goal, plan, files, to-dos, last turns", exclusive=True),
        _option("--to", "FILE", "the file to write (default: standard output)"),
        _NOTES,
    ]),
    "export dsh": ("export_dsh.run", "write conversations as sessions that DeepSeek Harness can continue", [
        _option("--to", "DIR", "the root to write (default: $DSH_HOME/sessions-imported)", exclusive=True),
        _switch("--install", "write into DSH's own root, beside your sessions", exclusive=True),
        *_FILTERS,
        _LIMIT,
        _switch("--dry-run", "only say what would be written"),
        _option("--write-instructions", "PROJECT_DIR", "merge that project's memories into its AGENTS.md"),
        _JSON,
    ]),
    "mcp": ("mcp.run", "let agents search and read the archive, as an MCP server on standard input and output", [
        _switch("--allow-notes", "let agents save notes"),
    ]),
}  # fmt: skip

_GROUPS = {
    "Keep your history": "setup status build watch sync sources",
    "Find and read": "search list show why report stats serve",
    "Add to it and carry on": "note resume mcp",
    "Share": "publish export",
    "Check, bring back or remove": "verify restore forget",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> "NoReturn":
        if choice := re.search(r"invalid choice: '(.*)' \(choose from (.*)\)", message):
            what = "command" if "COMMAND" in message else "value"
            message = unknown(what, choice[1], choice[2].replace("'", "").split(", "))
        elif re.match(r"unrecognized arguments: -\w\w", message):
            message += ". Put -- before a query that starts with a dash."
        sys.stderr.write(f"{self.prog}: {message}\nTry `{self.prog} --help`.\n")
        raise SystemExit(2)


def make_parser(first_word: str = "") -> argparse.ArgumentParser:
    """If the call's first word is a command, only that one is set up: all of them cost a quick search a tenth more."""
    top = _Parser(
        prog="convexport",
        usage="%(prog)s COMMAND [options]",
        description=f"Archive the history of your AI coding agents, and find your way back into it.\n\n{_overview()}",
        epilog="Start with `convexport setup`, or `convexport build`. Each command has its own --help.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"convexport {__version__}")
    _add_global(top, None)
    names = [name for name in _COMMANDS if " " not in name]
    _add_commands(top, "command", [first_word] if first_word in names else names)
    return top


def _overview() -> str:
    lines = []
    for title, names in _GROUPS.items():
        lines += ["", f"{title}:", *(f"  {name:<9}{_COMMANDS[name][1]}" for name in names.split())]
    return "\n".join(lines[1:])


def _add_commands(parent: _Parser, what: str, names: list[str]) -> None:
    if what == "command":  # the overview lists them
        choices = parent.add_subparsers(prog=parent.prog, metavar="COMMAND", required=True, help=argparse.SUPPRESS)
    else:
        choices = parent.add_subparsers(title=f"{what}s", metavar=what.upper(), required=True)
    for name in names:
        function, text, arguments = _COMMANDS[name]
        description = text[0].upper() + text[1:] + "."
        parser = choices.add_parser(name.split()[-1], help=text, description=description, allow_abbrev=False)
        parser.set_defaults(function=function)
        group = parser.add_mutually_exclusive_group() if any("exclusive" in each for each in arguments) else parser
        for argument in map(dict, arguments):
            is_optional, holder = argument.pop("optional", False), group if argument.pop("exclusive", False) else parser
            added = holder.add_argument(argument.pop("name"), **argument)
            if is_optional:  # with nargs="?", argparse would not find it after a flag
                added.required = False
        if forms := [other for other in _COMMANDS if other.startswith(f"{name} ")]:
            _add_commands(parser, "form", forms)
        _add_global(parser, argparse.SUPPRESS)


def _add_global(parser: argparse.ArgumentParser, default: str | None) -> None:
    parser.add_argument("--out", metavar="DIR", default=default, help=_OUT)
    parser.add_argument("--debug", action="store_true", default=default, help="show a traceback on failure")
