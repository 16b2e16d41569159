"""ChatGPT's account export: a tree of messages for each conversation, and the files that they name."""

from collections.abc import Iterator

from exporter.model import Conversation
from exporter.sources.chatgpt import chat, files
from exporter.sources.common.accounts.bundle import Bundle
from exporter.sources.common.accounts.source import AccountSource, ExportedChat, Outline
from exporter.sources.common.base import Item, Snapshot
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.times import timestamp


class ChatGPT(AccountSource):
    key = chat.SOURCE_KEY
    name = "ChatGPT"
    version = 2
    mark = "mapping"
    note = "Ask for the export under Settings → Data controls. It often lacks files that its chats name."

    def outline(self, conversation: Json) -> Outline:
        return Outline(
            chat.native_id(conversation), timestamp(conversation.get("update_time")), files.ids(conversation)
        )

    def items(self, bundle: Bundle, found: list[ExportedChat], notes: Notes) -> Iterator[Item]:
        members = {member.name: member for member in bundle.members} if found else {}
        names, originals = sorted(members), files.original_names(members, notes)
        for each in found:
            own = dict.fromkeys(name for id in each.outline.references if (name := files.find(id, names)))
            each.files = [members[name] for name in own]
            renamed = {name: originals[name] for name in own if name in originals}
            yield self.item(each, {"names": renamed} if renamed else {})

    def read(self, conversation: Json, snapshot: Snapshot, notes: Notes) -> Conversation:
        return chat.read(conversation, files.Uploads(snapshot, notes), notes)


SOURCE = ChatGPT()
