import json
import shutil

import pytest

from exporter.model import Attachment, Image, Text, ToolResult, Usage
from exporter.sources.opencode import SOURCE
from tests.sources.homes import execute, fixture_home
from tests.support import blocks, read_home, said

DATA = ".local/share/opencode"
START = 1776000000000


@pytest.fixture
def home(tmp_path):
    return fixture_home("opencode", tmp_path)


def change(home, statement, *parameters):
    execute(home / DATA / "opencode.db", statement, *parameters)


def add_row(home, id, session, kind, seq, time, **data):
    row = (id, session, kind, seq, START + time, START + time, json.dumps(data))
    change(home, "INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", *row)


def raw(item):
    return b"".join(part.read() for part in SOURCE.snapshot(item).parts)


def test_a_session_in_a_tree_and_a_database_is_one_and_in_order_across_the_wrap_of_ids(home):
    read = read_home(SOURCE, home)
    main = read["ses_main"]
    assert (main.title, main.cwd, main.usage) == ("Negative climb", "/home/ada/code/trails", Usage(200, 20, 100))
    assert said(main, "user") == ["Why is the climb negative?", "Take the absolute value"]
    kinds = ["user", "context", "assistant", "tool", "tool", "compaction", "user", "interruption"]
    assert [m.kind or m.role for m in main.messages] == kinds
    assert [m.rewound for m in main.messages] == [False] * 6 + [True] * 2
    assert [image.name for image in blocks(main, Image)] == ["profile.png"]
    shell, task = blocks(main, ToolResult)
    assert shell == ToolResult("c1", "climb: -310\nExit code: 1", is_error=True)
    assert (task.child, read["ses_child"].parent) == (read["ses_child"].id, main.id)
    assert (len(read.conversations), len(read.memories), read.notes.problems) == (4, 1, [])


def test_the_earliest_layout_has_its_folder_in_a_reply(home):
    first = read_home(SOURCE, home)["ses_first"]
    assert (first.cwd, first.usage) == ("/home/ada/code/trails", Usage(100, 10, 50))
    assert [m.blocks for m in first.messages[2:]] == [[ToolResult("c0", "12.4 km")], [Text("A little over 12 km.")]]


def test_the_tables_of_version_2_are_enough(home):
    for table in ("session", "message", "part"):
        change(home, f"DROP TABLE {table}")
    add_row(
        home, "msg_0", "ses_new", "user", 9, -5, text='"Say \\"hi\\""\n\n[Attachment unavailable after migration: a]'
    )
    new = read_home(SOURCE, home)["ses_new"]
    assert (new.title, said(new, "event"), new.usage) == ("", ["!ls", "ridge.gpx"], Usage(100, 14, 50))
    assert blocks(new, ToolResult) == [ToolResult("c3", "No such file", is_error=True)]
    assert new.messages[-1].blocks == [Text('Say "hi"'), Attachment(None, "a")]


def test_the_move_to_version_2_adds_only_what_is_new(home):
    before = read_home(SOURCE, home)["ses_child"].messages
    change(home, "INSERT INTO session_v2 (id) VALUES ('ses_child')")
    add_row(home, "msg_c1", "ses_child", "user", 0, 7000, text="Changed by the move")
    add_row(home, "msg_twin", "ses_child", "synthetic", 1, 7000, text="Split off by the move")
    add_row(home, "msg_c3", "ses_child", "user", 2, 9000, text="And the tests?")
    *same, added = read_home(SOURCE, home)["ses_child"].messages
    assert (same, added.blocks) == (before, [Text("And the tests?")])


def test_a_fork_does_not_count_the_tokens_that_it_copied(home):
    change(home, "UPDATE session_v2 SET fork_session_id = 'ses_main', time_created = time_created + 100")
    read = read_home(SOURCE, home)
    assert (read["ses_new"].forked_from, read["ses_new"].usage) == (read["ses_main"].id, None)


def test_channels_and_a_named_database_are_read_and_share_sessions(home):
    before = read_home(SOURCE, home).conversations
    shutil.copy(home / DATA / "opencode.db", home / DATA / "opencode-next.db")
    assert read_home(SOURCE, home).conversations == before
    (home / DATA / "opencode.db").unlink()
    (home / DATA / "opencode-next.db").rename(home / "own.db")
    assert read_home(SOURCE, home, {"OPENCODE_DB": str(home / "own.db")}).conversations == before


def test_a_raw_copy_has_no_credential_no_diffs_and_no_other_session(home):
    path = home / DATA / "storage/session/p1/ses_main.json"
    path.write_text(json.dumps({"id": "ses_main", "share": {"url": "shared-at", "secret": "controls-it"}}))
    (copy,) = [raw(item) for item in read_home(SOURCE, home).items if item.key == "ses_main"]
    assert b"shared-at" in copy
    assert [
        text for text in (b"stays-in-the-store", b"very long file", b"lake loop", b"controls-it") if text in copy
    ] == []


def test_only_the_session_whose_part_changed_gets_a_new_revision(home):
    before = {item.key: item.revision for item in read_home(SOURCE, home).items}
    change(home, "UPDATE part SET time_updated = time_updated + 1 WHERE id = 'prt_02'")
    assert [item.key for item in read_home(SOURCE, home).items if item.revision != before[item.key]] == ["ses_main"]


def test_damaged_files_rows_and_databases_cost_only_themselves(home):
    (home / DATA / "storage/session/p1/ses_main.json").write_bytes(b"\0" * 40)
    (home / DATA / "storage/part/msg_ff1/prt_01.json").write_bytes(b"")
    (home / DATA / "opencode-local.db").write_text("not a database")
    execute(home / DATA / "opencode-next.db", "CREATE TABLE other (x)")
    change(home, "UPDATE part SET data = '{' WHERE id = 'prt_02'")
    change(home, """UPDATE part SET data = '{"type":"novel"}' WHERE id = 'prt_03'""")
    read = read_home(SOURCE, home)
    assert said(read["ses_main"], "user") == ["Why is the climb negative?", "Take the absolute value"]
    assert sorted(p.kind for p in read.notes.problems) == ["bad input", *["corrupt"] * 3, "unknown version"]
    assert read.notes.unknown_kinds == {"part novel": 1}
