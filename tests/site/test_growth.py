"""A long conversation is derived stretch by stretch, with the pages, index and facts of deriving it in one piece."""

import random
import shutil

import pytest
from msgspec.structs import replace

from exporter.archive import reading, store
from exporter.archive.catalog import Catalog
from exporter.archive.notes import write_note
from exporter.model import Image, Message, Note, Text, Thinking, ToolCall, ToolResult, Usage
from exporter.search.contents import read_contents
from exporter.search.finder import search
from tests.homes import leaks
from tests.site.support import PIXEL, Shelf, reply, talk, used, user
from tests.support import run, tree

ID = talk("a").id


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr("exporter.archive.layout.PART_SIZE", 1500)
    monkeypatch.setattr("exporter.archive.page_breaks._MESSAGES", 4)
    monkeypatch.setattr("exporter.site.listings.Listings.files", lambda _: ())
    monkeypatch.setattr("exporter.site.theme.Theme.fingerprint", lambda _: "same")


def stretches(shelf):
    return shelf.archive.reading(Catalog(shelf.archive).find(ID)).stretches.all


def turns(count, start=0):
    return [
        message
        for n in range(start, start + count)
        for message in (user(f"Prompt {n}"), *used("Bash", {"command": f"ls {n}"}, "ok", f"c{n}"), reply(f"Reply {n}"))
    ]


def child(name, call=None, **fields):
    return talk(name, user("Look"), parent=ID, parent_call=call, **fields)


def derived(shelf):
    entry = Catalog(shelf.build().archive).find(ID)
    facts = replace(entry, paths=[], parts=[], content_hash="", size=0)
    return tree(shelf.site / "conversations"), read_contents(shelf.site / "search").documents[ID].chunks, facts


def assert_equals_a_whole_render(shelf):
    """Compares with a copy of the archive that has no cache, and in which no page break is a seam."""
    stepwise, copy = derived(shelf), shelf.root.parent / "whole"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(shelf.root, copy, ignore=shutil.ignore_patterns(".cache", "site"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("exporter.archive.stretches._last_seam", lambda messages: (0, 0))
        assert derived(whole := Shelf(copy)) == stepwise
        assert len(stretches(whole)) == 1


def test_a_quiet_commit_gets_its_hash_from_a_much_later_stretch(tmp_path):
    made = used("Bash", {"command": "git commit -qm 'Mend the gate'"}, "", "made")
    shown = used("Bash", {"command": "git log --oneline"}, "1a2b3c4 Mend the gate", "shown")
    shelf = Shelf(tmp_path / "a", talk("a", *turns(6), *made, *turns(12, 6), *shown))
    assert [(one.hash, one.message) for one in derived(shelf)[2].commits] == [("1a2b3c4", 24)]
    assert len(stretches(shelf)) > 2
    assert_equals_a_whole_render(shelf)


def test_a_decision_knows_its_question_across_a_seam(tmp_path):
    asking = [message for n in range(20) for message in (user("No, keep it"), reply(f"Shall I drop table {n}?"))]
    shelf = Shelf(tmp_path / "a", talk("a", *asking))
    assert [one.about for one in derived(shelf)[2].exchanges[1:]] == [f"Shall I drop table {n}?" for n in range(19)]
    assert len(stretches(shelf)) > 2


def test_after_one_more_turn_only_the_first_and_last_files_are_opened(tmp_path, monkeypatch):
    pictured = [*turns(9), Message("user", [Image("assets/ab12.png")]), *turns(21, 9)]
    shelf = Shelf(tmp_path / "a", talk("a", *pictured), child("early", "c0"), child("middle", "c12"))
    shelf.write("assets/ab12.png", PIXEL).build().put(talk("a", *pictured, *turns(1, 30)), child("new", "c30"))
    paths, opened, read_part = Catalog(shelf.archive).find(ID).paths, [], reading.read_part
    monkeypatch.setattr(reading, "read_part", lambda path, read: opened.append(path) or read_part(path, read))
    shelf.build()
    assert len(paths) > 6 and set(opened).isdisjoint(paths[1:-3])
    assert b"Reply 30" in b"".join(tree(shelf.site / "conversations").values())
    assert_equals_a_whole_render(shelf)


def test_an_edit_in_the_middle_opens_only_the_files_around_it(tmp_path, monkeypatch):
    shelf = Shelf(tmp_path / "a", talk("a", *turns(70))).build()
    paths, opened, read_part = Catalog(shelf.archive).find(ID).paths, [], reading.read_part
    file = shelf.root / paths[8]
    file.write_bytes(file.read_bytes().replace(b"\nReply ", b"\nAnswer "))
    monkeypatch.setattr(reading, "read_part", lambda path, read: opened.append(path) or read_part(path, read))
    shelf.build()
    assert len(paths) > 14 and paths[8] in opened and set(opened) <= {paths[0], *paths[7:10], paths[-1]}
    assert_equals_a_whole_render(shelf)


def test_a_search_finds_the_old_and_the_new(tmp_path):
    shelf = Shelf(tmp_path / "a", talk("a", *turns(12))).build().put(talk("a", *turns(16))).build()
    assert [search(shelf.root, f'"Prompt {n}"')[0].message for n in range(16)] == list(range(0, 64, 4))


def call(id, name="Bash", **given):
    return Message("assistant", [ToolCall(id, name, given)])


def result(id, text="late", **fields):
    return Message("tool", [ToolResult(id, text, **fields)])


PLAN_FILE = used("Write", {"file_path": "/h/.claude/plans/p.md", "content": "# The plan"}, "ok", "w")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("early", "late", "children"),
    [
        ([call("x")], [result("x", is_error=True)], []),
        ([call("x")], [result("x"), call("x")], []),
        ([result("x")], [call("x")], []),
        (PLAN_FILE, [call("p", "ExitPlanMode")], []),
        ([PLAN_FILE[0], *used("ExitPlanMode", {}, "ok", "p")], [result("w", "disk full", is_error=True)], []),
        (used("TaskCreate", {"subject": "Early"}, "ok", "t"), [call("u", "TaskUpdate", taskId="1", status="done")], []),
        ([call("x")], [], [child("new", "x")]),
        ([call("x"), result("x", child=child("new").id)], [], [child("new")]),
        ([call("x"), result("x", child=child("new").id)], [call("y")], [child("new", "y")]),
        ([call("old")], [], [child("old", "old", title="Renamed")]),
        ([call("old")], [call("old")], []),
    ],
)
def test_what_joins_early_and_late_pages_is_not_missed(tmp_path, early, late, children):
    messages = [*turns(3), *early, *turns(9, 3)]
    shelf = Shelf(tmp_path / "a", talk("a", *messages), child("old", "old")).build()
    assert_equals_a_whole_render(shelf.put(talk("a", *messages, *late), *children))


def test_the_first_page_keeps_the_outcome_of_a_call_that_was_answered_pages_later(tmp_path):
    messages = [call("x"), *turns(3), result("x", is_error=True), *turns(12, 3)]
    shelf = Shelf(tmp_path / "a", talk("a", *messages)).build()
    assert_equals_a_whole_render(shelf.put(talk("a", *messages, reply("More"))))
    assert len(stretches(shelf)) > 2


@pytest.mark.slow
@pytest.mark.parametrize("change", ["title", "theme", "note", "outline", "page", "no reply", "chunk", "prices"])
def test_other_changes_reach_the_early_pages(tmp_path, change):
    messages = [reply("Hi", model="local", usage=Usage(5, 7)), *turns(12)] + [user("Hello?")] * 40 * (
        change == "no reply"
    )
    shelf = Shelf(tmp_path / "a", talk("a", *messages)).build()
    shelf.put(talk("a", *messages, user("More"), title="Renamed" if change == "title" else "About a"))
    if change == "theme":
        shelf.write("site.toml", '[site]\ntitle = "Logbook"\n')
    elif change == "note":
        write_note(shelf.root, ID, Note("Here", message="k20"))
    elif change == "outline":
        (shelf.site / f"conversations/{ID}.js").unlink()
    elif change == "chunk":
        next((shelf.site / "search/text").iterdir()).unlink()
    elif change == "prices":
        shelf.write("site.toml", "[prices]\nlocal = { input = 1, output = 2 }\n")
    elif change == "page":
        (shelf.site / f"conversations/{ID}.3.html").unlink()
    assert_equals_a_whole_render(shelf)


def step(rng, n):
    old = f"c{rng.randrange(n + 1)}"
    usual = [
        [user(f"Prompt {n}")],
        [reply(f"Reply {n}")],
        [Message("assistant", [Thinking("Hm")]), reply(f"Reply {n}")],
        used("Bash", {"command": f"ls {n}"}, "ok", f"c{n}"),
        used("TaskCreate", {"subject": f"Task {n}"}, "ok", f"c{n}"),
    ]
    rare = [
        [call(f"c{n}")],
        used("Write", {"file_path": "/h/.claude/plans/p.md", "content": f"# Plan {n}"}, "ok", f"c{n}"),
        used("ExitPlanMode", {}, "approved", f"c{n}"),
        used("Bash", {"command": "git commit"}, f"[main abcdef{n % 3}] Mend", f"c{n}"),
        [call("")],
        used("Bash", {"command": "pwd"}, "ok", rng.choice(["", old])),
        [result(old, is_error=True)],
        [Message("event", [Text("/review")], kind="command")],
        used("ExitPlanMode", {"plan": f"# Plan {n}"}, "The user doesn't want to proceed with this tool use.", f"c{n}"),
    ]
    return rng.choice(usual * 3 + rare)


@pytest.mark.parametrize("seed", range(3))
def test_any_growth_with_late_results_and_rewinds_gives_the_pages_of_a_whole_render(tmp_path, seed):
    rng, shelf, messages = random.Random(seed), Shelf(tmp_path / "a"), turns(5, 1000)
    for number in range(10):
        messages += [message for n in range(3) for message in step(rng, number * 3 + n)]
        if rng.random() < 0.2:
            for message in messages[-rng.choice([2, 30]) :]:
                message.rewound = True
        assert_equals_a_whole_render(shelf.put(talk("a", *messages)))
    assert len(stretches(shelf)) > 1


def test_a_forgotten_conversation_takes_its_results_along(tmp_path):
    shelf = Shelf(tmp_path / "a", talk("a", *used("TaskCreate", {"subject": "zanzibar"}, "ok"), *turns(12))).build()
    assert store.FILE in leaks(shelf.root, "zanzibar")
    run("forget", ID, "--yes", "--out", shelf.root)
    assert leaks(shelf.root, "zanzibar") == []
