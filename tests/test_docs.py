"""The documentation's examples run, and what it names exists."""

import re
import subprocess
import sys
import tempfile
import tomllib

import pytest

import convexport
from exporter.cli.parser import make_parser
from tests.homes import start
from tests.support import ROOT, run, write_lines

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


def test_the_librarys_examples_run(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    names = {}
    for example in examples("library.md", "python"):
        exec(example, names)
    assert names["best"].path.is_relative_to(tmp_path)


def test_every_public_name_is_documented():
    text = (ROOT / "docs/library.md").read_text("utf-8")
    assert [name for name in convexport.__all__ if not re.search(rf"`{name}\b", text)] == []


@pytest.mark.slow
def test_the_library_is_typed_for_its_users(tmp_path):
    (tmp_path / "use.py").write_text("import convexport\nwrong: int = convexport.Archive().search('x')[0].title\n")
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", tmp_path / "use.py"]
    assert 'expression has type "str"' in subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout


@pytest.mark.slow
def test_another_package_adds_a_source_as_the_docs_show(machine, tmp_path):
    package = tmp_path / "packages"
    info = package / "parrot-1.dist-info"
    info.mkdir(parents=True)
    (package / "parrot_source.py").write_text(examples("adding-a-source.md", "python")[0])
    ((group, points),) = tomllib.loads(examples("adding-a-source.md", "toml")[0])["project"]["entry-points"].items()
    (info / "METADATA").write_text("Name: parrot\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\nparrot = {points['parrot']}\nbroken = no_such_module:SOURCE\n")
    for number in range(8):
        write_lines(
            machine.home / f".parrot/p{number}.jsonl", [{"id": "1", "who": "me", "text": "hi", "at": 1780000000}]
        )
    machine.write(".parrot/RULES.md", "Squawk.")
    with start("build", "--home", machine.home, "--out", machine.out, cwd=package) as build:
        _, err = build.communicate()
    assert build.returncode == 0 and "the source 'broken' did not load" in err
    assert (machine.texts("p3"), machine.show("p3")["started"]) == (["hi"], "2026-05-28T20:26:40Z")
    assert len(list(machine.out.glob("memories/_global/parrot/*/*"))) == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"^(`{3,}).*?^\1|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text)):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], anchor


def test_every_command_and_flag_is_documented():
    text, parsers = (ROOT / "docs/commands.md").read_text("utf-8"), [make_parser()]
    for parser in parsers:
        for action in parser._actions:
            if isinstance(action.choices, dict):
                parsers += action.choices.values()
            assert all(flag in text for flag in action.option_strings if flag.startswith("--")), action
        assert parser.prog in text


def test_each_documented_server_names_its_archive():
    unattended = re.findall(r'.*(?:-- convexport mcp|"args").*', (ROOT / "docs/mcp.md").read_text("utf-8"))
    assert len(unattended) >= 3 and all("--out" in line for line in unattended)


def test_the_readmes_answers_are_those_of_the_example(tmp_path):
    run(
        "build",
        "--home",
        ROOT / "fixtures/claude-code",
        "--home",
        ROOT / "fixtures/codex",
        "--no-site",
        "--out",
        tmp_path,
    )
    shown = examples("../README.md", "console")[0].split("$ convexport ")[1:]
    assert len(shown) == 3
    for command, *lines in map(str.splitlines, shown):
        printed = run(*command.split(), "--out", tmp_path).out
        assert [line for line in lines if line.removesuffix(" …") not in printed] == []
