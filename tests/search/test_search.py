import json
import random
import shutil
import subprocess
import sys

import pytest

from exporter.archive import store
from exporter.archive.filters import Filters
from exporter.search import index
from exporter.search.finder import search
from exporter.search.packing import unpack
from exporter.search.words import composed, located, words
from tests import hostile
from tests.homes import Machine, leaks
from tests.search.examples import CASES, DOCUMENTS
from tests.site.support import Shelf, reply, talk, user
from tests.sources.homes import fixture_home
from tests.support import run, tree


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return Shelf(tmp_path_factory.mktemp("search") / "a", *DOCUMENTS).build()


def found(shelf, query, **filters):
    return [hit.document["native_id"] for hit in search(shelf.root, query, Filters(**filters))]


@pytest.mark.parametrize(("query", "filters", "expected"), CASES)
def test_a_query_finds(built, query, filters, expected):
    assert found(built, query, **filters) == expected


def test_a_hit_names_its_message_and_marks_the_words_in_its_snippet(built):
    hits = {
        hit.document["native_id"]: hit for query in ("walrus", "ibex", "creme") for hit in search(built.root, query)
    }
    places = {name: (hit.role, hit.message, hit.anchor) for name, hit in hits.items()}
    assert places["titled"] == ("title", None, "")
    assert places["answered"] == ("assistant", 1, "m1")
    assert places["thought"] == ("assistant", 0, "m0-1")
    assert hits["huge"].snippet.startswith("…") and hits["huge"].snippet.endswith("filler line deep ibex")
    assert [hits["accents"].snippet[start:end] for start, end in hits["accents"].marks] == ["Crème"]


def test_the_quick_and_the_slow_way_to_split_words_agree():
    rng = random.Random(3)
    for _ in range(3000):
        text = composed(hostile.text(rng) + "".join(chr(rng.randrange(0xD800)) for _ in range(5)))
        assert [word for word, _, _ in located(text)] == words(text)


def test_a_title_is_found_whatever_its_script(tmp_path):
    titles = {"strasse": "Die Straße", "οδος": "ΟΔΟΣ", "연결": "연결이", "ベース": "データベース", "full": "ＦＵＬＬ"}
    shelf = Shelf(tmp_path / "a", *(talk(query, user("x"), title=title) for query, title in titles.items()))
    assert [found(shelf, query) for query in titles] == [[query] for query in titles]


def test_text_without_a_word_is_indexed_too(tmp_path):
    shelf = Shelf(tmp_path / "a", talk("a", user("?! …"), title="Otter")).build()
    assert [found(shelf, query) for query in ("otter", "heron")] == [["a"], []]


def test_a_word_that_sorts_next_to_a_frequent_one_does_not_load_it(tmp_path, monkeypatch):
    shelf, read = Shelf(tmp_path / "a", talk("a", user("the " * 9000 + "ant zebra"))).build(), []
    monkeypatch.setattr("exporter.search.segment.unpack", lambda path: read.append(data := unpack(path)) or data)
    assert [found(shelf, query) for query in ("theatre", "tgif", "zebra")] == [[], [], ["a"]]
    assert 0 < max(map(len, read)) < 1000


@pytest.mark.slow
def test_hits_do_not_depend_on_how_the_index_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr("exporter.search.postings._SHARD", 40)
    monkeypatch.setattr("exporter.search.chunks._TALK_CHUNK", 300)
    monkeypatch.setattr("exporter.search.postings._BATCH", 700)
    rng, shelf, texts = random.Random(2), Shelf(tmp_path / "a"), {}
    for _ in range(25):
        name = f"c{rng.randrange(8)}"
        texts.setdefault(name, []).append(" ".join(f"t{rng.randrange(150)}x" for _ in range(30)))
        shelf.put(talk(name, *map(user, texts[name]))).build()
    assert len(index.read_contents(shelf.site / "search").segments) > 1

    queries = [f"t{n}x" for n in range(0, 150, 7)] + [f"t{n}* t{n + 1}x" for n in range(1, 15)]
    stepwise = [search(shelf.root, query) for query in queries]
    for query, hits in zip(queries[:22], stepwise, strict=False):
        assert {hit.document["native_id"] for hit in hits} == {n for n in texts if query in " ".join(texts[n]).split()}
    shutil.rmtree(shelf.site)
    assert [search(shelf.root, query) for query in queries] == stepwise


def test_search_follows_the_markdown_without_a_site_or_past_a_stale_one(tmp_path):
    gone = talk("gone", user("otter"))
    shelf = Shelf(tmp_path / "a", talk("a", user("otter")), talk("same", user("heron")), gone)
    assert sorted(found(shelf, "otter")) == ["a", "gone"] and not shelf.site.exists()
    site = tree(shelf.build().site, times=True)
    shelf.put(talk("a", user("badger")), talk("new", reply("badger"))).remove(gone)
    assert [found(shelf, query) for query in ("otter", "badger", "heron")] == [[], ["a", "new"], ["same"]]
    assert tree(shelf.site, times=True) == site


@pytest.mark.parametrize("folder", ["site/search", ".cache/search"])
@pytest.mark.parametrize("pattern", ["*/0.js", "text/*.js", "state.json"])
def test_a_damaged_index_is_worked_around(tmp_path, folder, pattern):
    shelf = Shelf(tmp_path / "a", talk("a", user("otter")))
    assert found(shelf.build() if folder == "site/search" else shelf, "otter") == ["a"]
    next((shelf.root / folder).glob(pattern)).write_bytes(b"junk")
    assert found(shelf, "otter") == ["a"]


def test_the_command_prints_items_best_first(built):
    items = run("search", "walrus", "--json", "--limit", 2, "--out", built.root).json["items"]
    assert [item["native_id"] for item in items] == ["titled", "asked"]
    assert {"id", "path", "page", "role", "message", "anchor", "snippet", "score"} <= items[1].keys()
    assert "user: why is the walrus slow" in run("search", "walrus", "--out", built.root).out
    assert run("search", "nowhere", "--json", "--out", built.root).json == {"items": []}
    assert "not a day" in run("search", "x", "--since", "May", "--out", built.root, status=2).err


def test_a_hit_cannot_steer_the_terminal(tmp_path):
    shelf = Shelf(tmp_path / "a", talk("a", user("otter \x1b \x07 \x9b2J"), title="\x1b]0;x\x07", project="\x1b[2J"))
    printed = run("search", "otter", "--out", shelf.root).out
    assert "otter" in printed and not set(printed) & set("\x1b\x07\x9b")


def test_after_a_build_the_command_imports_no_slow_library(tmp_path):
    machine = Machine(tmp_path)
    machine.build("--home", fixture_home("codex", tmp_path / "codex"), site=True)
    code = "import sys; from exporter.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "search", "the", "--json", "--out", machine.out]
    hits, modules = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout.splitlines()
    assert json.loads(hits)["items"] and "exporter.search" in modules.split()
    assert not {"msgspec", "numpy", "jinja2", "pygments", "mistune", "yaml", "tomllib"} & set(modules.split())


def test_the_next_search_sees_a_hand_edit_a_damaged_file_and_a_newer_format(tmp_path):
    shelf = Shelf(tmp_path / "a", talk("a", user("otter"))).build()
    assert found(shelf, "otter") == ["a"]
    file = next(shelf.root.glob("conversations/**/*.md"))
    file.write_text(file.read_text("utf-8").replace("otter", "badger"), "utf-8")
    assert [found(shelf, query) for query in ("otter", "badger")] == [[], ["a"]]
    file.write_text(file.read_text("utf-8").replace("title:", "title: ["), "utf-8")
    for _ in range(2):
        assert f"{file.name} is left out" in run("search", "badger", "--out", shelf.root).err
    shelf.write(".convexport", "format = 99")
    assert "Upgrade" in run("search", "badger", "--out", shelf.root, status=1).err


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-5000], lambda data: data.replace(b"ut a", b"ut b")]
)
def test_a_damaged_lookup_is_made_again(tmp_path, damage):
    shelf = Shelf(tmp_path / "a", talk("a", user("otter"))).build()
    hits, whole = search(shelf.root, "otter"), (shelf.root / store.FILE).read_bytes()
    assert damage(whole) != whole
    assert search(shelf.write(store.FILE, damage(whole)).root, "otter") == hits
    assert store.read(shelf.root, "lookup")


def test_what_is_forgotten_leaves_the_lookup_even_without_a_site(tmp_path):
    shelf = Shelf(tmp_path / "a", talk("a", user("otter"), title="Zanzibar"), talk("b", user("heron")))
    assert found(shelf, "otter") == ["a"] and store.FILE in leaks(shelf.root, "Zanzibar")
    run("forget", "a", "--yes", "--out", shelf.root)
    assert leaks(shelf.root, "Zanzibar") == []
