import sqlite3
from contextlib import closing

import pytest

from convexport.sources import Home, Notes, Scan
from exporter.sources.common import steps
from tests.test_docs import examples


@pytest.fixture
def magpie():
    module = {}
    exec(examples("adding-a-source.md", "python")[1], module)
    return module["SOURCE"]


def read(source, home):
    notes, found = Notes(), []
    with notes.guard():
        for item in source.discover(source.locations(Home(home)), Scan(Home(home), notes)):
            found += steps.read_item(source, item, notes)
    return found, notes.problems


def test_a_plugin_reads_rows_that_are_only_in_the_log_and_leaves_no_file(magpie, tmp_path):
    folder = tmp_path / ".magpie"
    folder.mkdir()
    with closing(sqlite3.connect(folder / "chats.db")) as agent:
        agent.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE lines (chat, id, who, text);
            INSERT INTO lines VALUES ('c1', 1, 'user', 'Shiny?'), ('c1', 2, 'assistant', 'Very.');
        """)
        while_open = read(magpie, tmp_path)
    assert read(magpie, tmp_path) == while_open
    (conversation,), problems = while_open
    assert [message.blocks[0].text for message in conversation.messages] == ["Shiny?", "Very."]
    assert not problems and [file.name for file in folder.iterdir()] == ["chats.db"]


def test_a_plugins_damaged_database_is_reported_with_advice(magpie, tmp_path):
    (tmp_path / ".magpie").mkdir()
    (tmp_path / ".magpie/chats.db").write_text("not a database")
    found, (problem,) = read(magpie, tmp_path)
    assert (found, problem.kind, problem.advice) == ([], "corrupt", "Restore it from a backup.")
