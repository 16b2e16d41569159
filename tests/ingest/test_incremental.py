import builtins
import os
import shutil

import pytest

from exporter.archive import store
from exporter.ingest import items
from exporter.sources import registry
from exporter.sources.common import steps
from tests.homes import Machine, start
from tests.support import FIXTURES, ROOT, run, tree


@pytest.fixture
def parsed(monkeypatch):
    """The paths that were parsed."""
    paths, parse = [], steps.parse

    def spy(source, snapshot, notes):
        paths.extend(part.path for part in snapshot.parts)
        return parse(source, snapshot, notes)

    monkeypatch.setattr(steps, "parse", spy)
    return paths


def test_a_build_with_nothing_new_opens_no_session_and_touches_no_file(machine, monkeypatch):
    machine.claude("s1", "hello", "hi")
    machine.codex(1, "hello", "hi")
    machine.write(".claude/CLAUDE.md", "Be brief.")
    machine.build(site=True)
    before, opened = tree(machine.out, times=True), []
    for module in (os, builtins):
        real = module.open
        monkeypatch.setattr(module, "open", lambda p, *a, real=real, **k: opened.append(str(p)) or real(p, *a, **k))
    summary = machine.build("--json", site=True).json["sources"]
    assert [path for path in opened if path.startswith(str(machine.home))] == []
    assert opened
    assert (summary["claude-code"]["unchanged"], summary["codex"]["unchanged"]) == (1, 1)
    assert tree(machine.out, times=True) == before


def test_a_file_that_was_only_touched_is_hashed_and_not_parsed(machine, parsed):
    file = machine.claude("s1", "hello", "hi")
    machine.build()
    before = tree(machine.out, times=True)
    parsed.clear()
    os.utime(file, (1, 1))
    assert machine.counts() == (0, 0, 1)
    assert parsed == []
    assert tree(machine.out, times=True) == before


def test_deleting_the_cache_changes_nothing(machine):
    machine.claude("s1", "hello", "hi")
    machine.build(site=True)
    before = tree(machine.out, times=True)
    shutil.rmtree(machine.out / ".cache")
    machine.build(site=True)
    assert tree(machine.out, times=True) == before


@pytest.mark.parametrize(
    "damage", [lambda data: data[:5000], lambda data: data.replace(b"hello", b"jello"), bytes.upper]
)
def test_a_damaged_cache_counts_as_none(machine, damage):
    machine.claude("s1", "hello", "hi")
    machine.build()
    file = machine.out / ".cache/derived.sqlite"
    file.write_bytes(damage(file.read_bytes()))
    assert [item["title"] for item in machine.items()] == ["hello"]
    assert machine.counts() == (0, 0, 1)
    assert store.read(machine.out, "catalog")


@pytest.mark.slow
def test_nothing_that_other_code_derived_is_trusted_although_the_version_is_the_same(machine, tmp_path):
    other = tmp_path / "other"
    for name in ("convexport", "exporter", "themes"):
        shutil.copytree(ROOT / name, other / name)
    shutil.copy(ROOT / "site.toml", other)
    for name, old, new in [
        ("activity/work.py", "last_said=next(", "last_said=None and next("),
        ("search/words.py", "= 48", "= 4"),
    ]:
        code = (other / "exporter" / name).read_text("utf-8")
        assert old in code
        (other / "exporter" / name).write_text(code.replace(old, new), "utf-8")
    machine.claude("s1", "hello", "a hippopotamus")
    arguments = ("--home", machine.home, "--machine", machine.name, "--out", machine.out)
    process = start("build", *arguments, env={"PYTHONPATH": str(other)}, cwd=other)
    assert "1 conversation in" in process.communicate()[0]
    assert machine.run("search", "hippopotamus", "--json").json["items"]
    machine.build(site=True)
    carried = tree(machine.out)
    shutil.rmtree(machine.out)
    machine.build(site=True)
    assert carried == tree(machine.out)


def test_a_growing_session_ends_as_if_built_at_once(machine, tmp_path):
    machine.claude("s1", "hello", "hi")
    machine.claude("s2", "other")
    assert machine.counts() == (2, 0, 0)
    machine.claude("s1", "more", "yes", start=2)
    assert machine.counts() == (0, 1, 1)
    assert machine.texts("s1") == ["hello", "hi", "more", "yes"]
    grown, machine.out = tree(machine.out), tmp_path / "at-once"
    machine.build()
    assert tree(machine.out) == grown


def test_a_vanished_session_stays(machine):
    file = machine.claude("s1", "hello", "hi")
    machine.build()
    before = tree(machine.out)
    file.unlink()
    assert "What is archived stays" in machine.build().out
    assert tree(machine.out) == before


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([], ["one", "two", "three"]),
        (["one"], ["one", "!two", "!three"]),
        (["one", "changed", "three", "four"], ["one", "!two", "changed", "three", "four"]),
    ],
    ids=["emptied", "cut short", "rewritten"],
)
def test_a_source_that_loses_text_takes_nothing_out(machine, tmp_path, later, expected):
    original = machine.claude("s1", "one", "two", "three").read_bytes()
    machine.build()
    machine.claude("s1", *later)
    machine.build()
    assert machine.texts("s1") == expected
    machine.run("restore", "--to", tmp_path / "back")
    assert original in tree(tmp_path / "back").values()


def test_source_limits_the_run(machine, parsed):
    machine.claude("s1", "hello")
    machine.codex(1, "hello")
    machine.write(".claude/CLAUDE.md", "Be brief.")
    assert list(machine.build("--source", "codex", "--json").json["sources"]) == ["codex"]
    assert [path for path in [*parsed, *tree(machine.out)] if "claude" in path] == []


def test_limit_takes_the_newest_of_each_source_by_what_they_recorded(machine):
    for session, day in (("new", "2026-03-09"), ("old", "2026-03-01"), ("middle", "2026-03-05")):
        machine.claude(session, "hello", day=day)
    thread = machine.codex(1, "hello")
    assert machine.build("--limit", 2, "--json").json["sources"]["claude-code"]["skipped_why"] == {"over the limit": 1}
    assert [item["native_id"] for item in machine.items()] == ["new", "middle", thread]
    assert machine.counts() == (1, 0, 2)


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_the_number_of_workers(tmp_path):
    homes = [word for name in ("claude-code", "codex") for word in ("--home", FIXTURES / name)]
    extra = Machine(tmp_path)
    for number in range(12):
        extra.claude(f"s{number}", f"question {number}", "answer")
    for jobs in (1, 3):
        run("build", *homes, "--home", extra.home, "--jobs", jobs, "--out", tmp_path / str(jobs), "--machine", "m")
    assert tree(tmp_path / "1") == tree(tmp_path / "3")


@pytest.mark.slow
def test_a_very_large_session_lands_after_the_small_ones_with_the_same_bytes_for_any_workers(tmp_path, monkeypatch):
    behind, ahead = Machine(tmp_path / "a"), Machine(tmp_path / "b")
    for number in range(12):
        behind.claude(f"s{number}", "question", "answer")
    behind.claude("large", "one", "two")
    ahead.claude("large", "one", "two", "three " * 20_000)
    landed, commit = [], items._commit

    def spy(job, task, outcome):
        landed.append(items._size(task))
        return commit(job, task, outcome)

    monkeypatch.setattr(items, "_SLOW", 100_000)
    monkeypatch.setattr(items, "_commit", spy)
    homes = ["--home", behind.home, "--home", ahead.home]
    for jobs in (1, 3):
        landed.clear()
        run("build", *homes, "--no-site", "--jobs", jobs, "--out", tmp_path / str(jobs), "--machine", "m")
        assert [size > 100_000 for size in landed] == [False] * 13 + [True]
    assert tree(tmp_path / "1") == tree(tmp_path / "3")


def test_one_session_in_two_homes_ends_as_the_longer(tmp_path):
    short, long = Machine(tmp_path / "a"), Machine(tmp_path / "b")
    for number in range(8):
        short.claude(f"s{number}", "one", "two")
        long.claude(f"s{number}", "one", "two", "three")
    short.write(".claude/CLAUDE.md", "First home.")
    long.write(".claude/CLAUDE.md", "Second home.")
    assert short.counts("--home", long.home, "--jobs", 2) == (8, 0, 0)
    assert {tuple(short.texts(item["id"])) for item in short.items()} == {("one", "two", "three")}
    assert len(list((short.out / "memories").rglob("*.md"))) == 2
    assert short.counts("--home", long.home) == (0, 0, 8)


def test_a_newer_parser_reads_raw_copies_again_and_an_older_one_leaves_its_work(machine, monkeypatch):
    machine.claude("s1", "hello", "hi")
    machine.claude("s2", "hello", "hi")
    machine.build()
    machine.session_file("s1").unlink()
    source = registry.all_sources()["claude-code"]
    parse = source.parse

    def better(snapshot, notes):
        for conversation in parse(snapshot, notes):
            conversation.messages[1].blocks[0].text = "better"
            yield conversation

    with monkeypatch.context() as patch:
        patch.setattr(source, "version", source.version + 1)
        patch.setattr(source, "parse", better)
        assert machine.counts() == (0, 2, 0)
    machine.claude("s2", "more", start=2)
    machine.build()
    assert machine.texts("s1") == machine.texts("s2") == ["hello", "better"]


def test_deleted_markdown_comes_back_from_every_raw_copy(machine):
    machine.claude("s1", "one", "two", "three")
    machine.build()
    file = machine.claude("s1", "one")
    machine.build()
    file.unlink()
    machine.markdown("s1").unlink()
    machine.build()
    assert machine.texts("s1") == ["one", "!two", "!three"]


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_bytes(b"x")])
def test_a_lost_raw_copy_is_made_again_while_the_source_is_there(machine, damage):
    machine.claude("s1", "hello")
    machine.build()
    before = tree(machine.out)
    for file in (machine.out / "raw").rglob("*.zst"):
        damage(file)
    machine.build()
    assert tree(machine.out) == before


def test_a_memory_keeps_its_latest_text_and_raw_keeps_the_earlier(machine, tmp_path):
    machine.claude("s1", "hello")
    for text in ("Use tabs.", "Use spaces!"):
        machine.write("code/shop/CLAUDE.md", text)
        machine.build()
    (file,) = (machine.out / "memories/code-shop/claude-code/laptop").iterdir()
    assert file.read_text("utf-8").endswith("\nUse spaces!\n")
    machine.run("restore", "--to", tmp_path / "back")
    assert sorted(tree(tmp_path / "back/code/shop").values()) == [b"Use spaces!", b"Use tabs."]
