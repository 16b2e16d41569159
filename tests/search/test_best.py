"""`--match best`."""

import pytest

import convexport
from exporter.archive.filters import Filters
from exporter.recall.replies import Replies
from exporter.search.finder import search
from exporter.search.matching import NOTHING_FITS
from tests.search.questions import HISTORY, QUESTIONS, SLOW
from tests.site.support import Shelf
from tests.support import run


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return Shelf(tmp_path_factory.mktemp("best") / "a", *HISTORY).build().root


def best(root, query, **filters):
    return search(root, query, Filters(**filters), match="best")


def names(hits):
    return [hit.document["native_id"] for hit in hits]


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.marks]


@pytest.mark.parametrize(("question", "answer"), QUESTIONS.items())
def test_the_right_conversation_comes_first(root, question, answer):
    hits = best(root, question)
    assert names(hits)[0] == answer and NOTHING_FITS not in hits.notes


def test_another_languages_stop_words_find_nothing(root):
    assert names(best(root, "Warum haben wir die Rechnungen doppelt verschickt, und wo?")) == ["de-invoice"]
    assert names(best(root, "我们为什么要改连接池")) == ["zh-timeout"]


def test_a_hit_shows_the_best_turn_without_markdown_and_marks_what_counts(root):
    hit = best(root, "why is the cli slow to exit because of telemetry")[0]
    assert (hit.message, hit.snippet) == (4, "Cause · Telemetry blocks the exit, which makes it slow. See the docs.")
    assert marked(hit) == ["Telemetry", "exit", "slow"]
    assert best(root, "deck")[0].snippet == "Oven · Heat deck · 250 bake *.dough"


def test_a_hit_names_the_words_that_it_lacks(root):
    assert best(root, "webhook twice Kubernetes")[0].lacks == ["Kubernetes"]
    assert best(root, "数据库连接泄漏")[0].lacks == ["泄漏"]
    assert best(root, "webhook twice")[0].lacks == []


def test_a_correction_is_told_and_a_quoted_word_is_never_corrected(root):
    assert best(root, "notarizaton").notes == ['Searched for "notarization", since "notarizaton" stands nowhere.']
    assert best(root, '"notarizaton"') == []


def test_where_nothing_fits_well_it_says_so_and_does_not_pad(root):
    weak = best(root, "oven ingress kubernetes")
    assert (names(weak), weak.notes) == (["table"], [NOTHING_FITS])
    assert best(root, "rotate the kubernetes ingress certificate for the warehouse") == []
    assert names(best(root, "Where did we fix the stripe webhook that was delivered twice?")) == ["webhook"]


def test_quotes_exclusions_and_filters_stay_strict(root):
    assert names(best(root, 'telemetry "exit code"')) == ["marathon"]
    hits = best(root, "telemetry -nightly")
    assert "slow-exit" not in names(hits) and hits.notes[0].startswith('Left out 1 with "nightly"')
    assert names(best(root, "retry refund", role="tool"))[0] == "marathon"
    assert best(root, "telemetry", since="2030-01-01") == []


def test_only_a_conversation_with_the_very_dashes_escapes_an_exclusion(root):
    assert names(best(root, "ls -la /tmp/profile.out")) == ["slow-exit"]
    assert "webhook" not in names(best(root, "delivered -twice"))


def test_one_conversation_shows_its_other_places(root):
    printed = run("search", "telemetry", "--in", SLOW.id[:8], "--out", root).out
    assert printed.count("Work") == 1 and "message 4, assistant" in printed and "message 5, user" in printed


def test_a_printed_hit_has_its_path_link_and_message_number(root):
    printed = run("search", "notarizaton release", "--out", root).out
    (item,) = run("search", "notarization", "--json", "--out", root).json["items"]
    assert printed.startswith('Searched for "notarization"') and "message 0, user: Notarization" in printed
    assert str(root / item["path"]) in printed and (root / item["page"]).as_uri() + "#m0" in printed


@pytest.mark.parametrize("query", ["-docker", "?!"])
def test_a_query_without_a_word_gets_a_message(root, query):
    assert "no word to look for" in run("search", "--out", root, "--", query).err


def test_a_query_that_looks_like_a_flag_gets_advice(root):
    assert "Put -- before a query" in run("search", "-docker", "--out", root, status=2).err


def test_without_a_query_the_filters_list_conversations(root):
    assert len(run("search", "--project", "bakery", "--json", "--out", root).json["items"]) == len(HISTORY)
    assert run("search", "--since", "2030-01-01", "--json", "--out", root).json["items"] == []


def test_programs_get_every_word_and_people_and_models_the_best(root):
    query, archive = "webhook twice kubernetes", convexport.Archive(root)
    assert run("search", query, "--json", "--out", root).json == {"items": []} and archive.search(query) == []
    items = run("search", query, "--json", "--match", "best", "--out", root).json["items"]
    hits = archive.search(query, match="best")
    assert [(hit.id, list(hit.lacks)) for hit in hits] == [(item["id"], item["lacks"]) for item in items] != []
    assert items[0]["id"][:8] in run("search", query, "--out", root).out
    assert f"id {items[0]['id']}" in (reply := Replies(root).search(query, 10, 0)) and "lacks: kubernetes" in reply
    assert "notarization" in archive.search("notarizaton", match="best").notes[0]
