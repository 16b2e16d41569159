"""Claude Code sessions that copy another one without naming it."""

from exporter.model import total_usage
from exporter.sources.claude_code import SOURCE
from tests.sources.test_claude_code_records import PROJECT, chain, reply, user
from tests.support import read_home, write_lines


def turn(minute, tokens):
    time = f"2026-03-01T10:{minute:02}:00.000Z"
    return [user(f"At {minute}", timestamp=time), reply("Done.", output=tokens, timestamp=time)]


def write(home, session, records, **fields):
    copies = (record | {"sessionId": session, **fields} for record in records)
    return write_lines(home / PROJECT / f"{session}.jsonl", chain(*copies))


def lineage(home):
    found = read_home(SOURCE, home).conversations
    names = {conversation.id: conversation.native_id for conversation in found}
    return {c.native_id: (names.get(c.forked_from), total_usage(c.messages).output) for c in found}


def test_each_copy_names_its_nearest_origin_and_counts_only_its_own_tokens(tmp_path):
    first, second = turn(0, 100), turn(1, 20)
    write(tmp_path, "c", first)
    write(tmp_path, "b", first + second)
    write(tmp_path, "a", first + second + turn(2, 3))
    assert lineage(tmp_path) == {"c": (None, 100), "b": ("c", 20), "a": ("b", 3)}
    write(tmp_path, "c", first + turn(9, 400))
    assert lineage(tmp_path) == {"c": (None, 500), "b": ("c", 20), "a": ("b", 3)}


def test_the_session_in_the_background_is_the_copy(tmp_path):
    first = turn(0, 100)
    write(tmp_path, "a", first + turn(5, 3), sessionKind="bg")
    write(tmp_path, "b", first + turn(1, 20))
    assert lineage(tmp_path) == {"a": ("b", 3), "b": (None, 120)}


def test_a_copy_stays_one_after_its_origin_is_deleted(machine):
    first = turn(0, 100)
    origin = write(machine.home, "origin", first)
    write(machine.home, "copy", first + turn(1, 20))
    machine.build()
    origin.unlink()
    machine.build()
    assert {item["native_id"]: item["usage"]["output"] for item in machine.items()} == {"origin": 100, "copy": 20}
