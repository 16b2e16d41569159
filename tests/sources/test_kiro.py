from exporter.activity.recognition import actions
from exporter.activity.talk import talk
from exporter.model import Thinking, ToolCall, ToolResult, conversation_id
from tests.homes import Machine
from tests.sources.homes import fixture_home, read_fixture, rewound
from tests.support import said, write_lines


def test_the_log_tells_failures_refusals_and_a_reset(tmp_path):
    proof = read_fixture("kiro", tmp_path)["proof"]
    command, edit = actions(proof.messages)
    assert (command.output, command.outcome) == ("too cold\nexit status: 2", "failed")
    assert (edit.changes[0].new, edit.outcome, said(proof, "user")[-1]) == ("cupboard", "refused", "leave the plan")
    assert (rewound(proof), proof.parent, proof.models) == (["Use the oven"], None, ["auto"])


def test_both_tables_of_the_database_and_the_editors_folder_are_read(tmp_path):
    found = read_fixture("kiro", tmp_path)
    shelf, till = found["shelf"], found["sess_till"]
    assert [(one.kind, one.text) for one in talk(shelf.messages)][1:] == [
        ("refusal", "only the crumbs"),
        ("reply", "Swept."),
    ]
    assert said(found["yeast"], "assistant") == ["Dried."]
    assert [list(map(type, m.blocks)) for m in till.messages][1:3] == [[Thinking, ToolCall], [ToolResult]]
    assert {c.cwd for c in found.conversations} == {"/home/ana/bakery"}


def test_a_conversation_that_moves_from_the_database_to_a_log_stands_once(tmp_path):
    machine, texts = Machine(tmp_path), ["Fresh yeast?", "Dried.", "How much?"]
    fixture_home("kiro", tmp_path)
    machine.build()
    kinds = zip(("Prompt", "AssistantMessage", "Prompt"), texts, strict=True)
    lines = [{"kind": kind, "data": {"content": [{"kind": "text", "data": text}]}} for kind, text in kinds]
    write_lines(machine.home / ".kiro/sessions/cli/yeast.jsonl", lines)
    machine.build()
    assert machine.texts(conversation_id("kiro", "yeast")) == texts
