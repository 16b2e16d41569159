"""Passes every text of a conversation or memory through one function."""

from collections.abc import Callable
from functools import partial
from typing import Any

from exporter.model import (
    Attachment,
    Block,
    Conversation,
    Expense,
    Memory,
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    messages_of,
)
from exporter.redact.names import PASSWORD_FIELD

Rewrite = Callable[[str, str], str]
"""Takes a text, and the name of the field that holds it or an empty string."""
RewriteAsset = Callable[[str, Rewrite], str]
"""Takes an asset's path, and gives the path of the asset with its text rewritten."""

_MOST_ARGUMENTS = 40
_FACTS = ("cwd", "project", "detected_project", "joined_project", "joined_by")
_CONVERSATION_FACTS = ("native_id", "title", "git_branch", "git_remote", *_FACTS)
_MEMORY_FACTS = ("origin", "text", *_FACTS)


def rewrite(document: Conversation | Memory, change: Rewrite, asset: RewriteAsset | None = None) -> None:
    """In place. Keys, times and call ids are left alone, and the document keeps its id."""
    rewrite_facts(document, change)
    for message in messages_of(document):
        rewrite_message(message, change, asset)


def rewrite_by_message(
    document: Conversation | Memory, change: Callable[[str, str, str], str], asset: RewriteAsset | None
) -> None:
    """As `rewrite`, but `change` first gets the key of the message. The document's own texts have the empty key."""
    rewrite_facts(document, partial(change, ""))
    for message in messages_of(document):
        rewrite_message(message, partial(change, message.key), asset)


def rewrite_facts(document: Conversation | Memory, change: Rewrite) -> None:
    id = document.id
    for name in _MEMORY_FACTS if isinstance(document, Memory) else _CONVERSATION_FACTS:
        if text := getattr(document, name):
            setattr(document, name, change(text, name))
    if isinstance(document, Conversation):
        document.models = rewrite_value(document.models, change, "models")
        _rewrite_expenses(document.usage_by_model, change)
        document.details = rewrite_value(document.details, change)
        document.tags = rewrite_value(document.tags, change)
        for note in document.notes:
            note.text, note.by = change(note.text, ""), note.by and change(note.by, "")
    if document.id != id:
        document.pinned_id = id


def rewrite_message(message: Message, change: Rewrite, asset: RewriteAsset | None) -> None:
    message.model = message.model and change(message.model, "")
    message.speed = message.speed and change(message.speed, "")
    message.provider = message.provider and change(message.provider, "")
    _rewrite_expenses(message.also, change)
    for block in message.blocks:
        _rewrite_block(block, change, asset)


def _rewrite_expenses(expenses: list[Expense], change: Rewrite) -> None:
    for expense in expenses:
        expense.model = expense.model and change(expense.model, "")
        expense.provider = expense.provider and change(expense.provider, "")


def rewrite_value(value: Any, change: Rewrite, field: str = "") -> Any:
    """A copy of any JSON value."""
    if isinstance(value, str):
        return change(value, field)
    if isinstance(value, list):
        flags = ["", *(word if isinstance(word, str) and word.startswith("-") else "" for word in value)]
        items = [rewrite_value(inner, change, flag or field) for inner, flag in zip(value, flags, strict=False)]
        return _as_command(items, change) if any(flags) and all(isinstance(item, str) for item in items) else items
    if not isinstance(value, dict):
        return value
    result, typed = {}, _typed_into_a_password_field(value)
    for key, inner in value.items():
        name = change(key, "") if isinstance(key, str) else key
        while name in result:  # two keys that were both secrets
            name += "'"
        result[name] = rewrite_value(inner, change, "password" if key in typed else str(key))
    return result


def _typed_into_a_password_field(fields: dict[Any, Any]) -> tuple[str, ...]:
    """A browser tool names the field in one argument, and has what it types in another."""
    if "text" not in fields and "value" not in fields:
        return ()
    labels = (fields.get(key) for key in ("element", "selector", "name", "label", "placeholder", "type"))
    named = any(isinstance(label, str) and len(label) < 120 and PASSWORD_FIELD.search(label) for label in labels)
    return ("text", "value") if named else ()


def _as_command(words: list[str], change: Rewrite) -> list[str]:
    """What `-p` means depends on the program, so each flag and its value are seen again after the words before them."""
    for index in range(1, min(len(words), _MOST_ARGUMENTS)):
        if words[index].startswith("-") or words[index - 1].startswith("-"):
            before = " ".join(word[:100] for word in words[:index]) + " "
            if (line := change(before + words[index], "")).startswith(before):
                words[index] = line[len(before) :]
    return words


def _rewrite_block(block: Block, change: Rewrite, asset: RewriteAsset | None) -> None:
    if isinstance(block, Text | Thinking | ToolResult):
        block.text = change(block.text, "")
        return
    block.name = block.name and change(block.name, "")
    if isinstance(block, ToolCall):
        block.input = rewrite_value(block.input, change)
    elif isinstance(block, Attachment) and block.path and asset:
        block.path = asset(block.path, change)
