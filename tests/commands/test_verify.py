import shutil

import pytest

from exporter.archive import layout
from tests.ingest.test_leaving_out import with_picture
from tests.support import tree

DAMAGE = {
    "deleted": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "zeroed": lambda file: file.write_bytes(bytes(file.stat().st_size)),
    "garbled": lambda file: file.write_bytes(file.read_bytes()[:-150] + b"\0\xff" * 10 + file.read_bytes()[-130:]),
    "end cut off": lambda file: file.write_bytes(
        file.read_bytes()[: -min(7 if file.suffix != ".zst" else 200, file.stat().st_size)]
    ),
    "halved": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2 | 1].rstrip(b"\n")),
}


@pytest.fixture
def built(machine, monkeypatch):
    monkeypatch.setattr(layout, "PART_SIZE", 1500)
    with_picture(machine, "s1", "look at this")
    machine.claude("s1", "a long question " * 20, "a long answer " * 20, start=2)
    machine.claude("long", *(f"text {number} " * 100 for number in range(3)))
    machine.write(".claude/CLAUDE.md", "Be brief. " * 30)
    machine.build()
    return machine


def test_a_whole_archive_passes(built):
    assert built.run("verify").out == "Checked 5 Markdown files, 1 asset and 6 raw copies: nothing damaged.\n"


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    "pattern",
    [
        "conversations/*/*/*look*",
        "conversations/*/*/*text*[0-9a-f][0-9a-f][0-9a-f][0-9a-f].md",
        "**/*.part-002.md",
        "**/*.part-003.md",
        "memories/**/*.md",
        "assets/*/*",
    ],
)
def test_damage_is_named_and_a_build_mends_it_from_raw(built, pattern, damage):
    before = tree(built.out, "raw")
    shutil.rmtree(built.home / ".claude")
    (file,) = built.out.glob(pattern)
    DAMAGE[damage](file)
    out = built.run("verify", status=1).out
    assert file.name in out or (damage == "deleted" and "is missing" in out)
    told = "was damaged, and is written anew" in built.build().err
    assert told or damage == "deleted" or "assets" in pattern
    assert tree(built.out, "raw") == before
    built.run("verify")


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_raw_copy_is_named_even_without_the_cache(built, damage):
    file = max((built.out / "raw").rglob("*.zst"), key=lambda file: file.stat().st_size)
    DAMAGE[damage](file)
    shutil.rmtree(built.out / ".cache")
    assert file.name in built.run("verify", status=1).out
    built.build()
    built.run("verify")


def test_a_damaged_manifest_is_named_and_written_anew(built):
    before = tree(built.out)
    file = next((built.out / "manifest").rglob("*.toml"))
    file.write_text("<<<<<<<")
    assert file.name in built.run("verify", status=1).out
    built.build()
    assert tree(built.out) == before


def test_an_edit_is_listed_and_is_no_damage(built):
    file = built.markdown("s1")
    file.write_text(file.read_text("utf-8").replace("seen", "x") + "My note", "utf-8")
    assert built.run("verify", "--json").json["edited"] == [built.show("s1")["path"]]


def test_a_clone_is_not_damaged_for_lacking_raw_copies(built):
    for name in ("raw", ".cache"):
        shutil.rmtree(built.out / name)
    built.session_file("s1").unlink()
    built.build()
    assert "Not checked: 1 raw copy made in another clone" in built.run("verify").out


def test_a_forget_that_was_killed_halfway_is_no_damage(built):
    (built.out / "forgotten").mkdir()
    (built.out / "forgotten" / built.show("long")["id"]).touch()
    (manifest,) = (path for path in (built.out / "manifest").rglob("*.toml") if "long.jsonl" in path.read_text())
    next((built.out / "raw").rglob(f"{manifest.stem}-*")).unlink()
    built.run("verify")
