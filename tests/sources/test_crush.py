import shutil

from exporter.activity.recognition import actions
from exporter.model import Image
from exporter.sources.crush import SOURCE
from tests.sources.homes import events, fixture_home, read_fixture
from tests.support import blocks, read_home, write_lines


def test_messages_go_by_row_and_errors_and_summaries_are_events(tmp_path):
    labels = read_fixture("crush", tmp_path)["labels"]
    assert (labels.messages[0].role, len(blocks(labels, Image)), labels.cwd) == ("user", 1, "/home/ana/bakery")
    assert [action.outcome for action in actions(labels.messages)] == ["succeeded", "failed"]
    assert events(labels) == [("error", "Forbidden"), ("compaction", "Labels wait for paper.")]


def test_a_sub_agent_names_its_call_and_a_title_request_is_no_conversation(tmp_path):
    labels, agent = read_fixture("crush", tmp_path).conversations
    assert (agent.parent, agent.parent_call, agent.title) == (labels.id, "call", "")


def test_a_project_that_crush_does_not_list_is_found_by_the_search(tmp_path):
    home = fixture_home("crush", tmp_path)
    shutil.rmtree(home / ".local")
    assert read_home(SOURCE, home)["labels"].cwd == str(home / "bakery")


def test_a_listed_folder_outside_a_given_home_is_not_read(tmp_path):
    elsewhere = fixture_home("crush", tmp_path) / "bakery"
    listed = {"projects": [{"path": str(elsewhere), "data_dir": ".crush"}]}
    write_lines(tmp_path / "other/.local/share/crush/projects.json", [listed])
    assert read_home(SOURCE, tmp_path / "other").conversations == []
