"""What a newer parser's reading does to a conversation that an older one archived."""

import pytest

from exporter.archive.merge import continuation, merge
from exporter.model import Conversation, Message, Text, Thinking


def conversation(parser, *messages, **fields):
    return Conversation("agent", "s", list(messages), parser=parser, **fields)


def prompt(text, key="k"):
    return Message("user", [Text(text)], key=key)


@pytest.mark.parametrize("rewritten", [False, True])
@pytest.mark.parametrize(
    ("was", "now"),
    [
        (prompt("Pruned 12K"), Message("event", [Text("Pruned 12K")], key="k", kind="notification")),
        (prompt("[Queued]\nAsk for a piano"), prompt("Ask for a piano")),
        (
            Message("assistant", [Text("<think>Hm</think>Yes")], key="k"),
            Message("assistant", [Thinking("Hm"), Text("Yes")], key="k"),
        ),
    ],
)
def test_a_corrected_message_leaves_no_twin_even_if_the_source_changed_too(was, now, rewritten):
    assert merge(conversation(1, was), conversation(2, now), rewritten=rewritten).conversation.messages == [now]


def test_what_the_source_changed_at_the_same_time_is_still_kept():
    merged = merge(conversation(1, prompt("Paint it red")), conversation(2, prompt("Paint it blue")), rewritten=True)
    assert [(m.blocks[0].text, m.gone) for m in merged.conversation.messages] == [
        ("Paint it red", True),
        ("Paint it blue", False),
    ]


def test_a_side_question_loses_its_copy_of_the_parent():
    old = conversation(1, prompt("Copied", "c"), prompt("Aside"), parent="p", title="Copied")
    merged = merge(old, conversation(2, prompt("Aside"), parent="p", forked_from="p")).conversation
    assert merged.messages == [prompt("Aside")] and "Copied" not in merged.title


def test_a_block_that_is_now_split_is_not_appended_to_an_edited_file_again():
    old = conversation(1, Message("assistant", [Text("<think>Hm</think>Yes")], key="k"))
    new = conversation(2, Message("assistant", [Thinking("Hm"), Text("Yes")], key="k"), prompt("More", "n"))
    assert continuation(old, new, "k 1") == [prompt("More", "n")]
