"""Notes, tags and titles, through the real commands."""

import sys

import pytest

from tests.homes import leaks
from tests.site.support import Shelf, reply, talk, used, user
from tests.support import run, tree

TOKEN = "gh" + "p_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


@pytest.fixture
def built(machine):
    machine.claude("s1", "why is the oven slow?", "The fan is broken.")
    machine.claude("s2", "a thermostat for the fridge", "Ordered.")
    machine.build(site=True)
    return machine


def program(tmp_path, code):
    script = tmp_path / "program.py"
    script.write_text(code)
    return f'"{sys.executable}" "{script}"'


def test_what_is_added_is_shown_filtered_found_first_and_outlives_growth(built):
    built.run("note", "s1", f"Really the thermostat. {TOKEN}", "--message", "1", "--title", "Oven", "--tag", "kitchen")
    built.claude("s1", "and now?", start=2)
    built.build(site=True)
    (item,) = built.items("--tag", "kitchen")
    page = (built.out / item["page"]).read_text("utf-8")
    assert item["title"] == "Oven" and '<a href="#m1">Note, on message 1</a>' in page and "tag=kitchen" in page
    hit = built.run("search", "thermostat", "--match", "best", "--json").json["items"][0]
    assert (hit["id"], hit["anchor"], hit["message"]) == (item["id"], "note0", None)
    assert built.run("search", "kitchen", "--json").json["items"][0]["id"] == item["id"]
    assert leaks(built.out, TOKEN) == []
    built.run("note", "s1", "--untag", "kitchen", "--title", "")
    assert (built.show("s1")["title"], built.show("s1")["tags"]) == ("why is the oven slow?", [])


def test_a_file_written_by_hand_is_a_note_and_a_new_rule_cleans_it(built):
    file = built.out / "notes" / f"{built.show('s1')['id']} my thoughts.md"
    file.parent.mkdir()
    file.write_bytes("\ufeffAsk Zebulon.\r\n".encode())
    assert [hit["native_id"] for hit in built.run("search", "zebulon", "--json").json["items"]] == ["s1"]
    built.build(site=True)
    built.settings('[redact]\nliterals = ["Zebulon"]', "site.local.toml")
    built.build()
    assert [path for path in leaks(built.out, "Zebulon") if "site.local" not in str(path)] == []
    assert built.show("s1")["notes"][0]["text"].startswith("Ask [REDACTED:")


def test_notes_leave_and_come_back_with_an_exclusion_and_go_with_forget(built):
    built.run("note", "s1", "wallaby")
    built.settings('[exclude]\nconversations = ["s1"]')
    built.build()
    assert leaks(built.out, "wallaby") == []
    built.settings("")
    built.build()
    assert built.show("s1")["notes"][0]["text"] == "wallaby"
    built.run("forget", "s1", "--yes")
    assert leaks(built.out, "wallaby", raw=True) == []


@pytest.mark.slow
@pytest.mark.parametrize("command", [["publish"], ["export", "html"], ["export", "md"]])
def test_they_are_published_only_when_asked(built, tmp_path, command):
    built.run("note", "s1", "wallaby in /home/dev/code", "--title", "Dingo", "--tag", "numbat")
    for flags in ([], ["--notes"]):
        folder = tmp_path / f"public{len(flags)}"
        built.run(*command, "s1", "--to", folder / "out", *flags)
        assert bool(leaks(folder, "wallaby")) == bool(leaks(folder, "Dingo")) == bool(flags)
        assert leaks(folder, "/home/dev") == [] and (flags or not leaks(folder, "numbat"))


def test_a_programs_note_says_what_wrote_it_and_goes_stale(built, tmp_path):
    command = program(tmp_path, "import sys; t = sys.stdin.buffer.read(); print('fan', b'Cause' in t, b'broken' in t)")
    assert "fan True True" in built.run("note", "s1", "--with", command).out
    assert "program.py" in built.run("note", "s1").out and "stale:" not in built.run("note", "s1").out
    built.claude("s1", "still slow", start=2)
    built.build(site=True)
    assert "stale:" in (built.out / built.show("s1")["page"]).read_text("utf-8")
    assert "stale:" not in built.run("note", "s1", "--with", command).out
    assert len(built.show("s1")["notes"]) == 1


@pytest.mark.parametrize("code", ["print('half'); raise SystemExit(3)", "print()", None])
def test_a_failing_silent_or_missing_program_changes_nothing(built, tmp_path, code):
    before = tree(built.out, ".cache")
    command = program(tmp_path, code) if code else "no-such-program"
    assert "Nothing was changed" in built.run("note", "s1", "text", "--tag", "x", "--with", command, status=1).err
    assert tree(built.out, ".cache") == before


def test_a_brief_has_what_another_agent_needs_however_long_the_conversation(tmp_path):
    todos = [{"content": "Paint it", "status": "pending"}, {"content": "Buy wood", "status": "completed"}]
    messages = [
        user("hi"),
        user("Build a hen house"),
        *used("ExitPlanMode", {"plan": "# Walls\n" + "x\n" * 9000}, "ok"),
    ]
    for number in range(300):
        messages += [*used("Write", {"path": f"wall{number}", "content": "x"}, "", str(number)), reply("So. " * 900)]
    messages += [*used("TodoWrite", {"todos": todos}, "", "t"), user("Is it dry?"), reply("Not yet.")]
    text = run("export", "md", "hens", "--brief", "--out", Shelf(tmp_path, talk("hens", *messages)).root).out
    for words in ("## Goal\n\n> Build a hen", "> # Walls", "- wall0 (+1", "- Paint it", "Is it dry?", "Not yet."):
        assert words in text
    assert "Buy wood" not in text and len(text) < 20_000


def test_the_text_may_follow_a_flag(machine):
    machine.claude("s1", "words")
    machine.build()
    machine.run("note", "s1", "--tag", "later", "written last")
    assert machine.show("s1")["tags"] == ["later"] and "written last" in machine.run("note", "s1").out
