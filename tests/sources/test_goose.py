from exporter.activity.recognition import actions
from exporter.model import Usage
from tests.homes import Machine
from tests.sources.homes import events, execute, fixture_home, read_fixture
from tests.support import said

DELIVERIES = "20260701_1-20260701090000"


def test_compaction_repeats_no_prompt_and_makes_up_no_reply(tmp_path):
    one = read_fixture("goose", tmp_path)[DELIVERIES]
    assert (said(one, "user"), said(one, "assistant")) == (["Plan the deliveries", "Add the school"], ["Added."])
    assert events(one) == [("compaction", "The route goes south.")]
    (edit,) = actions(one.messages)
    assert (edit.changes[0].new, edit.output, one.usage, one.models) == ("south", "Edited.", Usage(40, 6), ["gpt-5.4"])
    assert one.details["resume"] == "goose session --resume --session-id 20260701_1"


def test_a_migrated_file_stands_once_and_a_sub_agent_names_its_parent(tmp_path):
    found = read_fixture("goose", tmp_path)
    assert said(found["20250901_080000"], "user") == ["Is the van free?", "Book it"]
    assert found["20260701_2-20260701090005"].parent == found[DELIVERIES].id


def test_two_machines_first_sessions_of_a_day_stay_apart(tmp_path):
    machine, other = Machine(tmp_path), fixture_home("goose", tmp_path / "other")
    fixture_home("goose", tmp_path)
    change = "UPDATE sessions SET created_at = '2026-07-01 11:30:00' WHERE id = '20260701_1'"
    execute(other / ".local/share/goose/sessions/sessions.db", change)
    machine.build("--home", other)
    assert [item["title"] for item in machine.items()].count("Deliveries") == 2
