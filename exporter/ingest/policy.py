"""What the user does not want in the archive: secrets, excluded conversations and forgotten ones."""

import os
from typing import Any

from msgspec.structs import replace

from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.hashes import short_hash
from exporter.model import Conversation, Memory, conversation_id
from exporter.projects.remotes import name_of_joined
from exporter.projects.rules import matches, ruled_name, ruled_name_of_joined
from exporter.redact.mends import MENDS
from exporter.redact.redactor import Redactor
from exporter.redact.walk import rewrite_value
from exporter.sources.common.notes import Problem


class Policy:
    def __init__(self, archive: ArchiveFolder) -> None:
        settings = self._settings = archive.settings
        self.redact = Redactor(settings.redact)
        self.forgotten = archive.forgotten()
        exclude = settings.exclude
        patterns = [*exclude.projects, *map(self.redact, exclude.projects)]  # what is archived is redacted
        self._exclusions = {short_hash(ascii(pattern).encode())[:8]: pattern for pattern in patterns}
        reading = (exclude, settings.bulk, settings.redact.allow, sorted(MENDS), exclude.projects and settings.projects)
        self.reading = short_hash(ascii(reading).encode())
        """Changes when sources must be read again, because they may now give more."""
        self.cleaning = short_hash(ascii((self.redact.fingerprint, self.reading, sorted(self.forgotten))).encode())
        """Changes when manifests and assets must be looked through again."""

    def forgets(self, found: Entry | Conversation | Memory) -> bool:
        return found.id in self.forgotten or getattr(found, "parent", None) in self.forgotten

    def excludes(self, found: Entry | Conversation | Memory) -> bool:
        exclude = self._settings.exclude
        if found.source in exclude.sources:
            return True
        ids = (found.id, getattr(found, "native_id", ""), getattr(found, "parent", None) or "")
        if any(id.startswith(start) for start in exclude.conversations for id in ids):
            return True
        if not exclude.projects:
            return False
        if self.exclusion_of_join(found):
            return True
        own_name, remote = found.detected_project or found.project, getattr(found, "git_remote", None)
        name = ruled_name(self._settings.projects, own_name, found.cwd, remote) or own_name
        return any(matches(list(self._exclusions.values()), n, found.cwd, remote) for n in (own_name, name))

    def exclusion_of_join(self, found: Entry | Conversation | Memory) -> str | None:
        """The hash of the pattern that excludes the project which it was joined to, unless a rule parts it."""
        rules, joined, remote = self._settings.projects, found.joined_project, getattr(found, "git_remote", None)
        if not (joined and self._exclusions) or ruled_name(rules, found.detected_project or "", found.cwd, remote):
            return None
        names = (name_of_joined(joined), ruled_name_of_joined(rules, joined) or joined)
        for key, pattern in self._exclusions.items():
            if any(matches([pattern], name, None, joined) for name in names):
                return key
        return None

    def has_exclusion(self, key: str | None) -> bool:
        """Whether the settings still have the pattern that `exclusion_of_join` gave."""
        return key in self._exclusions

    def censor(self, problem: Problem) -> Problem:
        return replace(problem, file=self.redact(problem.file), cause=self.redact(problem.cause))

    def is_sensitive(self, source: str, value: Any) -> bool:
        """Whether something learnt from a source's index holds a secret, or may be of a forgotten conversation."""
        found = False

        def may_be_forgotten(text: str) -> bool:
            is_prose = (" " in text or not text.isascii()) and not os.path.isabs(text)  # whose title, nobody can tell
            return is_prose or conversation_id(source, text) in self.forgotten

        def check(text: str, field: str) -> str:
            nonlocal found
            found = found or self.redact(text) != text
            found = found or (bool(self.forgotten) and may_be_forgotten(text))
            return text

        rewrite_value(value, check)
        return found
