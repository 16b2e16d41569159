import json

import pytest
import zstandard

from exporter.model import Image, ToolResult, Usage
from exporter.sources.openclaw import SOURCE
from tests.sources.homes import execute, fixture_home
from tests.support import blocks, read_home, said, write_lines

AGENT = ".openclaw/agents/main"
HEADER = {"type": "session", "id": "s", "timestamp": "2026-01-01T00:00:00Z"}


@pytest.fixture
def home(tmp_path):
    return fixture_home("openclaw", tmp_path)


def change(home, statement, *parameters):
    return execute(home / AGENT / "agent/openclaw-agent.sqlite", statement, *parameters)


def entry(id, parent, text, role="user", **more):
    return {"type": "message", "id": id, "parentId": parent, "message": {"role": role, "content": text, **more}}


def read_entries(home, *entries):
    write_lines(home / AGENT / "sessions/s.jsonl", [HEADER, *entries])
    return read_home(SOURCE, home).one


def packed(records):
    return zstandard.compress("".join(json.dumps(record) + "\n" for record in records).encode())


def test_each_window_is_a_conversation_and_a_sub_agent_belongs_to_the_one_of_its_time(home):
    read = read_home(SOURCE, home)
    monday, errand = read["monday"], read["errand"]
    assert [m.role for m in monday.messages] == ["user", "assistant", "tool", "assistant"]
    assert said(monday, "user") + said(monday, "assistant") == ["Who sings this line?", "The tenors do."]
    assert (len(blocks(monday, Image)), monday.usage) == (1, Usage(90, 15))
    assert (errand.parent, errand.title, said(errand, "user")) == (monday.id, "Tenor list", ["List the tenors"])
    assert blocks(monday, ToolResult)[0].child == errand.id
    assert (read["tuesday"].forked_from, read["spring"].title) == (None, "Spring tour")
    assert (len(read.conversations), len(read.memories), read.notes.problems) == (4, 2, [])


def test_a_raw_copy_has_only_its_own_rows(home):
    (item,) = [item for item in read_home(SOURCE, home).items if item.key == "tuesday"]
    (copy,) = [part.read() for part in SOURCE.snapshot(item).parts]
    assert [text for text in (b"Book the hall", b"tenors", b"stays-in-the-store") if text in copy] == [b"Book the hall"]


@pytest.mark.parametrize("place", ["column", "archive", "cold row", "cold file", "deleted", "parked"])
def test_a_transcript_reads_the_same_wherever_it_is_kept(home, place):
    before = read_home(SOURCE, home)["tuesday"]
    texts = [text for (text,) in change(home, "SELECT event_json FROM transcript_events WHERE session_id = 'tuesday'")]
    plain = packed(map(json.loads, texts))
    cold = packed([{"kind": "header"}, *({"kind": "event", "row": {"event_json": text}} for text in texts)])
    change(home, "DELETE FROM transcript_events WHERE session_id = 'tuesday'")
    if place == "column":
        for seq, text in enumerate(texts):
            change(
                home,
                "INSERT INTO transcript_events VALUES ('tuesday', ?, NULL, ?)",
                seq,
                zstandard.compress(text.encode()),
            )
    elif place in ("archive", "cold row"):
        table, blob = ("archives", plain) if place == "archive" else ("cold_archives", cold)
        change(home, f"INSERT INTO session_transcript_{table} VALUES ('tuesday', 'name', ?)", blob)
    else:
        name, data = {
            "cold file": ("sessions/cold/abc.jsonl.zst", cold),
            "deleted": ("sessions/x.jsonl.deleted.2026-09-04T09-12-44.001Z.zst", plain),
            "parked": ("session-sqlite-import-archive/archive-tier.x.jsonl.imported-1", "\n".join(texts).encode()),
        }[place]
        (home / AGENT / name).parent.mkdir(parents=True)
        (home / AGENT / name).write_bytes(data)
    assert read_home(SOURCE, home)["tuesday"] == before


def test_lingering_files_traces_and_checkpoints_add_nothing(home):
    before = read_home(SOURCE, home)
    rows = change(home, "SELECT event_json FROM transcript_events WHERE session_id = 'monday' AND seq < 3")
    write_lines(home / AGENT / "sessions/monday.jsonl", [json.loads(text) for (text,) in rows])
    for name in ("s.trajectory.jsonl", "s.checkpoint.0a-1b.jsonl"):
        write_lines(home / AGENT / "sessions" / name, [HEADER, entry("a", None, "Copy")])
    after = read_home(SOURCE, home)
    assert {c.id: c for c in after.conversations} == {c.id: c for c in before.conversations}


def test_a_rewrite_in_place_changes_the_revision(home):
    before = {item.key: item.revision for item in read_home(SOURCE, home).items}
    change(home, "UPDATE transcript_rewrite_watermarks SET generation = 'g2'")
    assert [item.key for item in read_home(SOURCE, home).items if item.revision != before[item.key]] == ["tuesday"]


def test_a_damaged_event_costs_only_itself(home):
    change(home, "UPDATE transcript_events SET event_json = NULL, event_zstd = x'28b52ffd00' WHERE seq = 3")
    read = read_home(SOURCE, home)
    assert [(m.role, m.rewound) for m in read["monday"].messages] == [("user", False), *[("assistant", False)] * 2]
    assert [problem.cause for problem in read.notes.problems] == ["event 3 is damaged"]


def test_a_rewind_window_names_its_origin_and_counts_only_new_tokens(home):
    change(
        home, "INSERT INTO session_windows VALUES ('back', 'agent:main:main', 'tuesday', 'rewind', 1790000000000, '')"
    )
    change(
        home,
        "INSERT INTO transcript_events SELECT 'back', seq, event_json, NULL FROM transcript_events "
        "WHERE session_id = 'tuesday'",
    )
    leaf = json.dumps({"type": "leaf", "id": "l", "parentId": "e2", "targetId": "e1"})
    change(home, "INSERT INTO transcript_events VALUES ('back', 3, ?, NULL)", leaf)
    read = read_home(SOURCE, home)
    assert (read["back"].forked_from, read["back"].usage) == (read["tuesday"].id, None)
    assert [m.rewound for m in read["back"].messages] == [False, True]


def test_only_what_was_left_behind_is_rewound(tmp_path):
    found = read_entries(
        tmp_path,
        entry("a", None, "First"),
        entry("b", "a", "Left"),
        {"type": "leaf", "id": "l", "parentId": "b", "targetId": "a"},
        entry("c", "l", "Second"),
        entry("side", "c", "Aside") | {"appendMode": "side"},
        {"type": "reset", "id": "r", "parentId": None, "reason": "new"},
        entry("d", None, "Fresh"),
    )
    assert [m.key for m in found.messages if m.rewound] == ["b"]


def test_a_history_repeated_under_new_ids_stands_once(tmp_path):
    entries = [
        entry("a", None, "Hi", timestamp=5),
        entry("b", None, "Hi", timestamp=5),
        entry("c", "b", "Hi", timestamp=9),
    ]
    assert [(m.key, m.rewound) for m in read_entries(tmp_path, *entries).messages] == [("a", False), ("c", False)]


def test_a_mirror_is_kept_only_where_it_is_the_one_record(tmp_path):
    replies = [entry("a", None, "Sent", "assistant"), entry("b", "a", "Sent", "assistant")]
    found = read_entries(tmp_path, *replies, entry("c", "b", "Reminder", "assistant", model="delivery-mirror"))
    assert (said(found, "assistant"), found.messages[1].model) == (["Sent", "Reminder"], None)


@pytest.mark.parametrize(
    ("text", "more", "typed"),
    [
        ('Sender (untrusted metadata):\n```json\n{"a": 1}\n```\n\nGo', {}, ["Go"]),
        ("Thread starter: ⟦openclaw:ctx⟧\nOld words\n\nGo\n\nContext: ⟦openclaw:ctx⟧\nMore", {}, ["Go"]),
        ("Context:\n<active_memory_plugin>\nx\n</active_memory_plugin>\n\nGo", {}, ["Go"]),
        ("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\nx\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>\nGo", {}, ["Go"]),
        ("[Telegram Ada id:1 2026-02-01 10:00 UTC] Go\n[message_id: 4]", {}, ["Go"]),
        ("[Due 2026-02-01 10:00] Go", {}, ["[Due 2026-02-01 10:00] Go"]),
        ("A new session was started via /new or /reset. Greet.", {}, []),
        ("From another agent", {"provenance": {"kind": "inter_session"}}, []),
        ("From a new kind of sender", {"provenance": {"kind": "webhook"}}, []),
        ("[cron:7 is late] Why?", {"provenance": {"kind": "external_user"}}, ["[cron:7 is late] Why?"]),
        ("[cron:7 mail] Sort the mail", {}, []),
        ("[IRC Ada +1m 2026-02-01T10:00Z] [Job 7 2026-01-31 09:00] Go", {}, ["[Job 7 2026-01-31 09:00] Go"]),
        ("[Bootstrap pending]\nRead it first.\n\n[Sun 2026-02-01 10:00 UTC] Go", {}, ["Go"]),
        ("Go\n\n[Bootstrap truncation warning]\n- MEMORY.md was cut", {}, ["Go"]),
        ("System: [2026-02-01] Up\n\nNote: The previous agent run was aborted by the user.\n\nGo", {}, ["Go"]),
        ("Delivery: to send a message, use the `message` tool.\n\nGo", {}, ["Go"]),
        (
            "[Chat messages since your last reply - for context]\nBo: hi\n\n[Current message - respond to this]\n"
            "[Signal Choir 2026-02-01 10:00 UTC] Go\n[from: Ada]",
            {},
            ["Go"],
        ),
        (
            "[Startup context loaded by runtime]\nNotes follow.\n\n[Untrusted daily memory: a.md]\n"
            "BEGIN_QUOTED_NOTES\nx\n\ny\nEND_QUOTED_NOTES\n\nA new session was started via /new or /reset.",
            {},
            [],
        ),
        ("A scheduled reminder has been triggered. The reminder content is:\n\nTea", {}, []),
        ("See to the hens\nCurrent time: Sunday, February 1st, 2026 - 10:00 AM (UTC)", {}, []),
        ("Facts", {"runtimeContextCarrier": True}, []),
    ],
)
def test_only_the_persons_words_are_a_prompt(tmp_path, text, more, typed):
    found = read_entries(tmp_path, entry("a", None, text, **more), entry("b", "a", "Done", "assistant"))
    assert said(found, "user") == typed
    assert found.messages[-2].key == "a"  # whoever said it, so that a corrected reading replaces the archived one


@pytest.mark.parametrize(
    ("folder", "variable"), [(".openclaw-work", ""), (".clawdbot", ""), ("state", "OPENCLAW_STATE_DIR")]
)
def test_profiles_the_former_name_and_the_variable_are_read(home, folder, variable):
    (home / ".openclaw").rename(home / folder)
    assert len(read_home(SOURCE, home, {variable: str(home / folder)}).conversations) == 4
