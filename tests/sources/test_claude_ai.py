import json

from exporter.model import Attachment, Thinking, ToolCall, ToolResult
from exporter.sources.claude_ai import SOURCE
from tests.support import FIXTURES, blocks, read_home, said

EXPORT = FIXTURES / "claude-ai/export"


def read(tmp_path, value):
    (tmp_path / "any name.json").write_text(json.dumps(value))
    return read_home(SOURCE, tmp_path, imports=[tmp_path / "any name.json"])


def test_a_turn_is_cut_at_its_results_and_the_older_edit_is_marked(tmp_path):
    rota = read_home(SOURCE, tmp_path, imports=[EXPORT]).one
    assert [(m.role, m.rewound) for m in rota.messages][2:] == [
        ("assistant", False),
        ("tool", False),
        ("assistant", False),
        ("user", True),
        ("user", False),
    ]
    assert said(rota, "user") == ["Draw up a rota", "```\nAna, Bo, Cy\n```", "Skip Mondays", "Skip Sundays"]
    assert (said(rota, "event"), said(rota, "assistant")) == (["beds.csv:\nbed,litres"], ["Here is the rota."])
    assert blocks(rota, Attachment) == [Attachment(None, "beds.csv"), Attachment(None, "map.png")]
    assert blocks(rota, ToolResult) == [ToolResult(blocks(rota, ToolCall)[0].call_id, "OK")]
    assert (rota.title, rota.project) == ("Watering rota", "Allotment")


def test_memories_and_project_texts_are_filed_under_their_project(tmp_path):
    assert {memory.text: memory.project for memory in read_home(SOURCE, tmp_path, imports=[EXPORT]).memories} == {
        "Gardens at weekends.": "",
        "Has six beds.": "Allotment",
        "The soil is clay.": "Allotment",
        "No hoses.": "Allotment",
    }


def test_an_old_chat_keeps_its_order_and_shows_its_artifact_as_code(tmp_path):
    reply = (
        '<antThinking>Short.</antThinking>\n<antArtifact title="Sum" language="python">\n  1 + 1\n</antArtifact>\nDone'
    )
    messages = [
        {"uuid": "a", "sender": "human", "text": "Add", "created_at": "2024-07-01T10:00:09Z"},
        {"uuid": "b", "sender": "assistant", "text": reply, "created_at": None},
    ]
    found = read(tmp_path, [{"uuid": "c", "chat_messages": messages}]).one
    assert (blocks(found, Thinking), said(found, "assistant")) == (
        [Thinking("Short.")],
        ["Sum\n\n```python\n  1 + 1\n```", "Done"],
    )
    assert [(m.time, m.rewound) for m in found.messages] == [("2024-07-01T10:00:09Z", False), (None, False)]


def test_a_list_of_downloads_says_what_to_fetch(tmp_path):
    found = read(tmp_path, {"data_files": [{"filename": "conversations-000.zip", "url": "https://example.org/1"}]})
    assert "Download conversations-000.zip" in str(*found.notes.problems)
