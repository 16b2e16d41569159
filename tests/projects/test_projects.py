import json
import sqlite3
from contextlib import closing

import pytest

from exporter.model import Conversation
from exporter.projects.own_names import detect
from exporter.projects.remotes import normal_remote
from exporter.sources.common.home import Home
from tests.homes import git
from tests.support import tree


def project(home, cwd, confined=True, **fields):
    return detect(Conversation("codex", "n", [], cwd=cwd and str(cwd), **fields), Home(home, {}, confined))


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("git@github.com:Acme/shop.git", "github.com/Acme/shop"),
        ("https://me:p@ss/w@github.com/Acme/shop.git/", "github.com/Acme/shop"),
        ("ssh://git@git.example.com:2222/a/b/c", "git.example.com/a/b/c"),
        ("https://example.com/a.git?token=x", "example.com/a"),
        ("github.com/Acme/shop", "github.com/Acme/shop"),
        ("https://github.com/.", None),
        ("github.com/.", None),
        ("/srv/git/shop.git", None),
        ("file:///srv/git/shop.git", None),
        ("C:\\git\\shop", None),
    ],
)
def test_a_remote_has_one_spelling_and_no_credentials(url, expected):
    assert normal_remote(url) == expected


@pytest.mark.parametrize(
    ("cwd", "expected"),
    [
        ("/home/dev/code/api", "code/api"),
        ("/Users/dev/work/api/", "work/api"),
        ("c:\\Users\\dev\\code\\api", "code/api"),
        ("d:\\work\\site", "D:/work/site"),
        ("/srv/api", "/srv/api"),
        ("/home/dev", "~"),
        ("/home/dev/code/api/.claude/worktrees/fix/src", "code/api"),
        (None, "_no-project"),
    ],
)
def test_a_folder_that_is_gone_is_named_relative_to_its_home(tmp_path, cwd, expected):
    assert project(tmp_path, cwd) == expected


@pytest.mark.parametrize("remote", [None, "https://token@github.com/acme/shop.git"])
def test_worktrees_and_sub_folders_are_one_project(tmp_path, remote):
    shop = tmp_path / "code/shop"
    (shop / "src").mkdir(parents=True)
    git(shop, "init")
    git(shop, "commit", "--allow-empty", "-m", "first")
    git(shop, "worktree", "add", tmp_path / "elsewhere")
    if remote:
        git(shop, "remote", "add", "fork", "git@example.com:me/other.git")
        git(shop, "remote", "add", "origin", remote)
    folders = (shop, shop / "src", shop / "deleted/since", tmp_path / "elsewhere", "/home/dev/code/shop/src")
    assert {project(tmp_path, folder) for folder in folders} == {"acme/shop" if remote else "code/shop"}


def test_a_given_home_is_the_only_place_that_is_probed(tmp_path):
    (tmp_path / "outside").mkdir()
    git(tmp_path / "outside", "init")
    git(tmp_path / "outside", "remote", "add", "origin", "git@github.com:acme/shop.git")
    assert project(tmp_path / "home", tmp_path / "outside", confined=False) == "acme/shop"
    for cwd in (tmp_path / "outside", "/home/dev/../outside"):
        assert project(tmp_path / "home", cwd) != "acme/shop"


def test_a_repository_of_dotfiles_does_not_swallow_the_home(tmp_path):
    git(tmp_path, "init")
    assert project(tmp_path, tmp_path / "notes") == "notes"


def test_sources_share_a_project_and_namesakes_do_not(machine):
    machine.claude("s1", "a", cwd="/home/dev/work/api")
    machine.claude("s2", "b", cwd="/home/dev/play/api")
    machine.codex(1, "c", cwd="/home/dev/work/api")
    machine.codex(2, "d", git={"repository_url": "https://me:hunter2secret@github.com/acme/shop.git"})
    machine.build()
    assert sorted(item["project"] for item in machine.items()) == ["acme/shop", "play/api", "work/api", "work/api"]
    assert len(machine.items("--project", "shop")) == 1
    assert "'play/api', 'work/api'" in machine.run("list", "--project", "api", status=1).err
    assert not any(b"hunter2" in data for data in tree(machine.out, "raw").values())


def test_a_project_does_not_change_when_its_folder_gains_a_remote(machine):
    machine.claude("s1", "hello")
    machine.build()
    machine.write("code/shop/.git/config", '[remote "origin"]\n\turl = git@github.com:acme/shop.git\n')
    machine.claude("s1", "hi", start=1)
    machine.build()
    assert machine.show("s1")["project"] == "code/shop"


@pytest.mark.slow
@pytest.mark.parametrize("patterns", ['["code/shop", "code/till"]', '"code/*"', '["~/code"]', '["/home/dev/code"]'])
def test_a_rule_merges_what_is_already_archived_and_can_be_taken_back(machine, patterns):
    machine.claude("s1", "one")
    machine.claude("s2", "two", cwd="/home/dev/code/till")
    machine.claude("s3", "three", cwd="/home/dev/other")
    machine.write("code/shop/CLAUDE.md", "Be brief.")
    machine.build()
    before = tree(machine.out, "site.toml")
    machine.session_file("s1").unlink()
    machine.settings(f'[projects]\n"Big Shop" = {patterns}\n')
    machine.build()
    assert sorted(item["project"] for item in machine.items()) == ["Big Shop", "Big Shop", "other"]
    assert sorted(p.name for p in machine.out.glob("[cm][oe]*/*")) == ["big-shop", "big-shop", "other"]
    machine.settings("")
    machine.build()
    assert tree(machine.out, "site.toml") == before


def test_a_conversation_with_no_project_gets_one_once_its_folder_is_recorded(machine):
    machine.claude("s1", "hello", cwd=None)
    machine.build()
    assert machine.show("s1")["project"] == "_no-project"
    machine.claude("s1", "hi", start=1)
    machine.build()
    assert machine.show("s1")["path"].startswith("conversations/code-shop/")


@pytest.mark.parametrize(("order", "expected"), [("1,2,0", "c"), (None, "a"), ("1,0", "a")])
def test_a_thread_of_zed_belongs_to_the_folder_that_stands_first_in_its_workspace(machine, order, expected):
    file = machine.home / ".local/share/zed/threads/threads.db"
    file.parent.mkdir(parents=True)
    thread = {"version": "0.3.0", "messages": [{"User": {"id": "u", "content": [{"Text": "hello"}]}}]}
    row = ("2026-07-01T09:00:00Z", json.dumps(thread), "/home/dev/a\n/home/dev/b\n/home/dev/c", order)
    with closing(sqlite3.connect(file)) as store, store:
        columns = "id, summary, data_type, updated_at, data, folder_paths, folder_paths_order"
        store.execute(f"CREATE TABLE threads ({columns})")
        store.execute("INSERT INTO threads VALUES ('t', '', 'json', ?, ?, ?, ?)", row)
    machine.build()
    assert [item["project"] for item in machine.items()] == [expected]
