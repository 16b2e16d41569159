"""Tokens that stand elsewhere than on a reply count, and count once."""

import json

import pytest

from exporter.model import Expense, Usage, total_usage
from exporter.sources import copilot_cli, droid, mistral_vibe, opencode, pi
from tests.sources import test_codex_records as codex
from tests.sources import test_copilot, test_copilot_cli, test_opencode
from tests.sources.homes import execute, fixture_home
from tests.support import read_home, write_lines


def test_a_codex_reply_has_the_provider_and_the_tier_of_its_time(tmp_path):
    def settings(tier):
        return codex.event(
            "thread_settings_applied", thread_settings={"model_provider_id": "azure", "service_tier": tier}
        )

    turns = [*codex.turn("a", "1"), settings("priority"), *codex.turn("b", "2"), settings(None), *codex.turn("c", "3")]
    replies = [message for message in codex.read(tmp_path, *turns).one.messages if message.role == "assistant"]
    assert [(one.provider, one.speed) for one in replies] == [(None, None), ("azure", "priority"), ("azure", None)]


def test_copilot_cli_takes_the_tokens_of_an_unfinished_run_from_its_side_store(tmp_path):
    reply = {
        "type": "assistant.message",
        "timestamp": "2026-07-01T09:00:05Z",
        "data": {"content": "Ok", "outputTokens": 7},
    }
    write_lines(tmp_path / ".copilot/session-state/s/events.jsonl", [reply])
    assert read_home(copilot_cli.SOURCE, tmp_path).one.messages[0].tokens_are == "part"
    store, columns = (
        tmp_path / ".copilot/session-store.db",
        "session_id, model, input_tokens, output_tokens, created_at",
    )
    execute(store, f"CREATE TABLE assistant_usage_events ({columns})")
    for row in (("s", "big", 50, 7), ("s", "small", 9, 1), ("other", "big", 1000, 1000)):
        execute(store, "INSERT INTO assistant_usage_events VALUES (?, ?, ?, ?, '2026-07-01T09:00:04Z')", *row)
    (found,) = read_home(copilot_cli.SOURCE, tmp_path).one.messages
    assert (found.model, found.usage, found.tokens_are) == ("big", Usage(50, 7), None)
    assert [(one.model, one.usage) for one in found.also] == [("small", Usage(9, 1))]


def test_copilot_cli_names_its_model_even_if_only_the_totals_do(tmp_path):
    found = test_copilot_cli.read(tmp_path, test_copilot_cli.shutdown(1, 1, 100)).one
    assert (found.models, found.usage_by_model) == (["m"], [Expense(Usage(100), "m")])


def test_a_copilot_turn_of_several_calls_has_all_its_output_but_only_a_part_of_its_input(tmp_path):
    result = {
        "metadata": {"promptTokens": 80, "outputTokens": 5, "toolCallRounds": [{"response": "a"}, {"response": "b"}]}
    }
    request = test_copilot.request("one", {"value": "Done"}, result=result, completionTokens=12)
    last = test_copilot.replay(tmp_path, request).one.messages[-1]
    assert (last.usage, last.tokens_are) == (Usage(80, 12), "part")


@pytest.mark.parametrize(("twin", "expected"), [(1, 9), (90, 90)])
def test_of_droids_two_totals_the_greater_counts(tmp_path, twin, expected):
    home = fixture_home("droid", tmp_path)
    (home / ".factory/sessions/menu.settings.json").write_text(json.dumps({"tokenUsage": {"inputTokens": twin}}))
    assert read_home(droid.SOURCE, home)["menu"].usage.input == expected


@pytest.mark.parametrize(("total", "own"), [(80, 30), (20, 20)])
def test_mistral_vibe_does_not_count_again_what_a_compaction_carried_on(tmp_path, total, own):
    for day, (id, tokens, origin) in enumerate((("first", 50, None), ("second", total, "first")), 1):
        folder = tmp_path / f".vibe/logs/session/session_2026070{day}_090000_{id}"
        write_lines(folder / "messages.jsonl", [{"role": "user", "content": id}])
        about = {"session_id": id, "parent_session_id": origin, "end_time": f"2026-07-0{day}T10:00:00Z"}
        (folder / "meta.json").write_text(json.dumps(about | {"stats": {"session_prompt_tokens": tokens}}))
    found = read_home(mistral_vibe.SOURCE, tmp_path)
    assert (found["first"].usage, found["second"].usage) == (Usage(50), Usage(own))


def test_opencodes_compaction_counts_with_its_own_model(tmp_path):
    home, model = fixture_home("opencode", tmp_path), {"id": "small", "providerID": "office"}
    test_opencode.add_row(
        home, "msg_z", "ses_new", "compaction", 20, 20, summary="So far", model=model, tokens={"input": 7}
    )
    found = read_home(opencode.SOURCE, home)["ses_new"]
    also = [(one.model, one.provider, one.usage) for message in found.messages for one in message.also]
    assert (found.usage.input, also) == (107, [("small", "office", Usage(7))])


@pytest.mark.parametrize("kind", ["compaction", "branch_summary", "usage"])
def test_pis_summaries_and_side_requests_count(tmp_path, kind):
    reply = {"role": "assistant", "model": "big", "usage": {"input": 30}, "content": [{"type": "text", "text": "Ok"}]}
    entries = [
        {"type": "session", "version": 3, "id": "s", "timestamp": "2026-07-01T09:00:00Z"},
        {"type": "message", "id": "a", "parentId": None, "message": reply},
        {"type": kind, "id": "b", "parentId": "a", "summary": "So far", "usage": {"input": 7}},
    ]
    write_lines(tmp_path / ".pi/agent/sessions/--work--/2026-07-01_s.jsonl", entries)
    found = read_home(pi.SOURCE, tmp_path).one
    assert found.usage == total_usage(found.messages) == Usage(37)
