import pytest

from exporter.model import Image, Text, Thinking, ToolCall, ToolResult, Usage
from exporter.sources.copilot import SOURCE
from tests.sources.homes import fixture_home
from tests.support import blocks, read_home, run, said, tree, write_lines

CHATS = ".config/Code/User/workspaceStorage/ws-library/chatSessions"


@pytest.fixture
def home(tmp_path):
    return fixture_home("copilot", tmp_path)


@pytest.fixture
def read(home):
    return read_home(SOURCE, home)


def request(name, *response, **fields):
    return {"requestId": name, "message": {"text": f"prompt {name}"}, "response": list(response), **fields}


def replay(tmp_path, first, *patches):
    write_lines(tmp_path / CHATS / "chat.jsonl", [{"kind": 0, "v": {"requests": [first]}}, *patches])
    return read_home(SOURCE, tmp_path)


def test_every_layout_gives_its_sessions_once_each(read):
    assert sorted((c.native_id, c.title, c.cwd) for c in read.conversations) == [
        ("dewey", "", r"d:\catalogue"),
        ("fines", "Late fines", "/home/ada/library"),
        ("isbn", "", None),
        ("loans", "", "/srv/branch"),
        ("shelves", "Shelf count", "/home/ada/library"),
    ]


def test_the_log_beats_the_plain_file_beside_it_and_keeps_its_rewound_branch(read):
    prompts = [(m.blocks[0].text, m.rewound) for m in read["fines"].messages if m.role == "user"]
    assert prompts == [("Cap the fines", False), ("Drop the tests", True), ("Run the tests", False)]


def test_prose_is_joined_around_references_and_loses_the_frame_of_an_edit(read):
    assert said(read["fines"], "assistant") == [
        "Looking at `fines.py` first.",
        "Fines stop at five.",
        "Dropping them.",
        "Running them.",
    ]


def test_calls_come_from_the_rounds_or_else_from_the_parts_and_never_both(read):
    assert [(call.name, call.input) for call in blocks(read["fines"], ToolCall)] == [
        ("read_file", {"filePath": "/home/ada/library/fines.py"}),
        ("insert_edit_into_file", {"code": "CAP = 5"}),
        ("run_in_terminal", {"command": "make test"}),
    ]
    assert blocks(read["fines"], ToolResult) == [
        ToolResult("c1", "RATE = 1\nDAYS = 14"),
        ToolResult("c2", "Edited."),
        ToolResult("p4", "1 failed", True),
    ]


def test_thinking_models_usage_and_times_are_kept(read):
    assert blocks(read["fines"], Thinking) == [Thinking("The cap belongs beside the rate."), Thinking("One command.")]
    counted = [(m.model, m.usage, m.time) for m in read["fines"].messages if m.usage]
    assert counted == [("gpt-5-mini", Usage(700, 30), "2026-01-01T10:00:09Z"), ("gpt-5", Usage(800), None)]
    assert [message.time for message in read["dewey"].messages] == [None, None]


def test_a_response_of_tools_alone_keeps_edits_sub_agents_and_refusals(read):
    calls = blocks(read["loans"], ToolCall)
    assert [call.name for call in calls] == ["edit", "runSubagent", "mcp_loans_list", "run_in_terminal"]
    assert calls[0].input == {"path": "/home/ada/library/fines.py", "content": "CAP = 5"}
    results = [(result.text, result.is_error) for result in blocks(read["loans"], ToolResult)]
    assert results == [("Two are overdue.", False), ("loans 4 and 9", False), ("Denied by the user.", True)]
    assert said(read["loans"], "assistant") == []


def test_only_typed_words_and_answers_are_the_users(read):
    assert said(read["loans"], "user") == ["@workspace chase late loans", "By post"]
    assert [m.kind for m in read["loans"].messages if m.kind] == [
        "question",
        "answer",
        "confirmation",
        "compaction",
        "error",
    ]
    assert "injected" not in repr(read.conversations)


def test_pictures_come_from_side_files_typed_arrays_and_base64(read):
    images = blocks(read["fines"], Image) + blocks(read["loans"], Image)
    assert [(image.name, read.assets[image.path][:4]) for image in images] == [
        (name, b"\x89PNG") for name in ("Receipt", "Card", "")
    ]


def test_a_transcript_serves_where_the_chat_file_is_a_stub(read):
    assert [message.blocks for message in read["shelves"].messages] == [
        [Text("Count the shelves")],
        [Thinking("A listing will do."), Text("Counting."), ToolCall("c1", "list_dir", {"path": "shelves"})],
        [ToolResult("c1", "a b")],
    ]


def test_memories_of_a_workspace_belong_to_its_project(read):
    assert {(m.title, m.cwd) for m in read.memories} == {
        ("style.instructions.md", None),
        ("loans.md", "/home/ada/library"),
    }


def test_a_cut_with_nothing_after_it_rewinds(tmp_path):
    read = replay(tmp_path, request("a", "reply"), {"kind": 2, "k": ["requests"], "i": 0})
    assert [message.rewound for message in read.one.messages] == [True, True]


def test_a_request_that_is_sent_again_is_not_rewound(tmp_path):
    read = replay(tmp_path, request("a", "rep"), {"kind": 2, "k": ["requests"], "i": 0, "v": [request("a", "reply")]})
    assert [(m.blocks[0].text, m.rewound) for m in read.one.messages] == [("prompt a", False), ("reply", False)]


def test_bad_patches_and_unknown_parts_cost_only_themselves(tmp_path):
    read = replay(
        tmp_path,
        request("a", {"kind": "hologram"}, 7),
        {"kind": 1, "k": ["requests", 5, "result"], "v": {}},
        {"kind": 8, "k": ["requests"]},
        {"kind": 2, "k": ["requests", 0, "response"], "v": [{"value": "reply"}]},
    )
    assert said(read.one, "assistant") == ["reply"]
    assert read.notes.unknown_kinds == {"response part hologram": 1, "patch 8": 1}
    assert [problem.line for problem in read.notes.problems] == [2, None]


def test_a_code_block_that_names_its_file_keeps_its_fence(tmp_path):
    read = replay(tmp_path, request("a", "```py\n", {"kind": "codeblockUri", "uri": {"path": "/a.py"}}, "x = 1\n```"))
    assert said(read.one, "assistant") == ["```py\nx = 1\n```"]


def test_calls_beyond_the_parts_are_kept_in_order(tmp_path):
    rounds = [{"toolCalls": [{"id": name, "name": name} for name in "xy"]}]
    part = {"kind": "toolInvocationSerialized", "toolCallId": "p"}
    read = replay(tmp_path, request("a", part, "done", result={"metadata": {"toolCallRounds": rounds}}))
    assert [m.blocks for m in read.one.messages[1:]] == [
        [ToolCall("x", "x", {})],
        [ToolCall("y", "y", {})],
        [Text("done")],
    ]


def test_a_plain_file_that_is_cut_short_keeps_its_whole_requests(home):
    (path,) = home.rglob("loans.json")
    path.write_bytes(path.read_bytes()[:-60])
    read = read_home(SOURCE, home)
    assert said(read["loans"], "user")[0] == "@workspace chase late loans"
    assert [problem.kind for problem in read.notes.problems] == ["corrupt"]


def test_an_emptied_file_neither_empties_the_archive_nor_lets_the_transcript_in(home, tmp_path):
    build = ("build", "--home", home, "--out", tmp_path / "out", "--source", "copilot", "--no-site")
    (home / CHATS / "fines.json").unlink()
    run(*build)
    before = tree(tmp_path / "out/conversations")
    write_lines(home / CHATS / "fines.jsonl", [{"kind": 0, "v": {"sessionId": "fines", "requests": []}}])
    run(*build)
    assert tree(tmp_path / "out/conversations") == before


def test_the_variable_names_the_only_user_folder(home):
    read = read_home(SOURCE, home, {"COPILOT_DATA_DIR": str(home / ".vscode-server/data/User")})
    assert read.one.native_id == "loans"
