from exporter.activity.recognition import actions
from exporter.model import ToolResult, Usage
from exporter.sources.mistral_vibe import SOURCE
from tests.sources.homes import events, fixture_home, read_fixture
from tests.support import blocks, read_home, said


def test_a_shell_escape_is_a_command_and_a_sub_agent_is_tied_to_its_task(tmp_path):
    found = read_fixture("mistral-vibe", tmp_path)
    scones, butter = found["scones"], found["butter"]
    assert (said(scones, "user"), events(scones)[0]) == (["Scale the scones"], ("command", "!ls"))
    assert blocks(scones, ToolResult) == [
        ToolResult("t", "response: Enough.", child=butter.id),
        ToolResult("b", "bash failed", True),
    ]
    assert (butter.parent, scones.models, scones.usage) == (scones.id, ["devstral-small"], Usage(20, 4))


def test_a_session_that_version_3_imported_goes_on_as_one_with_its_journal_replayed(tmp_path):
    found = read_fixture("mistral-vibe", tmp_path)
    jam = found["jam"]
    assert (len(found.conversations), jam.title, jam.details["resume"]) == (3, "Jam", "vibe --resume resumed")
    assert (said(jam, "user"), said(jam, "assistant")) == (["Which jam?", "How many jars?"], ["Plum.", "Twelve."])
    assert (actions(jam.messages)[0].output, jam.usage) == ("12", Usage(26, 5, 4))


def test_an_import_whose_original_is_gone_has_the_same_messages(tmp_path):
    before = read_fixture("mistral-vibe", tmp_path)["jam"]
    (tmp_path / "home/.vibe/logs/session/session_20251210_080000_jam.json").unlink()
    assert read_home(SOURCE, tmp_path / "home")["jam"].messages == before.messages


def test_the_settings_can_name_another_folder(tmp_path):
    home = fixture_home("mistral-vibe", tmp_path)
    (home / ".vibe/logs/session").rename(home / "chats")
    (home / ".vibe/config.toml").write_text('[session_logging]\nsave_dir = "/home/ana/chats"\n')
    assert len(read_home(SOURCE, home).conversations) == 3
