"""Cost, days, filters and the report, through the commands."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import genai_prices
import pytest

import convexport
from exporter.activity.prices import Request, cost_of
from exporter.model import Message, Text, Usage
from tests.site.support import Shelf, reply, talk, used, user
from tests.support import ROOT, run

MODEL, URL = "claude-sonnet-4-5", "https://github.com/acme/shop/pull/12"
CENT = Usage(input=2000, output=400)  # 0.012 dollars


def paid(time, model=MODEL):
    return reply("Done", time=time, model=model, usage=CENT)


OPENING = [user("Mend the gate", time="2026-02-10T07:00:00Z"), paid("2026-02-10T07:01:00Z")]
MAIN = talk(
    "main",
    *OPENING,
    *used("Write", {"file_path": "/work/src/gate.py", "content": "x"}, "", "1"),
    *used("Bash", {"command": "git commit && gh pr create"}, f"[gate 1a2b3c4] Oil the hinge\n{URL}", "2"),
    user("And the fence", time="2026-02-12T20:00:00Z"),
    paid("2026-02-12T20:01:00Z"),
    Message("event", [Text("/exit")], "2026-02-20T20:00:00Z", kind="command"),
    cwd="/work",
    git_branch="gate",
    started=None,
)
FORK = talk("fork", *OPENING, paid("2026-02-21T20:00:00Z"), started=None)
CHILD = talk("child", user("Look"), paid("2026-02-12T20:00:30Z"), parent=MAIN.id, started="2026-02-12T20:00:20Z")
LOCAL = talk("local", user("Hum"), paid("2026-02-12T21:00:00Z", "home-made"), started="2026-02-12T21:00:00Z")


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path, MAIN, FORK, CHILD, LOCAL).write("site.toml", 'timezone = "America/Los_Angeles"\n')


def ask(shelf, *arguments):
    return run(*arguments, "--out", shelf.root, "--json").json


@pytest.mark.parametrize("model", [MODEL, "claude-opus-4-6", "gemini-2.5-pro", "gpt-5", "deepseek-chat"])
@pytest.mark.parametrize("size", [1000, 300_000])
def test_a_request_costs_what_the_price_library_says(model, size):
    written = 500 if model.startswith("claude") else 0
    request = Request(0, "2026-02-10T07:00:00Z", model, Usage(size, 700, 900, written), hour_cache=written // 5)
    counts = genai_prices.Usage(
        input_tokens=size + 900 + written,
        output_tokens=700,
        cache_read_tokens=900,
        cache_write_tokens=written,
        cache_write_1h_tokens=written // 5,
    )
    expected = genai_prices.calc_price(counts, model, genai_request_timestamp=datetime(2026, 2, 10, 7, tzinfo=UTC))
    assert cost_of(request, {}).dollars == pytest.approx(float(expected.total_price))


@pytest.mark.parametrize(
    "name",
    [f"anthropic/{MODEL}", "copilot/claude-sonnet-4.5", "claude-4.5-sonnet-thinking", "Claude Sonnet 4.5 (Thinking)"],
)
def test_a_model_is_priced_under_each_agents_name_for_it(name):
    assert cost_of(Request(0, None, name, CENT), {}).dollars == pytest.approx(0.012)


def test_copied_tokens_count_once_and_an_unknown_model_is_named_until_it_has_a_price(shelf):
    costs = {item["native_id"]: item["cost"] for item in ask(shelf, "list")["items"]}
    assert costs == {"main": 0.024, "fork": 0.012, "child": 0.012, "local": None}
    assert ask(shelf, "stats")["unpriced_models"] == ["home-made"]
    assert "No price is known for home-made" in run("stats", "--out", shelf.root).out
    shelf.write("site.toml", '[prices]\n"home-made" = { input = 500, output = 0 }')
    assert ask(shelf, "show", "local")["cost"] == 1


def test_tokens_belong_to_the_day_of_their_message_in_the_archives_zone(shelf):
    assert ask(shelf, "stats")["cost_by_day"] == {"2026-02-09": 0.012, "2026-02-12": 0.024, "2026-02-21": 0.012}
    assert ask(shelf, "stats", "--until", "2026-02-09")["tokens"]["output"] == 400


@pytest.mark.parametrize(
    ("name", "value", "other"),
    [
        ("file", "gate.py", "ate.py"),
        ("file", "src", "sr"),
        ("file", "/work/src/gate.py", "/src/gate.py"),
        ("commit", "1A2", "2b3"),
        ("commit", "1a2b3c4" + "d" * 33, "1a2b3c5d"),
        ("pr", "#12", "2"),
        ("pr", URL, URL + "3"),
        ("branch", "gate", "gat"),
    ],
)
def test_a_fact_leads_to_its_conversation(shelf, name, value, other):
    assert [item["id"] for item in ask(shelf, "list", f"--{name}", value)["items"]] == [MAIN.id]
    assert ask(shelf, "list", f"--{name}", other)["items"] == []
    assert [item["id"] for item in ask(shelf, "search", "gate", f"--{name}", value)["items"]] == [MAIN.id]
    assert [one.id for one in convexport.Archive(shelf.root).conversations(**{name: value})] == [MAIN.id]


def test_a_span_counts_back_from_today(tmp_path):
    times = {days: f"{datetime.now(UTC) - timedelta(days):%Y-%m-%dT%H:%M:%SZ}" for days in (3, 10)}
    shelf = Shelf(tmp_path, *(talk(str(days), user("Sow"), started=time) for days, time in times.items()))
    for command in (["list"], ["search", "sow"]):
        assert [item["native_id"] for item in ask(shelf, *command, "--since", "7d")["items"]] == ["3"]
    assert "not a day" in run("list", "--since", "soon", "--out", shelf.root, status=2).err


def test_a_report_has_each_day_with_talk_and_what_came_of_it(shelf):
    text = run("report", "--since", "2026-02-09", "--until", "2026-02-20", "--detail", "--out", shelf.root).out
    assert [line for line in text.split("\n") if line.startswith("## ")] == [
        "## Monday, 2026-02-09 · $0.01",
        "## Thursday, 2026-02-12 · at least $0.02",
    ]
    assert f"Pull request [#12]({URL})\n    - `1a2b3c4` Oil the hinge" in text and "- Branch `gate`" in text
    assert "About child" not in text and "not a subscription's bill" in text


def test_the_site_and_the_front_matter_show_the_facts(shelf):
    page = shelf.build().html(MAIN)
    assert (
        '<a class="path" href="#m2">src/gate.py</a><ins>+1</ins>' in page and "$0.02, and $0.04 with sub-agents" in page
    )
    assert sorted(path.stem for path in shelf.site.glob("days/*")) == ["2026-02-09", "2026-02-12", "2026-02-21"]
    assert f"{MAIN.id}.html#m2" in next(shelf.site.glob("projects/*.files.html")).read_text("utf-8")
    front = (shelf.root / ask(shelf, "show", "main")["path"]).read_text("utf-8").split("\n---\n")[0]
    assert "commits: [1a2b3c4 Oil the hinge]" in front and URL in front


@pytest.mark.slow
def test_a_new_archive_takes_the_machines_zone_and_a_build_with_nothing_new_imports_no_prices(machine, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    arguments = ["build", "--home", str(ROOT / "fixtures/claude-code"), "--out", str(machine.out), "--jobs", "1"]
    command = [sys.executable, "-X", "importtime", "-m", "convexport", *arguments]
    runs = [subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True) for _ in range(2)]
    assert ["genai_prices" in done.stderr for done in runs] == [True, False]
    assert 'timezone = "Asia/Tokyo"' in (machine.out / "site.toml").read_text("utf-8")


def test_a_wrong_zone_is_named(shelf):
    shelf.write("site.toml", 'timezone = "Mars/Olympus"')
    assert "the timezone 'Mars/Olympus' is not a name" in run("list", "--out", shelf.root, status=1).err
