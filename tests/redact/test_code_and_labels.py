"""Code, translations and charts are full of telling names whose values are no secrets."""

import base64
import json

import pytest

from exporter.redact import scanner
from tests.redact.fakes import HEX, draw, redact
from tests.redact.test_what_stays import UUID

TYPES = [
    "  privateKey: Uint8Array;",
    "function sign(secret: Uint8Array, data: string)",
    "    signing_key: Secp256k1Scalar,",
    "  clientSecret: Base64String",
    '{"signingKey": "RS256-PSS", "secret": "aes-256-gcm"}',
    "password: argon2id",
]
CODE = [
    "\tPassword: &HashedLogin{",
    "  password: rng2,",
    '{"pass": serial2}',
    "if pass1 == pass2 {",
    "const password = input2",
    "\twant.clientSecret = tagvalue2",
    "'password' => Field\\Input::class,",
    '    password: "x".repeat(73),',
    "    message_password: vec![first_pw],",
    "\tCSRFToken: f.CSRFToken,",
    "BasicAuth{Username: user, Password: pass}https://example.org/a1",
    "    InvalidToken = 0x8009_0308,",
    ":root { --pass: #34d399; }",
    'new TokenCredentials(token, "webclient")',
    'Algorithm("sk-ecdsa-sha2-nistp256-cert-v01@openssh.com")',
    'echo "${ADMIN_PASSWORD:?missing1}"',
    "docker pull acme/self-service-password:alpine-1.7",
    "pg_dump --no-password --file=out2",
]
LABELS = [
    '"password": "Wachtwoord",',
    "'password' => 'senha',",
    '"password": "密码至少8位"',
    '"Please enter your passphrase": "Indtast din hemmelige kode",',
    "  forgot_password: Elfelejtette a jelszavát?",
    '{\n"title": "Ongi etorri",\n"name": "Zure izena",\n"password": "Gakoa",\n"send": "Bidali orain"\n}',
]
NAMES = [
    "existingSecret: oauth2-proxy",
    "  imagePullSecret: registry-2",
    "  - secretKey: MY_VAR1",
    "  secret: shop-tls-2",
    'ClientSecret => "CLIENT_TRAFFIC_SECRET_0",',
    'const DeviceAuthKey = "flag-2781-device-auth-key";',
    "arn:aws:secretsmanager:eu-west-1:123456789012:secret:shop-db5-Rbghxt",
    f'accountKey = "session-{UUID}"',
]
NOTATIONS = [
    f"client_secret: '$pbkdf2-sha512$310000${draw(22)}${draw(40)}'",
    '"password": "#/components/schemas/Login2Password"',
    "'password' => 'required|string|min:8'",
    '"password": "input[name=pass1]"',
    '_CACHE_KEY = "shop:cart:user:{}"',
    f'key = "AAAAC3NzaC1lZDI1NTE5AAAAI{draw(43)}"',
    "https://USER:PERSONAL_ACCESS_TOKEN@example.org/repo.git",
]
WEAK = "hunter" + "2"


@pytest.mark.parametrize("text", TYPES + CODE + LABELS + NAMES + NOTATIONS)
def test_types_code_labels_and_names_stay(text):
    assert scanner.find(text) == []
    assert scanner.find(json.dumps("\n" + text + "\n", ensure_ascii=False)) == []


def test_the_name_of_a_secret_stays_in_a_tools_input():
    assert redact("oauth2-proxy", "existingSecret") == "oauth2-proxy"


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("  password: §", WEAK),
        ("user: ada, password: §, port: 5432", WEAK),
        ("Hello,\npassword: §", WEAK),
        ("Server=db;\n  Password=§;\n", WEAK),
        ('{"password": §}', "Summer" + "2024"),
        ('config.secret = "§"', WEAK + "x"),
        ('password = "§"', "Base64" + "King"),
        ("JWT_SECRET=§", "oauth2-" + "proxy"),
        ('JWT_SECRET: "§"', "Sunflower"),
        ('resetPassword: "§"', "Sunflower"),
        ('secret: "§"', "shop-secret-" + "for-hs256"),
        ('jwtSecretKey = "§"', "shop-2024-" + "jwt-secret-key"),
        ('password: "§"', "Password" + "!"),
        ("  DB_PASSWORD: §\n", "senha"),
        ('VaultToken.of("§")', UUID),
        ('sessionSecret: "§"', "shop-secret-" + "v2"),
        ('{\n"name": "Ada King",\n"job": "Head of IT",\n"host": "db",\n"password": "§",\n"a": "b c"\n}', "Sunshine"),
        ('DB_PASSWORD="§"', "purple monkey " + "dishwasher"),
        ("login --password '§'", "purple monkey " + "dishwasher"),
        ("[![ci](https://example.org/b.svg?token=§)](https://example.org)", draw(40, HEX)),
        ('\tSecret: []byte("§"),', draw(24)),
        ("https://§:x-oauth-basic@example.org/repo.git", draw(40, HEX)),
    ],
)
def test_a_secret_in_a_similar_place_is_still_hidden(place, secret):
    text = place.replace("§", secret)
    assert [text[found.start : found.end] for found in scanner.find(text)] == [secret]


def encoded(value):
    return base64.b64encode(value.encode()).decode()


@pytest.mark.parametrize(
    "layout",
    [
        "apiVersion: v1\nkind: {kind}\nmetadata:\n  name: shop\ndata:\n  username: {user}\n  dsn: {value}\n",
        "apiVersion: v1\ndata:\n  dsn: {value}\n  username: {user}\nkind: {kind}\n",
        '{{\n  "data": {{\n    "dsn": "{value}",\n    "username": "{user}"\n  }},\n  "kind": "{kind}"\n}}',
        "     1→kind: {kind}\n     2→data:\n     3→  username: {user}\n     4→  dsn: {value}\n",
    ],
)
def test_a_kubernetes_secret_loses_its_values_and_a_config_map_does_not(layout):
    secret, config = (
        layout.format(kind=kind, user=encoded("shopkeeper"), value=encoded(WEAK)) for kind in ("Secret", "ConfigMap")
    )
    assert redact(secret) == secret.replace(encoded(WEAK), "[REDACTED:secret]")
    assert redact(config) == config


@pytest.mark.parametrize(
    ("place", "secret", "rule", "spreads"),
    [
        ("see §", "gh" + "p_" + draw(36), "known-form", True),
        ('apiKey: "§"', draw(32), "assignment", True),
        ("DB_PASSWORD=§", "Tr0ub4" + "dor&3", "assignment", True),
        ("DB_PASSWORD=§", WEAK * 2, "assignment", True),
        ("DB_PASSWORD=§", "correct-horse-" + "battery-staple", "assignment", True),
        ("postgres://app:§@db/shop", WEAK + "2", "url", True),
        ("mysql -p§", WEAK * 2, "command", True),
        ("the password is §", WEAK * 2, "sentence", True),
        ("DB_PASSWORD=§", "shop", "assignment", False),
        ("DB_PASSWORD=§", "bookstore", "assignment", False),
        ("DB_PASSWORD=§", "book-store-2", "assignment", False),
        ("JWT_SECRET=§", "oauth2-" + "proxy", "assignment", False),
        ("DB_NAME=bookstore24\nDB_PASSWORD=§", "bookstore24", "assignment", False),
        ('password: "§"', "book-store-2024", "assignment", False),
    ],
)
def test_only_an_unusual_value_spreads(place, secret, rule, spreads):
    [found] = scanner.find(place.replace("§", secret))
    assert (found.end - found.start, found.rule, found.spreads) == (len(secret), rule, spreads)
