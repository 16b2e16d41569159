"""The one SQLite file in `.cache/` that keeps derived results, each under the key of all that it was made from.

A row has a kind, an owner and a key. The owner is the id of a conversation, or empty for the archive as a whole.
A file that other code wrote, or that is damaged or can't be written, counts as empty.
"""

import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from exporter.archive.location import CACHE
from exporter.release import code_number

FILE = f"{CACHE}/derived.sqlite"
_PATIENCE = 60  # seconds to wait for another process


def read(root: Path, kind: str, owner: str = "") -> dict[str, bytes]:
    """The values by their keys."""
    with suppress(sqlite3.Error, OSError), closing(_connect(root, "rw")) as store:
        store.execute("BEGIN")
        if _is_ours(store):
            rows = store.execute("SELECT key, sum, value FROM results WHERE kind = ? AND owner = ?", (kind, owner))
            return {key: value for key, checksum, value in rows if checksum == zlib.crc32(value)}
    return {}


def write(root: Path, kind: str, owner: str, new: Mapping[str, bytes], outdated: list[str]) -> None:
    """Adds the `new` values, and removes those with the `outdated` keys."""
    if new or outdated:
        with suppress(sqlite3.Error, OSError), _transaction(root) as store:
            gone = [(kind, owner, key) for key in outdated]
            store.executemany("DELETE FROM results WHERE kind = ? AND owner = ? AND key = ?", gone)
            rows = [(kind, owner, key, zlib.crc32(value), value) for key, value in new.items()]
            store.executemany("REPLACE INTO results VALUES (?, ?, ?, ?, ?)", rows)


def purge(root: Path) -> None:
    """For when text has been hidden or removed: drops every result that belongs to a conversation, or may name one.

    The catalog stays, since it follows the files, and so does what says which files the site has.
    """
    try:
        with _transaction(root) as store:
            store.execute("DELETE FROM results WHERE owner != '' OR kind = 'lookup'")
    except sqlite3.Error:
        _delete(root)


def _delete(root: Path) -> None:
    for suffix in ("", "-journal"):
        (root / f"{FILE}{suffix}").unlink(missing_ok=True)


@contextmanager
def _transaction(root: Path) -> Iterator[sqlite3.Connection]:
    (root / CACHE).mkdir(mode=0o700, exist_ok=True)
    if (root / FILE).is_symlink():  # the archive may be a clone of someone else's
        _delete(root)
    try:
        with closing(_connect(root, "rwc")) as store, store:
            store.execute("PRAGMA synchronous = OFF")
            store.execute("PRAGMA secure_delete = ON")  # a row that goes may hold a title that is now hidden
            store.execute("BEGIN IMMEDIATE")
            if not _is_ours(store):
                store.execute("DROP TABLE IF EXISTS results")
                store.execute("CREATE TABLE results (kind, owner, key, sum, value, PRIMARY KEY (kind, owner, key))")
                store.execute(f"PRAGMA user_version = {code_number()}")
            yield store
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            _delete(root)
        raise


def _connect(root: Path, mode: str) -> sqlite3.Connection:
    """No connection stays open, since workers are forked."""
    return sqlite3.connect(
        f"{(root / FILE).absolute().as_uri()}?mode={mode}", _PATIENCE, isolation_level=None, uri=True
    )


def _is_ours(store: sqlite3.Connection) -> bool:
    (number,) = store.execute("PRAGMA user_version").fetchone()
    return bool(number == code_number())
