"""What the user does to the Markdown survives."""

import shutil

import frontmatter
import pytest

from exporter.archive import saving
from tests.support import write_lines


def edit(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new), "utf-8")


@pytest.fixture
def file(machine):
    machine.claude("s1", "question", "first answer")
    machine.build()
    return machine.markdown("s1")


def test_added_front_matter_survives(machine, file):
    edit(file, "format: 2\n", "format: 2\ntags:\n  - billing\nread: 2026-05-01\n")
    machine.claude("s1", "more", start=2)
    machine.build()
    header = frontmatter.load(file)
    assert (header["tags"], str(header["read"]), header["updated"]) == (
        ["billing"],
        "2026-05-01",
        "2026-03-01T10:00:02Z",
    )


def test_an_edited_body_keeps_its_edits_while_new_messages_are_appended(machine, file):
    edit(file, "first answer", "my own words")
    machine.build()
    for number, text in enumerate(["second", "third"], 2):
        machine.claude("s1", text, start=number)
        machine.build()
    assert machine.texts("s1") == ["question", "my own words", "second", "third"]


def test_a_message_that_the_user_cut_stays_out_until_a_reset(machine, file):
    text = file.read_text("utf-8")
    file.write_text(text[: text.index("<!-- cx:assistant")].rstrip(), "utf-8")
    machine.claude("s1", "second", start=2)
    machine.build()
    assert machine.texts("s1") == ["question", "second"]
    machine.build("--reset", "s1")
    assert machine.texts("s1") == ["question", "first answer", "second"]


def test_reset_gives_the_bytes_that_were_first_written(machine, file):
    original = file.read_bytes()
    edit(file, "first answer", "my own words")
    machine.session_file("s1").unlink()
    machine.build("--reset", "s1")
    assert file.read_bytes() == original


def test_an_edited_conversation_still_goes_on_in_parts(machine, file, monkeypatch):
    monkeypatch.setattr(saving, "PART_SIZE", 500)
    edit(file, "first answer", "my own words")
    for number in range(2, 6):
        machine.claude("s1", str(number) * 200, start=number)
        machine.build()
    assert len(list(file.parent.iterdir())) > 2
    assert [text[:6] for text in machine.texts("s1")] == ["questi", "my own", "222222", "333333", "444444", "555555"]


def test_a_file_that_the_user_moved_is_updated_where_it_is(machine, file):
    moved = file.rename(machine.out / "conversations/favourite.md")
    machine.claude("s1", "more", start=2)
    machine.build()
    assert list((machine.out / "conversations").rglob("*.md")) == [moved]
    assert machine.texts("s1")[-1] == "more"


def test_a_file_with_broken_front_matter_is_reported_and_never_overwritten(machine, file):
    edit(file, "format: 2\n", "format: 2\ntags: [open\n")
    broken = file.read_bytes()
    machine.claude("s1", "more", start=2)
    assert f"{file}: its front matter is not valid YAML" in machine.build().err
    assert [path.read_bytes() for path in file.parent.iterdir()] == [broken]
    edit(file, "[open", "[open]")
    machine.build()
    assert machine.texts("s1")[-1] == "more"


def test_the_users_own_notes_among_the_files_are_left_alone(machine, file):
    (file.parent / "README.md").write_text("# Notes\n")
    machine.build("--strict")
    assert (file.parent / "README.md").read_text() == "# Notes\n"


def test_two_files_of_one_conversation_become_one(machine, file):
    short = file.read_bytes()
    machine.claude("s1", "more", start=2)
    machine.build()
    shutil.rmtree(machine.home / ".claude")
    shutil.rmtree(machine.out / "raw")
    (file.parent / "0-from-another-machine.md").write_bytes(short)
    machine.build("--strict")
    assert len(list(file.parent.iterdir())) == 1
    assert machine.texts("s1") == ["question", "first answer", "more"]


def test_a_title_that_the_user_changed_outlasts_the_agents(machine, file):
    edit(file, "title: question", "title: My title")
    for number in (2, 3):
        write_lines(machine.claude("s1", "more", start=number), [{"type": "ai-title", "aiTitle": f"Its {number}"}], "a")
        machine.build()
        assert machine.show("s1")["title"] == "My title"
    machine.build("--reset", "s1")
    assert machine.show("s1")["title"] == "Its 3"


def test_words_cut_from_the_last_line_stay_out_even_with_no_final_line_end(machine, file):
    file.write_text(file.read_text("utf-8").replace("first answer\n", "answer"), "utf-8")
    machine.build()
    assert machine.texts("s1") == ["question", "answer"]
    machine.run("verify")
