"""A long conversation is carried on from where the last build stopped, with the result of reading it whole."""

import json
import os
import random
import stat
import sys

import pytest

from exporter.archive import layout, stored
from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder
from exporter.ingest import capture, growth, worker
from exporter.sources.claude_code.session import _SessionReader
from tests.homes import Machine, leaks
from tests.support import tree, write_lines

pytestmark = pytest.mark.slow

SECRET = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
PASSWORD = "Tr0ub4dor" + "Xq81zz"


class Log:
    """A Claude Code session that grows, beside an archive that carries on and one that reads it whole."""

    def __init__(self, folder, monkeypatch):
        self.machine, self.patch = Machine(folder), monkeypatch
        self.number, self.last, self.prompts, self.open_calls = 0, None, [], []
        self.records_read, self.files_read = 0, []
        monkeypatch.setattr(layout, "PART_SIZE", 2500)
        monkeypatch.setattr(growth, "OPENING", 4)
        monkeypatch.setattr(capture, "CHUNK", 3000)
        add, read_part = _SessionReader._add, stored.read_part

        def count_record(reader, record):
            self.records_read += 1
            add(reader, record)

        monkeypatch.setattr(_SessionReader, "_add", count_record)
        monkeypatch.setattr(
            stored, "read_part", lambda path, read: self.files_read.append(path) or read_part(path, read)
        )
        for _ in range(8):
            self.turn()
        self.build()

    def bare(self, **record):
        write_lines(self.machine.session_file("s1"), [record], "a")

    def time(self):
        minutes = 23 * 60 + self.number * 2
        return f"2026-03-{1 + minutes // 1440:02}T{minutes // 60 % 24:02}:{minutes % 60:02}:00.000Z"

    def add(self, kind, **fields):
        self.number += 1
        parent, self.last = self.last, f"u{self.number}"
        common = {"sessionId": "s1", "cwd": "/home/dev/code/shop", "timestamp": self.time()}
        self.bare(**{"type": kind, "uuid": self.last, "parentUuid": parent} | common | fields)

    def prompt(self, text=None):
        self.prompts.append(self.last)
        text = text or f"Please look at part {self.number} of the checkout, and tell me all that you find there"
        self.add("user", message={"role": "user", "content": text})

    def reply(self, *blocks):
        usage = {"input_tokens": 10 + self.number, "output_tokens": 5}
        self.add(
            "assistant",
            message={"id": f"m{self.number}", "model": "claude-opus-4-5", "content": blocks, "usage": usage},
        )

    def say(self, text="Done."):
        self.reply({"type": "text", "text": text})

    def call(self, name, **given):
        self.open_calls.append(f"call{self.number}")
        self.reply({"type": "tool_use", "id": self.open_calls[-1], "name": name, "input": given})

    def result(self, text="ok", which=-1, **details):
        content = [{"type": "tool_result", "tool_use_id": self.open_calls.pop(which), "content": text}]
        self.add("user", message={"role": "user", "content": content}, toolUseResult=details)

    def turn(self):
        self.prompt()
        self.call("Edit", file_path="/home/dev/code/shop/a.py", old_string="a", new_string=f"b{self.number}")
        self.result()
        self.say()

    def turns(self, count=4):
        for _ in range(count):
            self.turn()

    def rewind(self, prompts):
        self.last = self.prompts[-prompts]
        self.turn()

    def commit(self):
        self.call("Bash", command="git commit -m mend && git push")
        self.result(f"[main {self.number:07x}] mend\nTo example.org:shop/{self.number % 2}.git")

    def pull_request(self):
        self.call("Bash", command="gh pr create")
        self.result(f"https://example.org/dev/shop/pull/{self.number}")

    def task(self):
        self.call("TaskCreate", subject=f"Task of {self.number}")
        self.result(f"Task #{self.number} created")

    def plan(self, **given):
        self.call("ExitPlanMode", **given)
        self.result("User has approved your plan.")

    def queued(self, *operations):
        for operation in operations:
            self.number += 1
            self.bare(type="queue-operation", operation=operation, content="also this", timestamp=self.time())

    def agent_step(self, call, agent="a1"):
        inner = {"type": "user", "uuid": f"inner{self.number}", "message": {"content": f"step {self.number}"}}
        self.add("progress", parentToolUseID=call, data={"type": "agent_progress", "agentId": agent, "message": inner})

    def build(self):
        """Both archives. Returns whether the first was spared the early records, and the early files."""
        machine, outs, seen = self.machine, [self.machine.home.parent / name for name in ("whole", "carried")], []
        for machine.out, long in zip(outs, (sys.maxsize, 0), strict=True):
            self.patch.setattr(worker, "LONG", long)
            self.records_read, self.files_read[:] = 0, []
            report = machine.build("--json", status=None).json
            files = {name: data for name, data in tree(machine.out).items() if not name.endswith("-checkpoint")}
            spared = self.records_read, not any(".part-" not in path for path in self.files_read)
            seen.append((files, Catalog(ArchiveFolder(machine.out)).entries, report["sources"], spared))
        for whole, carried in zip(seen[0][:3], seen[1][:3], strict=True):
            assert carried == whole
        return seen[1][3][0] < seen[0][3][0], seen[1][3][1]


@pytest.fixture
def log(tmp_path, monkeypatch):
    return Log(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    "grow",
    [
        Log.prompt,
        Log.turns,
        Log.commit,
        lambda log: log.plan(plan="# Split the basket"),
        lambda log: log.queued("enqueue", "remove"),
    ],
)
def test_growth_at_the_end_reads_only_the_end(log, grow):
    for _ in range(2):
        grow(log)
        assert log.build() == (True, True)


@pytest.mark.parametrize("prompts", [1, 2])
def test_taking_back_a_late_prompt_reads_only_the_end(log, prompts):
    log.rewind(prompts)
    assert log.build() == (True, True)
    assert sum(message["rewound"] for message in log.machine.show("s1")["messages"]) == 4 * prompts


def test_a_rewind_to_an_early_prompt_marks_the_early_messages(log):
    log.rewind(7)
    assert log.build() == (False, False)
    assert sum(message["rewound"] for message in log.machine.show("s1")["messages"]) == 28
    log.turns()
    log.build()
    log.turn()
    assert log.build() == (True, True)


def test_a_late_result_reaches_its_early_call(log):
    log.call("Bash", command="git commit -m late")
    log.turns()
    log.build()
    log.result("[main abcdef1] late")
    assert log.build() == (False, False)
    assert log.machine.items()[0]["commits"] == ["abcdef1"]


def test_a_to_do_list_goes_on_from_its_early_lines(log):
    log.task()
    log.turns()
    log.build()
    log.task()
    assert log.build() == (True, True)


def test_a_plan_is_taken_from_an_early_file(log):
    log.call("Write", file_path="/home/dev/.claude/plans/p.md", content="# Split the basket")
    log.result()
    log.turns()
    log.build()
    log.plan()
    assert log.build() == (False, False)


def test_an_early_secret_is_hidden_where_it_stands_bare_later(log):
    log.say(f"DB_PASSWORD={PASSWORD}")
    log.turns()
    log.build()
    log.say(f"So I typed {PASSWORD} there.")
    assert log.build() == (True, True)
    assert leaks(log.machine.out, PASSWORD) == []
    (checkpoint,) = log.machine.out.glob("raw/**/*-checkpoint")
    assert sys.platform == "win32" or stat.S_IMODE(checkpoint.stat().st_mode) == 0o600
    log.machine.run("forget", "s1", "--yes")
    assert leaks(log.machine.out, PASSWORD, raw=True) == []


def test_a_late_secret_is_hidden_where_it_stood_bare_earlier(log):
    log.say(f"So I typed {PASSWORD} there.")
    log.turns()
    log.build()
    log.say(f"DB_PASSWORD={PASSWORD}")
    log.build()
    assert leaks(log.machine.out, PASSWORD) == []


def test_a_mark_whose_rule_is_gone_is_carried_to_later_repeats(log):
    log.say("The door opens with ibex.")
    log.turns()
    for settings in ('[redact]\nliterals = ["ibex"]\n', ""):
        for name in ("whole", "carried"):
            (log.machine.home.parent / name / "site.local.toml").write_text(settings)
        log.turn()
        log.build()
    log.say("The door opens with ibex.")
    log.build()
    assert leaks(log.machine.out, "ibex") == []


def test_early_problems_and_unknown_records_are_still_told(log):
    log.bare(type="novelty")
    with log.machine.session_file("s1").open("a") as file:
        file.write("not JSON\n")
    log.turns()
    log.build()
    log.turn()
    assert log.build() == (True, True)
    assert log.machine.build("--json", status=None).json["sources"]["claude-code"]["unknown_kinds"] == {
        "record novelty": 1
    }


def test_a_line_that_was_cut_off_is_read_once_it_is_whole(log):
    log.turn()
    file = log.machine.session_file("s1")
    whole = file.read_bytes()
    file.write_bytes(whole[:-30])
    log.build()
    file.write_bytes(whole)
    assert log.build() == (True, True)


def test_an_edit_of_an_early_file_is_kept(log):
    for name in ("whole", "carried"):
        (first,) = (log.machine.home.parent / name).glob("conversations/*/*/*[0-9a-f].part-002.md")
        first.write_text(first.read_text("utf-8").replace("Done.", "Done, I hope."), "utf-8")
    log.turn()
    assert log.build() == (False, False)


def test_a_damaged_checkpoint_costs_only_time(log):
    (checkpoint,) = log.machine.out.glob("raw/**/*-checkpoint")
    checkpoint.write_bytes(checkpoint.read_bytes()[:200])
    log.turn()
    assert log.build() == (False, False)


def test_another_agents_log_is_parsed_whole_and_only_its_end_is_archived(log):
    texts = [f"Words of number {number}, which are enough for the row of a listing to show" for number in range(50)]
    log.machine.codex(1, *texts[:44])
    log.build()
    log.machine.codex(1, *texts)
    assert log.build()[1]


@pytest.mark.parametrize("seed", range(int(os.environ.get("PYTEST_GROWTH_SEEDS", "2"))))
def test_any_growth_gives_what_reading_it_whole_gives(log, seed):
    chance = random.Random(seed)
    steps = [
        *[log.turn] * 14,
        *(log.prompt, log.say, log.commit, log.pull_request, log.task, log.plan),
        lambda: log.rewind(chance.randint(1, 6)),
        lambda: log.call("Task", prompt="Look around", description="Scout"),
        lambda: log.open_calls and log.result(which=0, agentId=chance.choice(["a1", "a2"])),
        lambda: log.open_calls and log.agent_step(log.open_calls[0], chance.choice(["a1", "a2"])),
        lambda: log.queued(chance.choice(["enqueue", "enqueue", "remove", "dequeue"])),
        lambda: log.reply({"type": "thinking", "thinking": ""}),
        lambda: log.say(f"The token is {SECRET}"),
        lambda: log.bare(type="ai-title", aiTitle=f"Title {chance.randrange(2)}"),
        lambda: log.bare(type="summary", leafUuid=f"u{chance.randint(1, log.number)}", summary=json.dumps(log.number)),
        lambda: log.add("system", parentUuid=None, subtype="informational", content="Resumed"),
    ]
    for _ in range(10):
        for step in chance.choices(steps, k=3):
            step()
        log.build()
    log.turns()
    log.build()
    log.turn()
    assert log.build() == (True, True)
