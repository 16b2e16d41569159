"""Cursor: the editor's databases, the CLI's chat stores, and the agent transcripts that both write."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.model import Conversation, Memory, conversation_id
from exporter.sources.common import editors
from exporter.sources.common.base import Item, Part, Snapshot, Source
from exporter.sources.common.home import Home
from exporter.sources.common.notes import Notes
from exporter.sources.cursor import chats, composers, discovery, prompts, state, transcripts


class Cursor(Source):
    key = "cursor"
    name = "Cursor"
    version = 3
    resume = "cursor-agent --resume {id}"
    keeps_files = False
    note = (
        "A conversation of which only the transcript is left has no thinking and no tool results. "
        "Only chats of the CLI can be resumed by command."
    )
    own_memories = (".cursorrules", ".cursor/rules/**/*.mdc", ".cursor/rules/**/*.md")
    shared_memories = ("AGENTS.md",)
    discover = staticmethod(discovery.discover)

    def locations(self, home: Home) -> Iterable[Path]:
        yield from home.named("CURSOR_DATA_DIR") or editors.user_folders(home, "Cursor")
        yield from home.named("CURSOR_CONFIG_DIR")
        yield home.path / ".cursor"  # transcripts stay here, wherever the chats are moved
        yield (home.variable("XDG_CONFIG_HOME") or home.path / ".config") / "cursor"

    def snapshot(self, item: Item) -> Snapshot:
        places = item.locator or {}
        parts = [state.rules_part(places["rules"])] if "rules" in places else []
        for place in places.get("composers", ()):
            parts += state.composer_parts(item.key, place)
        parts += [state.TABS.part(place) for place in places.get("tabs", ())]
        for file in item.files:
            if file.name == chats.STORE:
                parts.append(chats.store_part(file))
            elif transcripts.is_transcript(file.label):
                parts += transcripts.parts(file)
            elif file.name == chats.META:
                parts.append(Part.of_file(file))
        return Snapshot(list({part.path: part for part in parts}.values()), item.facts)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation | Memory]:
        facts = snapshot.facts
        if facts.get("rules"):
            yield from (Memory(self.key, part.path, state.rules_text(part, notes)) for part in snapshot.parts)
            return
        # Only the databases have results and thinking, so a transcript serves when they tell nothing.
        for readers in ((composers.read, chats.read), (transcripts.read,)):
            copies = [c for read in readers for c in read(facts["id"], snapshot, notes) if _size(c)]
            if copies:
                conversation = max(copies, key=lambda copy: (_size(copy), copy.updated or ""))
                conversation.cwd = facts.get("cwd") or conversation.cwd
                conversation.title = conversation.title or facts.get("title") or ""
                if parent := facts.get("parent"):
                    conversation.parent = conversation_id(self.key, parent)
                prompts.recast_stock_prompts(conversation.messages)
                yield conversation
                return


def _size(conversation: Conversation) -> int:
    return sum(len(message.blocks) for message in conversation.messages)


SOURCE = Cursor()
