"""What the pages say and where they link."""

import random
import re

import pytest

from exporter.archive.catalog import Catalog
from exporter.errors import ConvexportError
from exporter.model import Attachment, Image, Memory, Message, ToolCall, ToolResult, Usage, asset_path
from exporter.search.passages import anchor
from tests import hostile
from tests.site.support import PIXEL, Parsed, Shelf, broken_links, reply, talk, used, user
from tests.support import run


def built(tmp_path, *documents):
    return Shelf(tmp_path / "a", *documents).build()


def steps_of(html):
    return [
        " ".join(Parsed(step).text.split()) for step in re.findall(r'<details class="step.*?</details>', html, re.S)
    ]


def test_results_stand_with_their_calls_in_any_order_or_alone(tmp_path):
    calls = [ToolCall(id, "Bash", {"command": f"run-{id}"}) for id in "abc"]
    results = [ToolResult("b", "out-b", True), ToolResult("a", "out-a"), ToolResult("x", "out-x")]
    one = talk("s", Message("assistant", calls), Message("tool", results))
    html = built(tmp_path, one).html(one)
    first, second, third, orphan = steps_of(html)
    assert "out-a" in first and "failed" not in first
    assert "out-b" in second and "failed" in second
    assert "No result was recorded" in third and "out-x" in orphan
    assert "Ran 3 commands" in html and "1 failed" in html


@pytest.mark.parametrize("call_id", ["", "same"])
def test_calls_without_ids_of_their_own_pair_in_order(tmp_path, call_id):
    one = talk(
        "s", *used("Bash", {"command": "a"}, "out-a", call_id), *used("Bash", {"command": "b"}, "out-b", call_id)
    )
    first, second = steps_of(built(tmp_path, one).html(one))
    assert "out-a" in first and "out-b" in second


def test_sub_agents_and_forks_link_both_ways_and_only_to_pages_that_exist(tmp_path):
    named, calling, loose = (talk(name, user(name), parent=talk("p").id) for name in ("named", "calling", "loose"))
    calling.parent_call = "c2"
    steps = [*used("Task", {"prompt": "x"}, "done", child=named.id), *used("Task", {"prompt": "y"}, "done", "c2")]
    parent, fork = talk("p", *steps, reply("End")), talk("fork", user("again"), forked_from=talk("p").id)
    shelf = built(tmp_path, parent, named, calling, loose, fork)
    html = shelf.html(parent)
    assert (
        html.index(named.id) < html.index(calling.id) < html.index("End") < html.index(loose.id) < html.index(fork.id)
    )
    assert all(f'href="{parent.id}.html' in shelf.html(one) for one in (named, calling, loose, fork))
    assert broken_links(shelf.site) == []
    assert named.id not in (shelf.site / "recent/index.html").read_text("utf-8")

    assert shelf.build(only={parent.id}).holding(named.id) == shelf.holding(fork.id) == []
    assert shelf.build(only={named.id, fork.id}).holding(parent.id) == []
    assert named.id in (shelf.site / "recent/index.html").read_text("utf-8")


def test_conversations_that_name_each_other_as_parents_are_still_listed(tmp_path):
    a, b = talk("a", user("x"), parent=talk("b").id), talk("b", user("y"), parent=talk("a").id)
    listing = (built(tmp_path, a, b).site / "recent/index.html").read_text("utf-8")
    assert a.id in listing and b.id in listing


def test_rewound_and_gone_messages_are_marked(tmp_path):
    one = talk("s", user("first try", rewound=True), reply("lost", gone=True), reply("kept"))
    turns = [Parsed(turn).text for turn in built(tmp_path, one).html(one).split("</article>")[:3]]
    assert [("Rewound" in turn, "Only in the archive" in turn) for turn in turns] == [(1, 0), (0, 1), (0, 0)]


def test_the_resume_command_is_quoted_and_the_markdown_link_follows_the_setting(tmp_path):
    odd, flag = talk("a b; rm -rf $HOME", user("x"), project="数据 #1"), talk("--dangerous", user("x"))
    unknown = talk("u", user("x"), source="some-agent")
    elsewhere = talk("e", user("x"), details={"resume": "in the editor"})
    shelf = built(tmp_path, odd, flag, unknown, elsewhere)
    assert "claude --resume" not in shelf.html(elsewhere) and "in the editor" in shelf.html(elsewhere)
    assert "claude --resume 'a b; rm -rf $HOME'" in Parsed(shelf.html(odd)).text
    assert "Resume" not in shelf.html(flag) + shelf.html(unknown) and "some-agent" in shelf.html(unknown)
    assert ">Markdown<" not in shelf.html(odd)
    shelf.write("site.toml", '[site]\nrepository = "https://example.org/me/blob/main/"\n').build()
    assert re.search(r'href="https://example.org/me/blob/main/conversations/%E6[^ #"]*\.md"', shelf.html(odd))


def test_assets_outside_their_folder_are_not_copied_and_scripts_become_text_files(tmp_path):
    paths = ["assets/../site.local.toml", str(tmp_path / "secret.png"), "assets/link.png", "assets/none.png"]
    blocks = [*map(Image, paths), Image("assets/a.svg"), Attachment("assets/b.html"), Attachment("assets/c.xht")]
    shelf = Shelf(tmp_path / "a", talk("s", Message("user", [*blocks, Attachment(None, "lost.pdf")])))
    for name in ("../secret.png", "assets/a.svg", "assets/b.html", "assets/c.xht"):
        shelf.write(name, "<script>alert(1)</script>")
    (shelf.root / "assets/link.png").symlink_to(tmp_path / "secret.png")
    copied = sorted(path.name for path in (shelf.build().site / "assets").iterdir())
    assert copied == ["a.svg.txt", "b.html.txt", "c.xht.bin"]
    assert broken_links(shelf.site) == []


@pytest.mark.slow
def test_projects_have_readable_names_pages_and_their_memories(tmp_path):
    names = ["_no-project", "~", "Shop", "shop", "../数据 平台", "con"]
    notes = [Memory("codex", f"{p}/AGENTS.md", "Use tabs", machine="m", project=p) for p in ("_global", "shop")]
    shelf = Shelf(tmp_path / "a", *notes, *(talk(f"{p}{n}", user("x"), project=p) for p in names for n in range(3)))
    shelf.write("site.toml", "[site]\npage_size = 2\n").build()
    home = Parsed((shelf.site / "index.html").read_text("utf-8")).text
    assert all(name in home for name in ("No project", "Home folder", "All projects (global)", "../数据 平台"))
    assert len({path.name.lower() for path in shelf.site.glob("projects/*")}) == 2 * len(names) + 1
    assert {path.parent.name for path in shelf.holding(notes[1].id)} >= {"projects", "sources"}
    assert broken_links(shelf.site) == []


@pytest.mark.slow
def test_any_conversation_gives_inert_pages_with_an_anchor_for_every_block(tmp_path):
    rng = random.Random(5)
    shelf = Shelf(tmp_path / "a")
    shelf.put(*(talk(str(n), *hostile.conversation(rng).messages, title=hostile.text(rng)) for n in range(150))).build()
    assert broken_links(shelf.site) == []
    for entry in Catalog(shelf.archive).entries:
        document = shelf.archive.load(entry)
        page = Parsed(shelf.html(document))
        wanted = {anchor(i, n) for i, m in enumerate(document.messages) for n in range(len(m.blocks) or 1)}
        assert wanted <= set(page.values("id"))
        assert all(attributes["src"].startswith("../static/") for tag, attributes in page.elements if tag == "script")
        assert not any(name == "style" or name.startswith("on") for _, given in page.elements for name in given)


@pytest.mark.slow
def test_a_theme_overrides_one_template_and_one_stylesheet(tmp_path):
    one = talk("s", user("x"))
    shelf = built(tmp_path, one).write("site.toml", '[site]\ntheme = "mine"\n')
    footer = '{%% extends "default/base.html" %%}{%% block footer %%}%s{%% endblock %%}'
    shelf.write("mine/templates/base.html", footer % "Ours").write("mine/static/custom.css", "p { color: red }").build()
    assert "Ours" in shelf.html(one) and "conversation.css" in shelf.html(one)
    assert (shelf.site / "static/custom.css").read_text("utf-8") == "p { color: red }"
    assert "Changed" in shelf.write("mine/templates/base.html", footer % "Changed").build().html(one)
    assert broken_links(shelf.site) == []


def test_a_theme_that_has_only_some_macros_loses_no_text(tmp_path):
    priced = reply("Done", model="claude-sonnet-4-5", usage=Usage(10, 5), time="2026-03-09T10:00:00Z")
    one = talk("s", user("Typed"), *used("ExitPlanMode", {"plan": "The plan"}, "ok"), priced)
    shelf = Shelf(tmp_path / "a", one).write("site.toml", '[site]\ntheme = "mine"\n')
    macros = {
        "prose": "{% macro verbatim(text) %}{{ text }}{% endmacro %}",
        "parts": "{% macro moment(time) %}Some time{% endmacro %}",
        "charts": "{% macro stacked(chart, title, unit) %}Our {{ title }}{% endmacro %}",
        "turn": "{% macro turn(turn, person, agent, a, b) %}{% for item in turn.items if item.kind == 'prose' %}"
        "Ours: {{ item.content|markdown(turn.role == 'user') }}{% endfor %}{% endmacro %}",
    }
    for name, text in macros.items():
        shelf.write(f"mine/templates/{name}.html", text)
    text = Parsed(shelf.build().html(one)).text
    assert all(words in text for words in ("Some time", "Ours: Typed", "Ours: Done"))
    assert "Our Cost" in (shelf.site / "statistics.html").read_text("utf-8")
    with pytest.raises(ConvexportError, match="macro 'turn' takes not more than 3"):
        shelf.write("mine/templates/turn.html", "{% macro turn(turn, person, agent) %}{% endmacro %}").build()


@pytest.mark.parametrize(
    ("template", "message"),
    [(None, "has no templates/"), ("{% if %}", "home.html, line 1"), ("{{ ''.__class__.__mro__ }}", "SecurityError")],
)
def test_a_missing_broken_or_prying_theme_is_named(tmp_path, template, message):
    shelf = Shelf(tmp_path / "a", talk("s", user("x"))).write("site.toml", '[site]\ntheme = "mine"\n')
    if template:
        shelf.write("mine/templates/home.html", template)
    with pytest.raises(ConvexportError, match=message):
        shelf.build()


@pytest.mark.slow
def test_the_exported_page_names_no_other_file_and_has_images_only_when_asked(tmp_path):
    picture = asset_path(PIXEL, "png")
    one = talk("s", Message("user", [Image(picture)]), *[user("again")] * 900, parent=talk("p").id)
    shelf, to = Shelf(tmp_path / "a", one, talk("p", user("x"))).write(picture, PIXEL), tmp_path / "out/one.html"
    assert "--images" in run("export", "html", one.id[:6], "--to", to, "--out", shelf.root).err
    assert "data:image/png" not in to.read_text("utf-8")
    run("export", "html", one.id, "--to", to, "--images", "--out", shelf.root)
    page = Parsed(to.read_text("utf-8"))
    assert all(link.startswith(("#", "data:")) for link in page.values("href", "src", "action"))
    assert "m900" in page.values("id") and page.values("src")[0].startswith("data:image/png")
    assert "is a folder" in run("export", "html", one.id, "--to", tmp_path, "--out", shelf.root, status=1).err


def test_stats_count_over_time_and_agree_with_the_page(tmp_path):
    answer = reply("x", model="big", usage=Usage(10, 5, 100, 1))
    early = talk("a", user("x"), answer, *used("Bash", {}), started="2025-01-15T10:00:00Z")
    shelf = built(tmp_path, early, talk("b", answer, source="codex"), talk("undated", user("x"), started=None))
    totals = run("stats", "--json", "--out", shelf.root).json
    assert (totals["conversations"], totals["models"], totals["tools"]) == (3, {"big": 2}, {"Bash": 1})
    assert totals["tokens"] == {"input": 20, "output": 10, "cache_read": 200, "cache_write": 2}
    assert [tally["conversations"] for tally in totals["periods"].values()] == [1, *[0] * 13, 1]
    assert run("stats", "--source", "codex", "--out", shelf.root).out.startswith("1 conversation and 0 memories")
    assert "Jan 2025 · Bash: 1" in (shelf.site / "statistics.html").read_text("utf-8")
    assert "the year up to Mar 9, 2026" in (shelf.site / "index.html").read_text("utf-8")
