"""`convexport resume`, under a scratch home. The Claude Agent SDK's reader judges Claude Code's sessions."""

import json
import os
import shutil

import pytest

from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder
from exporter.model import Message, Text, ToolCall, ToolResult
from exporter.resume import context
from tests.homes import claude_records, start
from tests.site.support import Shelf, reply, talk, used, user
from tests.sources.homes import fixture_home
from tests.support import ROOT, run, tree, write_lines

CWD = os.path.abspath("/home/dev/code/hen house")
HENS = talk(
    "hens",
    user("Build a hen house"),
    *used("web.run", {"q": "perches"}, "Round ones, 4 cm", "odd id!"),
    reply("Round perches it is."),
    user("And the roof?"),
    reply("Felt."),
    source="chatgpt",
    cwd=CWD,
)


def resume(machine, *arguments, status=0):
    machine.home.mkdir(parents=True, exist_ok=True)
    return machine.run("resume", *arguments, "--home", machine.home, status=status)


def test_a_deleted_session_comes_back_byte_for_byte_with_its_command(machine):
    machine.claude("s1", "question", "answer")
    machine.build()
    before = tree(machine.home)
    machine.session_file("s1").unlink()
    assert resume(machine, "s1").out.strip().endswith("claude --resume s1") and tree(machine.home) == before
    assert "/home/dev/code/shop" in resume(machine, "s1").out and tree(machine.home) == before


def test_a_truncated_file_is_replaced_only_when_asked_and_is_kept_and_a_longer_one_stays(machine):
    machine.claude("s1", "question", "answer")
    machine.build()
    file = machine.session_file("s1")
    whole = file.read_bytes()
    file.write_bytes(whole[:-30])
    assert "--yes replaces it" in resume(machine, "s1").err and file.read_bytes() == whole[:-30]
    resume(machine, "s1", "--yes")
    assert (file.read_bytes(), file.with_name("s1.jsonl.truncated-1").read_bytes()) == (whole, whole[:-30])
    machine.claude("s1", "more", start=2)
    resume(machine, "s1", "--yes")
    assert b"more" in file.read_bytes()


def test_a_codex_fork_comes_back_with_the_file_of_its_origin(machine):
    machine.codex(1, "origin", "answer")
    machine.build()
    (origin,) = machine.items()
    machine.codex(2, "fork", "answer", forked_from_id=origin["native_id"])
    machine.build()
    before = tree(machine.home)
    shutil.rmtree(machine.home / ".codex")
    assert "codex resume" in resume(machine, next(item["id"] for item in machine.items() if item["forked_from"])).out
    assert tree(machine.home) == before


def test_an_agent_that_cannot_take_a_session_back_says_so_and_its_page_has_no_command(machine):
    conversation = talk("ses_1", user("Hello"), source="opencode")
    assert "--session" not in Shelf(machine.out, conversation).build().html(conversation)
    assert "can't take a session back" in resume(machine, "ses_1", status=1).err and tree(machine.home) == {}


@pytest.mark.parametrize("cwd", [CWD, CWD + "/deep" * 50])
def test_claude_codes_own_reader_lists_and_reads_a_session_from_another_agent(machine, sdk, cwd):
    Shelf(machine.out, talk("hens", *HENS.messages, source="chatgpt", cwd=cwd))
    command = resume(machine, "hens", "--in", "claude-code").out
    (session,) = sdk.list_sessions(directory=cwd)
    assert command.strip().endswith(f"--resume {session.session_id}") and "imported from chatgpt" in session.summary
    messages = [one.message["content"] for one in sdk.get_session_messages(session.session_id, directory=cwd)]
    assert (messages[0], messages[-1][0]["text"]) == ("Build a hen house", "Felt.")
    assert messages[1][0]["name"] == "web_run" and messages[2][0]["tool_use_id"] == messages[1][0]["id"]


def test_every_example_is_a_session_that_claude_codes_reader_takes(machine, sdk):
    run(
        "build", "--home", ROOT / "fixtures/codex", "--home", ROOT / "fixtures/cline", "--out", machine.out, "--no-site"
    )
    for item in machine.items():
        id = resume(machine, item["id"], "--in", "claude-code").out.split()[-1]
        assert sdk.get_session_messages(id), item["title"]
    assert len(sdk.list_sessions()) == len(machine.items())


@pytest.mark.parametrize("agent", ["claude-code", "codex", "dsh"])
def test_an_import_overwrites_nothing_and_is_not_archived_again(machine, agent):
    Shelf(machine.out, HENS)
    assert "marked as imported" in resume(machine, "hens", "--in", agent).err
    before = tree(machine.home, times=True)
    assert "imported before" in resume(machine, "hens", "--in", agent).err and tree(machine.home, times=True) == before
    machine.build("--strict")
    assert [item["id"] for item in machine.items()] == [HENS.id]


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_what_is_said_after_an_import_is_archived_as_a_fork(machine, agent):
    Shelf(machine.out, HENS)
    id = resume(machine, "hens", "--in", agent).out.split()[-1]
    (file,) = machine.home.rglob("*.jsonl")
    last = json.loads(file.read_text("utf-8").splitlines()[-1])
    if agent == "codex":
        said = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Now the run"}]}
        more = {"timestamp": "2026-04-01T10:00:00Z", "type": "response_item", "payload": said}
    else:
        more = next(iter(claude_records(id, ["Now the run"]))) | {"parentUuid": last["uuid"]}
    write_lines(file, [more], "a")
    machine.build("--strict")
    assert machine.texts(id) == ["Now the run"] and machine.show(id)["forked_from"] == HENS.id


def test_with_no_raw_copy_the_session_is_written_from_the_markdown(machine):
    machine.claude("s1", "question", "answer")
    machine.build()
    shutil.rmtree(machine.out / "raw")
    assert resume(machine, "s1").out.strip().endswith("--resume s1")  # the agent still has it
    machine.session_file("s1").unlink()
    assert "from the Markdown" in resume(machine, "s1").err
    assert "answer" in next(machine.home.rglob("*.jsonl")).read_text("utf-8")


@pytest.mark.parametrize(("turns", "words"), [(2, "cut to its talk"), (200, "a brief and the end")])
def test_one_too_long_for_a_context_is_cut_and_says_so(machine, monkeypatch, turns, words):
    monkeypatch.setattr(context, "ROOM", 12_000)
    work = [
        one for n in range(turns) for one in (*used("Bash", {"command": "ls"}, "z" * 9000, str(n)), reply(f"Step {n}."))
    ]
    Shelf(machine.out, talk("long", user("Build it"), *work, source="chatgpt"))
    assert words in resume(machine, "long", "--in", "codex").err
    text = next(machine.home.rglob("*.jsonl")).read_text("utf-8")
    assert "Build it" in text and f"Step {turns - 1}." in text and "zzz" not in text
    assert "too long to import whole" in text


def test_a_session_of_oh_my_pi_goes_back_to_it_and_not_to_pi(machine, tmp_path):
    run("build", "--home", fixture_home("pi", tmp_path / "old"), "--no-site", "--out", machine.out)
    commands = [
        machine.run("resume", item["id"], "--home", machine.home).out for item in machine.items() if not item["parent"]
    ]
    assert any("omp --resume" in command for command in commands)
    assert list(machine.home.glob(".omp/**/*.jsonl"))


def written(machine):
    return [json.loads(line) for file in machine.home.rglob("*.jsonl") for line in file.read_bytes().splitlines()]


def test_a_newer_and_smaller_file_of_one_line_is_not_taken_for_a_truncated_one(machine, tmp_path):
    shutil.copytree(fixture_home("cline", tmp_path / "old"), machine.home, dirs_exist_ok=True)
    histories = {file: json.loads(file.read_bytes()) for file in machine.home.rglob("api_conversation_history.json")}
    for file, messages in histories.items():
        file.write_text(json.dumps(messages))
    machine.build()
    for file, messages in histories.items():  # as after going back to a checkpoint
        file.write_text(json.dumps(messages[:1]))
    before, entries = tree(machine.home), Catalog(ArchiveFolder(machine.out)).entries
    told = [resume(machine, entry.id, "--yes") for entry in entries if entry.resumable and not entry.parent]
    assert histories and any("cline" in one.out for one in told) and tree(machine.home) == before


@pytest.mark.parametrize(
    ("config", "provider"),
    [
        (None, "openai"),
        ('model = "gpt-5"', "openai"),
        ('\ufeffmodel_provider = "azure"', "azure"),
        ('model_provider = "azure"\nprofile = "home"\n[profiles.home]\nmodel_provider = "ollama"', "ollama"),
    ],
)
def test_a_session_for_codex_names_the_provider_that_codex_is_set_to(machine, config, provider):
    Shelf(machine.out, HENS)
    if config:
        machine.write(".codex/config.toml", config)
    resume(machine, "hens", "--in", "codex")
    meta = written(machine)[0]["payload"]
    assert meta["model_provider"] == provider and {"id", "timestamp", "cwd", "originator", "cli_version"} < set(meta)


def test_another_provider_gets_another_session_and_a_broken_config_is_named(machine):
    Shelf(machine.out, HENS)
    first = resume(machine, "hens", "--in", "codex").out
    machine.write(".codex/config.toml", 'model_provider = "azure"')
    assert resume(machine, "hens", "--in", "codex").out != first
    machine.write(".codex/config.toml", "model_provider = azure")
    assert "config.toml" in resume(machine, "hens", "--in", "codex", status=1).err


def test_a_reply_for_claude_code_names_no_foreign_model_and_ends_with_its_calls(machine):
    blocks = [Text("First"), ToolCall("c", "shell", {"command": "ls"}), Text("Then")]
    messages = [Message("assistant", blocks, model="gpt-5.4"), Message("tool", [ToolResult("c", "a.txt")])]
    Shelf(machine.out, talk("mixed", user("Look"), *messages, reply("Done"), source="codex"))
    resume(machine, "mixed", "--in", "claude-code")
    replies = [record["message"] for record in written(machine) if record["type"] == "assistant"]
    assert [one["model"] for one in replies] == ["<synthetic>"] * 2
    assert [block["type"] for block in replies[0]["content"]] == ["text", "text", "tool_use"]


def test_a_conversation_that_has_grown_gets_a_new_session_in_dsh(machine):
    machine.claude("s1", "question", "answer")
    machine.build()
    resume(machine, "s1", "--in", "dsh")
    before = tree(machine.home / ".dsh")
    machine.claude("s1", "more", start=2)
    machine.build()
    assert "Wrote a session" in resume(machine, "s1", "--in", "dsh").err
    assert "imported before" in resume(machine, "s1", "--in", "dsh").err
    assert before.items() < tree(machine.home / ".dsh").items()


@pytest.mark.parametrize(("agent", "folder"), [("claude-code", ".claude"), ("codex", ".codex"), ("dsh", ".dsh")])
def test_with_a_home_no_link_leads_a_session_out_of_it(machine, tmp_path, agent, folder):
    Shelf(machine.out, HENS)
    (tmp_path / "outside").mkdir()
    (machine.home / folder).symlink_to(tmp_path / "outside", target_is_directory=True)
    assert "nothing is written outside" in resume(machine, "hens", "--in", agent, status=1).err
    assert os.listdir(tmp_path / "outside") == []


def test_with_a_home_no_setting_of_dsh_leads_a_session_out_of_it(machine, tmp_path):
    Shelf(machine.out, HENS)
    patch = [{"id": "session-persistence-jsonl", "config": {"root": str(tmp_path / "outside")}}]
    machine.write(".dsh/cordis.patch.yml", json.dumps(patch))
    resume(machine, "hens", "--in", "dsh", status=1)
    assert not (tmp_path / "outside").exists()


@pytest.mark.slow
def test_with_a_home_nothing_is_written_in_the_users_own_not_even_a_cache(machine, tmp_path, monkeypatch):
    Shelf(machine.out, talk("long", user("A text that is long enough for the secret scanner. " * 9), source="chatgpt"))
    monkeypatch.delenv("KF_RULE_CACHE_DIR", raising=False)
    own = tmp_path / "own"
    own.mkdir()
    variables = dict.fromkeys(("HOME", "USERPROFILE", "CODEX_HOME"), str(own))
    done = start("resume", "long", "--in", "codex", "--home", machine.home, "--out", machine.out, env=variables)
    assert "codex resume" in done.communicate()[0] and os.listdir(own) == []
