"""Which conversations a build takes for those of one repository, with every checkout gone."""

import random
import shutil

import pytest

from tests.homes import Machine
from tests.ingest.test_leaving_out import sub_agent
from tests.projects.shown import commit, hash_of, log, projects, push
from tests.support import tree

SHOP = "/home/dev/code/shop"
TEMPLATE = ("Add the linter", "Start from nothing")


def test_a_remote_passes_on_through_folders_and_commits(machine):
    machine.worked("pushed", SHOP, commit("Add tax"), push("acme/shop"))
    machine.worked("beside", SHOP)
    machine.worked("below", f"{SHOP}/web")
    machine.worked("saw", "/Users/ann/till", log("Add tax", "Older"))
    machine.worked("beside-saw", "/Users/ann/till")
    machine.worked("same-log", "/Users/bob/Shop", log("Older", "Oldest"))
    machine.worked("long-log", SHOP, log("Older", "Oldest"))
    machine.worked("path", "/Users/cy/src/acme/shop")
    machine.worked("namesake", "/Users/di/shop")
    found = projects(machine)
    assert found.pop("namesake") == "shop"
    assert set(found.values()) == {"acme/shop"}
    (join,) = machine.run("status", "--json").json["joins"]
    assert (join["name"], join["remote"], join["moves"]["code/shop"]) == ("acme/shop", "github.com/acme/shop", 3)
    assert join["reasons"] == {
        "code/shop": ["folder", "remote"],
        "till": ["commit", "folder"],
        "Shop": ["history"],
        "code/shop/web": ["folder"],
        "src/acme/shop": ["path"],
    }
    assert "2  from till (a commit made on one side shows on the other;" in machine.run("status").out


@pytest.mark.parametrize(
    "shown",
    [
        ("git remote -v", "origin\tgit@github.com:acme/shop.git (fetch)\nup\tgit@github.com:big/mall.git (fetch)"),
        ("git remote get-url origin", "https://github.com/Acme/shop.git"),
        ("git fetch origin 2>&1 | tail", "From https://github.com/acme/shop\n * branch main -> FETCH_HEAD"),
        push("acme/shop", "cd ~/code/shop && "),
    ],
)
def test_git_names_the_remote_in_several_ways(machine, shown):
    machine.worked("s1", SHOP, shown)
    assert projects(machine) == {"s1": "acme/shop"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "commands",
    [
        [push("big/mall", "cd ../mall && ")],
        [("cd vendor/mall", ""), push("big/mall")],
        [("git -C /srv/mall push", push("big/mall")[1])],
        [("git fetch upstream", "From github.com:big/mall")],
        [("cat push.log", push("big/mall")[1])],
        [("ssh box 'git push'", push("big/mall")[1])],
        [log("Open the mall", "Older", before="cd /srv/mall; ")],
        [("git log --oneline", f"{hash_of('Open the mall')} Another commit with that short hash")],
        [push("big/mall"), push("acme/shop")],
    ],
)
def test_a_look_into_another_repository_joins_nothing(machine, commands):
    machine.worked("mall", "/home/dev/code/mall", commit("Open the mall"), push("big/mall"))
    machine.worked("s1", SHOP, *commands)
    assert projects(machine)["s1"] == "code/shop"


def test_repositories_that_share_a_folders_name_stay_apart(machine):
    machine.worked("a", "/home/ann/code/api", push("acme/api"))
    machine.worked("b", "/home/bob/code/api", push("globex/api"))
    machine.worked("c", "/home/cy/code/api")
    machine.worked("d", "/home/ann/play/api")
    assert projects(machine) == {"a": "acme/api", "b": "globex/api", "c": "code/api", "d": "play/api"}


@pytest.mark.parametrize("folder", ["/workspace", "/usr/src/app", "/home/user/repo", "/tmp/job", "/home/dev"])
def test_a_containers_path_passes_nothing_on(machine, folder):
    machine.worked("a", folder, push("acme/shop"))
    machine.worked("quiet", folder)
    machine.worked("below", f"{folder}/other")
    assert [name for name, project in projects(machine).items() if project == "acme/shop"] == ["a"]


def test_a_folder_that_served_two_repositories_is_split(machine):
    days = (f"2026-03-0{day}" for day in range(1, 9))
    machine.worked("a1", SHOP, commit("Add tax"), push("acme/shop"), day=next(days))
    machine.worked("between", SHOP, day=next(days))
    assert set(projects(machine).values()) == {"acme/shop"}
    machine.worked("a2", SHOP, log("Add tax"), day=next(days))
    machine.worked("unsure", SHOP, day=next(days))
    machine.worked("b", SHOP, push("globex/shop"), day=next(days))
    expected = dict.fromkeys(("a1", "between", "a2"), "acme/shop") | {"unsure": "code/shop", "b": "globex/shop"}
    assert projects(machine) == expected


def test_what_git_printed_outweighs_the_checkout_that_lies_in_the_folder_today(machine):
    machine.write("code/shop/.git/config", '[remote "origin"]\n\turl = git@github.com:globex/bank.git\n')
    machine.worked("then", SHOP, push("acme/shop"))
    machine.build()
    assert "unknown project" in machine.run("list", "--project", "globex/bank", status=1).err
    machine.worked("fork", SHOP, push("ann/bank"))
    assert projects(machine) == {"then": "acme/shop", "fork": "globex/bank"}


@pytest.mark.parametrize("remotes", [("acme/site", "globex/site", "me/site"), ("acme/site", None, None), (None,) * 3])
def test_repositories_from_one_template_stay_apart(machine, remotes):
    pushes = [[push(remote)] if remote else [] for remote in remotes]
    machine.worked("a", "/home/dev/a/site", log(*TEMPLATE), commit("For a"), log("For a", *TEMPLATE), *pushes[0])
    machine.worked("b", "/home/dev/b/site", log(*TEMPLATE), commit("For b"), *pushes[1])
    machine.worked("template", "/home/dev/starter", *map(commit, TEMPLATE), *pushes[2])
    assert len(set(projects(machine).values())) == 3


def test_a_clone_that_gets_a_remote_of_its_own_does_not_take_its_template_along(machine):
    machine.worked("template", "/home/dev/starter", commit("Add the linter"), push("me/starter"))
    machine.worked("first", SHOP, commit("Name it"), ("git pull", "From github.com:me/starter"), day="2026-03-02")
    machine.worked("later", SHOP, log("Name it", *TEMPLATE), push("acme/shop"), day="2026-03-03")
    found = projects(machine)
    assert (found["template"], found["later"]) == ("me/starter", "acme/shop")


MOVED = "remote: This repository moved. Please use the new location:\nremote:   git@github.com:acme/store.git\n"
KEPT = "origin\tgit@github.com:acme/store.git (fetch)\nold\tgit@github.com:ann/shop.git (fetch)"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "commands"),
    [
        (SHOP, [log("Add tax"), push("acme/store")]),
        (SHOP, [("git remote -v", KEPT)]),
        ("/home/dev/elsewhere", [("git push", MOVED + push("ann/shop")[1])]),
    ],
)
def test_a_renamed_repository_has_its_latest_name_and_its_old_ones_keep_working(machine, folder, commands):
    old = machine.codex(1, "the old days", git={"repository_url": "git@github.com:ann/shop.git"})
    machine.worked("before", SHOP, commit("Add tax"), push("ann/shop"))
    assert set(projects(machine).values()) == {"ann/shop"}
    machine.worked("after", folder, *commands, day="2026-04-01")
    assert set(projects(machine).values()) == {"acme/store"}
    for name in ("ann/shop", "code/shop", "shop", "store"):
        assert len(machine.items("--project", name)) == 3
        assert "the old days" in machine.run("search", "days", "--project", name).out

    machine.settings('[projects]\n"ann/shop" = ["ann/shop"]\n')
    found = projects(machine)
    assert found[old] == found["before"] == "ann/shop"


@pytest.mark.parametrize("detour", ["git@github-work:acme/shop.git", "https://mirror.example.com/gh/acme/shop"])
def test_an_alias_or_a_mirror_does_not_name_the_project(machine, detour):
    machine.worked("direct", SHOP, log("Two", "One"), push("acme/shop"))
    machine.worked("detour", "/Users/ann/till", log("Two", "One"), push(detour), day="2026-05-01")
    assert set(projects(machine).values()) == {"acme/shop"}


@pytest.mark.parametrize(
    "worktree",
    [f"{SHOP}.worktrees/tax", f"{SHOP}/.kilo/worktrees/tax", "/home/dev/.codex/worktrees/7c1e/shop", "/home/dev/wt/1"],
)
@pytest.mark.parametrize(("pushes", "name"), [([], "code/shop"), ([push("acme/shop")], "acme/shop")])
def test_a_removed_worktree_belongs_to_its_checkout(machine, worktree, pushes, name):
    machine.worked("main", SHOP, ("git worktree add -b tax ../../wt/1", "Preparing worktree"), *pushes)
    machine.worked("side", worktree, day="2026-03-02")
    assert projects(machine) == {"main": name, "side": name}


def test_a_tools_worktree_stays_alone_if_two_checkouts_have_its_name(machine):
    for number, folder in enumerate((SHOP, "/home/dev/play/shop", "/home/dev/.codex/worktrees/7c1e/shop")):
        machine.worked(f"s{number}", folder)
    assert len(set(projects(machine).values())) == 3


def test_a_sub_agent_and_a_memory_follow_and_a_junk_remote_names_nothing(machine):
    machine.worked("s1", "/home/dev/code/till", push("acme/till"))
    sub_agent(machine, "s1", "look around")
    machine.write("code/till/CLAUDE.md", "Be brief.")
    junk = machine.codex(1, "hello", cwd="/home/dev/notes", git={"repository_url": "https://github.com/."})
    found = projects(machine)
    assert found.pop(junk) == "notes"
    assert list(found.values()) == ["acme/till"] * 2
    assert [path.name for path in machine.out.glob("memories/*")] == ["acme-till"]


def test_remotes_that_are_hidden_alike_are_not_one(machine):
    machine.settings('[redact]\nliterals = ["acme", "globex"]\n', "site.local.toml")
    machine.worked("a", "/home/dev/a", push("acme/api"))
    machine.worked("b", "/home/dev/b", push("globex/api"))
    assert projects(machine) == {"a": "a", "b": "b"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_builds_makes_no_difference(tmp_path, seed):
    sessions = [
        ("old", SHOP, commit("Add tax"), push("ann/shop")),
        ("quiet", SHOP),
        ("new", SHOP, log("Add tax"), commit("Add cart"), push("acme/shop")),
        ("far", "/Users/ann/till", log("Add cart")),
        ("box-a", "/workspace", log("Add cart")),
        ("box-b", "/workspace", push("globex/bank")),
        ("local", "/home/dev/notes", commit("Add a note")),
        ("local-side", "/home/dev/wt/2", log("Add a note")),
    ]
    days = {session[0]: f"2026-03-0{number}" for number, session in enumerate(sessions, 1)}
    at_once, in_turn = Machine(tmp_path / "at-once"), Machine(tmp_path / "in-turn")
    random.Random(seed).shuffle(sessions)
    for session in sessions:
        at_once.worked(*session, day=days[session[0]])
        in_turn.worked(*session, day=days[session[0]])
        in_turn.build("--jobs", "1")
    assert set(projects(at_once).values()) == {"acme/shop", "globex/bank", "notes"}
    assert tree(in_turn.out / "conversations") == tree(at_once.out / "conversations")

    before = tree(in_turn.out / "conversations", times=True)
    shutil.rmtree(in_turn.out / ".cache")
    assert in_turn.build("--json").json["moved"] == 0
    shutil.rmtree(in_turn.out / "raw")
    shutil.rmtree(in_turn.home / ".claude")
    in_turn.build()
    assert tree(in_turn.out / "conversations", times=True) == before
