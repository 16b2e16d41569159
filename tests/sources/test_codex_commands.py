"""A Codex command is one step, whether it was polled or run from the JavaScript of an `exec` call."""

import json

import pytest

from exporter.activity import facts
from exporter.activity.actions import Script
from exporter.activity.recognition import actions
from exporter.model import POLL, ToolCall, ToolResult, total_usage
from tests.sources.test_codex_records import completed, event, item, read, reply, tokens, user
from tests.support import blocks

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-old\n+new\n*** End Patch"


def call(name, call_id, **arguments):
    return item("function_call", name=name, call_id=call_id, arguments=json.dumps(arguments))


def answer(call_id, text, code=None):
    """Without an exit code, the command is still running as session 7."""
    state = "Process running with session ID 7" if code is None else f"Process exited with code {code}"
    header = f"Chunk ID: 1f\nWall time: 1.0 seconds\n{state}\nOriginal token count: 2\nOutput:\n"
    return item("function_call_output", call_id=call_id, output=header + text)


def script(call_id, source):
    return item("custom_tool_call", name="exec", call_id=call_id, input=source)


def printed(call_id, *texts, state="Script completed"):
    texts = (f"{state}\nWall time 0.2 seconds\nOutput:\n", *texts)
    return item("custom_tool_call_output", call_id=call_id, output=[{"type": "input_text", "text": t} for t in texts])


def as_json(output, **fields):
    return json.dumps({"chunk_id": "1f", "wall_time_seconds": 0.1, **fields, "output": output})


def steps(conversation):
    done = actions(conversation.messages, conversation.cwd)
    return [(one.subject, one.output.split(), one.outcome) for one in done if not isinstance(one, Script)]


POLLED = [
    *(user("test it"), call("exec_command", "a", cmd="make test"), answer("a", "one\n")),
    *(call("write_stdin", "b", session_id=7, chars=""), tokens(10, 10), answer("b", "")),
    *(call("exec_command", "c", cmd="ls"), answer("c", "a.py\n", 0)),
    *(call("write_stdin", "d", session_id=7), answer("d", "two\n", 2), reply("It fails.")),
]


def test_a_polled_command_has_the_output_of_all_its_polls_and_its_true_result(tmp_path):
    conversation = read(tmp_path, *POLLED).one
    assert steps(conversation) == [
        ("make test", "one Process exited with code 2 two".split(), "failed"),  # noqa: SIM905
        ("ls", ["a.py"], "succeeded"),
    ]
    assert {message.kind for message in conversation.messages if not message.blocks} == {POLL}
    assert total_usage(conversation.messages).cache_read == 5


def test_a_thread_that_is_read_in_the_middle_of_a_command_only_grows(tmp_path):
    whole = [(m.key, m.blocks) for m in read(tmp_path, *POLLED).one.messages]
    for end in range(1, len(POLLED)):
        start = [(m.key, m.blocks) for m in read(tmp_path, *POLLED[:end]).one.messages]
        assert start == whole[: len(start)]


def test_what_was_typed_into_a_command_stays_a_call(tmp_path):
    records = [call("exec_command", "a", cmd="npm init"), answer("a", "Sure?")]
    records += [call("write_stdin", "b", session_id=7, chars="y\n"), answer("b", "Made", 0)]
    assert [step[:2] for step in steps(read(tmp_path, *records).one)] == [
        ("npm init", ["Sure?", "Made"]),
        ('"y\\n"', []),
    ]


def test_a_command_that_ends_after_its_last_poll_gets_the_rest_from_its_event(tmp_path):
    ended = event("exec_command_end", call_id="a", command=["make"], aggregated_output="one\ntwo\n", exit_code=1)
    found = read(tmp_path, call("exec_command", "a", cmd="make"), answer("a", "one\n"), ended, event("task_complete"))
    assert [(result.text, result.is_error) for result in blocks(found.one, ToolResult)] == [
        ("one\n", False),
        ("Process exited with code 1\ntwo\n", True),
    ]


def test_a_script_of_one_command_is_that_command_and_keeps_its_source(tmp_path):
    source = 'const r = await tools.exec_command({cmd: "make \\"all\\""});\ntext(JSON.stringify(r));'
    conversation = read(tmp_path, script("a", source), printed("a", as_json("broken", exit_code=2))).one
    assert blocks(conversation, ToolCall) == [
        ToolCall("a", "exec_command", {"cmd": 'make "all"', "exec_program": source})
    ]
    assert blocks(conversation, ToolResult) == [ToolResult("a", "Process exited with code 2\nbroken", True)]


@pytest.mark.parametrize(
    "source",
    [
        'text((await tools.exec_command({cmd: "cat a"})).output);'
        'text((await tools.exec_command({"cmd": `cat b`})).output)',
        'for (const name of ["a", "b"]) { const r = await tools.exec_command({cmd: `cat ${name}`}); text(r.output) }',
        'const all = await Promise.all(["a", "b"].map(n => tools.exec_command({cmd: "cat " + n})));'
        "all.forEach(r => text(r.output))",
        'const run = cmd => tools.exec_command({cmd}); const [a, b] = await Promise.all([run("cat a"), run("cat b")]);'
        "text(a.output); text(b.output)",
        'const all = ["cat x", "cat y"].map(s => s.replaceAll("x", "a").replace(/y/g, "b"));'
        "(await Promise.all(all.map(async cmd => (await tools.exec_command({cmd})).output))).forEach(text)",
    ],
    ids=["in a row", "in a loop", "mapped", "through a function", "with replacements"],
)
def test_each_command_of_a_script_is_a_call_with_its_own_output(tmp_path, source):
    conversation = read(tmp_path, script("a", source), printed("a", "first", "second")).one
    assert steps(conversation) == [("cat a", ["first"], "succeeded"), ("cat b", ["second"], "succeeded")]
    assert blocks(conversation, ToolCall)[0].input == {"exec_program": source}


@pytest.mark.parametrize(
    "source",
    [
        'if (load("wanted")) text(await tools.exec_command({cmd: "rm a"}))',
        'text(await tools.exec_command({cmd: load("command")}))',
        'text(await tools.exec_command({cmd: "rm a".replace(/.$/g, "b")}))',
        '// tools.exec_command({cmd: "rm a"})\ntext("tools.exec_command({cmd: 1})")',
        'text(await tools.exec_command({cmd: "rm a"}',
        'for (;;) { for (let i = 0; i < 999999; i++) await tools.exec_command({cmd: "rm a"}) }',
        "const f = () => f(); f()",
        'let s = "ab"; for (let i = 0; i < 99; i++) s += s; tools.exec_command({cmd: s})',
        "text(" + "[" * 5000 + "]" * 5000 + ")",
    ],
    ids=["perhaps", "unknown", "by a pattern", "quoted", "syntax error", "endless", "recursive", "huge", "deep"],
)
def test_a_script_whose_calls_are_not_certain_stays_a_script_with_its_output(tmp_path, source):
    conversation = read(tmp_path, script("a", source), printed("a", "told")).one
    assert blocks(conversation, ToolCall) == [ToolCall("a", "exec", {"input": source})]
    assert blocks(conversation, ToolResult) == [ToolResult("a", "told")]


def test_an_object_that_gathers_the_answers_is_shared_out(tmp_path):
    source = 'const a = await tools.exec_command({cmd: "ls"}), b = await tools.exec_command({cmd: "make"});'
    source += 'text(JSON.stringify({files: a.output, log: b.output, ended: b.exit_code, note: "kept"}))'
    told = json.dumps({"files": "a.py", "log": "broken", "ended": 2, "note": "kept"})
    conversation = read(tmp_path, script("a", source), printed("a", told)).one
    assert blocks(conversation, ToolResult) == [
        ToolResult("a.1", "a.py"),
        ToolResult("a.2", "broken\nProcess exited with code 2", True),
        ToolResult("a", "note: kept"),
    ]


def test_an_answer_that_is_printed_apart_from_its_output_still_tells_the_result(tmp_path):
    source = 'const {output, ...rest} = await tools.exec_command({cmd: "make"}); text(rest); text(output)'
    rest = json.dumps({"chunk_id": "1f", "wall_time_seconds": 0.1, "exit_code": 2})
    conversation = read(tmp_path, script("a", source), printed("a", rest, "broken")).one
    assert blocks(conversation, ToolResult) == [ToolResult("a", "Process exited with code 2\nbroken", True)]


def test_a_commit_is_followed_through_a_wait_and_a_second_script(tmp_path):
    conversation = read(
        tmp_path,
        script("a", 'text(await tools.exec_command({cmd: "git commit -m Tidy"}))'),
        printed("a", state="Script running with cell ID 3"),
        *(call("wait", "b", cell_id="3"), printed("b", as_json("hook\n", session_id=7))),
        script("c", "text(await tools.write_stdin({session_id: 7}))"),
        printed("c", as_json("[main 1a2b3c4] Tidy\n", exit_code=0)),
    ).one
    assert steps(conversation) == [("git commit -m Tidy", ["hook", "[main", "1a2b3c4]", "Tidy"], "succeeded")]
    assert [commit.hash for commit in facts.commits(conversation, actions(conversation.messages))] == ["1a2b3c4"]


def test_a_poll_that_was_given_up_is_no_failure_of_its_command(tmp_path):
    conversation = read(
        tmp_path,
        *(call("exec_command", "a", cmd="make"), answer("a", "")),
        script("b", "text(await tools.write_stdin({session_id: 7}))"),
        printed("b", state="Script running with cell ID 3"),
        *(call("wait", "c", cell_id="3", terminate=True), printed("c", state="Script terminated")),
        *(call("write_stdin", "d", session_id=7), answer("d", "built", 0)),
    ).one
    assert blocks(conversation, ToolResult) == [ToolResult("a", "built")]


def test_a_patch_in_a_script_changes_its_file_once(tmp_path):
    changes = {"/work/app/a.py": {"type": "update", "unified_diff": "@@\n-old\n+new\n"}}
    conversation = read(
        tmp_path,
        script("a", f"const patch = {json.dumps(PATCH)}; text(await tools.apply_patch(patch))"),
        event("patch_apply_end", call_id="exec-1", success=True, stdout="Success.", changes=changes),
        printed("a", "{}"),
    ).one
    edits = facts.edits(conversation, actions(conversation.messages, conversation.cwd))
    assert [(edit.path, edit.added, edit.removed) for edit in edits] == [("a.py", 1, 1)]


def test_events_tell_what_a_script_did_where_its_source_does_not(tmp_path):
    conversation = read(
        tmp_path,
        script("a", "for (const one of load('jobs')) text(await tools.exec_command(one))"),
        completed("CommandExecution", id="1", command=["sh", "-lc", "make check"], aggregated_output="all passed"),
        completed("CommandExecution", id="2", command=["rm", "a b"], aggregated_output="denied", exit_code=1),
        printed("a", "all passed"),
    ).one
    assert [(subject, outcome) for subject, _, outcome in steps(conversation)[1:]] == [
        ("make check", "succeeded"),
        ("rm 'a b'", "failed"),
    ]
    assert sum(result.text.count("all passed") for result in blocks(conversation, ToolResult)) == 1
