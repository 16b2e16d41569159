"""An archive of each format, as the release that introduced it wrote it. Never regenerate these."""

import json
import shutil

import pytest

from exporter.archive.version import FORMAT
from tests.support import ROOT, tree


def holds(now, then):
    """Later releases may add fields."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.slow
@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_it_opens_whole(machine, tmp_path, format):
    folder = ROOT / f"tests/archives/format-{format}"
    shutil.copytree(folder / "archive", machine.out)
    shown = [json.loads(line) for line in (folder / "shown.jsonl").read_text("utf-8").split("\n")[:-1]]
    assert [then["id"] for then in shown if not holds(machine.show(then["id"]), then)] == []
    machine.run("verify")
    machine.build(site=True)
    assert {item["id"] for item in machine.items()} == {then["id"] for then in shown}
    assert machine.texts("edited") == ["question", "my own words"]
    machine.run("restore", "--to", tmp_path / "back")
    assert any(b"4711" in data for data in tree(tmp_path / "back").values())


def test_a_clone_of_format_1_is_brought_up_to_date_with_no_file_moved_and_no_edit_lost(machine):
    shutil.copytree(ROOT / "tests/archives/format-1/archive", machine.out, ignore=shutil.ignore_patterns("raw"))
    before = {item["id"]: (item["path"], machine.show(item["id"])["messages"]) for item in machine.items()}
    machine.build()
    assert {item["id"]: (item["path"], machine.show(item["id"])["messages"]) for item in machine.items()} == before
    assert (machine.out / ".convexport").read_text() == f"format = {FORMAT}\n"
    assert all(f"format: {FORMAT}\n" in (machine.out / path).read_text("utf-8") for path, _ in before.values())
