import hashlib
import os
import stat
import tomllib
from hashlib import sha256

import pytest
import zstandard

from exporter.archive import frames, raw
from exporter.ingest import capture
from tests.support import FIXTURES, run, tree

PATH = ".claude/projects/-home-dev-code-shop/s1.jsonl"


@pytest.fixture
def back(machine, tmp_path):
    machine.claude("s1", "hello", "hi")
    machine.build()
    return tmp_path / "back"


def test_the_manifest_describes_a_plain_zstd_copy(machine, back):
    (manifest,) = (machine.out / "manifest/laptop/claude-code").iterdir()
    data, table = machine.session_file("s1").read_bytes(), tomllib.loads(manifest.read_text("utf-8"))
    assert table["copies"] == [{"path": PATH, "sha256": sha256(data).hexdigest(), "size": len(data)}]
    assert (table["source"], table["conversations"]) == ("claude-code", [machine.show("s1")["id"]])
    (copy,) = (machine.out / "raw").rglob(f"*-{sha256(data).hexdigest()[:16]}.zst")
    assert zstandard.ZstdDecompressor().decompressobj().decompress(copy.read_bytes()) == data
    if os.name != "nt":
        assert [stat.S_IMODE(path.stat().st_mode) for path in (machine.out / "raw", copy)] == [0o700, 0o600]


@pytest.mark.parametrize("source", ["claude-code", "codex"])
def test_a_restored_home_gives_the_same_conversations(tmp_path, source):
    run("build", "--home", FIXTURES / source, "--no-site", "--out", tmp_path / "a")
    run("restore", "--to", tmp_path / "home", "--out", tmp_path / "a")
    assert tree(tmp_path / "home").items() <= tree(FIXTURES / source).items()
    run("build", "--home", tmp_path / "home", "--no-site", "--out", tmp_path / "b")
    counts = [
        sorted((i["id"], i["message_count"]) for i in run("list", "--json", "--out", tmp_path / n).json["items"])
        for n in "ab"
    ]
    assert counts[0] == counts[1] != []


def test_a_large_file_is_streamed_and_its_growth_replaces_the_copy(machine, back, monkeypatch):
    for module in (raw, capture):
        monkeypatch.setattr(module, "CHUNK", 97)
    machine.claude("s1", "more", "yes", start=2)
    machine.build()
    assert machine.texts("s1") == ["hello", "hi", "more", "yes"]
    machine.run("restore", "--to", back)
    assert tree(back) == tree(machine.home)


def test_the_copy_of_a_file_that_grew_reuses_only_frames_that_are_intact(machine, tmp_path, monkeypatch):
    monkeypatch.setattr(capture, "CHUNK", 97)
    machine.claude("s1", "more", "yes", start=2)
    machine.build()
    copy = max(machine.out.glob("raw/**/*.zst"), key=lambda path: path.stat().st_size)
    data = bytearray(copy.read_bytes())
    data[250] ^= 1
    copy.write_bytes(data)
    source = machine.claude("s1", "again", "yes", start=4).read_bytes()
    pieces = [source[start : start + 97] for start in range(0, len(source), 97)]
    copies = raw.RawCopies(tmp_path, "laptop/claude-code/ab")
    plain = copies.path(copies.capture("s1", iter(pieces), []).copy).read_bytes()

    digests = [hashlib.sha256(source[: 97 * n]).digest() for n in range(1, len(pieces) + 1)]
    reused = frames.packed(map(frames.Piece, [b"?" * 97, *pieces[1:]], digests), "s1", copy)
    assert b"".join(reused) == plain  # the first frame was not packed again, and the damaged one was


def test_a_raw_copy_can_be_read_from_any_place(tmp_path):
    source, copies = bytes(range(250)), raw.RawCopies(tmp_path, "laptop/claude-code/ab")
    for size in (40, 300):
        copy = copies.capture("s1", (source[n : n + size] for n in range(0, 250, size)), [], recheck=False).copy
        with frames.Reader(copies.path(copy)) as reader:
            for place in (200, 0, 39, 40, 41, 250, 80):
                assert (reader.seek(place), reader.read()) == (place, source[place:])
        copies.remove_all()


def test_ids_choose_what_is_restored(machine, back):
    machine.claude("s2", "other")
    machine.build()
    machine.run("restore", "--to", back, "s1")
    assert list(tree(back)) == [PATH]


def test_a_file_that_differs_is_never_overwritten(machine, back):
    original = machine.session_file("s1").read_bytes()
    machine.session_file("s1").write_bytes(b"mine")
    for _ in range(2):
        machine.run("restore", "--to", machine.home)
        assert list(tree(machine.home).values()) == [b"mine", original]


def test_of_several_copies_the_largest_takes_the_path(machine, back):
    longer = machine.session_file("s1").read_bytes()
    shorter = machine.claude("s1", "new").read_bytes()
    machine.build()
    machine.run("restore", "--to", back)
    assert tree(back) == {PATH: longer, f"{PATH}.{sha256(shorter).hexdigest()[:8]}": shorter}


@pytest.mark.parametrize(
    "path", ["../escaped", "a/../../escaped", "{tmp}/escaped", "..\\\\escaped", "C:/escaped", "link/escaped"]
)
def test_a_manifest_cannot_lead_out_of_the_target(machine, back, tmp_path, path):
    back.mkdir()
    (back / "link").symlink_to(tmp_path)
    (manifest,) = (machine.out / "manifest").rglob("*.toml")
    manifest.write_text(manifest.read_text().replace(PATH, path.format(tmp=tmp_path.as_posix())))
    assert "out of the target" in machine.run("restore", "--to", back, status=1).err
    assert not (tmp_path / "escaped").exists() and os.listdir(back) == ["link"]


def test_a_damaged_copy_is_named_and_not_written(machine, back):
    for copy in (machine.out / "raw").rglob("*.zst"):
        copy.write_bytes(copy.read_bytes()[:40])
    assert f"{PATH}: the raw copy" in machine.run("restore", "--to", back, status=1).err
    assert tree(back) == {}


def test_raw_dir_moves_the_copies_elsewhere(machine, tmp_path):
    machine.claude("s1", "hello")
    machine.settings('raw_dir = "../vault"\n', "site.local.toml")
    machine.build()
    assert not (machine.out / "raw").exists() and tree(tmp_path / "vault")
    machine.run("restore", "--to", tmp_path / "back")
    assert tree(tmp_path / "back") == tree(machine.home)
