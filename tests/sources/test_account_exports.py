import json
import random
import shutil
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exporter.sources.claude_ai import SOURCE
from exporter.sources.common import steps
from exporter.sources.common.accounts.elements import elements
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.notes import Notes
from tests.support import FIXTURES, read_home, run, said, tree

pytestmark = pytest.mark.slow


def chat(id, *words, updated="2026-01-01T00:00:00Z"):
    messages = [{"uuid": f"m{i}", "sender": "human", "text": word} for i, word in enumerate(words)]
    return {"uuid": id, "created_at": "2026-01-01T00:00:00Z", "updated_at": updated, "chat_messages": messages}


def pack(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method, compresslevel=6) as bundle:
        for name, data in members.items():
            bundle.writestr(name, data)
    return path


def build(tmp_path, out, *imports):
    (tmp_path / "home").mkdir(exist_ok=True)
    words = [word for path in imports for word in ("--import", path)]
    return run("build", "--home", tmp_path / "home", *words, "--no-site", "--machine", "m", "--out", tmp_path / out)


@pytest.mark.parametrize("key", ["chatgpt", "claude-ai"])
def test_a_folder_a_zip_and_a_zip_of_parts_give_the_same_archive_without_the_account(tmp_path, key):
    folder = FIXTURES / key / "export"
    zipped = shutil.make_archive(tmp_path / "part-1", "zip", folder.parent)
    nested = pack(tmp_path / "all.zip", {"part-1.zip": (tmp_path / "part-1.zip").read_bytes()})
    for name, path in {"a": folder, "b": zipped, "c": nested}.items():
        assert "warning" not in build(tmp_path, name, path).err
    assert tree(tmp_path / "a") == tree(tmp_path / "b") == tree(tmp_path / "c")
    assert {item["source"] for item in run("list", "--json", "--out", tmp_path / "a").json["items"]} == {key}
    run("restore", "--to", tmp_path / "back", "--out", tmp_path / "a")
    restored = tree(tmp_path / "back")
    assert restored
    assert all(name.startswith(f"elsewhere/{key}/") for name in restored)
    assert not any(b"ana@example.org" in data or b"Ana Example" in data for data in restored.values())


def test_a_later_export_updates_and_an_earlier_one_takes_nothing_back(tmp_path):
    old = pack(tmp_path / "old.zip", {"conversations.json": json.dumps([chat("c", "one")])})
    later = [chat("d", "other"), chat("c", "one", "two", updated="2026-02-01T00:00:00Z")]
    new = pack(tmp_path / "new.zip", {"conversations.json": json.dumps(later)})
    for name, order in {"a": (old, new, old), "b": (new, old), "c": (new,)}.items():
        for path in order:
            build(tmp_path, name, path)
    assert len(list(tmp_path.glob("c/conversations/*/claude-ai/*.md"))) == 2
    assert (
        tree(tmp_path / "a/conversations") == tree(tmp_path / "b/conversations") == tree(tmp_path / "c/conversations")
    )


def test_a_large_zip_is_read_in_any_order_without_being_held(tmp_path):
    chats = [chat(f"c{n}", random.Random(n).randbytes(100_000).hex()) for n in range(150)]
    path, notes = pack(tmp_path / "big.zip", {"conversations.json": json.dumps(chats)}), Notes()
    tracemalloc.start()
    items = list(SOURCE.discover_import(path, Scan(Home(tmp_path), notes)))
    for item, expected in reversed(list(zip(items, chats, strict=True))):
        assert said(*steps.read_item(SOURCE, item, notes), "user") == [expected["chat_messages"][0]["text"]]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25_000_000  # of 30 MB; reading any JSON file reserves 16 MB for a moment


def flip(path, mark, distance):
    data = bytearray(path.read_bytes())
    data[data.rindex(mark) + distance] ^= 1
    path.write_bytes(data)


GOOD = {"conversations.json": json.dumps([chat("c", "words")])}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: pack(path, {"conversations.json": b" " * 40_000_000}), "zip bomb"),
        (lambda path: pack(path, GOOD | {"../up.txt": ""}), "climbs out"),
        (lambda path: pack(path, GOOD | {"/top.txt": ""}), "climbs out"),
        (lambda path: flip(pack(path, GOOD), b"PK\x01\x02", 8), "encrypted"),
        (lambda path: flip(pack(path, GOOD, zipfile.ZIP_STORED), b"words", 0), "checksum"),
        (lambda path: path.write_bytes(pack(path, GOOD).read_bytes()[:-30]), "incomplete"),
        (lambda path: pack(path, GOOD, zipfile.ZIP_BZIP2), "compression method"),
        (lambda path: pack(path, {"other.json": "[{}]"}), "not an account export"),
    ],
)
def test_a_bad_zip_is_refused_once_and_in_plain_words(tmp_path, make, cause):
    make(tmp_path / "bad.zip")
    assert build(tmp_path, "a", tmp_path / "bad.zip").err.count(cause) == 1
    assert run("list", "--json", "--out", tmp_path / "a").json["items"] == []


def test_a_broken_conversation_and_a_cut_end_cost_no_other(tmp_path):
    text = f'\ufeff[{json.dumps(chat("../a", "one"))},\r\n{{"uuid": oops}},{json.dumps(chat("b", "two"))},{{"uuid":"c'
    (tmp_path / "conversations.json").write_bytes(text.encode())
    found = read_home(SOURCE, tmp_path, imports=[tmp_path])
    assert [c.native_id for c in found.conversations] == ["../a", "b"]
    assert [p.cause for p in found.notes.problems] == [
        "conversation 2 is not valid JSON",
        "the file is cut short or damaged",
    ]


TEXT = st.text('"\\{}[],é a', max_size=8)
VALUES = st.recursive(
    TEXT, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2), max_leaves=6
)


@given(st.lists(st.dictionaries(TEXT, VALUES, max_size=3), max_size=4), st.integers(1, 9))
def test_an_array_is_cut_at_its_elements_wherever_the_chunks_end(objects, size):
    data = json.dumps(objects, ensure_ascii=False).encode()
    found = list(elements(data[start : start + size] for start in range(0, len(data), size)))
    assert [json.loads(element) for _, element in found] == objects
    assert all(data.startswith(element, offset) for offset, element in found)
