"""A call that a build first meets in the lesser of an agent's two accounts of a turn."""

import json

import pytest

from exporter.archive.merge import merge
from exporter.model import Conversation, Message, ToolCall

TASK = ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/7"
DIFF = "------- SEARCH\nred\n=======\nblue\n+++++++ REPLACE"
NATIVE = {"type": "tool_use", "id": "t1", "name": "replace_in_file", "input": {"path": "a.css", "diff": DIFF}}
XML = {"type": "text", "text": f"<replace_in_file>\n<path>a.css</path>\n<diff>\n{DIFF}\n</diff>\n</replace_in_file>"}


def calls(machine):
    (item,) = machine.items()
    return [b["input"] for m in machine.show(item["id"])["messages"] for b in m["blocks"] if "input" in b]


@pytest.mark.parametrize("call", [NATIVE, XML])
def test_clines_edit_stands_once_whichever_file_has_it(machine, call):
    edit = json.dumps({"tool": "editedExistingFile", "path": "a.css", "content": DIFF})
    rows = [("text", "Paint it"), ("api_req_started", "{}"), ("tool", edit)]
    shown = [{"ts": 1772359200000 + n, "type": "say", "say": say, "text": text} for n, (say, text) in enumerate(rows)]
    machine.write(f"{TASK}/ui_messages.json", json.dumps(shown))
    sent = [
        {"role": "user", "content": [{"type": "text", "text": "<task>\nPaint it\n</task>"}]},
        {"role": "assistant", "content": [call]},
    ]
    for count, field in ((1, "content"), (2, "diff"), (1, "diff")):
        machine.write(f"{TASK}/api_conversation_history.json", json.dumps(sent[:count]))
        machine.build()
        assert calls(machine) == [{"path": "a.css", field: DIFF}]


@pytest.mark.parametrize(("time", "count"), [("2026-03-01T10:00:00Z", 1), ("2026-03-01T09:00:00Z", 2)])
def test_a_twin_from_format_2_goes_but_an_earlier_attempt_stays(time, count):
    def edit(key, field, time, **more):
        call = ToolCall("p-1.1-1", "replace_in_file", {"path": "a.css", field: DIFF})
        return Message("assistant", [call], time, key, **more)

    current = edit("p-1.1", "diff", "2026-03-01T10:00:00Z")
    old = Conversation("cline", "7", [edit("p-1.1~abc", "content", time, gone=True), current], parser=2)
    assert len(merge(old, Conversation("cline", "7", [current], parser=3)).conversation.messages) == count
