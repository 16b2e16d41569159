from exporter.model import Attachment, ToolResult, Usage
from exporter.sources.pi import SOURCE
from tests.sources.homes import events, read_fixture, rewound
from tests.support import FIXTURES, blocks, read_home, said


def test_files_and_skills_are_not_the_persons_words_and_a_rewind_is_marked(tmp_path):
    starter = read_fixture("pi", tmp_path)["starter"]
    assert (starter.title, said(starter, "user")) == ("Starter", ["Is the starter ready?", "Bake today?"])
    assert ("command", "/skill:plan a bake for tomorrow") in events(starter)
    assert (rewound(starter), starter.details) == (["Bake today?", "No."], {})


def test_a_fork_does_not_count_the_tokens_that_it_copied(tmp_path):
    found = read_fixture("pi", tmp_path)
    assert (found["branch"].forked_from, found["branch"].usage) == (found["starter"].id, Usage(30, 4))


def test_oh_my_pi_has_its_title_blobs_sub_agents_and_own_command(tmp_path):
    found = read_fixture("pi", tmp_path)
    crumb, taster = found["crumb"], found["taster"]
    assert (crumb.title, crumb.details["resume"]) == ("Crumb", "omp --resume crumb")
    assert crumb.usage == Usage(35, 5)
    kept, lost = blocks(crumb, Attachment)
    assert (found.assets[kept.path], lost) == (b"tight and even\n", Attachment(None, "application/pdf"))
    assert (taster.parent, blocks(crumb, ToolResult)[0].child) == (crumb.id, taster.id)
    assert (said(crumb, "user"), said(taster, "user")) == (["Judge this crumb"], ["Taste it"])


def test_a_variable_can_name_the_folder_of_sessions(tmp_path):
    sessions = FIXTURES / "pi/.pi/agent/sessions/--home-ana-bakery--"
    assert len(read_home(SOURCE, tmp_path, {"PI_CODING_AGENT_SESSION_DIR": str(sessions)}).conversations) == 2
