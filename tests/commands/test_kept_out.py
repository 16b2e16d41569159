"""What one machine keeps to itself neither reaches the remote nor takes anything from it."""

import os
import shutil

import pytest

from tests.archive.test_edits import edit
from tests.commands.test_sync import Clone, history
from tests.homes import git, leaks
from tests.ingest.test_leaving_out import sub_agent, with_picture

pytestmark = pytest.mark.slow


@pytest.fixture
def pair(tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    return Clone(tmp_path, "a"), Clone(tmp_path, "b")


def private_project(clone):
    folder = clone.home / "wombat"
    clone.write("wombat/CLAUDE.md", "Rules of the burrow")
    with_picture(clone, "s1", "a burrow plan", b"picture of a burrow", cwd=str(folder))
    sub_agent(clone, "s1", "dig the burrow")
    clone.claude("s2", "public work")
    clone.build()
    clone.run("note", "s1", "a burrow note")
    return f"/{clone.markdown('s1').parent.parent.relative_to(clone.out).as_posix()}/\n"


def tip(clone):
    """Names and contents, without the rule itself."""
    return git(
        clone.out, "diff", git(clone.out, "hash-object", "-t", "tree", os.devnull).strip(), "HEAD", ":!.gitignore"
    )


@pytest.mark.parametrize(("file", "by_hand"), [(".gitignore", False), (".git/info/exclude", True)])
def test_nothing_of_an_ignored_project_is_committed_until_the_rule_goes(pair, file, by_hand):
    a = pair[0]
    rule = private_project(a)
    (a.out / file).write_text(rule)
    a.commit() if by_hand else a.sync("--no-site")
    assert "public work" in tip(a) and git(a.out, "status", "--porcelain") == ""
    assert [word for word in ("wombat", "burrow", "assets/", "s1.jsonl") if word in tip(a)] == []
    assert "memory" not in git(a.out, "log", "--format=%B")

    edit(a.out / file, rule, "")
    a.sync("--no-site")
    assert all(word in tip(a) for word in ("burrow plan", "burrow note", "dig the", "Rules of", "assets/", "s1.jsonl"))


def test_a_project_that_is_taken_out_of_git_later_leaves_the_tip_and_stays_here(pair):
    a = pair[0]
    rule = private_project(a)
    a.sync("--no-site")
    (a.out / ".gitignore").write_text(rule)
    git(a.out, "rm", "-rq", "--cached", rule.strip("/\n"))
    git(a.out, "commit", "-m", "keep it here")
    for _ in range(2):
        a.sync("--no-site")
        assert "public work" in tip(a) and "wombat" not in tip(a) and "burrow" not in tip(a)
    assert "a burrow note" in a.run("note", "s1").out
    a.run("verify")


@pytest.mark.parametrize("rule", ['projects = ["*shop"]', 'sources = ["claude-code"]'])
def test_a_local_exclusion_leaves_what_other_machines_add(pair, rule):
    a, b = pair
    for clone in pair:
        clone.claude(f"s-{clone.name}", f"from {clone.name}")
        clone.claude("s-both", "on both")
        clone.sync("--no-site")
    a.settings(f"[exclude]\n{rule}\n", "site.local.toml")
    a.claude("s-both", "only on a", start=1)
    a.sync("--no-site")
    assert "from b" in tip(a) and "on both" in tip(a) and "from a\n" not in tip(a) and "only on a" not in history(a)
    b.sync("--no-site")
    assert "Nothing to push" in a.sync("--no-site").out


def test_an_edit_comes_back_from_git_though_the_cache_was_deleted_after_the_build(pair):
    a = pair[0]
    a.claude("s1", "one", "two")
    a.build()
    edit(a.markdown("s1"), "\ntwo\n", "\nmine\n")
    a.sync("--no-site")
    a.markdown("s1").unlink()
    a.build()
    shutil.rmtree(a.out / ".cache")
    a.sync("--no-site")
    assert "\n+mine\n" in tip(a)


def test_an_ignored_project_outlives_a_clean_with_its_edits_and_notes_until_it_is_forgotten(pair):
    a = pair[0]
    (a.out / ".gitignore").write_text(private_project(a))
    a.sync("--no-site")
    edit(a.markdown("s1"), "\nseen\n", "\nmy own words\n")
    shutil.rmtree(a.home / ".claude")
    git(a.out, "clean", "-fdx")
    a.sync("--no-site")
    assert a.texts("s1")[-1] == "my own words" and "a burrow note" in a.run("note", "s1").out
    assert "burrow" not in tip(a) and "s1.jsonl" not in tip(a)
    a.run("verify")
    a.run("note", "s1", "a later note")
    assert git(a.out, "status", "--porcelain") == ""
    a.run("forget", "s1", "--yes")
    assert leaks(a.out, "my own words", raw=True) == leaks(a.out, "burrow note", raw=True) == []


def test_an_ignored_project_stays_out_under_a_new_name_until_the_rule_goes(pair):
    a = pair[0]
    rule = private_project(a)
    (a.out / ".gitignore").write_text(rule)
    a.sync("--no-site")
    a.settings('[projects]\nrenamed = "*wombat"\n', "site.local.toml")
    for session in ("s3", "s4"):
        a.claude(session, "a later burrow", cwd=str(a.home / "wombat"))
        a.sync("--no-site")
        assert "/renamed/" in a.show("s1")["path"] and "burrow" not in tip(a) and "renamed" not in tip(a)
    edit(a.out / ".gitignore", rule, "")
    a.sync("--no-site")
    assert "a burrow plan" in tip(a) and "a later burrow" in tip(a)
