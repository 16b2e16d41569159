"""Who said it in Claude Code, what was rewound, and sub-agents that have no file."""

import pytest

from exporter.model import Text, Thinking, ToolResult, Usage, conversation_id, total_usage
from exporter.sources.claude_code import SOURCE
from tests.sources.test_claude_code_records import (
    PROJECT,
    call,
    chain,
    events,
    queue,
    read,
    record,
    reply,
    result,
    text,
    user,
)
from tests.support import blocks, read_home, said, write_lines

PLANNER = "11111111-2222-4333-8444-555555555555"
HANDOVER = (
    "Implement the following plan:\n\n# Oil the hinges\n\n\nIf you need specific details from "
    "before exiting plan mode, "
    f"read the full transcript at: /home/ana/.claude/projects/x/{PLANNER}.jsonl"
)
NOTICE = "<task-notification>\n<task-id>b1</task-id>\n</task-notification>"
AGENT = "a0123456789abcdef"


def test_a_plan_is_handed_over_by_the_program_and_names_its_session(tmp_path):
    found = read(tmp_path, user(HANDOVER + "\n\nUser feedback on this plan: Use graphite")).one
    assert (events(found), said(found, "user")) == ([("plan", "# Oil the hinges")], ["Use graphite"])
    assert found.details["plan_from"] == conversation_id("claude-code", PLANNER)


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("Operation stopped by hook: frozen", "error"),
        ("Stop hook feedback:\nlint fails", "context"),
        ('<cross-session-message from="x">\nMerged.\n</cross-session-message>', "notification"),
        (
            'Another Claude session sent a message:\n<agent-message from="x">\nDone.\n</agent-message>\n\n'
            "Not the user.",
            "notification",
        ),
        ("This session is being continued from a previous conversation. Summary: x", "compaction"),
    ],
)
def test_stock_text_is_the_programs_unless_marked_as_typed(tmp_path, words, kind):
    found = read(tmp_path, user(words), user(words, promptSource="typed")).one
    assert [(message.role, message.kind) for message in found.messages] == [("event", kind), ("user", None)]


def test_pastes_lose_their_envelopes_and_keep_their_tags(tmp_path):
    pasted = 'Why?\n<pasted_content id="a1">\n<bash-input>ls</bash-input>\n</pasted_content id="a1">\n'
    assert said(read(tmp_path, user(pasted)).one, "user") == ["Why?\n\n<bash-input>ls</bash-input>"]


@pytest.mark.parametrize(
    "fresh_start",
    [
        lambda: [record("progress", parentUuid=None, data={"hookEvent": "SessionStart"}), user("next")],
        lambda: [user(HANDOVER, parentUuid=None)],
        lambda: [user("<command-name>/clear</command-name>", parentUuid=None), user("next")],
    ],
)
def test_a_cleared_context_rewinds_nothing(tmp_path, fresh_start):
    found = read(tmp_path, user("plan it"), reply("Planned."), *fresh_start(), reply("Done.")).one
    assert not any(message.rewound for message in found.messages)


def test_a_prompt_behind_a_notice_is_absorbed_first(tmp_path):
    found = read(tmp_path, user("go"), queue("enqueue", NOTICE), queue("enqueue", "and this"), queue("remove"))
    assert said(found.one, "user") == ["go", "and this"]


def test_a_prompt_that_had_its_own_turn_after_all_stands_once(tmp_path):
    waiting = [queue("enqueue", NOTICE), queue("enqueue", "and this"), queue("remove"), queue("dequeue")]
    assert said(read(tmp_path, user("go"), *waiting, user("and this")).one, "user") == ["go", "and this"]


@pytest.mark.parametrize("queued", [[], [queue("enqueue", "Skip docs"), queue("remove")]])
def test_a_prompt_appended_to_a_result_is_the_persons_once(tmp_path, queued):
    output = (
        "ok\n<system-reminder>\nThe user sent the following message:\nSkip docs\n\nPlease address this "
        "message.\n</system-reminder>"
    )
    found = read(tmp_path, user("go"), reply(call("c")), result("c", output), *queued)
    assert said(found.one, "user") == ["go", "Skip docs"]


def test_an_advisors_tokens_count(tmp_path):
    answer = reply("Sound.", output=5)
    steps = [{"type": "message", "output_tokens": 5}, {"type": "advisor_message", "output_tokens": 70}]
    answer["message"]["usage"]["iterations"] = steps
    assert total_usage(read(tmp_path, user("go"), answer).one.messages) == Usage(output=75)


def test_a_side_question_leaves_out_its_copy_of_the_parent(tmp_path):
    copied = [user("go"), reply("Gone.", output=9)]
    aside = user("<system-reminder>This is a side question from the user.</system-reminder>\n\nWhere to?")
    write_lines(tmp_path / PROJECT / "s1/subagents/agent-aside_question-1.jsonl", chain(*copied, aside, reply("Home.")))
    child = read(tmp_path, *copied)["s1/agent-aside_question-1"]
    assert [message.blocks for message in child.messages] == [[Text("Where to?")], [Text("Home.")]]


def delegation(home, progress=True, own_file=False):
    task, step, output = (
        user("Count the jars", uuid="t"),
        reply(call("c2"), id="r1", output=3),
        result("c2", "12", uuid="o"),
    )
    own = home / PROJECT / f"s1/subagents/agent-{AGENT}.jsonl"
    if own_file:
        thought = reply({"type": "thinking", "thinking": "Shelf first."}, id="r1")
        write_lines(own, chain(dict(task), thought, dict(step), dict(output), reply("Twelve.")))
    steps = [
        record("progress", parentToolUseID="c1", data={"type": "agent_progress", "agentId": AGENT, "message": inner})
        for inner in (task, step, step, output)
    ]
    done = result("c1", "Twelve.", toolUseResult={"agentId": AGENT, "content": [text("Twelve.")]})
    start = [user("go", uuid="p1"), reply(call("c1", "Task", description="Jars"), id="p2")]
    write_lines(home / PROJECT / "s1.jsonl", chain(*start, *(steps if progress else []), done | {"uuid": "p3"}))
    return own


def test_a_sub_agent_is_recovered_from_progress_records(tmp_path):
    delegation(tmp_path)
    parent, child = read_home(SOURCE, tmp_path).conversations
    assert [message.role for message in child.messages] == ["user", "assistant", "tool", "assistant"]
    assert (child.title, child.parent, said(child, "assistant")) == ("Jars", parent.id, ["Twelve."])
    assert blocks(parent, ToolResult)[0].child == child.id


def test_a_sub_agent_with_its_own_file_stands_once(tmp_path):
    delegation(tmp_path, own_file=True)
    parent, child = read_home(SOURCE, tmp_path).conversations
    assert blocks(child, Thinking) and blocks(parent, ToolResult)[0].child == child.id


def test_a_sub_agent_that_left_no_trace_is_not_named(tmp_path):
    delegation(tmp_path, progress=False)
    assert blocks(read_home(SOURCE, tmp_path).one, ToolResult)[0].child is None


@pytest.mark.parametrize("progress", [True, False])
def test_a_sub_agents_own_file_wins_whenever_it_was_there(machine, progress):
    delegation(machine.home, progress)
    machine.build()
    own = delegation(machine.home, progress, own_file=True)
    machine.build()
    child = machine.show(f"agent-{AGENT}")
    assert [len(message["blocks"]) for message in child["messages"]] == [1, 2, 1, 1]
    assert "recovered:" not in (machine.out / child["path"]).read_text("utf-8")
    own.unlink()
    machine.build()
    assert machine.show(f"agent-{AGENT}") == child and len(machine.items()) == 2
    assert machine.show("s1")["messages"][-1]["blocks"][0]["child"] == child["id"]
