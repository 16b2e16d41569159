import os

import pytest

from tests.support import FIXTURES, run
from tests.targets import proof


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
