import hashlib
import json

import pytest

from exporter.model import Image, Thinking, ToolCall, ToolResult, Usage
from exporter.sources.gemini_cli import SOURCE
from tests.sources.homes import fixture_home
from tests.support import blocks, read_home, said, write_lines


def message(id, kind, content, second=1, **more):
    return {"id": id, "timestamp": f"2026-01-05T10:00:{second:02}Z", "type": kind, "content": content, **more}


def header(second=0, cwd="/srv/app", **more):
    digest = hashlib.sha256(str(cwd).encode()).hexdigest()
    return {"sessionId": "s1", "projectHash": digest, "startTime": f"2026-01-05T10:00:{second:02}Z", **more}


def session(home, *records, name="session-a.jsonl", **more):
    first = header(**more)
    path = home / ".gemini/tmp" / first["projectHash"] / "chats" / name
    return write_lines(path, [first, *records] if name.endswith("l") else [first | {"messages": records}])


@pytest.fixture
def read(tmp_path):
    return read_home(SOURCE, fixture_home("gemini-cli", tmp_path))


def test_a_replayed_session_has_everything_once(read):
    main = read["aaaa1111-main"]
    assert (main.title, main.cwd) == ("Gap in the hive weights", "/home/ada/code/apiary")
    assert said(main, "user") == ["Why is there a gap in @weights.png?", "Drop hive 3", "Interpolate instead"]
    assert said(main, "assistant") == ["I will run the import.", "Dropped.", "The gap is filled."]
    assert [m.key for m in main.messages if m.rewound] == ["u3", "g2"]
    assert [m.kind for m in main.messages if m.kind] == ["compaction", "interruption"]
    assert blocks(main, Thinking) == [Thinking("**Plan**\n\nReproduce it first.")]
    assert len(blocks(main, Image)) == 1
    assert main.usage == Usage(900, 75, 1800)
    shell, agent = blocks(main, ToolResult)
    assert shell.is_error
    assert (agent.child, read["bbbb2222-agent"].parent) == (read["bbbb2222-agent"].id, main.id)


def test_a_folder_that_the_move_copied_doubles_nothing(read):
    assert len(read.conversations) == 4
    assert said(read["cccc3333-old"], "user") == ["When do the bees swarm?"]
    (saved,) = [
        c for c in read.conversations if c.details == {"saved_as": "frame count", "resume": "/chat resume frame count"}
    ]
    assert said(saved, "user") + said(saved, "assistant") == ["Count the frames", "There are 28."]
    assert blocks(saved, ToolResult) == [ToolResult(blocks(saved, ToolCall)[0].call_id, "10,10,8")]
    assert [m.time for m in saved.messages] == [None] * 4
    assert [memory.cwd for memory in read.memories] == [None, "/home/ada/code/apiary"]
    assert not read.notes.problems


@pytest.mark.parametrize(("kind", "second"), [({"kind": "subagent"}, 40), ({}, 10)])
def test_an_older_sub_agent_under_its_parents_id_is_a_child(tmp_path, kind, second):
    session(tmp_path, message("a", "user", "Ask"), message("b", "gemini", "Done", 30), name="session-a.json")
    session(tmp_path, message("c", "user", "Task", second), name="session-b.json", second=second, **kind)
    read = read_home(SOURCE, tmp_path)
    assert (said(read["s1"], "user"), read["session-b"].parent) == (["Ask"], read["s1"].id)


def test_a_file_that_starts_after_another_continues_it(tmp_path):
    session(tmp_path, message("a", "user", "One"), name="session-z.json")
    session(tmp_path, message("c", "user", "Two", 20), name="session-b.json", second=20)
    session(tmp_path, name="session-c.jsonl", second=30)
    assert said(read_home(SOURCE, tmp_path).one, "user") == ["One", "Two"]


def test_a_message_that_only_a_snapshot_has_takes_its_place(tmp_path):
    first, lost, last = message("a", "user", "yes"), message("b", "user", "yes"), message("c", "gemini", "Full")
    session(tmp_path, first, last, {"$set": {"messages": [first, lost, last | {"content": "Cut"}]}})
    found = read_home(SOURCE, tmp_path).one
    assert ([m.key for m in found.messages], said(found, "assistant")) == (["a", "b", "c"], ["Full"])


@pytest.mark.parametrize(
    ("content", "typed", "kinds"),
    [
        ("See @a\n--- Content from referenced files ---\nbody", ["See @a"], ["context"]),
        ([{"text": "<hook_context>x</hook_context>"}, {"text": "Go"}], ["Go"], ["context"]),
        ("User hints:\n<user_input>\nBe brief\n</user_input>\nAdjust the plan.", ["Be brief"], []),
        ("System: Please continue.", [], ["context"]),
        ("System: Potential loop detected. Details: the same call", [], ["context"]),
        ("User has manually exited Plan Mode. Switching to Default mode.", [], ["context"]),
        ("You have exceeded the time limit. You have one final chance to complete the task.", [], ["context"]),
        ("Plan approved. Now build it", ["Plan approved. Now build it"], []),
        ("Here is the user's editor context as JSON", [], []),
        (
            "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na\n```",
            [],
            ["command", "output"],
        ),
    ],
)
def test_only_the_persons_words_are_a_prompt(tmp_path, content, typed, kinds):
    session(tmp_path, message("a", "user", content), message("b", "gemini", "Yes"))
    found = read_home(SOURCE, tmp_path).one
    assert (said(found, "user"), [m.kind for m in found.messages if m.kind]) == (typed, kinds)


def test_a_follow_up_that_displays_the_last_prompt_does_not_repeat_it(tmp_path):
    hook = message("c", "user", "Lint fails. Mend it.", displayContent="Tidy up")
    prompts = message("a", "user", "Tidy up"), message("e", "user", "Tidy up")
    session(tmp_path, prompts[0], message("b", "gemini", "Tidy."), hook, message("d", "gemini", "Mended."), prompts[1])
    found = read_home(SOURCE, tmp_path).one
    assert [m.key for m in found.messages if m.role == "user"] == ["a", "e"]
    assert said(found, "event") == ["Lint fails. Mend it."]


def test_a_hashed_folder_is_found_from_a_path_in_a_chat(tmp_path):
    call = {"id": "c", "name": "read_file", "args": {"absolute_path": "/srv/my app/src/a.py"}}
    session(tmp_path, message("a", "gemini", "", toolCalls=[call]), cwd="/srv/my app")
    session(tmp_path, message("a", "user", "Hi"), cwd="/srv/my app", name="session-b.jsonl", sessionId="s2")
    session(tmp_path, message("a", "user", "Read /srv/other/a.py"), cwd="/srv/gone", sessionId="s3")
    read = read_home(SOURCE, tmp_path)
    assert [read[id].cwd for id in ("s1", "s2", "s3")] == ["/srv/my app", "/srv/my app", None]


def test_a_hashed_folder_is_found_among_the_homes_folders(tmp_path):
    (project := tmp_path / "code" / "app").mkdir(parents=True)
    session(tmp_path, message("a", "user", "Hi"), cwd=project)
    assert read_home(SOURCE, tmp_path).one.cwd == str(project)


def test_damage_costs_only_what_it_touches(tmp_path):
    path = session(tmp_path, name="session-a.json")
    records = [message("a", "user", "Kept", displayContent=7), message("b", "novel", ""), message("c", "user", "Cut")]
    path.write_text("\ufeff" + json.dumps(header() | {"messages": records})[:-9], "utf-8")
    read = read_home(SOURCE, tmp_path)
    assert said(read["s1"], "user") == ["Kept"]
    assert [problem.kind for problem in read.notes.problems] == ["corrupt", "bad input"]
    assert read.notes.unknown_kinds == {"message novel": 1}


def test_the_variable_replaces_the_home(tmp_path):
    session(tmp_path / "other", message("a", "user", "Hi"))
    assert read_home(SOURCE, tmp_path, {"GEMINI_CLI_HOME": str(tmp_path / "other")}).one.native_id == "s1"
