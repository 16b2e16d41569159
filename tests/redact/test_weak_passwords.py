import pytest


@pytest.mark.parametrize(
    ("words", "hidden"),
    [("my Secret 2024", True), ("Admin Pass 77", True), ("your Password 123", False), ("password", False)],
)
def test_a_weak_password_in_an_address_is_hidden_and_a_placeholder_is_not(machine, words, hidden):
    password = words.replace(" ", "")
    machine.claude("s1", f"Connect to postgres://app:{password}@db/shop")
    machine.build()
    assert machine.texts("s1") == [
        f"Connect to postgres://app:{'[REDACTED:url-password]' if hidden else password}@db/shop"
    ]
