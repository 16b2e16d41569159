"""No command that takes a place to write to writes over an archive's own files."""

import pytest

from tests.homes import Machine
from tests.support import tree

COMMANDS = [("export", "md", "s1"), ("export", "html", "s1"), ("export", "dsh"), ("publish",), ("restore",)]


@pytest.fixture
def built(machine):
    machine.claude("s1", "question", "answer")
    machine.build()
    return machine


@pytest.mark.parametrize("command", COMMANDS)
def test_an_archives_own_files_and_folders_are_refused_untouched(built, tmp_path, command):
    other = Machine(tmp_path / "other")
    other.build()
    names = ("", "site.toml", "site.local.toml", "README.md", "notes/new", "raw/new", "Conversations/new", ".git/x")
    record, before = built.markdown("s1"), tree(tmp_path)
    for target in (record, other.out / "site.toml", *(built.out / name for name in names)):
        built.run(*command, "--to", target, status=1)
    assert tree(tmp_path) == before


def test_a_link_into_the_archive_is_refused_too(built, tmp_path):
    record = built.markdown("s1")
    (tmp_path / "link").symlink_to(record.parent, target_is_directory=True)
    assert (
        "part of an archive" in built.run("export", "md", "s1", "--to", tmp_path / "link" / record.name, status=1).err
    )


def test_a_place_of_ones_own_in_the_archives_folder_is_allowed(built):
    built.run("export", "md", "s1", "--to", built.out / "exports/s1.md")
    assert "question" in (built.out / "exports/s1.md").read_text("utf-8")
