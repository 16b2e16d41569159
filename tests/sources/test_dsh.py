import json

import pytest
import zstandard

from exporter.model import Image, Thinking, ToolCall, ToolResult, Usage, conversation_id
from exporter.sources.dsh import SOURCE
from tests.sources.homes import fixture_home
from tests.support import FIXTURES, blocks, read_home, said, write_lines

LOGS = ".dsh/sessions/--home-ana-garden--"


def text(words):
    return [{"type": "text", "text": words}]


def event(kind, **data):
    return {"type": kind, "time": 1790000000000, "data": data}


def prompt(words, kind="user"):
    return event("user/message", id=words, content=text(words), source={"kind": kind})


def read(tmp_path, *events, **header):
    write_lines(tmp_path / LOGS / "s/session.jsonl", [{"type": "session", "id": "s"} | header, *events])
    return read_home(SOURCE, tmp_path)


def test_the_newest_generation_is_read_once_with_its_picture():
    found = read_home(SOURCE, FIXTURES / "dsh")
    beds = found["session-beds"]
    assert (beds.title, beds.cwd, found.notes.problems, found.notes.unknown_kinds) == (
        "Dry bed",
        "/home/ana/garden",
        [],
        {},
    )
    assert said(beds, "user") == ["Why is bed three dry?", "Open it at dawn"]
    assert said(beds, "event") == ["Valve three was shut."]
    assert blocks(beds, Thinking) == [Thinking("Check the valves.")]
    assert blocks(beds, ToolCall) == [ToolCall("c1", "bash", {"command": "cat valves.toml"})]
    assert blocks(beds, ToolResult) == [ToolResult("c1", 'three = "shut"')]
    assert (beds.messages[1].model, beds.messages[1].usage) == ("deepseek-v4", Usage(100, 10, 50))
    assert found.assets[blocks(beds, Image)[0].path].startswith(b"\x89PNG")
    assert [memory.origin for memory in found.memories] == [".dsh/AGENTS.md"]


def test_a_sub_agent_does_not_repeat_what_it_inherited():
    child = read_home(SOURCE, FIXTURES / "dsh")["pump-check"]
    assert (said(child, "user"), child.title) == (["Check the pump"], "Pump")
    assert child.parent == conversation_id("dsh", "session-beds")


def test_a_newer_fork_starts_after_the_inherited_mark_and_a_resume_cuts_nothing(tmp_path):
    events = [
        prompt("old"),
        event("session/end-seed", inherited=True),
        prompt("a"),
        event("session/end-seed"),
        prompt("b"),
    ]
    fork = read(tmp_path, *events, version=2, isSeeded=True, parentSession="p").one
    assert (said(fork, "user"), fork.parent, fork.forked_from) == (["a", "b"], None, conversation_id("dsh", "p"))


def test_of_another_tools_import_only_the_continuation_is_kept(tmp_path):
    found = read(tmp_path, prompt("copy"), event("session/end-seed"), prompt("mine"), importedSource="codex")
    assert said(found.one, "user") == ["mine"]


def test_frames_are_read_up_to_a_torn_one(tmp_path):
    home = fixture_home("dsh", tmp_path)
    plain = home / LOGS / "session-beds/session.v3.jsonl"
    frames = [zstandard.compress(line) for line in plain.read_bytes().splitlines(keepends=True)]
    plain.with_name(plain.name + ".zstd").write_bytes(b"".join(frames)[:-9])
    plain.unlink()
    found = read_home(SOURCE, tmp_path, {"DSH_HOME": str(home / ".dsh")})
    assert said(found["session-beds"], "assistant")[-1] == "It opens at five."
    assert [problem.kind for problem in found.notes.problems] == ["corrupt"]


def test_chunks_stand_in_for_a_reply_that_never_came_whole(tmp_path):
    run = {"type": "text-chunks", "seq0": 1, "time0": 1790000001000, "data": {"index": 0, "texts": ["Ha", "lf"]}}
    more = event("assistant/chunk", chunk={"type": "text-delta", "index": 0, "text": " said"})
    attempt = event("assistant/attempt", stream=[{"type": "text-chunks", "index": 0, "texts": ["Again"]}])
    coming = event("tool-call-chunks", index=0, id="c", name="write", args=['{"path":'])
    found = read(tmp_path, prompt("go"), run, more, event("turn/end", reason={"kind": "aborted"}), attempt, coming).one
    assert (said(found, "assistant"), blocks(found, ToolCall)) == (["Half said", "Again"], [])
    assert found.messages[2].kind == "interruption"


@pytest.mark.parametrize(
    "data",
    [
        {"callId": "c", "content": text("no"), "isError": True},
        {"message": {"role": "tool", "toolCallId": "c", "content": text("no"), "isError": True}},
    ],
)
def test_results_of_the_earliest_and_the_latest_format_are_read_and_pruned_copies_are_not(tmp_path, data):
    pruned = event("tool/result", **data) | {"surfaceOp": {"op": "replace"}}
    assert blocks(read(tmp_path, event("tool/result", **data), pruned).one, ToolResult) == [ToolResult("c", "no", True)]


def test_calls_from_inside_code_are_kept_once(tmp_path):
    call = {"subCallId": "c:1", "name": "bash", "arguments": {"command": "ls"}}
    found = read(
        tmp_path, event("tool/ptc-dispatch-start", **call), event("tool/ptc-dispatch", **call, content=text("a"))
    ).one
    assert [m.blocks for m in found.messages] == [
        [ToolCall("c:1", "bash", {"command": "ls"})],
        [ToolResult("c:1", "a")],
    ]


def test_drift_is_reported_and_costs_nothing_else(tmp_path):
    found = read(
        tmp_path,
        event("novel/thing"),
        event("user/message", content=7),
        prompt("hint", "goal"),
        prompt("hi"),
        version=9,
    )
    assert (said(found.one, "user"), said(found.one, "event")) == (["hi"], ["hint"])
    assert found.notes.unknown_kinds == {"event novel/thing": 1}
    assert [(p.line, p.kind) for p in found.notes.problems] == [(1, "unknown version"), (3, "bad input")]


@pytest.mark.parametrize("key", ["dsh", "kimi", "copilot-cli"])
def test_a_bom_crlf_blank_lines_and_key_order_change_nothing(tmp_path, key):
    from exporter.sources.registry import all_sources

    home, source = fixture_home(key, tmp_path), all_sources()[key]
    for log in home.rglob("*.jsonl"):
        lines = [json.dumps(json.loads(line), sort_keys=True) for line in log.read_bytes().splitlines()]
        log.write_bytes(("\ufeff" + "\r\n\r\n".join(lines) + "\r\n").encode())
    found = read_home(source, home)
    assert (found.conversations, found.notes.problems) == (read_home(source, FIXTURES / key).conversations, [])
