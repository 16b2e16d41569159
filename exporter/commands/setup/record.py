"""What `setup` has installed in a home, kept there so that `--undo` and `status` know it."""

from pathlib import Path

from msgspec import DecodeError, Struct, json

from exporter import files
from exporter.commands.setup.forms import Slot
from exporter.errors import ConvexportError

FOLDER = ".local/state/convexport"


class Installed(Struct):
    what: str
    slot: Slot
    entry: str
    before: bytes | None
    """The file without the entry. None if there was no file."""
    after: str
    """The hash of the file as it was written."""


class Job(Struct):
    system: str
    file: str
    command: list[str]
    registered: bool = False
    follows_upgrades: bool = False
    """The job of 0.1.0 runs its old code until it is started anew."""


class Record(Struct):
    archive: str = ""
    job: Job | None = None
    installed: dict[str, Installed] = {}
    """By path."""
    folders: list[str] = []
    """Those that had to be made."""

    @classmethod
    def read(cls, home: Path) -> "Record":
        path = home / FOLDER / "setup.json"
        try:
            return json.decode(path.read_bytes(), type=cls)
        except FileNotFoundError:
            return cls()
        except DecodeError as error:
            raise ConvexportError(f"{path} is damaged ({error}). Delete it, and run `convexport setup`.") from None

    def save(self, home: Path) -> None:
        """Only its owner may read it: it holds copies of the agents' settings."""
        path = home / FOLDER / "setup.json"
        self.make_folder(path.parent)
        files.write(path, json.encode(self), 0o600)

    def delete(self, home: Path) -> None:
        (home / FOLDER / "setup.json").unlink(missing_ok=True)
        for folder in sorted(map(Path, self.folders), reverse=True):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()

    def make_folder(self, folder: Path) -> None:
        self.folders += [str(each) for each in (folder, *folder.parents) if not each.exists()]
        folder.mkdir(parents=True, exist_ok=True)
