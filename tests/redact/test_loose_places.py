"""Secrets with no plain name before them: in sentences, in arguments and in wrappers."""

import base64
import json
import random
import string

import pytest

from exporter.redact import scanner
from tests.redact.fakes import HEX, draw, redact
from tests.redact.test_finds import KEY, PASSWORD, RECORDED
from tests.redact.test_what_stays import UUID

WEAK = "admin" + "123"
BYTES = list(random.Random(0).randbytes(32))
PHRASE = " ".join(draw(3 + seed % 5, "aeioulmnrst", seed) for seed in range(12))
LOOSE = [
    ("token", KEY, "Here's the token to test the staging API: §"),
    ("api-key", draw(32, HEX), "My API key for the weather service is §, try it"),
    ("secret", KEY, "use this key `§` for now"),
    ("secret", KEY, "Here is my key for the shop:\n\n§"),
    ("password", "hunter" + "22", "the password is §."),
    ("password", PASSWORD, "The password for the NAS is §"),
    ("password", PASSWORD, "I changed the root password to § yesterday"),
    ("password", WEAK, "username admin password §"),
    ("password", WEAK, "数据库的密码是§"),
    ("password", WEAK, "ssh as ada with password §"),
    ("password", PASSWORD, "Log in with ada@example.org / §"),
    ("password", PASSWORD, 'server.login("ada@example.org", "§")'),
    ("password", PASSWORD, "requests.get(url, auth=('ada', '§'))"),
    ("password", PASSWORD, 'DriverManager.getConnection(url, "root", "§");'),
    ("password", PASSWORD, "htpasswd -bc .htpasswd ada §"),
    ("password", PASSWORD, "htpasswd -nbB ada §"),
    ("password", PASSWORD, "net user ada § /add"),
    ("password", PASSWORD, "rabbitmqctl add_user ada §"),
    ("password", PASSWORD, "mysqladmin -u root password '§'"),
    ("password", PASSWORD, 'ConvertTo-SecureString "§" -AsPlainText'),
    ("password", PASSWORD, "sqlplus ada/§@orcl"),
    ("password", PASSWORD, "echo 'ada:§' | sudo chpasswd"),
    ("password", PASSWORD, "cypher-shell -u neo4j -p §"),
    ("api-key", KEY, 'const weather = new WeatherClient("§");'),
    ("api-key", draw(40, HEX), "tracker login §"),
    ("secret", KEY, "API_KEY_WEATHER=§"),
    ("secret", UUID, 'secret_id = "§"'),
    ("secret", KEY, "WEATHER_API=§"),
    ("secret", KEY, "spark.storageaccountkey=§"),
    ("password", PASSWORD, "ACRPWD=§"),
    ("api-key", draw(15, string.digits), "api_key: '§'"),
    ("secret", draw(32, HEX), "$key = '§';"),
    ("secret", "abc/" + draw(39) + "=", '"key": "§"'),
    ("secret", draw(64, HEX), "key = bytes.fromhex('§')"),
    ("secret", KEY, 'var jwtSecret = []byte("§")'),
    ("api-key", KEY, '"X-Api-Key": ["§"]'),
    ("secret", KEY, '{ "AccountKey", "§" }'),
    ("secret", str(BYTES)[1:-1], "const secretKey = Uint8Array.from([§]);"),
    ("secret", ", ".join(map(hex, BYTES)), "key := []byte{§}"),
    ("password", PASSWORD, "{&quot;password&quot;: &quot;§&quot;}"),
    ("password", PASSWORD, "credentials {\n    password '§'"),
    ("secret", base64.b64encode(b"ada:" + WEAK.encode()).decode(), '{"auths": {"quay.io": {"auth": "§"}}}'),
    ("password", WEAK, "DB_PASSWORD=§"),
    ("password", "Password" + "12!", "env:\n  MYSQL_PASSWORD: §\n"),
    ("password", "123" + "456", '"password": "§"'),
    ("password", "shop_" + "password", "POSTGRES_PASSWORD=§"),
    ("api-key", "acme_" + "live_" + KEY, "try §"),
    ("password", " ".join(draw(4, string.ascii_lowercase, seed) for seed in range(4)), 'SMTP_PASS="§"'),
    ("secret", PHRASE, 'MNEMONIC="§"'),
]
HARMLESS = f"""
The token was added in commit {draw(40, HEX)}
the cache key is {draw(32, HEX)}
The key for this session is {UUID}
the token limit broke request req_011{draw(21)}
Rotate the key in internal/auth2/provider_v2_test.go
The password is base64-encoded, and the password was sha256 before.
Change the password to something longer; the password should be 12+ characters.
Pass the password to argon2id, with password reset2fa_enabled
Log in with OAuth2/OpenID
login("ada@example.org", "wrong-password")
auth=("user", "password")
saveProviderCredentials(manager, "github")
The token at 0x{draw(40, HEX)} is a stablecoin, and the token address is {draw(44)}
Adding key ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{draw(43)} ada@box
<div key="{draw(32, HEX)}">
password: bytes32
The secret is sent with http json body
new StorageClient("https://example.org/{draw(24)}")
API_KEY_ID={draw(24)}
TOKEN_CONTRACT_ADDRESS=0x{draw(40, HEX)}
secret_version_name = "{draw(24)}"
key = lookup("{draw(24)}")
keys = {list(range(100, 164))}
key = {list(range(100, 164))}
tokens = {BYTES}
pk_{"live"}_{draw(24)}
ENCRYPTION_KEY=<base64_32_char_encryption_key>
DB_PASSWORD=yourPassword123
"password": "mypassword"
RESET_PASSWORD = "reset_password"
The secret is that they also work well
seed phrase: write down the twelve words and keep them away from your phone
""".strip().splitlines()


@pytest.mark.parametrize(("kind", "secret", "place"), LOOSE, ids=[place for *_, place in LOOSE])
def test_the_words_around_a_secret_give_it_away(kind, secret, place):
    for around in RECORDED:
        text = around.replace("§", place)
        assert redact(text.replace("§", secret)) == text.replace("§", f"[REDACTED:{kind}]")


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_about_keys_and_passwords_stays(text):
    assert scanner.find(text) == []


def test_a_web_key_loses_its_private_members_only():
    key = {"d": draw(43, seed=1), "kty": "RSA", "n": draw(342), "e": "AQAB", "p": draw(171), "kid": draw(43)}
    hidden = {"d": "[REDACTED:private-key]", "p": "[REDACTED:private-key]"}
    assert json.loads(redact(json.dumps(key, indent=2))) == key | hidden


@pytest.mark.parametrize("alphabet", [string.ascii_lowercase, string.ascii_uppercase])
def test_a_drawn_key_is_hidden_even_if_its_letters_read_like_words(alphabet):
    keys = [draw(32, alphabet + string.digits, seed) for seed in range(300)]
    assert [key for key in keys if key in redact(f"apikey={key}")] == []
