"""The person's words inside tool results, and the model's thoughts inside its replies."""

import json

import pytest

from exporter.model import Message, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common.answers import with_answers
from exporter.sources.common.prose import with_thinking

REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
ASKED = {
    "questions": [
        {"id": "tint", "question": 'Is "teal" right?', "options": [{"id": "a", "label": "Teal"}]},
        {"id": "size", "question": "How big?"},
    ]
}


def after(name, text, failed=False, input=ASKED):
    call = Message("assistant", [ToolCall("c", name, input)], key="m1")
    result = Message("tool", [ToolResult("c", text, failed)], key="m2")
    first, second, *added = with_answers([call, result])
    assert (first, second) == (call, result)
    return [(message.role, message.kind, message.blocks[0].text) for message in added]


@pytest.mark.parametrize(
    ("name", "text", "failed"),
    [
        ("Bash", REJECTED + "Use make", True),
        ("Bash", REJECTED + "Use make\n\nNote: The user's next message may contain a correction.", True),
        (
            "bash",
            "The user rejected permission to use this specific tool call with the following feedback: Use make",
            True,
        ),
        ("bash", "The user rejected this tool call. User feedback: Use make", True),
        ("Shell", "ERROR: The tool call is rejected by the user. User feedback: Use make", True),
        ("ExitPlanMode", "User wants to revise the plan. Stay in plan mode.\n\nUser feedback: Use make", False),
        ("exit_plan_mode", "Plan rejected. User feedback: Use make\nRevise the plan based on the feedback.", False),
        ("exit_plan_mode", "Error: The user chose to keep planning; their feedback: Use make", True),
    ],
)
def test_words_typed_when_refusing_follow_the_result(name, text, failed):
    assert after(name, text, failed) == [("user", "refusal", "Use make")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "AskUserQuestion",
            'User has answered your questions: "Is "teal" right?"="Teal", "How big?"="A4, "wide"". You can '
            "now continue.",
        ),
        (
            "AskUserQuestion",
            'Your questions have been answered: "Is "teal" right?"="Teal", "How big?"="A4" user notes: '
            '"wide". You can now continue.',
        ),
        (
            "request_user_input",
            {"answers": {"tint": {"answers": ["Teal"]}, "size": {"answers": ["A4", 'user_note: "wide"']}}},
        ),
        ("ask_user", {"answers": {"0": "Teal", "1": 'A4, "wide"'}}),
        (
            "ask_user_question",
            {"answers": [{"id": "tint", "selected": ["Teal"]}, {"selected": ["A4"], "custom": '"wide"'}]},
        ),
        (
            "ask_question",
            {"answers": [{"questionId": "tint", "selectedOptionIds": ["a"]}, {"freeformText": 'A4, "wide"'}]},
        ),
        ("AskQuestion", 'User questions responses:\nQuestion tint: Selected option(s) a\nQuestion size: A4, "wide"'),
        ("clarify", {"responses": [{"question": "?", "user_response": "Teal"}, {"user_response": ["A4", '"wide"']}]}),
        ("ask_user", 'User responded: Teal\nA4, "wide"'),
    ],
)
def test_answers_follow_the_result_a_line_each(name, text):
    assert after(name, text if isinstance(text, str) else json.dumps(text)) == [("user", "answer", 'Teal\nA4, "wide"')]


@pytest.mark.parametrize(
    ("name", "text", "failed"),
    [
        ("Read", REJECTED + "Delete it all", False),
        ("Bash", '{"answers": {"0": "yes"}}', False),
        ("Bash", "The user doesn't want to proceed with this tool use. STOP what you are doing.", True),
        ("AskUserQuestion", '{"answers": {}, "note": "User dismissed the question without answering."}', False),
        ("question", 'User has answered your questions: "How big?"="Unanswered". You can now continue.', False),
    ],
)
def test_output_that_only_looks_like_words_stays_output(name, text, failed):
    assert after(name, text, failed) == []


def test_of_a_wish_to_clarify_only_the_answers_are_the_persons():
    click = "The user wants to clarify these questions."
    text = f'{REJECTED}{click}\n    Start by asking them.\n- "How big?"\n  Answer: A4'
    assert after("AskUserQuestion", text, True) == [("user", "refusal", "A4")]
    assert [told[:2] for told in after("AskUserQuestion", REJECTED + click, True)] == [("event", "notification")]


def test_one_refusal_of_two_calls_is_said_once():
    results = [Message("tool", [ToolResult(id, REJECTED + "No", True)], key=id) for id in "ab"]
    assert [message.key for message in with_answers(results)] == ["a", "a:refusal", "b"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<thinking>\nHm.\n</thinking>\n\nYes.", [Thinking("Hm."), Text("Yes.")]),
        ("One.\n<think>Hm.</think>Two.", [Text("One."), Thinking("Hm."), Text("Two.")]),
        ("<think>\nStill stream", [Thinking("Still stream")]),
        ("```xml\n<thinking>x</thinking>\n```", None),
        ("Write <thinking>x</thinking> first.", None),
        ("<thinking> is the tag to use.", None),
    ],
)
def test_thinking_in_tags_is_told_from_talk_about_the_tags(text, expected):
    assert with_thinking(text) == (expected or [Text(text)])


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("ask_question", "A1: Teal\nA2: Large", "Teal\nLarge"),
        ("ask", 'User answers:\ntint: Teal\nsize: "Large"', "Teal\nLarge"),
        ("ask", "User provided custom input: Teal: dark", "Teal: dark"),
        ("AskQuestion", 'User selected option 1: "Teal"', "Teal"),
        ("question", 'Q1: Tint?\nUser selected: ["a"]\n\nQ2: Large?\nUser answered: yes', "Teal\nyes"),
        ("ask_user_question", "answers: [{'question': 'Tint?', 'answer': \"Ana's\"}]\ncancelled: False", "Ana's"),
    ],
)
def test_answers_in_each_agents_own_wording_are_the_persons_words(name, text, words):
    asked = {"questions": [{"question": "Tint?", "choices": [{"id": "a", "label": "Teal"}]}]}
    assert after(name, text, input=asked) == [("user", "answer", words)]
