"""Forgetting, excluding, and keeping bulk out."""

import base64
import shutil

import pytest

from tests.homes import Machine, claude_records, leaks
from tests.support import tree, write_lines

PICTURE = b"\x89PNG private picture"


def with_picture(machine, session, text, picture=PICTURE, **fields):
    records = list(claude_records(session, ["", "seen"], **fields))
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(picture).decode()}
    records[0]["message"]["content"] = [{"type": "text", "text": text}, {"type": "image", "source": source}]
    write_lines(machine.session_file(session), records)


def sub_agent(machine, parent, text, name="a1b2c3d4e5f6a7b8c"):
    records = [r | {"sessionId": parent, "isSidechain": True, "agentId": name} for r in claude_records(name, [text])]
    write_lines(machine.session_file(parent).with_suffix("") / f"subagents/agent-{name}.jsonl", records)


@pytest.fixture
def built(machine):
    with_picture(machine, "s1", "my wombat problem", cwd="/home/dev/clients/wombat")
    sub_agent(machine, "s1", "look into the wombat")
    with_picture(machine, "s2", "something else", b"\x89PNG other", day="2026-04-01")
    machine.build(site=True)
    return machine


def test_forget_removes_everything_and_it_stays_out(built, tmp_path):
    before = tree(built.out)
    assert "Add --yes" in built.run("forget", "s1", status=2).err
    assert tree(built.out) == before
    ran = built.run("forget", "s1", "--yes")
    assert "git history" in ran.err and "s1.jsonl" in ran.err
    for step in range(3):
        assert [item["native_id"] for item in built.items()] == ["s2"]
        assert leaks(built.out, "wombat", raw=True) == leaks(built.out, "private picture", raw=True) == []
        assert built.run("search", "wombat", "--json").json["items"] == []
        built.run("verify")
        built.claude("s1", "more wombat", start=2 + step)
        sub_agent(built, "s1", "a later wombat agent", f"b1b2c3d4e5f6a7b8{step}")
        if step:
            shutil.rmtree(built.out / ".cache")
        assert "forgotten (" in built.build("--strict", site=True).out
    assert len(list((built.out / "assets").rglob("*.png"))) == 1


def test_a_mark_from_another_machine_removes_it_here(built, tmp_path):
    id = built.show("s1")["id"]
    (built.out / "forgotten").mkdir()
    (built.out / "forgotten" / id).touch()
    shutil.rmtree(built.home / ".claude")
    built.build()
    assert leaks(built.out, "wombat", raw=True) == []


def test_a_shared_raw_copy_goes_and_the_others_keep_their_markdown(machine):
    inline = [r | {"sessionId": "s1", "isSidechain": True} for r in claude_records("side", ["the wombat task", "done"])]
    write_lines(machine.claude("s1", "hello", "hi"), inline, "a")
    machine.build()
    child = next(item for item in machine.items() if item["parent"])
    assert "share a raw copy" in machine.run("forget", child["id"], "--yes").out
    machine.claude("s1", "more", start=2)
    machine.build()
    assert machine.texts("s1") == ["hello", "hi", "more"]
    assert leaks(machine.out, "wombat", raw=True) == []
    machine.run("verify")


def test_forget_names_forks_and_not_strangers(machine):
    machine.claude("s1", "hello", "hi")
    shutil.copy(machine.session_file("s1"), machine.session_file("fork"))
    machine.claude("stranger", "hello", "hi", day="2026-05-01")
    machine.build()
    assert machine.run("forget", "s1", "--yes", "--json").json["forks"] == [machine.show("fork")["id"]]


RULES = ['projects = ["clients/*"]', 'projects = ["~/clients"]', 'conversations = ["s1"]']


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
def test_an_exclusion_removes_what_is_archived_and_can_be_taken_back(built, rule):
    before = tree(built.out, "site.toml", "site")
    shutil.rmtree(built.home / ".claude")
    built.settings(f"[exclude]\n{rule}\n")
    built.build()
    assert [item["native_id"] for item in built.items()] == ["s2"]
    assert leaks(built.out, "wombat") == leaks(built.out, "private picture") == []
    built.run("verify")
    built.settings("")
    built.build()
    assert tree(built.out, "site.toml", "site") == before


@pytest.mark.parametrize("rule", [*RULES, 'sources = ["claude-code"]'])
def test_what_is_excluded_from_the_start_gets_no_markdown_and_no_raw_copy(machine, rule):
    with_picture(machine, "s1", "my wombat problem", cwd="/home/dev/clients/wombat")
    sub_agent(machine, "s1", "a task")
    machine.codex(1, "something else")
    machine.settings(f"[exclude]\n{rule}\n")
    for _ in range(2):
        machine.build(site=True)
        assert [item["source"] for item in machine.items()] == ["codex"]
        assert leaks(machine.out, "wombat", raw=True) == []


@pytest.mark.parametrize("first", [True, False])
def test_bulk_stays_out_while_the_settings_are_on_and_comes_back_from_raw(machine, tmp_path, first):
    with_picture(machine, "s1", "look")
    output = "".join(f"line {number}\n" for number in range(2000))
    (record,) = claude_records("s1", [[{"type": "tool_result", "tool_use_id": "c", "content": output}]], 2)
    write_lines(machine.session_file("s1"), [record], "a")
    whole = Machine(tmp_path / "whole")
    whole.build("--home", machine.home)
    if not first:
        machine.build()
    for limit in (200, 400):
        machine.settings(f"[bulk]\ntool_output_limit = {limit}\nimages = false\n")
        machine.build()
        *others, cut = machine.texts("s1")
        assert others == ["look", "seen"] and limit * 0.8 < len(cut) < limit + 80
        assert cut.startswith("line 0\n") and cut.endswith("line 1999\n") and "characters left out" in cut
        assert not (machine.out / "assets").exists()
    machine.session_file("s1").unlink()
    machine.settings("")
    machine.build()
    assert tree(machine.out, "site.toml") == tree(whole.out, "site.toml")


def test_an_exclusion_that_is_taken_back_loses_no_edit_even_without_raw_copies(built):
    file = built.markdown("s1")
    file.write_text(file.read_text("utf-8").replace("seen", "my own words"), "utf-8")
    for folder in (built.home / ".claude", built.out / "raw"):
        shutil.rmtree(folder)
    built.build()
    before = tree(built.out, "site.toml", "site", "manifest", "raw")
    for settings in (f"[exclude]\n{RULES[0]}\n", f"[exclude]\n{RULES[1]}\n", ""):
        built.settings(settings)
        built.build()
        assert bool(leaks(built.out, "my own words")) == (not settings)
    assert tree(built.out, "site.toml", "site", "manifest", "raw") == before


def test_what_is_excluded_can_still_be_forgotten(built):
    built.settings(f"[exclude]\n{RULES[0]}\n")
    built.build()
    built.run("forget", "s1", "--yes")
    assert leaks(built.out, "wombat", raw=True) == []


def test_forget_reaches_the_index_and_the_titles_in_the_cache(machine):
    machine.claude("s1", "hello", "my wombat problem")
    write_lines(
        machine.claude("s2", "other"), [{"type": "summary", "summary": "A wombat title", "leafUuid": "s1-1"}], "a"
    )
    machine.build()
    assert machine.run("search", "wombat", "--json").json["items"][0]["title"] == "A wombat title"
    machine.run("forget", "s1", "--yes")
    machine.build()
    assert leaks(machine.out, "wombat") == []
