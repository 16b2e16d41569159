"""The names that agents give to the fields of a tool's input."""

from collections.abc import Iterable
from typing import Any

Input = dict[str, Any]

COMMAND = ("command", "cmd", "commands", "commandLine", "command_line", "CommandLine")
PROGRAM = ("input", "code")
PATH = (
    *("file_path", "filePath", "path", "absolute_path", "target_file", "targetFile", "notebook_path"),
    *("relativeWorkspacePath", "relative_workspace_path", "TargetFile", "AbsolutePath", "filepath"),
)
FILES = (*PATH, "filename", "file", "files", "paths")
CONTENT = (
    "content",
    "contents",
    "file_text",
    "fileText",
    "code_edit",
    "code",
    "new_source",
    "text",
    "CodeContent",
    "changes",
)
EXCERPT = {"code", "code_edit", "new_source", "insert_line", "insertLine", "line", "changes"}
"""With one of these, the content is only a piece of the file."""
PATCH = ("patch", "diff", "unified_diff", "patchText")
EDITS = ("edits", "edit", "replacements", "operations", "ReplacementChunks", "changes")
OLD_AND_NEW = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("old_str", "new_str"),
    ("old_text", "new_text"),
    ("oldText", "newText"),
    ("old", "new"),
    ("search", "replace"),
    ("TargetContent", "ReplacementContent"),
    ("oldStr", "newStr"),
    ("before", "after"),
)
TODOS = ("todos", "plan", "todoList", "items", "tasks", "task_progress", "checklist", "content")
SUBJECT = (
    *("description", "pattern", "query", "regex", "glob_pattern", "url", "title", "prompt", "message"),
    *("Query", "Pattern", "Url", "DirectoryPath", "toolSummary", "task"),
)


def first_key(given: Input, keys: Iterable[str]) -> str | None:
    """The first that has a value."""
    return next(filter(given.get, keys), None)


def text_key(given: Input, keys: Iterable[str]) -> str | None:
    return next((key for key in keys if isinstance(given.get(key), str)), None)


def text(given: Input, keys: Iterable[str]) -> str:
    return next((value for key in keys if (value := given.get(key)) and isinstance(value, str)), "")


def old_and_new(given: Any) -> tuple[str, str] | None:
    if isinstance(given, dict):
        for old, new in OLD_AND_NEW:
            if isinstance(given.get(old), str) and isinstance(given.get(new), str):
                return old, new
    return None


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
