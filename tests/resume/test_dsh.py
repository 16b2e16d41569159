import json
import os
from pathlib import Path

import pytest
import zstandard

from exporter.model import Image, Message, Text, Thinking, ToolCall, ToolResult
from exporter.resume.dsh.check import InvalidLogError, check
from exporter.resume.dsh.format0 import rows
from exporter.resume.dsh.root import Root, project_key
from exporter.resume.session import Session
from exporter.resume.steps import INTERRUPTED, Losses, steps
from tests.sources.homes import fixture_home
from tests.support import FIXTURES, run, tree, write_lines


class Setup:
    def __init__(self, tmp_path):
        self.home, self.archive = fixture_home("copilot-cli", tmp_path), tmp_path / "archive"
        self.dsh = self.home / ".dsh"
        self.build()

    def build(self):
        run("build", "--home", self.home, "--no-site", "--jobs", "1", "--out", self.archive)

    def export(self, *arguments, status=0):
        return run("export", "dsh", *arguments, "--out", self.archive, status=status)

    def item(self, title, *arguments):
        return next(item for item in self.export("--json", *arguments).json["items"] if title in item["title"])


@pytest.fixture
def setup(tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "home/.dsh"))
    return Setup(tmp_path)


def lines(item):
    return [json.loads(line) for line in Path(item["path"]).read_bytes().splitlines()]


def log_of(*messages, losses=None):
    return rows(Session("s", "Title", os.getcwd(), "codex", 1000, steps(list(messages), losses or Losses())))


def test_by_default_it_writes_a_root_of_its_own_and_says_how_to_see_it(setup):
    told = setup.export().out
    assert f"Wrote 5 sessions to {setup.dsh / 'sessions-imported'}" in told
    assert "1 image" in told
    assert told.endswith("compression: none}\n")
    frost, child = setup.item("Frost"), setup.item("Find sensor")
    if os.name != "nt":  # where /home/ana is no folder, so that the session gets the home
        folder = setup.dsh / "sessions-imported/--home-ana-garden--"
        assert frost["path"] == str(folder / frost["session"] / "session.jsonl")
    reply = next(row["data"]["message"] for row in lines(frost) if row["type"] == "assistant/message")
    assert reply["source"] == {"kind": "model", "provider": "convexport:copilot-cli", "model": "gpt-5-mini"}
    assert lines(child)[0]["parentSession"] == frost["session"]
    assert lines(setup.item("mulch"))[0]["cwd"] == str(Path.home())
    assert "Name plants in Latin too." in json.dumps(lines(setup.item("Imported memory")))


def test_nothing_is_overwritten_and_growth_is_reported(setup):
    setup.export()
    before = tree(setup.dsh, times=True)
    assert setup.export("--json").json["counts"] == {"unchanged": 5}
    write_lines(
        setup.home / ".copilot/session-state/mulch.jsonl", [{"type": "user.message", "data": {"content": "More"}}], "a"
    )
    setup.build()
    assert setup.export("--json").json["counts"] == {"unchanged": 4, "grown": 1}
    assert "How deep should mulch be?" in setup.export().out
    assert tree(setup.dsh, times=True) == before


def test_exported_sessions_do_not_come_back_but_what_the_user_adds_does(setup):
    before = tree(setup.archive)
    item = setup.item("mulch")
    setup.export("--install")
    setup.build()
    assert tree(setup.archive) == before
    data = {"id": "own", "content": [{"type": "text", "text": "And straw?"}], "source": {"kind": "user"}}
    write_lines(Path(item["path"]), [{"type": "user/message", "time": 1791000000000, "data": data}], "a")
    setup.build()
    (added,) = run("list", "--source", "dsh", "--json", "--out", setup.archive).json["items"]
    assert (added["message_count"], added["forked_from"]) == (1, item["conversation"])
    assert setup.export("--json").json["counts"] == {"unchanged": 5, "native": 1}


def test_install_compresses_with_the_header_in_a_frame_of_its_own(setup):
    path = Path(setup.item("Frost", "--install")["path"])
    frame = zstandard.ZstdDecompressor().decompressobj()
    assert json.loads(frame.decompress(path.read_bytes()))["type"] == "session"
    assert frame.unused_data
    assert (path.name, path.parents[2], os.listdir(path.parent)) == (
        "session.jsonl.zstd",
        setup.dsh / "sessions",
        [path.name],
    )


def test_install_follows_a_plain_root_and_refuses_a_mixed_one(setup):
    own = write_lines(setup.dsh / "sessions/--x--/own/session.v3.jsonl", [])
    assert setup.item("Frost", "--install")["path"].endswith("session.jsonl")
    own.with_name("session.jsonl.zstd").touch()
    assert "both plain and compressed" in setup.export("--install", status=1).err


def test_install_follows_the_users_patch(setup):
    setup.dsh.mkdir()
    patch = "- id: session-persistence-jsonl\n  config:\n    root: !!js dshHomePath('logs')\n    compression: none\n"
    (setup.dsh / "cordis.patch.yml").write_text(patch)
    summary = setup.export("--install", "--json").json
    assert (summary["root"], summary["compression"]) == (str(setup.dsh / "logs"), "none")


def test_filters_choose_and_a_dry_run_writes_nothing(setup):
    run("build", "--home", FIXTURES / "dsh", "--no-site", "--out", setup.archive)

    def titles(*arguments):
        items = setup.export("--dry-run", "--json", *arguments).json["items"]
        return {item["title"] for item in items if item["conversation"]}

    assert titles("--source", "dsh") == {"[dsh] Dry bed", "[dsh] Pump"}
    of_copilot = titles("--project", "ana/garden", "--source", "copilot-cli")
    assert of_copilot == {"[copilot-cli] Frost: alerts", "[copilot-cli] Find sensor"}
    assert titles("--limit", "1") == titles("--source", "dsh") | of_copilot
    assert not setup.dsh.exists()


@pytest.mark.parametrize(
    ("cwd", "key"),
    [
        ("/a b/笔~", "--a~0020b-~7B14~007E--"),
        ("C:\\x", "--C-x--"),
        ("/", "--root--"),
        ("/😀", "--~D83D~DE00--"),
        ("/" + "a" * 300, f"--{'a' * 251}--"),
    ],
)
def test_a_project_key_is_dshs_own(cwd, key):
    assert project_key(cwd) == key


def test_every_call_gets_one_result_and_time_never_goes_back():
    losses = Losses()
    log = log_of(
        Message("tool", [ToolResult("lost", "stray")], "2026-01-01T10:00:09Z"),
        Message("user", [Text("dropped")], rewound=True),
        Message("assistant", [Thinking("hm")], "2026-01-01T10:00:01Z"),
        Message("assistant", [ToolCall("c", "a", {}), ToolCall("c", "b", {"x": None}), ToolCall("", "", {})]),
        Message("event", [Text("meanwhile")], kind="context"),
        Message("tool", [ToolResult("c", "first"), ToolResult("c", "second"), Image("assets/a.png")]),
        Message("user", [Text("never answered")]),
        losses=losses,
    )
    check(log)
    results = [row["data"]["message"]["content"][0] for row in log if row["type"] == "tool/result"]
    assert [(result["toolCallId"], result["content"][0]["text"], result["isError"]) for result in results] == [
        ("c", "first", False),
        ("c_2", "second\n[Image left out: assets/a.png in the archive]", False),
        ("call", INTERRUPTED, True),
    ]
    assert losses == Losses(rewound_messages=1, images=1, calls_without_result=1, results_without_call=1)
    assert sum(row["type"] == "assistant/message" for row in log) == 1


@pytest.mark.parametrize(
    "kind", ["turn/start", "step/start", "tool/call", "tool/result", "step/end", "turn/end", "session/end-seed"]
)
def test_a_log_that_breaks_a_rule_never_reaches_the_root(tmp_path, kind):
    header, *events = log_of(Message("assistant", [ToolCall("c", "ls", {})]))
    events = [event | {"seq": seq} for seq, event in enumerate(e for e in events if e["type"] != kind)]
    with pytest.raises(InvalidLogError):
        Root(tmp_path / "root", compressed=True).publish([header, *events])
    assert not (tmp_path / "root").exists()


def test_a_session_that_appears_meanwhile_is_left_alone(tmp_path):
    log, root = log_of(Message("user", [Text("hi")])), Root(tmp_path, compressed=False)
    theirs = write_lines(root.place(log[0]), [{"theirs": True}])
    with pytest.raises(FileExistsError):
        root.publish(log)
    assert list(tree(tmp_path).values()) == [theirs.read_bytes()] == [b'{"theirs":true}\n']
