import io
import json
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import frontmatter
import pytest
import yaml

from exporter.commands.setup import jobs
from exporter.sources.common.home import Home
from tests.commands.test_watch import eventually, until
from tests.homes import Machine, git, start
from tests.support import ROOT, tree

pytestmark = pytest.mark.skipif(os.name == "nt", reason="its stand-ins are shell scripts")

AWKWARD = ["/opt/my tools/convexport", "watch", "--out", '/data/100% "Jo\'s" $HOME & <é>\\x']
HOME = Home(Path("/home/dev"))
THEIRS = {
    ".claude.json": '{"projects": {"a": [1,2]}, "mcpServers": {"other": {"command": "x"}}}',
    ".codex/config.toml": '# mine\nmodel = "m"\n\n[mcp_servers.other]\ncommand = "x" # kept\n',
    ".cursor/mcp.json": '\ufeff{\r\n\t"mcpServers": {}\r\n}\r\n',
    ".gemini/settings.json": "",
    ".config/opencode/opencode.json": '{"theme": "é"}',
    ".dsh/cordis.patch.yml": "- id: session-persistence-jsonl\n  config:\n    root: !!js dshHomePath('mine')",
}


def setup(machine, *more, status=0):
    return machine.run("setup", "--home", machine.home, *more, status=status)


def everything(home):
    return {p: (p.read_bytes(), p.stat().st_mode) if p.is_file() else None for p in home.rglob("*")}


def servers(machine, name):
    return json.loads((machine.home / name).read_text("utf-8"))["mcpServers"]


@pytest.fixture
def used(machine, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("KF_RULE_CACHE_DIR", os.environ.get("KF_RULE_CACHE_DIR", str(Path.home() / "rules")))
    machine.claude("s1", "first words", "a reply")
    for name, text in THEIRS.items():
        machine.write(name, text)
    (machine.home / ".claude.json").chmod(0o600)
    return machine


@pytest.fixture
def stand_in(used, tmp_path, monkeypatch):
    """Makes the scratch home the real one. The PATH holds only the stand-ins, so nothing reaches a real service."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "cat").symlink_to(shutil.which("cat"))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("HOME", str(used.home))
    monkeypatch.setattr(sys, "platform", "linux")

    def write(name, script):
        (folder / name).write_text(f"#!/bin/sh\ncd {shlex.quote(str(tmp_path))}\n{script}\n")
        (folder / name).chmod(0o755)

    return write


def test_it_asks_first_and_a_dry_run_or_a_no_writes_nothing(used, monkeypatch):
    before = everything(used.home)
    assert "the MCP server for Codex" in setup(used, "--dry-run").out
    for answer, status in (("n\n", 0), ("", 1)):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        setup(used, status=status)
    assert everything(used.home) == before and not used.out.exists()
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    setup(used)
    assert used.texts("s1") == ["first words", "a reply"]


def test_each_agent_gets_entries_that_work_from_anywhere_and_keeps_its_own(used, tmp_path):
    setup(used, "--yes")
    claude = servers(used, ".claude.json")
    assert claude["other"] == {"command": "x"} and (used.home / ".claude.json").stat().st_mode & 0o777 == 0o600
    command = [claude["convexport"]["command"], *claude["convexport"]["args"]]
    assert os.path.isabs(command[0]) and command[-3:] == ["mcp", "--out", str(used.out)]

    toml = (used.home / ".codex/config.toml").read_text()
    assert toml.startswith(THEIRS[".codex/config.toml"])
    entries = [
        tomllib.loads(toml)["mcp_servers"],
        servers(used, ".cursor/mcp.json"),
        servers(used, ".gemini/settings.json"),
    ]
    assert [each["convexport"] for each in entries] == [{"command": command[0], "args": command[1:]}] * 3
    opencode = json.loads((used.home / ".config/opencode/opencode.json").read_text("utf-8"))
    assert opencode == {"theme": "é", "mcp": {"convexport": {"type": "local", "command": command}}}
    assert len(yaml.load((used.home / ".dsh/cordis.patch.yml").read_text(), yaml.BaseLoader)) == 2
    assert not (used.home / ".qwen").exists()

    skill = frontmatter.load(used.home / ".claude/skills/convexport/SKILL.md")
    assert skill["name"] == "convexport" and skill["description"]
    search = next(line for line in skill.content.splitlines() if " search " in line)
    search = search.replace("a question, or a pasted error", "first words")
    assert "first words" in subprocess.check_output(search, shell=True, cwd=tmp_path, text=True)


def test_the_second_time_does_nothing_and_undo_restores_every_byte(used):
    before = everything(used.home)
    setup(used, "--yes")
    after = tree(used.home, times=True), tree(used.out, times=True)
    assert "nothing to do" in setup(used, "--yes").out
    assert (tree(used.home, times=True), tree(used.out, times=True)) == after

    used.out = used.out.with_name("other")
    setup(used, "--yes")
    assert servers(used, ".claude.json")["convexport"]["args"][-1] == str(used.out)
    setup(used, "--undo", "--yes")
    assert everything(used.home) == before and used.items()


def test_undo_keeps_what_was_written_since(used):
    setup(used, "--yes")
    used.write(".claude.json", json.dumps({"mcpServers": servers(used, ".claude.json"), "later": 1}))
    for name, more in ((".codex/config.toml", "\n[later]\nx = 1\n"), (".claude/skills/convexport/SKILL.md", "mine")):
        used.write(name, (used.home / name).read_text() + more)
    assert "you have changed it" in setup(used, "--undo", "--yes", status=1).err
    assert json.loads((used.home / ".claude.json").read_text()) == {
        "mcpServers": {"other": {"command": "x"}},
        "later": 1,
    }
    expected = tomllib.loads(THEIRS[".codex/config.toml"]) | {"later": {"x": 1}}
    assert tomllib.loads((used.home / ".codex/config.toml").read_text()) == expected
    assert (used.home / ".claude/skills/convexport/SKILL.md").read_text().endswith("mine")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".gemini/settings.json", '{\n  // mine\n  "a": 1\n}'),
        (".claude.json", '{"mcpServers": []}'),
        (".claude.json", "[]"),
        (".claude.json", '{"mcpServers": {"convexport": {"command": "by hand"}}}'),
        (".codex/config.toml", "model = "),
        (".dsh/cordis.patch.yml", "- a: [b"),
        (".dsh/cordis.patch.yml", "[{id: flow}]"),
    ],
)
def test_a_file_that_it_cannot_extend_is_left_alone_and_the_rest_is_done(used, name, text):
    used.write(name, text)
    assert f"Left alone: {used.home / name}" in setup(used, "--yes").out
    assert (used.home / name).read_text() == text
    assert "convexport" in servers(used, ".cursor/mcp.json")


@pytest.mark.slow
def test_links_stay_links_and_with_home_nothing_outside_it_is_written(used, tmp_path):
    for name, target in ((".cursor/mcp.json", used.home / "dotfiles.json"), (".claude.json", tmp_path / "outside")):
        target.write_text("{}")
        (used.home / name).unlink()
        (used.home / name).symlink_to(target)
    real_home = tmp_path / "real"
    real_home.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("KF_RULE_CACHE_DIR")
        with start("setup", "--home", used.home, "--yes", env={"HOME": str(real_home)}, cwd=tmp_path) as process:
            process.communicate()
    assert process.returncode == 0 and (used.home / "convexport-archive/site/index.html").exists()
    assert (used.home / ".cursor/mcp.json").is_symlink() and "convexport" in servers(used, "dotfiles.json")
    assert (tmp_path / "outside").read_text() == "{}" and not list(real_home.iterdir())


@pytest.mark.slow
def test_two_machines_share_a_remote_and_the_job_pushes_what_comes(used, tmp_path):
    remote, other = tmp_path / "remote.git", Machine(tmp_path / "other")
    git(tmp_path, "init", "--bare", remote)
    setup(used, "--yes", "--remote", remote)
    other.claude("s2", "from the other machine")
    setup(other, "--yes", "--remote", remote)
    assert len(other.items()) == 2
    assert "nothing to do" in setup(other, "--yes").out
    assert "already pushes" in setup(other, "--yes", "--remote", "elsewhere", status=1).err

    used.claude("s3", "written before the job")
    command = json.loads((used.home / ".local/state/convexport/setup.json").read_text())["job"]["command"]
    log = used.out / ".cache/job.log"
    with subprocess.Popen(command, cwd="/") as job:
        try:
            eventually(used, "from the other machine")
            until(lambda: "Pushed to origin" in log.read_text("utf-8"))
            assert subprocess.run(command, timeout=60).returncode == 0  # a second one leaves the work to the first
            assert used.run("status", "--json").json["job"]["running"]
        finally:
            job.terminate()
    assert "written before the job" in git(remote, "log", "-p", "--all")


def test_systemd_gets_the_unit_with_the_agents_variables_and_is_told_to_stop_it(used, stand_in, tmp_path, monkeypatch):
    stand_in("systemctl", 'echo "$*" >>calls; echo A=b')
    monkeypatch.setenv("CODEX_HOME", str(used.home / "my codex"))
    monkeypatch.setenv("UNRELATED", "/private")
    used.run("setup", "--yes")
    unit = (used.home / ".config/systemd/user/convexport.service").read_text()
    assert f'Environment="CODEX_HOME={used.home}/my codex"' in unit and "UNRELATED" not in unit
    used.run("setup", "--yes")
    used.run("setup", "--undo", "--yes")
    calls = [line.split()[1] for line in (tmp_path / "calls").read_text().splitlines()]
    assert [call for call in calls if call != "show-environment"] == ["daemon-reload", "enable", "restart", "disable"]


def test_with_home_no_service_is_asked(used, stand_in, tmp_path):
    for name in ("systemctl", "crontab"):
        stand_in(name, "echo >>calls")
    setup(used, "--yes")
    setup(used, "--undo", "--yes")
    assert not (tmp_path / "calls").exists()


@pytest.mark.slow
def test_cron_keeps_its_other_lines_and_a_failed_start_is_tried_again(used, stand_in, tmp_path):
    table = tmp_path / "table"
    table.write_text("1 2 * * * backup\n")
    stand_in("crontab", "echo not allowed >&2; exit 1")
    assert "not allowed" in used.run("setup", "--yes", status=1).err
    stand_in("crontab", 'if [ "$1" = -l ]; then cat table; else cat >table; fi')
    used.run("setup", "--yes")
    theirs, ours = table.read_text().splitlines()
    assert theirs == "1 2 * * * backup"
    with subprocess.Popen(shlex.split(ours, comments=True)[6:]) as job:
        try:
            until(
                lambda: (
                    used.run("status", "--json", status=None).json["job"]["running"]
                    and (used.out / ".cache/job.log").exists()
                )
            )
            used.run("setup", "--undo", "--yes")
            job.wait(60)
        finally:
            job.kill()
    assert table.read_text() == "1 2 * * * backup\n"


def test_the_unit_passes_systemds_own_check(tmp_path):
    if not shutil.which("systemd-analyze"):
        (pytest.fail if os.environ.get("PYTEST_NO_SKIPS") else pytest.skip)("needs systemd-analyze")
    program = tmp_path / "my 100% tools/convexport"
    program.parent.mkdir()
    program.symlink_to(sys.executable)
    unit = tmp_path / "convexport.service"
    unit.write_text(jobs.Systemd().text([str(program), *AWKWARD[1:]], {"CODEX_HOME": AWKWARD[3]}, HOME), "utf-8")
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and "convexport" not in done.stderr, done.stderr


def test_awkward_paths_read_back_from_the_other_systems_files():
    assert plistlib.loads(jobs.Launchd().text(AWKWARD, {}, HOME).encode())["ProgramArguments"] == AWKWARD

    task = ElementTree.fromstring(jobs.TaskScheduler().text(AWKWARD, {}, HOME).encode("ascii"))
    assert task.findtext(".//{*}Command") == AWKWARD[0]
    assert task.findtext(".//{*}Arguments") == subprocess.list2cmdline(AWKWARD[1:])
    assert task.findtext(".//{*}TimeTrigger/{*}Repetition/{*}Interval") == "PT5M"  # which starts it after a crash

    line = jobs.Cron().text(["printf", "%s", AWKWARD[3]], {}, HOME).removeprefix("*/5 * * * * ")
    assert line.count("%") == line.count("\\%")
    assert subprocess.check_output(line.replace("\\%", "%"), shell=True, encoding="utf-8") == AWKWARD[3]


@pytest.mark.slow
@pytest.mark.parametrize("later", ["", "[later]\nx = 1 # too\n"])
@pytest.mark.parametrize("moved", [False, True])
def test_comments_after_the_entry_in_a_toml_file_stay(used, later, moved):
    setup(used, "--yes")
    file, mine = used.home / ".codex/config.toml", '# [profiles.old]\n\n# model = "o3"\n' + later
    file.write_text(file.read_text() + mine)
    if moved:
        used.out = used.out.with_name("other")
        setup(used, "--yes")
        assert tomllib.loads(file.read_text())["mcp_servers"]["convexport"]["args"][-1] == str(used.out)
    setup(used, "--undo", "--yes")
    assert file.read_text().split() == (THEIRS[".codex/config.toml"] + mine).split()


def test_undo_leaves_an_entry_that_the_user_wrote_and_takes_one_that_the_agent_only_saved(used):
    setup(used, "--yes")
    mine = '[mcp_servers.convexport]\ncommand = "by hand"\n'
    used.write(".codex/config.toml", mine)
    saved = servers(used, ".claude.json")["convexport"] | {"env": {}}
    used.write(".claude.json", json.dumps({"mcpServers": {"convexport": saved}}))
    assert f"Left alone: {used.home / '.codex/config.toml'}" in setup(used, "--undo", "--yes").out
    assert (used.home / ".codex/config.toml").read_text() == mine and servers(used, ".claude.json") == {}


def test_the_skill_goes_where_gemini_looks_for_it(used, stand_in, monkeypatch):
    stand_in("systemctl", "echo A=b")
    used.write("gem/.gemini/settings.json", "{}")
    monkeypatch.setenv("GEMINI_CLI_HOME", str(used.home / "gem"))
    used.run("setup", "--yes")
    assert all((used.home / top / ".agents/skills/convexport/SKILL.md").exists() for top in ("gem", "."))


def test_a_job_that_an_earlier_release_started_is_started_anew(used, stand_in, tmp_path):
    stand_in("systemctl", 'echo "$*" >>calls; echo A=b')
    used.run("setup", "--yes")
    record = used.home / ".local/state/convexport/setup.json"
    record.write_text(record.read_text().replace(',"follows_upgrades":true', ""))
    assert "earlier release" in used.run("status", status=1).out
    used.run("setup", "--yes")
    used.run("status")
    assert (tmp_path / "calls").read_text().count("restart") == 2


def test_on_macos_a_guarded_folder_is_named_first_and_a_busy_launchd_is_asked_again(used, stand_in, monkeypatch):
    monkeypatch.setattr(jobs, "system_here", lambda home: "launchd")
    stand_in("launchctl", 'if [ "$1" = bootstrap ] && [ ! -e asked ]; then : >asked; exit 5; fi')
    assert "keeps background jobs out" not in used.run("setup", "--dry-run").out
    used.out = used.home / "Documents/history"
    assert f"keeps background jobs out of {used.home / 'Documents'}" in used.run("setup", "--dry-run").out
    assert "Set up." not in used.run("setup", "--yes").out
    job = plistlib.loads((used.home / "Library/LaunchAgents/local.convexport.plist").read_bytes())
    assert job["StandardErrorPath"] == str(used.home / "Library/Logs/convexport.log")
