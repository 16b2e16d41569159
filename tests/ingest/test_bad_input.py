import os

import pytest
import zstandard

from exporter.sources.common import base, jsonl
from exporter.sources.common.base import Part
from exporter.sources.common.notes import Notes
from tests.homes import claude_records, line
from tests.support import tree

ONE, TWO, THREE = (line(record) for record in claude_records("s1", ["one", "two", "three"]))


def read(data, name="f.jsonl", **options):
    notes = Notes()
    found = list(jsonl.records(Part.of_bytes(name, data), notes, **options))
    return found, [(problem.line, problem.cause) for problem in notes.problems]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "texts", "warning"),
    [
        (ONE + TWO + THREE[:70], ["one", "two"], ":3: the last line is cut off"),
        (ONE + b"{oops\n" + TWO + THREE, ["one", "two", "three"], ":2: the line is not a valid JSON object"),
        (ONE + b"[1]\n" + TWO, ["one", "two"], ":2: the line is not a valid JSON object"),
        (ONE + TWO[:70] + THREE, ["one", "three"], ":2: part of the line is not valid JSON"),
        (ONE + b"\0\0\0" + TWO, ["one", "two"], ":2: the line holds NUL bytes"),
        (ONE + TWO.replace(b"two", b"tw\xff"), ["one", "tw\ufffd"], ":2: the line is not valid UTF-8"),
        (ONE + b'{"type": "hologram"}\n' + TWO, ["one", "two"], ":2: unknown claude-code"),
        (ONE + b'{"type": "user", "uuid": "u", "message": 7}\n' + TWO, ["one", "two"], ":2: the field 'message'"),
        (ONE + b'{"a":' * 5000 + b"\n" + TWO, ["one", "two"], ":2: the line is not a valid JSON object"),
        (ONE[:-1] + TWO, ["one", "two"], None),
        (b"\xef\xbb\xbf" + ONE + b"\n  \n" + TWO, ["one", "two"], None),
        ((ONE + TWO).replace(b"\n", b"\r\n"), ["one", "two"], None),
        ((ONE + TWO).decode().encode("utf-16"), ["one", "two"], None),
        (ONE + TWO.replace(b"two", b"tw\\ud83d"), ["one", "tw\ufffd"], None),
        (ONE + TWO.replace(b"two", "t\u2028o".encode())[:-1], ["one", "t\u2028o"], None),
    ],
    ids=range(15),
)
def test_everything_readable_is_archived_and_the_problem_is_told_once(machine, tmp_path, data, texts, warning):
    file = machine.claude("s1")
    file.write_bytes(data)
    warnings = [text for text in machine.build().err.splitlines() if text.startswith("warning")]
    assert machine.texts("s1") == texts
    assert [f"s1.jsonl{warning}" in text for text in warnings] == [True] * bool(warning)
    assert "warning" not in machine.build().err
    machine.build("--strict", status=int(bool(warning)))
    machine.run("restore", "--to", tmp_path / "back")
    assert list(tree(tmp_path / "back").values()) == [data]


def test_a_cut_off_line_is_read_once_it_is_whole(machine):
    file = machine.claude("s1")
    for data in (ONE + TWO[:70], ONE + TWO):
        file.write_bytes(data)
        machine.build()
    assert machine.texts("s1") == ["one", "two"]
    assert machine.raw_copies() == 1
    machine.build("--strict")


def test_unknown_kinds_are_counted_on_every_build(machine):
    machine.claude("s1").write_bytes(ONE + b'{"type": "hologram"}\n' * 3)
    for _ in range(2):
        assert list(machine.build("--json").json["sources"]["claude-code"]["unknown_kinds"].values()) == [3]


def test_an_unreadable_file_is_skipped_and_tried_again(machine, monkeypatch):
    locked, real = str(machine.claude("locked", "secret")), os.open
    machine.claude("s1", "hello")

    def refuse(path, *arguments, **options):  # root reads any file, so chmod would not do
        if str(path) == locked:
            raise PermissionError(13, "Permission denied", locked)
        return real(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(base.os, "open", refuse)
        ran = machine.build("--json")
    assert ran.err.count(f"{locked}: permission denied") == 1
    assert ran.json["sources"]["claude-code"]["skipped_why"] == {"no permission": 1}
    assert machine.counts() == (1, 0, 1)


@pytest.mark.skipif(os.name == "nt", reason="needs FIFOs and links")
def test_fifos_and_link_loops_do_not_hang_the_build(machine):
    folder = machine.claude("s1", "hello").parent
    machine.codex(1, "hello")
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "self.jsonl").symlink_to("self.jsonl")
    (machine.home / ".codex/sessions/2026/loop").symlink_to("..")
    ran = machine.build()
    assert "pipe.jsonl: not a regular file" in ran.err
    assert len(machine.items()) == 2


def test_a_link_named_like_a_memory_is_not_followed_to_a_key(machine):
    machine.claude("s1", "hello")
    machine.write(".ssh/id_ed25519", "private")
    (machine.home / "code/shop").mkdir(parents=True)
    (machine.home / "code/shop/CLAUDE.md").symlink_to(machine.home / ".ssh/id_ed25519")
    assert "not a Markdown file" in machine.build().err
    assert not (machine.out / "memories").exists()


def test_a_tool_input_nested_without_end_is_cut_and_the_rest_is_kept(machine):
    deep = b'[{"type": "tool_use", "id": "c", "name": "T", "input": ' + b'{"a":' * 300 + b"1" + b"}" * 301 + b"]"
    machine.claude("s1").write_bytes(ONE + TWO.replace(b'[{"type": "text", "text": "two"}]', deep) + THREE)
    assert "nested deeper than the limit" in machine.build(site=True).err
    assert machine.texts("s1") == ["one", "three"]


def test_a_piece_of_a_cut_off_record_is_not_taken_for_a_record():
    assert read(b'{"a": 1, "message": {"type": "user"}') == ([], [(1, "the last line is cut off")])


def test_a_compressed_file_is_read_over_all_frames_and_up_to_its_damage():
    frames = zstandard.compress(b'{"a": 1}\n') + zstandard.compress(b'{"a": 2}\n')
    assert read(frames, "f.jsonl.zst") == ([{"a": 1}, {"a": 2}], [])
    found, problems = read(frames[:-3], "f.jsonl.zst")
    assert found == [{"a": 1}]
    assert "damaged" in problems[0][1]


def test_a_line_over_the_limit_is_skipped_without_being_held(monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE", 1 << 20)
    data = b'{"a": "' + b"x" * (3 << 20) + b'"}\n{"b": 1}\n'
    assert read(data) == ([{"b": 1}], [(1, "the line is longer than the limit of 1 MB")])
    assert read(data, shorten=lambda head: b'{"short": 1}') == ([{"short": 1}, {"b": 1}], [])


def test_a_compression_bomb_is_refused(monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE", 1 << 20)
    _, problems = read(zstandard.compress(b"\0" * (64 << 20)), "f.jsonl.zst")
    assert problems[-1] == (None, "the compressed data would unpack to far more than any history holds")
