"""Notices that Claude Code queues in forms that nobody has listed, and prompts that look like them."""

import pytest

from exporter.sources.claude_code import SOURCE, voices
from tests.sources.test_claude_code_records import PROJECT, attachment, chain, events, queue, read, reply, user
from tests.support import said, write_lines

TAG, JSON = "<kettle-event>\nIt boils.\n</kettle-event>", '{"kettle":"boils"}'
FORMS = pytest.mark.parametrize("text", [TAG, JSON])


def after_a_turn(home, *records, **fields):
    return read(home, user("go", **fields), reply("Going.", **fields), *records).one


@FORMS
@pytest.mark.parametrize(
    "delivery",
    [
        lambda text: [queue("remove")],
        lambda text: [queue("dequeue"), user(text)],
        lambda text: [queue("dequeue"), user(text, origin={"kind": "kettle"})],
        lambda text: [queue("remove"), attachment("queued_command", prompt=text, commandMode="kettle")],
        lambda text: [attachment("queued_command", prompt=text, commandMode="kettle"), queue("remove")],
    ],
)
def test_an_unknown_notice_is_one_event(tmp_path, text, delivery):
    found = after_a_turn(tmp_path, queue("enqueue", text), *delivery(text))
    assert said(found, "user") == ["go"]
    assert events(found) == [("notification", JSON if text == JSON else "It boils.")]


@FORMS
@pytest.mark.parametrize(
    "records",
    [
        lambda text: [user(text)],
        lambda text: [queue("enqueue", text), queue("dequeue"), user(text, promptSource="queued")],
        lambda text: [queue("enqueue", text), queue("dequeue"), user(text, origin={"kind": "human"})],
        lambda text: [
            *(queue("enqueue", text), queue("remove")),
            attachment("queued_command", prompt=text, commandMode="prompt"),
        ],
    ],
)
def test_a_prompt_pasted_in_a_notices_form_is_the_persons(tmp_path, text, records):
    found = after_a_turn(tmp_path, *records(text))
    assert (said(found, "user"), events(found)) == (["go", text], [])


@pytest.mark.parametrize("text", ["<div>Wide</div>", '{\n  "wide": true\n}'])
def test_before_attachments_only_the_programs_own_way_of_writing_is_a_notice(tmp_path, text):
    absorbed = queue("enqueue", text), queue("remove")
    assert said(after_a_turn(tmp_path, *absorbed, version="2.1.30"), "user") == ["go", text]
    assert said(after_a_turn(tmp_path, *absorbed, version="2.1.200"), "user") == ["go"]


def test_an_editor_sends_pasted_json_through_the_queue(tmp_path):
    sent = queue("enqueue", JSON), queue("dequeue"), user(JSON, entrypoint="claude-vscode")
    assert said(after_a_turn(tmp_path, *sent), "user") == ["go", JSON]


def test_an_unmarked_tag_among_marked_prompts_is_the_programs(tmp_path):
    assert said(after_a_turn(tmp_path, user(TAG), promptSource="typed"), "user") == ["go"]


@pytest.mark.parametrize("ahead", [TAG, JSON, "/config"])
def test_a_running_turn_takes_a_prompt_past_what_waits_ahead(tmp_path, ahead):
    found = after_a_turn(tmp_path, queue("enqueue", ahead), queue("enqueue", "and this"), queue("remove"))
    assert said(found, "user") == ["go", "and this"]


def test_a_prompt_left_in_the_queue_by_an_ended_run_hides_no_later_one(tmp_path):
    later = user("again"), queue("enqueue", "and this"), queue("remove")
    assert said(after_a_turn(tmp_path, queue("enqueue", "never sent"), *later), "user") == ["go", "again", "and this"]


def test_a_chats_message_is_the_persons_and_a_webhooks_is_not(tmp_path):
    marks = {"isMeta": True, "origin": {"kind": "channel"}}
    chat = user('<channel source="irc" user="ana">\nReady?\n</channel>', **marks)
    found = after_a_turn(tmp_path, chat, user('<channel source="ci" run="4">Failed</channel>', **marks))
    assert (said(found, "user"), events(found)) == (["go", "Ready?"], [("notification", "Failed")])


def test_a_forks_rules_and_a_reminder_beside_a_prompt_are_context(tmp_path):
    task = user("<fork-boilerplate>\nBe brief.\n</fork-boilerplate>\n\nYour directive: Count")
    found = read(tmp_path, task, user("Weigh\n<system-reminder>In grams</system-reminder>")).one
    assert said(found, "user") == ["Count", "Weigh"]
    assert events(found) == [("context", "Be brief."), ("context", "In grams")]


def test_a_prompt_taken_for_absorbed_stands_once_after_it_gets_its_own_turn(machine):
    waiting = queue("enqueue", JSON), queue("enqueue", "and this"), queue("remove")
    own_turn = queue("dequeue"), user("and this", timestamp="2026-03-01T10:05:00Z")
    records = chain(user("go"), reply("Going."), *waiting, *own_turn)
    for written in (records[:-2], records):
        write_lines(machine.home / PROJECT / "s1.jsonl", written)
        machine.build()
        assert machine.texts("s1").count("and this") == 1


def test_a_newer_reader_corrects_an_archived_notice_from_its_raw_copy(machine, monkeypatch):
    records = chain(user("go"), reply("Going."), queue("enqueue", TAG), queue("remove"), reply("Tea."))
    log = write_lines(machine.home / PROJECT / "s1.jsonl", records)
    with monkeypatch.context() as earlier:
        earlier.setattr(SOURCE, "version", SOURCE.version - 1)
        earlier.setattr(voices, "of_absorbed", lambda *_: voices.UNMARKED)
        machine.build("--jobs", "1")
    machine.run("note", "s1", "Descale it")
    assert [m["role"] for m in machine.show("s1")["messages"]] == ["user", "assistant", "user", "assistant"]
    log.unlink()
    machine.build()
    shown = machine.show("s1")
    assert [m["role"] for m in shown["messages"]] == ["user", "assistant", "event", "assistant"]
    assert [note["text"] for note in shown["notes"]] == ["Descale it"]
