"""What Kimi, OpenCode and Codex write in the user's role, beside the person's prompts."""

import json

import pytest

from exporter.sources import kimi, opencode
from tests.sources import test_codex_records as codex
from tests.support import read_home, said, write_lines

CITATION = "<oai-mem-citation><citation_entries>MEMORY.md:1</citation_entries></oai-mem-citation>"


def kimi_code(home, agent, *prompts):
    records = [
        {
            "type": "context.append_message",
            "message": {"role": "user", "content": [{"type": "text", "text": t} for t in texts], "origin": origin},
        }
        for origin, *texts in prompts
    ]
    write_lines(home / f".kimi-code/sessions/wd_a/session_1/agents/{agent}/wire.jsonl", records)


def test_kimis_skills_git_facts_and_nudges_are_not_prompts(tmp_path):
    task = {"kind": "system_trigger", "name": "subagent"}
    nudge = "Your previous response was too brief. Please provide a more comprehensive summary that includes: all"
    kimi_code(tmp_path, "main", ({"kind": "user", "skillActivations": [{}]}, "How to map", "Map it"))
    kimi_code(tmp_path, "a1", (task, "<git-context>\nBranch: main\n</git-context>\n\nList the roads"), (task, nudge))
    main, child = read_home(kimi.SOURCE, tmp_path).conversations
    assert (said(main, "user"), said(main, "event")) == (["Map it"], ["How to map"])
    assert (said(child, "user"), said(child, "event")) == (["List the roads"], ["Branch: main", nudge])


def test_the_turns_that_kimis_loop_runs_do_not_repeat_the_prompt(tmp_path):
    begin, end = ("TurnBegin", {"user_input": "Sweep"}), ("TurnEnd", {})
    answer = ("ContentPart", {"type": "text", "text": "Swept."})
    times = (0, 0, 5, 5, 5, 9, 9, 9, 60, 65)
    steps = (begin, begin, answer, end, begin, answer, end, end, begin, answer)
    records = [
        {"timestamp": 1772359200 + time, "message": {"type": kind, "payload": payload}}
        for time, (kind, payload) in zip(times, steps, strict=True)
    ]
    write_lines(tmp_path / ".kimi/sessions/h/s1/wire.jsonl", records)
    found = read_home(kimi.SOURCE, tmp_path).one
    assert [m.role for m in found.messages if m.role != "assistant"] == ["user", "event", "event", "user"]


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


@pytest.mark.parametrize(
    ("parts", "typed"),
    [
        ([{"type": "compaction", "overflow": True}, text("Go")], []),
        ([{"type": "compaction"}, text("Go")], ["Go"]),
        ([text("Create or update `AGENTS.md` for this repository.\n\nThe goal is brevity.")], []),
        ([text("A comment on a.py", synthetic=True, metadata={"opencodeComment": {"comment": "Why?"}})], ["Why?"]),
    ],
)
def test_opencodes_repeats_and_templates_are_not_prompts_but_comments_are(machine, parts, typed):
    storage = ".local/share/opencode/storage"
    machine.write(f"{storage}/session/p/ses_1.json", json.dumps({"id": "ses_1", "time": {"created": 1772359200000}}))
    for n, part in enumerate([text("Go"), *parts]):
        message = {"id": f"msg_{n}", "sessionID": "ses_1", "role": "user", "time": {"created": 1772359200000 + n}}
        machine.write(f"{storage}/message/ses_1/msg_{n}.json", json.dumps(message))
        machine.write(f"{storage}/part/msg_{n}/prt_{n}.json", json.dumps({"id": f"prt_{n}", **part}))
    assert said(read_home(opencode.SOURCE, machine.home).one, "user") == ["Go", *typed]


@pytest.mark.parametrize("answer", ["Done.", f"It reads `{CITATION}`.", f"```\n{CITATION}\n```\nLike that."])
def test_codexs_citation_is_hidden_on_any_line_but_not_in_code(tmp_path, answer):
    assert said(codex.read(tmp_path, *codex.turn("Go", answer + CITATION)).one, "assistant") == [answer]


@pytest.mark.parametrize("sent", ["<kettle-event>Hot</kettle-event>", "Side conversation boundary.\n\nSee above."])
def test_codexs_text_is_the_persons_only_if_an_event_repeats_it(tmp_path, sent):
    found = codex.read(tmp_path, codex.user(sent), codex.reply("Seen."), *codex.turn(sent, "Read.")).one
    assert [message.role for message in found.messages] == ["event", "assistant", "user", "assistant"]
