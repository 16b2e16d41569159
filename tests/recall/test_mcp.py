"""The real command, through the SDK's own client."""

import asyncio
import os
import re

import pytest
from mcp import Client, StdioServerParameters

from exporter.recall.pieces import BUDGET
from tests.homes import COMMAND, leaks
from tests.site.support import Shelf, used, user
from tests.site.support import talk as conversation
from tests.support import ROOT, tree

pytestmark = pytest.mark.slow

TOKEN = "gh" + "p_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


def talk(machine, script, *flags):
    arguments = [*COMMAND[1:], "mcp", "--out", str(machine.out), *flags]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=os.environ | {"PYTHONPATH": str(ROOT)})

    async def session():
        async with Client(server, read_timeout_seconds=120) as client:

            async def call(tool, error=False, **given):
                result = await client.call_tool(tool, given)
                (content,) = result.content
                assert result.is_error == error, content.text
                assert len(content.text) < BUDGET + 1500
                return content.text

            await script(client, call)

    asyncio.run(session())


def test_an_agent_finds_reads_and_cites_without_changing_anything(machine):
    for number in range(12):
        machine.claude(f"s{number}", f"common question {number}", "an answer")
    machine.codex(1, "deploy it", f"The pangolin needs {TOKEN}", cwd="/home/dev/code/zoo")
    machine.write(".claude/CLAUDE.md", "Be brief.")
    machine.write("code/shop/CLAUDE.md", "Prices are cents.")
    machine.build()
    before, (zoo,) = tree(machine.out, times=True), machine.items("--source", "codex")

    async def script(client, call):
        tools = (await client.list_tools()).tools
        assert len(tools) == 7 and all(tool.annotations.read_only_hint for tool in tools)
        found = await call("search", query="pangolin")
        assert f"id {zoo['id']}" in found and (machine.out / zoo["path"]).as_uri() in found
        assert "message 1, assistant: The pangolin needs [REDACTED:github-token]" in found
        assert "Nothing was found" in await call("search", query="pangolin", project="shop")
        assert "Nothing was found" in await call("search", query="pangolin", role="user")
        pages = [await call("search", query="common", offset=offset) for offset in (0, 10)]
        assert "offset=10" in pages[0] and "That is all" in pages[1]
        assert len(set(re.findall(r"id (\w{16})", "".join(pages)))) == 12
        assert "code/shop · conversations: 12 · memories: 1 · claude-code" in await call("list_projects")
        assert "offset=5" in await call("list_conversations", project="shop", limit=5)
        assert "no such conversations" in await call("list_conversations", since="2027-01-01")
        assert "no such argument: 'after'" in await call("list_conversations", after="2027-01-01")
        assert "No archived conversation" in await call("why", path=str(machine.out / "site.toml"), line=1)
        assert "ends before" in await call("why", error=True, path=str(machine.out / "site.toml"), line=2, last_line=1)
        assert "made a commit 1234567" in await call("why", path=str(machine.out), commit=1234567)
        assert "deploy it" in await call("read_conversation", id=zoo["id"][:8])
        assert re.findall("Be brief|Prices", await call("read_memories", project="zoo")) == ["Be brief"]
        assert "Prices are cents." in await call("read_memories", project="shop")
        assert "the nearest is 'code/zoo'" in await call("list_conversations", error=True, project="code/zo")
        assert "unknown id" in await call("read_conversation", error=True, id="../../site.local.toml")
        assert tree(machine.out, times=True) == before

        machine.claude("later", "a quokka appears")
        machine.build()
        assert "a quokka appears" in await call("search", query="quokka")

    talk(machine, script)


def test_pages_give_every_character_once_and_a_hit_is_found_in_a_huge_message(machine):
    huge = " ".join(f"w{number}" for number in range(12_000))
    machine.claude("s1", *(f"m{number} " + "x" * 900 for number in range(41)), huge, "last")
    machine.build()

    async def script(client, call):
        place, text = {}, ""
        while place is not None:
            page = await call("read_conversation", id="s1", **place)
            more = re.search(r"\n\nThere is more.*start=(\d+)(?:, offset=(\d+))?\)\.$", page)
            text += re.sub(
                r"\A\[\d+\] \(from character \d+\) …", "", page[: more and more.start()].partition("\n\n")[2]
            )
            place = more and {"start": int(more[1]), "offset": int(more[2] or 0)}
        assert re.findall(r"\bm(\d+) ", text) == [str(number) for number in range(41)]
        assert huge in text and text.endswith("last\n\nThis is the end of the conversation.")
        near = await call("read_conversation", id="s1", around=41, query="w9000")
        assert " w9000 " in near and "m40 " in near and "m30 " not in near

    talk(machine, script)


def test_an_agent_saves_a_redacted_note_only_when_allowed_and_recalls_it_first(machine):
    machine.claude("s1", "why does the webhook retry twice?", "The signature expires. " + "More words. " * 900)
    machine.claude("s2", "the webhook of the zoo", "elsewhere", cwd="/home/dev/code/zoo")
    machine.build()

    async def refused(client, call):
        await call("save_note", error=True, text="x", id="s1")

    async def allowed(client, call):
        await call("save_note", text=f"Clock skew. Use {TOKEN}", id="s1")
        text = await call("recall", task="fix the webhook retry", project="shop", size=1500)
        assert text.startswith("Quoted from archived history") and len(text) <= 1500 and "elsewhere" not in text
        assert text.index("through MCP") < text.index("Clock skew. Use [REDACTED:") < text.index("signature expires")

    talk(machine, refused)
    assert not (machine.out / "notes").exists()
    talk(machine, allowed, "--allow-notes")
    assert leaks(machine.out, TOKEN) == []


def test_each_argument_has_one_type_and_a_number_or_a_null_is_still_taken(machine):
    made = used("Bash", {"command": "gh pr create --fill"}, "https://github.com/acme/shop/pull/42")
    Shelf(machine.out, conversation("s1", user("Open it"), *made), conversation("s2", user("Another thing")))

    async def script(client, call):
        schemas = [
            one for tool in (await client.list_tools()).tools for one in tool.input_schema["properties"].values()
        ]
        assert {one["type"] for one in schemas} == {"string", "integer", "boolean"}
        assert not any("anyOf" in one or one.get("default", "") is None for one in schemas)
        for pr in (42, "42", "#42"):
            found = await call("list_conversations", pr=pr, project=None)
            assert "About s1" in found and "About s2" not in found

    talk(machine, script, "--allow-notes")
