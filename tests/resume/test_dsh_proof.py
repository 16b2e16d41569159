import json
import os
import subprocess

import pytest

from tests.resume import proof
from tests.support import FIXTURES, ROOT, run


@pytest.fixture(autouse=True)
def _libraries(tmp_path, monkeypatch):
    if reason := proof.missing():
        (pytest.fail if os.environ.get("PYTEST_NO_SKIPS") else pytest.skip)(reason)
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "home/.dsh"))


def test_dsh_lists_checks_and_folds_every_fixture(tmp_path):
    assert proof.prove(proof.fixture_arguments(tmp_path / "homes"), tmp_path) > 30


def test_the_proof_refuses_a_key_that_dsh_does_not_know(tmp_path):
    run("build", "--home", FIXTURES / "kimi", "--no-site", "--out", tmp_path / "a")
    run("export", "dsh", "--to", tmp_path / "root", "--out", tmp_path / "a")
    for log in (tmp_path / "root").rglob("*.jsonl"):
        log.write_bytes(log.read_bytes().replace(b'{"kind":"user"}', b'{"kind":"user","via":"x"}'))
    with pytest.raises(AssertionError, match="via"):
        proof.load(tmp_path / "root", "none")


def test_a_turn_that_dshs_own_writer_adds_comes_back_alone(tmp_path):
    out = ("--out", tmp_path / "a")
    run("build", "--home", FIXTURES / "kimi", "--no-site", *out)
    summary = run("export", "dsh", "--install", "--json", *out).json
    first = summary["items"][0]
    proof.load(summary["root"], "zstd", first["session"], "And in winter?")
    run("build", "--home", tmp_path / "home", "--no-site", *out)
    (item,) = run("list", "--source", "dsh", "--json", *out).json["items"]
    (message,) = run("show", item["id"], "--json", *out).json["messages"]
    assert (message["blocks"][0]["text"], item["forked_from"]) == ("And in winter?", first["conversation"])


def test_migrate_works_inside_dsh_once_setup_has_installed_it(machine, monkeypatch):
    def typed(*lines):
        command = ["node", proof.PROJECT / "migrate.mjs", machine.home / ".dsh/cordis.patch.yml", *lines]
        done = subprocess.run(command, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout)

    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    machine.claude("s1", "older work", "done")
    machine.claude("s2", "newer work", "done", day="2026-03-05")
    machine.codex(1, "work elsewhere", "done")
    machine.write(".dsh/cordis.patch.yml", "# mine\n[]\n")
    machine.run("setup", "--home", machine.home, "--yes")
    root = machine.home / ".dsh/sessions"

    listed, *wrong = typed("/migrate list", "/migrate", "/migrate run --to /x", "/migrate run --source nobody")
    assert listed["kind"] == "success" and "Would write 3 sessions" in listed["text"] and "older work" in listed["text"]
    assert [result["kind"] for result in wrong] == ["error"] * 3 and "nobody" in wrong[2]["text"]
    assert not root.exists()

    (ran,) = typed("/migrate run --source claude-code --limit 1")
    assert ran["kind"] == "success"
    assert proof.load(root, "zstd").keys() == {f"convexport-{machine.show('s2')['id']}"}

    machine.run("setup", "--home", machine.home, "--undo", "--yes")
    assert typed("/migrate list") == [None]
