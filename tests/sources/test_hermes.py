import json

import pytest

from exporter.model import Attachment, Text, Thinking, ToolCall, ToolResult, Usage
from exporter.sources.hermes import SOURCE
from tests.sources.homes import execute, fixture_home
from tests.support import blocks, read_home, said

START = 1780000000
SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] So far.\n--- END OF CONTEXT SUMMARY — go on ---"


@pytest.fixture
def home(tmp_path):
    return fixture_home("hermes", tmp_path)


def change(home, statement, *parameters):
    execute(home / ".hermes/state.db", statement, *parameters)


def add(home, id, *contents, start=100, **columns):
    """A session whose rows alternate between the person and the model, ten seconds apart."""
    columns = {"id": id, "started_at": START + start} | columns
    change(
        home, f"REPLACE INTO sessions ({', '.join(columns)}) VALUES ({','.join('?' * len(columns))})", *columns.values()
    )
    for number, content in enumerate(contents):
        row = (id, ("user", "assistant")[number % 2], content, START + start + number * 10)
        change(home, "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, ?, ?, ?)", *row)


def texts(conversation):
    return [block.text for block in blocks(conversation, Text)]


def test_a_compacted_session_has_each_message_once(home):
    read = read_home(SOURCE, home)
    main = read["main"]
    assert (main.title, main.cwd, main.usage) == ("Dry tomatoes", "/home/ada/greenhouse", Usage(800, 60))
    assert said(main, "user") == ["Why are the tomatoes dry?", "Order a new one", "Use the spare"]
    assert said(main, "assistant") == ["Pump A has stalled.", "Pump B is running."]
    assert [m.blocks for m in main.messages if m.rewound] == [[Text("Order a new one")]]
    assert [m.blocks for m in main.messages if m.kind == "compaction"] == [[Text("Pump A was checked.")]]
    assert blocks(main, ToolResult) == [ToolResult("c1", "pump A: stalled\npump B: idle\nexit_code: 3", True)]
    assert blocks(main, Thinking) == [Thinking("Ask the pump.")]
    assert (read["agent"].parent, len(read.memories), read.notes.problems) == (main.id, 2, [])


def test_a_snapshot_adds_what_the_transcript_lacks_and_local_times_stay_local(home):
    older = read_home(SOURCE, home)["older"]
    assert texts(older) == ["Will it freeze tonight?", "Yes, close the vents."]
    assert (older.models, older.messages[0].time) == (["hermes-3"], "2026-03-02T06:30:01")
    assert blocks(older, ToolResult) == [ToolResult(blocks(older, ToolCall)[0].call_id, "-2 °C")]


def test_copies_with_new_times_go_and_a_repeated_answer_stays(home):
    add(home, "s", "Start", "Sure?", "yes", "Really?", "yes", "Good", "Start", SUMMARY, "yes", "Good", "yes")
    assert texts(read_home(SOURCE, home)["s"]) == ["Start", "Sure?", "yes", "Really?", "yes", "Good", "So far.", "yes"]


def test_rows_written_again_change_neither_messages_nor_keys(home):
    before = read_home(SOURCE, home)
    columns = "session_id, role, content, tool_call_id, tool_calls, timestamp, reasoning, active, compacted"
    change(home, f"INSERT INTO messages ({columns}) SELECT {columns} FROM messages")
    assert read_home(SOURCE, home).conversations == before.conversations
    change(home, "DELETE FROM messages WHERE id <= 11")
    assert read_home(SOURCE, home).conversations == before.conversations


def test_a_rewind_changes_the_revision_of_its_session_alone(home):
    before = {item.key: item.revision for item in read_home(SOURCE, home).items}
    change(home, "UPDATE messages SET active = 0 WHERE id = 9")
    assert [item.key for item in read_home(SOURCE, home).items if item.revision != before[item.key]] == ["main"]


def test_a_parent_means_a_continuation_a_branch_or_a_sub_agent(home):
    add(home, "a", "One", "Two", "Three", "Four", end_reason="compression", ended_at=START + 200, input_tokens=1)
    add(home, "b", "One", SUMMARY, "Three", "Four", "Five", start=200, parent_session_id="a", input_tokens=2)
    add(home, "early", "Task", start=150, parent_session_id="a")
    add(home, "late", "Task", start=300, parent_session_id="b", source="subagent")
    add(home, "branch", "One", start=300, parent_session_id="a", model_config='{"_branched_from": "a"}')
    read = read_home(SOURCE, home)
    assert (texts(read["a"]), read["a"].usage) == (["One", "Two", "Three", "Four", "So far.", "Five"], Usage(3))
    assert [read["early"].parent, read["late"].parent, read["branch"].forked_from] == [read["a"].id] * 3
    assert read["branch"].parent is None
    assert "b" not in [item.key for item in read.items]


@pytest.mark.parametrize(
    ("content", "typed"),
    [
        ("[System: Continue now.]", []),
        ("[IMPORTANT: Background process 4 ended]", []),
        ("[Your active task list was preserved across context compression]\n- a", []),
        ('[Replying to: "a [b]\nc"]\n\n[Ada] Yes', ["Yes"]),
        ("[IMPORTANT: You are running as a scheduled cron job. Say [SILENT] if idle.]\n\nWater", ["Water"]),
        ("[System note: New day.] Water a[0]\nnow", ["Water a[0]\nnow"]),
        ('[IMPORTANT: The user has invoked the "x" skill]\nBody alongside the skill invocation: Do it', ["Do it"]),
        (f"[PRIOR CONTEXT — old]\nKept\n[END OF PRIOR CONTEXT — below]\n{SUMMARY}", ["Kept"]),
    ],
)
def test_only_the_persons_words_are_a_prompt(home, content, typed):
    add(home, "s", content, "Done", chat_type="group")
    found = read_home(SOURCE, home)["s"]
    assert (said(found, "user"), found.messages[0].role) == (typed, "event")


def test_words_typed_during_a_tool_are_a_prompt(home):
    steered = "ok\n\n[OUT-OF-BAND USER MESSAGE — mid-turn]\nStop\n[/OUT-OF-BAND USER MESSAGE]"
    change(home, "UPDATE messages SET content = ? WHERE id = 3", steered)
    result, typed = read_home(SOURCE, home)["main"].messages[2:4]
    assert (result.blocks, typed.role, typed.blocks) == ([ToolResult("c1", "ok")], "user", [Text("Stop")])


def test_content_behind_a_nul_is_read(home):
    parts = [{"type": "text", "text": "Look"}, {"type": "image_url", "image_url": {"url": "https://example.com/a"}}]
    add(home, "s", "\0json:" + json.dumps(parts))
    assert read_home(SOURCE, home)["s"].messages[0].blocks == [Text("Look"), Attachment(None, "https://example.com/a")]


def test_the_windows_folder_and_a_variable_that_names_a_profile_are_read(home):
    (home / "AppData/Local").mkdir(parents=True)
    moved = (home / ".hermes").rename(home / "AppData/Local/hermes")
    assert len(read_home(SOURCE, home).conversations) == 3
    assert len(read_home(SOURCE, home / "none", {"HERMES_HOME": str(moved / "profiles/garden")}).conversations) == 3


def test_a_broken_database_does_not_hide_the_files(home):
    (home / ".hermes/state.db").write_text("not a database")
    (home / ".hermes/profiles/garden/sessions/request_dump_1.json").write_text("{}")
    read = read_home(SOURCE, home)
    assert [item.key for item in read.items if not item.memory] == ["older"]
    assert [problem.kind for problem in read.notes.problems] == ["corrupt"]
