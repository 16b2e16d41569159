"""The archive's folder is private, and keeps what matters through `git clean` and a power cut."""

import os
import shutil
import stat
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from exporter import files
from tests.homes import git, leaks
from tests.support import tree

LITERAL = '[redact]\nliterals = ["wombat"]\n'


def sync(machine):
    return machine.run("sync", "--home", machine.home, "--no-site")


def local(machine):
    return tomllib.loads((machine.out / "site.local.toml").read_text("utf-8"))


@pytest.fixture
def cloned(machine, tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    git(tmp_path, "clone", "remote.git", machine.out)
    machine.claude("s1", "hello")
    return machine


@pytest.mark.slow
@pytest.mark.parametrize("raw_dir", ["raw", "private/co[p]ies", "../vault"])
def test_after_a_clean_raw_copies_are_there_and_a_literal_still_hides(cloned, tmp_path, raw_dir):
    cloned.settings(f'raw_dir = "{raw_dir}"\n{LITERAL}', "site.local.toml")
    sync(cloned)
    raw, settings = tree(cloned.out / raw_dir), local(cloned)
    assert git(cloned.out, "status", "--porcelain") == ""
    git(cloned.out, "clean", "-fdx")
    assert tree(cloned.out / raw_dir) == raw
    cloned.claude("s2", "about wombat")
    sync(cloned)
    pushed = git(tmp_path / "remote.git", "log", "-p", "--all")
    assert "about [REDACTED" in pushed and "wombat" not in pushed and local(cloned) == settings


@pytest.mark.slow
@pytest.mark.parametrize("how", ["appended", "replaced", "no links", "copied"])
def test_a_later_change_to_the_local_settings_survives_a_clean(cloned, tmp_path, monkeypatch, how):
    def refuse(*paths):
        raise OSError("not supported")

    if how == "no links":
        monkeypatch.setattr(os, "link", refuse)
    sync(cloned)
    if how == "copied":
        cloned.out = shutil.copytree(cloned.out, tmp_path / "copy")
    file = cloned.out / "site.local.toml"
    text = file.read_text("utf-8") + LITERAL
    if how == "replaced":
        file.unlink()
    file.write_text(text, "utf-8")
    if how != "appended":
        cloned.build()
    git(cloned.out, "clean", "-fdx")
    cloned.items()
    assert file.read_text("utf-8") == text


def test_settings_begun_after_a_clean_are_added_to_and_a_deliberate_deletion_holds(cloned):
    cloned.settings(LITERAL, "site.local.toml")
    cloned.build()
    sync(cloned)
    git(cloned.out, "clean", "-fx")
    cloned.settings('[redact]\nliterals = ["numbat"]\n', "site.local.toml")
    cloned.build()
    assert local(cloned) == {"machine": "laptop", "redact": {"literals": ["numbat", "wombat"]}}
    (cloned.out / "site.local.toml").unlink()
    cloned.build()
    git(cloned.out, "clean", "-fdx")
    cloned.build()
    assert local(cloned) == {"machine": "laptop"}


def test_what_was_never_committed_comes_back_from_the_raw_copies(machine):
    machine.settings(LITERAL, "site.local.toml")
    machine.claude("s1", "about wombat", "noted")
    machine.write(".claude/CLAUDE.md", "Be brief.")
    machine.build()
    before = tree(machine.out)
    shutil.rmtree(machine.home / ".claude")
    git(machine.out, "init")
    git(machine.out, "clean", "-fdx")
    machine.build()
    assert tree(machine.out) == before and leaks(machine.out, "wombat") == []


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_the_folder_is_its_owners_alone_and_a_copy_of_the_site_is_readable(machine, tmp_path):
    machine.claude("s1", "hello")
    mask = os.umask(0o022)
    try:
        for _ in ("new", "old"):
            machine.build(site=True)
            assert stat.S_IMODE(machine.out.stat().st_mode) == 0o700
            machine.out.chmod(0o755)
    finally:
        os.umask(mask)
    copy = shutil.copytree(machine.out / "site", tmp_path / "www")
    assert {stat.S_IMODE(path.stat().st_mode) for path in (copy, *copy.rglob("*"))} == {0o644, 0o755}


def test_an_empty_machine_name_is_filled_in_where_it_stands(machine):
    machine.settings('# mine\nmachine = ""\n' + LITERAL, "site.local.toml")
    machine.build()
    machine.build()
    assert (machine.out / "site.local.toml").read_text("utf-8") == '# mine\nmachine = "laptop"\n' + LITERAL


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", ["site.toml", "site.local.toml", ".gitignore"])
def test_a_file_that_is_not_utf_8_is_named_and_stays(machine, name, encoding):
    machine.out.mkdir()
    data = "# café\n".encode(encoding)
    (machine.out / name).write_bytes(data)
    assert f"{machine.out / name}: line 1 is not UTF-8" in machine.build(status=1).err
    assert (machine.out / name).read_bytes() == data


def test_threads_that_write_into_one_folder_keep_their_own_bytes(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: files.write(tmp_path / str(number), [b"%d" % number] * 2000), range(200)))
    assert tree(tmp_path) == {str(number): b"%d" % number * 2000 for number in range(200)}


@pytest.mark.skipif(os.name == "nt", reason="tells files by their inodes")
@pytest.mark.parametrize("change", ["growth", "exclusion", "rename"])
def test_what_takes_a_files_place_is_on_the_disk_before_that_goes(machine, monkeypatch, change):
    flushed, flushed_by_then = set(), []
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.add(os.fstat(descriptor).st_ino))
    machine.claude("s1", "hello")
    machine.build()
    old, copies = machine.markdown("s1"), set(machine.out.rglob("*.zst"))
    assert old.stat().st_ino not in flushed  # a first build does not wait for the disk

    def watched(function):
        def call(*paths):
            if paths[-1] == old:
                flushed_by_then.extend(flushed)
            function(*paths)

        return call

    monkeypatch.setattr(os, "replace", watched(os.replace))
    monkeypatch.setattr(files, "remove", lambda path, root: watched(os.unlink)(path))
    if change == "growth":
        machine.claude("s1", "more", start=1)
    else:
        machine.settings('[projects]\nnew = "*"' if change == "rename" else '[exclude]\nconversations = ["s1"]')
    machine.build()
    records = [path for path in machine.out.rglob(old.name) if not path.is_relative_to(machine.out / "talk")]
    successors = [*records, *set(machine.out.rglob("*.zst")) - copies]
    assert successors and {path.stat().st_ino for path in successors} <= set(flushed_by_then)


def test_a_theme_that_is_not_utf_8_is_named(machine):
    machine.settings('[site]\ntheme = "mine"')
    file = machine.out / "mine/templates/base.html"
    file.parent.mkdir(parents=True)
    file.write_bytes("<p>\ncafé".encode("cp1252"))
    assert f"{file}: line 2 is not UTF-8" in machine.build(site=True, status=1).err
