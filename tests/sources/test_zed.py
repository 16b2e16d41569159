import json

import zstandard

from exporter.activity.recognition import actions
from exporter.model import Image, Usage, conversation_id
from exporter.sources.zed import SOURCE
from tests.sources.homes import events, execute, fixture_home, read_fixture
from tests.support import blocks, read_home, said

DATABASE = ".local/share/zed/threads/threads.db"


def test_a_mention_stays_in_its_sentence_and_an_edit_takes_its_diff_from_the_result(tmp_path):
    sign = read_fixture("zed", tmp_path)["sign"]
    assert (said(sign, "user"), len(blocks(sign, Image))) == (["Fix the hours in @sign.md please"], 1)
    assert [kind for kind, _ in events(sign)] == ["context", "notification", "compaction"]
    assert actions(sign.messages)[0].changes[0].new == "@@ -1 +1 @@\n-Open 7 to 2\n+Open 6 to 2\n"
    assert (sign.cwd, sign.usage, sign.updated) == ("/home/ana/bakery", Usage(12, 5), "2026-07-01T09:00:09Z")


def test_upgrading_and_compressing_a_thread_keeps_its_keys(tmp_path):
    before = read_fixture("zed", tmp_path)["apron"]
    assert (before.cwd, before.git_branch, before.parent) == (
        "/home/ana/bakery",
        "main",
        conversation_id("zed", "sign"),
    )
    messages = [{"User": {"content": [{"Text": "Which apron?"}]}}, {"Agent": {"content": [{"Text": "The blue one."}]}}]
    data = zstandard.compress(json.dumps({"version": "0.3.0", "messages": messages}).encode())
    execute(tmp_path / "home" / DATABASE, "UPDATE threads SET data_type = 'zstd', data = ? WHERE id = 'apron'", data)
    assert read_home(SOURCE, tmp_path / "home")["apron"].messages == [m for m in before.messages if m.role != "event"]


def test_a_damaged_thread_and_an_lmdb_store_are_reported_and_the_rest_is_read(tmp_path):
    home = fixture_home("zed", tmp_path)
    execute(home / DATABASE, "UPDATE threads SET data = '{' WHERE id = 'apron'")
    (home / DATABASE).with_name("threads-db.1.mdb").mkdir()
    found = read_home(SOURCE, home)
    assert (found.one.title, [problem.kind for problem in found.notes.problems]) == (
        "Sign",
        ["unknown version", "corrupt"],
    )
