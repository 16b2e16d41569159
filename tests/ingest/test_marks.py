"""Marks can be seen and taken back, and only a mended rule or the user lifts one."""

import re
import shutil
import sys

import pytest

from exporter.redact import mends
from tests.homes import Machine, leaks
from tests.redact.fakes import draw
from tests.support import tree

TYPE = "Uint8Array"
CODE = f"interface Signer {{\n  privateKey: {TYPE};\n}}"
PASSWORD = "Zq7" + draw(14)


def as_format_2(machine):
    """Makes the archive look as the release of format 2 left it, which noted no rules."""
    for file in [*machine.out.glob("conversations/*/*/*.md"), machine.out / ".convexport"]:
        text = re.sub(r"hidden_by:\n(  .*\n)+", "", file.read_text("utf-8"))
        file.write_bytes(re.sub(r"(?m)^format(:| =) \d+$", r"format\1 2", text).encode())
    shutil.rmtree(machine.out / ".cache")


def old_archive(machine, hidden, *texts, **fields):
    """In which `hidden` has the mark that both a literal and a false alarm left."""
    machine.settings(f"[redact]\nliterals = {hidden!r}\n", "site.local.toml")
    machine.claude("s1", *texts, **fields)
    machine.build()
    machine.settings("", "site.local.toml")
    as_format_2(machine)


def hidden(machine, *arguments):
    return machine.run("verify", "--hidden", *arguments, "--json").json


def test_the_front_matter_names_the_rules_and_not_the_text(machine):
    machine.settings('[redact]\nliterals = ["acme_bank"]\n', "site.local.toml")
    machine.claude("s1", f"acme_bank uses postgres://app:{PASSWORD}@db/shop")
    machine.build()
    text = machine.markdown("s1").read_text("utf-8")
    assert re.search(r"hidden_by:\n  secret: \[literal\]\n  url-password: \[[a-z-]+\]\n", text)


def test_an_upgrade_lifts_a_false_mark_and_leaves_that_of_a_lost_literal(machine):
    texts = [f"Why is a {TYPE} slow for Northwind?", CODE]
    old_archive(machine, [TYPE, "northwind"], *texts)
    shutil.rmtree(machine.home / ".claude")
    machine.build(site=True)
    assert machine.texts("s1") == [f"Why is a {TYPE} slow for [REDACTED:secret]?", CODE]
    assert "uint8array" in machine.show("s1")["path"]
    assert leaks(machine.out, "northwind") == []
    before = tree(machine.out)
    machine.build(site=True)
    assert tree(machine.out) == before


def test_a_mended_archive_is_the_same_as_a_new_one(machine, tmp_path):
    fields = {"cwd": "/home/dev/code/oauth2-proxy"}
    texts = ["Deploy oauth2-proxy", "config:\n  existingSecret: oauth2-proxy\n"]
    old_archive(machine, ["oauth2-proxy"], *texts, **fields)
    machine.build()
    new = Machine(tmp_path / "new")
    new.claude("s1", *texts, **fields)
    new.build()
    assert machine.show("s1")["project"] == "code/oauth2-proxy"
    assert tree(machine.out / "conversations") == tree(new.out / "conversations")


def test_a_lost_literal_stays_hidden_although_it_once_stands_as_a_type(machine):
    old_archive(machine, ["AcmeBank"], "This is for AcmeBank", "interface A {\n  secret: AcmeBank;\n}")
    machine.build()
    assert leaks(machine.out, "AcmeBank") == []


def test_a_false_mark_is_lifted_beside_an_edit(machine):
    old_archive(machine, [TYPE], "first", CODE, "third")
    file = machine.markdown("s1")
    file.write_bytes(file.read_bytes().replace(b"\nthird\n", b"\nmy own words\n"))
    machine.build()
    assert machine.texts("s1") == ["first", CODE, "my own words"]


def test_without_raw_the_marks_stay_and_the_build_says_so_and_a_later_one_with_raw_mends(machine, tmp_path):
    old_archive(machine, [TYPE], "hello", CODE)
    shutil.rmtree(machine.home / ".claude")
    shutil.move(machine.out / "raw", tmp_path / "raw")
    assert "1 mark could not be checked" in machine.build().err
    assert TYPE not in machine.texts("s1")[1]
    assert hidden(machine) == {"items": [], "unknown": 1}
    machine.settings(f"[redact]\nallow = ['{TYPE}']\n")
    assert "1 mark could not be checked" in machine.build().err
    assert "could not be checked" not in machine.build().err
    machine.settings("")
    shutil.copytree(tmp_path / "raw", machine.out / "raw", dirs_exist_ok=True)
    machine.build()
    assert machine.texts("s1")[1] == CODE


def test_a_machine_that_lacks_the_literal_never_lifts_its_mark(machine):
    machine.settings(f"[redact]\nliterals = ['{TYPE}']\n", "site.local.toml")
    machine.claude("s1", "hello", CODE)
    machine.build()
    machine.settings("", "site.local.toml")
    shutil.rmtree(machine.out / ".cache")
    machine.build()
    assert leaks(machine.out, TYPE) == []


def test_only_a_mend_by_name_lifts_the_marks_of_a_built_in_rule(machine, monkeypatch):
    machine.claude("s1", "hello", f"DB_PASSWORD={PASSWORD}")
    machine.build()
    (rule,) = [item["rule"] for item in hidden(machine)["items"]]
    machine.settings("[redact]\nbuilt_in = false\n")
    monkeypatch.setitem(mends.MENDS, "another-rule", lambda kind, places: True)
    machine.build()
    assert leaks(machine.out, PASSWORD) == []
    monkeypatch.setitem(mends.MENDS, rule, lambda kind, places: places[0].secret == PASSWORD)
    machine.build()
    assert machine.texts("s1")[1] == f"DB_PASSWORD={PASSWORD}"
    assert "hidden_by" not in machine.markdown("s1").read_text("utf-8")


def test_verify_lists_what_is_hidden_without_printing_it_or_writing_anything(machine):
    machine.settings('[redact]\nliterals = ["northwind"]\n', "site.local.toml")
    machine.claude("s1", "hello", f"DB_PASSWORD={PASSWORD}", f"try {PASSWORD} at northwind")
    machine.claude("s2", "nothing here")
    machine.build()
    machine.settings("", "site.local.toml")
    before = tree(machine.out, times=True)
    password, literal = hidden(machine)["items"]
    assert (password["text"], password["count"], password["first"]["message"]) == (PASSWORD[:4] + "…", 2, 1)
    assert (literal["text"], literal["rule"], literal["first"]["message"]) == ("nor…", "literal", 2)
    assert hidden(machine, "s2") == {"items": [], "unknown": 0}
    assert PASSWORD[:5] not in machine.run("verify", "--hidden").out
    assert "only on a terminal" in machine.run("verify", "--hidden", "--whole", status=2).err
    assert tree(machine.out, times=True) == before


def test_on_a_terminal_verify_gives_the_line_that_brings_a_text_back(machine, monkeypatch, capsys):
    from exporter.cli import main

    machine.claude("s1", "hello", f"DB_PASSWORD={PASSWORD}.x+y")
    machine.build()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    main(["verify", "--hidden", "--whole", "--out", str(machine.out)])
    machine.settings(f"[redact]\nallow = [{capsys.readouterr().out.rpartition('redact.allow: ')[2]}]\n")
    machine.build()
    assert machine.texts("s1")[1] == f"DB_PASSWORD={PASSWORD}.x+y"


@pytest.mark.parametrize("how", ["command", "file", "before it was known"])
def test_a_note_shares_its_conversations_secrets_and_raw_keeps_what_it_said(machine, how):
    later = how == "before it was known"
    machine.claude("s1", "hello", "hi" if later else f"DB_PASSWORD={PASSWORD}")
    machine.build()
    if how == "file":
        (machine.out / "notes").mkdir()
        (machine.out / f"notes/{machine.show('s1')['id']}.md").write_text(f"It was {PASSWORD} all along.")
    else:
        machine.run("note", "s1", f"It was {PASSWORD} all along.")
    if later:
        machine.claude("s1", f"DB_PASSWORD={PASSWORD}", start=2)
    machine.build(site=True)
    assert [note["text"] for note in machine.show("s1")["notes"]] == ["It was [REDACTED:password] all along."]
    assert leaks(machine.out, PASSWORD) == []
    assert [name for name in leaks(machine.out, "all along", raw=True) if name.startswith("raw/notes/")]
    assert [item["count"] for item in hidden(machine)["items"]] == [2]
    machine.run("forget", "s1", "--yes")
    assert leaks(machine.out, "all along", raw=True) == []


def test_allow_brings_back_what_was_hidden_in_a_note(machine):
    machine.claude("s1", "hello")
    machine.build()
    machine.run("note", "s1", f"Set DB_PASSWORD={PASSWORD} in the example.")
    assert leaks(machine.out, PASSWORD) == []
    machine.settings(f"[redact]\nallow = ['{PASSWORD}']\n")
    machine.build()
    assert machine.show("s1")["notes"][0]["text"] == f"Set DB_PASSWORD={PASSWORD} in the example."


def test_raw_keeps_an_edit_in_which_something_is_hidden(machine):
    machine.claude("s1", "hello", "hi")
    machine.build()
    with machine.markdown("s1").open("a", encoding="utf-8") as file:
        file.write(f"\nMine: DB_PASSWORD={PASSWORD}\n")
    machine.build()
    assert [name[:10] for name in leaks(machine.out, PASSWORD, raw=True)] == ["raw/notes/"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_note_that_is_not_utf_8_is_named_and_left_alone(machine, encoding):
    machine.claude("s1", "hello")
    machine.build()
    note = machine.out / f"notes/{machine.show('s1')['id']}.md"
    note.parent.mkdir()
    note.write_bytes(data := f"Grüße, DB_PASSWORD={PASSWORD}".encode(encoding))
    assert f"{note}: it is not saved as UTF-8" in machine.build(site=True).err
    assert (note.read_bytes(), machine.show("s1")["notes"]) == (data, [])


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_conversation_that_is_not_utf_8_is_named_and_left_alone(machine, encoding):
    machine.claude("s1", "hello", "hi")
    machine.build()
    file = machine.markdown("s1")
    file.write_bytes(data := (file.read_text("utf-8") + "\nGrüße\n").encode(encoding, "replace"))
    assert f"{file}: it is not saved as UTF-8" in machine.build().err
    assert (file.read_bytes(), list(file.parent.iterdir())) == (data, [file])


def test_no_cache_outlives_a_new_literal(machine):
    machine.write(".claude/projects/-home-dev-acme-bank/memory/MEMORY.md", "Use tabs.")
    machine.write(".claude/projects/-home-dev-acme-bank/memory/other.md", "Use spaces.")
    session = machine.claude("s1", "hello", "hi", cwd="/home/dev/acme_bank")
    session.rename(machine.home / ".claude/projects/-home-dev-acme-bank/s1.jsonl")
    machine.build()
    machine.settings('[redact]\nliterals = ["acme_bank"]\n', "site.local.toml")
    machine.build()
    assert leaks(machine.out, "acme-bank") + leaks(machine.out, "acme_bank") == []


def test_a_word_that_turns_out_to_be_a_secret_leaves_a_site_that_is_not_being_built(machine):
    machine.claude("s1", f"I typed {PASSWORD} there", "hi")
    machine.build(site=True)
    machine.claude("s1", f"DB_PASSWORD={PASSWORD}", start=2)
    assert "git history still holds it" in machine.build().err
    assert leaks(machine.out, PASSWORD) == []
