"""VS Code and its forks: their `User` folders, their workspaces, and the key-value store `state.vscdb`."""

import ntpath
import posixpath
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct, json

from exporter.sources.common.base import Part
from exporter.sources.common.builder import digest
from exporter.sources.common.dig import dig, dig_objects, dig_text, embedded
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.jsonl import decode_text, file_text, loads
from exporter.sources.common.notes import Json, Notes, Problem, SourceError
from exporter.sources.common.sqlite import database_files, read_database, rows, rows_part, tables
from exporter.sources.common.times import epoch, timestamp
from exporter.sources.common.uris import uri_path

T = TypeVar("T")
STATE = "state.vscdb"

_STRING = r'("(?:[^"\\]|\\.)*+")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[]}])")


class Storage(Struct):
    """`globalStorage`, or the folder in `workspaceStorage` of one workspace."""

    path: Path
    cwd: str | None = None


def user_folders(home: Home, *apps: str) -> list[Path]:
    return [config / app / "User" for config in home.config_folders() for app in apps]


def server_folders(home: Home) -> list[Path]:
    """The `User` folders of VS Code where it runs as a server or from a portable folder."""
    servers = (".vscode-server", ".vscode-server-insiders", ".vscodium-server")
    folders = [home.path / server / "data/User" for server in servers]
    folders += [data / "code-server/User" for data in home.data_folders()]
    return folders + [portable / "user-data/User" for portable in home.named("VSCODE_PORTABLE")]


def extension_folders(home: Home, *extensions: str) -> list[Path]:
    """Where extensions keep their data: in VS Code, and in whichever other editor has them."""
    quiet = Scan(home, Notes())  # most of these folders are other programs', and may well be closed to us
    users = [app / "User" for config in home.config_folders() for app in quiet.folders(config)]
    users += [server / "data/User" for server in quiet.folders(home.path) if re.match(r"\..*-server", server.name)]
    folders = [user / "globalStorage" / extensions[0] for user in user_folders(home, "Code")]
    for user in users + server_folders(home):
        folders += [folder for folder in quiet.folders(user / "globalStorage") if folder.name.lower() in extensions]
    return list(dict.fromkeys(folders))


def storages(user: Path, scan: Scan) -> list[Storage]:
    """The global storage of a `User` folder, then each workspace's."""
    workspaces = scan.folders(user / "workspaceStorage")
    return [Storage(user / "globalStorage"), *(Storage(path, _workspace_cwd(path, scan)) for path in workspaces)]


def recall_file(scan: Scan, question: str, path: Path, answer: Callable[[Any], T]) -> T | None:
    """What `answer` learns from a small JSON file. None if it is missing, or broken, which is reported."""
    return scan.recall(question, scan.file(path), lambda file: answer(_settings(file)))


def recall_state(scan: Scan, question: str, path: Path, answer: Callable[[sqlite3.Connection], T]) -> T | None:
    """As `recall_file`, for a database."""
    if files := database_files(scan, path):
        with scan.notes.guard(path):
            return scan.remember(f"{question} {path}", files, lambda: read_database(path, answer))
    return None


def state_text(connection: sqlite3.Connection, key: str) -> str:
    if not tables(connection):  # the editor has only just made the file
        return ""
    row = connection.execute("SELECT CAST(value AS BLOB) FROM ItemTable WHERE key = ?", (key,)).fetchone()
    return decode_text(row[0]) if row and row[0] else ""


def state_value(connection: sqlite3.Connection, key: str) -> Any:
    """For an index, which may be missing or broken at no cost to the conversations."""
    return embedded(state_text(connection, key))


def state_keys(connection: sqlite3.Connection, prefix: str, table: str = "ItemTable") -> list[str]:
    if not tables(connection):
        return []
    query = f"SELECT key FROM {table} WHERE key >= ? AND key < ? ORDER BY key"
    return [key for (key,) in connection.execute(query, key_range(prefix))]


def key_range(prefix: str) -> tuple[str, str]:
    """The bounds of the keys that start with `prefix`. LIKE would scan the whole table."""
    return prefix, prefix[:-1] + chr(ord(prefix[-1]) + 1)


def beside(database: str, name: str) -> str:
    """The path of the raw copy of one conversation's rows."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]
    return f"{database}.{safe}{'' if safe == name else '-' + digest(name, 8)}.jsonl"


class ChatList(Struct, frozen=True):
    """The layout of a value of `ItemTable` that holds many chats: a list, bare or in `field`."""

    field: str
    id: str
    messages: str
    updated: str

    def index(self, connection: sqlite3.Connection, keys: Iterable[str]) -> list[Json]:
        """For each chat its `key`, `id`, `revision` and `modified`, or for a value that is broken, `key` alone."""
        found: list[Json] = []
        for key in keys:
            text = state_text(connection, key)
            try:
                chats = self.chats(text)
            except ValueError:
                found.append({"key": key})
                continue
            common = {"key": key, "value": digest(text, 16)}
            for name, chat in chats.items():
                modified = epoch(timestamp(chat.get(self.updated)))
                found.append(common | {"id": name, "revision": digest(chat, 16), "modified": modified})
        return found

    def chats(self, text: str) -> dict[str, Json]:
        value = loads(text) if text.strip() else None
        listed = value.get(self.field) if isinstance(value, dict) else value or []
        if value and not isinstance(listed, list):
            raise ValueError("not a list of chats")
        chats = [chat for chat in dig_objects(listed) if chat.get(self.messages)]
        chats.sort(key=lambda chat: len(dig_objects(chat, self.messages)))  # of two with one id, the longer stays
        return {str(chat.get(self.id) or digest(dig(chat, self.messages, 0), 16)): chat for chat in chats}

    def located(self, index: list[Json] | None, database: Path, scan: Scan) -> Iterator[Json]:
        """The chats of an `index`, each with what `part` needs. Reports the values that were broken."""
        for entry in index or ():
            if "id" in entry:
                yield entry | {"database": str(database), "label": scan.home.label(database)}
            else:
                cause = f"the value of {entry['key']!r} is damaged, or in an unknown layout"
                advice = "The rest of the store is archived. Restore it from a backup, or update convexport."
                scan.notes.add(Problem(str(database), None, cause, advice, "corrupt"))

    def part(self, place: Json) -> Part:
        """The raw copy of one chat: the row, with that chat alone as its value."""
        chat = _chats_at(self, place["database"], place["key"], place["value"]).get(place["id"])
        row = {"key": place["key"], "value": json.encode(chat).decode()}
        name = f"{place['id']}-{digest(place['key'], 6)}"
        return rows_part(beside(place["label"], name), [{"table": "ItemTable", "row": row}] if chat else [])


def listed_chat(part: Part, notes: Notes) -> Json:
    """The chat in a `ChatList.part`."""
    chats = [embedded(row.get("value")) for _, row in rows(part, notes)]
    return next(iter(dig_objects(chats)), {})


@lru_cache(maxsize=2)
def _chats_at(layout: ChatList, database: str, key: str, revision: str) -> dict[str, Json]:
    """Cached by the value's `revision`, or the value would be decoded once for each of its chats."""
    return layout.chats(read_database(database, lambda connection: state_text(connection, key)))


def without_comments(text: str) -> str:
    """JSON text without its `//` and `/* */` comments."""
    return _COMMENT.sub(r"\1", text)


def _settings(file: File) -> Any:
    """JSON that may have comments and trailing commas."""
    text = file_text(file)
    if (value := embedded(text)) is not None:
        return value
    text = _TRAILING_COMMA.sub(r"\1", without_comments(text))
    try:
        return loads(text) if text.strip() else None
    except ValueError:
        advice = "Conversations are still archived, but may lack their project or title."
        raise SourceError(Problem(file.path, None, "not valid JSON", advice, "corrupt")) from None


def _workspace_cwd(storage: Path, scan: Scan) -> str | None:
    paths = recall_file(
        scan, "workspace", storage / "workspace.json", lambda v: [uri_path(dig(v, k)) for k in ("folder", "workspace")]
    )
    folder, workspace = paths or (None, None)
    if folder or not workspace:
        return folder
    system = posixpath if workspace.startswith("/") else ntpath
    folder, name = system.split(workspace)
    if name != "workspace.json":
        return str(folder)
    # A multi-root workspace that was never saved lies among the editor's own files: its first root is the project.
    untitled = storage.parents[2] / "Workspaces" / system.basename(folder) / name
    root = recall_file(scan, "root", untitled, lambda v: dig_text(v, "folders", 0, "path") or dig(v, "folders", 0))
    root = uri_path(root.get("uri") if isinstance(root, dict) else root)
    return str(system.normpath(system.join(folder, root))) if root else None
