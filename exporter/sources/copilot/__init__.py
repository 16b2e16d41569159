"""Copilot Chat in VS Code: session files, the older list in `state.vscdb`, and the extension's transcripts."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from exporter.model import Conversation, first_prompt
from exporter.sources.common import editors
from exporter.sources.common.base import Item, Part, Snapshot, Source, memory_items
from exporter.sources.common.dig import dig, dig_mapping, dig_text
from exporter.sources.common.editors import STATE, ChatList, Storage
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.times import timestamp
from exporter.sources.common.uris import uri_path
from exporter.sources.copilot import sessions, transcripts
from exporter.sources.copilot.content import RESOURCES, Resources
from exporter.sources.copilot.requests import read_request

APPS = ("Code", "Code - Insiders", "Code - OSS", "VSCodium", "VSCodium - Insiders")
LISTED = ChatList(field="", id="sessionId", messages="requests", updated="lastMessageDate")
# Its name has capitals in a workspace's storage, and none in the global one.
EXTENSION = "github.copilot-chat"
_STUB_SIZE = 1 << 16


class _ChatCopies(Struct):
    files: list[File] = []
    listed: list[Json] = []
    cwds: dict[str, str] = {}
    """By the label of the storage that holds a copy."""
    title: str = ""


class Copilot(Source):
    key = "copilot"
    name = "Copilot Chat"
    version = 3
    note = "VS Code rewrites a chat's log now and then, and drops its rewound branches. Build often to keep them."
    own_memories = (".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md")
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        return home.named("COPILOT_DATA_DIR") or editors.user_folders(home, *APPS) + editors.server_folders(home)

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        found: defaultdict[str, _ChatCopies] = defaultdict(_ChatCopies)
        for user in roots:
            profiles = scan.folders(user / "profiles")
            for folder in (user, *profiles):
                yield from memory_items(scan, folder, "prompts/*.instructions.md")
            for storage in editors.storages(user, scan) + [Storage(profile / "globalStorage") for profile in profiles]:
                extension = [folder for folder in scan.folders(storage.path) if folder.name.lower() == EXTENSION]
                for folder in extension:
                    yield from memory_items(scan, folder, "memory-tool/memories/**/*.md", cwd=storage.cwd)
                _gather(storage, extension, scan, found)
        for name, one in found.items():
            facts = {"id": name, "cwds": one.cwds, "title": one.title}
            revision = " ".join(place["revision"] for place in one.listed)
            yield Item(
                name, one.files, facts, revision, one.listed, max((p["modified"] for p in one.listed), default=0)
            )

    def snapshot(self, item: Item) -> Snapshot:
        # A chat file can turn into an empty stub. Left out, it can't take the place of its earlier raw copy.
        files = [file for file in item.files if not _is_stub(file)]
        parts = [Part(file.label, Part.of_file(file).open, rewritten=_is_chat(file.label)) for file in files]
        return Snapshot(parts + [LISTED.part(place) for place in item.locator or ()], item.facts)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        facts = snapshot.facts
        session = sessions.furthest([part for part in snapshot.parts if _is_chat(part.path)], notes)
        if session:
            conversation, path = self._conversation(session, snapshot, notes), session.path
        elif logs := [part for part in snapshot.parts if "/transcripts/" in part.path and not _is_chat(part.path)]:
            copies = [(transcripts.read(facts["id"], part, notes), part.path) for part in logs]
            conversation, path = max(copies, key=lambda copy: len(copy[0].messages))
        else:
            return
        cwds = sorted(facts["cwds"].items(), key=lambda pair: not path.startswith(f"{pair[0]}/"))
        conversation.cwd = conversation.cwd or (cwds[0][1] if cwds else None)
        # Where nobody gave a title, the index holds the start of the first prompt.
        if not conversation.title and not first_prompt(conversation.messages).strip().startswith(facts["title"]):
            conversation.title = facts["title"]
        yield conversation

    def _conversation(self, session: sessions.ChatState, snapshot: Snapshot, notes: Notes) -> Conversation:
        notes.at(session.path)
        resources = Resources({part.name: part for part in snapshot.parts if f"{RESOURCES}/" in part.path}, notes)
        messages, state = [], session.state
        for number, (request, rewound) in enumerate(session.history):
            with notes.guard():
                messages += read_request(request, number, rewound, resources)
        return Conversation(
            self.key,
            notes.text(state, "sessionId") or snapshot.facts["id"],
            messages,
            title=notes.text(state, "customTitle") or notes.text(state, "computedTitle"),
            cwd=uri_path(state.get("workingDirectory")),
            git_branch=dig_text(state, "repoData", "localBranch") or None,
            started=timestamp(state.get("creationDate")),
        )


def _gather(storage: Storage, extension: list[Path], scan: Scan, found: defaultdict[str, _ChatCopies]) -> None:
    here: list[str] = []
    chats = [storage.path / "chatSessions", storage.path / "emptyWindowChatSessions"]
    for folder in chats + [path / "transcripts" for path in extension]:
        for file in scan.files(folder, (".json", ".jsonl")):
            here.append(file.name.rpartition(".")[0])
            found[here[-1]].files.append(file)
        for side in scan.folders(folder):
            if side.suffix == RESOURCES and side.stem in found:
                found[side.stem].files += scan.files(side)
    database = storage.path / STATE
    index = editors.recall_state(scan, "chats", database, _index) or {}
    for place in LISTED.located(index.get("listed"), database, scan):
        here.append(place["id"])
        found[place["id"]].listed.append(place)
    for name in here:
        title, folder = index.get("entries", {}).get(name, ("", None))
        found[name].title = title or found[name].title
        if cwd := folder or storage.cwd:
            found[name].cwds[scan.home.label(storage.path)] = cwd


def _index(connection: sqlite3.Connection) -> Json:
    entries = dig_mapping(editors.state_value(connection, "chat.ChatSessionStore.index"), "entries")
    described = {name: (_title(entry), uri_path(dig(entry, "workingDirectory"))) for name, entry in entries.items()}
    return {"listed": LISTED.index(connection, ["interactive.sessions"]), "entries": described}


def _title(entry: object) -> str:
    title = dig_text(entry, "title").strip()
    return "" if title == "New Chat" or dig(entry, "isEmpty") else title


def _is_chat(label: str) -> bool:
    folder = label.rpartition("/")[0]
    return not folder.endswith(("/transcripts", RESOURCES))


def _is_stub(file: File) -> bool:
    if file.size > _STUB_SIZE or not _is_chat(file.label):
        return False
    notes = Notes()
    return sessions.furthest([Part.of_file(file)], notes) is None and not notes.problems and not notes.unknown_kinds


SOURCE = Copilot()
