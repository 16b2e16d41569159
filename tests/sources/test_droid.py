from exporter.activity.talk import talk
from exporter.model import Usage
from tests.sources.homes import events, read_fixture, rewound
from tests.support import said


def test_reminders_notices_and_attached_files_are_not_the_persons_words(tmp_path):
    menu = read_fixture("droid", tmp_path)["menu"]
    assert said(menu, "user") == ["Shorten @menu.md", "Spelt", "Drop both", "Keep the rye"]
    assert ([kind for kind, _ in events(menu)], rewound(menu)) == (["context", "notification"], ["Drop both"])
    assert (menu.title, menu.usage) == ("", Usage(9, 3, 2, 1))
    assert [one.text for one in talk(menu.messages) if one.kind == "question"] == ["Drop which?\n- Rye\n- Spelt"]


def test_a_sub_agent_in_the_older_place_names_its_call(tmp_path):
    found = read_fixture("droid", tmp_path)
    assert (found["sales"].parent, found["sales"].parent_call, found["sales"].title) == (
        found["menu"].id,
        "t",
        "Sales check",
    )
