from exporter.model import Attachment
from exporter.sources.claude_code import SOURCE
from tests.homes import Machine, leaks
from tests.sources.homes import fixture_home, rewound
from tests.support import FIXTURES, blocks, read_home, said


def test_the_apps_record_gives_title_and_project_and_uploads_are_attachments():
    takings = read_home(SOURCE, FIXTURES / "cowork")["takings"]
    assert (takings.title, takings.cwd, takings.details["resume"]) == (
        "June takings",
        "/home/ana/bakery",
        "in Claude desktop",
    )
    assert (said(takings, "user"), blocks(takings, Attachment)) == (["Add up June"], [Attachment(None, "june.csv")])


def test_the_audit_log_stands_in_for_a_missing_transcript():
    news = read_home(SOURCE, FIXTURES / "cowork")["news"]
    assert (said(news, "user"), said(news, "assistant"), rewound(news)) == (["Draft the newsletter"], ["Drafted."], [])
    assert news.messages[0].time == "2026-07-01T09:00:01Z"


def test_the_apps_settings_are_not_copied(tmp_path):
    machine = Machine(tmp_path)
    fixture_home("cowork", tmp_path)
    machine.build("--strict")
    assert (len(machine.items()), leaks(machine.out, "stays-in-the-agents-folder", raw=True)) == (2, [])
