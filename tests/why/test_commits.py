"""`convexport why --commit`, also after the history was rewritten."""

import subprocess

import pytest

from exporter.recall.replies import Replies
from exporter.why import checkout as checkouts
from tests.homes import git
from tests.site.support import Shelf, used, user
from tests.support import run, tree
from tests.why.support import CODE, commit, items, session, text, why, wrote

TAX = "def with_tax(price, rate):\n    taxed = price * (1 + rate)\n    return round(taxed, 2)\n"
SHIPPING = "def shipping(weight):\n    started_kilos = ceil(weight)\n    return 3 + started_kilos\n"


def committed(hash, subject):
    return used("Bash", {"command": f"git commit -m '{subject}'"}, f"[main {hash[:7]}] {subject}\n", "c2")


def head():
    return subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=True).stdout.strip()


def add(checkout, name, content, *message):
    (checkout / "src" / name).write_text(content)
    commit(checkout, *message)


def test_the_writer_of_a_commit_stands_before_the_conversation_that_only_committed_it(tmp_path, checkout):
    commit(checkout)
    clerk = session("clerk", "2T12", user("commit this"), *committed(head(), "Round prices"))
    found = why(tmp_path, f"--commit {head()[:9]}", wrote("author", "2T11"), wrote("later", "3T11"), clerk)
    assert found == [("author", "wrote-commit"), ("clerk", "made-commit")]
    assert "says author" in Replies(tmp_path / "archive").why(str(checkout), "HEAD")


def test_after_a_rebase_the_subject_counts_with_the_time_and_not_alone(tmp_path, checkout, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-03-08T12:00:00Z")
    commit(checkout, "Fix lint")
    maker = session("maker", "2T12", user("Run the formatter"), *committed("abc1234", "Fix lint"))
    other = session("other", "1T12", user("Run the formatter"), *committed("def5678", "Fix lint"))
    (found,) = items(tmp_path, "--commit HEAD", maker, other)
    assert found["native_id"] == "maker" and "as abc1234" in found["evidence"]


def test_a_squash_leads_to_each_conversation_in_it_and_not_to_one_that_shares_a_line(tmp_path, checkout, monkeypatch):
    commit(checkout)
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2026-03-09T12:00:00Z")
    add(checkout, "fees.py", TAX + SHIPPING, "Fees (#7)", "* Add tax", "* Add shipping")
    taxer = wrote("taxer", "3T11", TAX, "fees.py", then=committed("abc1234", "Add tax"))
    chance = wrote("chance", "5T11", "a = 1\nb = 2\n    return round(taxed, 2)\n", "fees.py")
    found = items(tmp_path, "--commit HEAD", taxer, wrote("shipper", "4T11", SHIPPING, "fees.py"), chance)
    assert [one["native_id"] for one in found] == ["taxer", "shipper"]
    assert "wrote 3 of the commit's 6" in found[0]["evidence"] and "abc1234, which was squashed" in found[0]["evidence"]


def test_a_squash_with_no_known_line_leads_to_the_conversation_that_opened_its_pull_request(tmp_path, checkout):
    commit(checkout, "Round prices (#7)")
    git(checkout, "remote", "add", "origin", "git@github.com:acme/shop.git")
    openers = [
        session(name, "1T10", *used("Bash", {"command": "gh pr create"}, f"https://github.com/acme/{name}/pull/7"))
        for name in ("shop", "zoo")
    ]
    assert why(tmp_path, "--commit HEAD", *openers) == [("shop", "opened-pull-request")]


def test_a_range_and_a_merge_group_commits_by_conversation_and_name_the_unknown_ones(tmp_path, checkout):
    commit(checkout)
    git(checkout, "tag", "start")
    add(checkout, "tax.py", TAX, "Add tax")
    first = head()
    add(checkout, "own.py", "TYPED_BY_THE_OWNER = True\n", "By hand")
    add(checkout, "odd 'name' é.py", SHIPPING, "Add shipping")
    documents = wrote("author", "2T09"), wrote("taxer", "2T10", TAX, "tax.py")
    found = items(tmp_path, "--commit start..HEAD", *documents, wrote("shipper", "2T11", SHIPPING, "odd 'name' é.py"))
    assert {one["native_id"]: one["matched_commits"] for one in found} == {"taxer": [first], "shipper": [head()]}
    assert text(tmp_path, "--commit start..").rstrip().endswith(" By hand")
    assert "holds no commit" in text(tmp_path, "--commit HEAD..HEAD")
    last = head()
    git(checkout, "checkout", "start")
    git(checkout, "merge", "--no-ff", "-m", "Merge", last)
    assert {name for name, _ in why(tmp_path, "--commit HEAD")} == {"taxer", "shipper"}


def test_knowing_nothing_is_an_empty_list(tmp_path, checkout):
    commit(checkout)
    git(checkout, "remote", "add", "origin", "git@github.com:acme/shop.git")
    foreign = wrote("foreign", "2T11", git_remote="github.com/acme/zoo", project="acme/zoo")
    assert why(tmp_path, "--commit HEAD", foreign, wrote("other lines", "2T11", TAX)) == []
    assert why(tmp_path, "--commit 0123abcd") == [] and "git knows none" in text(tmp_path, "--commit 0123abcd")
    assert why(tmp_path, "--commit HEAD", wrote("fork", "2T11", git_remote="github.com/ann/shop"))[0][0] == "fork"


def test_a_commit_that_only_removes_leads_to_who_changed_its_file_just_before(tmp_path, checkout):
    commit(checkout)
    add(checkout, "cart.py", CODE, "Drop a flag")
    assert why(tmp_path, "--commit HEAD", wrote("remover", "2T11")) == [("remover", "changed-before-commit")]


def test_a_recorded_hash_is_found_without_a_checkout(tmp_path, checkout):
    maker = wrote("maker", "2T11", then=committed("abc1234", "Round prices"))
    assert why(tmp_path, "--commit ABC1234ff", maker) == [("maker", "made-commit")]
    assert "Round the prices, says maker" in text(tmp_path, "--commit abc1234")
    assert "in no git checkout" in run("why", "--commit", "HEAD", "--out", tmp_path / "archive", status=2).err


@pytest.mark.parametrize("name", ["--output=x", "HEAD..--output=x", "--all", "", "HEAD\nHEAD", "nosuch", "HEAD:src"])
def test_what_names_no_commit_is_refused_and_is_no_option_for_git(tmp_path, checkout, name):
    commit(checkout)
    before = tree(checkout)
    assert "no commit" in run("why", f"--commit={name}", "--out", Shelf(tmp_path / "archive").root, status=2).err
    assert tree(checkout) == before


def test_a_range_past_the_limit_is_refused(tmp_path, checkout, monkeypatch):
    monkeypatch.setattr(checkouts, "MOST_COMMITS", 1)
    for _ in range(3):
        commit(checkout)
    assert "shorter range" in run("why", "--commit", "HEAD~2..", "--out", Shelf(tmp_path / "a").root, status=2).err
