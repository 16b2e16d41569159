from exporter.activity.talk import talk
from exporter.model import Thinking, ToolResult, Usage
from tests.sources.homes import events, read_fixture, rewound
from tests.support import blocks, said


def test_chunks_are_joined_an_early_error_follows_its_prompt_and_a_rewind_is_marked(tmp_path):
    oven = read_fixture("grok", tmp_path)["oven"]
    assert said(oven, "user") == ["Heat the oven", "Heat it to 300", "Heat it to 240"]
    assert (oven.messages[1].kind, said(oven, "assistant")) == ("error", ["Too hot.", "I will ask."])
    assert events(oven) == [("error", "API error"), ("notification", "The timer rang")]
    assert rewound(oven) == ["Heat it to 300", "Too hot."]
    assert [(one.text, one.verdict) for one in talk(oven.messages) if one.kind == "plan"] == [
        ("# Heat slowly", "approved")
    ]


def test_a_sub_agents_tokens_count_once(tmp_path):
    found = read_fixture("grok", tmp_path)
    oven, dial = found["oven"], found["dial"]
    assert (dial.parent, blocks(oven, ToolResult)[0].child) == (oven.id, dial.id)
    assert (oven.usage, dial.usage, blocks(dial, ToolResult)[0].text) == (Usage(80, 17), Usage(30, 5), "240")


def test_a_folder_with_only_the_models_view_is_read_without_times(tmp_path):
    salt = read_fixture("grok", tmp_path)["salt"]
    assert (said(salt, "user"), blocks(salt, Thinking)) == (["How much salt?"], [Thinking("The usual.")])
    assert (salt.cwd, {message.time for message in salt.messages}) == ("/home/ana/bakery", {None})
