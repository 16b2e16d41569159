"""Prose, code, terminal output and tool calls."""

from zoneinfo import ZoneInfo

import pytest
from pygments import lexers

from exporter import files
from exporter.activity.recognition import actions
from exporter.search.numbered import without_numbers
from exporter.settings import SiteSettings
from exporter.site import steps
from exporter.site.highlight import highlight
from exporter.site.labels import clock
from exporter.site.line_numbers import column
from exporter.site.templates import Templates
from exporter.site.terminal import coloured, slabs
from exporter.site.theme import Theme
from tests.site.support import Parsed, used


@pytest.fixture(scope="module")
def markdown():
    return Templates(Theme(SiteSettings(), (files.shipped("themes") / "default",)))._markdown


def step(name, output="", **given):
    [action] = actions(used(name, given, output), "/work")
    return steps.step_of(action, action.results, steps.Panels(20, {}, ""))


def test_tables_task_lists_and_code_are_rendered(markdown):
    html = markdown("| a |\n|--:|\n| 1 |\n\n- [x] done\n\n```python\nimport os\n```")
    assert '<td class="right">1</td>' in html and " checked>done" in html and '<i class="k">import</i>' in html


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "a <img src=x onerror=alert(1)> b",
        "[warn]: disk",
        "edit __init__.py",
        "{{ 7 * 7 }} {% raw %}",
        "[" * 5000,
    ],
)
def test_text_that_markdown_could_swallow_stays_visible(markdown, text):
    assert Parsed(markdown(text)).text.strip() == text


def test_deep_nesting_keeps_its_words(markdown):
    assert "core" in markdown("> " * 2000 + "core") and "core" in markdown("- " * 2000 + "core")


@pytest.mark.parametrize(
    "text", ["in C:\\me\\.config\nplease", "*.py and *.js, 2*3*4", "# comment\n    indented\n- a\n\n\n> b &amp; <i>_c_"]
)
def test_a_persons_text_stands_as_typed(markdown, text):
    html = markdown(text, True)
    assert html.startswith('<p class="verbatim">') and Parsed(html).text == text


def test_code_and_addresses_that_a_person_types_are_set_apart(markdown):
    html = markdown("see https://e.test/a_b_c. Run `x*y`:\n```python\nimport os\n```", True)
    assert Parsed(html).values("href") == ["https://e.test/a_b_c"]
    assert "<code>x*y</code>" in html and '<i class="k">import</i>' in html


@pytest.mark.parametrize("url", ["javascript:alert(1)", "JaVaScRiPt:x", "data:text/html,x", "//e.test", "src/a.py"])
def test_only_web_and_mail_addresses_become_links(markdown, url):
    page = Parsed(markdown(f"[here]({url}) ![pic]({url}) [web](https://e.test/?a=1&b=2) ![far](https://e.test/i.png)"))
    assert page.values("href") == ["https://e.test/?a=1&b=2", "https://e.test/i.png"]
    assert page.values("src") == [] and page.text.count(url) == 2


def test_only_the_first_lines_of_a_file_are_highlighted_and_none_is_lost():
    runs = highlight("import a\nimport b\nimport c", "python", 2)
    assert "".join(text for _, text in runs) == "import a\nimport b\nimport c"
    assert runs.count(("k", "import")) == 2
    assert highlight("x", "no-such-language") == [("", "x")]


@pytest.mark.parametrize(
    ("language", "opener", "after"),
    [("go", "/*", " a\n"), ("go", "/*", " "), ("powershell", "#", "\n"), ("ruby", "=begin", "\n"), ("c", "\n", "")],
)
def test_a_lexer_never_gets_hundreds_of_one_opener_at_once(monkeypatch, language, opener, after):
    given, kind = [], lexers.find_lexer_class_by_name(language)
    lex = kind.get_tokens_unprocessed
    monkeypatch.setattr(kind, "get_tokens_unprocessed", lambda self, text: given.append(text) or lex(self, text))
    code = ((opener + after) * 600 + "\n") * 4 + "return"
    runs = highlight(code, language)
    assert "".join(text for _, text in runs) == code
    assert 0 < len(given) < 30 and all(text.count(opener) <= 150 or len(text) <= 800 for text in given)


def test_long_code_is_cut_between_its_sections_and_keeps_its_colours():
    section = 'def f(a):\n    """One.\n\n    Two.\n    """\n    return g(a)\n\n'
    coloured_in_one = [run for run in highlight(section, "python") if run[0]]
    assert [run for run in highlight(section * 200, "python") if run[0]] == coloured_in_one * 200


def test_terminal_colours_become_classes_and_other_codes_go():
    text = "\x1b[1;31mFAIL\x1b[22m red\x1b[0m \x1b[2K\x1b]0;title\x07\x1b[38;5;46mok\x1b[38;2;0;0;255mblue\x1b[m\r\n"
    assert coloured(text) == [
        *(("bold ansi1", "FAIL"), ("ansi1", " red"), ("", " ")),
        *(("ansi2", "ok"), ("ansi4", "blue"), ("", "\n")),
    ]


@pytest.mark.parametrize("text", ["line\n" * 50_000, "x" * 250_000, "\x1b[31mred\x1b[0m plain\n" * 20_000], ids=len)
def test_long_output_is_cut_into_slabs_with_nothing_lost(text):
    runs = coloured(text)
    cut = ["".join(part for _, part in slab) for slab in slabs(runs)]
    assert "".join(cut) == "".join(part for _, part in runs)
    assert len(cut) > 3 and max(map(len, cut)) <= 60_000


@pytest.mark.parametrize("text", ["     7→import a\n     8→b", "7\timport a\n8\tb", "7 | import a\n8 | b"])
def test_a_file_read_is_code_with_its_numbers_set_apart(text):
    panel = step("read_file", text, path="a.py").results[0].panel
    assert (panel.kind, panel.numbers, panel.content[0]) == ("code", "7\n8", ("k", "import"))


def test_a_diff_that_comes_as_the_result_is_shown_once_as_a_diff():
    found = step("edit_file_v2", "@@ -1 +1 @@\n-a\n+b", relativeWorkspacePath="f.py")
    assert (found.panels, found.results[0].panel.kind, found.added, found.removed) == ([], "diff", 1, 1)


@pytest.mark.parametrize("name", ["Bash", "Read", "Edit", "TodoWrite", "TaskUpdate", "Task", "AskUserQuestion", ""])
def test_input_of_an_unexpected_shape_is_shown_as_fields(name):
    for key in ("command", "file_path", "files", "todos", "edits", "content", "patch", "input", "questions", "status"):
        found = step(name, **{key: [{"odd": ["shape"]}, None]})
        assert "shape" in dict(found.panels[0].content)[key]


@pytest.mark.parametrize("first", [0, 1, 9, 10, 95, 19_990, 50_000])
@pytest.mark.parametrize("count", [1, 21, 29, 30, 215])
def test_line_numbers_that_the_stylesheet_counts_are_those_of_the_file(first, count):
    numbers = [str(number) for number in range(first, first + count)]
    found = column("\n".join([*numbers, "", ""]))
    tens = [f"{found.start + 1 + ten}{digit}" for ten in range(found.tens) for digit in range(10)]
    assert [*found.before.split(), *tens, *found.after.split()] == numbers
    assert found.tens or count < 30 or first > 19_000
    assert column(gap := "\n".join([*numbers, "", "7"])).before == gap


def test_a_step_shows_its_day_only_where_that_is_not_its_turns():
    zone, turn = ZoneInfo("Asia/Tokyo"), "2026-03-09T14:00:00Z"
    assert clock("2026-03-09T14:05:00Z", turn, zone) == "23:05"
    assert clock("2026-03-09T15:05:00Z", turn, zone) == "Mar 10, 2026, 00:05 JST"
    assert (clock("2026-03-09", turn, zone), clock(None, turn, zone)) == ("Mar 9, 2026", "")


@pytest.mark.parametrize(
    ("text", "bare", "numbers"),
    [
        ("<file>\n00009| a\n00010| b\n</file>", "<file>\na\nb\n</file>", (1, 9, 2)),
        ("1\ta\n2\t\n3\t4\tb", "a\n\n4\tb", (0, 1, 3)),
        ("10: found\n25: found too", None, None),
        ("1\ta\nloose\n2\tb", None, None),
    ],
)
def test_only_numbers_that_count_the_lines_are_taken_off_them(text, bare, numbers):
    assert without_numbers(text) == (bare or text, numbers)
