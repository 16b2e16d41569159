import pytest

from exporter.model import Attachment, Text, Thinking, ToolCall, ToolResult
from exporter.sources.trae import SOURCE
from tests.sources.homes import execute, fixture_home
from tests.support import blocks, read_home, said

STATE = ".config/Trae/User/workspaceStorage/ws-race/state.vscdb"


@pytest.fixture
def home(tmp_path):
    return fixture_home("trae", tmp_path)


@pytest.fixture
def read(home):
    return read_home(SOURCE, home)


def test_every_key_and_both_apps_give_their_sessions_with_a_title_only_where_it_says_more(read):
    assert sorted((c.native_id, c.title, c.cwd) for c in read.conversations) == [
        ("laps", "Lap times", "/home/ada/race"),
        ("migrated", "", "/Users/ada/跑步"),
        ("pace", "", "/home/ada/race"),
    ]


def test_turns_set_the_order_and_a_deleted_message_is_marked(read):
    messages = read["laps"].messages
    assert (messages[0].blocks, messages[0].rewound) == ([Text("Add lap times to `race.ts`")], False)
    assert (messages[-1].blocks, messages[-1].rewound) == ([Text("Show them in red")], True)
    assert (messages[1].time, messages[1].model) == ("2026-01-01T10:00:01Z", "Doubao-1.5")


def test_an_agents_reply_gives_thoughts_steps_and_its_answer_once(read):
    laps = read["laps"]
    assert blocks(laps, Thinking) == [Thinking("One field is enough."), Thinking("The type comes first.")]
    assert said(laps, "assistant") == ["I will add a field.", "Now the build.", "Laps have times."]
    view, build = blocks(laps, ToolCall)
    assert (view.name, build.input) == ("view_files", {"command": "npm run build"})
    assert blocks(laps, ToolResult) == [
        ToolResult(view.call_id, "type Race = {}"),
        ToolResult(build.call_id, "tsc not found", True),
    ]


def test_a_session_with_only_its_latest_page_says_so(read):
    assert read["pace"].messages[0].blocks[0].text.startswith("The start of this conversation is missing")


def test_a_pasted_text_that_a_prompt_names_is_attached(read):
    (attachment,) = blocks(read["migrated"], Attachment)
    assert read.assets[attachment.path].decode() == "第一圈 62 秒\n"


def test_memories_of_both_apps_are_found(read):
    assert [memory.text for memory in read.memories] == ["Be brief.\n", "Runs on Sundays.\n"]


def test_a_session_has_its_own_revision_and_raw_copy(home, read):
    before = {item.key: item.revision for item in read.items}
    execute(home / STATE, "UPDATE ItemTable SET value = replace(value, 'stub', 'another stub')")
    execute(home / STATE, "UPDATE ItemTable SET value = replace(value, 'kilometre', 'mile')")
    items = read_home(SOURCE, home).items
    assert [item.key for item in items if item.revision != before[item.key]] == ["pace"]
    assert [
        item.key for item in items if not item.memory and any(b"stub" in p.read() for p in SOURCE.snapshot(item).parts)
    ] == []


def test_the_encrypted_store_is_reported_beside_the_chats_that_can_be_read(home):
    store = home / ".config/Trae/ModularData/ai-agent/database.db"
    store.parent.mkdir(parents=True)
    store.write_bytes(bytes(range(128, 256)))
    read = read_home(SOURCE, home)
    assert [(problem.file, problem.kind) for problem in read.notes.problems] == [(str(store), "encrypted")]
    assert len(read.conversations) == 3


@pytest.mark.parametrize("value", ['{"list": [', '{"chats": []}'])
def test_a_value_that_is_broken_or_unknown_hides_no_other(home, value):
    execute(home / STATE, "INSERT INTO ItemTable VALUES ('memento/icube-ai-chat-storage-42', ?)", value)
    read = read_home(SOURCE, home)
    assert ([problem.kind for problem in read.notes.problems], len(read.conversations)) == (["corrupt"], 3)


def test_the_variable_names_the_only_user_folder(home):
    read = read_home(SOURCE, home, {"TRAE_DATA_DIR": str(home / "Library/Application Support/Trae CN/User")})
    assert read.one.native_id == "migrated"
