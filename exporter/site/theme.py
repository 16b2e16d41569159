"""Where templates and static files come from: the user's theme first, then the default."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from exporter import files
from exporter.archive.folder import ArchiveFolder
from exporter.errors import ConvexportError
from exporter.settings import SiteSettings

_OF_OUTPUTS = ("conversation.html", "steps.html", "conversation.js")


class Theme(Struct, dict=True):
    settings: SiteSettings
    folders: tuple[Path, ...]
    timezone: str = "UTC"

    @classmethod
    def of(cls, archive: ArchiveFolder) -> "Theme":
        settings, default = archive.settings.site, files.shipped("themes") / "default"
        if settings.theme == "default":
            return cls(settings, (default,), archive.settings.timezone)
        own = archive.root / os.path.expanduser(settings.theme)
        if not (own / "templates").is_dir() and not (own / "static").is_dir():
            raise ConvexportError(
                f"the theme {settings.theme!r} has no templates/ or static/ folder in {own}. "
                'Make one, or set theme = "default" in site.toml.'
            )
        return cls(settings, (own, default), archive.settings.timezone)

    @property
    def is_default(self) -> bool:
        return len(self.folders) == 1

    @cached_property
    def cuts_outputs(self) -> bool:
        """Whether a page may hold only the start of a long output. With other markup, nothing would fetch the rest."""
        found = self.files("templates") | self.files("static")
        return all(found[name].is_relative_to(self.folders[-1]) for name in _OF_OUTPUTS)

    def files(self, kind: str) -> dict[str, Path]:
        """The "static" files or the "templates", by name. Links are left out: the archive may be someone else's."""
        found: dict[str, Path] = {}
        for folder in reversed(self.folders):
            for parent, _, names in () if (folder / kind).is_symlink() else os.walk(folder / kind):
                paths = (Path(parent, name) for name in names if not name.startswith("."))
                found |= {path.relative_to(folder / kind).as_posix(): path for path in paths if not path.is_symlink()}
        return dict(sorted(found.items()))

    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.timezone.encode())
        for name, path in (*self.files("templates").items(), *self.files("static").items()):
            digest.update(os.fsencode(name) + b"\0" + path.read_bytes() + b"\0")
        return digest.hexdigest()
