"""A false alarm damages an archive, so these stay as they are."""

import pytest

from exporter.redact import scanner
from tests.redact.fakes import HEX, draw, pem

UUID = "-".join(draw(length, HEX, seed) for seed, length in enumerate([8, 4, 4, 4, 12]))
HARMLESS = rf"""
commit {draw(40, HEX)}
"integrity": "sha512-{draw(86)}=="
{{"key": "{draw(64, HEX)}", "session_id": "{UUID}", "id": "toolu_01{draw(22)}"}}
idempotency_key = "{UUID}"
"nextPageToken": "{draw(40)}"
public_key = "{draw(44)}"
password_hash = "{draw(60)}"
API_KEY=<token>
API_KEY=${{API_KEY}}
DB_PASSWORD=$DB_PASSWORD
DB_PASSWORD=changeme
OPENAI_API_KEY=your-api-key
OPENAI_API_KEY=sk-proj-your-openai-key-goes-here
GITHUB_TOKEN=gh{"p_" + "x" * 36}
AWS_ACCESS_KEY_ID=AK{"IA"}IOSFODNN7EXAMPLE
token: ${{{{ secrets.GITHUB_TOKEN }}}}
password: xxx
password: "********"
PASSWORD_FILE=/run/secrets/db
PWD=/home/ada/code2
"input_tokens": 123456, "max_tokens": 4096, "token": 50256
password: string;
<input id="apiKey" value={{savedApiKey2}}>
THEME_STORAGE_KEY = "shop.theme.v1"
private_key: Ed25519PrivateKey
licenseKey: "Apache-2.0"
password: Optional[str] = None
    password: SecretStr
def login(user, password=None, token=DEFAULT_TOKEN):
connect(user=user, password=password2)
password = getpass("Password: ")
password = input("Password: ").strip("x")
token = self._tokens[index + 1]
secret = base64.b64decode(value)
const apiKey = process.env.API_KEY;
apiKey: config.openAiApiKey,
"password": "Enter your password"
"password": "密码"
RESET_PASSWORD = "auth/resetPassword"
token = "IDENTIFIER"
--- PASS: TestLogin2 (0.01s)
second pass: 1200ms
Authorization: Bearer $TOKEN
Authorization: Bearer YOUR_ACCESS_TOKEN
Basic authentication and Bearer authentication differ.
Use --password to pass it, or --token instead.
The password is required.
postgres://user:password@localhost:5432/db
postgres://postgres:postgres@db/test
https://example.org:8443/@ada/post
http://localhost:3000?mail=ada@example.org
ssh://git@example.org/repo.git
mkdir -p build/out2 && docker run -u 1000:1000 -p 5432:5432 mysql -p3306:3306
task-management-system-for-large-teams-2024 sk-learn-pipeline-with-many-long-steps
if line.startswith("{pem()[0]}"): return parse_private_key(line)
""".strip().splitlines()


@pytest.mark.parametrize("text", HARMLESS)
def test_hashes_ids_placeholders_and_code_stay(text):
    assert scanner.find(text) == []


@pytest.mark.parametrize("label", ["CERTIFICATE", "PUBLIC KEY"])
def test_what_is_public_stays(label):
    assert scanner.find("\n".join(pem(label))) == []


@pytest.mark.parametrize("field", ["title", "cwd", "native_id", "text", "origin", "git_branch", "key", "-p", "tokens"])
def test_a_harmless_field_makes_no_secret(field):
    assert [text for text in (UUID, draw(40, HEX), "hunter2xyz", "/home/ada") if scanner.find(text, field)] == []
