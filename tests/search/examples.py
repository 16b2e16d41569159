"""An archive, and what each query must find in it. The browser's tests ask the same."""

from unicodedata import normalize

from exporter.model import Attachment, Memory, Message, Text, Thinking
from tests.site.support import reply, talk, used, user

DOCUMENTS = [
    talk("titled", user("nothing else"), title="Walrus migration", started="2025-01-10T10:00:00Z"),
    talk("asked", user("why is the walrus slow"), started="2025-02-10T10:00:00Z", updated="2025-03-20T10:00:00Z"),
    talk("answered", user("hello"), reply("It was the walrus, on staging."), source="codex", project="数据 平台"),
    talk("logged", user("run it"), *used("Bash", {"command": "make"}, "walrus\n" * 300), started=None),
    talk("thought", Message("assistant", [Text("Hm."), Thinking("perhaps a walrus")])),
    talk("phrase", user("Please explain the velvet thunder once more")),
    talk("decoy", user("a velvet rope, and distant thunder"), user("velvet"), reply("thunder")),
    talk("names", reply("`reconcile_ledger_rows` calls getUserName in HTTPServer on GitHub: src/narwhal/tusk.tsx")),
    talk("errors", *used("Bash", {"command": "tsc --force"}, "\x1b[31mERR_AXOLOTL_7731\x1b[0m TS2345: reset by peer")),
    talk("scattered", user("a peer asked me"), user("to reset it"), user("by Friday")),
    talk("nested", *used("mcp__jira__create", {"fields": {"assignee": ["marmot", 48213]}}, "     1→lemur")),
    talk("accents", user("Crème brûlée in der Straße, Łódź, ΟΔΟΣ, Привет, ｆｕｌｌ, cafe\u0301")),
    talk("chinese", user("请帮我检查一下麒麟对账模块😀为什么超时，用Redis缓存")),
    talk("reversed", user("对账之后再看麒麟")),
    talk("japanese", user("データベースの接続が切れました"), reply("데이터베이스에서 연결이 끊어졌습니다")),
    talk(
        "event",
        Message("event", [Text("/compact okapi")], kind="command"),
        Message("user", [Attachment(None, "q3.pdf")]),
    ),
    talk("huge", *used("Bash", {}, "filler line\n" * 3999 + "across the cut\n" + "filler line\n" * 9000 + "deep ibex")),
    Memory("codex", "AGENTS.md", "Always greet the capybara.", machine="laptop", project="_global"),
]

CASES = [
    ("walrus", {}, ["titled", "asked", "answered", "thought", "logged"]),
    ("WALR", {}, ["titled", "asked", "answered", "thought", "logged"]),
    ('"walr"', {}, []),
    ("wa", {}, []),
    ("wa* slow", {}, ["asked"]),
    ("walrus -staging -migration", {}, ["asked", "thought", "logged"]),
    ('walrus -"is the walrus"', {}, ["titled", "answered", "thought", "logged"]),
    ("migration nothing", {}, ["titled"]),
    ("walrus", {"role": "user"}, ["asked"]),
    ("walrus", {"role": "assistant"}, ["answered", "thought"]),
    ("walrus", {"role": "tool"}, ["logged"]),
    ("walrus", {"source": "codex"}, ["answered"]),
    ("walrus", {"project": "数据 平台"}, ["answered"]),
    ("walrus", {"since": "2025-03-20", "until": "2025-12-31"}, ["asked"]),
    ("walrus", {"until": "2025-01-10"}, ["titled"]),
    ('"velvet thunder"', {}, ["phrase"]),
    ("“velvet thunder", {}, ["phrase"]),
    ("velvet thunder", {}, ["phrase", "decoy"]),
    ("reset by peer", {}, ["errors", "scattered"]),
    *((query, {}, ["names"]) for query in ("reconcile_ledger_rows", "ledger_ro", "getusername", "UserName", '"name"')),
    *((query, {}, ["names"]) for query in ("server", "github", "narwhal/tusk.tsx", "getUser", '"on GitHub: src"')),
    ("rows_ledger", {}, []),
    *((query, {}, ["errors"]) for query in ("ERR_AXOLOTL_7731", "7731", "ts2345", "2345", "--force")),
    *((query, {}, ["nested"]) for query in ("marmot", "48213", "assignee", "jira", "lemur")),
    *((query, {}, ["accents"]) for query in ("creme brulee", "strasse", "lodz", "οδος", "привет", "full", "café")),
    *((query, {}, ["chinese"]) for query in ("麒麟对账", "redis", "缓存", "超")),
    *((query, {}, ["japanese"]) for query in ("接続", "ベース", "데이터베이스", "연결", normalize("NFD", "끊어"))),
    ("okapi", {"role": "event"}, ["event"]),
    ("q3.pdf", {}, ["event"]),
    ('"line across the cut filler"', {}, ["huge"]),
    ("ibex", {}, ["huge"]),
    ("capybara", {}, ["AGENTS.md"]),
    *((query, {}, []) for query in ("-walrus", '"', "*", "walrus OR (x", "constructor __proto__", "'; DROP TABLE --")),
]
