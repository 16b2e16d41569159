from exporter.model import Thinking, ToolCall, Usage
from tests.sources.homes import events, read_fixture, rewound
from tests.support import said


def test_only_a_rewind_marks_messages_and_a_missing_parent_does_not(tmp_path):
    flour = read_fixture("qwen-code", tmp_path)["flour"]
    assert said(flour, "user") == ["Order flour as in @stock.md", "Rye", "Ten sacks", "Two sacks"]
    assert (flour.title, rewound(flour)) == ("Flour", ["Ten sacks"])
    assert [kind for kind, _ in events(flour)] == ["context", "notification", "command"]


def test_lines_with_one_id_are_one_reply_whose_thinking_counts_once(tmp_path):
    (reply,) = [m for m in read_fixture("qwen-code", tmp_path)["flour"].messages if m.role == "assistant"]
    assert (list(map(type, reply.blocks)), reply.usage, reply.model) == (
        [Thinking, ToolCall],
        Usage(30, 8, 20),
        "qwen3-coder",
    )


def test_a_sub_agent_stands_apart_though_its_lines_carry_its_parents_id(tmp_path):
    found = read_fixture("qwen-code", tmp_path)
    mill = found["flour/agent-mill"]
    assert (mill.parent, mill.parent_call, mill.title) == (found["flour"].id, "m", "Mill")
