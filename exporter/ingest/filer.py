"""Puts one conversation or memory into the archive: names its project, redacts it, merges it, and stages it."""

from collections.abc import Container
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from exporter.activity.titles import title_rule
from exporter.archive import bulk, damage, names, originals
from exporter.archive.assets import Assets
from exporter.archive.edits import join_front_matter, joined_bodies
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.layout import as_written, end_of, save, save_edited
from exporter.archive.markdown.formatters import without_reformatting
from exporter.archive.markdown.reader import is_note
from exporter.archive.merge import complete, continuation, merge, title_following_text
from exporter.archive.placement import Placement
from exporter.archive.staging import Staged
from exporter.archive.stored import Stored, load
from exporter.ingest.policy import Policy
from exporter.ingest.redaction import clean, edits_following_model, hide_in_edits
from exporter.model import NO_PROJECT, Conversation, Memory, Message
from exporter.projects.checkouts import note_repository_root
from exporter.projects.own_names import detect
from exporter.projects.remotes import normal_remote
from exporter.projects.rules import ruled_name
from exporter.redact.carry import Carried, carry_marks
from exporter.redact.document import hiding, redact_document
from exporter.redact.marks import joined_makers
from exporter.redact.walk import rewrite, rewrite_value
from exporter.sources.common.home import Home

Document = Conversation | Memory


class Saved(Struct):
    entry: Entry
    status: Literal["new", "updated", "unchanged"]
    lost: bool = False
    """The archive holds, or may hold, something that this reading of the source lacks."""


class Updater:
    """Stages the documents of one task."""

    def __init__(self, archive: ArchiveFolder, policy: Policy, paths: dict[str, list[str]], staged: Staged) -> None:
        self.archive, self.policy, self._paths, self.staged = archive, policy, paths, staged
        self.assets = Assets(archive.root, staged)
        self.saved: dict[str, Saved] = {}
        self.excluded: set[str] = set()
        self.mended: list[str] = []
        self.secrets: dict[str, str] | None = None
        """Those that are hidden throughout the document that was taken last, each with its mark. None if it also has
        marks that today's rules don't make."""
        self.hid = False
        """A new message has shown that a word which was already archived is a secret."""
        self.clashes: list[str] = []
        """Keys of the front matter that two joined files set differently."""

    def take(self, new: Document, home: Home, *, rewritten: bool = False, reset: bool = False) -> Stored | None:
        """Archive a new reading of a source. Returns what was saved, unless it is excluded."""
        old = self._stored(new.id)
        if not self.place(new, old, home):
            self.excluded.add(new.id)
            return None
        finds = redact_document(new, self.policy.redact, self.assets.rewrite)
        self.secrets = finds.secrets
        if old is None:
            self._name_project(new)
            if isinstance(new, Conversation):
                bulk.slim(new, self.archive.settings.bulk)
                new = complete(new)
            path = self._free_path(new)
            if (self.archive.root / path).exists():
                self.mended.append(path)
            return self._note(save(self.archive.root, new, path, None, self.staged), None, lost=True)
        wording, title = names.wording(old.document), old.document.title
        self._hide(old, finds.secrets)
        with edits_following_model(old):
            carried = self._carry(old.document, new, finds.marks)
        if old.edited:
            old.retitle(title)
        old.document.hidden_by = new.hidden_by = joined_makers(new.hidden_by, carried.makers)
        if carried.changed:
            self.secrets = None
        move = names.wording(old.document) != wording
        if isinstance(new, Conversation):
            bulk.slim(new, self.archive.settings.bulk)
        if reset and isinstance(old.document, Conversation):
            old.document.messages = [message for message in old.document.messages if not is_note(message)]
        if old.damage and damage.can_mend(old, new):
            damage.prepare(self.archive, old, new)
            self.mended.append(old.damage[0])
            reset = True
        elif old.edited and not (reset or old.damage) and _reaches(new, old.document):
            old = self._with_bodies(old, without_reformatting(old.bodies, as_written(new, old)))
        return self._update(old, new, rewritten=rewritten, reset=reset, move=move)

    def place(self, new: Document, old: Stored | None, home: Home) -> bool:
        """Notes its repository and its project. Returns whether the settings let it in."""
        if isinstance(new, Conversation):
            new.git_remote = normal_remote(new.git_remote)
            note_repository_root(new, home)
        if old is None or _own_name(old.document) == NO_PROJECT or self.archive.settings.exclude.projects:
            new.project = detect(new, home)
        return not self.policy.excludes(new)

    def recheck(self, paths: list[str]) -> bool:
        """Apply today's redaction to what is archived at `paths`. Returns whether it hid anything more."""
        old = load(self.archive.root, paths, self.staged.writes)
        before, document = names.wording(old.document), old.document
        hid = clean(old, self.policy.redact, self.assets)
        if hid:
            self._keep_own_words(old)
        if hid or old.outdated:
            self._update(old, None, move=names.wording(document) != before)
        else:
            self._note(old, old, lost=False)
        return hid

    def refile(self, paths: list[str], placement: Placement) -> Entry:
        """Write what is archived at `paths` anew, in another project."""
        old = load(self.archive.root, paths)
        old.document = placement.given_to(old.document)
        return self.saved[self._update(old, None, move=True).document.id].entry

    def join(self, id: str, other: Stored, base: Stored | None) -> bool:
        """Take in another file of the same document, as from another machine. Returns whether it hid anything more.

        Where people changed the same block differently, both files stay.
        """
        old = self._stored(id)
        assert old is not None
        wordings = [names.wording(each.document) for each in (old, other)]
        hid = clean(other, self.policy.redact, self.assets)
        if base:
            clean(base, self.policy.redact, self.assets)
        hid |= self._share_marks(old, other, base)
        move = names.wording(old.document) != wordings[0]
        bodies = joined_bodies(old, other, base) if other.edited else old.bodies
        if bodies is None:
            self._update(old, None, move=move)
            root, path = self.archive.root, names.first_path(other.parts[0].path)
            if names.wording(other.document) != wordings[1]:
                path = names.beside(root, names.path_of(other.document))
            self.assets.stage(save_edited(root, other, [], path, self.staged).document)
            return hid
        self.clashes += join_front_matter(old, other, base)
        if other.edited:
            old = self._with_bodies(old, bodies)
        elif not old.edited and getattr(other.document, "parser", 0) < getattr(old.document, "parser", 0):
            old.document, other.document = other.document, old.document  # the merge prefers a newer parser's form
        for part in other.parts:
            self.staged.remove(self.archive.root, part.path)
        path = names.first_path(old.parts[0].path)
        move = move or path.endswith(names.SECOND) or path == names.path_of(old.document, len(id))
        self._update(old, None if other.edited else other.document, move=move)
        return hid

    def _share_marks(self, one: Stored, other: Stored, base: Stored | None) -> bool:
        """What either of the two hides is hidden in all. Returns whether there was any such thing."""
        forms = [(each, each.document.title) for each in (one, other, base) if each]
        one.document.hidden_by = other.document.hidden_by = joined_makers(
            one.document.hidden_by, other.document.hidden_by
        )
        with edits_following_model(one), edits_following_model(other):
            carried = [self._carry(one.document, other.document), self._carry(other.document, one.document)]
        secrets = carried[0].secrets | carried[1].secrets
        for stored, title in forms:
            hide_in_edits(stored, title, secrets)
            for part in stored.parts:
                part.added = rewrite_value(part.added, hiding(secrets))
        return bool(secrets)

    def _with_bodies(self, old: Stored, bodies: list[str]) -> Stored:
        """Staged with these bodies, and read again."""
        root = self.archive.root
        if bodies == old.bodies:
            return old
        old.set_bodies(bodies)
        stored = save_edited(root, old, [], names.first_path(old.parts[0].path), self.staged)
        self._note(stored, old, lost=False)
        return load(root, [part.path for part in stored.parts], self.staged.writes)

    def _hide(self, old: Stored, secrets: dict[str, str]) -> None:
        """A later message can show that an archived word is a secret."""
        if not secrets:
            return
        document, title, hide = old.document, old.document.title, hiding(secrets)
        if any(hide(text, "") != text for text in (title, *old.bodies, *(str(part.added) for part in old.parts))):
            self.hid = True
            self._keep_own_words(old)
        with title_following_text(document):
            rewrite(document, hide, self.assets.rewrite)
        for part in old.parts:
            part.added = rewrite_value(part.added, hide)
        hide_in_edits(old, title, secrets)

    def _keep_own_words(self, old: Stored) -> None:
        """Before something is hidden in it. No raw copy has what the person wrote into these files."""
        for part in old.parts:
            if part.edited or part.added or getattr(old.document, "own_title", False):
                data = (self.archive.root / self.staged.writes.get(part.path, part.path)).read_bytes()
                originals.keep_file(self.archive, old.document.id, data)

    def _stored(self, id: str) -> Stored | None:
        paths = self.saved[id].entry.paths if id in self.saved else self._paths.get(id)
        return load(self.archive.root, paths, self.staged.writes) if paths else None

    def _carry(self, old: Document, new: Document, found: Container[str] = ()) -> Carried:
        derived = [(d, rule) for d in (old, new) if isinstance(d, Conversation) and (rule := title_rule(d))]
        for conversation, _ in derived:  # cut short, it could hold half of a secret
            conversation.title = ""
        carried = carry_marks(old, new, self.policy.redact.allows, self.assets.rewrite, found)
        _lift_in_project(old, carried.lifted)
        for conversation, rule in derived:
            conversation.title = rule(conversation)
        return carried

    def _update(
        self, old: Stored, new: Document | None, *, rewritten: bool = False, reset: bool = False, move: bool = False
    ) -> Stored:
        root, before = self.archive.root, old.document
        document, lost, last_message = replace(before), False, old.last_message
        more: list[Message] = []
        keep_edits = old.edited and not reset
        if isinstance(before, Conversation) and isinstance(new, Conversation):
            if new.parser < before.parser:
                lost, keep_edits = True, old.edited
            elif keep_edits:
                more, lost = continuation(before, new, old.last_message), True
                document = replace(merge(before, new).conversation, messages=before.messages + more)
                last_message = end_of(new.messages) if more else last_message
            else:
                merged = merge(before, new, rewritten=rewritten, reset=reset)
                document, lost = merged.conversation, merged.lost
        elif new and not keep_edits:
            document = new
        document = Placement.of(before).given_to(document)
        if new and _own_name(before) == NO_PROJECT and _own_name(new) not in ("", NO_PROJECT):
            document = Placement(_own_name(new)).given_to(document)
            self._name_project(document)
        move = move or document.project != before.project
        path = self._free_path(document) if move else names.first_path(old.parts[0].path)
        if keep_edits:
            edited = Stored(document, old.parts, last_message)
            edited.retitle(before.title)
            stored = save_edited(root, edited, more, path, self.staged)
        else:
            stored = save(root, document, path, old, self.staged)
        return self._note(stored, old, lost)

    def _name_project(self, document: Document) -> None:
        """For one that has just got its own name. Joins and later rules are up to `regroup`."""
        own_name, remote = document.project, getattr(document, "git_remote", None)
        document.project = ruled_name(self.archive.settings.projects, own_name, document.cwd, remote) or own_name
        document.detected_project = own_name if document.project != own_name else None

    def _free_path(self, document: Document) -> str:
        path = names.path_of(document)
        if path == self._paths.get(document.id, [""])[0] or path in self.staged.removals:
            return path
        if document.id in self.saved and path == self.saved[document.id].entry.paths[0]:
            return path
        taken = path in self.staged.writes or not damage.is_free(self.archive, path)
        return names.path_of(document, len(document.id)) if taken else path

    def _note(self, stored: Stored, old: Stored | None, lost: bool) -> Stored:
        self.assets.stage(stored.document)
        entry, earlier = stored.entry(self.archive.settings, self.archive.root), self.saved.get(stored.document.id)
        same = old and [(p.path, p.content_hash) for p in old.parts] == [(p.path, p.content_hash) for p in stored.parts]
        saved = Saved(entry, "unchanged" if same else "updated" if old else "new", lost)
        if earlier and earlier.status != "unchanged":
            saved.status, saved.lost = earlier.status, lost or earlier.lost
        self.saved[entry.id] = saved
        return stored


def _own_name(document: Document) -> str:
    return document.detected_project or document.project


def _lift_in_project(document: Document, lifted: dict[str, str]) -> None:
    """A new reading does not name its project again, so a false mark there goes by the folder or the remote."""
    origins = [document.cwd or "", getattr(document, "git_remote", None) or ""]
    for secret, mark in lifted.items():
        for origin in origins:
            name = _own_name(document)
            mended = name.replace(mark, secret)
            if mended != name and origin.replace("\\", "/").lower().endswith(mended.lower()):
                document.detected_project = mended


def _reaches(new: Document, old: Document) -> bool:
    """Whether `new` can stand for the original of an edited file. A source that is behind would lack its end."""
    if isinstance(new, Conversation) and isinstance(old, Conversation):
        return new.parser == old.parser and (complete(new).updated or "") >= (old.updated or "")
    return True
