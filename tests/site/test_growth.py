"""The pages of a long conversation that grew are taken up from a checkpoint, and equal those of a whole render."""

import random

import pytest

from exporter.archive import reading
from exporter.archive.catalog import Catalog
from exporter.archive.notes import write_note
from exporter.model import Image, Message, Note, Text, Thinking, ToolCall, ToolResult
from exporter.site.carrying import Chooser
from tests.site.support import PIXEL, Shelf, reply, talk, used, user
from tests.support import tree

ID = talk("a").id


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr("exporter.archive.layout.PART_SIZE", 1500)
    monkeypatch.setattr("exporter.site.page_breaks._MESSAGES", 4)
    monkeypatch.setattr("exporter.site.build.write_text", lambda *_: None)
    monkeypatch.setattr("exporter.site.build.finish_site_index", lambda *_: None)
    monkeypatch.setattr("exporter.site.listings.Listings.files", lambda _: ())
    monkeypatch.setattr("exporter.site.theme.Theme.fingerprint", lambda _: "same")


@pytest.fixture
def carried(monkeypatch):
    """For each attempt to carry on, whether it did."""
    found, carried_on = [], Chooser.carried_on
    monkeypatch.setattr(Chooser, "carried_on", lambda *given: found.append(carried_on(*given)) or found[-1])
    return found


def turns(count, start=0):
    return [
        message
        for n in range(start, start + count)
        for message in (user(f"Prompt {n}"), *used("Bash", {"command": f"ls {n}"}, "ok", f"c{n}"), reply(f"Reply {n}"))
    ]


def child(name, call=None, **fields):
    return talk(name, user("Look"), parent=ID, parent_call=call, **fields)


def assert_equals_a_whole_render(shelf):
    stepwise = tree(shelf.build().site, "static")
    (shelf.site / ".ledger.json").unlink()
    assert tree(shelf.build().site, "static") == stepwise


def test_after_one_more_turn_only_the_first_and_last_files_are_opened(tmp_path, monkeypatch):
    pictured = [*turns(9), Message("user", [Image("assets/ab12.png")]), *turns(21, 9)]
    shelf = Shelf(tmp_path / "a", talk("a", *pictured), child("early", "c0"), child("middle", "c12"))
    shelf.write("assets/ab12.png", PIXEL).build().put(talk("a", *pictured, *turns(1, 30)), child("new", "c30"))
    paths, opened, read_part = Catalog(shelf.archive).find(ID).paths, [], reading.read_part
    monkeypatch.setattr(reading, "read_part", lambda path, read: opened.append(path) or read_part(path, read))
    shelf.build()
    assert len(paths) > 6 and set(opened).isdisjoint(paths[1:-3])
    assert "Reply 30" in shelf.html(talk("a"))  # as the last reply
    assert_equals_a_whole_render(shelf)


def call(id, name="Bash", **given):
    return Message("assistant", [ToolCall(id, name, given)])


def result(id, text="late", **fields):
    return Message("tool", [ToolResult(id, text, **fields)])


PLAN_FILE = used("Write", {"file_path": "/h/.claude/plans/p.md", "content": "# The plan"}, "ok", "w")


@pytest.mark.parametrize(
    ("early", "late", "children"),
    [
        ([call("x")], [result("x", is_error=True)], []),
        ([call("x")], [result("x"), call("x")], []),
        ([result("x")], [call("x")], []),
        (PLAN_FILE, [call("p", "ExitPlanMode")], []),
        (used("TaskCreate", {"subject": "Early"}, "ok", "t"), [call("u", "TaskUpdate", taskId="1", status="done")], []),
        ([call("x")], [], [child("new", "x")]),
        ([call("x"), result("x", child=child("new").id)], [], [child("new")]),
        ([call("x"), result("x", child=child("new").id)], [call("y")], [child("new", "y")]),
        ([call("x"), result("x", child=child("old").id)], [call("x")], []),
        ([call("old")], [], [child("old", "old", title="Renamed")]),
        ([call("old")], [call("old")], []),
    ],
)
def test_what_joins_early_and_late_pages_is_not_missed(tmp_path, early, late, children):
    messages = [*turns(3), *early, *turns(9, 3)]
    shelf = Shelf(tmp_path / "a", talk("a", *messages), child("old", "old")).build()
    assert_equals_a_whole_render(shelf.put(talk("a", *messages, *late), *children))


def test_the_first_page_keeps_the_outcome_of_a_call_that_was_answered_pages_later(tmp_path, carried):
    messages = [call("x"), *turns(3), result("x", is_error=True), *turns(12, 3)]
    shelf = Shelf(tmp_path / "a", talk("a", *messages)).build()
    assert_equals_a_whole_render(shelf.put(talk("a", *messages, reply("More"))))
    assert carried[0]


@pytest.mark.parametrize("change", ["title", "theme", "note", "outline", "page", "no reply"])
def test_other_changes_reach_the_early_pages(tmp_path, change):
    messages = turns(12) + [user("Hello?")] * 40 * (change == "no reply")
    shelf = Shelf(tmp_path / "a", talk("a", *messages)).build()
    shelf.put(talk("a", *messages, user("More"), title="Renamed" if change == "title" else "About a"))
    if change == "theme":
        shelf.write("site.toml", '[site]\ntitle = "Logbook"\n')
    elif change == "note":
        write_note(shelf.root, ID, Note("Here", message="k20"))
    elif change == "outline":
        shelf.write(f"site/conversations/{ID}.js", 'convexportData("cut")')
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
        [call("")],
        used("Bash", {"command": "pwd"}, "ok", rng.choice(["", old])),
        [result(old, is_error=True)],
        [Message("event", [Text("/review")], kind="command")],
        used("ExitPlanMode", {"plan": f"# Plan {n}"}, "The user doesn't want to proceed with this tool use.", f"c{n}"),
    ]
    return rng.choice(usual * 3 + rare)


@pytest.mark.parametrize("seed", range(3))
def test_any_growth_with_late_results_and_rewinds_gives_the_pages_of_a_whole_render(tmp_path, carried, seed):
    rng, shelf, messages = random.Random(seed), Shelf(tmp_path / "a"), turns(5, 1000)
    for number in range(14):
        messages += [message for n in range(3) for message in step(rng, number * 3 + n)]
        if rng.random() < 0.2:
            for message in messages[-rng.choice([2, 30]) :]:
                message.rewound = True
        assert_equals_a_whole_render(shelf.put(talk("a", *messages)))
    assert sum(map(bool, carried)) >= 3


def test_a_removed_conversation_takes_its_checkpoint_along(tmp_path):
    long = talk("a", *used("TaskCreate", {"subject": "zanzibar"}, "ok"), *turns(12))
    shelf = Shelf(tmp_path / "a", long).build()
    assert shelf.site / ".ledger.json" in shelf.holding("zanzibar")
    assert shelf.remove(long).build().holding("zanzibar") == []
