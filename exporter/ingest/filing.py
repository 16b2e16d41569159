"""Puts one conversation or memory into the archive: names its project, merges it with what is there, and stages it."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from exporter import projects
from exporter.archive import names
from exporter.archive.entry import Entry
from exporter.archive.loading import Stored, load, read_body
from exporter.archive.merge import complete, continuation, merge
from exporter.archive.saving import end_of, save, save_edited
from exporter.archive.staging import Staged
from exporter.archive.store import Archive
from exporter.model import Conversation, Memory, Message
from exporter.sources.common.home import Home

Document = Conversation | Memory


class Filed(Struct):
    entry: Entry
    status: Literal["new", "updated", "unchanged"]
    lost: bool = False
    """The archive holds, or may hold, something that this reading of the source lacks."""


class Filer:
    """Stages the documents of one task."""

    def __init__(self, archive: Archive, paths: dict[str, list[str]], staged: Staged) -> None:
        self._archive = archive
        self._paths = paths
        self._staged = staged
        self.filed: dict[str, Filed] = {}

    def file(self, new: Document, home: Home, *, rewritten: bool = False, reset: bool = False) -> None:
        if isinstance(new, Conversation):
            new.git_remote = projects.normal_remote(new.git_remote)
        old = self._stored(new.id)
        if old is None:
            self._name_project(new, projects.detect(new, home))
            document = complete(new) if isinstance(new, Conversation) else new
            self._note(save(self._archive.root, document, self._free_path(document), None, self._staged), None, True)
        else:
            self._update(old, new, rewritten, reset)

    def refile(self, paths: list[str], duplicates: list[list[str]]) -> None:
        """Apply today's rules to what is archived at `paths`, and take in other files of the same document."""
        old = load(self._archive.root, paths)
        self._update(old, None, False, False)
        for other in duplicates:
            current, copy = self._stored(old.document.id), load(self._archive.root, other)
            if current and not copy.edited and not current.edited:
                first, second = sorted((current.document, copy.document), key=lambda d: getattr(d, "parser", 0))
                self._update(replace(current, document=first), second, False, False)
                self._staged.removals += other

    def _stored(self, id: str) -> Stored | None:
        paths = self.filed[id].entry.paths if id in self.filed else self._paths.get(id)
        return load(self._archive.root, paths, self._staged.writes) if paths else None

    def _update(self, old: Stored, new: Document | None, rewritten: bool, reset: bool) -> None:
        root, before = self._archive.root, old.document
        document, lost, last_message = replace(before), False, old.last_message
        more: list[Message] = []
        keep_edits = old.edited and not reset
        if isinstance(before, Conversation) and isinstance(new, Conversation):
            if new.parser < before.parser:
                lost = True
            elif keep_edits:
                more, lost = continuation(before, new, old.last_message), True
                document = replace(merge(before, new).conversation, messages=before.messages + more)
                last_message = end_of(new.messages) if more else last_message
            else:
                merged = merge(before, new, rewritten=rewritten, reset=reset)
                document, lost = merged.conversation, merged.lost
        elif new and not keep_edits:
            document = new
        self._name_project(document, before.detected_project or before.project)
        path = old.parts[0].path if document.project == before.project else self._free_path(document)
        if keep_edits:
            bodies = [part.edited_body or self._body(part.path) for part in old.parts]
            stored = save_edited(root, Stored(document, old.parts, last_message), more, path, bodies, self._staged)
        else:
            stored = save(root, document, path, old, self._staged)
        self._note(stored, old, lost)

    def _body(self, path: str) -> str:
        return read_body(self._archive.root / self._staged.writes.get(path, path))

    def _name_project(self, document: Document, own_name: str) -> None:
        remote = document.git_remote if isinstance(document, Conversation) else None
        document.project = projects.renamed(self._archive.settings.projects, own_name, document.cwd, remote)
        document.detected_project = own_name if document.project != own_name else None

    def _free_path(self, document: Document) -> str:
        path = names.path_of(document)
        own = self._paths.get(document.id, [""])[0]
        taken = path != own and ((self._archive.root / path).exists() or path in self._staged.writes)
        return names.path_of(document, len(document.id)) if taken else path

    def _note(self, stored: Stored, old: Stored | None, lost: bool) -> None:
        entry, earlier = stored.entry(), self.filed.get(stored.document.id)
        same = old and [(p.path, p.digest) for p in old.parts] == [(p.path, p.digest) for p in stored.parts]
        filed = Filed(entry, "unchanged" if same else "updated" if old else "new", lost)
        if earlier and earlier.status != "unchanged":
            filed.status, filed.lost = earlier.status, lost or earlier.lost
        self.filed[entry.id] = filed
