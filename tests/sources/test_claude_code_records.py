"""Made-up Claude Code records, and the reading of single ones."""

import base64
import itertools

import pytest

from exporter.model import Attachment, Expense, Image, Text, Thinking, ToolCall, ToolResult, Usage, total_usage
from exporter.sources.claude_code import SOURCE
from tests.support import blocks, read_home, said, write_lines

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n pixels").decode()
PICTURE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
PROJECT = ".claude/projects/-work-app"
_uuids = (f"uuid-{number}" for number in itertools.count())


def record(kind, **fields):
    return {"type": kind, "uuid": next(_uuids), "timestamp": "2026-03-01T10:00:00.000Z", "cwd": "/work/app", **fields}


def user(content, **fields):
    return record("user", message={"role": "user", "content": content}, **fields)


def reply(*content, id=None, model="claude-test", output=0, **fields):
    content = [text(part) if isinstance(part, str) else part for part in content]
    message = {"id": id or next(_uuids), "model": model, "content": content, "usage": {"output_tokens": output}}
    return record("assistant", message=message, **fields)


def text(words):
    return {"type": "text", "text": words}


def call(id, name="Bash", **input):
    return {"type": "tool_use", "id": id, "name": name, "input": input}


def result(id, content, **fields):
    return user([{"type": "tool_result", "tool_use_id": id, "content": content}], **fields)


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "timestamp": "2026-03-01T10:00:05Z", "content": content}


def attachment(type, **fields):
    return record("attachment", attachment={"type": type, **fields})


def chain(*records):
    """Each record below the one before, unless it names its parent."""
    parent = None
    for one in records:
        if "uuid" in one:
            one.setdefault("parentUuid", parent)
            parent = one["uuid"]
    return records


def read(home, *records):
    write_lines(home / PROJECT / "s1.jsonl", chain(*records))
    return read_home(SOURCE, home)


def events(conversation):
    return [(m.kind, b.text) for m in conversation.messages if m.role == "event" for b in m.blocks]


def test_a_reply_split_over_records_is_one_message_with_the_last_usage(tmp_path):
    found = read(
        tmp_path,
        user("go"),
        reply({"type": "thinking", "thinking": "hm"}, id="m", output=1),
        reply(call("a"), id="m", output=2),
        result("a", "first"),
        reply(call("b"), id="m", output=30),
        result("b", "second"),
    )
    assert [m.role for m in found.one.messages] == ["user", "assistant", "tool", "tool"]
    answer = found.one.messages[1]
    assert answer.blocks == [Thinking("hm"), ToolCall("a", "Bash", {}), ToolCall("b", "Bash", {})]
    assert (answer.usage, answer.model) == (Usage(output=30), "claude-test")


def test_streamed_snapshots_of_a_reply_stand_once(tmp_path):
    parts = (reply("It", id="m"), reply("It works.", id="m"), reply("It works.", call("a"), id="m"))
    assert read(tmp_path, user("go"), *parts).one.messages[1].blocks == [Text("It works."), ToolCall("a", "Bash", {})]


def test_a_reply_id_that_is_used_again_after_a_prompt_starts_a_new_reply(tmp_path):
    found = read(tmp_path, user("continue"), reply("ok", id="m"), user("continue"), reply("ok", id="m"))
    assert [m.role for m in found.one.messages] == ["user", "assistant"] * 2


def test_the_tokens_of_an_unreadable_reply_still_count(tmp_path):
    found = read(tmp_path, user("go"), reply({"type": "redacted_thinking"}, output=5), reply("done", output=2))
    assert (len(found.one.messages), total_usage(found.one.messages)) == (2, Usage(output=7))


def test_an_advisors_tokens_count_with_its_own_model(tmp_path):
    advised = reply("done", output=2)
    advised["message"]["usage"]["iterations"] = [
        {"type": "message", "output_tokens": 2},
        {"type": "advisor_message", "model": "claude-wise", "output_tokens": 9},
    ]
    answer = read(tmp_path, user("go"), advised).one.messages[1]
    assert (answer.usage, answer.also) == (Usage(output=2), [Expense(Usage(output=9), "claude-wise")])


@pytest.mark.parametrize(
    "words",
    [
        "Delete <system-reminder>this</system-reminder> from the log",
        "<system-reminder>this</system-reminder> keeps showing up",
        "My filter misses <system-reminder>this</system-reminder>",
        "The log ends in:\n<system-reminder>\nthis\n</system-reminder>",
        "```\nline\n<system-reminder>this</system-reminder>",
        "<command-name> is a tag I want to parse",
        "<command-name>/model</command-name> appears in my log, why?",
        "<task-notification>x</task-notification> means what?",
        "[Request interrupted by user] is printed too often",
        "<div>centre this</div>",
    ],
)
def test_a_typed_tag_stays_in_the_prompt(tmp_path, words):
    assert [(m.role, m.blocks) for m in read(tmp_path, user(words)).one.messages] == [("user", [Text(words)])]


@pytest.mark.parametrize("words", ["<system-reminder>x</system-reminder>", "<bash-stdout>x</bash-stdout>"])
def test_a_record_marked_as_typed_may_be_a_wrapper_and_nothing_else(tmp_path, words):
    assert said(read(tmp_path, user(words, origin={"kind": "human"})).one, "user") == [words]


@pytest.mark.parametrize(
    "content",
    [
        "<system-reminder>\nnote\n</system-reminder>\nFix it",
        "<system-reminder>a</system-reminder><system-reminder>b</system-reminder>Fix it",
        "Fix it\n\n<system-reminder>\nnote\n</system-reminder>",
        "<ide_opened_file>The user opened the file a.py in the IDE.</ide_opened_file> Fix it",
        [text("<system-reminder>note</system-reminder>"), text("Fix it")],
    ],
)
def test_wrappers_are_peeled_off_a_prompt(tmp_path, content):
    assert said(read(tmp_path, user(content)).one, "user") == ["Fix it"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            user(
                "<command-message>x</command-message>\n<command-name>/fix</command-name>\n"
                "<command-args>the <b>bold</b> bug</command-args>"
            ),
            [("command", "/fix the <b>bold</b> bug")],
        ),
        (user("<local-command-stdout>Set to \x1b[1mopus\x1b[22m</local-command-stdout>"), [("output", "Set to opus")]),
        (user("<local-command-stdout></local-command-stdout>"), []),
        (user("<bash-input>ls</bash-input>"), [("command", "! ls")]),
        (user("<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>"), [("output", "a")]),
        (user("[Request interrupted by user]"), [("interruption", "Request interrupted by user")]),
        (
            user("<task-notification><task-id>1</task-id><summary>Done</summary></task-notification>\nRead it at /t"),
            [("notification", "Done")],
        ),
        (
            user("<ide_selection>The user selected lines 1 to 1 from a.py:\nx = 1</ide_selection>"),
            [("context", "The user selected lines 1 to 1 from a.py:\nx = 1")],
        ),
        (user("Skill text", isMeta=True), [("context", "Skill text")]),
        (user("[Image: source: /tmp/a.png]", isMeta=True), []),
        (user("<local-command-caveat>Caveat</local-command-caveat>", isMeta=True), []),
        (user("From a peer", origin={"kind": "peer"}), [("notification", "From a peer")]),
        (user("Wake up", promptSource="system"), [("notification", "Wake up")]),
        (user("So far: much", isCompactSummary=True), [("compaction", "So far: much")]),
        (reply("API Error: 500", model="<synthetic>", isApiErrorMessage=True), [("error", "API Error: 500")]),
        (reply("No response requested.", model="<synthetic>"), []),
        (
            record("system", subtype="api_error", error={"status": 429, "error": {"message": "Slow"}}, retryAttempt=2),
            [("error", "API error 429: Slow (retry 2)")],
        ),
        (
            record("system", subtype="local_command", content="<command-name>/usage</command-name>"),
            [("command", "/usage")],
        ),
        (record("system", subtype="turn_duration"), []),
        (
            attachment("file", filename="a.py", content={"file": {"content": "x = 1"}}),
            [("context", "Attached a.py\n\nx = 1")],
        ),
        (
            attachment("hook_blocking_error", hookName="Stop", blockingError={"blockingError": "lint"}),
            [("error", "Hook Stop failed\n\nlint")],
        ),
        (attachment("queued_command", prompt="Done", commandMode="task-notification"), [("notification", "Done")]),
        (attachment("skill_listing", content="many"), []),
        ({"type": "api-request-blob", "message": {"role": "user", "content": "go"}}, []),
        (record("progress", data={"message": user("copy")}), []),
    ],
)
def test_what_the_program_wrote_is_an_event_or_nothing(tmp_path, written, expected):
    found = read(tmp_path, user("go"), written)
    assert events(found.one) == expected
    assert [m.role for m in found.one.messages if m.role != "event"] == ["user"]
    assert (found.notes.problems, found.notes.unknown_kinds) == ([], {})


@pytest.mark.parametrize(
    ("content", "details", "expected"),
    [
        ("1→x\n\n<system-reminder>\nnote\n</system-reminder>\n", None, "1→x"),
        ("<system-reminder>The file is empty.</system-reminder>", None, "The file is empty."),
        ("a\n<system-reminder>b</system-reminder>", {"stdout": "a\n<system-reminder>b</system-reminder>"}, None),
        ("The user doesn't want to proceed. the user said:\nkeep\n<system-reminder>b</system-reminder>", "no", None),
        ("<tool_use_error>No such file</tool_use_error>", [], "No such file"),
        ([text("a"), {"type": "tool_reference", "tool_name": "Grep"}], None, "a\nGrep"),
    ],
)
def test_a_result_loses_only_what_was_appended_to_it(tmp_path, content, details, expected):
    found = read(tmp_path, user("go"), result("a", content, toolUseResult=details))
    assert blocks(found.one, ToolResult) == [ToolResult("a", expected or content)]


def test_pictures_and_documents_become_assets(tmp_path):
    document = {"type": "document", "title": "notes", "source": {"type": "text", "data": "plain"}}
    found = read(tmp_path, user([PICTURE, document]), result("a", [text("shot"), PICTURE]))
    assert [[type(b) for b in m.blocks] for m in found.one.messages] == [[Image, Attachment], [ToolResult, Image]]
    assert sorted(found.assets.values()) == [b"plain", base64.b64decode(PNG)]


def test_a_server_tool_has_its_call_and_its_result(tmp_path):
    hits = [{"type": "web_search_result", "title": "Tides", "url": "https://example.com"}]
    searched = {"type": "web_search_tool_result", "tool_use_id": "w", "content": hits}
    found = read(tmp_path, user("go"), reply({**call("w", "web_search"), "type": "server_tool_use"}, searched))
    assert blocks(found.one, ToolCall | ToolResult) == [
        ToolCall("w", "web_search", {}),
        ToolResult("w", "Tides (https://example.com)"),
    ]


def queued(prompt):
    return attachment("queued_command", prompt=prompt, commandMode="prompt")


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([queue("enqueue", "a"), queue("enqueue", "b"), queue("remove"), queue("remove")], ["a", "b"]),
        ([queue("enqueue", "a"), queue("enqueue", "b"), queue("remove", "b")], ["b"]),
        ([queue("enqueue", "a"), queue("dequeue"), user("a")], ["a"]),
        ([queue("enqueue", "a"), queue("remove"), queued("a")], ["a"]),
        ([queue("enqueue", "a"), queued("a"), queue("remove")], ["a"]),
        ([queue("enqueue", "a"), queue("remove"), queued("a"), queue("enqueue", "a"), queue("remove")], ["a", "a"]),
        ([queue("enqueue", "a"), queue("popAll"), queue("enqueue", "b"), queue("remove")], ["b"]),
        ([queue("enqueue", "/model"), queue("remove")], []),
        ([queue("enqueue", "/etc/hosts is wrong"), queue("remove")], ["/etc/hosts is wrong"]),
        ([queue("enqueue", "<task-notification>x</task-notification>"), queue("remove")], []),
        (
            [
                queue("enqueue", "<task-notification>x</task-notification>"),
                *(queue("enqueue", "a"), queue("dequeue"), user("a"), queue("remove")),
            ],
            ["a"],
        ),
    ],
)
def test_a_prompt_typed_while_the_agent_worked_stands_once(tmp_path, records, expected):
    assert said(read(tmp_path, user("go"), *records).one, "user") == ["go", *expected]


def test_a_queued_prompt_keeps_its_picture(tmp_path):
    found = read(tmp_path, user("go"), queue("enqueue", "see"), queue("remove"), queued([text("see"), PICTURE]))
    assert [type(block) for block in found.one.messages[-1].blocks] == [Text, Image]
    assert len(found.one.messages) == 2


def rewound(conversation):
    return [m.blocks[0].text for m in conversation.messages if m.rewound]


def test_a_second_prompt_below_one_point_rewinds_the_first(tmp_path):
    found = read(
        tmp_path,
        *(user("one"), reply("1", uuid="point"), record("system", subtype="turn_duration")),
        *(user("two"), reply("2", parentUuid="never written"), user("three", parentUuid="point"), reply("3")),
    )
    assert rewound(found.one) == ["two", "2"]


def test_the_first_prompt_can_be_rewound(tmp_path):
    assert rewound(read(tmp_path, user("one"), reply("1"), user("two", parentUuid=None)).one) == ["one", "1"]


def test_shared_and_missing_parents_are_no_branch(tmp_path):
    found = read(
        tmp_path,
        *(user("one"), reply(call("a"), call("b"), uuid="calls"), record("progress")),
        *(result("a", "x", parentUuid="calls"), result("b", "y", parentUuid="calls")),
        *(user("two", parentUuid="lost"), reply("2"), user("three", parentUuid="lost")),
        *(record("system", subtype="compact_boundary", parentUuid=None), user("four")),
    )
    assert (rewound(found.one), said(found.one, "user")) == ([], ["one", "two", "three", "four"])


def test_a_record_that_stands_twice_is_read_once(tmp_path):
    first = user("continue")
    assert said(read(tmp_path, first, reply("ok"), first, user("continue")).one, "user") == ["continue"] * 2


def test_growth_keeps_every_key_and_only_adds_blocks(tmp_path):
    records = (
        *(user("go"), reply("Looking.", id="m"), queue("enqueue", "more"), reply(call("a"), id="m")),
        *(result("a", "out"), queue("remove"), queued("more"), reply("Done."), user("<bash-input>ls</bash-input>")),
    )
    whole = read(tmp_path, *records).one.messages
    for end in range(1, len(records)):
        for early, late in zip(read(tmp_path, *records[:end]).one.messages, whole, strict=False):
            assert (early.key, early.blocks) == (late.key, late.blocks[: len(early.blocks)])


def test_unknown_kinds_are_counted_and_their_text_is_kept(tmp_path):
    found = read(tmp_path, user("go"), {"type": "hologram"}, attachment("odour"), reply({"type": "aria", "text": "la"}))
    assert found.notes.unknown_kinds == {"record hologram": 1, "attachment odour": 1, "block aria": 1}
    assert said(found.one, "assistant") == ["la"]


def test_a_field_of_the_wrong_type_costs_only_itself(tmp_path):
    found = read(
        tmp_path, user("one", timestamp="soon"), user(7), record("user", message="two"), user("three", cwd=[], uuid={})
    )
    assert said(found.one, "user") == ["one", "two", "three"]
    assert found.one.messages[0].time is None
    assert [problem.line for problem in found.notes.problems] == [1, 2, 3, 4]
