import json

import pytest

from exporter.model import Thinking, ToolCall, ToolResult, Usage
from exporter.sources.roo_code import SOURCE
from tests.sources.homes import fixture_home
from tests.support import blocks, read_home, said

USER = ".config/Code/User"
TASKS = f"{USER}/globalStorage/rooveterinaryinc.roo-cline/tasks"


@pytest.fixture
def home(tmp_path):
    return fixture_home("roo-code", tmp_path)


@pytest.fixture
def read(home):
    return read_home(SOURCE, home)


def test_tasks_of_the_editor_the_custom_path_and_the_cli_have_their_projects(read):
    assert sorted((c.native_id, c.cwd) for c in read.conversations) == [
        ("child", "/home/ada/hives"),
        ("cli", None),
        ("moved", "/home/ada/meadow"),
        ("native", "/home/ada/hives"),
        ("xml", "d:/hives"),
    ]
    assert [memory.text for memory in read.memories] == ["Use little smoke.\n"]


def test_feedback_in_json_is_the_users_also_where_the_ui_file_lacks_it(read):
    assert said(read["native"], "user") == ["Weigh the hives", "Use {kg}", "Skip the count"]


def test_mentions_summaries_and_made_up_replies_are_events_once_each(read):
    assert [m.kind for m in read["native"].messages if m.kind] == ["context", "compaction", "error"]
    assert said(read["native"], "assistant") == []


def test_native_results_link_sub_tasks_show_spilled_output_and_mark_errors(read):
    subtask, command, failure = blocks(read["native"], ToolResult)
    assert (subtask.child, read["child"].parent) == (read["child"].id, read["native"].id)
    assert command == ToolResult("c2", "Output is in cmd-17.txt\n\nlogged 41 kg\n")
    assert failure.is_error


def test_a_reply_has_its_model_its_reasoning_once_and_its_usage_without_the_cache(read):
    reply = next(message for message in read["native"].messages if message.role == "assistant")
    assert (reply.model, reply.usage, reply.time) == ("kimi-k2", Usage(60, 10, 40), "2026-01-01T10:00:03Z")
    assert blocks(read["native"], Thinking) == [Thinking("A sub-task can do it.")]


def test_the_ui_file_fills_the_middle_that_the_api_file_dropped(read):
    assert said(read["xml"], "user") == ["Plan the harvest", "Go on", "Only the full ones"]
    assert said(read["xml"], "assistant") == ["The API file dropped this reply.", "Then I will", "When?\n\n- July"]


def test_xml_style_results_pair_with_their_calls_under_every_form_of_header(read):
    date, reading, subtask = blocks(read["xml"], ToolCall)
    assert reading.input == {"path": "frames.md"}
    assert blocks(read["xml"], ToolResult) == [
        ToolResult(date.call_id, "1 July"),
        ToolResult(reading.call_id, "9 frames"),
        ToolResult(subtask.call_id, "20 jars"),
        ToolResult(subtask.call_id, "Created."),
    ]


def test_an_empty_api_file_leaves_the_ui_file_to_tell(read):
    assert (said(read["moved"], "user"), said(read["moved"], "assistant")) == (["Name the queen"], ["Beatrix."])


def test_an_api_file_that_started_again_follows_what_the_ui_file_has(home, read):
    path = home / TASKS / "xml/api_conversation_history.json"
    path.write_text(json.dumps(json.loads(path.read_bytes())[-2:]))
    task = read_home(SOURCE, home)["xml"]
    assert said(task, "user") == said(read["xml"], "user")
    assert [call.name for call in blocks(task, ToolCall)] == ["execute_command", "read_file", "new_task"]
    assert said(task, "assistant")[-1] == "When?\n\n- July"


def test_a_custom_path_outside_a_given_home_is_not_read(home, tmp_path):
    outside = (home / "roo-store").rename(tmp_path / "outside")
    (home / USER / "settings.json").write_text(json.dumps({"roo-cline.customStoragePath": str(outside)}))
    assert "moved" not in [conversation.native_id for conversation in read_home(SOURCE, home).conversations]


def test_a_broken_index_or_database_hides_no_task(home):
    (home / TASKS / "_index.json").write_text('{"entries": [')
    (home / USER / "globalStorage/state.vscdb").write_text("no database")
    read = read_home(SOURCE, home)
    assert ([problem.kind for problem in read.notes.problems], len(read.conversations)) == (["corrupt"] * 2, 5)
