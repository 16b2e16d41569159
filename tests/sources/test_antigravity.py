import pytest

from exporter.activity.recognition import actions
from exporter.model import ToolResult, Usage
from exporter.sources.antigravity import SOURCE
from tests.sources.homes import events, execute, fixture_home, read_fixture, rewound
from tests.support import blocks, read_home, said, write_lines

ROOT = ".gemini/antigravity-cli"
START = 1782896400


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def proto(fields):
    data = b""
    for number, value in fields.items():
        if isinstance(value, int):
            data += varint(number << 3) + varint(value)
        else:
            inner = value.encode() if isinstance(value, str) else proto(value)
            data += varint(number << 3 | 2) + varint(len(inner)) + inner
    return data


def database(home, id, steps):
    path = home / ROOT / f"conversations/{id}.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    execute(path, "CREATE TABLE steps (idx, step_type, status, error_details, step_payload)")
    for index, (kind, about, payload) in steps.items():
        payload = proto({5: {1: {1: START + index}} | about} | payload)
        execute(path, "INSERT INTO steps VALUES (?, ?, 3, NULL, ?)", index, kind, payload)
    return path


def test_the_log_is_put_in_order_and_each_result_finds_its_call(tmp_path):
    rye = read_fixture("antigravity", tmp_path)["rye"]
    assert (rye.title, rye.cwd, said(rye, "user")) == ("Doubling Rye", "/home/ana/bakery", ["Double the rye recipe"])
    assert (rye.messages[1].model, events(rye)) == ("Gemini 3.1 Pro (High)", [("notification", "Four tins.")])
    edit, command, _ = actions(rye.messages)
    assert (edit.changes[0].new, edit.outcome) == ("1000 g", "succeeded")
    assert (command.command, command.rest, command.outcome) == ("weigh", {"WaitMsBeforeAsync": 500}, "failed")
    assert command.output == "The command failed with exit code: 1\nOutput:\nno scale"


def test_a_sub_agent_is_found_by_its_parents_result(tmp_path):
    found = read_fixture("antigravity", tmp_path)
    rye, tins = found["rye"], found["tins"]
    assert (tins.parent, tins.cwd, blocks(rye, ToolResult)[-1].child) == (rye.id, "/home/ana/bakery/store", tins.id)


def test_the_database_gives_usage_and_what_the_log_cut(tmp_path):
    home = fixture_home("antigravity", tmp_path)
    database(home, "rye", {9: (15, {9: {2: 300, 3: 20, 5: 7}}, {20: {1: "It is doubled, and fills four tins."}})})
    rye = read_home(SOURCE, home)["rye"]
    assert (said(rye, "assistant"), rye.usage) == (["It is doubled, and fills four tins."], Usage(300, 20, 7))


def test_a_database_with_no_log_is_read_and_a_damaged_step_costs_only_itself(tmp_path):
    call = {1: "id", 2: "run_command", 3: '{"CommandLine": "knead"}'}
    steps = {
        0: (14, {}, {19: {2: "Knead it"}}),
        1: (15, {}, {20: {3: "By hand.", 7: call}}),
        2: (21, {4: call}, {28: {21: {1: "kneaded"}}}),
        3: (23, {}, {30: {4: "Kneading"}}),
    }
    execute(database(tmp_path, "knead", steps), "INSERT INTO steps VALUES (4, 15, 3, NULL, x'0aff')")
    found = read_home(SOURCE, tmp_path)
    (command,) = actions(found.one.messages)
    assert (found.one.title, said(found.one, "user"), command.output) == ("Kneading", ["Knead it"], "kneaded")
    assert ["cut short" in problem.cause for problem in found.notes.problems] == [True]


def test_steps_whose_numbers_are_used_again_are_rewound(tmp_path):
    lines = [(0, "Rye?", 0), (1, "Spelt?", 1), (1, "Wheat?", 2)]
    steps = [{"step_index": n, "type": "USER_INPUT", "content": text, "created_at": START + s} for n, text, s in lines]
    write_lines(tmp_path / ROOT / "brain/b/.system_generated/logs/transcript.jsonl", steps)
    one = read_home(SOURCE, tmp_path).one
    assert (said(one, "user"), rewound(one)) == (["Rye?", "Spelt?", "Wheat?"], ["Spelt?"])


@pytest.mark.parametrize(("name", "kinds"), [("older.pb", ["encrypted"]), ("rye.pb", [])])
def test_an_encrypted_conversation_is_reported_unless_its_log_tells_it(tmp_path, name, kinds):
    home = fixture_home("antigravity", tmp_path)
    write_lines(home / ROOT / "conversations" / name, [])
    assert [problem.kind for problem in read_home(SOURCE, home).notes.problems] == kinds
