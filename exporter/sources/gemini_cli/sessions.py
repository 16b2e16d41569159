"""Tells a session from its sub-agents, and replays the files of each into one list of messages."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from msgspec import Struct, json

from exporter.model import Conversation, conversation_id
from exporter.sources.common.base import Snapshot
from exporter.sources.common.builder import digest
from exporter.sources.common.dig import dig_objects, dig_text
from exporter.sources.common.gemini import GeminiReader, gist
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.times import timestamp
from exporter.sources.gemini_cli import folders
from exporter.sources.gemini_cli.logs import SOURCE_KEY, Log, read_log, tag_of


class _Played(Struct):
    record: Json
    path: str
    line: int | None
    rewound: bool = False


def parse(snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
    logs = []
    for part in snapshot.parts:
        with notes.guard(part.path):
            logs.append(read_log(part, notes))
    logs.sort(key=lambda log: (log.started or "~", log.path.endswith(".jsonl"), log.ended, log.path))
    groups: dict[tuple[str, str | None], list[Log]] = {}
    for log in logs:
        id = snapshot.facts.get("id") or dig_text(log.header, "sessionId") or log.stem
        groups.setdefault(_identity(log, id, logs), []).append(log)
    for (id, parent), group in groups.items():
        yield _conversation(id, parent, group, snapshot.facts.get("cwd"), notes)


def _identity(log: Log, id: str, logs: list[Log]) -> tuple[str, str | None]:
    """The ids of the conversation that the file is part of, and of its parent."""
    folder = ["", *log.path.split("/")][-2]
    if tag_of(log.path) is not None:
        return id, None
    if folder != "chats":
        return log.stem if id == folder else id, folder
    # Until March 2026 a sub-agent wrote under its parent's id, and until February it did not say what it was.
    kind, others = log.header.get("kind"), (other for other in logs if other.stem != log.stem)
    if kind == "subagent" or (not kind and any(_lies_inside(log, other) for other in others)):
        return log.stem, id
    return id, None


def _lies_inside(log: Log, other: Log) -> bool:
    return "" < other.started < log.started <= log.ended <= other.ended and log.ids.isdisjoint(other.ids)


def _conversation(id: str, parent: str | None, logs: list[Log], cwd: str | None, notes: Notes) -> Conversation:
    replay, reader = _Replay(notes), GeminiReader(SOURCE_KEY, notes)
    for log in logs:
        replay.play(log)
    for key, entry in replay.entries.items():
        notes.at(entry.path, entry.line)
        with notes.guard():
            reader.read(key, entry.record, entry.rewound)
    stated = folders.stated_in([log.records[:2] for log in logs])
    if stated and (not cwd or cwd == stated.lower()):  # Gemini's own list of folders is lower-cased on Windows
        cwd = stated
    tag = tag_of(logs[0].path)
    return Conversation(
        SOURCE_KEY,
        id,
        reader.builder.messages if reader.anything_said else [],
        title=replay.title,
        cwd=cwd,
        started=timestamp(logs[0].started),
        usage=reader.builder.usage,
        parent=conversation_id(SOURCE_KEY, parent) if parent else None,
        details={"saved_as": tag, "resume": f"/chat resume {tag}"} if tag else {},
    )


class _Replay:
    """Unlike Gemini's own loader, which rebuilds what the model should see, this throws nothing away."""

    def __init__(self, notes: Notes) -> None:
        self.entries: dict[str, _Played] = {}
        self.title = ""
        self._notes = notes
        self._copies: dict[str, str] = {}
        """For a message that compression gave a new id, the id that it had."""
        self._forms: dict[str, set[str]] = {}

    def play(self, log: Log) -> None:
        notes = self._notes
        notes.at(log.path)
        self.title = notes.text(log.header, "summary") or self.title
        earlier, self._forms[log.stem] = self._forms.get(log.stem, set()), log.ids
        if earlier & log.ids and log.ids - earlier:  # in a `.json` a rewind deletes, and only an older copy shows it
            for id in (earlier - log.ids) & self.entries.keys():
                self.entries[id].rewound = True
        for line, record in log.records:
            notes.at(log.path, line)
            if "$set" in record:
                fields = notes.mapping(record, "$set")
                self.title = notes.text(fields, "summary") or self.title
                if "messages" in fields:
                    self._snapshot(notes.mappings(fields, "messages"))
            elif "$patch" in record:
                self._patch(notes.mapping(record, "$patch"))
            elif "$rewindTo" in record:
                self._rewind(notes.text(record, "$rewindTo"))
            elif "type" in record or "id" in record:
                self._write(record)
            else:
                notes.unknown("record", min(record, default="{}"))

    def _write(self, record: Json) -> None:
        id = self._notes.text(record, "id") or digest(record)
        known = self.entries.get(id)
        if id not in self._copies and not (known and _is_masked(record) and not _is_masked(known.record)):
            self.entries[id] = _Played(record, self._notes.file, self._notes.line)

    def _patch(self, patch: Json) -> None:
        """It brings the log in line with the model's history. What it only takes away from that stays."""
        for update in (patch, *self._notes.mappings(patch, "updates")):
            if entry := self.entries.get(dig_text(update, "id")):
                _take_fuller(entry.record, update, "content")
                calls = {dig_text(call, "id"): call for call in dig_objects(entry.record, "toolCalls")}
                for call in dig_objects(update, "toolCalls"):
                    _take_fuller(calls.get(dig_text(call, "id"), {}), call, "result")
        self._drop_copies({id for id in self._notes.items(patch, "removeIds") if isinstance(id, str)})

    def _drop_copies(self, removed: set[str]) -> None:
        """Compression writes a summary and the last turns again under new ids, and then removes the old ids."""
        originals = {gist(entry.record): id for id, entry in self.entries.items() if id in removed}
        if not originals:
            return
        added = {
            id: gist(self.entries[id].record) for id in takewhile(lambda id: id not in removed, reversed(self.entries))
        }
        if any("<state_snapshot>" in said for said in added.values()):
            for id, said in added.items():
                if said in originals:
                    self._copies[id] = originals[said]
                    del self.entries[id]

    def _rewind(self, id: str) -> None:
        if (id := self._copies.get(id, id)) in self.entries:
            for key in reversed(self.entries):
                self.entries[key].rewound = True
                if key == id:
                    break

    def _snapshot(self, history: list[Json]) -> None:
        """Take from the model's history what stands nowhere else."""
        ids = [self._copies.get(id := dig_text(record, "id") or digest(record), id) for record in history]
        if all(id in self.entries for id in ids):
            return
        listed = set(ids)
        absent: dict[str, list[str]] = {}
        for id, entry in self.entries.items():
            if id not in listed and not entry.rewound:
                absent.setdefault(gist(entry.record), []).append(id)
        repeats: Counter[str] = Counter()
        following, before = "", dict[str, list[tuple[str, _Played]]]()
        for id, record in zip(reversed(ids), reversed(history), strict=True):
            if id in self.entries:
                following = id
            elif (said := gist(record)) in absent and repeats[said] < len(absent[said]):
                repeats[said] += 1
                self._copies[id] = absent[said][-repeats[said]]
            else:
                place = "" if "<state_snapshot>" in said else following  # a summary stands where it was made
                before.setdefault(place, []).append((id, _Played(record, self._notes.file, self._notes.line)))
        pairs = (pair for id, entry in self.entries.items() for pair in (*before.get(id, [])[::-1], (id, entry)))
        self.entries = dict([*pairs, *before.get("", [])[::-1]])


def _take_fuller(record: Json, update: Json, field: str) -> None:
    is_fuller = len(json.encode(update.get(field) or "")) >= len(json.encode(record.get(field) or ""))
    if update.get(field) and is_fuller and not _is_masked({field: update[field]}):
        record[field] = update[field]


def _is_masked(record: Json) -> bool:
    return b"<tool_output_masked>" in json.encode(record)
