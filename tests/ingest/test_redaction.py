"""Redaction as the build applies it. What the built-in rules find is tested in `tests/redact`."""

import base64
import random
import shutil

import pytest

from exporter.redact.redactor import Redactor
from exporter.redact.walk import rewrite_value
from exporter.settings import RedactSettings
from tests import hostile
from tests.homes import Machine, claude_records, leaks
from tests.support import tree, write_lines

TOKEN = "gh" + "p_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
WORD = "zebrafish7quartz"
LITERAL = f'[redact]\nliterals = ["{WORD}"]\n'


def everywhere(machine, secret):
    """A session with `secret` in every kind of field, and in its folder's name."""
    records = list(
        claude_records("s1", [f"{secret} fails. " + "x" * 50 + secret, "ok", "", "done"], cwd=f"/home/dev/{secret}")
    )
    document = {
        "type": "base64",
        "media_type": "text/plain",
        "data": base64.b64encode(f"key {secret}".encode()).decode(),
    }
    records[1]["message"]["content"] = [
        {"type": "thinking", "thinking": f"They gave me {secret} here"},
        {
            "type": "tool_use",
            "id": "c",
            "name": "Edit",
            "input": {"old_string": "a", "new_string": f"b\n{secret}", secret: [secret]},
        },
    ]
    records[2]["message"]["content"] = [{"type": "tool_result", "tool_use_id": "c", "content": f"one\n{secret}\n"}]
    records.append(
        records[0]
        | {"uuid": "doc", "parentUuid": "s1-3", "message": {"content": [{"type": "document", "source": document}]}}
    )
    records += [{"type": f"odd {secret}"}]
    machine.write(".claude/CLAUDE.md", f"Use {secret} to push.")
    machine.write(
        ".codex/session_index.jsonl", f'{{"id": "{machine.codex(1, "hi")}", "thread_name": "Try {secret}"}}\n'
    )
    return write_lines(machine.home / f".claude/projects/-home-dev-{secret}/s1.jsonl", records)


def test_a_secret_stands_nowhere_outside_raw(machine, tmp_path):
    everywhere(machine, TOKEN)
    ran = machine.build(site=True)
    assert leaks(machine.out, TOKEN[:14]) == []
    assert TOKEN[:14] not in ran.out + ran.err
    assert "secrets hidden" in ran.out and "github-token (" in ran.out
    assert machine.texts("s1")[0].startswith("[REDACTED:github-token] fails.")
    before = tree(machine.out)
    shutil.rmtree(machine.out / ".cache")
    machine.build(site=True)
    assert tree(machine.out) == before
    machine.run("restore", "--to", tmp_path / "back")
    assert tree(tmp_path / "back/.claude") == tree(machine.home / ".claude")


@pytest.mark.slow
@pytest.mark.parametrize("with_raw", [True, False])
@pytest.mark.parametrize("edited", [True, False])
def test_a_new_rule_cleans_what_is_already_archived(machine, with_raw, edited):
    everywhere(machine, WORD)
    machine.build(site=True)
    assert {path.split("/")[0] for path in leaks(machine.out, WORD)} >= {
        "conversations",
        "memories",
        "assets",
        "manifest",
        "site",
    }
    if edited:
        file = machine.markdown("s1")
        file.write_text(
            file.read_text("utf-8").replace("format: 3", f"format: 3\nnote: {WORD}") + f"\nMy {WORD} note\n", "utf-8"
        )
    if not with_raw:
        shutil.rmtree(machine.out / "raw")
        shutil.rmtree(machine.home)
        machine.home.mkdir()
    machine.settings(LITERAL, "site.local.toml")
    assert "git history still holds it" in machine.build().err
    assert leaks(machine.out, WORD[:9]) == []
    assert machine.texts("s1")[-1] == "done" or edited
    assert ("My [REDACTED:secret] note" in machine.markdown("s1").read_text("utf-8")) == edited
    assert machine.run("search", WORD, "--json").json["items"] == []
    assert "git history" not in machine.build().err
    assert [
        fault
        for fault in machine.run("verify", "--json", status=int(not with_raw)).json["damaged"]
        if not fault["path"].startswith("raw")
    ] == []


def test_a_session_with_a_redacted_path_grows_without_piling_up_copies(machine):
    file = everywhere(machine, TOKEN)
    machine.build()
    copies = machine.raw_copies()
    write_lines(file, claude_records("s1", ["more"], 4), "a")
    machine.build()
    assert (machine.raw_copies(), machine.texts("s1")[-1]) == (copies, "more")


def test_an_id_outlives_the_redaction_of_its_native_id(machine):
    machine.claude(WORD, "hello")
    machine.build()
    (before,) = machine.items()
    machine.settings(LITERAL, "site.local.toml")
    machine.claude(WORD, "hi", start=1)
    machine.build()
    (after,) = machine.items()
    assert (after["id"], after["native_id"], after["message_count"]) == (before["id"], "[REDACTED:secret]", 2)


def test_a_pattern_names_its_kind_and_can_hide_one_group(machine):
    machine.claude("s1", "door code 4711, room 12")
    machine.settings("[redact.patterns]\ndoor-code = 'code (?P<secret>\\d+)'\n")
    machine.build()
    assert machine.texts("s1") == ["door code [REDACTED:door-code], room 12"]


def test_an_allowed_false_alarm_comes_back_from_raw(machine):
    other = TOKEN[:-1] + "x"
    machine.claude("s1", "hello", f"the example {TOKEN} and the real {other}.")
    machine.build()
    machine.session_file("s1").unlink()
    machine.settings(f"[redact]\nallow = ['{TOKEN}']\n")
    machine.build()
    assert machine.texts("s1") == ["hello", f"the example {TOKEN} and the real [REDACTED:github-token]."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LITERAL, "Move them to site.local.toml"),
        ("[redact.patterns]\nx = '('", "redact.patterns.x is not a regular expression"),
    ],
)
def test_a_rule_that_would_leak_or_fail_stops_the_build(machine, text, message):
    machine.settings(text)
    ran = machine.build(status=1)
    assert message in ran.err and WORD not in ran.err


@pytest.mark.parametrize("reset", [(), ("--reset", "s1")])
def test_what_another_machines_rule_hid_does_not_come_back(tmp_path, reset):
    first, second = Machine(tmp_path / "a"), Machine(tmp_path / "b", "desktop")
    everywhere(first, WORD)
    first.settings(LITERAL, "site.local.toml")
    first.build()
    shutil.copytree(first.out, second.out, ignore=shutil.ignore_patterns("raw", ".cache", "site.local.toml"))
    write_lines(everywhere(second, WORD), claude_records("s1", [f"again: {WORD}!"], 4), "a")
    second.build(*reset)
    assert [path for path in leaks(second.out, WORD[:9]) if path.startswith(("conversations", "assets"))] == []
    assert second.texts("s1") == [*first.texts("s1"), "again: [REDACTED:secret]!"]


def test_a_secret_that_the_user_marked_by_hand_stays_hidden_when_the_text_around_it_changed(machine):
    machine.claude("s1", "hello", f"The door code is {WORD} for now")
    machine.build()
    file = machine.markdown("s1")
    file.write_text(file.read_text("utf-8").replace(f"{WORD} for now", "[REDACTED:mine] (changed)"), "utf-8")
    machine.build("--reset", "s1")
    assert machine.texts("s1") == ["hello", "The door code is [REDACTED:mine] for now"]


@pytest.mark.slow
def test_redacting_twice_changes_nothing_more():
    settings = RedactSettings(
        literals=["word", "RED", "secret", "two w"], patterns={"caps": "[A-Z]{3,}", "edge": r"\bxx|\]\w"}
    )
    redact, rng = Redactor(settings), random.Random(3)
    for _ in range(3000):
        once = redact(
            "".join(rng.choice([hostile.text(rng), TOKEN, "xx", "[REDACTED:a]", "[REDACTED:"]) for _ in range(4))
        )
        assert redact(once) == once and TOKEN not in once and "word" not in once


def test_a_mark_does_not_swallow_the_lines_added_after_it(machine):
    machine.settings(LITERAL, "site.local.toml")
    machine.write(".claude/CLAUDE.md", f"token: {WORD}\n")
    machine.build()
    machine.settings("", "site.local.toml")
    machine.write(".claude/CLAUDE.md", f"token: {WORD}\nUse tabs.\n")
    machine.build()
    (file,) = machine.out.glob("memories/**/*.md")
    assert "token: [REDACTED:secret]\nUse tabs.\n" in file.read_text("utf-8")


def test_a_project_whose_name_is_a_secret_keeps_its_memories_and_can_be_excluded(machine):
    machine.settings('[redact]\nliterals = ["AcmeCorp"]\n', "site.local.toml")
    machine.claude("s1", "hello", cwd="/home/dev/code/AcmeCorp")
    machine.codex(1, "hello", git={"repository_url": "git@github.com:AcmeCorp/x.git"})
    machine.write("code/AcmeCorp/CLAUDE.md", "The ibex rule.")
    machine.build(site=True)
    assert leaks(machine.out, "acmecorp") == [] and leaks(machine.out / "memories", "ibex")
    machine.settings('[redact]\nliterals = ["AcmeCorp"]\n[exclude]\nprojects = ["code/Acme*"]\n', "site.local.toml")
    machine.build()
    assert [item["source"] for item in machine.items()] == ["codex"]


@pytest.mark.parametrize("grown", [False, True])
def test_a_password_found_in_one_message_is_hidden_in_the_others(machine, grown):
    password = "Xk4" + "vq9Lm2Tz8w"
    machine.claude("s1", f"try {password} on postgres")
    if grown:
        machine.build(site=True)
    machine.claude("s1", f"DB_PASSWORD={password}\nPGPASSWORD=postgres", start=1)
    machine.build(site=True)
    assert leaks(machine.out, password) == []
    first, _ = machine.texts("s1")
    assert first.startswith("try [REDACTED:") and first.endswith("] on postgres")


def test_a_new_rule_hides_the_bare_repeats_of_what_it_finds_when_only_markdown_is_left(machine, tmp_path):
    code = "Xk4" + "vq9Lm2Tz8w"
    machine.claude("s1", f"try {code}", f"door code {code}")
    machine.build(site=True)
    machine.session_file("s1").unlink()
    shutil.rmtree(machine.out / "raw")
    machine.settings("[redact.patterns]\ndoor = 'door code (?P<secret>\\w+)'\n")
    machine.run("publish", "--to", tmp_path / "public", "s1")
    assert leaks(tmp_path / "public", code) == [] and leaks(machine.out, code)
    machine.build()
    assert leaks(machine.out, code) == []
    assert machine.texts("s1") == ["try [REDACTED:door]", "door code [REDACTED:door]"]


@pytest.mark.parametrize(
    "command",
    ["mysql -u root -p{} shop", "sshpass -p {} ssh host", "redis-cli -h db -a {}", "docker login -u me -p {}"],
)
def test_a_password_is_hidden_in_a_command_that_is_a_list_of_words(command):
    redact = Redactor(RedactSettings())
    hidden = rewrite_value(command.format("Xk4" + "vq9Lm2").split(), redact)
    assert hidden == command.format("[REDACTED:password]").split() == rewrite_value(hidden, redact)
    for harmless in ("mkdir -p Xk4vq9Lm2", "docker run -p 8080:80 mysql", "mysql -p shop"):
        assert rewrite_value(harmless.split(), redact) == harmless.split()
