"""No memory is written over by an older one, or by another home's."""

import json
import os
import shutil

import pytest

from tests.commands.test_sync import Clone
from tests.homes import Machine, git
from tests.sources.test_account_exports import chat, pack
from tests.support import tree

FILE = ".claude/CLAUDE.md"


def memories(machine):
    """The last word of each, by its machine's folder."""
    return {file.parent.name: file.read_text("utf-8").split()[-1] for file in machine.out.glob("memories/**/*.md")}


def export(tmp_path, month, text):
    conversation = chat(f"c{month}", "hello", updated=f"2026-0{month}-01T00:00:00Z")
    conversation["chat_messages"][0]["created_at"] = conversation["updated_at"]
    members = {
        "conversations.json": json.dumps([conversation]),
        "memories.json": json.dumps([{"account_uuid": "me", "conversations_memory": text}]),
    }
    return "--import", pack(tmp_path / f"{month}.zip", members)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["one by one", "together", "without raw"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_newest_account_export_gives_the_memory_in_any_order(machine, tmp_path, how, order):
    first, second = [export(tmp_path, 1, "January"), export(tmp_path, 3, "March")][::order]
    machine.build(*first, *(second if how == "together" else ()))
    if how == "without raw":
        shutil.rmtree(machine.out / "raw")
    machine.build(*second)
    assert memories(machine) == {"laptop": "March"} and len(machine.items()) == 2
    machine.build(*export(tmp_path, 4, "April"))
    assert memories(machine) == {"laptop": "April"}


@pytest.mark.parametrize("is_older", [True, False])
def test_two_homes_under_one_name_each_keep_their_memory(machine, tmp_path, is_older):
    other = Machine(tmp_path / "other")
    other.out = machine.out
    machine.write(FILE, "mine")
    machine.build()
    other.write(FILE, "theirs")
    if is_older:
        os.utime(other.home / FILE, (1e9, 1e9))
    other.build()
    assert memories(machine) == {"laptop": "mine", "laptop-2": "theirs"}
    other.run("status")
    shutil.rmtree(machine.out / ".cache")
    for each, text in ((other, "theirs-changed"), (machine, "mine-changed")):
        each.write(FILE, text)
        each.build()
    other.build("--home", machine.home)
    assert memories(machine) == {"laptop": "mine-changed", "laptop-2": "theirs-changed"}


def test_a_home_that_is_copied_or_moved_keeps_its_one_memory(machine, tmp_path):
    machine.write(FILE, "mine")
    machine.build()
    before, first = tree(machine.out), machine.home
    machine.home = shutil.copytree(first, tmp_path / "copy")
    machine.build()
    assert tree(machine.out) == before
    shutil.rmtree(first)
    machine.write(FILE, "changed")
    machine.build()
    assert memories(machine) == {"laptop": "changed"}


@pytest.mark.slow
def test_two_computers_with_one_name_each_keep_their_memory(tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    a, b = Clone(tmp_path, "a"), Clone(tmp_path, "b")
    for clone in (a, b):
        clone.name = "same"
        clone.write(FILE, "alike")
        clone.sync("--no-site")
    b.write(FILE, "newer")
    for clone in (b, a, b, a):
        clone.sync("--no-site")
    assert memories(a) == memories(b) == {"same": "newer", "same-2": "alike"}


def test_restore_gives_a_memory_its_latest_text_even_if_that_is_shorter(machine, tmp_path):
    for text in ("Many long rules.", "Brief."):
        machine.write(FILE, text)
        machine.build()
    machine.run("restore", "--to", tmp_path / "back")
    assert (tmp_path / "back" / FILE).read_text() == "Brief."
