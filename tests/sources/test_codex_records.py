"""Made-up Codex records, and the reading of single ones."""

import base64
import json

import pytest

from exporter.model import Attachment, Image, Text, Thinking, ToolCall, ToolResult, Usage, total_usage
from exporter.sources.codex import SOURCE
from tests.support import blocks, read_home, said, write_lines

THREAD = "019c0000-0000-7000-8000-000000000001"
START = "2026-03-01T10:00:00.000Z"
START_SECONDS = 1772359200
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n pixels").decode()
PICTURE = {"type": "input_image", "image_url": f"data:image/png;base64,{PNG}"}
ENVIRONMENT = "<environment_context>\n<cwd>/work/app</cwd>\n</environment_context>"


def line(kind, /, **payload):
    return {"timestamp": START, "type": kind, "payload": payload}


def meta(id=THREAD, **fields):
    return line("session_meta", id=id, timestamp=START, cwd="/work/app", **fields)


def item(type, **fields):
    return line("response_item", type=type, **fields)


def event(type, **fields):
    return line("event_msg", type=type, **fields)


def completed(type, **fields):
    return event("item_completed", item={"type": type, **fields})


def user(*content, **fields):
    content = [{"type": "input_text", "text": part} if isinstance(part, str) else part for part in content]
    return item("message", role="user", content=content, **fields)


def reply(text):
    return item("message", role="assistant", content=[{"type": "output_text", "text": text}])


def turn(prompt, answer, started=START_SECONDS):
    return [
        *(event("task_started", started_at=started), user(prompt), event("user_message", message=prompt)),
        *(event("agent_message", message=answer), reply(answer), event("task_complete")),
    ]


def tokens(total, last):
    usage = {"input_tokens": last, "cached_input_tokens": last // 2}
    return event("token_count", info={"total_token_usage": {"input_tokens": total}, "last_token_usage": usage})


def path_of(home, ids=THREAD, folder="sessions/2026/03/01"):
    return home / ".codex" / folder / f"rollout-2026-03-01T10-00-00-{ids}.jsonl"


def read(home, *records):
    write_lines(path_of(home), [meta(), *records])
    return read_home(SOURCE, home)


def events(conversation):
    return [(m.kind, b.text) for m in conversation.messages if m.role == "event" for b in m.blocks]


def rewound(conversation):
    return [m.blocks[0].text for m in conversation.messages if m.rewound]


def test_mirrors_are_skipped_but_repeated_words_are_not(tmp_path):
    mirrors = (completed("AgentMessage"), completed("Reasoning"), completed("Plan"), event("agent_reasoning"))
    found = read(tmp_path, *turn("continue", "ok"), *mirrors, *turn("continue", "ok"))
    assert [m.blocks for m in found.one.messages] == [[Text("continue")], [Text("ok")]] * 2
    assert found.notes.unknown_kinds == {}


def test_reasoning_text_and_calls_are_one_reply(tmp_path):
    found = read(
        tmp_path,
        *(line("turn_context", model="gpt-test"), user("go"), item("reasoning", summary=[], encrypted_content="x")),
        item("reasoning", summary=[{"type": "summary_text", "text": "hm"}], content=None),
        *(reply("Looking."), item("function_call", name="shell", call_id="a", arguments='{"command": ["ls"]}')),
    )
    _, answer = found.one.messages
    assert answer.blocks == [Thinking("hm"), Text("Looking."), ToolCall("a", "shell", {"command": ["ls"]})]
    assert answer.model == "gpt-test"


@pytest.mark.parametrize(
    ("injected", "expected"),
    [
        (ENVIRONMENT, []),
        ("# AGENTS.md instructions for /work/app\n\n<INSTRUCTIONS>\nx\n</INSTRUCTIONS>", []),
        ("<recommended_plugins>x</recommended_plugins>", []),
        ('<codex_internal_context source="goal">Keep going</codex_internal_context>', [("context", "Keep going")]),
        ("<brand_new_tag>news</brand_new_tag>", [("context", "news")]),
        ("<skill>\n<name>pdf</name>\nHow</skill>", [("context", "Skill pdf\n\nHow")]),
        (
            "<user_shell_command>\n<command>\nls\n</command>\n<result>\nExit code: 0\nDuration: 1 seconds\n"
            "Output:\na\n</result>\n</user_shell_command>",
            [("command", "! ls\na")],
        ),
        (
            '<subagent_notification>{"status": {"completed": "Fine"}}</subagent_notification>',
            [("notification", "Sub-agent completed: Fine")],
        ),
        (
            "Warning: apply_patch was requested via shell",
            [("notification", "Warning: apply_patch was requested via shell")],
        ),
    ],
)
def test_injected_text_is_an_event_or_nothing(tmp_path, injected, expected):
    found = read(tmp_path, user(injected, "go")).one
    assert (events(found), said(found, "user")) == (expected, ["go"])


@pytest.mark.parametrize(
    "words",
    [
        "<environment_context> is in my log",
        f"{ENVIRONMENT} is in my log",
        f"Parse {ENVIRONMENT}",
        "# AGENTS.md instructions are ignored",
        "Explain\n## My request for Codex:\nthis heading",
        "<div>centre this</div>",
    ],
)
def test_a_typed_marker_stays_in_the_prompt(tmp_path, words):
    assert said(read(tmp_path, user(words)).one, "user") == [words]


@pytest.mark.parametrize(
    "records",
    [
        [user(ENVIRONMENT), event("user_message", message=ENVIRONMENT)],
        [event("user_message", message=ENVIRONMENT), user(ENVIRONMENT)],
        [user(ENVIRONMENT), completed("UserMessage", content=[{"type": "text", "text": ENVIRONMENT}])],
        [
            user(
                "x",
                ENVIRONMENT,
                internal_chat_message_metadata_passthrough={"content_item_kinds": ["a.b", "user.text"]},
            )
        ],
        [user("Unmarked, and not mirrored"), user(ENVIRONMENT), event("user_message", message=ENVIRONMENT)],
    ],
)
def test_a_mirror_or_a_kind_says_what_the_person_wrote(tmp_path, records):
    assert said(read(tmp_path, *records).one, "user") == [ENVIRONMENT]


@pytest.mark.parametrize("request_", ["Fix it", ""])
def test_editor_context_is_split_from_the_request(tmp_path, request_):
    words = f"\n# Files mentioned by the user:\n\n## a.py: /a.py\n\n## My request for Codex:\n{request_}\n"
    found = read(tmp_path, *turn(words, "ok")).one
    assert events(found) == [("context", "Files mentioned by the user:\n\na.py: /a.py")]
    assert said(found, "user") == ([request_] if request_ else [])


def test_a_pasted_picture_loses_its_labels(tmp_path):
    found = read(tmp_path, user("<image name=[Image #1]>", PICTURE, "</image>", "see"))
    assert [type(block) for block in found.one.messages[0].blocks] == [Image, Text]


def test_an_interruption_stands_once(tmp_path):
    found = read(tmp_path, user("go"), user("<turn_aborted>x</turn_aborted>"), event("turn_aborted"))
    assert events(found.one) == [("interruption", "Interrupted by the user")]


@pytest.mark.parametrize(
    ("output", "expected", "failed"),
    [
        ("plain", "plain", False),
        (json.dumps({"output": "fine", "metadata": {"exit_code": 0}}), "fine", False),
        (json.dumps({"output": "no", "metadata": {"exit_code": 2}}), "Exit code: 2\nno", True),
        ('{"output": "data", "rows": 3}', '{"output": "data", "rows": 3}', False),
        ("Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 1", "Exit code: 1", False),
        ("Chunk ID: 1\nProcess exited with code 1\nOutput:\nno", "Process exited with code 1\nno", True),
        ("Process running with session ID 7\nOutput:\nso far", "so far", False),
        (
            [{"type": "input_text", "text": text} for text in ("Script failed\nWall time 1 seconds\nOutput:\n", "no")],
            "Script failed\nno",
            True,
        ),
    ],
)
def test_an_output_is_unwrapped_and_tells_failure(tmp_path, output, expected, failed):
    found = read(tmp_path, item("function_call_output", call_id="a", output=output))
    assert blocks(found.one, ToolResult) == [ToolResult("a", expected, failed)]


def test_every_kind_of_call_is_kept(tmp_path):
    found = read(
        tmp_path,
        item("function_call", name="find", namespace="mcp__docs__", call_id="a", arguments='{"cut": '),
        item("custom_tool_call", name="apply_patch", call_id="b", input="*** Begin Patch"),
        item("local_shell_call", call_id="c", action={"command": ["ls"], "env": None}),
        item("web_search_call", action={"query": "tides"}),
        item("tool_search_call", call_id="d", arguments={"query": "pdf"}),
        item("image_generation_call", id="e", revised_prompt="a cat", result=PNG),
    )
    assert [(call.name, call.input) for call in blocks(found.one, ToolCall)] == [
        ("mcp__docs__find", {"input": '{"cut": '}),
        ("apply_patch", {"input": "*** Begin Patch"}),
        ("local_shell", {"command": ["ls"]}),
        ("web_search", {"query": "tides"}),
        ("tool_search", {"query": "pdf"}),
        ("image_generation", {"prompt": "a cat"}),
    ]
    assert len(blocks(found.one, Image)) == 1


def test_an_end_event_marks_failure_without_a_second_result(tmp_path):
    found = read(
        tmp_path,
        item("custom_tool_call", name="apply_patch", call_id="a", input="x"),
        item("custom_tool_call_output", call_id="a", output="no"),
        event("patch_apply_end", call_id="a", success=False, stderr="no"),
    )
    assert blocks(found.one, ToolResult) == [ToolResult("a", "no", True)]


def test_a_rollback_marks_the_last_turns_that_still_stood(tmp_path):
    back = event("thread_rolled_back", num_turns=1)
    found = read(tmp_path, *turn("a", "1"), *turn("b", "2"), *turn("c", "3"), back, back, *turn("d", "4"))
    assert rewound(found.one) == ["b", "2", "c", "3"]


def test_tokens_count_when_the_total_moves_and_cached_ones_once(tmp_path):
    found = read(tmp_path, *turn("a", "1"), tokens(10, 10), tokens(10, 10), user("b"), tokens(30, 20), reply("2"))
    assert [m.usage for m in found.one.messages] == [None, Usage(5, 0, 5), None, Usage(10, 0, 10)]


def test_usage_records_replace_token_counts_from_their_turn_on(tmp_path):
    record = line("token_usage_record", response_id="r", usage={"input_tokens": 20, "output_tokens": 3})
    found = read(tmp_path, *turn("a", "1"), tokens(10, 10), *turn("b", "2"), tokens(30, 20), record, record)
    assert total_usage(found.one.messages) == Usage(25, 3, 5)


@pytest.mark.parametrize("size", [1, 200_000])
def test_a_compaction_is_its_summary_and_never_its_copy(tmp_path, size):
    history = [user("x" * size)["payload"]]
    found = read(tmp_path, user("go"), line("compacted", message="So far", replacement_history=history), reply("ok"))
    assert [m.blocks for m in found.one.messages] == [[Text("go")], [Text("So far")], [Text("ok")]]


def test_a_reviews_findings_stand_once(tmp_path):
    review = {"overall_explanation": "Mostly fine", "findings": [{"title": "Leak", "body": "Close it"}]}
    records = [user("go"), event("exited_review_mode", review_output=review)]
    assert said(read(tmp_path, *records).one, "event") == ["Review finished\n\nMostly fine\n\n- **Leak**\n\n  Close it"]
    assert said(read(tmp_path, *records, reply("Mostly fine\n- Leak\n  Close it")).one, "event") == ["Review finished"]


def test_a_sub_agents_task_may_come_as_a_message_between_agents(tmp_path):
    header = "Message Type: NEW_TASK\nTask name: /root/audit\nSender: /root\nPayload:\n"
    sealed = [{"type": "input_text", "text": header}, {"type": "encrypted_content", "encrypted_content": "x"}]
    records = [
        *(item("agent_message", content=f"{header}Audit it"), item("agent_message", content=sealed)),
        item("agent_message", author="/root", content="Message Type: MESSAGE\nPayload:\nHurry"),
    ]
    write_lines(path_of(tmp_path), [meta(parent_thread_id="p"), *records])
    found = read_home(SOURCE, tmp_path).one
    assert said(found, "user") == ["Audit it", header.strip()]
    assert blocks(found, Attachment) == [Attachment(None, "encrypted content")]
    assert events(found) == [("notification", "Message from /root\n\nHurry")]


def test_an_imported_session_is_marked(tmp_path):
    found = read(tmp_path, user("go"), event("agent_message", message="<EXTERNAL SESSION IMPORTED>")).one
    assert (found.details, len(found.messages)) == ({"imported": "from another agent"}, 1)


def test_growth_and_migration_keep_every_key(tmp_path):
    records = [
        *(user(ENVIRONMENT), *turn("a", "1"), user("a"), item("reasoning", summary=[]), reply("2")),
        *(item("function_call", name="f", call_id="c"), item("function_call_output", call_id="c", output="x")),
        *(event("turn_aborted"), *turn("b", "3")),
    ]
    whole = read(tmp_path, *records).one.messages
    for end in range(3, len(records)):
        for early, late in zip(read(tmp_path, *records[:end]).one.messages, whole, strict=False):
            assert (early.key, early.blocks) == (late.key, late.blocks[: len(early.blocks)])
    migrated = [
        {**record, "ordinal": number, "payload": {**record["payload"], "id": f"new-{number}"}}
        for number, record in enumerate(records)
        if record["payload"]["type"] not in ("user_message", "agent_message")
    ]
    assert read(tmp_path, *migrated).one.messages == whole


def test_unknown_kinds_are_counted_and_their_text_is_kept(tmp_path):
    found = read(tmp_path, line("aura"), item("dream"), event("omen"), user({"type": "aria", "text": "la"}))
    assert list(found.notes.unknown_kinds) == ["record aura", "response item dream", "event omen", "block aria"]
    assert said(found.one, "user") == ["la"]


def test_a_field_of_the_wrong_type_costs_only_itself(tmp_path):
    found = read(tmp_path, {**user("one"), "timestamp": []}, {**user("x"), "payload": 3}, user(7, "two"))
    assert said(found.one, "user") == ["one", "two"]
    assert [problem.line for problem in found.notes.problems] == [2, 3, 4]
