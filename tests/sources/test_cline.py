import json
import shutil

import pytest

from exporter.model import Image, Text, Thinking, ToolCall, ToolResult, Usage
from exporter.sources.cline import SOURCE
from exporter.sources.common.notes import Notes
from exporter.sources.common.tasks.replies import read_reply
from tests.sources.homes import fixture_home
from tests.support import blocks, read_home, run, said, tree, write_lines

TASKS = ".config/Windsurf/User/globalStorage/saoudrizwan.claude-dev/tasks"
API, UI = f"{TASKS}/1001/api_conversation_history.json", f"{TASKS}/1001/ui_messages.json"
PROMPTS = ["Fix @/tides.py", "Leave the help alone", "Oban", "Just finish"]
REPLIES = ["I will use <read_file> on the notes.", "Which port?\n\n- Leith\n- Oban", "Tides take 12.4 hours."]


@pytest.fixture
def home(tmp_path):
    return fixture_home("cline", tmp_path)


@pytest.fixture
def read(home):
    return read_home(SOURCE, home)


def spoken_keys(conversation):
    return [message.key for message in conversation.messages if message.role in ("user", "assistant")]


def edit(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_bytes()))))


def test_folders_not_the_index_say_which_tasks_there_are(read):
    assert [(c.native_id, c.cwd) for c in read.conversations][:3] == [
        ("1001", "/home/ada/harbour (new)"),
        ("1002", "/home/ada/harbour"),
        ("2001_ferry", "/home/ada/harbour"),
    ]
    assert [memory.text for memory in read.memories] == ["Depths are in metres.\n"]


def test_only_typed_words_are_the_users_and_speech_tools_are_text(read):
    assert (said(read["1001"], "user"), said(read["1001"], "assistant")) == (PROMPTS, REPLIES)
    assert len(blocks(read["1001"], Image)) == 1
    assert [m.kind for m in read["1001"].messages if m.kind] == [
        "context",
        "refusal",
        "interruption",
        "resumption",
        "error",
    ]
    assert read["1001"].messages[-1].role == "assistant"


def test_xml_style_calls_pair_with_their_results(read):
    reading, writing, cut_off = blocks(read["1001"], ToolCall)
    assert writing.input["content"] == "<read_file>\n<path>x</path>\n</read_file>\n<content>1 < 2</content>"
    assert (cut_off.name, cut_off.input) == ("execute_command", {"command": "make tid"})
    assert blocks(read["1001"], ToolResult) == [
        ToolResult(reading.call_id, "Forms look like <feedback>this</feedback>."),
        ToolResult(writing.call_id, "The user denied this operation.", True),
        ToolResult(cut_off.call_id, "no such target"),  # only the UI file has it
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "<write_to_file><path>a</path><content>1</content></write_to_file>"
            "<write_to_file><content>2</content><path>b</path></write_to_file>",
            [{"path": "a", "content": "1"}, {"content": "2", "path": "b"}],
        ),
        (
            "<write_to_file><content>x</content></write_to_file> y</content></write_to_file>",
            [{"content": "x</content></write_to_file> y"}],
        ),
        ("<thinking>Try <read_file><path>a</path></read_file></thinking>", []),
        ("<thinking>never closed<read_file><path>a</path></read_file>", [{"path": "a"}]),
        ("<load_mcp_documentation>\n</load_mcp_documentation>", [{}]),
    ],
)
def test_tags_count_only_where_the_agent_would_take_them(text, expected):
    reply = read_reply({"content": text}, "key", Notes())
    assert [block.input for block in reply.blocks if isinstance(block, ToolCall)] == expected


def test_the_ui_file_adds_times_usage_and_reasoning(read):
    replies = [message for message in read["1001"].messages if message.role == "assistant"]
    assert [reply.time[-3:-1] for reply in replies] == ["02", "05", "09", "12", "18"]
    assert [reply.model for reply in replies] == ["claude-sonnet-4"] * 4 + ["gpt-5"]
    assert (replies[0].usage, read["1001"].usage) == (Usage(100, 10, 40), Usage(500, 50, 200))
    assert blocks(read["1001"], Thinking) == [Thinking("A tide takes longer."), Thinking("The help is out of date.")]


@pytest.mark.parametrize("file", [API, UI])
@pytest.mark.parametrize("kept", [0, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95])
def test_whichever_file_is_cut_the_other_tells_the_rest_under_the_same_keys(home, read, file, kept):
    data = (home / file).read_bytes()
    (home / file).write_bytes(data[: int(len(data) * kept)])
    torn = read_home(SOURCE, home)
    assert (said(torn["1001"], "user"), said(torn["1001"], "assistant")) == (PROMPTS, REPLIES)
    assert [call.name for call in blocks(torn["1001"], ToolCall)] == ["read_file", "write_to_file", "execute_command"]
    assert spoken_keys(torn["1001"]) == spoken_keys(read["1001"])
    assert [problem.kind for problem in torn.notes.problems] == ["corrupt"] * bool(kept)


def test_stray_bytes_after_the_end_lose_nothing(home, read):
    (home / API).write_bytes((home / API).read_bytes() + b'"}]}]')
    assert read_home(SOURCE, home)["1001"] == read["1001"]


def test_the_oldest_tasks_align_by_order_across_a_dropped_middle(home):
    def oldest(rows):
        rows[11]["text"] = json.dumps({"request": "<answer>\nOban\n</answer>"})
        rows[16]["text"] = json.dumps({"request": "\n".join(block["text"] for block in api[8]["content"])})
        return [{field: row[field] for field in row if field != "conversationHistoryIndex"} for row in rows]

    api = json.loads((home / API).read_bytes())
    edit(home / UI, oldest)
    edit(home / API, lambda messages: messages[:2] + messages[8:])
    task = read_home(SOURCE, home)["1001"]
    assert (said(task, "user"), said(task, "assistant")) == (PROMPTS, REPLIES)


def test_a_reply_that_is_still_streaming_waits_for_the_api_file(home):
    edit(home / API, lambda messages: messages[:-1])
    edit(home / UI, lambda rows: [*rows[:-2], rows[-2] | {"partial": True}])
    assert said(read_home(SOURCE, home)["1001"], "assistant") == REPLIES[:-1]


def test_bad_records_cost_only_themselves(home):
    odd = [7, {"role": "narrator"}, {"role": "user", "content": [{"type": "hologram"}, {"type": "text", "text": 7}]}]
    edit(home / API, lambda messages: messages + odd)
    read = read_home(SOURCE, home)
    assert said(read["1001"], "assistant") == REPLIES
    assert read.notes.unknown_kinds == {"role narrator": 1, "block hologram": 1}
    assert [problem.file for problem in read.notes.problems] == [API, API]


def test_a_multi_root_task_takes_its_primary_root(home):
    roots = (
        "# Workspace Roots\\n- web: /srv/web (git)\\n- api: /srv/api (git)\\n# Current Working Directory (Primary: api)"
    )
    (home / API).write_text(
        (home / API).read_text().replace("# Current Working Directory (/home/ada/harbour (new))", roots)
    )
    assert read_home(SOURCE, home)["1001"].cwd == "/srv/api"


def test_a_file_that_turns_empty_changes_nothing_in_the_archive(home, tmp_path):
    build = ("build", "--home", home, "--out", tmp_path / "out", "--source", "cline", "--no-site")
    run(*build)
    before = tree(tmp_path / "out/conversations")
    (home / API).write_text("[]")
    run(*build)
    assert tree(tmp_path / "out/conversations") == before


def test_a_task_in_two_editors_is_one_conversation(home, read):
    shutil.copytree(home / ".config/Windsurf", home / ".config/Code")
    edit(home / API, lambda messages: messages[:2])
    edit(home / UI, lambda rows: rows[:3])
    assert read_home(SOURCE, home)["1001"] == read["1001"]


@pytest.mark.parametrize("task_is_gone", [False, True])
def test_a_task_resumed_as_a_session_is_one_conversation(home, read, task_is_gone):
    if task_is_gone:
        shutil.rmtree(home / TASKS / "1002")
    resumed = read_home(SOURCE, home)["1002"]
    assert [m.blocks[0].text for m in resumed.messages] == [
        "List the buoys",
        "There are four.",
        "And the lights?",
        "Two are lit.",
    ]
    assert spoken_keys(resumed) == spoken_keys(read["1002"])
    assert resumed.usage == (None if task_is_gone else Usage(150, 15, 40))


def test_a_session_unwraps_prompts_and_tells_them_from_what_was_injected(read):
    ferry = read["2001_ferry"]
    assert said(ferry, "user") == ["Check the ferry times"]
    assert "/review the late one" in said(ferry, "event")
    assert [m.kind for m in ferry.messages if m.kind] == ["context", "compaction", "notification", "command"]
    assert (ferry.title, ferry.forked_from, len(blocks(ferry, Image))) == ("Ferry times", read["1002"].id, 1)


def test_a_session_has_readable_results_and_counts_the_cache_once(read):
    reply, result = read["2001_ferry"].messages[2:4]
    assert (reply.model, reply.usage) == ("claude-opus-4", Usage(100, 20, 400))
    assert (result.key, result.blocks) == ("c1.result", [ToolResult("c1", "./early\n09:15\n\n./late\nnot found", True)])


def test_a_teammates_later_run_does_not_repeat_the_earlier(read):
    first, second = (read[f"2001_ferry__teamtask__lookout__{run}"] for run in (1, 2))
    assert first.parent == second.parent == read["2001_ferry"].id
    assert (len(first.messages), [m.blocks for m in second.messages]) == (2, [[Text("And now?")]])


@pytest.mark.parametrize(
    ("variable", "folder"),
    [("CLINE_DIR", ".cline"), ("CLINE_DATA_DIR", ".cline/data"), ("CLINE_SESSION_DATA_DIR", ".cline/data/sessions")],
)
def test_variables_move_the_sessions(home, tmp_path, variable, folder):
    assert read_home(SOURCE, tmp_path / "other", {variable: str(home / folder)})["2001_ferry"].title == "Ferry times"


def test_a_fork_does_not_count_the_tokens_of_what_it_copied(tmp_path):
    def reply(id, ts):
        return {"id": id, "role": "assistant", "content": "Done.", "ts": ts, "metrics": {"outputTokens": 5}}

    folder = tmp_path / ".cline/data/sessions/f1"
    fork = {"forkedFromSessionId": "s0", "forkedAt": "2026-01-02T00:00:00Z"}
    write_lines(folder / "f1.json", [{"metadata": {"fork": fork}}])
    write_lines(folder / "f1.messages.json", [{"messages": [reply("a", 1767261600000), reply("b", 1767400000000)]}])
    assert [message.usage for message in read_home(SOURCE, tmp_path).one.messages] == [None, Usage(output=5)]
