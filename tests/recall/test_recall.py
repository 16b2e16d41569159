"""What `recall` gives for a task, and what `search` shows for a question."""

import re
import shlex

import pytest

from exporter.archive import reading
from exporter.model import Memory
from exporter.recall.replies import Replies
from exporter.search import reader
from exporter.search.finder import search
from tests.recall.history import CAUSE, ERROR, FILLER, HISTORY, UNKNOWN, on, routine
from tests.site.support import Shelf, reply, user
from tests.support import run

PRINTER = "Why does the printer drop the last line of a receipt?"


@pytest.fixture(scope="module", params=[0, 11, 300], ids=lambda more: f"{len(HISTORY) + more} conversations")
def root(request, tmp_path_factory):
    return Shelf(tmp_path_factory.mktemp("recall") / "a", *HISTORY, *map(routine, range(request.param))).root


def recall(root, task, size=1500):
    text = Replies(root).recall(task, None, size)
    assert len(text) <= size
    return text


@pytest.mark.slow
def test_an_answer_deep_in_a_long_reply_comes_whole_under_its_heading(root):
    text = recall(root, PRINTER, 1000)
    assert f"## The receipts\n{CAUSE}" in text and "[0] user: Go through the till" in text
    assert "[…]" in text and FILLER[5] not in text


def test_a_verdict_comes_with_its_proposal_whichever_has_the_words(root):
    for task in ("Did we decide to store loyalty points in Redis?", "is one database enough"):
        assert re.search(r"\[1\] assistant: We could store .*\n\[2\] user: no, drop that", recall(root, task))


def test_a_verdict_never_stands_without_the_question_that_it_answers(tmp_path):
    said = reply("\n\n".join([CAUSE, *FILLER[:5], "Shall I replace the old model too?"]))
    root = Shelf(tmp_path / "a", *HISTORY[1:], on(2, "asks", user("Look at the till"), said, user("No, keep it"))).root
    text = recall(root, PRINTER, 1000)
    assert CAUSE in text and "replace the old model too?\n[2] user: No, keep it" in text


def test_a_correction_stands_before_what_it_replaced_each_under_its_day(root):
    text = recall(root, "How large is a batch of flour orders for the supplier?")
    assert re.search(r"(?s)On 2026-03-06:.*is now 120.*On 2026-03-04:.*batch of 500", text)


def test_of_two_conversations_that_answer_the_later_comes_first(root):
    text = recall(root, "How do we read the oven temperature sensor?")
    assert re.search(r"(?s)On 2026-03-09:.*MQTT.*On 2026-03-05:.*serial port", text)


def test_a_later_turn_on_another_subject_does_not_pad_the_answer(root):
    assert "I sorted the imports" not in recall(root, PRINTER, 6000)


def test_a_pasted_error_gives_the_reply_that_followed_it(root):
    assert re.search(f"(?s)tool: Migrating {ERROR}.*PgBouncer", recall(root, ERROR))


def test_what_was_rewound_says_so(root):
    assert "assistant, rewound: The delivery route planner" in recall(root, "delivery route planner")


def test_a_script_without_spaces_is_answered(root):
    assert "连接池太小" in recall(root, "为什么数据库连接会超时")


@pytest.mark.parametrize("task", [*UNKNOWN, "?!", ""])
def test_a_poor_fit_gets_a_short_nothing(root, task):
    text = recall(root, task)
    assert text.startswith("Nothing on this in any project.") and len(text) < 300


def test_a_long_task_needs_only_its_subject_to_fit(root):
    task = (
        "Before Friday, refactor the checkout module so that the thermal printer never drops the last line of a"
        " receipt, keeping the socket code, and afterwards write documentation plus regression coverage"
    )
    assert CAUSE in recall(root, task)


def test_a_memory_answers_too(tmp_path):
    fields = {"source": "claude-code", "project": "bakery", "origin": "/b/CLAUDE.md"}
    root = Shelf(tmp_path / "a", *HISTORY, Memory(text="Sourdough prices are whole cents.", machine="m", **fields)).root
    assert re.match(r'From the memory file "CLAUDE.md".*\nSourdough prices', recall(root, "sourdough prices"))


def test_a_clone_at_another_path_is_of_its_remotes_project(tmp_path, monkeypatch):
    ours, theirs = (
        on(2, name, user("Which printer do we use?"), reply(f"The printer of the {name}."), project=f"acme/{name}")
        for name in ("till", "zoo")
    )
    root = Shelf(tmp_path / "a", ours, theirs).root
    (tmp_path / "elsewhere/.git").mkdir(parents=True)
    (tmp_path / "elsewhere/.git/config").write_text('[remote "origin"]\n\turl = git@github.com:acme/till.git\n')
    monkeypatch.chdir(tmp_path / "elsewhere")
    text = recall(root, "printer")
    assert "of the till" in text and "of the zoo" not in text and "best in acme/till" in text


@pytest.mark.slow
def test_a_huge_conversation_is_not_read_whole(tmp_path, monkeypatch):
    turns = [one for n in range(1500) for one in (user(f"Step {n}"), reply(FILLER[n % len(FILLER)] * 3))]
    turns[1501] = reply(CAUSE)
    root = Shelf(tmp_path / "a", on(2, "huge", *turns)).root
    search(root, "printer")
    read, read_chunk = [], reader.read_chunk
    monkeypatch.setattr(reader, "read_chunk", lambda folder, name: read.append(name) or read_chunk(folder, name))
    monkeypatch.setattr(reading, "read_part", None)
    assert f"[1501] assistant: {CAUSE}" in recall(root, PRINTER)
    assert 0 < len(read) < len(list(root.glob(".cache/search/text/*"))) / 4


def test_with_a_model_at_hand_other_words_find_the_answer(tmp_path, request):
    root, task = Shelf(tmp_path / "a", *HISTORY).root, "invoice amounts wrong by one penny"
    assert recall(root, task).startswith("Nothing on this")
    request.getfixturevalue("model")
    assert "Rounding happened per line" in recall(root, task)
    assert CAUSE in recall(root, PRINTER)
    assert all(recall(root, unknown).startswith("Nothing on this") for unknown in UNKNOWN)


def test_recall_never_downloads_a_model(root, monkeypatch):
    embedding = pytest.importorskip("exporter.search.embedding")
    monkeypatch.setenv("CONVEXPORT_MODEL", "acme/not-downloaded")
    monkeypatch.setattr(embedding, "_download", None)
    assert CAUSE in recall(root, PRINTER)


def test_search_shows_the_answer_to_a_question_and_the_place_of_a_keyword(root):
    hit = search(root, PRINTER, match="best")[0]
    assert (hit.anchor, hit.snippet) == ("m1", f"The receipts · {CAUSE}")
    assert search(root, "Why are invoices off by a cent?", match="best")[0].snippet.startswith("Rounding happened")
    assert search(root, "invoices cent", match="best")[0].snippet == "Invoices are off by a cent"


@pytest.mark.parametrize(("query", "shown"), [(PRINTER, "status byte"), (ERROR, "exit 2")])
def test_a_printed_hit_has_a_command_that_shows_it(tmp_path, query, shown):
    root = Shelf(tmp_path / "it's mine", *HISTORY).root
    command = re.search("^  convexport (show .*)", run("search", query, "--out", root).out, re.MULTILINE)[1]
    assert shown in run(*shlex.split(command.replace("\\", "/"))).out
