"""Kills, full disks and two builds at once, against the real command."""

import os
import random
import shutil
import subprocess
import sys
import time

import pytest

from exporter.archive.folder import ArchiveFolder
from tests.homes import Machine, start
from tests.ingest.test_leaving_out import with_picture
from tests.support import ROOT, tree

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and limits")]

# The real command, which dies without warning at its Nth change to the disk.
DYING = """
import os, signal, sys
from exporter.archive import layout
from exporter.cli import main
layout.PART_SIZE = 2000
left = int(sys.argv[1])
def hook(event, arguments):
    global left
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and "__pycache__" not in str(arguments[0])
    if writes or event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir"):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
status = main(sys.argv[2:])
print(int(sys.argv[1]) - left)
sys.exit(status)
"""


def arguments(machine, *more):
    return ["build", "--home", machine.home, "--out", machine.out, "--machine", machine.name, *more]


def build_dying_at(machine, step, *more):
    command = [sys.executable, "-c", DYING, str(step), *map(str, arguments(machine, "--jobs", 1, *more))]
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT)


def result(machine):
    """The search index may be cut into other segments, as long as it gives the same hits."""
    files = {path: data for path, data in tree(machine.out).items() if not path.startswith("site/search/")}
    return files | {word: machine.run("search", word, "--json").out for word in ("text", "one", "brief", "forgotten")}


def first_history(machine):
    with_picture(machine, "s1", "look at zebrafish")
    machine.claude("s2", *(f"text {number} " * 100 for number in range(3)))
    machine.claude("s3", "one", "two", "three")
    machine.claude("s4", "to be forgotten")
    machine.write(".claude/CLAUDE.md", "Be brief.")


def later_history(machine):
    """Growth into a new part, a rewritten file, a rename, a new redaction rule and a forgotten conversation."""
    (machine.out / "forgotten").mkdir()
    (machine.out / "forgotten" / machine.show("s4")["id"]).touch()
    machine.claude("s2", *(f"text {number} " * 100 for number in range(3, 6)), start=3)
    machine.claude("s3", "one", "changed")
    machine.settings('[projects]\nshop = "code/shop"\n[redact.patterns]\nfish = "zebrafish"\n')


@pytest.mark.parametrize("later", [False, True], ids=["first build", "later build"])
def test_after_kills_at_random_points_the_next_build_gives_the_unbroken_result(machine, tmp_path, later):
    rng, start_from = random.Random(os.environ.get("PYTEST_SEED", "1")), tmp_path / "start"
    first_history(machine)
    machine.out.mkdir()
    if later:
        assert build_dying_at(machine, 0).returncode == 0
        later_history(machine)
    shutil.copytree(machine.out, start_from)
    steps = int(build_dying_at(machine, 0).stdout.split()[-1])
    unbroken = result(machine)
    for step in rng.sample(range(1, steps), min(steps - 1, int(os.environ.get("PYTEST_KILLS", 6)))):
        shutil.rmtree(machine.out)
        shutil.copytree(start_from, machine.out)
        assert build_dying_at(machine, step).returncode == -9
        if (machine.out / ".convexport").exists():
            machine.run("verify")
        build_dying_at(machine, rng.randrange(1, steps))
        done = build_dying_at(machine, 0, "--strict")
        assert done.returncode == 0, (step, done.stderr)
        assert sorted({*dict(result(machine).items() ^ unbroken.items())}) == [], step


def test_a_build_killed_with_its_workers_running_leaves_no_lock_and_no_loss(machine, tmp_path):
    for number in range(150):
        machine.claude(f"s{number}", *(f"text {number} {n} " * 50 for n in range(10)))
    whole = Machine(tmp_path / "whole")
    whole.build("--home", machine.home)
    for count in (1, 60):
        with start(*arguments(machine, "--jobs", 2, "--no-site")) as build:
            while build.poll() is None and len(list(machine.out.glob("conversations/*/*/*.md"))) < count:
                time.sleep(0.005)
            build.kill()
        machine.run("verify")
    machine.build()
    assert tree(machine.out) == tree(whole.out)


@pytest.mark.parametrize("room", [200, 3000, 20_000])
def test_out_of_disk_is_told_and_the_next_build_finishes(machine, tmp_path, room):
    import resource

    first_history(machine)
    machine.claude("big", random.Random(1).randbytes(30_000).hex())
    whole = Machine(tmp_path / "whole")
    whole.build("--home", machine.home, site=True)
    limit = {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        "env": {"PYTHONDONTWRITEBYTECODE": "1"},
    }
    with start(*arguments(machine), **limit) as build:
        _, err = build.communicate()
    assert build.returncode == 1 and "File too large" in err and "Traceback" not in err
    machine.run("verify")
    machine.build(site=True)
    assert result(machine) == result(whole)


def test_a_second_build_says_that_it_waits_and_then_runs(machine):
    machine.build()
    machine.claude("s1", "hello")
    with ArchiveFolder(machine.out).locked():
        second = start(*arguments(machine, "--no-site"))
        assert "Waiting" in second.stderr.readline()
        assert not (machine.out / "conversations").exists()
    second.communicate()
    assert second.returncode == 0 and machine.texts("s1") == ["hello"]
