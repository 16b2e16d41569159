import pytest

from exporter.model import Thinking, Usage
from exporter.sources.aider import SOURCE
from exporter.sources.common.base import ProjectFolder
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.notes import Notes
from tests.sources.homes import fixture_home
from tests.support import blocks, read_home, run, said, write_lines

NAME = ".aider.chat.history.md"
START = "\n# aider chat started at 2026-01-02 03:04:05\n\n> aider  \n> Aider v0.86.1  \n"
RUN = START + "\n#### Hello  \n\nHi.\n\n"


def history(folder, text=RUN, name=NAME):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text.encode())
    return folder


def test_a_run_keeps_prompts_replies_and_notices_apart(tmp_path):
    read = read_home(SOURCE, fixture_home("aider", tmp_path))
    found = read.one
    assert (found.started, found.cwd) == ("2026-02-03T19:15:00", str(tmp_path / "home/code/kiln"))
    assert said(found, "user") == ["Why does the glaze crack?", "Slow it down.\n\nKeep the peak."]
    assert said(found, "assistant")[0] == "#### Cooling\n\n> Never open a hot kiln.\n\nIt cools too fast."
    assert said(found, "event")[-1].endswith("Cool more slowly\n\nThe glaze cracked at 150 an hour.")
    assert blocks(found, Thinking) == [Thinking("The ramp looks steep.")]
    replies = [(m.model, m.usage) for m in found.messages if m.role == "assistant"]
    assert replies == [("o3", Usage(2000, 45, 1200)), ("o3", None), ("gpt-4.1", None)]
    assert [memory.title for memory in read.memories] == ["CONVENTIONS.md"]


def test_line_ends_a_bom_and_the_place_change_nothing(tmp_path):
    plain = read_home(SOURCE, history(tmp_path / "a")).one
    moved = read_home(SOURCE, history(tmp_path / "b", "\ufeff" + RUN.replace("\n", "\r\n"))).one
    assert (moved.id, moved.messages) == (plain.id, plain.messages)


def test_runs_that_share_a_second_and_a_run_with_no_start_are_all_kept(tmp_path):
    found = read_home(SOURCE, history(tmp_path, "#### Earlier  \n\nYes.\n" + RUN + RUN)).conversations
    assert [said(c, "user") for c in found] == [["Earlier"], ["Hello"], ["Hello"]]
    assert (len({c.id for c in found}), found[0].started) == (3, None)


@pytest.mark.parametrize("spaces", ["  \n", "\n"])
def test_a_fence_hides_prefixes_only_if_it_closes(tmp_path, spaces):
    quoted = "```\n# aider chat started at 2020-01-01 00:00:00\n#### quoted\n```"
    text = f"{START}\n#### One  \n\n{quoted}\n\n#### Two  \n\n```py\nopen\n\n#### Three  \n\n```py\nx\n```\n"
    found = read_home(SOURCE, history(tmp_path, text.replace("  \n", spaces))).one
    assert said(found, "user") == ["One", "Two", "Three"]
    assert said(found, "assistant") == [quoted, "```py\nopen", "```py\nx\n```"]


def test_a_stripped_history_that_goes_on_is_read_in_both_ways(tmp_path):
    later = RUN.replace("Hello", "Again").replace("Hi.", "#### Title")
    first, second = read_home(SOURCE, history(tmp_path, RUN.replace("  \n", "\n") + later)).conversations
    assert (said(first, "user"), said(second, "assistant")) == (["Hello"], ["#### Title"])


def test_what_aider_types_itself_is_no_prompt(tmp_path):
    inputs = ["<blank>", "!ls", "# Fix any errors below, if possible.", "Add a? (Y)es/(N)o/(A)ll [Yes]: all", "/clear"]
    found = read_home(SOURCE, history(tmp_path, RUN + "".join(f"\n#### {text}  \n" for text in inputs))).one
    assert said(found, "user") == ["Hello"]
    assert [m.kind for m in found.messages if m.kind] == ["command", "context", "command"]


def test_the_command_line_and_the_settings_stay_out(tmp_path):
    text = (
        RUN.replace("> aider  ", "> aider -m a\n\nb --api-key x=hidden  ") + "#### /settings  \n> a\n- key: hidden  \n"
    )
    found = read_home(SOURCE, history(tmp_path, text)).one
    assert [block.text for m in found.messages for block in m.blocks] == ["Hello", "Hi.", "/settings"]


def test_the_search_is_bounded(tmp_path):
    for folder in ("a/b/c/d", "a/b/c/d/e", ".hidden", "a/node_modules/x", "Library/x"):
        history(tmp_path / folder)
    assert read_home(SOURCE, tmp_path).one.cwd == str(tmp_path / "a/b/c/d")


def test_a_history_reached_both_ways_is_one_item(tmp_path):
    folder = history(tmp_path / "code/app")
    (link := tmp_path / "link").symlink_to(folder)
    scan = Scan(Home(tmp_path), Notes())
    (walked,), (told,) = SOURCE.discover([], scan), SOURCE.discover_in_project(ProjectFolder(link, "x", set()), scan)
    assert (walked.key, walked.files) == (told.key, told.files)


def test_another_agents_project_is_searched(tmp_path):
    home, cwd = tmp_path / "home", "/home/ada/.hidden/app"
    history(home / ".hidden/app")
    entries = [
        {"type": "session", "id": "s", "cwd": cwd},
        {"type": "message", "message": {"role": "user", "content": "x"}},
    ]
    write_lines(home / ".openclaw/agents/main/sessions/s.jsonl", entries)
    run("build", "--home", home, "--out", tmp_path / "out", "--no-site", "--jobs", 1)
    (item,) = run("list", "--source", "aider", "--json", "--out", tmp_path / "out").json["items"]
    assert item["cwd"] == cwd


def test_a_moved_history_has_no_folder(tmp_path):
    history(tmp_path, name=".logs/all.md")
    assert read_home(SOURCE, tmp_path, {"AIDER_CHAT_HISTORY_FILE": str(tmp_path / ".logs/all.md")}).one.cwd is None
    history(tmp_path, "chat-history-file: ~/.logs/all.md\n", ".aider.conf.yml")
    assert read_home(SOURCE, tmp_path).one.cwd is None


def test_a_projects_settings_and_links_reach_only_its_own_files(tmp_path):
    history(tmp_path, name="private.md")
    history(history(tmp_path / "a", name="log/chat.md"), "chat-history-file: 'log/chat.md'\n", ".aider.conf.yml")
    history(tmp_path / "b", "chat-history-file: ../private.md\n", ".aider.conf.yml")
    (tmp_path / "b" / NAME).symlink_to(tmp_path / "private.md")
    read = read_home(SOURCE, tmp_path)
    assert read.one.cwd == str(tmp_path / "a")
    assert [problem.cause for problem in read.notes.problems] == ["a link that leads out of the project"]
