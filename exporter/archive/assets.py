"""Pictures and attachments, named by their content."""

import re
from collections.abc import Callable
from pathlib import Path

from exporter import files
from exporter.archive.staging import Staged
from exporter.model import Attachment, Conversation, Image, Memory, asset_path, messages_of

ASSET = re.compile(r"assets/[0-9a-f]{2}/[0-9a-f]{32}\.[a-z0-9]+")


class Assets:
    """Those that a source has just read wait here until a document that is being saved names them."""

    def __init__(self, root: Path, staged: Staged) -> None:
        self._root, self._staged = root, staged
        self.waiting: dict[str, bytes] = {}

    def rewrite(self, path: str, change: Callable[[str, str], str]) -> str:
        """The path of the asset with its text changed. Only text can be."""
        if not path.endswith(".txt") or not ASSET.fullmatch(path):
            return path
        try:
            data = self.waiting.get(path) or (self._root / self._staged.writes.get(path, path)).read_bytes()
        except OSError:
            return path
        data = change(data.decode(errors="surrogateescape"), "").encode(errors="surrogateescape")
        path = asset_path(data, "txt")
        self.waiting[path] = data
        return path

    def stage(self, document: Conversation | Memory) -> None:
        for message in messages_of(document):
            for block in message.blocks:
                if isinstance(block, Image | Attachment) and block.path in self.waiting:
                    data = self.waiting.pop(block.path)
                    if not files.holds(self._root / block.path, data):
                        self._staged.write(self._root, block.path, data)


def stored_assets(root: Path) -> list[str]:
    paths = (file.relative_to(root).as_posix() for file in root.glob("assets/*/*") if not file.parent.is_symlink())
    return [] if (root / "assets").is_symlink() else list(filter(ASSET.fullmatch, paths))
