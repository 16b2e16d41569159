"""`talk/`: what was said, as plain Markdown that follows its conversation."""

import re
import shutil
from urllib.parse import unquote

import cmarkgfm
import frontmatter
import pytest
from cmarkgfm.cmark import Options

from exporter.archive import indexes
from tests.archive.test_edits import edit
from tests.commands.test_sync import Clone, settle
from tests.homes import Machine, git, leaks
from tests.ingest.test_leaving_out import sub_agent
from tests.support import ROOT, run, tree


def talk_of(machine, name):
    return machine.out / machine.show(name)["talk_path"]


def broken_links(folder):
    pages = [*folder.glob("talk/*/*.md"), *folder.rglob("README*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((\S+?\.md)\)", page.read_text("utf-8"))]
    assert links
    return [link for page, link in links if not (page.parent / unquote(link)).is_file()]


@pytest.mark.parametrize("site", [False, True])
def test_it_holds_what_was_said_and_notes_in_place(machine, site):
    machine.claude("s1", "Why is the cart slow?", "It asks **twice**.", "Mend it", "Done.")
    sub_agent(machine, "s1", "look around")
    machine.build(site=site)
    machine.run("note", "s1", "Worth a test", "--message", "1")
    machine.run("note", "s1", "--tag", "speed")
    machine.build(site=site)
    items = {bool(item["parent"]): item for item in machine.items()}
    item, post = items[False], frontmatter.load(talk_of(machine, "s1"))
    assert item["talk_path"] == f"talk/code-shop/2026-03-01-why-is-the-cart-slow-{item['id'][:8]}.md"
    assert items[True]["talk_path"] is None and len(tree(machine.out / "talk")) == 1
    assert (post["id"], post["day"], post["source"], post["tags"]) == (
        item["id"],
        "2026-03-01",
        "claude-code",
        ["speed"],
    )
    assert post.content.endswith(
        f"(../../{item['path']})\n\n## User · 2026-03-01 10:00 UTC\n\nWhy is the cart slow?\n\n"
        "## Assistant\n\nIt asks **twice**.\n\n## Note, on message 1\n\nWorth a test\n\n"
        "## User · 2026-03-01 10:00 UTC\n\nMend it\n\n## Assistant\n\nDone."
    )


def test_a_run_of_calls_is_one_line(tmp_path):
    run("build", "--home", ROOT / "fixtures/claude-code", "--out", tmp_path / "out", "--no-site")
    text = b"".join(tree(tmp_path / "out/talk").values()).decode()
    assert re.search(r"\n\n_[^\n]*\d[^\n]*_\n", text) and "<!-- cx:" not in text and "<details>" not in text
    assert broken_links(tmp_path / "out") == []


def test_markup_in_what_was_said_stays_text(machine):
    machine.claude("s1", "<img src=x> look", "![x](https://example.com/x.png)\n\n<script>1</script>\n\n```\nopen")
    machine.build()
    text = frontmatter.load(talk_of(machine, "s1")).content
    html = cmarkgfm.github_flavored_markdown_to_html(text, Options.CMARK_OPT_UNSAFE)
    assert "<img" not in html and "<script" not in html and "&lt;script&gt;" in html


@pytest.mark.slow
def test_a_long_one_goes_on_in_parts_and_growth_changes_only_its_head_and_end(machine):
    pasted = "".join(f"line {n} of a log 日本語\n" for n in range(20_000)) + "`" * 130_000
    texts = ["Read this", "Gladly.", pasted, *(f"turn {n} " + "word " * 2000 for n in range(41))]
    machine.claude("s1", *texts)
    machine.build()
    before = tree(machine.out / "talk")
    assert len(before) > 3 and max(map(len, before.values())) < 350_000 and broken_links(machine.out) == []
    whole = b"".join(before.values()).decode()
    assert len(re.findall(r"^line \d+ of a log 日本語$", whole, re.MULTILINE)) == 20_000 and "turn 40 " in whole

    machine.claude("s1", "One more thing", "Yes.", start=len(texts), day="2026-03-04")
    machine.build()
    after = tree(machine.out / "talk")
    first, *_, last = sorted(after, key=lambda name: (".part-" in name, name))
    assert {name for name in after if after[name] != before[name]} == {first, last}
    assert after[first].partition(b"\n## ")[2] == before[first].partition(b"\n## ")[2]
    assert after[last].partition(b"\n## ")[2].startswith(before[last].partition(b"\n## ")[2])
    shutil.rmtree(machine.out / "talk")
    shutil.rmtree(machine.out / ".cache")
    machine.build(site=True)
    assert tree(machine.out / "talk") == after


@pytest.mark.parametrize(
    "settings",
    ['[redact.patterns]\nanimal = "pangolin"', '[exclude]\nprojects = ["code/zoo"]', None],
    ids=["redacted", "excluded", "forgotten"],
)
def test_it_goes_with_its_conversation_and_the_owners_files_stay(machine, settings):
    machine.claude("s1", "feed the pangolin", "The pangolin is fed.", cwd="/home/dev/code/zoo")
    machine.build()
    own = talk_of(machine, "s1").with_name("2026-03-01-meeting-20260301.md")
    own.write_text("mine")
    assert any(path.startswith("talk/") for path in leaks(machine.out, "pangolin"))
    machine.settings(settings) if settings else machine.run("forget", "s1", "--yes")
    assert "was edited" not in machine.build().err
    assert leaks(machine.out, "pangolin") == [] and own.read_text() == "mine"


@pytest.mark.parametrize("renamed", [False, True])
def test_an_edit_is_kept_and_named_even_with_no_cache(machine, renamed):
    machine.claude("s1", "question", "answer")
    machine.build()
    edit(talk_of(machine, "s1"), "answer", "answer, and a thought of mine")
    shutil.rmtree(machine.out / ".cache")
    if renamed:
        machine.settings('[projects]\n"code/shop" = "store"')
    copy = re.search(r"was edited.* Your version is now (.+\.md)\.", machine.build().err)[1]
    assert "a thought of mine" in (machine.out / copy).read_text("utf-8")
    assert len(tree(machine.out / "talk")) == 1 and leaks(machine.out, "thought of mine") == []
    assert "warning" not in machine.build().err
    machine.run("forget", "s1", "--yes")
    assert leaks(machine.out, "thought of mine", raw=True) == []


def test_nothing_is_written_through_a_link(machine, tmp_path):
    machine.build()
    (tmp_path / "elsewhere").mkdir()
    (machine.out / "talk").symlink_to(tmp_path / "elsewhere")
    machine.claude("s1", "question", "answer")
    assert "no plain folder" in machine.build().err
    assert tree(tmp_path / "elsewhere") == {} and len(machine.items()) == 1


@pytest.mark.parametrize("repository_first", [False, True])
def test_it_stays_out_of_git_with_its_record(machine, repository_first):
    machine.claude("s1", "feed the pangolin", "done", cwd="/home/dev/code/zoo")
    machine.claude("s2", "public work", "done")
    machine.settings("/conversations/code-zoo/\n", ".gitignore")
    if repository_first:
        git(machine.out, "init")
    machine.build()
    git(machine.out, "init")
    git(machine.out, "add", "-A")
    staged = git(machine.out, "diff", "--cached", "--", ":!.gitignore")
    assert "b/talk/code-shop/" in staged and "pangolin" not in staged and "zoo" not in staged
    assert talk_of(machine, "s1").is_file()


def test_a_plain_merge_does_not_stop_on_it(tmp_path):
    first, second = Machine(tmp_path / "a", "a"), Machine(tmp_path / "b", "b")

    def commit(machine):
        machine.build()
        git(machine.out, "add", "-A")
        git(machine.out, "commit", "-m", "more")

    first.claude("s1", "question", "answer")
    first.build()
    git(first.out, "init")
    commit(first)
    git(tmp_path, "clone", first.out, second.out)
    first.claude("s1", "a later question", "a later answer", start=2)
    second.run("note", "s1", "a note from b", "--message", "1")
    commit(first)
    commit(second)
    git(second.out, "pull", "--no-rebase", "--no-edit")
    assert "warning" not in second.build().err
    assert re.findall("a note from b|a later answer|checksum", talk_of(second, "s1").read_text("utf-8")) == [
        "checksum",
        "a note from b",
        "a later answer",
    ]


@pytest.mark.slow
def test_sync_carries_it_and_keeps_an_edit_that_a_pull_would_replace(tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    clones = a, b, _ = [Clone(tmp_path, name) for name in "abc"]
    a.claude("s1", "question", "answer")
    a.sync()
    b.sync()
    edit(talk_of(b, "s1"), "answer", "a thought of mine")
    a.claude("s1", "a later question", start=2)
    a.sync()
    assert "was edited" in b.sync().err and leaks(b.out / "raw", "a thought of mine")
    git(b.out, "rm", "-r", "--quiet", "talk")
    a.claude("s1", "a later answer", start=3)
    settle(clones)
    assert "a later answer" in git(tmp_path / "remote.git", "show", f"main:{a.show('s1')['talk_path']}")


def test_index_pages_lead_to_the_talk_first_and_are_cut_into_pages(machine, monkeypatch):
    monkeypatch.setattr(indexes, "_ROWS", 2)
    for number in range(7):
        machine.claude(f"s{number}", f"topic {number}", "done", day=f"2026-03-0{number + 1}")
    machine.build()
    folder = machine.out / "conversations/code-shop"

    def listed():
        pages = {page.name: page.read_text("utf-8") for page in folder.glob("README*.md")}
        return {name: "".join(re.findall(r"\| \[topic (\d)\]\(../../talk/", text)) for name, text in pages.items()}

    assert listed() == {"README.md": "654", "README.002.md": "32", "README.001.md": "10"}
    assert broken_links(machine.out) == []
    machine.run("forget", "s0", "s1", "--yes")
    assert listed() == {"README.md": "654", "README.001.md": "32"}
