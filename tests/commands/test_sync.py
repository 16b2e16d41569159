"""Three clones of one bare repository, with the real git program."""

import frontmatter
import pytest

from exporter.archive import layout, repository
from exporter.commands.sync import outgoing
from exporter.commands.sync.git import Git
from tests.archive.test_edits import edit
from tests.homes import Machine, git, leaks
from tests.support import tree

pytestmark = pytest.mark.slow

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
    monkeypatch.setattr(layout, "PART_SIZE", 600)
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
    assert [file.name for file in a.out.glob("conversations/*/*/*.md")] == [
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
    ran = a.sync()
    assert "Adding " in ran.err and "notes.txt (not the archive's own)" in ran.out
    tops = {path.split("/")[0] for path in git(a.out, "ls-tree", "-r", "--name-only", "origin/main").split()}
    assert tops - {"README.md"} == {
        ".convexport",
        ".gitattributes",
        ".gitignore",
        "conversations",
        "manifest",
        "site.toml",
        "talk",
    }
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
    commit = Git.commit_only

    def overtaken(*arguments):
        monkeypatch.setattr(Git, "commit_only", commit)
        b.sync()
        commit(*arguments)

    monkeypatch.setattr(Git, "commit_only", overtaken)
    assert "Pushed" in a.sync().out
    assert len(a.items()) == 2


def test_with_the_remote_away_the_build_is_committed_and_pushed_later(clones, tmp_path):
    a = clones[0]
    a.claude("s1", "hello")
    (tmp_path / "remote.git").rename(tmp_path / "away")
    assert "the next sync pushes it" in a.sync(status=1).err
    (tmp_path / "away").rename(tmp_path / "remote.git")
    assert "Pushed" in a.sync().out


@pytest.mark.parametrize(("step", "program"), [("fetch", "uploadpack"), ("push", "receivepack")])
def test_a_silent_remote_does_not_hold_the_build_for_ever(clones, monkeypatch, step, program):
    a = clones[0]
    a.claude("s1", "hello")
    git(a.out, "config", f"remote.origin.{program}", "read -r never_sent #")
    with monkeypatch.context() as patch:
        patch.setattr(repository, "REMOTE_SECONDS", 2)
        said = a.sync(status=1).err
    assert f"git {step} was stopped" in said
    assert "the next sync pushes it" in said
    assert len(a.items()) == 1
    git(a.out, "config", "--unset", f"remote.origin.{program}")
    assert "Pushed" in a.sync().out


def test_settings_that_conflict_stop_the_commit_until_the_user_has_made_the_other_machines_changes(clones):
    a, b, _ = clones
    settle(clones)
    a.settings(f'[redact.patterns]\nfish = "{WORD}"\n')
    b.settings('[redact.patterns]\nbird = "dodo"\n')
    b.claude("s1", f"log in with {WORD}")
    a.sync()
    for _ in range(2):
        err = b.sync(status=1).err
        assert "both machines changed site.toml" in err and f'+fish = "{WORD}"' in err
        assert "nothing was committed" in err and f"with {WORD}" not in history(b)
    b.settings(f'[redact.patterns]\nbird = "dodo"\nfish = "{WORD}"\n')
    settle([b, a, clones[2]])
    assert a.texts("s1") == ["log in with [REDACTED:fish]"] and "dodo" in (a.out / "site.toml").read_text()
    assert f"with {WORD}" not in history(a)


def test_a_repository_further_up_is_not_used_unasked(machine, tmp_path):
    git(tmp_path, "init")
    machine.build()
    assert "not a git repository of its own" in machine.run("sync", "--home", machine.home, status=1).err


def test_it_warns_before_githubs_limits(clones, monkeypatch):
    a = clones[0]
    a.claude("s1", "x" * 9000)
    for limit in ("FILE_WARNING", "FILE_LIMIT", "PUSH_LIMIT", "REPOSITORY_LIMIT"):
        monkeypatch.setattr(outgoing, limit, 8000)
    err = a.sync().err
    assert all(words in err for words in ("refuses over 100 MB", "one over 2 GB", "less than 5 GB"))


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
        (a, "format: 3", "format: 3\ntags: [x]"),
        (b, "format: 3", "format: 3\ntags: [z]"),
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


@pytest.fixture
def shared(clones):
    """A conversation that all have, and whose raw copy only the first has."""
    clones[0].claude("s1", "one", "two", "three", "four")
    for clone in clones:
        clone.sync()
    return clones


@pytest.mark.parametrize("how", ["staged", "offline", "staged beside a commit"])
def test_a_key_that_another_machine_hides_is_never_pushed(shared, tmp_path, how):
    a, b, _ = shared
    b.claude("s2", f"log in with {WORD}")
    if how == "offline":
        (tmp_path / "remote.git").rename(tmp_path / "away")
        b.sync(status=1)
        (tmp_path / "away").rename(tmp_path / "remote.git")
    if how == "staged beside a commit":
        (b.out / "README.md").write_text("mine")
        git(b.out, "add", "README.md")
        git(b.out, "commit", "-m", "my own")
    (b.out / "staged.txt").write_text("mine")
    git(b.out, "add", "staged.txt")
    a.settings(f'[redact.patterns]\nfish = "{WORD}"\n')
    a.sync()
    assert "Pushed" in b.sync().out
    assert f"with {WORD}" not in history(b) and "with [REDACTED:fish]" in history(b)
    assert git(b.out, "status", "--porcelain") == "A  staged.txt\n"
    assert ("my own" in history(b)) == (how == "staged beside a commit")


def test_commits_from_before_there_was_a_remote_are_kept(clones, tmp_path):
    a = clones[0]
    git(a.out, "remote", "remove", "origin")
    for session in ("s1", "s2"):
        a.claude(session, "hello")
        a.sync()
    git(a.out, "remote", "add", "origin", tmp_path / "remote.git")
    a.sync()
    assert git(tmp_path / "remote.git", "rev-list", "--all", "--count") == "2\n"


def test_the_advice_for_a_file_that_both_users_changed_works(shared):
    a, b, _ = shared
    for clone in (a, b):
        (clone.out / "ABOUT.md").write_text(clone.name)
        git(clone.out, "add", "ABOUT.md")
        git(clone.out, "commit", "-m", "read me")
    a.sync()
    assert "`git checkout origin/main -- FILE`" in b.sync(status=1).err
    git(b.out, "checkout", "origin/main", "--", "ABOUT.md")
    assert "Pushed" in b.sync().out


@pytest.mark.parametrize("how", ["in a clone", "committed", "built anew", "everything"])
def test_deleted_markdown_comes_back_from_git_with_its_edits(shared, how):
    a, b, c = shared
    edit(c.markdown("s1"), "\ntwo\n", "\nmine\n")
    edit(c.markdown("s1"), "format: 3", "format: 3\ntags: [x]")
    settle(shared[::-1])
    clone = a if how == "built anew" else b
    clone.markdown("s1").unlink()
    if how == "committed":
        git(b.out, "commit", "-am", "tidy")
    if how == "built anew":
        a.build()
    if how == "everything":
        git(b.out, "rm", "-rq", ".")
    assert "taken back from git" in clone.sync().out
    settle(shared)
    assert c.texts("s1") == ["one", "mine", "three", "four"] and "tags: [x]" in c.markdown("s1").read_text("utf-8")
    assert list(c.out.glob("manifest/a/*/*.toml"))


def test_two_values_of_one_key_are_both_kept_and_named(shared):
    a, b, c = shared
    for clone in (a, b):
        edit(clone.markdown("s1"), "title: one", f"title: Named by {clone.name}\nstatus: seen by {clone.name}")
    a.sync()
    err = b.sync().err
    assert "set title differently" in err and "set status differently" in err
    settle(shared)
    text = c.markdown("s1").read_text("utf-8")
    assert all(f"{what} by {name}" in text for what in ("Named", "seen") for name in "ab")


def test_what_one_machine_changes_again_or_takes_out_is_no_clash(shared):
    a, b, c = shared
    edit(b.markdown("s1"), "title: one", "title: First\ntags: [x, z]\nstatus: open")
    edit(b.markdown("s1"), "\ntwo\n", "\nmine\n")
    settle([b, a, c])
    edit(b.markdown("s1"), "title: First", "title: Second")
    edit(b.markdown("s1"), "tags: [x, z]\nstatus: open", "tags: [z]")
    edit(b.markdown("s1"), "\nmine\n", "\nmine again\n")
    a.claude("s1", "five", start=4)
    settle([b, a, c])
    header = frontmatter.load(c.markdown("s1"))
    assert (header["title"], header["tags"], header.get("status")) == ("Second", ["z"], None)
    assert c.texts("s1") == ["one", "mine again", "three", "four", "five"]


@pytest.mark.parametrize("cut_first", [True, False])
def test_a_cut_on_one_machine_and_a_note_on_another_both_hold(shared, cut_first):
    a, b, c = shared
    text = b.markdown("s1").read_text("utf-8")
    b.markdown("s1").write_text(text[: text.rindex("\n<!-- cx:assistant")], "utf-8")
    c.markdown("s1").write_text(text + "\nMy note.\n", "utf-8")
    settle([b, c, a] if cut_first else [c, b, a])
    assert a.texts("s1") == ["one", "two", "three", "My note."]


def test_a_new_literal_also_leaves_the_second_file_of_a_conversation(clones):
    a, b, _ = clones
    a.claude("s1", f"{WORD} is the key", "two")
    settle(clones)
    for clone in (a, b):
        edit(clone.markdown("s1"), "\ntwo\n", f"\nwords of {clone.name}\n")
        clone.sync()
    assert "it has the id of" in b.sync().err
    b.settings(f'[redact]\nliterals = ["{WORD}"]\n', "site.local.toml")
    b.sync()
    a.sync()
    assert leaks(a.out, WORD) == leaks(b.out, WORD) == []
    assert leaks(a.out, "words of a") and leaks(a.out, "words of b")


def test_a_global_ignore_rule_keeps_nothing_out_and_the_archives_own_is_named(clones, tmp_path):
    a = clones[0]
    (tmp_path / "ignore").write_text("tmp/\n")
    git(a.out, "config", "core.excludesFile", tmp_path / "ignore")
    (a.out / ".gitignore").write_text("private/\n")
    a.claude("s1", "scratch work", cwd="/home/dev/tmp")
    a.claude("s2", "for me alone", cwd="/home/dev/private")
    assert f"{a.sync().out}".count("(ignored by git)") == 3  # the record, its talk and its manifest
    assert "scratch work" in history(a) and "for me alone" not in history(a)


def test_the_message_says_what_happened(shared):
    a = shared[0]
    a.settings('[projects]\nshop = "code/shop"\n')
    assert "Committed: Archive from a: 1 moved\n" in a.sync().out
    a.settings('[projects]\nshop = "code/shop"\n[exclude]\nprojects = ["shop"]\n')
    assert "Committed: Archive from a: 1 excluded\n" in a.sync().out
    a.settings('[exclude]\nprojects = ["*"]\n')
    assert "Committed: Archive from a: changes to settings\n" in a.sync().out


def test_notes_reach_every_machine_and_two_edits_of_one_both_stay(shared):
    a, b, c = shared
    a.run("note", "s1", "first thought")
    b.run("note", "s1", "another thought", "--tag", "x")
    settle(shared)
    path = next(note["path"] for note in c.show("s1")["notes"] if note["text"] == "first thought")
    edit(a.out / path, "first", "better")
    edit(b.out / path, "first", "wiser")
    (c.out / path).unlink()
    settle(shared)
    texts = " ".join(note["text"] for note in c.show("s1")["notes"])
    assert all(word in texts for word in ("better", "wiser", "another")) and c.show("s1")["tags"] == ["x"]
    edit(b.out / path, "wiser", "wisest")
    a.run("forget", "s1", "--yes")
    settle(shared)
    assert "notes/" not in git(c.out, "ls-tree", "-r", "--name-only", "origin/main") and not (b.out / path).exists()
