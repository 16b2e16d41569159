import pytest

from exporter.archive.merge import complete, continuation, merge
from exporter.model import Conversation, Message, Text, ToolCall, Usage


def chat(*messages, **fields):
    """A message is `key:text`, with `|` between blocks."""
    made = [
        Message("user", [Text(t) for t in m.partition(":")[2].split("|")], key=m.partition(":")[0]) for m in messages
    ]
    return Conversation("codex", "n", made, **fields)


def merged(old, new, **options):
    conversation = merge(complete(old), new, **options).conversation
    assert merge(conversation, new, **options).conversation == conversation
    assert len({m.key for m in conversation.messages}) == len(conversation.messages)
    return conversation


def texts(conversation):
    return ["!" * m.gone + "|".join(b.text for b in m.blocks) for m in conversation.messages]


def test_a_message_that_grew_is_replaced_and_one_that_shrank_is_kept():
    assert texts(merged(chat("1:a", "2:b|c"), chat("1:a more|x", "2:b"), rewritten=True)) == ["a more|x", "b|c"]


def test_a_missing_message_keeps_its_place_and_is_marked_only_if_the_source_was_rewritten():
    old, new = chat("1:a", "2:b", "3:c"), chat("1:a", "3:c", "4:d")
    assert texts(merged(old, new, rewritten=True)) == ["a", "!b", "c", "d"]
    assert texts(merged(old, new)) == ["a", "b", "c", "d"]


def test_of_a_changed_message_only_the_lost_blocks_stand_again():
    assert texts(merged(chat("1:same|old"), chat("1:same|new"), rewritten=True)) == ["!old", "same|new"]


def test_a_message_changed_back_does_not_stand_twice():
    once = merged(chat("1:old"), chat("1:new"), rewritten=True)
    assert texts(merged(once, chat("1:old"), rewritten=True)) == ["old", "!new"]


def test_keys_that_shifted_make_no_duplicates():
    assert texts(merged(chat("1:a", "2:b", "3:c"), chat("1:b", "2:c", "3:d"), rewritten=True)) == ["!a", "b", "c", "d"]


def test_the_same_words_said_again_are_two_messages():
    assert texts(merged(chat("1:continue"), chat("1:continue", "2:continue"))) == ["continue", "continue"]


def test_a_call_whose_arguments_were_still_arriving_is_completed():
    old, new = (
        Conversation("codex", "n", [Message("assistant", [ToolCall("c", "T", i)], key="1")]) for i in ({}, {"a": [1]})
    )
    assert merged(old, new, rewritten=True).messages == new.messages


def test_a_recorded_title_outlives_the_index_that_held_it():
    assert merged(chat("1:hello", title="Named"), chat("1:hello")).title == "Named"
    assert merged(chat("1:hello"), chat("1:hello", title="Named")).title == "Named"


def test_a_copy_that_is_behind_changes_neither_title_nor_usage():
    old = chat(
        "1:a", "2:b", title="Later", started="2026-01-01T00:00:00Z", updated="2026-02-02T00:00:00Z", usage=Usage(9, 9)
    )
    new = chat("1:a", title="Earlier", updated="2026-02-01T00:00:00Z", usage=Usage(1, 1))
    assert merged(old, new) == complete(old)


def test_a_title_comes_from_the_first_prompt_and_is_cut_at_a_word():
    assert complete(chat("1:\nFix\nthe   bug\n\nDetails")).title == "Fix the bug"
    assert complete(chat("1:" + "word " * 40)).title == "word " * 15 + "word…"


def test_an_edited_body_gets_the_rest_of_a_reply_that_was_half_written():
    more = continuation(chat("1:edited"), chat("1:a|b", "2:c"), "1 1")
    assert [(m.key, [b.text for b in m.blocks]) for m in more] == [("1+1", ["b"]), ("2", ["c"])]


@pytest.mark.parametrize(("time", "count"), [(None, 1), ("2026-01-01T10:00:03Z", 1), ("2026-01-01T10:05:00Z", 2)])
def test_a_second_account_of_one_prompt_is_the_same_message_and_a_later_prompt_is_not(time, count):
    old, new = chat("a:continue"), chat("b:continue")
    old.messages[0].time, new.messages[0].time = "2026-01-01T10:00:00Z", time
    assert len(merged(old, new).messages) == count
