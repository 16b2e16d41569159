import shutil

from exporter.model import Image, ToolCall, ToolResult, Usage
from exporter.sources.kimi import SOURCE
from tests.sources.homes import fixture_home
from tests.support import FIXTURES, blocks, read_home, said, write_lines


def test_every_session_of_both_programs_is_found_once_with_its_folder():
    found = read_home(SOURCE, FIXTURES / "kimi")
    ids = ["compost", "harvest", "harvest/helper", "session_roses", "session_roses/agent-0", "slugs"]
    assert sorted(c.native_id for c in found.conversations) == ids
    assert {c.cwd for c in found.conversations} == {"/home/ana/garden"}
    assert (found.notes.problems, found.notes.unknown_kinds, len(found.memories)) == ([], {}, 1)


def test_the_wire_log_is_put_together_from_its_pieces():
    found = read_home(SOURCE, FIXTURES / "kimi")
    harvest, helper = found["harvest"], found["harvest/helper"]
    assert blocks(harvest, ToolCall)[1].input == {"prompt": "Weigh the harvest"}
    assert blocks(harvest, ToolResult) == [
        ToolResult("S:0", "No such file", True),
        ToolResult("A:1", "Nine kilos.", child=helper.id),
    ]
    assert (harvest.title, harvest.messages[1].usage) == ("Harvest", Usage(40, 8, 2, 1))
    assert (said(harvest, "assistant"), said(harvest, "event")[-1]) == (
        ["You picked nine kilos."],
        "The harvest was weighed.",
    )
    assert (said(helper, "assistant"), helper.parent) == (["Nine kilos."], harvest.id)


def test_a_journal_marks_what_was_undone_and_links_its_sub_agent():
    found = read_home(SOURCE, FIXTURES / "kimi")
    roses, child = found["session_roses"], found["session_roses/agent-0"]
    assert said(roses, "user") == ["Name this rose", "Prune it now?", "Prune it in March?"]
    assert [m.blocks[0].text for m in roses.messages if m.rewound] == ["Prune it now?", "Not yet."]
    assert (roses.messages[1].model, roses.messages[1].usage, len(blocks(roses, Image))) == ("kimi-k2", Usage(70, 9), 1)
    assert (said(child, "user"), child.parent_call) == (["Search the catalogue"], "g1")


def test_a_migrated_session_has_the_old_times_the_new_turns_and_the_same_keys_without_the_original(tmp_path):
    home = fixture_home("kimi", tmp_path)
    both = read_home(SOURCE, home)["slugs"]
    assert said(both, "user") == ["What stops slugs?", "And snails?"]
    assert all(message.time for message in both.messages)
    shutil.rmtree(home / ".kimi")
    copy = read_home(SOURCE, tmp_path, {"KIMI_CODE_HOME": str(home / ".kimi-code")})["slugs"]
    assert [m.key for m in copy.messages] == [m.key for m in both.messages]


def test_rotated_contexts_are_joined_without_their_overlap(tmp_path):
    folder = tmp_path / "share/sessions/0a/s"
    one, two = ([{"role": "user", "content": f"q{n}"}, {"role": "assistant", "content": f"a{n}"}] for n in (1, 2))
    summary = {"role": "user", "content": "<system>Previous context has been compacted.</system>So far"}
    call = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "Shell", "arguments": '{"cut'}}]}
    write_lines(folder / "context_2.jsonl", one)
    write_lines(folder / "context_10.jsonl", one + two)
    write_lines(folder / "context.jsonl", [summary, *two, {"role": "user", "content": "<system>Hint</system>"}, call])
    found = read_home(SOURCE, tmp_path, {"KIMI_SHARE_DIR": str(tmp_path / "share")}).one
    assert (said(found, "user"), said(found, "assistant"), said(found, "event")) == (
        ["q1", "q2"],
        ["a1", "a2"],
        ["So far", "Hint"],
    )
    assert (blocks(found, ToolCall)[0].input, {m.time for m in found.messages}) == ({"input": '{"cut'}, {None})


def test_the_words_after_a_skill_and_a_prompt_that_was_never_taken_up_are_the_persons(tmp_path):
    origin = {"kind": "skill_activation", "trigger": "user-slash", "skillName": "sow", "skillArgs": "peas"}
    records = [
        {"type": "context.append_message", "message": {"role": "user", "content": "How to sow", "origin": origin}},
        {"type": "novel.thing"},
        {"type": "turn.prompt", "input": [{"type": "text", "text": "and beans"}]},
    ]
    write_lines(tmp_path / ".kimi-code/sessions/wd_x/s/agents/main/wire.jsonl", records)
    found = read_home(SOURCE, tmp_path)
    assert (said(found.one, "user"), said(found.one, "event")) == (["peas", "and beans"], ["/sow", "How to sow"])
    assert found.notes.unknown_kinds == {"record novel.thing": 1}
