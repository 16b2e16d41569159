"""Two like Codex threads as format 2 read them. One has a note on a poll, the other an edit and an own title."""

import shutil

import pytest

from tests.support import ROOT, tree

NOTED, EDITED = "aaaa0000", "bbbb0000"


@pytest.fixture
def upgraded(machine):
    shutil.copytree(ROOT / "tests/archives/format-2-codex", machine.out)
    machine.build(site=True)
    return machine


@pytest.mark.slow
def test_a_thread_is_read_anew_from_its_raw_copy_and_keeps_its_note(upgraded, tmp_path):
    shown = upgraded.show(NOTED)
    assert (shown["title"], shown["files"], shown["commits"]) == ("Mend the garden gate", ["a.py"], ["1a2b3c4"])
    blocks = [block for message in shown["messages"] for block in message["blocks"]]
    assert [block["name"] for block in blocks if "name" in block] == ["apply_patch", "exec_command", "exec_command"]
    assert [block["call_id"] for block in blocks if block.get("is_error")] == ["check"]

    (place,) = (n for n, message in enumerate(shown["messages"]) if message["key"] == "poll")
    assert f"on message {place}" in upgraded.run("note", NOTED).out
    page = (upgraded.out / shown["page"]).read_text("utf-8")
    assert "The hook is slow." in page and f'id="m{place}"' in page

    upgraded.run("restore", "--to", tmp_path / "back")
    (sessions,) = (tmp_path / "back").rglob(".codex")
    upgraded.out = tmp_path / "fresh"
    upgraded.run("build", "--home", sessions.parent, "--no-site")
    assert shown["messages"] == upgraded.show(NOTED)["messages"]


def test_an_edited_thread_keeps_its_words_and_gains_no_message_twice(upgraded):
    shown = upgraded.show(EDITED)
    assert (shown["title"], shown["tags"], len(shown["messages"])) == ("My own title", ["garden"], 10)
    assert upgraded.texts(EDITED)[-1].startswith("It swings again, as I saw myself.")
    before = tree(upgraded.out, "site")
    upgraded.build()
    assert tree(upgraded.out, "site") == before
