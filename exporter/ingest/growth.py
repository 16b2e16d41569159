"""Archives the end of a long conversation without reading the rest again.

The result is that of archiving it whole. Wherever that is in doubt, nothing is changed and the whole is archived.
"""

from contextlib import suppress
from copy import deepcopy
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from exporter.activity.carry import Carry
from exporter.activity.derived import derive
from exporter.activity.recognition import takes_plan_from_file
from exporter.activity.titles import OPENING
from exporter.archive import bulk
from exporter.archive.cache import read_cache, write_cache
from exporter.archive.entry import Entry
from exporter.archive.layout import end_of, save_end
from exporter.archive.manifest import Copy
from exporter.archive.merge import merge
from exporter.archive.placement import Placement
from exporter.archive.stored import SETTLED_KEYS, DamagedFileError, Stored, load
from exporter.ingest.checkpoints import Checkpoint, Earlier, digest_of, late_prompt, names_in
from exporter.ingest.filer import Saved, Updater
from exporter.model import NO_PROJECT, Conversation, Message, ToolCall, Usage, first_prompt, total_usage
from exporter.redact.carry import carry_marks
from exporter.redact.document import hiding, redact_document
from exporter.redact.marks import joined_makers
from exporter.redact.walk import rewrite
from exporter.sources.common.home import Home
from exporter.sources.common.notes import Bookmark, Notes


class _Stop(Struct):
    """Where the next checkpoint goes. It is chosen before redaction changes the messages."""

    number: int
    digest: bytes
    keys: list[str]
    bookmark: Bookmark | None


class Growth:
    """Carries the conversation of one item on from its checkpoint `file`, and leaves the next checkpoint there.

    `basis` names the code and the rules that a checkpoint holds for. `entries` has the conversations that may go on.
    """

    def __init__(self, updater: Updater, file: Path, basis: str, entries: dict[str, Entry]) -> None:
        self._updater, self._file, self._basis = updater, file, basis
        self._last = last = read_cache(file, Checkpoint)
        entry = entries.get(last.id)
        self._entry = entry if entry and (entry.content_hash, basis) == (last.content_hash, last.basis) else None
        self._next: Checkpoint | None = None

    def bookmark(self, before: list[Copy], grown: set[Copy]) -> Bookmark | None:
        """The last build's, if it had the copies of `before`, and of those only the marked log has grown."""
        bookmark = self._last.bookmark
        if self._entry and bookmark and self._last.copies == before:
            return bookmark if all(copy.path in (bookmark.path, "") for copy in grown) else None
        return None

    def take(self, new: Conversation, home: Home, notes: Notes, *, rewritten: bool, reset: bool) -> None:
        """Archives a reading of the whole source, and writes only its end if the rest is as before."""
        if new.id in self._updater.saved:
            self._entry = self._next = None
        if self._begins_as_before(new) and not reset:
            end = replace(new, messages=new.messages[self._earlier.count :])
            if self.take_end(deepcopy(end), home, notes, rewritten=rewritten):
                return
        stop = None if self._next else _stop(new.messages, Earlier(), notes)
        stored = self._updater.take(new, home, rewritten=rewritten, reset=reset)
        secrets = self._updater.secrets
        if (
            stop
            and stored
            and stored.keys == stop.keys
            and secrets is not None
            and first_prompt(new.messages[:OPENING])
        ):
            self._note(stored, stop, Earlier(), secrets)

    def take_end(self, new: Conversation, home: Home, notes: Notes, *, rewritten: bool = False) -> bool:
        """`new` has at least the messages from the checkpoint on. Returns whether they were enough."""
        entry, keys = self._entry, [message.key for message in new.messages]
        if not entry or new.id != entry.id or self._last.key not in keys:
            return False
        new.messages = new.messages[keys.index(self._last.key) :]
        stop, old = _stop(new.messages, self._earlier, notes), self._archived_end(entry)
        if not (stop and old and self._prepare(new, old, home)):
            return False
        merged = self._merged(old, new, rewritten)
        if merged is None or [message.key for message in merged.messages] != stop.keys:
            return False
        derived = derive(merged, Carry(todos=self._earlier.todos))
        earlier = dict(zip(entry.paths, entry.parts[: -len(old.parts)], strict=False))
        updater, end = self._updater, Stored(merged, old.parts, end_of(merged.messages), None, derived, earlier)
        stored = save_end(updater.archive.root, end, updater.staged)
        updater.assets.stage(merged)
        grown = replace(stored.entry(updater.archive.settings), tags=entry.tags)
        updater.saved[entry.id] = Saved(grown, "unchanged" if grown.parts == entry.parts else "updated")
        self._note(stored, stop, self._earlier, self._last.secrets)
        return True

    def save(self, copies: list[Copy]) -> None:
        if self._next:
            write_cache(self._file, Checkpoint, replace(self._next, copies=copies), private=True)
        else:
            self._file.unlink(missing_ok=True)

    @property
    def _earlier(self) -> Earlier:
        return self._last.earlier or Earlier()

    def _begins_as_before(self, new: Conversation) -> bool:
        with suppress(UnicodeEncodeError):
            if self._entry and new.id == self._entry.id:
                return digest_of(new.messages[: self._earlier.count]) == self._earlier.digest
        return False

    def _archived_end(self, entry: Entry) -> Stored | None:
        """The messages from the checkpoint on, and the files that hold them."""
        first, skipped = 0, self._earlier.count
        while skipped >= entry.parts[first].messages:
            first, skipped = first + 1, skipped - entry.parts[first].messages
        try:
            stored = load(self._updater.archive.root, entry.paths[first:])
        except DamagedFileError:
            return None
        del stored.conversation.messages[:skipped]
        return stored if [part.fact() for part in stored.parts] == entry.parts[first:] else None

    def _prepare(self, new: Conversation, old: Stored, home: Home) -> bool:
        """Names its project and redacts it, as `Updater.take` does. A new secret may stand in earlier files too."""
        updater, secrets, before = self._updater, self._last.secrets, old.conversation
        redact, asset = updater.policy.redact, updater.assets.rewrite
        if not updater.place(new, old, home):
            return False
        if (before.detected_project or before.project) == NO_PROJECT and new.project not in ("", NO_PROJECT):
            return False
        found = redact_document(new, redact, asset)
        if secrets:
            rewrite(new, hiding(secrets), asset)
        new.title = new.title if new.title.strip() else before.title
        carried = carry_marks(before, new, redact.allows, asset, found.marks)
        new.hidden_by = joined_makers(before.hidden_by, new.hidden_by)
        bulk.slim(new, updater.archive.settings.bulk)
        return found.secrets.keys() <= secrets.keys() and not carried.changed and not carried.lifted

    def _merged(self, old: Stored, new: Conversation, rewritten: bool) -> Conversation | None:
        """None if the new end bears on earlier messages, or on what every file's front matter says."""
        before, earlier = old.conversation, self._earlier
        counted = earlier.usage + (total_usage(new.messages) or Usage())
        if counted.total > (new.usage or Usage()).total:
            new.usage = counted
        result = merge(before, new, rewritten=rewritten)
        merged = Placement.of(before).given_to(result.conversation)
        calls = (block for message in merged.messages for block in message.blocks if isinstance(block, ToolCall))
        stands_alone = (
            not result.lost
            and all(getattr(before, key) == getattr(merged, key) for key in (*SETTLED_KEYS, "git_branch", "parser"))
            and earlier.latest <= _earliest(before.messages) == _earliest(merged.messages)
            and names_in(merged.messages).isdisjoint(earlier.names)
            and not any(map(takes_plan_from_file, calls))
        )
        return merged if stands_alone and merged.messages[0] == before.messages[0] else None

    def _note(self, stored: Stored, stop: _Stop, earlier: Earlier, secrets: dict[str, str]) -> None:
        entry, messages = self._updater.saved[stored.document.id].entry, stored.conversation.messages
        if len(entry.parts) > 1 and stored.derived:
            earlier = earlier.followed_by(messages[: stop.number], stored.derived.done, stop.digest)
            key = messages[stop.number].key
            self._next = Checkpoint(self._basis, entry.id, entry.content_hash, key, earlier, secrets, stop.bookmark)


def _stop(messages: list[Message], earlier: Earlier, notes: Notes) -> _Stop | None:
    """Where the next checkpoint goes, if anywhere. It lies past the messages that the title comes from."""
    if earlier.count + len(messages) <= OPENING:
        return None
    with suppress(UnicodeEncodeError):
        bookmark = notes.bookmark() if notes.bookmark else None
        number = late_prompt(messages, bookmark)
        if number is not None and earlier.count + number >= OPENING:
            bookmark = bookmark if bookmark and bookmark.key == messages[number].key else None
            keys = [message.key for message in messages]
            return _Stop(number, digest_of(messages[:number], earlier.digest), keys, bookmark)
    return None


def _earliest(messages: list[Message]) -> str:
    return min((message.time for message in messages if message.time), default="")
