"""How Codex's files become items and conversations."""

import json
import os
import sqlite3
from contextlib import closing

import pytest
import zstandard

from exporter.model import ToolResult, Usage, total_usage
from exporter.sources.codex import SOURCE
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.notes import Notes
from tests.sources.test_codex_records import (
    ENVIRONMENT,
    START,
    START_SECONDS,
    THREAD,
    event,
    item,
    line,
    meta,
    path_of,
    read,
    reply,
    rewound,
    tokens,
    turn,
    user,
)
from tests.support import FIXTURES, blocks, read_home, said, write_lines

SECOND, THIRD = THREAD[:-1] + "2", THREAD[:-1] + "3"


def numbered(records):
    return [{**record, "ordinal": number} for number, record in enumerate(records)]


def test_the_example_history_reads_without_a_problem():
    found = read_home(SOURCE, FIXTURES / "codex")
    assert (found.notes.problems, found.notes.unknown_kinds) == ([], {})
    assert {conversation.title: conversation.git_remote for conversation in found.conversations} == {
        "Cart and invoice differ by a cent": None,
        "": None,
        "Storm warning hides the tide table": "https://example.com/dev/tides.git",
    }
    assert sorted(memory.title for memory in found.memories) == ["AGENTS.md", "MEMORY.md"]


@pytest.mark.parametrize("variable", ["CODEX_HOME", "CODEX_SESSIONS_DIR"])
@pytest.mark.parametrize("folder", ["other/.codex", "other/.codex/sessions"])
def test_the_index_and_the_archive_belong_to_the_folder_that_is_read(tmp_path, variable, folder):
    for home, title in ((tmp_path, "Here"), (tmp_path / "other", "There")):
        write_lines(path_of(home), [meta(), user("live")])
        write_lines(path_of(home, SECOND, "archived_sessions"), [meta(SECOND), user("archived")])
        write_lines(home / ".codex/session_index.jsonl", [{"id": THREAD, "thread_name": t} for t in ("Old", title)])
    found = read_home(SOURCE, tmp_path, {variable: str(tmp_path / folder)})
    assert [conversation.title for conversation in found.conversations] == ["There", ""]


def test_the_state_database_gives_a_title_and_is_not_copied(tmp_path):
    write_lines(path_of(tmp_path), [meta(), user("go")])
    (tmp_path / ".codex/auth.json").write_text("{}")
    with closing(sqlite3.connect(tmp_path / ".codex/state_5.sqlite", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE threads (id, name, title)")
        database.execute("INSERT INTO threads VALUES (?, 'Chosen', 'go')", [THREAD])
        found = read_home(SOURCE, tmp_path)
    assert found.one.title == "Chosen"
    assert [file.name for one in found.items for file in one.files] == [path_of(tmp_path).name]


def test_discovery_opens_no_file_when_nothing_changed(monkeypatch):
    scan = Scan(Home(FIXTURES / "codex"), Notes())
    first = list(SOURCE.discover([scan.home.path / ".codex"], scan))
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", lambda path, *_: pytest.fail(f"opened {path}"))
        again = list(SOURCE.discover([scan.home.path / ".codex"], Scan(scan.home, Notes(), scan.remembered)))
    assert again == first


def test_a_token_in_the_remote_is_dropped(tmp_path):
    write_lines(path_of(tmp_path), [meta(git={"repository_url": "https://me:pw@example.com/a.git"}), user("go")])
    assert read_home(SOURCE, tmp_path).one.git_remote == "https://example.com/a.git"


def test_a_rollout_in_which_nothing_was_said_is_no_conversation(tmp_path):
    assert read(tmp_path, user(ENVIRONMENT), item("message", role="developer", content="rules")).conversations == []


def test_the_layout_without_envelopes_has_no_message_times(tmp_path):
    items = [record["payload"] for record in (user(ENVIRONMENT), user("go"), reply("ok"))]
    write_lines(path_of(tmp_path), [{"id": THREAD, "timestamp": START}, {"record_type": "state"}, *items])
    found = read_home(SOURCE, tmp_path).one
    assert (found.cwd, found.started) == ("/work/app", "2026-03-01T10:00:00Z")
    assert [(message.role, message.time) for message in found.messages] == [("user", None), ("assistant", None)]


def test_the_saves_of_one_typescript_conversation_are_one_under_the_first_id(tmp_path):
    saves = {THREAD: "a 1 b 2", SECOND: "a 1", THIRD: "a 9"}
    for id, words in saves.items():
        items = [(user if word.isalpha() else reply)(word)["payload"] for word in words.split()]
        path = path_of(tmp_path, id).with_suffix(".json")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"session": {"id": id}, "items": items}, indent=2))
    found = read_home(SOURCE, tmp_path).conversations
    assert {one.native_id: said(one, "assistant") for one in found} == {SECOND: ["1", "2"], THIRD: ["9"]}


def test_live_archived_and_compressed_twins_are_one_conversation(tmp_path):
    records = [meta(), *turn("a", "1"), *turn("b", "2")]
    live = write_lines(path_of(tmp_path), records)
    live.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(live.read_bytes()))
    write_lines(live, records[:7])
    later = {**user("c"), "timestamp": "2026-03-02T10:00:00Z"}
    write_lines(path_of(tmp_path, folder="archived_sessions"), [*records[:7], later])
    assert said(read_home(SOURCE, tmp_path).one, "user") == ["a", "b", "c"]


def test_a_damaged_first_line_costs_neither_the_id_nor_the_folder(tmp_path):
    path = write_lines(path_of(tmp_path), [meta(SECOND), line("turn_context", cwd="/work/api"), user("go")])
    path.write_bytes(b'{"timestamp": "2026-\n' + path.read_bytes())
    found = read_home(SOURCE, tmp_path)
    assert (found.one.native_id, found.one.cwd) == (THREAD, "/work/api")
    assert [problem.line for problem in found.notes.problems] == [1]


@pytest.mark.parametrize("shift", [0, 3], ids=["by offset", "by ordinal in a rewritten file"])
def test_segments_join_and_what_follows_a_cut_is_rewound(tmp_path, shift):
    def segment(ids, base, kept, abandoned):
        records = numbered([meta(history_base=base), *kept, *abandoned])
        offset = write_lines(path_of(tmp_path, ids), records[: len(kept) + 1]).stat().st_size
        write_lines(path_of(tmp_path, ids), records)
        return {"thread_id": ids[-36:], "end_byte_offset": offset + shift, "end_ordinal_exclusive": len(kept) + 1}

    cut = segment(THREAD, None, turn("a", "1"), turn("b", "2"))
    before = [message.key for message in read_home(SOURCE, tmp_path).one.messages]
    cut = segment(f"{THREAD}_{THIRD}", cut, turn("c", "3"), turn("d", "4"))
    segment(f"{THREAD}_{SECOND}", cut, turn("e", "5"), [])
    found = read_home(SOURCE, tmp_path).one
    assert (found.native_id, said(found, "user"), rewound(found)) == (THREAD, list("abcde"), list("b2d4"))
    assert [message.key for message in found.messages[:4]] == before


def copied():
    return [meta(THREAD), *turn("parent's", "1", START_SECONDS - 60), tokens(10, 10)]


def test_a_fork_keeps_its_own_id_and_does_not_pay_for_the_copy(tmp_path):
    records = [meta(SECOND, forked_from_id=THREAD), *copied(), *turn("own", "2"), tokens(10, 10), tokens(14, 4)]
    write_lines(path_of(tmp_path, SECOND), records)
    found = read(tmp_path, user("parent's"))
    fork = found[SECOND]
    assert (fork.forked_from, fork.parent, said(fork, "user")) == (found[THREAD].id, None, ["parent's", "own"])
    assert total_usage(fork.messages) == Usage(2, 0, 2)


@pytest.mark.parametrize(
    ("fields", "start"),
    [
        ({"source": {"subagent": {"thread_spawn": {"parent_thread_id": THREAD}}}}, {"started_at": START_SECONDS}),
        ({"parent_thread_id": THREAD}, {"turn_id": "019ca8d7-7900-7000-8000-000000000000"}),
        ({"parent_thread_id": THREAD, "subagent_history_start_ordinal": 9}, {}),
    ],
)
def test_a_sub_agent_is_linked_and_leaves_out_its_parents_history(tmp_path, fields, start):
    own = [event("task_started", **start), user("task"), reply("2")]
    write_lines(path_of(tmp_path, SECOND), numbered([meta(SECOND, **fields), *copied(), *own]))
    found = read(
        tmp_path,
        item("function_call", name="spawn_agent", call_id="a"),
        item("function_call_output", call_id="a", output=json.dumps({"agent_id": SECOND})),
    )
    agent = found[SECOND]
    assert (agent.parent, said(agent, "user"), total_usage(agent.messages)) == (found[THREAD].id, ["task"], None)
    assert blocks(found[THREAD], ToolResult)[0].child == agent.id
