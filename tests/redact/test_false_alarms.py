"""A mark of an earlier release is lifted only on evidence that its text is harmless."""

import json

import pytest

from exporter.redact.false_alarms import is_known_false_alarm
from tests.redact.fakes import draw


def is_accepted(text, field=""):
    """The hidden text stands between « and »."""
    start, end = text.index("«"), text.index("»") - 1
    return is_known_false_alarm(text.replace("«", "").replace("»", ""), start, end, field)


@pytest.mark.parametrize(
    "text",
    [
        "  privateKey: «Uint8Array»;",
        "    12→  privateKey: «Uint8Array»",
        "\x1b[31mprivateKey\x1b[m: «Uint8Array»",
        "existingSecret: «oauth2-proxy»",
        'existingSecret: "«shop-tls-2»"',
        '  "password": "«Wachtwoord»",',
        "rng2 = draw()\nlogin({\n  password: «rng2»,",
        "\tPassword: «&HashedLogin{»\n",
        'Secret => "«CLIENT_TRAFFIC_SECRET_0»",',
        "BasicAuth{Password: «pass}https://example.org/a1»",
        "\tCSRFToken: «f.CSRFToken,»\n",
        "SESSION_SECRET=«<base64_32_char_session_secret»>",
        "--pass: «#34d399»;",
        "--- PASS: «TestV2ParseJSONLs3» (0.01s)",
    ],
)
def test_a_type_an_identifier_a_label_and_a_name_are_known_false_alarms(text):
    assert is_accepted(text)
    assert is_accepted(json.dumps(text, ensure_ascii=False))


def test_the_key_of_a_tools_input_counts_as_the_name():
    assert is_accepted("«oauth2-proxy»", "existingSecret")
    assert not is_accepted("«oauth2-proxy»", "project")


@pytest.mark.parametrize(
    "text",
    [
        "It returns a «Uint8Array».",
        "/home/ada/code/«oauth2-proxy»",
        "size: «Uint8Array»",
        "password: «hunter2»",
        "  password: «hunter2»,",
        'password: "«Sunshine»"',
        'password: "«Password!»"',
        "password: «senha»",
        'Secret: «[]byte("hunter2hunter2"),»\n',
        'secret: "«shop-secret-for-hs256»"',
        "DB_PASSWORD=«Uint8Array»",
        f"privateKey: «{draw(24)}»;",
        "privateKey: «AcmeBank»;",
        "privateKey: «Acme2Bank»;",
        "existingSecret: «acme-bank»",
        "existingSecret: «acme-bank-2»",
        "existingSecret: «acme»-oauth2",
        "privateKey: «AcmeBankUint8Array»2;",
        "--- PASS: Test«Acme» (0.01s)",
        "--- PASS: «hunter2»",
    ],
)
def test_what_could_be_a_password_or_a_literal_is_not(text):
    assert not is_accepted(text)
