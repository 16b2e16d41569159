import json
import sqlite3
from contextlib import closing

import pytest

from exporter.model import Image, Thinking, ToolCall, ToolResult, Usage
from exporter.sources.cursor import SOURCE, state
from tests.sources.homes import execute, fixture_home
from tests.support import blocks, read_home, said, tree, write_lines

STATE = ".config/Cursor/User/globalStorage/state.vscdb"


@pytest.fixture
def home(tmp_path):
    return fixture_home("cursor", tmp_path)


@pytest.fixture
def read(home):
    return read_home(SOURCE, home)


def put(home, key, value):
    execute(
        home / STATE,
        "INSERT INTO cursorDiskKV VALUES (?, ?)",
        key,
        json.dumps(value) if isinstance(value, dict) else value,
    )


def revisions(home):
    return {item.key: item.revision for item in read_home(SOURCE, home).items}


def test_every_store_gives_its_conversations_once_each_with_its_project(read):
    garden, shed, pond = "/home/ada/garden", r"c:\Users\ada\tool shed", "/home/ada/pond.v2"
    assert sorted((c.native_id, c.cwd) for c in read.conversations) == [
        *[("compost", garden), ("filter", pond), ("loose", None), ("placed", "/srv/orchard"), ("pump", pond)],
        *[("seeds", shed), ("sensors", garden), ("soil", garden), ("tabled", shed), ("task-call-3", garden)],
        *[("watering", garden), ("weeds", garden)],
    ]


def test_the_header_list_is_the_order_and_beats_the_transcript(read):
    keys = [m.key for m in read["watering"].messages if m.role in ("user", "assistant") and not m.rewound]
    assert keys == ["ask-1", "think", "grep", "run", "answer", "ask-2", "sub", "edit"]


def test_a_composer_gives_title_branch_model_and_the_usage_of_an_empty_last_bubble(read):
    watering = read["watering"]
    answer = next(message for message in watering.messages if message.key == "answer")
    assert (watering.title, watering.git_branch, read["tabled"].title) == ("Watering schedule", "ferns", "Beds")
    assert (answer.model, answer.usage, answer.time) == ("gpt-5", Usage(900, 40), "2026-01-01T10:00:04Z")


def test_calls_have_the_models_arguments_and_readable_results(read):
    assert [call.input for call in blocks(read["watering"], ToolCall)][:2] == [
        {"query": "timer"},
        {"command": "make water"},
    ]
    search, command, _, edit = blocks(read["watering"], ToolResult)
    assert (search.call_id, search.text) == ("call-1\nfc-1", "timer.py:3\nday = 0")
    assert (command.text, command.is_error) == ("Rejected by the user.", True)
    assert edit.text == "@@ -1 +1 @@\n-DAYS = 7\n+DAYS = 3"


def test_keys_account_ids_and_drafts_reach_no_conversation(read):
    for private in ("summary-key", "blob-key", "account-4711", "unsent draft", "Shell: fish", "operate in an editor"):
        assert private not in repr(read.conversations)


def test_what_cursor_wrote_is_an_event(read):
    events = [(m.kind, m.blocks[0].text) for m in read["watering"].messages if m.role == "event"]
    assert events == [
        ("context", "Selected in /home/ada/garden/timer.py:\n\n```\nday = 0\n```"),
        ("compaction", "The fern's timer was changed."),
        ("error", "The model is overloaded."),
        ("notification", "The background task finished."),
    ]


def test_rows_left_by_a_rewind_follow_the_thread_unless_they_are_copies(read):
    messages = read["watering"].messages
    assert [m.blocks[0].text for m in messages if m.rewound] == ["Water it daily", "That would drown it."]
    assert all(message.rewound for message in messages[-2:])


def test_pictures_are_found_under_the_folder_being_read(read):
    for name in ("watering", "pump"):
        (image,) = blocks(read[name], Image)
        assert read.assets[image.path].startswith(b"\x89PNG")


def test_sub_agents_have_their_parents(read):
    assert read["sensors"].parent == read["task-call-3"].parent == read["watering"].id
    assert read["task-call-3"].parent_call == "call-3"
    assert read["filter"].parent == read["pump"].id
    assert blocks(read["watering"], ToolResult)[2].child == read["sensors"].id


def test_the_older_layouts_and_rich_text_are_read(read):
    assert blocks(read["seeds"], ToolResult) == [ToolResult("call-5", "kale")]
    assert said(read["seeds"], "assistant") == ["```python\nseeds.sort()\n```"]
    assert [m.time for m in read["seeds"].messages[:2]] == [None, "2026-01-01T10:00:00Z"]
    assert (read["compost"].title, said(read["compost"], "assistant")) == ("Compost", ["Yes, crushed."])
    assert said(read["loose"], "user") == ["What is mulch?"]
    assert "Water it every third day" in said(read["watering"], "user")


def test_a_transcript_gives_the_query_its_time_and_long_outputs(read):
    pump = read["pump"]
    assert said(pump, "user") == ["Why does </user_query> end up in the pump log?"]
    assert [m.time for m in pump.messages if m.time] == ["2025-12-31T19:00:00Z"]
    assert (said(pump, "assistant"), said(pump, "event")) == (["Reading it."], ["Connection lost"])
    assert blocks(pump, ToolResult) == [ToolResult(blocks(pump, ToolCall)[1].call_id, "A long manual.\n")]


def test_a_plain_text_transcript_gives_thinking_calls_and_results(read):
    weeds = read["weeds"]
    (call,) = blocks(weeds, ToolCall)
    assert (call.name, call.input) == ("Shell", {"command": "wc -l weeds.txt"})
    assert blocks(weeds, ToolResult) == [ToolResult(call.call_id, "31 weeds.txt")]
    assert blocks(weeds, Thinking) == [Thinking("A line count will do.")]
    assert said(weeds, "assistant") == ["Counting.", "There are 31."]


def test_a_cli_chat_keeps_repeated_messages_and_those_that_a_summary_replaced(read):
    soil = read["soil"]
    assert [m.kind or m.role for m in soil.messages] == ["user", "assistant", "tool", "user", "compaction", "assistant"]
    assert (soil.title, soil.messages[1].model, said(soil, "user")) == ("Soil temperature", "composer-2", ["again"] * 2)


def test_user_rules_in_the_database_are_a_memory(read):
    assert [memory.text for memory in read.memories] == ["Answer in short sentences."]


def test_a_raw_copy_holds_only_that_conversations_rows(read):
    (part,) = SOURCE.snapshot(next(item for item in read.items if item.key == "sensors")).parts
    keys = [json.loads(line)["row"]["key"] for line in part.read().splitlines()]
    assert keys == ["composerData:sensors", "bubbleId:sensors:answer", "bubbleId:sensors:ask-1"]


def test_an_edit_in_place_changes_the_revision_of_that_conversation_alone(home):
    before = revisions(home)
    execute(home / STATE, "UPDATE cursorDiskKV SET value = replace(value, 'two', 'six') WHERE key LIKE '%sensors:%'")
    assert [key for key, revision in revisions(home).items() if revision != before[key]] == ["sensors"]


def test_in_a_huge_store_a_replaced_row_still_shows(home, monkeypatch):
    monkeypatch.setattr(state, "CHECKSUM_LIMIT", 0)
    before = revisions(home)
    put(home, "bubbleId:sensors:answer", {"type": 2, "text": "There are six."})
    assert [key for key, revision in revisions(home).items() if revision != before[key]] == ["sensors"]


def test_rows_still_in_the_write_ahead_log_are_read(home):
    with closing(sqlite3.connect(home / STATE, isolation_level=None)) as cursor:
        cursor.execute("PRAGMA journal_mode = WAL")
        cursor.execute("UPDATE cursorDiskKV SET value = replace(value, 'two', 'six') WHERE key LIKE '%sensors:%'")
        names = set(tree(home))
        assert said(read_home(SOURCE, home)["sensors"], "assistant") == ["There are six."]
        assert set(tree(home)) == names


@pytest.mark.parametrize("value", [None, "", "{", b"\xff\x00", {"type": 2, "text": 7}])
def test_a_bad_bubble_is_reported_and_costs_only_itself(home, value):
    put(home, "bubbleId:watering:think", value)
    read = read_home(SOURCE, home)
    assert blocks(read["watering"], Thinking) == []
    assert "The timer counts from zero." in said(read["watering"], "assistant")
    assert {problem.file for problem in read.notes.problems} == {f"{STATE}.watering.jsonl"}


def test_a_bubble_of_an_unknown_type_is_counted(home):
    put(home, "bubbleId:sensors:answer", {"type": 9})
    assert read_home(SOURCE, home).notes.unknown_kinds == {"bubble 9": 1}


def test_the_bubbles_of_a_damaged_composer_stand_in_the_order_of_their_times(home):
    put(home, "composerData:sensors", '{"cut')
    read = read_home(SOURCE, home)
    assert [message.key for message in read["sensors"].messages] == ["ask-1", "answer"]
    assert {problem.kind for problem in read.notes.problems} == {"corrupt"}


def test_a_composer_in_a_later_layout_is_an_unknown_version(home):
    put(home, "composerData:later", {"_v": 40, "turns": ["…"]})
    assert [problem.kind for problem in read_home(SOURCE, home).notes.problems] == ["unknown version"]


def test_a_corrupt_database_hides_no_other_store(home):
    (home / STATE).write_bytes(b"no database")
    read = read_home(SOURCE, home)
    assert [problem.kind for problem in read.notes.problems] == ["corrupt"]
    assert {c.native_id for c in read.conversations} == {"compost", "soil", "watering", "pump", "filter", "weeds"}


def test_transcripts_wait_while_the_database_with_their_richer_copies_is_locked(home, monkeypatch):
    monkeypatch.setattr("exporter.sources.common.sqlite._BUSY_SECONDS", 0)
    with closing(sqlite3.connect(home / STATE, isolation_level=None)) as cursor:
        cursor.execute("BEGIN EXCLUSIVE")
        read = read_home(SOURCE, home)
    assert [problem.kind for problem in read.notes.problems] == ["locked"]
    assert {c.native_id for c in read.conversations} == {"compost", "soil"}


def test_a_message_with_only_injected_tags_is_not_the_users(tmp_path):
    texts = ["<system_notification>A job ended.</system_notification>", "bare words"]
    lines = [{"role": "user", "message": {"content": text}} for text in texts]
    write_lines(tmp_path / ".cursor/projects/empty-window/agent-transcripts/a.jsonl", lines)
    assert [message.role for message in read_home(SOURCE, tmp_path).one.messages] == ["event", "user"]


def test_variables_move_the_editors_folder_and_the_clis(home, tmp_path):
    variables = {"CURSOR_DATA_DIR": str(home / ".config/Cursor/User"), "CURSOR_CONFIG_DIR": str(home / ".cursor")}
    read = read_home(SOURCE, tmp_path / "other", variables)
    assert len(read.conversations) == 12
    assert len(blocks(read["watering"], Image)) == 1
