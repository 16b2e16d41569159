"""What holds for every source, tried on its fixture through the real build."""

import json
import shutil
import subprocess
import sys

import pytest

from exporter.sources import registry
from tests.homes import Machine, leaks
from tests.sources.homes import fixture_home
from tests.support import ROOT, tree

pytestmark = pytest.mark.slow

KEYS = sorted(registry.all_sources())


class Fixture(Machine):
    def __init__(self, folder, key):
        super().__init__(folder)
        fixture_home(key, folder)
        self.imports = ["--import", self.home / "export"] * (self.home / "export").exists()

    def archive(self, *arguments):
        self.build(*self.imports, "--strict", *arguments)
        return {name: tree(self.out / name) for name in ("conversations", "memories", "assets")}


def test_all_sources_load():
    assert (len(KEYS), registry.load_problems()) == (29, [])


@pytest.mark.parametrize("key", KEYS)
def test_the_home_is_untouched_and_the_raw_copies_alone_give_the_same_archive(tmp_path, key):
    machine = Fixture(tmp_path, key)
    home = tree(machine.home, times=True)
    archived = machine.archive()
    assert archived["conversations"] and tree(machine.home, times=True) == home
    assert leaks(machine.out, "stays-in-the-agents-folder", raw=True) == []
    everything = tree(machine.out, times=True)
    shutil.rmtree(machine.out / ".cache")
    machine.archive()
    assert tree(machine.out, times=True) == everything

    said = {item["id"]: machine.show(item["id"])["messages"] for item in machine.items()}
    for folder in (machine.home, *(machine.out / name for name, files in archived.items() if files)):
        shutil.rmtree(folder)
    machine.home.mkdir()
    machine.build("--strict")
    assert {item["id"]: machine.show(item["id"])["messages"] for item in machine.items()} == said
    machine.run("verify")


def reordered(value):
    if isinstance(value, dict):
        return {key: reordered(inner) for key, inner in reversed(value.items())}
    return list(map(reordered, value)) if isinstance(value, list) else value


def other_key_order(file, data):
    if file.suffix == ".md":
        return data
    lines = data.split(b"\n") if file.suffix == ".jsonl" else [data]
    try:
        return b"\n".join(line and json.dumps(reordered(json.loads(line))).encode() for line in lines)
    except ValueError:  # settings with comments
        return data


VARIANTS = {
    "BOM": lambda file, data: b"\xef\xbb\xbf" + data,
    "CRLF": lambda file, data: data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"),
    "blank lines": lambda file, data: data if file.suffix == ".md" else b"\n" + data.replace(b"\n", b"\n\n"),
    "key order": other_key_order,
}


@pytest.mark.parametrize("key", KEYS)
def test_the_way_a_file_was_saved_changes_no_result(tmp_path, key):
    def result(change):
        shutil.rmtree(tmp_path / "same-place", ignore_errors=True)
        machine = Fixture(tmp_path / "same-place", key)
        for file in machine.home.rglob("*"):
            if file.suffix in (".json", ".jsonl", ".md") and file.is_file():
                file.write_bytes(change(file, file.read_bytes()))
        memories = machine.archive()["memories"]
        return [machine.show(item["id"]) for item in machine.items()], memories

    plain = result(lambda file, data: data)
    assert [name for name, change in VARIANTS.items() if result(change) != plain] == []


def test_a_limit_leaves_memories_in(tmp_path):
    machine = Fixture(tmp_path, "claude-ai")
    assert machine.archive("--limit", 1)["memories"] == machine.archive()["memories"] != {}


def test_spawned_workers_write_the_same_bytes(tmp_path):
    machine = Machine(tmp_path)
    homes = [word for key in KEYS for word in ("--home", fixture_home(key, tmp_path / key))]
    machine.build(*homes, "--jobs", 1, site=True)
    code = (
        "import multiprocessing as m, sys; from exporter.cli import main; m.set_start_method('spawn'); sys.exit(main())"
    )
    flags = ["--home", machine.home, *homes, "--out", tmp_path / "spawned", "--machine", machine.name, "--jobs", "2"]
    subprocess.run([sys.executable, "-c", code, "build", *flags], cwd=ROOT, check=True, capture_output=True)
    assert tree(tmp_path / "spawned") == tree(machine.out)
