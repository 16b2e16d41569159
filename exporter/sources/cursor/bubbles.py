"""The editor's bubbles as messages. A reply is a run of bubbles, each with one thought, text or call."""

from collections.abc import Iterator
from typing import Any

from exporter.model import Attachment, Block, Message, Text, Thinking
from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig, dig_objects, dig_text, embedded, first_text
from exporter.sources.common.jsonl import as_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import fence, prose
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import add_usage, read_usage
from exporter.sources.common.uris import uri_path
from exporter.sources.cursor import state, tools


def bubble_time(bubble: Json) -> str | None:
    """`timingInfo.clientStartTime` looks like one too, but counts from the start of the editor."""
    return timestamp(bubble.get("createdAt")) or timestamp(dig(bubble, "timingInfo", "clientRpcSendTime"))


class Bubbles:
    def __init__(self, values: Json, pictures: dict[str, Part], notes: Notes) -> None:
        self._values, self._pictures, self._notes = values, pictures, notes
        self._model: str | None = None

    def read(self, bubbles: dict[str, Json]) -> list[Message]:
        messages: list[Message] = []
        reply, self._model = None, None
        for key, bubble in bubbles.items():
            with self._notes.guard():
                for message in self._messages(key, bubble):
                    message.time = bubble_time(bubble)
                    if message.blocks:
                        messages.append(message)
                        reply = message if message.role == "assistant" else reply
                    elif message.usage and reply:  # a turn's usage is on its last bubble, which may be empty
                        add_usage(reply, message.usage)
        return messages

    def _messages(self, key: str, bubble: Json) -> Iterator[Message]:
        notes, kind = self._notes, bubble.get("type")
        # Only the first bubbles of a turn name its model.
        model = notes.text(notes.mapping(bubble, "modelInfo"), "modelName") or dig_text(bubble, "modelType")
        if model or kind in (1, "user"):
            self._model = None if model in ("", "default") else model
        if kind in (1, "user"):
            blocks = [*prose(Text, self._text(bubble)), *map(self._picture, state.images(bubble))]
            if bubble.get("isSimulatedMsg"):
                yield Message("event", blocks, key=key, kind="notification")
            else:
                yield Message("user", blocks, key=key)
            yield Message("event", prose(Text, _attached(bubble)), key=f"{key}.context", kind="context")
        elif kind in (2, "ai"):
            yield from self._reply(key, bubble)
        elif bubble:
            notes.unknown("bubble", kind)
        summary = embedded(bubble.get("conversationSummary")) or bubble.get("conversationSummary")
        summary = dig_text(summary, "summary") or dig_text(summary)
        yield Message("event", prose(Text, summary), key=f"{key}.summary", kind="compaction")
        yield Message("event", prose(Text, _error(bubble.get("errorDetails"))), key=f"{key}.error", kind="error")

    def _reply(self, key: str, bubble: Json) -> Iterator[Message]:
        notes, thinking = self._notes, bubble.get("thinking")
        thoughts = [thinking if isinstance(thinking, str) else notes.text(notes.mapping(bubble, "thinking"), "text")]
        thoughts += [first_text(b, "thinking", "text") for b in dig_objects(bubble, "allThinkingBlocks")]
        blocks = [block for thought in dict.fromkeys(thoughts) for block in prose(Thinking, thought)]
        call, result = tools.read(notes.mapping(bubble, "toolFormerData"), key, self._values, notes)
        # The code blocks of a call hold the whole file that it changed.
        blocks += prose(Text, self._text(bubble) or ("" if call else _code_blocks(bubble)))
        usage = read_usage(notes.mapping(bubble, "tokenCount"), notes, "inputTokens", "outputTokens")
        blocks += [call] if call else []
        yield Message("assistant", blocks, key=key, model=self._model, usage=usage if usage.total else None)
        if result:
            yield Message("tool", [result], key=f"{key}.result")

    def _text(self, bubble: Json) -> str:
        text = self._notes.text(bubble, "text") or self._notes.text(bubble, "rawText")
        rich = bubble.get("richText")
        return text if text.strip() else _rich_text(embedded(rich) or rich).strip()

    def _picture(self, image: Json) -> Block:
        part = self._pictures.get(name := state.image_name(image))
        return self._notes.asset(part.read()) if part else Attachment(None, name)


def _rich_text(node: Any) -> str:
    """The text of a Lexical or a ProseMirror document."""
    if not isinstance(node, dict):
        return dig_text(node)
    kind = node.get("type")
    if kind in ("linebreak", "hardBreak", "hard_break"):
        return "\n"
    children = dig_objects([node.get("root")]) + dig_objects(node, "children") + dig_objects(node, "content")
    text = dig_text(node, "text") or dig_text(node, "attrs", "label") or "".join(map(_rich_text, children))
    return text + "\n" if kind in ("paragraph", "heading", "code", "codeBlock", "listitem") else text


def _code_blocks(bubble: Json) -> str:
    blocks = dig_objects(bubble, "codeBlocks")
    return "\n\n".join(fence(code, dig_text(b, "languageId")) for b in blocks if (code := dig_text(b, "content")))


def _attached(bubble: Json) -> str:
    """The files, folders, links and selections that went with a prompt."""
    context = bubble.get("context") or bubble  # chat tabs have the lists on the bubble itself
    names = [uri_path(file.get("uri")) for file in dig_objects(context, "fileSelections")]
    names += [dig_text(folder, "relativePath") for folder in dig_objects(context, "folderSelections")]
    names += [
        dig_text(link, "url") for field in ("externalLinks", "selectedDocs") for link in dig_objects(context, field)
    ]
    pieces = [f"Attached {name}" for name in dict.fromkeys(names) if name]
    for selection in dig_objects(context, "selections") + dig_objects(context, "terminalSelections"):
        if text := dig_text(selection, "text"):
            origin = uri_path(selection.get("uri")) or "the terminal"
            pieces.append(f"Selected in {origin}:\n\n{text.rstrip() if text.startswith('```') else fence(text)}")
    return "\n\n".join(pieces)


def _error(details: Any) -> str:
    inner = dig(embedded(dig(details, "error")), "details")
    told = [dig_text(details, "message"), dig_text(inner, "title"), dig_text(inner, "detail"), dig_text(details)]
    return "\n\n".join(dict.fromkeys(filter(None, told))) or as_text(dig(details, "error"))
