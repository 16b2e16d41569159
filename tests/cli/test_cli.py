import os
import re
import shlex
import tomllib

import msgspec
import pytest

import convexport
from exporter.settings import Settings
from tests.homes import Machine, git
from tests.support import FIXTURES, ROOT, run, tree


@pytest.fixture
def built(machine):
    machine.claude("s1", "first question", "an answer")
    machine.codex(1, "second question")
    machine.build()
    return machine


def test_version():
    assert run("--version").out == f"convexport {convexport.__version__}\n"


def test_with_no_flags_the_build_reads_the_home_and_names_the_page(machine, monkeypatch):
    machine.claude("s1", "hello")
    machine.claude("empty").write_text('{"type": "last-prompt"}\n')
    monkeypatch.setenv("HOME", str(machine.home))
    monkeypatch.setenv("USERPROFILE", str(machine.home))
    monkeypatch.chdir(machine.home)
    out = run("build").out
    assert re.search(r"claude-code +2 +1 +0 +0 +1 ", out)
    assert "claude-code skipped: no messages (1)" in out
    page = machine.home / "convexport-archive/site/index.html"
    assert page.is_file() and out.endswith(f"Open {page.as_uri()}\n")


def test_variables_count_for_the_real_home_only(machine, tmp_path, monkeypatch):
    other = Machine(tmp_path / "other")
    other.claude("by-variable", "hello")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(other.home / ".claude"))
    machine.build()
    assert machine.items() == []
    machine.run("build", "--no-site")
    assert [item["native_id"] for item in machine.items()] == ["by-variable"]
    machine.run("restore", "--to", tmp_path / "back")
    assert all(path.startswith("elsewhere/") for path in tree(tmp_path / "back"))


def test_folders_in_the_settings_are_read_too(machine):
    machine.claude("s1", "hello")
    (machine.home / ".claude").rename(machine.home / "backup")
    machine.settings('[folders]\nclaude-code = ["~/backup"]\n')
    assert machine.counts() == (1, 0, 0)


def test_with_no_history_it_says_where_it_looked_and_how_to_build_the_example(machine, tmp_path, monkeypatch):
    out = machine.build(site=True).out
    assert str(machine.home / ".claude") in out
    assert machine.items() == []
    monkeypatch.chdir(tmp_path)
    run(*[word.strip('"') for word in shlex.split(out.splitlines()[-1], posix=os.name != "nt")[1:]], "--strict")
    assert {item["source"] for item in run("list", "--json", "--out", "example-archive").json["items"]} == {
        "claude-code",
        "codex",
    }


def test_the_archive_is_named_by_flag_then_variable_then_folder(built, tmp_path, monkeypatch):
    monkeypatch.chdir(built.out / "conversations")
    assert len(run("list", "--json").json["items"]) == 2
    monkeypatch.setenv("CONVEXPORT_OUT", str(tmp_path / "none"))
    assert "none is not an archive" in run("list", status=1).err
    assert len(run("--out", built.out, "list", "--json").json["items"]) == 2


def test_list_is_newest_first_and_has_the_contracts_fields(built):
    items = built.items()
    assert [item["title"] for item in items] == ["second question", "first question"]
    assert built.items("--limit", 1) == built.items("--source", "codex") == items[:1]
    assert (
        items[1].items()
        >= {
            "source": "claude-code",
            "native_id": "s1",
            "project": "code/shop",
            "cwd": "/home/dev/code/shop",
            "started": "2026-03-01T10:00:00Z",
            "updated": "2026-03-01T10:00:01Z",
            "message_count": 2,
            "parent": None,
            "id": "7ee59a5d2c5dea23",
            "path": "conversations/code-shop/claude-code/2026-03-01-first-question-7ee59a5d.md",
            "page": "site/conversations/7ee59a5d2c5dea23.html",
        }.items()
    )


def test_an_id_may_be_shortened_while_it_is_unique(machine):
    for number in range(17):
        machine.claude(f"s{number}", "hello")
    machine.build()
    ids = [item["id"] for item in machine.items()]
    assert machine.show(ids[0][:6])["id"] == ids[0]
    shared = next(a[0] for a in ids for b in ids if a != b and a[0] == b[0])
    assert "Give more of it" in machine.run("show", shared, status=1).err
    wrong = ids[0][:-1] + "z"
    assert f"unknown id {wrong!r}; the nearest is {ids[0]!r}" in machine.run("show", wrong, status=1).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["build", "--source", "codx"], 2, "unknown source 'codx'; the nearest is 'codex'"),
        (["list", "--source", "claude-cod"], 2, "unknown source 'claude-cod'; the nearest is 'claude-code'"),
        (["list", "--project", "code/shp"], 1, "unknown project 'code/shp'; the nearest is 'code/shop'"),
        (["biuld"], 2, "unknown command 'biuld'; the nearest is 'build'"),
        (["list", "--limit", "-1"], 2, "--limit"),
        (["build", "--home", "no-such-folder"], 1, "there is no home at"),
    ],
)
def test_a_wrong_call_is_named(built, arguments, status, message):
    ran = built.run(*arguments, status=status)
    assert message in ran.err and not ran.out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[site]\ntitel = "x"', "unknown setting 'site.titel'; the nearest is 'site.title'"),
        ('title = "x"', "unknown setting 'title'; the nearest is 'site.title'"),
        ("[site]\npage_size = 'x'", "for the setting site.page_size"),
        ("\n[site", "site.toml: Expected ']'"),
        ("[folders]\ncodx = []", "unknown source 'codx'; the nearest is 'codex'"),
    ],
)
def test_a_wrong_setting_is_named(built, text, message):
    built.settings(text)
    assert message in built.build(status=1).err


def test_the_shipped_settings_are_the_defaults_and_name_every_one():
    shipped, defaults = tomllib.loads((ROOT / "site.toml").read_text("utf-8")), msgspec.to_builtins(Settings())
    del defaults["machine"]
    assert shipped == defaults


@pytest.mark.parametrize("command", [["build", "--home", FIXTURES / "codex"], ["list"], ["search", "x"]])
def test_an_archive_of_a_newer_format_is_refused_untouched(built, command):
    (built.out / ".convexport").write_text("format = 99\n")
    before = tree(built.out, times=True)
    assert "format 99, which is newer" in built.run(*command, status=1).err
    assert tree(built.out, times=True) == before


def test_a_folder_with_someone_elses_site_is_not_adopted(machine):
    (machine.out / "site").mkdir(parents=True)
    assert "already holds site/" in machine.build(status=1).err
    assert tree(machine.out) == {}


def test_conversation_text_cannot_steer_the_terminal(machine):
    machine.claude("s1", "\x1b]0;title\x07\x1b[2Jhello \x9b1m\u202e", cwd="/x/\x1b[1m")
    machine.build()
    for arguments in (["list"], ["show", "s1"], ["show", "s1", "--json"], ["search", "2Jhello"]):
        out = machine.run(*arguments).out
        assert "hello" in out and not re.search("[\x1b\x07\x9b\u202e]", out)


def test_sources_tells_what_was_found_where_and_writes_nothing(machine):
    machine.claude("s1", "hello")
    (machine.home / ".codex/sessions").mkdir(parents=True)
    found = {item["source"]: item for item in machine.run("sources", "--home", machine.home, "--json").json["items"]}
    assert (found["claude-code"]["status"], found["claude-code"]["conversations"]) == ("ok", 1)
    assert found["codex"]["status"] == "no history"
    text = machine.run("sources", "--home", machine.home).out
    assert f"found   {machine.home / '.claude'}" in text and "30 days" in text
    assert "Not installed: aider, antigravity" in text and ".grok" not in text
    assert f"absent  {machine.home / '.grok'}" in machine.run("sources", "--home", machine.home, "--all").out
    assert not machine.out.exists()


@pytest.mark.slow
def test_a_clone_with_no_agents_raw_or_cache_builds_the_same_site(tmp_path):
    first, second = Machine(tmp_path / "a"), Machine(tmp_path / "b", "desktop")
    first.build("--home", FIXTURES / "claude-code", "--home", FIXTURES / "codex", site=True)
    git(first.out, "init")
    git(first.out, "add", "-A")
    git(first.out, "commit", "-m", "archive")
    git(tmp_path, "-c", "core.autocrlf=true", "clone", first.out, second.out)
    assert not {"raw", "site", ".cache", "site.local.toml"} & {path.name for path in second.out.iterdir()}
    second.build("--strict", site=True)
    assert tree(second.out / "site") == tree(first.out / "site")
    assert git(second.out, "status", "--porcelain") == ""
