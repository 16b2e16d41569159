"""What a tool call does, told from its name and its input, whichever agent made it."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from exporter.site.labels import counted
from exporter.toolfields import EDIT_PAIRS, PATCH_FIELDS, PATH_FIELDS, SHELL_FIELDS

COMMAND_FIELDS = (*SHELL_FIELDS, "commands", "commandLine", "command_line")
FILE_FIELDS = (*PATH_FIELDS, "relativeWorkspacePath", "relative_workspace_path", "filename", "file", "files", "paths")
CONTENT_FIELDS = ("content", "contents", "file_text", "fileText", "code_edit", "code", "new_source", "text")
TODO_FIELDS = ("todos", "plan", "todoList", "items", "tasks")

# The first that fits a word of the name wins.
_NAMES = (
    ("todo", r"todos?|todolist|todowrite|plan"),
    ("web", r"web|webfetch|websearch|fetch|browser|browse|url"),
    ("agent", r"task|agent|subagent|spawn|delegate"),
    ("shell", r"bash|shell|terminal|exec|execute|commands?|cmd|powershell|stdin|python|repl"),
    ("search", r"grep|ripgrep|rg|glob|search|find|ls|list|codesearch"),
    ("edit", r"edit|editor|multiedit|replace|patch|diff|insert"),
    ("write", r"write|create"),
    ("read", r"read|view|cat|open"),
)
_PHRASES = {
    "read": ("read", "file", ""),
    "search": ("ran", "search", "searches"),
    "shell": ("ran", "command", ""),
    "edit": ("edited", "file", ""),
    "write": ("wrote", "file", ""),
    "web": ("made", "web request", ""),
    "agent": ("started", "sub-agent", ""),
}


def kind_of(name: str, given: dict[str, Any]) -> str:
    """One of todo, web, agent, shell, search, edit, write, read and other."""
    named, has_file = _by_name(name), first_key(given, FILE_FIELDS) is not None
    if patch_key(given) or edit_pair(given) or edit_list(given):
        return "edit"
    # Some tools take a verb as their "command": Anthropic's editor, and Claude's artifacts.
    if given.get("command") == "view" and has_file:
        return "read"
    if given.get("command") in ("create", "rewrite") and first_key(given, CONTENT_FIELDS):
        return "write"
    if named == "edit" and has_file and any(isinstance(given.get(new), str) for _, new in EDIT_PAIRS):
        return "write"
    if named == "other" and (key := first_key(given, COMMAND_FIELDS)) and " " in str(given[key]) and not has_file:
        return "shell"
    if named == "todo" and not first_key(given, TODO_FIELDS):
        return "other"
    if named == "agent" and not first_key(
        given, ("prompt", "message", "task", "goal", "tasks", "description", "items")
    ):
        return "other"
    return "other" if named in ("read", "write", "edit") and not has_file else named


@lru_cache(1000)
def _by_name(name: str) -> str:
    if name.startswith("mcp"):
        name = name.rpartition("__")[2]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_v\d+$|[^A-Za-z]", " ", name).lower().split()
    if words[:1] in (["task"], ["agent"]) and len(words) > 1:  # TaskCreate keeps a list, and starts nothing
        return "other"
    return next((kind for kind, names in _NAMES if any(re.fullmatch(names, word) for word in words)), "other")


def first_key(given: dict[str, Any], keys: Iterable[str]) -> str | None:
    return next(filter(given.get, keys), None)


def patch_key(given: dict[str, Any]) -> str | None:
    if isinstance(text := given.get("input"), str) and text.lstrip().startswith("*** Begin Patch"):
        return "input"
    return next((key for key in PATCH_FIELDS if isinstance(given.get(key), str)), None)


def edit_pair(given: Any) -> tuple[str, str] | None:
    for old, new in EDIT_PAIRS if isinstance(given, dict) else ():
        if isinstance(given.get(old), str) and isinstance(given.get(new), str):
            return old, new
    return None


def edit_list(given: dict[str, Any]) -> str | None:
    """The key of several edits in one call."""
    keys = ("edits", "edit", "replacements", "operations")
    return next((key for key in keys if given.get(key) and all(map(edit_pair, listed(given[key])))), None)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def what_was_done(steps: Iterable[tuple[str, str, str]]) -> str:
    """ "Read 2 files, ran 1 command", from each step's kind, tool name and subject."""
    counts: Counter[str] = Counter()
    subjects: dict[str, set[str]] = {}
    for kind, name, subject in steps:
        counts[kind] += 1
        subjects.setdefault(kind, set()).add(name if kind == "other" else subject)
    phrases = []
    for kind, count in counts.items():
        only = next(iter(subjects[kind])) if len(subjects[kind]) == 1 else ""
        if kind == "todo":
            phrases.append("updated the plan")
        elif kind == "other":
            phrases.append(f"used {only or counted(len(subjects[kind]), 'tool')}")
        elif kind in ("read", "edit", "write"):
            file = re.split(r"[/\\]", only)[-1] if ", " not in only else ""
            files = counted(len({one for subject in subjects[kind] for one in subject.split(", ")}), "file")
            phrases.append(f"{_PHRASES[kind][0]} {file or files}")
        elif kind in _PHRASES:
            verb, noun, plural = _PHRASES[kind]
            phrases.append(f"{verb} {counted(count, noun, plural)}")
    line = ", ".join(phrases)
    return line[:1].upper() + line[1:]
