"""The README pages of the archive's repository."""

import re
import shutil
from urllib.parse import unquote

from tests.homes import Machine, git, leaks


def test_every_link_leads_to_a_file_and_a_forgotten_conversation_leaves_no_trace(machine):
    machine.claude("s1", "排版 | the [shop] page", "done")
    machine.claude("s2", "feed the pangolin", "done", cwd="/home/dev/code/zoo")
    machine.write(".claude/CLAUDE.md", "Be brief.")
    machine.build()
    pages = list(machine.out.rglob("README*.md"))
    links = [
        page.parent / unquote(link) for page in pages for link in re.findall(r"\]\((\S+?)\)", page.read_text("utf-8"))
    ]
    assert len(pages) == 4 and len(links) == 11 and all(link.is_file() for link in links)
    machine.run("forget", "s2", "--yes")
    assert leaks(machine.out, "pangolin") == [] and "zoo" not in (machine.out / "README.md").read_text("utf-8")
    assert not (machine.out / "conversations/code-zoo").exists()


def test_a_readme_of_the_users_stays(machine):
    machine.claude("s1", "question", "answer")
    machine.build()
    own = machine.out / "README.md"
    own.write_text(own.read_text("utf-8").partition("\n")[2] + "Mine.", "utf-8")
    machine.claude("s2", "another", "answer", cwd="/home/dev/code/zoo")
    machine.build()
    assert own.read_text("utf-8").endswith("Mine.") and "zoo" not in own.read_text("utf-8")


def test_a_plain_git_merge_does_not_stop_on_them_and_a_build_sets_them_right(tmp_path):
    first, second = Machine(tmp_path / "a", "a"), Machine(tmp_path / "b", "b")

    def archive(machine, name):
        machine.claude(name, f"about {name}", "answer")
        machine.build()
        git(machine.out, "add", ".")
        git(machine.out, "commit", "-m", name)

    first.build()
    git(first.out, "init")
    archive(first, "s0")
    shutil.rmtree(second.out, ignore_errors=True)
    git(tmp_path, "clone", first.out, second.out)
    archive(first, "s1")
    archive(second, "s2")
    git(second.out, "pull", "--no-rebase", "--no-edit")
    second.build()
    index = (second.out / "conversations/code-shop/README.md").read_text("utf-8")
    assert sorted(re.findall(r"about (s\d)", index)) == ["s0", "s1", "s2"]
