"""Three clones of one bare repository, with the real git program."""

import pytest

from exporter.archive import saving
from exporter.commands.sync import git as git_module
from exporter.commands.sync import outgoing
from tests.homes import Machine, git, leaks
from tests.support import tree

WORD = "zebrafish7quartz"


class Clone(Machine):
    def __init__(self, top, name):
        super().__init__(top / name, name)
        git(top, "clone", top / "remote.git", self.out)

    def sync(self, *arguments, status=0):
        return self.run("sync", "--home", self.home, "--machine", self.name, *arguments, status=status)

    def commit(self):
        """As after a sync with no network."""
        self.build()
        git(self.out, "add", "-A")
        git(self.out, "commit", "-m", "offline")


@pytest.fixture
def clones(tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    return [Clone(tmp_path, name) for name in ("a", "b", "c")]


def settle(clones):
    """Everyone syncs until all are the same, and then a sync changes nothing."""
    for clone in (*clones, *clones):
        assert "warning: /" not in clone.sync().err
    for clone in clones:
        assert "Nothing to push" in clone.sync().out
        assert git(clone.out, "status", "--porcelain") == ""
        clone.run("verify")
    sites = [{p: data for p, data in tree(c.out / "site").items() if not p.startswith("search/")} for c in clones]
    assert sites[0] == sites[1] == sites[2]
    assert not list(clones[0].out.rglob("*.ours*"))


def history(clone):
    return git(clone.out, "log", "--all", "-p", "--format=%B")


@pytest.mark.parametrize("offline", [False, True])
def test_different_histories_merge_and_every_clone_builds_the_same_site(clones, offline):
    for clone in clones:
        clone.claude(f"s-{clone.name}", f"hello from {clone.name}")
        clone.write(".claude/CLAUDE.md", f"Rules of {clone.name}")
        clone.commit() if offline else clone.build()
    settle(clones)
    assert len(clones[2].items()) == len(list(clones[2].out.glob("memories/**/*.md"))) == 3
    hits = [clone.run("search", "hello", "--json").out for clone in clones]
    assert hits[0] == hits[1] == hits[2]
    assert offline or "Archive from b: 1 new, 1 memory\n\nclaude-code: 2" in history(clones[0])


@pytest.mark.parametrize("offline", [False, True])
@pytest.mark.parametrize("lengths", [(2, 7, 4), (7, 2, 4)])
@pytest.mark.parametrize("one_name", [False, True])
def test_one_conversation_on_several_machines_ends_as_the_longest(clones, monkeypatch, offline, lengths, one_name):
    monkeypatch.setattr(saving, "PART_SIZE", 600)
    texts = [f"text {number}" for number in range(7)]
    for clone, length in zip(clones, lengths, strict=True):
        clone.name = "same" if one_name else clone.name
        clone.claude("s1", *texts[:length])
        clone.commit() if offline else clone.build()
    settle(clones)
    assert [clone.texts("s1") for clone in clones] == [texts] * 3


@pytest.mark.parametrize("hider_first", [True, False])
@pytest.mark.parametrize("edited", [False, True])
def test_a_secret_that_one_machine_hid_does_not_come_back(clones, hider_first, edited):
    a, b, _ = clones
    a.settings(f'[redact]\nliterals = ["{WORD}"]\n', "site.local.toml")
    a.claude("s1", f"log in with {WORD} please", "done")
    b.claude("s1", f"log in with {WORD} please", "done", f"{WORD} again")
    b.build()
    if edited:
        b.markdown("s1").write_text(b.markdown("s1").read_text("utf-8").replace("done", "DONE"), "utf-8")
    settle(clones if hider_first else clones[::-1])
    b.claude("s1", f"still {WORD}", start=3)
    settle(clones[::-1])
    assert [leaks(clone.out, WORD) for clone in clones] == [[]] * 3
    assert b.texts("s1")[1:] == ["DONE" if edited else "done", "[REDACTED:secret] again", "still [REDACTED:secret]"]
    assert (WORD in history(a)) == (not hider_first)


def test_what_one_machine_forgets_is_gone_from_all(clones):
    a, b, c = clones
    for clone in (a, b):
        clone.claude("s1", "my wombat problem")
    settle(clones)
    b.claude("s1", "more wombat", start=1)
    b.build()
    a.run("forget", "s1", "--yes")
    settle(clones)
    assert [leaks(clone.out, "wombat", raw=True) for clone in clones] == [[]] * 3
    assert "more wombat" not in history(c)


def test_a_rename_on_one_machine_meets_growth_on_another(clones):
    a, b, _ = clones
    b.claude("s1", "one")
    settle(clones)
    a.settings('[projects]\nshop = "code/shop"\n')
    b.claude("s1", "two", start=1)
    b.commit()
    settle(clones)
    assert [(item["project"], item["message_count"]) for item in a.items()] == [("shop", 2)]
    assert [file.name for file in a.out.glob("conversations/**/*.md")] == [
        f"2026-03-01-one-{a.show('s1')['id'][:8]}.md"
    ]


def test_raw_copies_and_unrelated_files_are_never_committed(clones):
    a = clones[0]
    a.claude("s1", "hello")
    a.build()
    for name in ("notes.txt", "staged.txt", "conversations/todo.md"):
        (a.out / name).write_text("mine")
    git(a.out, "add", "staged.txt")
    (a.out / ".gitignore").write_text("")
    assert "Adding " in a.sync().err
    tops = {path.split("/")[0] for path in git(a.out, "ls-tree", "-r", "--name-only", "origin/main").split()}
    assert tops == {".convexport", ".gitattributes", ".gitignore", "conversations", "manifest", "site.toml"}
    assert git(a.out, "status", "--porcelain").splitlines() == [
        "A  staged.txt",
        "?? conversations/todo.md",
        "?? notes.txt",
    ]


def test_losing_a_race_to_push_pulls_again_and_never_forces(clones, tmp_path, monkeypatch):
    a, b, _ = clones
    git(tmp_path / "remote.git", "config", "receive.denyNonFastForwards", "true")
    a.claude("s1", "from a")
    b.claude("s2", "from b")
    commit = git_module.Git.commit_only

    def overtaken(*arguments):
        monkeypatch.setattr(git_module.Git, "commit_only", commit)
        b.sync()
        commit(*arguments)

    monkeypatch.setattr(git_module.Git, "commit_only", overtaken)
    assert "Pushed" in a.sync().out
    assert len(a.items()) == 2


def test_with_the_remote_away_the_build_is_committed_and_pushed_later(clones, tmp_path):
    a = clones[0]
    a.claude("s1", "hello")
    (tmp_path / "remote.git").rename(tmp_path / "away")
    assert "the next sync pushes it" in a.sync(status=1).err
    (tmp_path / "away").rename(tmp_path / "remote.git")
    assert "Pushed" in a.sync().out


def test_settings_that_conflict_are_left_to_the_user_with_nothing_lost(clones):
    a, b, _ = clones
    settle(clones)
    for clone in (a, b):
        clone.settings(f'[site]\ntitle = "{clone.name}"\n')
        clone.claude("s1", *["one", "two"][: 1 + (clone is b)])
        clone.build()
    a.sync()
    assert "both machines changed site.toml" in b.sync(status=1).err
    assert (b.texts("s1"), git(b.out, "status", "--porcelain")) == (["one", "two"], "")


def test_a_repository_further_up_is_not_used_unasked(machine, tmp_path):
    git(tmp_path, "init")
    machine.build()
    assert "not a git repository of its own" in machine.run("sync", "--home", machine.home, status=1).err


def test_it_warns_before_githubs_limits(clones, monkeypatch):
    a = clones[0]
    a.claude("s1", "x" * 9000)
    for limit in ("FILE_WARNING", "FILE_LIMIT", "PUSH_LIMIT", "PAGES_LIMIT", "REPOSITORY_LIMIT"):
        monkeypatch.setattr(outgoing, limit, 8000)
    err = a.sync().err
    assert all(words in err for words in ("refuses over 100 MB", "one over 2 GB", "Pages takes 1 GB", "less than 5 GB"))


def test_a_file_that_github_would_refuse_is_not_committed(clones, tmp_path, monkeypatch):
    a = clones[0]
    git(a.out, "remote", "set-url", "origin", (tmp_path / "remote.git").rename(tmp_path / "github.com"))
    a.claude("s1", "x" * 9000)
    monkeypatch.setattr(outgoing, "FILE_LIMIT", 8000)
    assert "GitHub refuses files" in a.sync(status=1).err
    assert history(a) == ""


def test_tags_and_edits_made_on_one_machine_meet_growth_on_another(clones):
    a, b, _ = clones
    b.claude("s1", "one", "two")
    settle(clones)
    for clone, old, new in (
        (a, "\ntwo\n", "\nmine\n"),
        (a, "format: 2", "format: 2\ntags: [x]"),
        (b, "format: 2", "format: 2\ntags: [z]"),
    ):
        clone.markdown("s1").write_text(clone.markdown("s1").read_text("utf-8").replace(old, new), "utf-8")
    b.claude("s1", "three", start=2)
    settle([b, a, clones[2]])
    assert b.texts("s1") == ["one", "mine", "three"]
    assert "tags: [x, z]" in b.markdown("s1").read_text("utf-8")


def test_a_pull_purges_the_site_even_with_no_site(clones):
    a, b, _ = clones
    a.claude("s1", "my wombat problem")
    settle(clones)
    a.run("forget", "s1", "--yes")
    a.sync()
    b.sync("--no-site")
    assert leaks(b.out, "wombat") == []
