import random
import re

import cmarkgfm
import frontmatter
import pytest
from cmarkgfm.cmark import Options
from msgspec.structs import replace

from exporter.archive import layout, names
from exporter.archive.markdown.writer import MessageWriter
from exporter.archive.staging import FOLDER, Staged
from exporter.archive.stored import load
from exporter.model import Conversation, Memory, Message, Text, Thinking, ToolCall, ToolResult
from tests import hostile


def save(root, document, before=None):
    (root / FOLDER).mkdir(parents=True, exist_ok=True)
    staged = Staged("test")
    stored = layout.save(root, document, names.path_of(document), before, staged)
    staged.commit(root)
    return stored


def paths(stored):
    return [part.path for part in stored.parts]


def markdown(*blocks, role="assistant"):
    return written(Message(role, list(blocks), key="k"))


def written(*messages):
    writer = MessageWriter("../", Conversation("claude-code", "id", list(messages)))
    return "".join(map(writer.write, messages))


def as_on_github(text):
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    return cmarkgfm.markdown_to_html_with_extensions(text, options, ["table", "strikethrough"])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_any_conversation_reads_back_as_it_was_written(tmp_path, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(layout, "PART_SIZE", 900_000 if seed % 2 else 600)
    for _ in range(250):
        conversation = hostile.conversation(rng)
        saved = save(tmp_path, conversation)
        read = load(tmp_path, paths(saved))
        assert read.document == conversation
        assert read == replace(saved, derived=None, summed_up=None)
        for path in paths(saved):
            assert not re.search(rb"[\x00-\x08\x0b-\x1f]", (tmp_path / path).read_bytes())
            assert (tmp_path / path).resolve().is_relative_to(tmp_path / "conversations")


def test_any_memory_reads_back_as_it_was_written(tmp_path):
    rng = random.Random(1)
    for _ in range(300):
        memory = Memory("codex", hostile.text(rng), hostile.text(rng, 40), hostile.maybe(rng), hostile.text(rng), "p")
        assert load(tmp_path, paths(save(tmp_path, memory))).document == memory


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_message_changes_how_a_later_one_renders(seed):
    rng = random.Random(seed)
    later = markdown(Text("[x] and [^1] stay *plain*"))
    for number in range(1500):
        first = written(hostile.message(rng, number))
        html = as_on_github(first + later)
        assert html.endswith(as_on_github(later)), first
        assert html.count("<details>") == html.count("</details>"), first
        assert html.count("<!-- cx:") == (first + later).count("\n<!-- cx:"), first
        assert not re.search(r"<(script|div|b|a)>|<img src=\"http", html), first


@pytest.mark.parametrize("text", ["``then `<b>` and `<b>`", "a\n| `<b>|` |\n---", "`` `x` `![a](http://e.test)`"])
def test_markup_that_github_would_not_see_as_code_is_fenced(text):
    assert not re.search("<b>|<img", as_on_github(markdown(Text(text))))


def test_prose_stands_as_written():
    prose = "Use **bold**, `a < b` and 中文.\n\n```html\n<div>\n```\n\n| a |\n|---|\n| b |"
    assert markdown(Text(prose)).endswith(f"<!-- cx:text -->\n{prose}\n")


def test_only_the_paragraph_with_a_tag_is_fenced():
    html = as_on_github(markdown(Text("**Before**\n\nIt returns List<String> here.\n\n**After**")))
    assert "<strong>Before</strong>" in html
    assert "It returns List&lt;String&gt; here.\n</code>" in html
    assert "<strong>After</strong>" in html


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        (
            {"command": 'grep "a\\b" x\nls', "description": "Find it"},
            '**shell** · Find it\n\n```sh command\ngrep "a\\b" x\nls\n```',
        ),
        ({"command": ["bash", "-lc", "rg 'x'"]}, "```sh command shell=bash flag=-lc\nrg 'x'\n```"),
        ({"command": "view", "path": "a.py"}, "- command: `view`"),
        ({"command": ["apply_patch", "*** Begin Patch\n+x"]}, "```diff command[1]\n*** Begin Patch\n+x\n```"),
        ({"command": ["cat", "a b"]}, "```sh command argv\ncat 'a b'\n```"),
        ({"file_path": "a.py", "old_string": "a\nb", "new_string": "a\nc"}, "new=new_string\n a\n-b\n+c\n```"),
        ({"edits": [{"old_string": "a\nb", "new_string": "c"}]}, "\n-a\n-b\n+c\n"),
        ({"input": "*** Begin Patch\n+x\n"}, "```diff input end=eol\n*** Begin Patch\n+x\n"),
        ({"file_path": "a.py", "content": "x = '中'\n"}, "`a.py`\n\n```py content end=eol\nx = '中'\n```"),
        ({"deep": [{"text": 'say "hi"\nnow'}]}, '\nsay "hi"\nnow\n'),
    ],
)
def test_a_call_reads_as_a_shell_fence_a_diff_or_real_lines(fields, shown):
    name = "edit" if fields.keys() & {"path", "file_path", "edits", "input"} else "shell"
    assert shown in markdown(ToolCall("c", name, fields))


def test_thinking_and_output_are_folded():
    text = markdown(Thinking("hm"), ToolCall("c", "Bash", {}), ToolResult("c", "a\r\nb\r\n", is_error=True))
    assert "<details><summary>💭 Thinking</summary>\n\nhm\n\n</details>" in text
    assert "<details><summary>❌ Bash error · 2 lines</summary>\n\n```text eol=crlf end=eol\na\nb\n```" in text


def chat(count, size=10):
    messages = [Message("user", [Text(f"m{n} " + "x" * size)], key=str(n)) for n in range(count)]
    return Conversation("codex", "n", messages, title="中文 😀", project="p", updated=f"2026-01-01T00:00:{count:02}Z")


def test_front_matter_is_plain_yaml_with_real_characters(tmp_path):
    file = tmp_path / paths(save(tmp_path, chat(1)))[0]
    assert "title: 中文 😀\n" in file.read_text("utf-8")
    assert frontmatter.load(file)["id"] == chat(1).id


def test_a_continued_conversation_is_an_append(tmp_path):
    before = save(tmp_path, chat(2))
    body = (tmp_path / paths(before)[0]).read_text("utf-8").partition("\n---\n")[2]
    save(tmp_path, chat(3), before)
    assert (tmp_path / paths(before)[0]).read_text("utf-8").partition("\n---\n")[2].startswith(body)


def test_a_long_conversation_goes_on_in_parts_and_growth_rewrites_only_the_last(tmp_path):
    before = save(tmp_path, chat(7, 290_000))
    first = paths(before)[0]
    assert paths(before) == [first, first[:-3] + ".part-002.md", first[:-3] + ".part-003.md"]
    assert f"]({paths(before)[1].rpartition('/')[2]})" in (tmp_path / first).read_text("utf-8")
    staged = Staged("test")
    layout.save(tmp_path, chat(8, 290_000), first, before, staged)
    assert list(staged.writes) == paths(before)[2:]


def test_line_ends_changed_by_git_or_an_editor_are_no_edit(tmp_path):
    written = save(tmp_path, chat(2))
    file = tmp_path / paths(written)[0]
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert load(tmp_path, paths(written)) == replace(written, derived=None, summed_up=None)


@pytest.mark.parametrize("project", ["..", "../../x", "CON", "a:b*c?", "C:\\x", "", "x" * 500, "中" * 300, "nul.txt."])
def test_names_are_valid_on_windows_and_stay_in_their_folder(project):
    conversation = Conversation("codex", "n", [Message("user", [Text(project)])], project=project, started="../..")
    steps = names.path_of(conversation).split("/")
    assert len(steps) == 4
    for step in steps:
        assert re.fullmatch(r"[\w-]+(\.md)?", step) and step == step.lower() and len(step.encode()) < 150
        assert step not in ("con", "nul")
