from exporter.activity.recognition import actions
from exporter.model import Image, Thinking, Usage
from exporter.sources.continue_dev import SOURCE
from tests.sources.homes import events, fixture_home, read_fixture
from tests.support import blocks, read_home, said


def test_each_call_has_one_result_and_attached_context_and_summaries_are_events(tmp_path):
    rota = read_fixture("continue", tmp_path).one
    edit, command = actions(rota.messages)
    assert (edit.changes[0].new, len(edit.results), command.outcome) == ("Ben", 1, "refused")
    assert events(rota) == [("context", "rota.md\nMonday: Ana"), ("compaction", "Ben has Monday.")]
    assert (said(rota, "assistant"), len(blocks(rota, Image)), blocks(rota, Thinking)) == (
        [],
        1,
        [Thinking("One name.")],
    )
    assert (rota.cwd, rota.started, rota.usage) == ("/home/ana/bakery", "2026-07-01T09:00:00Z", Usage(20, 6, 10))


def test_a_file_that_is_cut_short_gives_its_whole_messages(tmp_path):
    file = fixture_home("continue", tmp_path) / ".continue/sessions/rota.json"
    file.write_text(file.read_text().partition("One name")[0])
    found = read_home(SOURCE, tmp_path / "home")
    assert (said(found.one, "user"), found.notes.problems[0].kind) == (["Give Monday to Ben"], "corrupt")
