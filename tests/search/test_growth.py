"""A long conversation that grew is indexed from its checkpoint on, with the result of a whole reading."""

import random

import pytest
from msgspec.structs import replace

from exporter.archive import reading
from exporter.archive.catalog import Catalog
from exporter.model import Message, Text, ToolCall, ToolResult
from exporter.search import index, search
from exporter.search.contents import Indexed
from exporter.search.passages import PLAN, chunk_path, read_chunk
from tests.site.support import Shelf, reply, talk, used, user

REFUSAL = "The user doesn't want to proceed. To tell you how, the user said:\nnot like that"
PLAN_FILE = {"file_path": "/home/a/.claude/plans/p.md", "content": "# Move the walrus"}


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr("exporter.archive.layout.PART_SIZE", 1200)
    monkeypatch.setattr("exporter.search.chunks._CHUNK", 400)
    monkeypatch.setattr("exporter.search.chunks._TALK_CHUNK", 250)


@pytest.fixture
def opened(monkeypatch):
    paths, read_part = [], reading.read_part
    monkeypatch.setattr(reading, "read_part", lambda path, read: paths.append(path) or read_part(path, read))
    return paths


def turns(count, start=0):
    return [
        message
        for n in range(start, start + count)
        for message in (user(f"ask{n} " * 9), *used("Bash", {"command": f"run{n}"}, f"out{n} " * 20, f"c{n}"))
    ]


def indexed(shelf, before=None, name="index"):
    [entry] = Catalog(shelf.archive).entries
    before = before or Indexed("", [], [])
    return index.write_text(shelf.root / name, entry, shelf.archive.reading(entry), before).indexed


def carried_on(shelf, before):
    after, whole = indexed(shelf, before), indexed(shelf, name="whole")
    assert (after.chunks, after.lengths) == (whole.chunks, whole.lengths)
    return after


def test_after_one_more_turn_the_early_files_are_not_opened(tmp_path, opened):
    shelf = Shelf(tmp_path / "a", talk("a", *turns(40)))
    before = indexed(shelf)
    [entry] = Catalog(shelf.put(talk("a", *turns(41))).archive).entries
    opened.clear()
    after = indexed(shelf, before)
    assert len(entry.paths) > 10 and set(opened) <= {entry.paths[0], *entry.paths[-3:]}
    assert after == indexed(shelf, name="whole")


def test_a_build_finds_the_old_and_the_new(tmp_path):
    shelf = Shelf(tmp_path / "a", talk("a", *turns(12))).build().put(talk("a", *turns(16))).build()
    assert [search(shelf.root, f'"ask{n}"')[0].message for n in range(16)] == list(range(0, 48, 3))


def step(rng, n):
    """Messages whose text in the index depends on others, among ordinary ones."""
    kinds = [
        turns(1, n),
        [reply(f"said{n} " * 30)],
        [Message("event", [Text("/review")], kind="command")],
        [Message("event", [Text(f"reminder{n} " * 30)])],
        [Message("tool", [ToolResult(f"c{rng.randrange(n + 1)}", f"late{n} " * 30, is_error=rng.random() < 0.5)])],
        used("Bash", {"command": "rm"}, REFUSAL, f"c{n}"),
        [user("not like that", kind="refusal")],
        used("Write", PLAN_FILE | {"content": f"# Plan {n}"}, "written", f"c{n}"),
        used("ExitPlanMode", rng.choice([{}, {"plan": f"plan{n}"}]), "approved", f"c{n}"),
    ]
    return rng.choice(kinds)


@pytest.mark.parametrize("seed", range(3))
def test_the_chunks_equal_those_of_a_whole_reading_with_late_results_and_rewinds(tmp_path, seed):
    rng, shelf, messages, before, resumed = random.Random(seed), Shelf(tmp_path / "a"), [], None, 0
    for n in range(0, 90, 3):
        if n > 30 and rng.random() < 0.15:
            del messages[-rng.randrange(1, 15) :]
        messages += [message for number in range(n, n + 3) for message in step(rng, number)]
        before = carried_on(shelf.put(talk("a", *messages)), before)
        resumed += before.checkpoint is not None
    assert resumed > 10


def test_a_late_failure_takes_back_a_plan_from_before_the_checkpoint(tmp_path):
    def plans(state):
        passages = (one for chunk in state.chunks for one in read_chunk(shelf.root / "index", chunk.name))
        return [one.text for one in passages if one.field == PLAN]

    messages = [Message("assistant", [ToolCall("w", "Write", PLAN_FILE)]), *used("ExitPlanMode", {}), *turns(15)]
    shelf = Shelf(tmp_path / "a", talk("a", *messages))
    before = indexed(shelf)
    assert before.checkpoint and plans(before) == ["# Move the walrus"]
    shelf.put(talk("a", *messages, Message("tool", [ToolResult("w", "disk full", is_error=True)])))
    assert plans(carried_on(shelf, before)) == []


@pytest.mark.parametrize("change", ["edit", "tag", "damage"])
def test_a_change_before_the_checkpoint_is_seen(tmp_path, change):
    shelf, grown = Shelf(tmp_path / "a", talk("a", *turns(15))), talk("a", *turns(16))
    before = indexed(shelf)
    assert before.checkpoint
    if change == "edit":
        grown.messages[9] = user("ASK3 " * 9)
    elif change == "tag":
        grown = replace(grown, tags=["keep"])
    else:
        chunk_path(shelf.root / "index", before.chunks[-1].name).write_bytes(b"junk")
    carried_on(shelf.put(grown), before)
