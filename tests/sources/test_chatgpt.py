import json

import pytest

from exporter.model import Attachment, Image, Thinking, ToolCall, ToolResult
from exporter.sources.chatgpt import SOURCE
from tests.support import FIXTURES, blocks, read_home, said

EXPORT = FIXTURES / "chatgpt/export"


def read(tmp_path, *messages):
    mapping = {f"n{i}": {"parent": f"n{i - 1}", "message": message} for i, message in enumerate(messages)}
    (tmp_path / "conversations.json").write_text(json.dumps({"conversations": [{"id": "c", "mapping": mapping}]}))
    return read_home(SOURCE, tmp_path, imports=[tmp_path])


def message(role, text, **metadata):
    return {"author": {"role": role}, "content": {"content_type": "text", "parts": [text]}, "metadata": metadata}


def test_the_live_branch_follows_current_node_and_a_newer_retry_is_marked(tmp_path):
    found = read_home(SOURCE, tmp_path, imports=[EXPORT])
    leaves = found["leaves"]
    assert [(m.key, m.role, m.rewound) for m in leaves.messages] == [
        ("custom", "event", False),
        ("ask", "user", False),
        ("retry", "assistant", True),
        ("think", "assistant", False),
        ("call", "assistant", False),
        ("found", "tool", False),
        ("answer", "assistant", False),
    ]
    assert blocks(leaves, Thinking) == [Thinking("Looks like chlorosis.")]
    assert blocks(leaves, ToolCall) == [ToolCall("call", "web.run", {"q": "chlorosis"})]
    assert blocks(leaves, ToolResult)[0].call_id == "call"
    assert said(leaves, "assistant")[-1] == "They lack iron. ([Chlorosis](https://example.org/iron))"
    assert [image.name for image in blocks(leaves, Image)] == ["leaf.png"]
    assert (leaves.messages[-1].model, found.notes.problems, found.notes.unknown_kinds) == ("gpt-5", [], {})


def test_every_shard_is_read_and_a_voice_chat_has_its_words(tmp_path):
    assert said(read_home(SOURCE, tmp_path, imports=[EXPORT])["voice"], "user") == ["When do I sow beans?"]


@pytest.mark.slow
def test_a_chain_of_thousands_keeps_its_order(tmp_path):
    words = [str(number) for number in range(3000)]
    assert said(read(tmp_path, *(message("user", word) for word in words)).one, "user") == words


def test_old_citations_become_links_and_only_to_web_pages(tmp_path):
    pages = [{"metadata": {"title": "A]", "url": "https://example.org/a"}}, {"metadata": {"url": "javascript:x"}}]
    found = read(tmp_path, message("assistant", "So【1†source】, so【2†source】", citations=pages))
    assert said(found.one, "assistant") == ["So ([A\\]](https://example.org/a)), so【2†source】"]


def test_a_chat_gets_neither_the_account_file_nor_a_linked_one(tmp_path):
    (tmp_path / "user.json").write_text("private")
    (tmp_path / "file-abc-key.txt").symlink_to(tmp_path / "user.json")
    found = read(tmp_path, message("user", "", attachments=[{"id": "user"}, {"id": "file-abc", "name": "key.txt"}]))
    assert (blocks(found.one, Attachment), found.assets) == (
        [Attachment(None, "user"), Attachment(None, "key.txt")],
        {},
    )


def test_drift_is_reported_and_costs_nothing_else(tmp_path):
    novel = {"author": {"role": "assistant"}, "content": {"content_type": "novel"}}
    found = read(tmp_path, {"author": {"role": "user"}, "content": 3}, novel, message("user", "fine"))
    assert (said(found.one, "user"), found.notes.unknown_kinds, len(found.notes.problems)) == (
        ["fine"],
        {"content novel": 1},
        1,
    )
