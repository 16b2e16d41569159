"""What the user does to the Markdown survives."""

import json
import re
import shutil

import frontmatter
import pytest

from exporter.archive import layout
from tests.homes import claude_records, leaks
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
    edit(file, "format: 3\n", "format: 3\ntags:\n  - billing\nread: 2026-05-01\n")
    machine.claude("s1", "more", start=2)
    machine.build()
    header = frontmatter.load(file)
    assert (header["tags"], str(header["read"]), header["updated"]) == (
        ["billing"],
        "2026-05-01",
        "2026-03-01T10:00:02Z",
    )


@pytest.mark.slow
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
    monkeypatch.setattr(layout, "PART_SIZE", 500)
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
    assert list((machine.out / "conversations").rglob("[!R]*.md")) == [moved]
    assert machine.texts("s1")[-1] == "more"


def test_a_file_with_broken_front_matter_is_reported_and_never_overwritten(machine, file):
    edit(file, "format: 3\n", "format: 3\ntags: [open\n")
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


def with_calls(machine):
    """Two calls side by side. Claude Code records the second after the result of the first."""
    records = list(claude_records("s2", ["question", "* a *list*", "", "", "", "", "", "done"]))
    for number, name in ((2, "a"), (4, "b")):
        call = {
            "type": "tool_use",
            "id": name,
            "name": "Write",
            "input": {"file_path": "a.js", "content": f"{name}='x'"},
        }
        records[number] |= {"type": "assistant", "message": records[1]["message"] | {"content": [call]}}
        result = {"type": "tool_result", "tool_use_id": name, "content": f"wrote {name}  \nand more"}
        records[number + 1] |= {"type": "user", "message": {"role": "user", "content": [result]}}
    records[6]["message"]["content"] = "thanks"
    return records


def like_prettier(file):
    text = re.sub(r"(?m)^(<!-- cx:.* -->)\n(?!<)", r"\1\n\n", file.read_text("utf-8"))
    text = text.replace("* a *list*", "- a _list_").replace("a='x'", 'a = "x";').replace("  \n", "\n")
    file.write_text(re.sub(r"'(2026.*Z)'", r'"\1"', text), "utf-8")


def test_a_call_added_to_an_earlier_reply_is_appended_to_an_edited_file(machine):
    records = with_calls(machine)
    write_lines(machine.session_file("s2"), records[:4])
    machine.build()
    edit(machine.markdown("s2"), "\nquestion\n", "\nmy question\n")
    for count in (5, 6, 8):
        write_lines(machine.session_file("s2"), records[:count])
        machine.build()
    blocks = [block for message in machine.show("s2")["messages"] for block in message["blocks"]]
    assert [(b["type"][5:], b["call_id"]) for b in blocks if "call_id" in b] == [
        *(("call", "a"), ("result", "a"), ("call", "b"), ("result", "b"))
    ]


def test_a_build_undoes_what_a_formatter_did_and_keeps_what_the_person_did(machine):
    write_lines(machine.session_file("s2"), with_calls(machine))
    machine.build()
    file, before = machine.markdown("s2"), machine.markdown("s2").read_text("utf-8")
    like_prettier(file)
    machine.build()
    assert file.read_text("utf-8") == before
    like_prettier(file)
    edit(file, "\nthanks\n", "\n**thanks**!\n")
    machine.build()
    assert file.read_text("utf-8") == before.replace("\nthanks\n", "\n\n**thanks**!\n")


def test_a_formatted_file_reads_as_the_same_blocks_with_no_source(machine):
    write_lines(machine.session_file("s2"), with_calls(machine))
    machine.build()

    def shape():
        return [[(b["type"], list(b.get("input", ()))) for b in m["blocks"]] for m in machine.show("s2")["messages"]]

    before = shape()
    like_prettier(machine.markdown("s2"))
    assert shape() == before and machine.texts("s2")[0] == "question"


def test_front_matter_that_lost_its_quotes_reads_the_same(machine, file):
    edit(file, "title: question", "title: 12:30\ngit_branch: no\ndetails:\n  agent_version: 2026-01-01")
    shown = machine.show("s1")
    assert (shown["title"], shown["git_branch"]) == ("12:30", "no")


@pytest.mark.parametrize("source_left", [True, False])
def test_text_added_by_hand_is_shown_and_found_as_a_note(machine, file, source_left):
    if not source_left:
        shutil.rmtree(machine.home / ".claude")
        shutil.rmtree(machine.out / "raw")
    edit(file, "\n# question\n", "\n# question\n\nAbout the okapi.\n")
    file.write_text(file.read_text("utf-8") + "Ask the *ibex*.\n", "utf-8")
    machine.build(site=True)
    said = [(m["kind"] or m["role"], m["blocks"][0]["text"]) for m in machine.show("s1")["messages"]]
    assert said == [
        *(("note", "About the okapi."), ("user", "question")),
        *(("assistant", "first answer"), ("note", "Ask the *ibex*.")),
    ]
    page = (machine.out / machine.show("s1")["page"]).read_text("utf-8")
    assert page.count("Your note") == 2 and "<em>ibex</em>" in page
    assert all(machine.run("search", word, "--json").json["items"] for word in ("okapi", "ibex"))


def test_a_paragraph_put_into_a_reply_is_a_note_and_stays_one_as_the_conversation_grows(machine):
    machine.claude("s1", "question", "first\n\nsecond")
    machine.build()
    edit(machine.markdown("s1"), "first\n", "first\n\nWrong!\n")
    machine.claude("s1", "more", start=2)
    machine.build()
    assert machine.texts("s1") == ["question", "first\n\nsecond", "Wrong!", "more"]
    machine.build("--reset", "s1")
    assert machine.texts("s1") == ["question", "first\n\nsecond", "more"]


def test_a_title_changed_along_with_the_text_outlasts_the_agents(machine, file):
    edit(file, "title: question", "title: My title")
    edit(file, "first answer", "my own words")
    write_lines(machine.session_file("s1"), [{"type": "ai-title", "aiTitle": "Its own"}], "a")
    machine.build()
    assert machine.show("s1")["title"] == "My title"


@pytest.mark.parametrize("title", ["👨‍👩‍👧 family", "two\tcolumns 😀"])
def test_emoji_stand_as_themselves_in_the_front_matter(machine, file, title):
    edit(file, "title: question", f"title: {json.dumps(title, ensure_ascii=False)}")
    machine.claude("s1", "more", start=2)
    machine.build()
    assert "\\U" not in file.read_text("utf-8") and frontmatter.load(file)["title"] == title


def test_a_file_with_broken_front_matter_can_be_forgotten(machine, file):
    edit(file, "format: 3\n", "format: 3\ntags: [open\n")
    machine.run("forget", "s1", "--yes")
    machine.build("--strict")
    assert leaks(machine.out, "first answer", raw=True) == []
