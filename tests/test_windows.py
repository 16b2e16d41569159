"""What Windows does differently. Elsewhere, its refusal to replace an open file is imitated."""

import os
import subprocess
from pathlib import Path, PureWindowsPath

import pytest

from exporter.files import long_path
from exporter.sources.common.sqlite import address
from tests.homes import claude_records, git
from tests.support import write_lines


def test_a_file_that_is_held_open_is_named_and_the_rest_is_archived(machine, monkeypatch):
    for session in ("s1", "s2"):
        machine.claude(session, session)
    machine.build()
    held, replace = machine.markdown("s1"), os.replace

    def refusing(source, target):
        if Path(target) == held:
            raise PermissionError(13, "Access is denied", str(source))
        replace(source, target)

    for session in ("s1", "s2"):
        machine.claude(session, "more", start=1)
    with held.open(), monkeypatch.context() as patch:
        if os.name != "nt":
            patch.setattr(os, "replace", refusing)
        assert f"{held}: it is open in another program" in machine.build().err
    assert (machine.texts("s1"), machine.texts("s2")) == (["s1"], ["s2", "more"])
    machine.build("--strict")
    assert machine.texts("s1") == ["s1", "more"]
    machine.run("verify")


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\host\share\a b.db", "file:////host/share/a%20b.db"),
        (r"\\?\UNC\host\share\a.db", "file:////host/share/a.db"),
        (r"\\?\C:\data\a.db", "file:///C:/data/a.db"),
    ],
)
def test_a_database_on_a_network_or_long_path_gets_an_address_that_sqlite_takes(path, uri):
    assert address(PureWindowsPath(path)) == uri


def test_a_session_whose_path_has_more_than_260_characters_is_archived(machine):
    path = f".claude/projects/{'-deep' * 20}/{'s1' * 75}.jsonl"
    write_lines(Path(long_path(str(machine.home / path))), claude_records("s1", ["hello"]))
    machine.build("--strict")
    (manifest,) = (machine.out / "manifest").rglob("*.toml")
    assert machine.texts("s1") == ["hello"] and f'"{path}"' in manifest.read_text("utf-8")


def test_sync_starts_git_without_a_console_window(machine, tmp_path, monkeypatch):
    git(tmp_path, "init", machine.out)
    flags, run = [], subprocess.run

    def noting(command, creationflags=0, **options):
        flags.append(creationflags)
        return run(command, **options)

    monkeypatch.setattr(subprocess, "CREATE_NO_WINDOW", 0x08000000, raising=False)
    monkeypatch.setattr(subprocess, "run", noting)
    machine.run("sync", "--home", machine.home, "--no-site")
    assert set(flags) == {0x08000000}
