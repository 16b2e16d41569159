"""`--match meaning`, with a small real model."""

import re
import sys

import pytest

from exporter.archive.filters import Filters
from exporter.recall.replies import Replies
from exporter.search.finder import search
from exporter.search.matching import NOTHING_FITS
from tests.search.questions import ERROR, HISTORY, case
from tests.site.support import Shelf, reply, used, user
from tests.support import run


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return Shelf(tmp_path_factory.mktemp("meaning") / "a", *HISTORY).build().root


@pytest.fixture
def embedded(model, monkeypatch):
    """The texts that go through the model."""
    from exporter.search.embedding import Model

    texts, vector = [], Model.vector
    monkeypatch.setattr(Model, "vector", lambda self, text: texts.append(text) or vector(self, text))
    return texts


def meaning(root, query, **filters):
    return [hit.document["native_id"] for hit in search(root, query, Filters(**filters), match="meaning")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "answer"),
    [("billing amounts inaccurate, pennies missing", "rounding"), ("shrink pictures in the background", "plan")],
)
def test_other_words_for_the_same_thing_find_it(model, root, question, answer):
    assert search(root, question, match="best") == []
    hits = search(root, question, match="meaning")
    assert hits[0].document["native_id"] == answer and hits[0].message is not None and NOTHING_FITS not in hits.notes


def test_pastes_quotes_exclusions_and_filters_hold_as_by_words(model, root):
    assert meaning(root, ERROR)[0] == "compiler"
    assert meaning(root, 'billing amounts "idempotency key"') == ["webhook"]
    assert "rounding" not in meaning(root, "billing amounts inaccurate -cent")
    assert meaning(root, "billing", since="2030-01-01") == []
    assert meaning(root, "possibly undefined", role="tool") == ["compiler"]
    assert "message 1" in Replies(root).search("sum rounded wrongly", 1, 0, match="meaning")


def test_a_question_about_something_else_is_told_so(model, root):
    hits = search(root, "which vaccines does a puppy need", match="meaning")
    assert len(hits) <= 3 and hits.notes == [NOTHING_FITS]


def test_only_talk_is_embedded_and_only_what_changed(embedded, tmp_path):
    first = [user("The nightly export stops halfway through the customers"), *used("Bash", {}, "a long log " * 20)]
    shelf, later = Shelf(tmp_path / "a", case("a", *first)), "The disk was full, so I moved the file to the bucket."
    assert "Embedding" in run("search", "export", "--match", "meaning", "--out", shelf.root).err
    assert first[0].blocks[0].text in embedded and not any("long log" in text for text in embedded)
    shelf.put(case("a", *first, reply(later))).build()
    embedded.clear()
    assert meaning(shelf.root, "storage") == ["a"] and embedded == [later, "storage"]


def test_vectors_go_with_forget_and_with_a_new_rule(model, tmp_path):
    texts = {
        name: f"Customer {name} asked for a copy of last year's invoices" for name in ("ames", "brook", "zanzibar")
    }
    documents = [case(name[0], user(text)) for name, text in texts.items()]
    shelf = Shelf(tmp_path / "a", *documents)
    meaning(shelf.root, "invoices")

    def kept():
        return {path.name[:16] for path in shelf.root.glob(".cache/vectors/*")}

    assert kept() == {document.id for document in documents}
    run("forget", documents[0].id, "--yes", "--out", shelf.root)
    assert documents[0].id not in kept()
    meaning(shelf.root, "invoices")
    shelf.write("site.local.toml", '[redact]\nliterals = ["zanzibar"]\n')
    (tmp_path / "home").mkdir()
    run("build", "--no-site", "--home", tmp_path / "home", "--out", shelf.root)
    assert kept() == {documents[1].id}


def test_damaged_vectors_are_made_again(model, root):
    before = meaning(root, "billing amounts")
    for path in root.glob(".cache/vectors/*"):
        path.write_bytes(path.read_bytes()[:200])
    assert meaning(root, "billing amounts") == before != []


def test_the_download_is_told_and_happens_once(downloads):
    _, first, second = downloads
    assert re.search("Downloading the model Xenova/all-MiniLM-L6-v2 from http", first) and second == ""


def test_without_a_model_or_the_extra_a_message_says_what_to_do(root, tmp_path, monkeypatch):
    def message():
        return run("search", "x", "--match", "meaning", "--out", root, status=1).err

    monkeypatch.setenv("CONVEXPORT_MODEL", str(tmp_path / "nowhere"))
    assert "there is no model at" in message()
    monkeypatch.setenv("CONVEXPORT_MODEL", str(tmp_path))
    assert "holds no ONNX model" in message() and "CONVEXPORT_MODEL" in message()
    for name in ("meaning", "vectors", "embedding"):
        monkeypatch.delitem(sys.modules, f"exporter.search.{name}")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "convexport[semantic]" in message()
