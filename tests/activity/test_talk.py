"""What was said, and the titles that come from it."""

import pytest

from exporter.activity.recognition import actions
from exporter.activity.talk import story, talk
from exporter.activity.titles import derived_title, has_derived_title, words_after
from exporter.model import Conversation, Message, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common.answers import with_answers
from tests.site.support import reply, used, user

REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
PLAN = "# Plan: Sort the seeds by month\n\n## Context\n\nThe drawer is a mess."


def event(kind, text):
    return Message("event", [Text(text)], kind=kind)


def said(*messages):
    return [(one.speaker, one.kind, one.text) for one in talk(messages)]


def title(*messages, **fields):
    return derived_title(Conversation("claude-code", "id", list(messages), **fields))


def test_the_story_has_one_line_for_all_calls_between_two_things_said():
    messages = [user("Why?"), *used("Read", {"path": "a.py"}, "x", "1"), event("context", "noise")]
    messages += [Message("assistant", [Thinking("Hm")]), *used("Bash", {"command": "ls"}, "x", "2"), reply("So.")]
    told = story(talk(messages), actions(messages))
    assert [(one.place.message, one.text) for one in told] == [(0, "Why?"), (1, "Read a.py, ran 1 command"), (7, "So.")]


@pytest.mark.parametrize("after", [[], [user("Keep them", kind="refusal")]], ids=["format 1", "parsed anew"])
def test_words_typed_when_refusing_are_the_persons_once(after):
    refused = used("Bash", {"command": "rm x"}, REFUSED + "Keep them", is_error=True)
    assert said(*refused, *after) == [("user", "refusal", "Keep them")]


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("AskUserQuestion", {"questions": [{"question": "Which?", "options": [{"label": "A", "description": "a"}]}]}),
        ("AskQuestion", {"questions": [{"prompt": "Which?", "options": [{"id": "1", "label": "A: a"}]}]}),
        ("ask_user", {"question": "Which?", "choices": ["A: a"]}),
    ],
)
def test_a_question_is_talk_with_its_options(name, given):
    answered = 'User has answered your questions: "Which?"="A". You can now continue with it.'
    assert said(*used(name, given, answered)) == [("assistant", "question", "Which?\n- A: a"), ("user", "answer", "A")]


@pytest.mark.parametrize(
    ("result", "after", "verdict"),
    [
        ("User has approved your plan.", [], "approved"),
        (REFUSED + "Shorter", [], "sent back"),
        ("The user doesn't want to proceed with this tool use.", [user("No")], "sent back"),
        ("The user doesn't want to proceed with this tool use.", [], "proposed"),
        ("The user doesn't want to proceed with this tool use.", [event("plan", PLAN)], "approved"),
    ],
)
def test_a_plan_knows_what_became_of_it(result, after, verdict):
    assert talk([*used("ExitPlanMode", {"plan": PLAN}, result), *after])[0].verdict == verdict


def test_a_plan_in_a_reply_or_handed_over_is_the_agents():
    expected = [("assistant", "plan", PLAN)]
    assert said(reply(f"<proposed_plan>\n{PLAN}\n</proposed_plan>")) == expected
    assert said(event("plan", PLAN)) == said(user(f"Implement the following plan:\n\n{PLAN}")) == expected


def test_a_slash_command_is_talk_only_where_it_is_put_to_the_agent():
    messages = [event("command", "/model opus"), event("output", "Set"), event("command", "/review"), reply("Fine")]
    assert said(*messages, event("command", "/exit")) == [
        ("user", "request", "/review"),
        ("assistant", "reply", "Fine"),
    ]


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([user("hi"), reply("Hello!"), user("ok, thanks"), user("Water the beans")], "Water the beans"),
        ([user("你好"), user("修复登录")], "修复登录"),
        ([event("plan", PLAN)], "Sort the seeds by month"),
        ([event("plan", "# Plan\n\n## Goal\n\nDry the herbs")], "Dry the herbs"),
        ([event("command", "/debug - why is the pump so loud")], "why is the pump so loud"),
        ([event("command", "/review"), reply("Done"), user("Now fix the valve")], "/review · Now fix the valve"),
        ([event("command", "/clear"), reply("Ready"), user("Now fix the valve")], "Now fix the valve"),
        ([user("## User Input\n\n```text\nAdd a rain gauge\n```\n\nConsider the above.")], "Add a rain gauge"),
        ([user("# Give the shed a new roof\n\nIt leaks.")], "Give the shed a new roof"),
        ([user("<task>\nPrune the plum tree\n</task>")], "Prune the plum tree"),
        ([user("I got this:\n\nValueError: dry soil")], "I got this: ValueError: dry soil"),
        ([user("fix tests")], "fix tests · garden/hose"),
        ([user("hello"), reply("Hello!")], "garden/hose"),
    ],
)
def test_a_title_is_the_first_thing_said_that_has_content(messages, expected):
    assert title(*messages, git_branch="garden/hose") == expected


def test_only_a_title_that_nobody_chose_counts_as_derived():
    messages = [user("hi"), user("Water the beans")]
    titles = ("hi", "Water the beans", "The agent's own")
    assert [has_derived_title(Conversation("s", "id", messages, one)) for one in titles] == [True, True, False]
    assert not has_derived_title(Conversation("s", "id", messages, "hi", own_title=True))


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([user("Water the beans"), reply("Done"), user("yes"), user("And the peas")], "And the peas"),
        ([event("plan", PLAN)], "The drawer is a mess."),
        ([user("word " * 16 + "and the rest")], "…and the rest"),
    ],
)
def test_a_row_goes_on_where_the_title_ends(messages, expected):
    assert " · ".join(words_after(title(*messages), talk(messages))) == expected


def test_a_plan_that_was_written_into_a_file_is_talk_as_it_stood_when_proposed():
    def called(id, name, given, result="ok"):
        return [
            Message("assistant", [ToolCall(id, name, given)], key=id),
            Message("tool", [ToolResult(id, result)], key=f"r{id}"),
        ]

    file, swap = "/home/dev/.vibe/plans/1-oven.md", "<<<<<<< SEARCH\nGas.\n=======\nWood.\n>>>>>>> REPLACE"
    messages = with_answers(
        [
            *called("1", "write_file", {"path": file, "content": "# Oven\nGas.\n"}),
            *called("2", "write_file", {"path": "/home/dev/notes.md", "content": "other"}),
            *called("3", "exit_plan_mode", {}, "switched: False\nmessage: Staying in plan mode. User feedback: no gas"),
            *called("4", "search_replace", {"file_path": file, "content": swap}),
            *called("5", "exit_plan_mode", {}, "switched: True\nmessage: Switched to accept-edits mode."),
            *called("6", "edit", {"path": file, "old_string": "not there", "new_string": "x"}),
            *called("7", "exit_plan_mode", {}),
        ]
    )
    assert [(said.text, said.verdict) for said in talk(messages)] == [
        ("# Oven\nGas.\n", "sent back"),
        ("no gas", None),
        ("# Oven\nWood.\n", "approved"),
    ]
