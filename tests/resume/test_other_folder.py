"""`convexport resume --cwd`: a conversation goes on in a clone at another path."""

import json
import re
import shutil

import pytest

from tests.homes import claude_records
from tests.resume.test_resume import HENS, resume
from tests.site.support import Shelf, talk, user
from tests.sources.homes import fixture_home
from tests.support import run, tree, write_lines


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "new 🐔 place/shop"
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/config").write_text('[remote "origin"]\nurl = git@github.com:acme/shop.git\n')
    return folder.resolve()


def moved(machine, clone, *arguments):
    """The file of the session that the printed command opens."""
    command = resume(machine, "s1", "--cwd", clone, *arguments).out
    assert str(clone) in command
    folder = re.sub("[^A-Za-z0-9]", "-", str(clone).replace("🐔", "--"))  # two characters, to JavaScript
    return machine.home / ".claude/projects" / folder / f"{command.split()[-1]}.jsonl"


def records(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def test_claude_code_gets_a_whole_copy_with_the_turns_since_the_last_build(machine, clone):
    machine.claude("s1", "question", "answer")
    machine.build()
    original = machine.claude("s1", "later question", "later answer", start=2)
    write_lines(original, [{"type": "worktree-state", "worktreeSession": {"worktreePath": "/old"}}], "a")
    before = original.read_bytes()
    *chain, notice, _, title = records(moved(machine, clone))
    assert [one["message"] for one in chain] == [one["message"] for one in records(original)[:4]]
    assert [one["parentUuid"] for one in [*chain, notice]] == [None, *(one["uuid"] for one in chain)]
    assert {one["cwd"] for one in chain} == {str(clone)} and str(clone) in notice["message"]["content"]
    assert title["type"] == "custom-title" and original.read_bytes() == before


def test_claude_codes_own_reader_finds_the_copy_in_the_new_folder_and_takes_its_last_branch(machine, sdk, tmp_path):
    question, answer = claude_records("s1", ["question", "answer"])
    write_lines(machine.session_file("s1"), [question, question | {"uuid": "side", "parentUuid": "s1-0"}, answer])
    machine.build()
    machine.session_file("s1").unlink()
    id = resume(machine, "s1", "--cwd", tmp_path).out.split()[-1]
    assert [one.session_id for one in sdk.list_sessions(directory=str(tmp_path))] == [id]
    said = [one.message["content"] for one in sdk.get_session_messages(id, directory=str(tmp_path))]
    assert said[:-1] == ["question", [{"type": "text", "text": "answer"}]]


def test_the_copy_is_not_archived_again_nor_written_over_and_what_follows_is_a_fork(machine, clone):
    machine.claude("s1", "question", "answer")
    machine.build()
    (item,) = machine.items()
    file = moved(machine, clone)
    machine.build("--strict")
    assert machine.items() == [item]
    (more,) = claude_records(file.stem, ["Now the run"], cwd=str(clone))
    grown = write_lines(file, [more | {"parentUuid": records(file)[-2]["uuid"]}], "a").read_bytes()
    assert moved(machine, clone, "--yes") == file and file.read_bytes() == grown
    machine.build("--strict")
    assert machine.texts(file.stem) == ["Now the run"] and machine.show(file.stem)["forked_from"] == item["id"]
    assert machine.texts("s1") == ["question", "answer"]


def test_with_no_file_and_no_raw_copy_claude_code_gets_it_from_the_markdown(machine, clone):
    machine.claude("s1", "question", "answer")
    machine.build()
    shutil.rmtree(machine.out / "raw")
    machine.session_file("s1").unlink()
    assert "answer" in moved(machine, clone).read_text("utf-8")


def test_codex_keeps_its_session_and_is_told_the_folder(machine, clone):
    thread = machine.codex(1, "question", "answer")
    machine.build()
    before = tree(machine.home)
    shutil.rmtree(machine.home / ".codex")
    command = resume(machine, thread, "--cwd", clone).out
    assert str(clone) in command and command.strip().endswith(f"codex resume {thread} --cd .")
    assert tree(machine.home) == before


@pytest.mark.parametrize("agent", ["claude-code", "codex", "dsh"])
def test_another_agent_gets_a_session_for_each_folder_and_none_is_archived_again(machine, clone, agent):
    Shelf(machine.out, HENS)
    resume(machine, "hens", "--in", agent)
    before, outside = tree(machine.home), tree(clone)
    done = resume(machine, "hens", "--in", agent, "--cwd", clone)
    assert "Wrote a session" in done.err and str(clone) in done.out
    assert before.items() < tree(machine.home).items() and tree(clone) == outside
    assert "imported before" in resume(machine, "hens", "--in", agent, "--cwd", clone).err
    machine.build("--strict")
    assert [item["id"] for item in machine.items()] == [HENS.id]


def test_an_imported_session_names_the_new_folder_to_the_agent_and_to_its_model(machine, clone):
    Shelf(machine.out, HENS)
    resume(machine, "hens", "--in", "codex", "--cwd", clone)
    meta, *_, notice = records(next(machine.home.rglob("*.jsonl")))
    assert meta["payload"]["cwd"] == str(clone) and f"goes on in {clone}" in notice["payload"]["content"][0]["text"]


def test_the_current_checkout_is_the_default_only_for_its_repository_and_a_folder_that_is_gone(
    machine, clone, tmp_path, monkeypatch
):
    places = {"gone": ("acme/shop", "gone"), "there": ("acme/shop", ""), "foreign": ("acme/zoo", "gone")}
    for name, (project, folder) in places.items():
        fields = {"project": project, "git_remote": f"github.com/{project}", "cwd": str(tmp_path / folder)}
        Shelf(machine.out, talk(name, user("Hello"), **fields))
    monkeypatch.chdir(clone)
    told = {name: resume(machine, name, "--in", "codex") for name in places}
    assert [name for name, done in told.items() if str(clone) in done.out] == ["gone"]
    assert "is gone" in told["gone"].err and "--cwd" in told["foreign"].err


def test_an_agent_that_cannot_be_moved_says_so_and_names_the_ways_that_work(machine, clone, tmp_path):
    run("build", "--home", fixture_home("gemini-cli", tmp_path / "old"), "--no-site", "--out", machine.out)
    id = next(item["id"] for item in machine.items() if not item["parent"] and "/" not in item["native_id"])
    refusal = resume(machine, id, "--cwd", clone, status=1).err
    assert "can't move a session of Gemini CLI" in refusal and "--in codex" in refusal and tree(machine.home) == {}
    assert "codex resume" in resume(machine, id, "--cwd", clone, "--in", "codex").out


def test_a_folder_that_is_not_there_is_refused_and_no_link_leads_the_copy_out_of_the_home(machine, clone, tmp_path):
    machine.claude("s1", "question", "answer")
    machine.build()
    assert "is not a folder" in resume(machine, "s1", "--cwd", tmp_path / "nowhere", status=2).err
    shutil.move(machine.home / ".claude", tmp_path / "outside")
    (machine.home / ".claude").symlink_to(tmp_path / "outside", target_is_directory=True)
    before = tree(tmp_path / "outside")
    assert "nothing is written outside" in resume(machine, "s1", "--cwd", clone, status=1).err
    assert tree(tmp_path / "outside") == before
