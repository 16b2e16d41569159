"""Claude.ai's account export: conversations, and the memories and projects beside them."""

import re
from collections.abc import Iterator

from exporter.model import Conversation, Memory
from exporter.sources.claude_ai import chat, memories
from exporter.sources.common.accounts.bundle import Bundle
from exporter.sources.common.accounts.source import AccountSource, ExportedChat, Outline
from exporter.sources.common.base import Item, Part, Snapshot
from exporter.sources.common.dig import dig_text
from exporter.sources.common.jsonl import decode_text
from exporter.sources.common.notes import Json, Notes, Problem
from exporter.sources.common.times import timestamp

_DOWNLOAD = re.compile(rb"\b(?:conversations|projects|memories)[\w-]{0,20}\.zip")


class ClaudeAI(AccountSource):
    key = chat.SOURCE_KEY
    name = "Claude.ai"
    version = 2
    mark = "chat_messages"
    note = "Ask for the export under Settings → Privacy. It has no pictures, models or token counts."

    def outline(self, conversation: Json) -> Outline:
        project = dig_text(conversation, "project_uuid") or dig_text(conversation, "project", "uuid")
        return Outline(dig_text(conversation, "uuid"), timestamp(conversation.get("updated_at")), [project])

    def items(self, bundle: Bundle, found: list[ExportedChat], notes: Notes) -> Iterator[Item]:
        names, remembered = memories.discover(bundle, notes, [each.outline.updated for each in found])
        for each in found:
            project = names.get(each.outline.references[0])
            yield self.item(each, {"project": project} if project else {})
        yield from remembered
        if not found and not remembered:
            _explain_manifest(bundle, notes)

    def snapshot(self, item: Item) -> Snapshot:
        if isinstance(item.locator, bytes):
            return Snapshot([Part.of_bytes(item.key, item.locator, rewritten=False)], item.facts)
        return super().snapshot(item)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation | Memory]:
        if snapshot.facts.get(memories.MARK):
            project = snapshot.facts["project"]
            return (Memory(self.key, part.path, decode_text(part.read()), project=project) for part in snapshot.parts)
        return super().parse(snapshot, notes)

    def read(self, conversation: Json, snapshot: Snapshot, notes: Notes) -> Conversation:
        return chat.read(conversation, snapshot.facts.get("project", ""), notes)


def _explain_manifest(bundle: Bundle, notes: Notes) -> None:
    """Since August 2026 the e-mail leads to a list of downloads."""
    for member in bundle.shards:
        if not member.name.startswith("conversations") and member.size < 1 << 20:
            text = member.whole()
            if b"https:" in text and (names := sorted({name.decode() for name in _DOWNLOAD.findall(text)})):
                advice = f"Download {', '.join(names)} from its links into one folder, and import that folder."
                notes.add(
                    Problem(
                        member.path,
                        None,
                        "this file only lists an export's downloads, and holds no conversations",
                        advice,
                    )
                )


SOURCE = ClaudeAI()
