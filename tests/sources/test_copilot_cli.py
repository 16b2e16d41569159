import json

from exporter.model import Image, Thinking, ToolCall, ToolResult, Usage
from exporter.sources.copilot_cli import SOURCE
from tests.support import FIXTURES, blocks, read_home, said, write_lines


def line(kind, **data):
    return json.dumps({"type": kind, "data": data}, ensure_ascii=False) + "\n"


def read(tmp_path, *lines):
    log = tmp_path / "moved/session-state/s/events.jsonl"
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_bytes("".join(lines).encode())
    return read_home(SOURCE, tmp_path, {"COPILOT_HOME": str(tmp_path / "moved")})


def shutdown(start, requests, tokens):
    metrics = {"m": {"requests": {"count": requests}, "usage": {"inputTokens": tokens}}}
    return line("assistant.message", content="ok") + line(
        "session.shutdown", sessionStartTime=start, modelMetrics=metrics
    )


def test_a_session_keeps_what_was_said_once_and_the_rest_as_events():
    found = read_home(SOURCE, FIXTURES / "copilot-cli")
    frost = found["frost"]
    assert (found.notes.problems, found.notes.unknown_kinds, len(found.memories)) == ([], {}, 1)
    assert (frost.title, frost.cwd, frost.git_remote) == (
        "Frost: alerts",
        "/home/ana/garden",
        "https://github.com/ana/garden",
    )
    assert (said(frost, "user"), said(frost, "assistant")) == (
        ["Warn me of frost"],
        ["An alert fires below two degrees."],
    )
    assert said(frost, "event") == ["Use Celsius.", "date +%B", "September"]
    assert blocks(frost, Thinking) == [Thinking("Find the sensor first.")]
    assert [image.name for image in blocks(frost, Image)] == ["chart.png"]
    assert (frost.messages[1].model, frost.usage) == ("gpt-5-mini", Usage(600, 20, 300))


def test_a_sub_agent_becomes_a_conversation_with_its_task_once():
    found = read_home(SOURCE, FIXTURES / "copilot-cli")
    child = found["frost/t1"]
    assert (said(child, "user"), said(child, "assistant")) == (["Find the temperature sensor"], ["It is in probe.py."])
    assert (child.parent, blocks(found["frost"], ToolResult)[0].child) == (found["frost"].id, child.id)


def test_an_older_sub_agent_is_known_by_its_parents_call(tmp_path):
    call = {"toolCallId": "t", "name": "task", "arguments": {"prompt": "Look"}}
    found = read(
        tmp_path,
        line("assistant.message", toolRequests=[call]),
        line("assistant.message", content="Seen", parentToolCallId="t"),
    )
    assert (said(found["s/t"], "user"), said(found["s/t"], "assistant"), said(found["s"], "assistant")) == (
        ["Look"],
        ["Seen"],
        [],
    )


def test_the_flat_and_the_oldest_layout_are_read():
    found = read_home(SOURCE, FIXTURES / "copilot-cli")
    assert said(found["mulch"], "assistant") == ["About five centimetres."]
    seeds = found["seeds"]
    assert (said(seeds, "user"), blocks(seeds, ToolCall)) == (
        ["Count the seed packets"],
        [ToolCall("k1", "bash", {"command": "wc -l seeds"})],
    )
    assert [message.time for message in seeds.messages] == ["2025-10-01T08:00:05Z", None, None, None]


def test_the_folder_wins_over_the_flat_file(tmp_path):
    write_lines(tmp_path / "moved/session-state/s.jsonl", [{"type": "user.message", "data": {"content": "old"}}])
    assert said(read(tmp_path, line("user.message", content="new")).one, "user") == ["new"]


def test_a_damaged_log_gives_up_every_whole_event(tmp_path):
    spread = line("tool.execution_complete", toolCallId="t", result={"content": "a\n\n{}\nb"}).replace("\\n", "\n")
    glued = line("user.message", content="lost")[:-8] + line("user.message", content="glued")
    found = read(tmp_path, line("user.message", content="x\u2028y"), spread, glued, line("novel.thing"), "\0\0\0")
    assert (said(found.one, "user"), blocks(found.one, ToolResult)[0].text) == (["x\u2028y", "glued"], "a\n\n{}\nb")
    assert ([p.line for p in found.notes.problems], found.notes.unknown_kinds) == ([6, 8], {"event novel.thing": 1})


def test_tokens_are_counted_once_whether_a_resumed_run_counts_on_or_starts_again(tmp_path):
    assert read(tmp_path, shutdown(1, 1, 100), shutdown(1, 2, 250)).one.usage.input == 250
    assert read(tmp_path, shutdown(1, 1, 100), shutdown(1, 1, 150)).one.usage.input == 250
