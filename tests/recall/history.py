"""A small history in which answers lie deep, get corrected, or are settled by a few words."""

from itertools import product

from exporter.model import Message, Text
from tests.site.support import reply, talk, used, user

ERROR = "FATAL: remaining connection slots are reserved for superusers"
FILLER = [
    f"The {part} needed no change. I read it twice, ran its tests, and compared its output with last week's. "
    f"Both agree in every line, so the {part} can stay as it is. Nobody has touched it since the spring, "
    f"and nothing in the tracker points at the {part}."
    for part in map(" ".join, product(["tax", "menu", "label", "shift", "stock"], ["form", "job", "page"]))
]
CAUSE = (
    "The thermal printer drops the last line of a receipt because we close the socket before its buffer has drained. "
    "It acknowledges each block at once, and prints only later. Waiting for the status byte costs forty milliseconds "
    "and makes the loss impossible, also on the older model behind the counter."
)


def on(day, name, *messages, **fields):
    for minute, message in enumerate(messages):
        message.time = message.time or f"2026-03-{day:02}T10:{minute % 60:02}:00Z"
    times = {"started": messages[0].time, "updated": messages[-1].time}
    return talk(name, *messages, **{"title": f"Work on {name}", "project": "bakery"} | times | fields)


def routine(number):
    return on(1, f"routine-{number}", user(f"Check order {number} for the shop"), reply(FILLER[number % len(FILLER)]))


HISTORY = [
    on(
        2,
        "printer",
        user("Go through the till and tell me what is wrong"),
        reply("\n\n".join([*FILLER[:12], "## The receipts", CAUSE, "## The rest", *FILLER[12:]])),
        user("Thanks. Now tidy the imports of the till"),
        reply("I sorted the imports in four files."),
    ),
    on(
        3,
        "loyalty",
        user("What else could we build this month?"),
        reply("We could store loyalty points in Redis, with a nightly copy to Postgres. Shall I start on that?"),
        user("no, drop that, one database is enough"),
        reply("Understood."),
    ),
    on(
        4,
        "batch",
        user("The supplier rejects our flour orders"),
        reply("Each request to the supplier now holds a batch of 500 flour orders, which their manual allows."),
        user("It failed again overnight", time="2026-03-06T08:00:00Z"),
        reply("Their manual is wrong: 500 times out. A batch of flour orders is now 120.", time="2026-03-06T08:05:00Z"),
    ),
    on(
        5,
        "oven-old",
        user("How do we read the oven temperature sensor?"),
        reply("We read the oven temperature sensor by polling the serial port every second."),
    ),
    on(
        9,
        "oven-new",
        user("The kitchen dashboard lags"),
        reply("Polling is gone. The oven temperature sensor pushes over MQTT, and we only read its messages."),
    ),
    on(
        7,
        "slots",
        user("Deploy it"),
        *used("Bash", {"command": "make deploy"}, f"Migrating\n{ERROR}\nexit 2", is_error=True),
        reply("Each worker opened a pool of its own. They share one through PgBouncer now."),
    ),
    on(
        8,
        "rewound",
        user("Speed up the delivery route planner"),
        reply("The delivery route planner now uses simulated annealing.", rewound=True),
        Message("event", [Text("Interrupted")], kind="interruption"),
    ),
    on(
        8, "rounding", user("Invoices are off by a cent"), reply("Rounding happened per line. Now it rounds the total.")
    ),
    on(8, "zh", user("数据库连接总是超时"), reply("连接池太小，已经改成二十。")),
]

UNKNOWN = [
    "Why did the thermal camera overheat in the cold store?",
    "What did we decide about gift vouchers for the bakery?",
    "How do we sign the Android release of the till?",
]
