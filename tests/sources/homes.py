"""Fixture homes, whose databases are kept as readable SQL."""

import shutil
import sqlite3
from contextlib import closing

from exporter.sources import registry
from tests.support import FIXTURES, read_home


def fixture_home(key, tmp_path):
    """A copy of `fixtures/<key>` at `tmp_path/home`, with every `x.db.sql` turned into the database `x.db`."""
    home = tmp_path / "home"
    shutil.copytree(FIXTURES / key, home, dirs_exist_ok=True)
    for script in sorted(home.rglob("*.sql")):
        with closing(sqlite3.connect(script.with_suffix(""))) as connection:
            connection.executescript("PRAGMA synchronous = OFF;" + script.read_text("utf-8"))
        script.unlink()
    return home


def execute(database, statement, *parameters):
    """Change a database as its agent would."""
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def read_fixture(key, tmp_path):
    """All that a source finds in its fixture, which must hold nothing that it can't read."""
    found = read_home(registry.all_sources()[key], fixture_home(key, tmp_path))
    assert (found.notes.problems, found.notes.unknown_kinds) == ([], {})
    return found


def events(conversation):
    return [(message.kind, message.blocks[0].text) for message in conversation.messages if message.role == "event"]


def rewound(conversation):
    return [message.blocks[0].text for message in conversation.messages if message.rewound]
