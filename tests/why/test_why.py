"""`convexport why`, in a real git checkout and without one."""

import pytest

from exporter.recall.replies import Replies
from tests.homes import git
from tests.site.support import Shelf, reply, talk, used, user
from tests.support import run

LINE = "    return round(price * (1 - discount), 2)  # whole cents"
CODE = f"def reduced(price, discount):\n{LINE}\n"


def wrote(name, time, content=CODE, path="/elsewhere/shop/src/cart.py", **fields):
    opening = [user(f"Round the prices, says {name}"), reply("Shall I round once, at the end?"), user("yes")]
    call = used("Write", {"file_path": path, "content": content})
    return talk(
        name,
        *opening,
        reply("Rounding now."),
        *call,
        started=f"2026-03-0{time}:00:00Z",
        cwd="/elsewhere/shop",
        **fields,
    )


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "shop/src").mkdir(parents=True)
    (tmp_path / "shop/src/cart.py").write_text(CODE + "by_hand = True\n")
    monkeypatch.chdir(tmp_path / "shop")
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2026-03-02T12:00:00Z")
    return tmp_path / "shop"


def commit(checkout):
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Round prices"]):
        git(checkout, *arguments)


def why(tmp_path, place, *documents):
    items = run("why", place, "--out", Shelf(tmp_path / "archive", *documents).root, "--json").json["items"]
    return [(item["native_id"], item["finding"]) for item in items]


def test_the_answer_has_the_prompt_what_the_agent_said_and_a_link(tmp_path, checkout):
    commit(checkout)
    shelf = Shelf(tmp_path / "archive", wrote("author", "2T11")).build()
    text = run("why", "src/cart.py:2", "--out", shelf.root).out
    for words in ("says author", "Shall I round once", "Rounding now.", "It wrote this line", ".html#m4"):
        assert words in text
    assert "It wrote this line" in Replies(shelf.root).why(f"{checkout}/src/cart.py:2")


def test_git_rules_out_an_edit_after_the_commit_and_without_git_the_latest_wins(tmp_path, checkout):
    both = wrote("author", "2T11"), wrote("later", "3T11")
    assert why(tmp_path, "src/cart.py:2", *both) == [("later", "wrote-line"), ("author", "wrote-line")]
    commit(checkout)
    assert why(tmp_path, "src/cart.py:2") == [("author", "wrote-line")]


def test_changing_the_file_just_before_the_commit_is_told_from_writing_the_line(tmp_path, checkout):
    commit(checkout)
    assert why(tmp_path, "src/cart.py:3", wrote("days before", "1T11")) == []
    assert why(tmp_path, "src/cart.py:3", wrote("just before", "2T11")) == [("just before", "changed-before-commit")]


def test_a_renamed_file_is_followed(tmp_path, checkout):
    commit(checkout)
    git(checkout, "mv", "src/cart.py", "basket.py")
    git(checkout, "commit", "-m", "Rename")
    assert why(tmp_path, "basket.py:2", wrote("author", "2T11")) == [("author", "wrote-line")]


def test_a_sub_agents_edit_leads_to_the_conversation_with_the_person(tmp_path, checkout):
    parent = talk("parent", user("Tidy the cart"))
    assert why(tmp_path, "src/cart.py:2", parent, wrote("child", "2T11", parent=parent.id)) == [
        ("parent", "wrote-line")
    ]


def test_a_files_history_leaves_out_another_repositorys_file_of_that_name(tmp_path, checkout):
    commit(checkout)
    git(checkout, "remote", "add", "origin", "git@github.com:acme/shop.git")
    documents = wrote("first", "1T11"), wrote("second", "2T11", git_remote="github.com/acme/shop")
    foreign = wrote("foreign", "3T11", git_remote="github.com/acme/zoo", project="acme/zoo")
    assert [name for name, _ in why(tmp_path, "src/cart.py", *documents, foreign)] == ["second", "first"]


def test_a_wrong_place_is_explained(tmp_path, checkout):
    root = Shelf(tmp_path / "archive").root
    assert "has the lines 1 to 3" in run("why", "src/cart.py:9", "--out", root, status=2).err
    assert "there is no file" in run("why", "gone.py:1", "--out", root, status=1).err
    assert "No archived conversation" in run("why", "gone.py", "--out", root).out
