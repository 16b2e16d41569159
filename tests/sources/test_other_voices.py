"""Who said it in the sources other than Claude Code, and the less usual places where their words lie."""

import json
import sqlite3
from contextlib import closing

import pytest
import zstandard

from exporter.model import Text, ToolResult, total_usage
from exporter.sources import aider, codex, cursor, dsh, gemini_cli, kimi, openclaw, opencode
from exporter.sources.chatgpt import SOURCE as CHATGPT
from exporter.sources.chatgpt.citations import linked
from tests.sources.test_codex_records import THREAD, line, meta, tokens, turn
from tests.support import blocks, read_home, said, write_lines

FORK = THREAD[:-1] + "2"


def story(conversation):
    return [(m.role, m.kind, b.text) for m in conversation.messages for b in m.blocks if isinstance(b, Text)]


def rollout(home, records, thread=THREAD):
    return write_lines(home / f".codex/sessions/rollout-2026-03-01T10-00-00-{thread}.jsonl", records)


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ("<heartbeat>\n<instructions>\nLook.\n</instructions>\n</heartbeat>", [("event", "notification", "Look.")]),
        ("PLEASE IMPLEMENT THIS PLAN:\n# Dig", [("event", "plan", "# Dig")]),
        ("A previous agent produced the plan below to accomplish the task.\n\n# Dig", [("event", "plan", "# Dig")]),
        ("Implement the plan.", [("user", None, "Implement the plan.")]),
        (
            '<send_user_message_question_reply>\n[{"question": "?", "answer": "Red"}]\n'
            "</send_user_message_question_reply>",
            [("user", "answer", "Red")],
        ),
        (
            '<in-app-browser-context source="x">\nA tab\n</in-app-browser-context>\n\n## My request:\nWiden',
            [("event", "context", "A tab"), ("user", None, "Widen")],
        ),
        (
            "\n# Lint notes:\n\n## Note 1\nUnused\n\n## My request for Codex:\nFix it",
            [("event", "context", "Lint notes:\n\nNote 1\nUnused"), ("user", None, "Fix it")],
        ),
        (
            "# Diff comments:\n\n## Comment 1\nComment:\nRename\n\n## My request for Codex:\n",
            [("event", "context", "Diff comments:\n\nComment 1\nComment:\nRename"), ("user", None, "Rename")],
        ),
        ("Why this?\n## My request:\nGo", [("user", None, "Why this?\n## My request:\nGo")]),
        (
            "Generate a file named AGENTS.md that serves as a contributor guide for this repository.\nKeep it short.",
            [("event", "command", "/init")],
        ),
        ("<realtime_delegation>\n<input>a &amp; b</input>\n</realtime_delegation>", [("user", None, "a & b")]),
    ],
)
def test_codex_sends_more_than_the_persons_words_as_prompts(tmp_path, sent, expected):
    citation = "\n\n<oai-mem-citation>\n<citation_entries>\nMEMORY.md:1\n</citation_entries>\n</oai-mem-citation>"
    rollout(tmp_path, [meta(), *turn(sent, "Done." + citation)])
    assert story(read_home(codex.SOURCE, tmp_path).one) == [*expected, ("assistant", None, "Done.")]


def test_codex_speech_is_said_once(tmp_path):
    speech = [
        line("realtime_item", type="realtime_session_started"),
        line("realtime_item", type="transcript_segment", role="user", text=" Run it"),
        line("realtime_item", type="frame", channels={"voice_transcript": {"role": "assistant", "text": "On it."}}),
        line("security_risk_score"),
        line("retained_context"),
    ]
    rollout(
        tmp_path, [meta(), *speech, *turn("<realtime_delegation><input>Run it</input></realtime_delegation>", "Ran.")]
    )
    found = read_home(codex.SOURCE, tmp_path)
    assert (said(found.one, "user"), said(found.one, "assistant")) == (["Run it"], ["On it.", "Ran."])
    assert not found.notes.unknown_kinds


@pytest.mark.parametrize("shift", [0, 7], ids=["by offset", "by ordinal"])
def test_a_codex_fork_holds_its_origin_up_to_the_cut_and_no_more(machine, shift):
    records = [meta(), *turn("shared", "1"), tokens(10, 10), *turn("private", "2")]
    records = [record | {"ordinal": number} for number, record in enumerate(records)]
    offset = rollout(machine.home, records[:8]).stat().st_size
    rollout(machine.home, records)
    base = {"thread_id": THREAD, "end_byte_offset": offset + shift, "end_ordinal_exclusive": 8}
    rollout(machine.home, [meta(FORK, forked_from_id=THREAD, history_base=base), *turn("own", "3")], FORK)
    found = read_home(codex.SOURCE, machine.home)
    assert (said(found[FORK], "user"), total_usage(found[FORK].messages)) == (["shared", "own"], None)
    assert not any(b"private" in part.read() for part in codex.SOURCE.snapshot(found.items[1]).parts)
    assert (machine.counts(source="codex"), machine.counts(source="codex")) == ((2, 0, 0), (0, 0, 2))


def test_cursors_own_prompts_are_events(tmp_path):
    def message(role, *content):
        return {
            "role": role,
            "message": {"content": [{"type": "text", "text": c} if isinstance(c, str) else c for c in content]},
        }

    records = [
        message("user", "<user_query>Plan it</user_query>"),
        message("assistant", {"type": "tool_use", "name": "CreatePlan", "input": {"plan": "# Dig"}}),
        message("user", "Dig\n\nImplement the plan as specified, it is attached for your reference. Do NOT edit it."),
        message("user", "<user_query>Briefly inform the user about the task result.</user_query>"),
    ]
    write_lines(tmp_path / ".cursor/projects/p/agent-transcripts/t.jsonl", records)
    assert story(read_home(cursor.SOURCE, tmp_path).one) == [
        ("user", None, "Plan it"),
        ("event", "plan", "# Dig"),
        ("event", "notification", "Briefly inform the user about the task result."),
    ]


@pytest.mark.parametrize(("banner", "role"), [("Queued", "user"), ("Queued announce", "event")])
def test_openclaws_queued_messages_stand_each_on_its_own(tmp_path, banner, role):
    text = f"[{banner} messages while agent was busy]\n\n---\nQueued #1\nOne\n\n---\nQueued #2 (from Ana)\nTwo"
    sent = [{"role": "user", "content": text}, {"role": "assistant", "content": "Noted."}]
    write_lines(
        tmp_path / ".openclaw/agents/main/sessions/s.jsonl",
        [{"type": "message", "id": m["role"], "message": m} for m in sent],
    )
    found = read_home(openclaw.SOURCE, tmp_path).one
    assert said(found, role) == ["One", "Two"] and found.messages[0].key == "user"


def test_opencodes_plugins_and_task_tags_are_not_said(tmp_path):
    output = "task_id: ses_2 (for resuming)\n\n<task_result>\nNine.\n</task_result>"
    messages = [
        ("user", {"type": "text", "text": "Count"}),
        ("user", {"type": "text", "text": "Pruned", "ignored": True}),
        ("user", {"type": "text", "text": "Go on\n<!-- OMO_INTERNAL_INITIATOR -->"}),
        ("assistant", {"type": "tool", "tool": "task", "state": {"status": "completed", "output": output}}),
    ]
    for number, (role, part) in enumerate(messages):
        write_lines(
            tmp_path / f".local/share/opencode/storage/message/ses_1/m{number}.json", [{"role": role, "parts": [part]}]
        )
    found = read_home(opencode.SOURCE, tmp_path).one
    assert [(m.key, m.role) for m in found.messages[:3]] == [("m0", "user"), ("m1", "event"), ("m2", "event")]
    assert blocks(found, ToolResult)[0].text == "Nine."


def test_a_kimi_side_question_moves_no_key(tmp_path):
    def read(*side):
        sent = [("TurnBegin", {"user_input": "Go"}), *side, ("ContentPart", {"type": "text", "text": "Gone."})]
        write_lines(
            tmp_path / ".kimi/sessions/p/s/wire.jsonl", [{"message": {"type": t, "payload": p}} for t, p in sent]
        )
        return read_home(kimi.SOURCE, tmp_path).one

    plain, asked = (
        read(),
        read(("BtwBegin", {"id": "1", "question": "Why?"}), ("BtwEnd", {"id": "1", "response": "So."})),
    )
    assert story(asked)[1:3] == [("event", "command", "/btw Why?"), ("assistant", None, "So.")]
    assert asked.messages[-1].key == plain.messages[-1].key


def test_geminis_patches_add_and_take_nothing_away(tmp_path):
    def answer(output):
        return [{"id": "c", "result": [{"functionResponse": {"id": "c", "response": {"output": output}}}]}]

    summary = (
        "<scratchpad>Hm.</scratchpad>\n<state_snapshot>\n  <overall_goal>\n    List\n  </overall_goal>\n"
        "</state_snapshot>"
    )
    records = [
        {"sessionId": "s"},
        {"id": "u", "type": "user", "content": "List"},
        {"id": "g", "type": "gemini", "content": "", "toolCalls": [{"id": "c", "name": "ls"}]},
        {"$patch": {"id": "g", "toolCalls": answer("a.txt")}},
        {"$patch": {"updates": [{"id": "g", "content": "Looking.", "toolCalls": answer("<tool_output_masked>…")}]}},
        {"id": "sum", "type": "user", "content": summary},
        {"id": "u2", "type": "user", "content": "List"},
        {"$patch": {"removeIds": ["u", "g"], "orderIds": ["sum", "u2"]}},
    ]
    write_lines(tmp_path / ".cache/.gemini/tmp/p/chats/session-1.jsonl", records)
    found = read_home(gemini_cli.SOURCE, tmp_path)
    assert story(found.one) == [
        ("user", None, "List"),
        ("assistant", None, "Looking."),
        ("event", "compaction", "**Overall goal**\n\nList"),
    ]
    assert blocks(found.one, ToolResult)[0].text == "a.txt" and not found.notes.unknown_kinds


@pytest.mark.parametrize("written", [r"\\frac{1}{2}", r"\frac{1}{2}"])
def test_a_chatgpt_formula_widget_is_its_formula(written):
    assert (
        linked('\ue200genui\ue202{"math_block_widget_v2": {"content": "' + written + '"}}\ue201', {})
        == r"$$\frac{1}{2}$$"
    )


def test_a_research_report_is_a_reply_once(tmp_path):
    state = json.dumps({"report_message": {"content": {"parts": ["# Roofs"]}}})
    message = {"author": {"role": "tool"}, "metadata": {"chatgpt_sdk": {"widget_state": state}}}
    mapping = {"a": {"message": message}, "b": {"parent": "a", "message": message}}
    export = write_lines(tmp_path / "conversations.json", [[{"id": "c", "mapping": mapping}]])
    assert said(read_home(CHATGPT, tmp_path, imports=[export]).one, "assistant") == ["# Roofs"]


def test_an_aider_history_built_at_any_byte_ends_as_if_built_once(machine):
    history = (
        "\n# aider chat started at 2026-03-01 10:00:00\n\n> Aider v0.86.1  \n\n#### Glaze it  \n\n"
        "Glazed ✓ it.\n\n> Tokens: 1k sent, 5 received.  \n\n#### Fire  \n\nFired.\n"
    )
    data, path = history.encode(), machine.home / "kiln/.aider.chat.history.md"
    path.parent.mkdir()
    for mark in (b"#### Gla", b"Glazed \xe2", b"> Tok", b"received.  \n\n##", b"#### Fi", b"Fired.\n"):
        path.write_bytes(data[: data.index(mark) + len(mark)])
        machine.build()
    (item,) = machine.items()
    texts = [block["text"] for message in machine.show(item["id"])["messages"] for block in message["blocks"]]
    assert (
        texts
        == [text for _, _, text in story(read_home(aider.SOURCE, machine.home).one)]
        == ["Glaze it", "Glazed ✓ it.", "Fire", "Fired."]
    )


@pytest.mark.parametrize("place", [".dsh/sessions.db", "data/chats"])
def test_dshs_database_is_read_where_it_lies_or_is_configured(machine, place):
    def data(id, text):
        return json.dumps({"id": id, "content": [{"type": "text", "text": text}]})

    path = machine.home / place
    machine.write(
        ".dsh/cordis.patch.yml", f"- insert:\n  - id: session-persistence-sqlite\n    config: {{path: '{path}'}}\n"
    )
    path.parent.mkdir(exist_ok=True)
    rows = [
        (0, "user/message", data("u", "Water")),
        (1, "assistant/message", zstandard.compress(data("a", "Done.").encode())),
        (2, "user/message", b"\x28\xb5torn"),
    ]
    with closing(sqlite3.connect(path)) as store, store:
        store.executescript("""
            CREATE TABLE sessions (id, version, created_at, cwd);
            CREATE TABLE events (session_id, seq, type, time, data, surface_op);
            INSERT INTO sessions VALUES ('s', 0, 1772359200000, '/home/ana/garden');
        """)
        store.executemany("INSERT INTO events VALUES ('s', ?, ?, 1772359200000, ?, '\"append\"')", rows)
    found = read_home(dsh.SOURCE, machine.home)
    assert (found.one.cwd, story(found.one)) == (
        "/home/ana/garden",
        [("user", None, "Water"), ("assistant", None, "Done.")],
    )
    assert [problem.line for problem in found.notes.problems] == [4]
    assert (machine.counts(source="dsh"), machine.counts(source="dsh")) == ((1, 0, 0), (0, 0, 1))
