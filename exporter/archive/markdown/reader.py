"""Markdown back into messages. A scanner for markers, not a Markdown parser; what a person added becomes a note."""

import re
from typing import cast, get_args

from exporter.archive.hashes import short_hash
from exporter.archive.markdown import syntax, tokens, views
from exporter.archive.markdown.calls import read_call
from exporter.archive.markdown.syntax import Attributes
from exporter.model import NOTE, Attachment, Block, Image, Message, Role, Text, Thinking, ToolCall, ToolResult

_HEADING = re.compile("^## [👤🤖📨📋].*", re.MULTILINE)
_TITLE = re.compile("^# .*", re.MULTILINE)
ROLES = get_args(Role)
_OPENING = f"\n{syntax.MARKER}".encode()


def read_messages(body: bytes, edited: bool = False) -> list[Message]:
    """Blocks that stand before any message, as in a memory file, form one with an empty key."""
    # Decoded whole, one emoji would make every character take four bytes.
    head, *pieces = body.replace(b"\0", "\ufffd".encode()).split(_OPENING)
    messages: list[Message] = []
    notes = [_TITLE.sub("", head.decode(errors="replace"), count=1)] if edited else []
    for piece in pieces:
        line, _, content = piece.decode(errors="replace").partition("\n")
        kind, *words = line.rstrip().removesuffix("-->").rstrip().split(" ")
        # A formatter puts a blank line after each marker.
        attributes, content = syntax.parse_attributes(words), content.removesuffix("\n")
        content = content.strip("\n") if edited and content.startswith("\n") else content
        if kind in ROLES:
            messages += [*_as_messages(notes), _message(cast(Role, kind), attributes)]
            notes = [_HEADING.sub("", content, count=1)] if edited else []
        elif kind == NOTE:
            notes.append(content)
        else:
            if not messages:
                messages += [*_as_messages(notes), Message("event", [])]
                notes = []
            notes.append(_add_block(messages[-1].blocks, kind, attributes, content))
    return messages + _as_messages(notes)


def is_note(message: Message) -> bool:
    return message.kind == NOTE and message.key.startswith(f"{NOTE}-")


def title_line(body: bytes) -> str:
    found = _TITLE.search(body.partition(_OPENING)[0].decode(errors="replace"))
    return found[0] if found else ""


def _as_messages(notes: list[str]) -> list[Message]:
    """They stand after the message that they were added to."""
    if not (texts := [note.strip("\n") for note in notes if note.strip()]):
        return []
    text = "\n\n".join(texts)
    return [Message("event", [Text(text)], key=f"{NOTE}-{short_hash(text.encode())}", kind=NOTE)]


def _message(role: Role, attributes: Attributes) -> Message:
    return Message(
        role,
        [],
        time=attributes.get("time"),
        key=attributes.get("key", ""),
        model=attributes.get("model"),
        usage=tokens.read_usage(attributes["tokens"]) if "tokens" in attributes else None,
        kind=attributes.get("kind"),
        rewound="rewound" in attributes,
        gone="gone" in attributes,
        hour_cache=int(count) if (count := attributes.get("hour_cache", "")).isdecimal() else 0,
        speed=attributes.get("speed"),
        provider=attributes.get("provider"),
        tokens_are=tokens.KINDS.get(attributes.get("tokens_are", "")),
        also=tokens.read_expenses(attributes["also"]) if "also" in attributes else [],
    )


def _add_block(blocks: list[Block], kind: str, attributes: Attributes, content: str) -> str:
    """Returns what is left of `content`. A block that an edit broke becomes text."""
    name, rest = attributes.get("name", ""), content.partition("\n")[2]
    try:
        if kind == "call":
            call, rest = read_call(attributes, content)
            blocks.append(call)
        elif kind == "result":
            text, rest = _text(attributes if "inline" in attributes else {"folded": "", "fenced": ""}, content)
            blocks.append(ToolResult(attributes.get("id", ""), text, "error" in attributes, attributes.get("child")))
        elif kind == "image":
            blocks.append(Image(attributes["path"], name))
        elif kind == "attachment":
            blocks.append(Attachment(attributes.get("path"), name))
        elif kind == "view":
            rest = views.outside_view(content)
        elif kind != "next":
            text, rest = _text(attributes, content)
            text = views.plan_words_as_tags(text) if "plan" in attributes else text
            if (field := attributes.get("field")) and blocks and isinstance(last := blocks[-1], ToolCall):
                last.input[field] = f"{last.input[field]}\n\n{text}" if kind == "more" else text
            elif kind == "more" and blocks and isinstance(blocks[-1], Text):
                blocks[-1].text += "\n\n" + text
            else:
                blocks.append(Thinking(text) if kind == "thinking" else Text(text))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        blocks.append(Text(content))
        return ""
    return rest


def _text(attributes: Attributes, content: str) -> tuple[str, str]:
    """The block's text, and what follows it."""
    if "inline" in attributes:
        line, _, rest = content.partition("\n")
        return syntax.read_span(line) if "`" in line else "", rest
    folded = "folded" in attributes
    start = content.index("\n\n") + 2 if folded else 0
    if "fenced" in attributes:
        _, text, end = syntax.read_fence(content, start)
    else:
        end = content.rindex(syntax.FOLD_END, start) if folded else len(content)
        text = syntax.reveal(content[start:end])
    return text, content[end:].replace(syntax.FOLD_END.strip(), "", 1) if folded else content[end:]
