"""What a join does to the files, the site, the user's rules and exclusions, and what stays out of git."""

import re

import pytest

from exporter.archive.catalog import Catalog
from exporter.archive.checkouts import project_of_checkout
from exporter.archive.folder import ArchiveFolder
from exporter.ingest import worker
from exporter.sources.common.home import Home
from tests.archive.test_edits import edit
from tests.commands.test_kept_out import tip
from tests.commands.test_sync import Clone
from tests.homes import git, leaks
from tests.ingest.test_growth import Log
from tests.ingest.test_leaving_out import with_picture
from tests.projects.shown import commit, log, projects, push
from tests.support import tree

pytestmark = pytest.mark.slow

SHOP = "/home/dev/code/shop"


@pytest.fixture
def joined(machine):
    machine.worked("pushed", SHOP, commit("Add tax"), push("acme/shop"))
    machine.worked("beside", SHOP)
    machine.worked("far", "/Users/ann/till", log("Add tax"))
    assert set(projects(machine).values()) == {"acme/shop"}
    return machine


@pytest.fixture
def pair(tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    return Clone(tmp_path, "a"), Clone(tmp_path, "b")


@pytest.mark.parametrize("also", ["nothing", "moved by hand", "saved on Windows"])
def test_a_move_keeps_edits_notes_pictures_and_the_link_to_the_old_page(machine, also):
    with_picture(machine, "s1", "a picture")
    machine.build(site=True)
    machine.run("note", "s1", "my note")
    edit(machine.markdown("s1"), "\nseen\n", "\nmy words\n")
    edit(machine.markdown("s1"), "format: 3\n", "format: 3\ntags: [mine]\n")
    if also == "saved on Windows":
        machine.markdown("s1").write_bytes(machine.markdown("s1").read_bytes().replace(b"\n", b"\r\n"))
    if also == "moved by hand":
        (machine.out / "conversations/my/own").mkdir(parents=True)
        machine.markdown("s1").rename(machine.out / "conversations/my/own/name.md")
    (old_page,) = machine.out.glob("site/projects/code-shop-*.html")
    machine.worked("pushed", SHOP, push("acme/shop"))
    assert machine.build("--json", site=True).json["moved"] == 1

    file = machine.markdown("s1")
    assert file.parent == machine.out / "conversations/acme-shop/claude-code"
    assert not (machine.out / "conversations/code-shop").exists()
    assert machine.texts("s1")[-1] == "my words" and machine.show("s1")["tags"] == ["mine"]
    assert "my note" in machine.run("note", "s1").out
    assert (file.parent / re.search(r"\((\.\./.*?)\)", file.read_text("utf-8"))[1]).is_file()
    page = old_page.parent / re.search('url=([^"]+)', old_page.read_text("utf-8"))[1]
    assert "code/shop</code>, 2 conversations: in a folder of this repository; git named" in page.read_text("utf-8")
    machine.run("verify")


def test_a_move_makes_no_build_read_a_source_again(machine, monkeypatch):
    machine.worked("beside", SHOP)
    machine.build()
    machine.worked("pushed", SHOP, push("acme/shop"))
    machine.build()
    before = tree(machine.out / "conversations")
    with monkeypatch.context() as patch:
        patch.setattr(worker, "_Work", None)
        assert machine.counts("--jobs", "1") == (0, 0, 2)
    assert machine.counts("--reset", "beside", "--reset", "pushed") == (0, 0, 2)
    assert tree(machine.out / "conversations") == before


def test_a_long_conversation_is_still_carried_on_after_a_move(tmp_path, monkeypatch):
    session = Log(tmp_path, monkeypatch)
    session.machine.worked("pushed", SHOP, push("acme/shop"))
    session.build()
    assert session.machine.show("s1")["project"] == "acme/shop"
    session.turn()
    assert session.build() == (True, True)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ('Shop = ["acme/shop"]', ["Shop", "Shop", "Shop"]),
        ('Shop = ["git@github.com:acme/shop.git"]', ["Shop", "Shop", "Shop"]),
        ('Shop = ["code/shop"]', ["Shop", "Shop", "acme/shop"]),
        ('till = ["till"]', ["acme/shop", "acme/shop", "till"]),
    ],
)
def test_one_rule_renames_or_parts_and_can_be_taken_back(joined, rule, expected):
    before = tree(joined.out / "conversations")
    joined.settings(f"[projects]\n{rule}\n")
    assert list(map(projects(joined).get, ("pushed", "beside", "far"))) == expected
    joined.settings("")
    joined.build()
    assert tree(joined.out / "conversations") == before


def test_the_rule_that_status_gives_keeps_a_join_when_its_evidence_is_forgotten(joined):
    (join,) = joined.run("status", "--json").json["joins"]
    joined.run("forget", "pushed", "--yes")
    assert projects(joined) == {"beside": "code/shop", "far": "till"}
    joined.settings("[projects]\n" + join["rule"])
    assert set(projects(joined).values()) == {"acme/shop"}


@pytest.mark.parametrize("settings", ['[exclude]\nprojects = ["github.com/*"]', '[projects]\nx = "github.com/*"'])
def test_a_pattern_for_remotes_takes_no_project_that_is_named_after_a_folder(joined, settings):
    joined.worked("main", "/home/dev/code/notes")
    joined.worked("side", "/home/dev/code/notes.worktrees/1")
    joined.build()
    joined.settings(settings)
    left = {session: project for session, project in projects(joined).items() if project != "x"}
    assert left == {"main": "code/notes", "side": "code/notes"}


def test_an_exclusion_by_an_old_name_takes_only_what_had_that_name(joined):
    joined.settings('[exclude]\nprojects = ["till"]\n')
    assert projects(joined) == {"pushed": "acme/shop", "beside": "acme/shop"}


def test_an_exclusion_by_the_joined_name_takes_all_until_it_is_taken_back(joined, tmp_path):
    joined.worked("other", "/home/dev/other")
    joined.build()
    before = tree(joined.out / "conversations")
    joined.settings('[exclude]\nprojects = ["acme/*"]\n')
    joined.run("publish", "--to", tmp_path / "public")
    assert leaks(tmp_path / "public", "work of far") == [] != leaks(tmp_path / "public", "work of other")
    for more in ("", ', "unrelated"'):
        joined.settings(f'[exclude]\nprojects = ["acme/*"{more}]\n')
        assert projects(joined) == projects(joined) == {"other": "other"}
    joined.settings('[exclude]\nprojects = ["acme/*"]\n[projects]\ntill = "till"\n')
    assert projects(joined) == {"other": "other", "far": "till"}
    joined.settings("")
    joined.build()
    assert tree(joined.out / "conversations") == before


def test_what_turns_out_to_be_of_an_excluded_repository_is_left_out(machine):
    machine.settings('[exclude]\nprojects = ["acme/shop"]\n')
    machine.worked("pushed", SHOP, push("acme/shop"))
    assert projects(machine) == projects(machine) == {}
    assert leaks(machine.out, "work of pushed") == leaks(machine.out, "code-shop") == []


def test_another_machine_does_not_bring_back_what_was_excluded_with_its_project(pair):
    a, b = pair
    a.worked("pushed", SHOP, commit("Add tax"), push("acme/shop"))
    b.worked("far", "/Users/ann/till", log("Add tax"))
    for clone in (a, b, a):
        clone.sync("--no-site")
    a.settings('[exclude]\nprojects = ["acme/shop"]\n')
    for clone in (a, b, a, b):
        clone.sync("--no-site")
        assert "work of far" not in tip(clone)
    a.settings("")
    for clone in (a, b):
        clone.sync("--no-site")
    assert projects(b) == {"pushed": "acme/shop", "far": "acme/shop"}


@pytest.mark.parametrize("ignored", ["code-shop", "acme-shop", "till"])
def test_a_repository_stays_out_of_git_under_whichever_name_it_is_ignored(pair, ignored):
    a = pair[0]
    a.sync("--no-site")
    (a.out / ".git/info/exclude").write_text(f"/conversations/{ignored}/\n")
    a.worked("other", "/home/dev/other")
    a.worked("pushed", SHOP, commit("Add tax"), push("acme/shop"))
    a.worked("far", "/Users/ann/till", log("Add tax"))
    a.sync("--no-site")
    a.codex(1, "a later day", cwd="/srv/work/new", git={"repository_url": "git@github.com:acme/shop.git"})
    a.sync("--no-site")
    assert len(a.items("--project", "acme/shop")) == 3 and "work of other" in tip(a)
    pushed = re.sub(r"(?m)^\+#.*", "", tip(a))  # the comments of site.toml have examples
    assert [word for word in ("acme", "code/shop", "pushed.jsonl", "till", "later day") if word in pushed] == []
    assert git(a.out, "status", "--porcelain") == ""


@pytest.mark.parametrize("ignored", ["code-shop", "acme-shop"])
def test_what_one_machine_keeps_out_of_git_moves_nothing_that_is_shared(pair, ignored):
    a, b = pair
    b.worked("far", "/Users/ann/till", log("Add tax"))
    b.sync("--no-site")
    (a.out / ".git/info/exclude").write_text(f"/conversations/{ignored}/\n")
    a.sync("--no-site")
    a.worked("pushed", SHOP, commit("Add tax"), push("acme/shop"))
    for clone in (a, b, a):
        assert "Nothing to push" in clone.sync("--no-site").out
    assert projects(a) == {"pushed": "acme/shop", "far": "till"}


def test_publish_takes_an_old_name_and_shows_none(joined, tmp_path):
    joined.worked("other", "/home/dev/other")
    joined.build()
    assert joined.run("publish", "--to", tmp_path / "public", "--project", "till", "--json").json["conversations"] == 3
    assert [page.name[:9] for page in (tmp_path / "public/projects").iterdir()] == ["acme-shop"]


def test_an_old_name_that_was_split_names_both_projects(machine):
    machine.worked("a", "/workspace", push("acme/shop"))
    machine.worked("b", "/workspace", push("globex/bank"))
    machine.build()
    assert "'acme/shop', 'globex/bank'" in machine.run("list", "--project", "/workspace", status=1).err


@pytest.mark.parametrize(("remote", "expected"), [("Acme/Shop", "acme/shop"), ("ann/shop", "acme/shop"), ("x/y", None)])
def test_a_checkout_is_known_by_any_remote_that_its_repository_had(machine, remote, expected):
    machine.worked("old", SHOP, commit("Add tax"), push("ann/shop"))
    machine.worked("new", SHOP, log("Add tax"), push("acme/shop"), day="2026-04-01")
    machine.build()
    machine.write("clone/.git/config", f'[remote "origin"]\n\turl = https://github.com/{remote}.git\n')
    entries = Catalog(ArchiveFolder(machine.out)).entries
    assert project_of_checkout(machine.home / "clone/src", entries, Home(machine.home)) == expected
