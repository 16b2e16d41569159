"""Secrets with signs in them, in odd places, and repeated."""

import random
import re
import subprocess
import sys

import pytest

from tests.homes import claude_records, leaks
from tests.redact.fakes import ALNUM, HEX, draw, redact
from tests.support import ROOT, write_lines

KEY, WORD = draw(32), "Tr0ub4dor" + "x9"


@pytest.mark.parametrize("signs", ["!@#$%^&*(-_=+)", "!#$%&()*+,-./:;<=>?@[]^_{|}~"])
@pytest.mark.parametrize(
    "place", ["SECRET_KEY=§", "DB_PASSWORD=§\nPORT=1", "export API_TOKEN='§'", '{"password": "§"}', "  password: §"]
)
def test_generated_values_with_signs_are_hidden_whole(place, signs):
    rng = random.Random(1)
    values = ["".join(rng.choices(ALNUM + signs, k=rng.choice([16, 24, 32, 50]))) for _ in range(500)]
    before, after = place.split("§")
    results = {value: redact(before + value + after).removeprefix(before).removesuffix(after) for value in values}
    kept = [value for value, result in results.items() if not re.fullmatch(r"\[REDACTED:[a-z-]+\]", result)]
    assert len(kept) <= 1, kept


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("Your API key:\n\n§\n\nKeep it safe.", KEY),
        ('const apiKey =\n    "§";', KEY),
        ('weather_key = "§"', draw(32, HEX)),
        ('gh secret set DEPLOY --body "§"', WORD),
        ("gh secret set DEPLOY -b §", WORD),
        ('echo "§" | vercel env add STRIPE production', KEY),
        ("printf '%s' '§' | npx wrangler secret put DB", WORD),
        ('sql.Open("mysql", "app:§@tcp(db:3306)/shop")', WORD),
        ("next=postgres%3A%2F%2Fapp%3A§%40db%2Fshop", WORD),
        ("await page.getByRole('textbox', { name: 'Password' }).fill('§');", WORD),
        ("page.fill('#password', '§')", WORD),
        (
            "a key that only Kingfisher knows: § and so on",
            "rpa" + "_" + draw(40, "ABCDEFGHJKLMNPQRSTUVWXYZ0123456789") + draw(6),
        ),
        ("§", "CLOJ" + "ARS_" + draw(60, HEX)),
    ],
    ids=lambda value: value[:20] if "§" in value else "",
)
def test_a_secret_in_an_odd_place_is_hidden_and_nothing_beside_it(machine, place, secret):
    machine.claude("s1", "hello", place.replace("§", secret))
    machine.build()
    before, after = place.split("§")
    text = machine.texts("s1")[1]
    assert text.startswith(before + "[REDACTED:") and text.endswith("]" + after) and leaks(machine.out, secret) == []


@pytest.mark.parametrize(
    "text",
    [
        "--- PASS: Test_Name2 (0.00s)\n    --- PASS: TestV2ParseJSONLs3/a1 (0.01s)",
        "echo production | vercel env add NODE_ENV",
        "page.getByLabel('Email').fill('jo42@example.org')",
        "SECRET_KEY=${DJANGO_KEY:-x}\nAPI_TOKEN=$(cat ~/.t0k)\npassword: z.string().min(8),",
        "token:\n  validateAccessTokenExpiry",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert redact(text) == text


def test_a_password_typed_by_a_browser_tool_is_hidden(machine):
    records = list(claude_records("s1", ["log in", ""]))
    inputs = [
        {"element": "Password field", "ref": "e7", "text": WORD + "a"},
        {"fields": [{"name": "Email", "value": "jo42"}, {"name": "Password", "value": WORD + "b"}]},
        {"selector": "input[type=password]", "value": WORD + "c"},
    ]
    calls = [{"type": "tool_use", "id": f"c{n}", "name": "browser", "input": each} for n, each in enumerate(inputs)]
    records[1]["message"]["content"] = calls
    write_lines(machine.session_file("s1"), records)
    machine.build()
    assert leaks(machine.out, WORD) == [] and leaks(machine.out, "jo42")


def test_every_repeat_is_hidden_however_many_and_however_long(machine):
    secrets = [*(draw(24, seed=seed) + "1" for seed in range(300)), draw(600)]
    machine.claude("s1", "\n".join(f"API_KEY={secret}" for secret in secrets), " ".join(secrets))
    machine.build()
    assert machine.texts("s1")[1].split() == ["[REDACTED:api-key]"] * 301


@pytest.mark.parametrize("rule", ['literals = ["acme_bank"]', "patterns = { client = 'acme_\\w{4}' }"])
def test_a_name_is_also_hidden_in_the_folder_that_an_agent_names_after_it(machine, rule):
    folder = machine.home / ".claude/projects/-home-dev-acme-bank"
    write_lines(folder / "s1.jsonl", claude_records("s1", ["hello"], cwd="/home/dev/acme_bank"))
    machine.settings(f"[redact]\n{rule}\n", "site.local.toml")
    machine.build()
    assert leaks(machine.out, "acme") == []


@pytest.mark.slow
def test_kingfisher_is_loaded_only_for_new_text(machine):
    script = (
        "import sys, convexport\n"
        "convexport.build(sys.argv[1], homes=[sys.argv[2]], site=False)\n"
        "print('kingfisher_sdk' in sys.modules)"
    )
    machine.claude("7c1f0b52-0000-4000-8000-00000000abcd", f"see {KEY}")
    command = [sys.executable, "-c", script, machine.out, machine.home]
    assert [subprocess.check_output(command, cwd=ROOT, text=True).strip() for _ in range(2)] == ["True", "False"]
