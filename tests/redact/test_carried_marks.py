"""A mark whose rule is gone stays when the source is read again. What matters here is how far it spreads."""

import pytest

from tests.redact.fakes import draw

NAME = "TestParseOrders"


def archive_with_a_lost_rule(machine, kind, *texts):
    machine.settings(f"[redact.patterns]\n{kind} = 'PASS: (?P<secret>\\w+) '\n", "site.local.toml")
    machine.claude("s1", *texts)
    machine.build()
    machine.settings("", "site.local.toml")


def test_an_old_false_mark_does_not_spread_to_what_the_archive_shows(machine):
    archive_with_a_lost_rule(machine, "password", f"func {NAME}(t)", f"PASS: {NAME} in 1s, PASS: {NAME}/empty")
    machine.claude("s1", f"run {NAME}", f"PASS: {NAME} in 2s", start=2)
    machine.build()
    assert machine.texts("s1") == [
        f"func {NAME}(t)",
        f"PASS: [REDACTED:password] in 1s, PASS: {NAME}/empty",
        f"run {NAME}",
        "PASS: [REDACTED:password] in 2s",
    ]


@pytest.mark.parametrize(
    ("kind", "first"), [("password", "hello"), ("secret", f"func {NAME}(t)")], ids=["never shown", "a literal's kind"]
)
def test_a_mark_that_may_be_true_still_hides_new_repeats(machine, kind, first):
    archive_with_a_lost_rule(machine, kind, first, f"PASS: {NAME} in 1s")
    machine.claude("s1", f"run {NAME}", start=2)
    machine.build()
    assert machine.texts("s1")[1:] == [f"PASS: [REDACTED:{kind}] in 1s", f"run [REDACTED:{kind}]"]


def test_a_value_with_letters_and_digits_that_was_marked_by_hand_is_hidden_everywhere(machine):
    code = draw(12) + "7"
    machine.claude("s1", f"try {code}", f"door {code} opens")
    machine.build()
    file = machine.markdown("s1")
    file.write_text(file.read_text("utf-8").replace(f"door {code}", "door [REDACTED:password]"), "utf-8")
    machine.build("--reset", "s1")
    assert machine.texts("s1") == ["try [REDACTED:password]", "door [REDACTED:password] opens"]
