import os
import time

import pytest

from tests.homes import start

pytestmark = pytest.mark.skipif(os.name == "nt", reason="ends the command with a POSIX signal")


def eventually(machine, text):
    for _ in range(1200):
        if any(text in file.read_text("utf-8") for file in machine.out.glob("[cm][oe]*/**/*.md")):
            return
        time.sleep(0.05)
    raise AssertionError(f"{text!r} was never archived")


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
