import os
import shutil
import time

import pytest

from exporter.build import Options
from exporter.commands import watch as watching
from exporter.commands.sync import Synced
from tests.homes import git, start
from tests.support import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="ends the command with a POSIX signal")]


def until(holds):
    for _ in range(1200):
        if holds():
            return
        time.sleep(0.05)
    raise AssertionError("it never came true")


def eventually(machine, text):
    until(lambda: any(text in file.read_text("utf-8") for file in machine.out.glob("[cm][oe]*/**/*.md")))


def test_watch_follows_sources_that_grow_or_appear_and_rests_in_between(machine):
    with start("watch", "--home", machine.home, "--out", machine.out, "--no-site") as watch:
        try:
            assert "Watching" in watch.stdout.readline()
            (machine.home / "code/shop").mkdir(parents=True)
            machine.claude("s1", "first words")
            eventually(machine, "first words")
            machine.claude("s1", "later words", start=1)
            eventually(machine, "later words")
            machine.codex(1, "another agent")
            eventually(machine, "another agent")
            machine.write("code/shop/CLAUDE.md", "a project's rules")
            eventually(machine, "a project's rules")

            def builds():
                return (machine.out / ".cache").stat().st_mtime_ns  # each build makes a folder there

            for _ in range(6):
                before = builds()
                time.sleep(5)
                if builds() == before:
                    break
            assert builds() == before
        finally:
            watch.terminate()
        assert "Traceback" not in watch.stderr.read()
    assert watch.returncode == 0


def test_a_change_soon_after_a_sync_is_pushed_with_no_further_change(machine, tmp_path, monkeypatch):
    git(tmp_path, "init", "--bare", "remote.git")
    git(tmp_path, "clone", "remote.git", machine.out)
    machine.claude("s1", "first words")
    monkeypatch.setattr(watching, "SYNC_SECONDS", 8)
    events = watching.watch(machine.out, Options(homes=[machine.home], site=False), print, print)
    syncs = (event for event in events if isinstance(event, Synced))
    assert next(syncs).pushed
    machine.claude("s1", "later words", start=1)
    assert next(syncs).pushed
    events.close()
    assert "later words" in git(tmp_path / "remote.git", "log", "-p", "--all")


def test_the_job_takes_up_an_upgrade_and_outlives_its_cache(machine, tmp_path):
    installed = tmp_path / "installed"
    for name in ("exporter", "convexport"):
        shutil.copytree(ROOT / name, installed / name)
    machine.claude("s1", "first words")
    machine.build()
    arguments = ("watch", "--background", "--home", machine.home, "--out", machine.out, "--no-site")
    log, pid = machine.out / ".cache/job.log", machine.out / ".cache/job.pid"
    with start(*arguments, env={"PYTHONPATH": str(installed)}, cwd=installed) as job:
        try:
            until(lambda: log.exists() and "Watching" in log.read_text("utf-8"))
            with (installed / "exporter/__init__.py").open("a") as file:
                file.write(f"open({str(tmp_path / 'new code ran')!r}, 'w').close()\n")
            until(lambda: log.read_text("utf-8").count("Watching") == 2)
            assert (tmp_path / "new code ran").exists()
            (machine.out / ".cache").rename(tmp_path / "cleaned")
            machine.claude("s1", "later words", start=1)
            eventually(machine, "later words")
            until(lambda: pid.exists() and pid.read_text() == str(job.pid))
        finally:
            job.terminate()
