"""What the built-in rules hide. Each test compares the whole text, so what stands beside a secret must stay."""

import base64
import json

import pytest

from tests.redact.fakes import HEX, draw, pem, redact, tokens

KEY, PASSWORD = draw(32), "Tr0ub4" + "dor!x"
RECORDED = [
    "§",
    "    12→§\n    13→next",
    "src/app.env:3:§",
    "+§\n-old",
    "\x1b[32m§\x1b[0m",
    "first\\n§\\nlast",
    "请看这里§。谢谢",
    "`§`",
]
PLACED = [
    ("password", PASSWORD, "DB_PASSWORD=§"),
    ("password", "correcthorse", "export PGPASSWORD=§"),
    ("password", PASSWORD, "  password: §"),
    ("password", PASSWORD, '{"user": "ada", "password": "§"}'),
    ("password", PASSWORD, '{\\"password\\":\\"§\\",\\"port\\":1}'),
    ("password", PASSWORD, "smtp_pass = '§'"),
    ("password", PASSWORD, 'password: str = "§"'),
    ("password", PASSWORD, "Server=db;User Id=sa;Password=§;Encrypt=true"),
    ("password", PASSWORD, "<password>§</password>"),
    ("password", PASSWORD, "define('DB_PASSWORD', '§');"),
    ("password", PASSWORD, 'pool.setPassword("§");'),
    ("password", PASSWORD, "- name: DB_PASSWORD\n  value: §"),
    ("password", PASSWORD, "machine example.org login ada password §"),
    ("password", PASSWORD, "deploy --password § --yes"),
    ("password", PASSWORD, "mysql -u root -p§ shop"),
    ("password", PASSWORD, "sshpass -p '§' ssh box"),
    ("password", PASSWORD, "curl -s -u ada:§ https://example.org"),
    ("password", PASSWORD, "docker login -u ada -p §"),
    ("password", PASSWORD, "redis-cli -a § ping"),
    ("password", PASSWORD, "CREATE USER ada IDENTIFIED BY '§';"),
    ("password", PASSWORD, "数据库密码：§"),
    ("password", PASSWORD, "process.env.DB_PASSWORD || '§'"),
    ("password", PASSWORD, "${DB_PASSWORD:-§}"),
    ("password", "k9&" + "Zq$w#Lm", "DB_PASSWORD=§"),
    ("token", KEY, '["deploy", "--token", "§"]'),
    ("url-password", draw(9) + "/" + draw(14), "amqp://app:§@queue/main"),
    ("url-password", PASSWORD, "smtps://ada@example.org:§@mail.example.org"),
    ("url-password", PASSWORD, "postgres://app:§@db.example.com/shop"),
    ("url-password", "p@ss" + "W0rd9", "redis://:§@cache:6379/0"),
    ("url-password", draw(40, HEX), "https://§@example.org/repo.git"),
    ("url-signature", draw(64, HEX), "https://example.org/f?X-Amz-Signature=§&x=1"),
    ("api-key", KEY, "https://example.org/v1?key=§&q=1"),
    ("api-key", draw(32, HEX), "x-api-key: §"),
    ("api-key", KEY, "tool --api-key=§"),
    ("api-key", KEY, "const apiKey = '§';"),
    ("api-key", KEY, 'os.environ["WEATHER_KEY"] = "§"'),
    ("api-key", KEY, "My API key is §"),
    ("secret", draw(19) + "/" + draw(20), "aws_secret_access_key = §"),
    ("secret", KEY, 'client_secret = "§"'),
    ("secret", KEY, '"auth": "§"'),
    ("token", KEY, "//registry.example.org/:_authToken=§"),
    ("token", KEY, "ENV DEPLOY_TOKEN §"),
    ("bearer-token", KEY, 'curl -H "Authorization: Bearer §" localhost'),
    ("bearer-token", KEY, '{"Authorization": "Token §"}'),
    ("basic-auth", base64.b64encode(b"ada:" + PASSWORD.encode()).decode(), "Authorization: Basic §"),
    ("cookie", KEY, "Cookie: theme=dark; sid=§; lang=en"),
    ("cookie", KEY, "set-cookie: id=§; Path=/; HttpOnly"),
    ("slack-webhook", f"T0{draw(7).upper()}/B0{draw(8).upper()}/{draw(24)}", "https://hooks.slack.com/services/§"),
    ("discord-webhook", draw(68), "https://discord.com/api/webhooks/1122334455/§"),
]


@pytest.mark.parametrize("index", range(len(tokens())), ids=[kind for kind, _ in tokens()])
def test_a_token_is_named_by_its_provider_however_it_was_recorded(index):
    for seed in range(12):
        kind, token = tokens(seed)[index]
        for around in [*RECORDED, "TOKEN=§", "Authorization: Bearer §", "https://ada:§@example.org", "next%3D§"]:
            if not (kind == "telegram-token" and "ada:" in around):
                assert redact(around.replace("§", token)) == around.replace("§", f"[REDACTED:{kind}]")


@pytest.mark.parametrize(("kind", "secret", "place"), PLACED, ids=[place for *_, place in PLACED])
def test_a_name_or_a_place_gives_a_secret_away(kind, secret, place):
    for around in RECORDED:
        text = around.replace("§", place)
        assert redact(text.replace("§", secret)) == text.replace("§", f"[REDACTED:{kind}]")


def test_colours_between_a_name_and_its_value_or_inside_a_token_do_not_shield_it():
    assert redact(f"\x1b[31mAPI_KEY\x1b[m\x1b[K={KEY}") == "\x1b[31mAPI_KEY\x1b[m\x1b[K=[REDACTED:api-key]"
    assert redact("\x1b[31mgh" + f"p\x1b[m_{draw(36)} ok") == "\x1b[31m[REDACTED:github-token] ok"


def test_an_aws_secret_is_known_by_the_id_beside_it():
    assert redact(f"ada,{dict(tokens())['aws-key']},{draw(40)}") == "ada,[REDACTED:aws-key],[REDACTED:aws-key]"


@pytest.mark.parametrize(
    ("field", "text", "expected"),
    [
        ("password", "hunter2xyz", "[REDACTED:password]"),
        ("--api-key", KEY, "[REDACTED:api-key]"),
        ("GITHUB_TOKEN", dict(tokens())["github-token"], "[REDACTED:github-token]"),
        ("Authorization", f"Token {KEY}", "Token [REDACTED:bearer-token]"),
        ("Cookie", f"sid={KEY}", "sid=[REDACTED:cookie]"),
        ("-u", f"ada:{PASSWORD}", "ada:[REDACTED:password]"),
    ],
)
def test_the_key_of_a_tools_input_counts_as_a_name(field, text, expected):
    assert redact(text, field) == expected


LAYOUTS = {
    "plain": "\n".join,
    "windows": "\r\n".join,
    "one line": " ".join,
    "json": lambda lines: json.dumps("\n".join(lines)),
    "json twice": lambda lines: json.dumps(json.dumps("\n".join(lines))),
    "escaped slashes": lambda lines: json.dumps("\n".join(lines)).replace("/", "\\/"),
    "numbered": lambda lines: "\n".join(f"{number:6}→{line}" for number, line in enumerate(lines, 8)),
    "grep": lambda lines: "\n".join(f"deploy/keys/id.pem-{number}-{line}" for number, line in enumerate(lines)),
    "added": lambda lines: "\n".join("+" + line for line in lines),
    "removed": lambda lines: "\n".join("-" + line for line in lines),
    "indented": lambda lines: "\n".join("    " + line for line in lines),
    "code": lambda lines: " +\n".join(f'  "{line}\\n"' for line in lines),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("part", [slice(None), slice(4), slice(3, None)], ids=["whole", "head", "tail"])
def test_no_line_of_a_private_key_is_left(layout, part):
    for seed in range(0, 48, 2):
        lines = pem(size=400 + seed, seed=seed)
        result = redact(f"Before.\n{LAYOUTS[layout](lines[part])}\nThat was all.")
        assert result.startswith("Before.\n") and result.endswith("\nThat was all.")
        assert result.count("[REDACTED:private-key]") == 1 and "PRIVATE KEY" in result
        assert [line for line in lines[1:-1] if line[-12:] in result.replace("\\/", "/")] == []


def test_an_encrypted_key_keeps_its_headers():
    first, *body, last = pem()
    head = [first, "Proc-Type: 4,ENCRYPTED", f"DEK-Info: AES-128-CBC,{draw(32, HEX).upper()}", ""]
    assert redact("\n".join([*head, *body, last])) == "\n".join([*head, "[REDACTED:private-key]", last])


def test_a_private_key_without_fences_is_known_by_how_it_starts():
    assert redact("\n".join(["MIIEow" + "IBAAKCAQEA" + draw(48), *pem()[1:4]])) == "[REDACTED:private-key]"
    assert redact("k: " + base64.b64encode("\n".join(pem()).encode()).decode()) == "k: [REDACTED:private-key]"
    putty = "\n".join(["Private-Lines: 2", *pem()[1:3], "Private-MAC: 0"])
    assert redact(putty) == "Private-Lines: 2\n[REDACTED:private-key]\nPrivate-MAC: 0"
