"""`convexport why` on files and lines, in a real git checkout and without one."""

from exporter.recall.replies import Replies
from tests.homes import git
from tests.site.support import Shelf, talk, user
from tests.support import run
from tests.why.support import CODE, commit, items, text, why, wrote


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
    assert "Write 1-3" in run("why", "src/cart.py:3-1", "--out", root, status=2).err
    assert "name either a file" in run("why", "--out", root, status=2).err
    assert "name either a file" in run("why", "src/cart.py", "--commit", "HEAD", "--out", root, status=2).err


def test_a_range_names_each_author_with_its_lines_and_the_lines_that_nobody_wrote(tmp_path, checkout):
    tax = "def with_tax(price, rate_of_the_country):\n\n    return price * (1 + rate_of_the_country)\n"
    tax += "TAX_RATES_BY_COUNTRY = {'ee': 0.24}\n"
    (checkout / "src/cart.py").write_text(CODE + "by_hand = True\n" + tax)
    commit(checkout)
    both = wrote("rounder", "1T10"), wrote("taxer", "1T11", tax)
    found = items(tmp_path, "src/cart.py:1-99", *both)
    assert [(one["native_id"], one["evidence"].partition(",")[0]) for one in found] == [
        ("taxer", "wrote lines 4-7"),
        ("rounder", "wrote lines 1-2"),
    ]
    told = text(tmp_path, "src/cart.py:1-7")
    assert "says taxer" in told and "says rounder" in told and "is known to have written line 3." in told
    assert why(tmp_path, "src/cart.py:1-2") == [("rounder", "wrote-line")]
