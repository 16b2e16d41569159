"""How Claude Code's files become items and conversations."""

import json

import pytest

from exporter.model import ToolResult, Usage
from exporter.sources.claude_code import SOURCE, peek
from exporter.sources.common.base import ProjectFolder
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.notes import Notes
from tests.sources.test_claude_code_records import PROJECT, call, chain, read, reply, result, user
from tests.support import FIXTURES, blocks, read_home, said, write_lines

LONG_ID = "a0123456789abcdef"


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def summary(leaf, text):
    return {"type": "summary", "leafUuid": leaf, "summary": text}


def test_the_example_history_reads_without_a_problem():
    found = read_home(SOURCE, FIXTURES / "claude-code")
    assert (found.notes.problems, found.notes.unknown_kinds) == ([], {})
    by_title = {conversation.title: conversation for conversation in found.conversations}
    main, agent = by_title["Fix the slow catalog page"], by_title["Find other lazy loads"]
    assert (main.cwd, main.git_branch, agent.parent) == ("/home/dev/code/bookshop", "fix/slow-catalog", main.id)
    assert {memory.title: memory.cwd for memory in found.memories} == {"CLAUDE.md": None, "MEMORY.md": main.cwd}


@pytest.mark.parametrize("variable", ["CLAUDE_CONFIG_DIR", "CLAUDE_PROJECTS_DIR"])
@pytest.mark.parametrize("folder", ["other", "other/projects"])
def test_a_variable_may_name_the_root_or_the_projects_folder(tmp_path, variable, folder):
    write_lines(tmp_path / "other/projects/p/there.jsonl", [user("go")])
    write_lines(tmp_path / PROJECT / "here.jsonl", [user("go")])
    assert read_home(SOURCE, tmp_path, {variable: str(tmp_path / folder)}).one.native_id == "there"


def test_only_transcripts_their_side_files_and_memories_are_taken(tmp_path):
    for name in (".credentials.json", "settings.json", "history.jsonl", "debug/log.jsonl", "rules/style/py.md"):
        put(tmp_path / ".claude" / name, "{}")
    for name in ("sessions-index.json", "s1/subagents/workflows/run/journal.jsonl", "s1/tool-results/a.txt"):
        put(tmp_path / PROJECT / name, "{}")
    taken = sorted(file.name for item in read(tmp_path, user("go")).items for file in item.files)
    assert taken == ["a.txt", "py.md", "s1.jsonl"]


def test_a_session_in_which_nobody_spoke_is_no_conversation(tmp_path):
    assert read(tmp_path, summary("x", "Title"), user("<command-name>/exit</command-name>")).conversations == []


def test_the_chosen_title_comes_before_the_generated_one(tmp_path):
    records = [summary("leaf", "Summed"), summary("foreign", "Not mine"), user("go", uuid="leaf")]
    assert read(tmp_path, *records).one.title == "Summed"
    records.insert(0, {"type": "ai-title", "aiTitle": "Generated"})
    assert read(tmp_path, *records).one.title == "Generated"
    put(tmp_path / PROJECT / "s1/custom-title.json", '{"customTitle": "Beside"}')
    assert read(tmp_path, *records).one.title == "Beside"
    chosen = [{"type": "custom-title", "customTitle": title} for title in ("First", "Last")]
    assert read(tmp_path, *chosen, *records).one.title == "Last"


def test_a_summary_in_another_file_concerns_only_the_session_that_it_sums_up(tmp_path):
    write_lines(tmp_path / PROJECT / "s1.jsonl", [user("go", uuid="leaf")])
    other = write_lines(tmp_path / PROJECT / "s2.jsonl", [user("other")])
    scan = Scan(Home(tmp_path), Notes())
    assert [item.facts.get("summaries") for item in SOURCE.discover([tmp_path / ".claude"], scan)] == [None, None]
    write_lines(other, [summary("leaf", "Summed")], "a")
    facts = [item.facts.get("summaries") for item in SOURCE.discover([tmp_path / ".claude"], scan)]
    assert facts == [{"leaf": "Summed"}, None]
    assert [conversation.title for conversation in read_home(SOURCE, tmp_path).conversations] == ["Summed", ""]


def test_discovery_opens_no_file_when_nothing_changed(tmp_path, monkeypatch):
    write_lines(tmp_path / PROJECT / "s1.jsonl", [summary("leaf", "Summed"), user("go", uuid="leaf")])
    write_lines(tmp_path / PROJECT / "agent-1234abcd.jsonl", [user("task", sessionId="s1")])
    scan = Scan(Home(tmp_path), Notes())
    first = list(SOURCE.discover([tmp_path / ".claude"], scan))
    monkeypatch.setattr(peek, "open_regular", pytest.fail)
    assert list(SOURCE.discover([tmp_path / ".claude"], Scan(scan.home, Notes(), scan.remembered))) == first


def test_a_session_in_two_folders_is_one_conversation_where_it_began(tmp_path):
    start = chain(user("one"), reply("1"))
    write_lines(tmp_path / PROJECT / "s1.jsonl", start)
    later = {"cwd": "/work/app/tree", "timestamp": "2026-03-02T10:00:00Z"}
    write_lines(tmp_path / ".claude/projects/-a-tree/s1.jsonl", chain(user("two", **later), reply("2", **later)))
    write_lines(tmp_path / ".claude/projects/-b-copy/s1.jsonl", start[:1])
    found = read_home(SOURCE, tmp_path).one
    assert (said(found, "user"), found.cwd) == (["one", "two"], "/work/app")
    assert not any(message.rewound for message in found.messages)


@pytest.mark.parametrize("stamp", [{"sessionId": "s0"}, {"sessionId": "s1", "forkedFrom": {"sessionId": "s0"}}])
def test_a_fork_names_its_origin_and_does_not_pay_for_the_copy(tmp_path, stamp):
    write_lines(tmp_path / PROJECT / "s0.jsonl", [user("one")])
    own = {"sessionId": "s1"}
    found = read(tmp_path, user("one", **stamp), reply("1", output=9, **stamp), reply("2", output=2, **own))
    assert found["s1"].forked_from == found["s0"].id
    assert [message.usage for message in found["s1"].messages] == [None, None, Usage(output=2)]


def persisted(path):
    return f"<persisted-output>\nOutput too large. Full output saved to: {path}\n\nPreview:\nstart\n</persisted-output>"


def test_a_large_output_is_read_from_the_sessions_own_folder(tmp_path):
    put(tmp_path / PROJECT / "s1/tool-results/big.txt", "start to end")
    put(tmp_path / "private.txt", "private")
    found = read(
        tmp_path,
        result("a", persisted("C:\\Users\\x\\tool-results\\big.txt")),
        result("b", persisted(tmp_path / "private.txt")),
        result("c", persisted("/gone.txt"), toolUseResult={"stdout": "start and a good deal more"}),
    )
    whole, preview, printed = (block.text for block in blocks(found.one, ToolResult))
    assert whole == "start to end"
    assert preview.endswith("Preview:\nstart")
    assert printed.endswith("\n\nstart and a good deal more")


def test_a_sub_agent_finds_its_large_output_even_without_its_parent(tmp_path):
    put(tmp_path / PROJECT / "s1/tool-results/big.txt", "start to end")
    records = [user("task"), result("a", persisted("/x/s1/tool-results/big.txt"))]
    write_lines(tmp_path / PROJECT / f"s1/subagents/workflows/run/agent-{LONG_ID}.jsonl", records)
    assert blocks(read_home(SOURCE, tmp_path).one, ToolResult)[0].text == "start to end"


def test_sub_agents_link_both_ways_and_nest(tmp_path):
    folder = tmp_path / PROJECT / "s1/subagents"
    write_lines(folder / f"agent-{LONG_ID}.jsonl", [user("outer", isSidechain=True, promptSource="system")])
    write_lines(folder / "agent-a1.jsonl", [user("inner", isSidechain=True)])
    meta = {"parentAgentId": LONG_ID, "toolUseId": "t2", "description": "Dig", "agentType": "Explore"}
    put(folder / "agent-a1.meta.json", json.dumps(meta))
    found = read(tmp_path, user("go"), result("t1", "done", toolUseResult={"agentId": LONG_ID}))
    outer, inner = found[f"agent-{LONG_ID}"], found["s1/agent-a1"]
    assert (outer.parent, said(outer, "user")) == (found["s1"].id, ["outer"])
    assert blocks(found["s1"], ToolResult)[0].child == outer.id
    assert (inner.parent, inner.parent_call, inner.title) == (outer.id, "t2", "Dig")
    assert inner.details == {"agent_type": "Explore"}


def test_short_agent_ids_do_not_collide_and_warm_ups_are_left_out(tmp_path):
    for project, session, task in (("p", "s1", "one"), ("q", "s2", "two"), ("r", "s3", "Warmup")):
        records = [user(task, sessionId=session, isSidechain=True), reply("ready")]
        write_lines(tmp_path / ".claude/projects" / project / "agent-1234abcd.jsonl", records)
    found = read_home(SOURCE, tmp_path).conversations
    assert [conversation.native_id for conversation in found] == ["s1/agent-1234abcd", "s2/agent-1234abcd"]


def test_interleaved_sub_agents_in_the_parents_file_are_told_apart(tmp_path):
    side = {"isSidechain": True}
    main, first, second = read(
        tmp_path,
        *(user("go"), reply(call("a", "Task", prompt="A", description="Do A"), call("b", "Task", prompt="B"))),
        *(user("A", uuid="ra", parentUuid=None, **side), user("B", uuid="rb", parentUuid=None, **side)),
        *(reply("b done", parentUuid="rb", **side), reply("a done", parentUuid="ra", **side)),
        *(result("b", "b done"), result("a", "a done")),
    ).conversations
    assert (said(first, "assistant"), said(second, "assistant")) == (["a done"], ["b done"])
    assert (first.title, first.parent, first.parent_call) == ("Do A", main.id, "a")
    assert [block.child for block in blocks(main, ToolResult)] == [second.id, first.id]


def test_a_projects_memory_files_apply_to_its_folder(tmp_path):
    for name in ("CLAUDE.md", "CLAUDE.local.md", ".claude/rules/a/b.md", ".claude/settings.json"):
        put(tmp_path / "app" / name, "text")
    folder = ProjectFolder(tmp_path / "app", "/work/app", {SOURCE.key})
    items = SOURCE.discover_in_project(folder, Scan(Home(tmp_path), Notes()))
    assert {item.files[0].name: item.facts["cwd"] for item in items} == dict.fromkeys(
        ("CLAUDE.md", "CLAUDE.local.md", "b.md"), "/work/app"
    )
