"""Editor folders, and what must hold for every source that lives in an editor."""

import codecs
import json
import sqlite3
from pathlib import Path

import pytest

from exporter.sources.common import editors, steps
from exporter.sources.common.base import ProjectFolder
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.notes import Notes
from exporter.sources.registry import all_sources
from tests.sources.homes import fixture_home
from tests.support import read_home, run, tree

PRIVATE = b"stays-in-the-agents-folder"
each_source = pytest.mark.parametrize("key", ["cursor", "copilot", "trae", "cline", "roo-code"])


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def workspace_cwd(tmp_path, text):
    write(tmp_path / "Code/User/workspaceStorage/w/workspace.json", text)
    scan = Scan(Home(tmp_path), Notes())
    return editors.storages(tmp_path / "Code/User", scan)[1].cwd, [problem.kind for problem in scan.notes.problems]


@pytest.mark.parametrize(
    ("recorded", "cwd"),
    [
        ({"folder": "vscode-remote://wsl%2BUbuntu/srv/shop"}, "/srv/shop"),
        ({"workspace": "file:///srv/shop/all.code-workspace"}, "/srv/shop"),
        ({"workspace": "file:///c%3A/shop/all.code-workspace"}, r"c:\shop"),
        ({"workspace": "file:///home/ada/.config/Code/Workspaces/17/workspace.json"}, None),
        ({}, None),
    ],
)
def test_a_workspace_gives_its_folder(tmp_path, recorded, cwd):
    assert workspace_cwd(tmp_path, json.dumps(recorded)) == (cwd, [])


@pytest.mark.parametrize("root", ['{"path": "../../../../shop"}', '{"uri": "file:///home/ada/shop"}'])
def test_an_unsaved_multi_root_workspace_gives_its_first_root(tmp_path, root):
    write(tmp_path / "Code/Workspaces/17/workspace.json", f'{{ // roots\n"folders": [{root}, {{"path": "/x"}},]}}')
    recorded = '{"workspace": "file:///home/ada/.config/Code/Workspaces/17/workspace.json"}'
    assert workspace_cwd(tmp_path, recorded) == ("/home/ada/shop", [])


def test_a_broken_workspace_file_is_reported(tmp_path):
    assert workspace_cwd(tmp_path, '{"folder": ') == (None, ["corrupt"])


def test_an_extension_is_found_in_any_editor_and_on_any_server(tmp_path):
    users = [
        "AppData/Roaming/Fork/User",
        ".cursor-server/data/User",
        ".local/share/code-server/User",
        "usb/user-data/User",
    ]
    wanted = {tmp_path / user / "globalStorage/some.agent" for user in users}
    for folder in wanted:
        folder.mkdir(parents=True)
    found = editors.extension_folders(Home(tmp_path, {"VSCODE_PORTABLE": str(tmp_path / "usb")}), "some.agent")
    assert {folder for folder in found if folder.exists()} == wanted


@each_source
def test_the_fixture_reads_with_no_problem_and_unique_keys(key, tmp_path):
    read = read_home(all_sources()[key], fixture_home(key, tmp_path))
    assert (read.notes.problems, dict(read.notes.unknown_kinds)) == ([], {})
    assert [m.key for conversation in read.conversations for m in conversation.messages if "#" in m.key] == []


@pytest.mark.slow
@each_source
def test_a_build_copies_no_credential_and_changes_no_source(key, tmp_path):
    home, out = fixture_home(key, tmp_path), tmp_path / "out"
    before = tree(home, times=True)
    assert any(PRIVATE in data for data, _ in before.values())
    run("build", "--home", home, "--out", out, "--source", key, "--no-site", "--strict")
    run("restore", "--to", tmp_path / "restored", "--out", out)
    copies = {**tree(out), **tree(tmp_path / "restored")}
    assert [name for name, data in copies.items() if PRIVATE in data] == []
    assert tree(tmp_path / "restored")
    assert tree(home, times=True) == before


@each_source
def test_discovery_opens_nothing_when_nothing_changed(key, tmp_path, monkeypatch):
    source, home = all_sources()[key], Home(fixture_home(key, tmp_path))
    roots, first = steps.existing(source.locations(home), Notes(), set()), Scan(home, Notes())
    items = list(source.discover(roots, first))
    again = Scan(home, Notes(), first.remembered)
    with monkeypatch.context() as patch:
        patch.delattr(sqlite3, "connect")
        patch.delattr("os.open")
        later = list(source.discover(roots, again))
    assert (later, again.notes.problems) == (items, [])


@each_source
def test_a_bom_crlf_key_order_and_blank_lines_change_nothing(key, tmp_path):
    home = fixture_home(key, tmp_path)
    expected = read_home(all_sources()[key], home).conversations
    for path in home.rglob("*"):
        if path.suffix == ".jsonl":
            text = "\n\n".join(json.dumps(json.loads(line), sort_keys=True) for line in path.read_bytes().splitlines())
        elif path.suffix == ".json" and path.name != "settings.json":
            text = json.dumps(json.loads(path.read_bytes()), sort_keys=True, indent=1)
        elif path.suffix == ".txt" and path.parent.name == "agent-transcripts":
            text = path.read_text("utf-8")
        else:
            continue
        path.write_bytes(codecs.BOM_UTF8 + f"\n{text}\n\n".replace("\n", "\r\n").encode())
    read = read_home(all_sources()[key], home)
    assert (read.conversations, read.notes.problems) == (expected, [])


@pytest.mark.parametrize(
    ("key", "project", "rules"),
    [
        ("cursor", "garden", [".cursor/rules/beds/naming.mdc", ".cursorrules"]),
        ("copilot", "library", [".github/copilot-instructions.md", ".github/instructions/sql.instructions.md"]),
        ("trae", "race", [".trae/rules/project_rules.md"]),
        ("cline", "harbour", [".clinerules/charts.md"]),
        ("roo-code", "hives", [".roo/rules/weights.md", ".roorules-ask"]),
    ],
)
def test_a_project_gives_its_rule_files_and_agents_md_only_where_the_source_worked(key, project, rules, tmp_path):
    home = fixture_home(key, tmp_path)
    write(home / project / "AGENTS.md", "For every agent.")

    def found(*sources):
        folder = ProjectFolder(home / project, "/recorded", set(sources))
        items = list(all_sources()[key].discover_in_project(folder, Scan(Home(home), Notes())))
        assert {item.facts["cwd"] for item in items} == {"/recorded"}
        return sorted(Path(item.files[0].label).relative_to(project).as_posix() for item in items)

    assert found(key) == [*rules, "AGENTS.md"]
    assert "AGENTS.md" not in found("codex")
