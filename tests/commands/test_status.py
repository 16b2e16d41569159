import json
import os
import shutil
import time
from datetime import datetime

import pytest

from tests.homes import git
from tests.support import tree

DAY = 86400


def status(machine, code):
    machine.run("status", status=code)
    return machine.run("status", "--json", status=code).json


def test_history_that_is_not_archived_needs_the_user_and_status_does_not_archive_it(machine):
    assert "not an archive" in machine.run("status", status=1).err
    machine.claude("s1", "words")
    machine.build()
    found = status(machine, 0)
    assert found["unarchived"] == {} and found["raw"] == str(machine.out / "raw") and not found["job"]["installed"]
    assert abs(datetime.fromisoformat(found["last_build"]).timestamp() - time.time()) < 3600

    machine.claude("s1", "more", start=1)
    machine.codex(1, "new")
    before = tree(machine.out, times=True)
    assert status(machine, 1)["unarchived"] == {"claude-code": 1, "codex": 1}
    assert tree(machine.out, times=True) == before


def test_what_is_forgotten_or_excluded_does_not_count_as_waiting(machine):
    machine.claude("s1", "words")
    machine.claude("s2", "private", cwd="/home/dev/private")
    machine.settings('[exclude]\nprojects = ["private"]')
    machine.build()
    machine.run("forget", "s1", "--yes")
    machine.build()
    assert status(machine, 0)["unarchived"] == {}


def test_a_failed_build_stands_until_one_works(machine):
    machine.claude("s1", "words")
    machine.build()
    machine.settings('[folders]\nnobody = ["~"]', "site.local.toml")
    machine.build(status=1)
    machine.settings('machine = "laptop"', "site.local.toml")
    assert "nobody" in status(machine, 1)["last_failure"]["message"]
    machine.build()
    assert status(machine, 0)["last_failure"]["resolved"]


@pytest.mark.slow
def test_it_follows_commits_pushes_and_a_remote_that_is_away(machine, tmp_path):
    remote = tmp_path / "remote.git"
    git(tmp_path, "init", "--bare", remote)
    machine.claude("s1", "words")
    machine.build()
    git(machine.out, "init")
    git(machine.out, "remote", "add", "origin", remote)
    found = status(machine, 1)
    assert found["uncommitted_files"] and found["last_push"] is None

    remote.rename(tmp_path / "away")
    machine.run("sync", "--home", machine.home, "--no-site", status=1)
    found = status(machine, 1)
    assert (found["uncommitted_files"], found["unpushed_commits"], found["last_failure"]["command"]) == (0, 1, "sync")

    (tmp_path / "away").rename(remote)
    machine.run("sync", "--home", machine.home, "--no-site")
    assert status(machine, 0)["last_push"]


def test_a_job_or_raw_copies_that_have_gone_need_the_user(machine, monkeypatch):
    monkeypatch.setenv("KF_RULE_CACHE_DIR", os.environ.get("KF_RULE_CACHE_DIR", os.path.expanduser("~/rules")))
    machine.claude("s1", "words")
    machine.run("setup", "--home", machine.home, "--yes")
    assert status(machine, 0)["job"]["installed"]
    os.remove(json.loads((machine.home / ".local/state/convexport/setup.json").read_text())["job"]["file"])
    shutil.rmtree(machine.out / "raw")
    assert len(status(machine, 1)["needs_you"]) == 2


@pytest.mark.parametrize(("settings", "days"), [("{}", 30), ("{broken", 30), ('{"cleanupPeriodDays": 90}', 90)])
def test_it_says_when_an_agent_will_delete_and_whether_that_is_archived(machine, settings, days):
    machine.write(".claude/settings.json", settings)
    machine.codex(1, "never deleted")
    old = int(time.time()) - 20 * DAY
    os.utime(machine.claude("s1", "old"), (old, old))
    machine.build()
    os.utime(machine.claude("s2", "newer"), (old + DAY, old + DAY))
    (deletion,) = status(machine, 1)["deletions"]
    due = [datetime.fromisoformat(deletion[name]).timestamp() for name in ("next", "next_unarchived")]
    assert due == [old + days * DAY, old + (days + 1) * DAY]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("retention", "due"),
    [
        ('"maxAge": "1w" /* short */', 7),
        ('"maxCount": 3', 30),
        ('"maxCount": 2', 0),
        ('"enabled": false', None),
        ('"maxAge": "soon"', None),
        ('"maxAge": "2h"', None),
    ],
)
def test_geminis_settings_are_read_as_gemini_reads_them(machine, retention, due):
    machine.write(".gemini/settings.json", '{ // mine\n"general": {"sessionRetention": {' + retention + "}}}")
    old = int(time.time()) - 5 * DAY
    for number, project in enumerate("aaab"):
        path = f".gemini/tmp/{project}/chats/session-2026-03-01T10-00-0000000{number}.json"
        messages = [{"id": "m", "type": "user", "content": "hello", "timestamp": "2026-03-01T10:00:00Z"}]
        machine.write(path, json.dumps({"sessionId": f"0000000{number}", "projectHash": project, "messages": messages}))
        os.utime(machine.home / path, (old + number, old + number))
    machine.build()
    found = [datetime.fromisoformat(each["next"]).timestamp() for each in status(machine, 0)["deletions"]]
    assert found == ([] if due is None else [old + due * DAY])
