"""A small history with look-alikes in it, and questions about it. The browser's tests ask the same."""

from exporter.model import Message, Text
from tests.site.support import reply, talk, used, user

CHATTER = (
    "The checkout page loads, the cart is saved, and the worker sends each order to the warehouse because it must."
)
ERROR = "src/pay/refund.ts:88:14 - error TS2532: Object is possibly 'undefined'."
REFUSAL = (
    "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
    "leave the ocelot flag alone"
)


def case(name, *messages, **fields):
    return talk(name, *messages, **{"title": "Work", "project": "bakery"} | fields)


SLOW = case(
    "slow-exit",
    user("The tool hangs for a second before the shell prompt returns"),
    reply("Looking."),
    *used("Bash", {"command": "ls -la /tmp/profile.out"}, "profile.out"),
    reply("## Cause\n\n- **Telemetry** blocks the `exit`, which makes it *slow*. See [the docs](https://x.example/a)."),
    user("Thanks. Is telemetry off in the nightly runs?"),
)
HISTORY = [
    SLOW,
    case("helper", user("Find out why telemetry makes the exit slow"), reply("It flushes."), parent=SLOW.id),
    case(
        "marathon",
        *(message for _ in range(60) for message in (user("Go on with the checkout"), reply(CHATTER))),
        *map(reply, ("A slow test.", "No telemetry here.", "The exit code is 0.", "A webhook.", "Sent twice.")),
        *used("Bash", {"command": "ls la tmp profile out"}, "retry refund invoice rounding " * 50),
    ),
    case("webhook", user("Stripe webhooks are delivered twice"), reply("The retry needs an idempotency key.")),
    case("signing", user("Notarization of the macOS release fails"), reply("Apple timed out; I raised the limit.")),
    case("rounding", user("Invoices are off by a cent"), reply("Rounding happened per line. Now it rounds the total.")),
    case("compiler", user("Build it"), *used("Bash", {"command": "tsc"}, f"Checking\n{ERROR}\nFound 1 error")),
    case("refund", user("A refund is possibly wrong: the pay object is undefined, an error in src"), reply("Mended.")),
    case(
        "plan", Message("event", [Text("# Move thumbnails to a queue\n\nResize lazily.")], kind="plan"), reply("Done.")
    ),
    case("aside", user("Tidy up"), reply("I left the thumbnails and the queue as they were."), reply("Done.")),
    case("refusal", user("Tidy the flags"), *used("Bash", {"command": "rm flags"}, REFUSAL, is_error=True)),
    case("table", user("Compare"), reply("| Oven | Heat |\n|---|---:|\n| `deck` | 250 |\n\n```sh\nbake *.dough\n```")),
    case("zh-timeout", user("数据库连接总是超时"), reply("连接池太小，已经改成二十。")),
    case("zh-backup", user("我们的数据库为什么要每天备份"), reply("怎么恢复也写在文档里了。")),
    case("ja-login", user("ログイン画面で認証エラーが出ます"), reply("トークンの期限が切れていました。")),
    case("ja-colour", user("どうしてこの画面の色を変えたのですか"), reply("見やすくするためです。")),
    case("ko-deploy", user("배포가 인증서 만료 때문에 실패합니다"), reply("인증서를 갱신했습니다.")),
    case("de-invoice", user("Rechnung wird doppelt verschickt"), reply("Zwei Prozesse lasen dieselbe Warteschlange.")),
    case("de-chat", user("Warum haben wir das nicht, und wo sind die Bilder?"), reply("Wir haben sie auf dem Server.")),
    case("es-password", user("Restablecer contraseña no envía correo"), reply("Faltaba configurar el remitente.")),
    case("es-chat", user("¿Por qué no se ve el menú de la página, y cómo lo hicimos?"), reply("Por el estilo.")),
    case("ru-cache", user("Миграция ломает индекс"), reply("Индекс создавался дважды.")),
]

QUESTIONS = {
    "why is the cli slow to exit because of telemetry": "slow-exit",
    "Where did we fix the webhook that was delivered twice?": "webhook",
    "how did I solve the invoice rounding problem": "rounding",
    "macos notarizaton failed release": "signing",
    "idempotnecy retry": "webhook",
    "what was the plan for the thumbnails queue": "plan",
    "which flag did I want left alone, ocelot?": "refusal",
    ERROR: "compiler",
    ERROR.replace("88:14", "102:9"): "compiler",
    "ls -la /tmp/profile.out": "slow-exit",
    "我们之前是怎么解决数据库连接超时的？": "zh-timeout",
    "为什么数据库会超时": "zh-timeout",
    "どうしてログインの認証が失敗したのですか": "ja-login",
    "배포는 왜 실패했나요": "ko-deploy",
    "Warum haben wir die Rechnungen doppelt verschickt, und wo?": "de-invoice",
    "¿Por qué no se envía el correo de la contraseña?": "es-password",
    "почему миграции ломали индексы": "ru-cache",
}
OTHERS = [
    "telemetry",
    "telemetry -nightly",
    'telemetry "exit code"',
    "webhook twice kubernetes",
    "oven ingress kubernetes",
    "oven kubernetes",
    "数据库连接泄漏",
    "deck",
    "the",
    "-docker",
    "?!",
]
