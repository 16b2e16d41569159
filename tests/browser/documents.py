"""What the browser's tests read."""

from exporter.model import Attachment, Image, Memory, Message, Text, Thinking, Usage
from tests.search import examples
from tests.site.support import TIME, reply, talk, used, user

SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>'
EVIL = "\"'></pre></title><script>alert(1)</script><img src=x onerror=alert(2)><svg onload=alert(3)>{{7*7}}"
_COLOURS = "".join(f"\x1b[{code}m colour \x1b[0m" for code in (1, 2, *range(30, 38), *range(40, 48)))
_TODOS = [{"content": state, "status": state} for state in ("completed", "in_progress", "pending", "cancelled")]
_CODE = 'def total(cart):  # in cents\n    return sum(cart) + 1, "<ok>"'

RICH = talk(
    "rich",
    Message("user", [Text("Why is the total wrong?"), Image("assets/a.png", "chart")], time=TIME),
    Message("assistant", [Thinking("Probably rounding."), Text("Let me look.")], "2026-03-09T23:31:00", model="big"),
    *used("Read", {"file_path": "cart.py"}, "     1→import os  # " + "wide " * 60, "c1"),
    *used("Edit", {"file_path": "cart.py", "old_string": "a\nb", "new_string": "a\nc"}, "Done", "c2"),
    *used("Bash", {"command": "pytest", "timeout": 5}, f"{_COLOURS}\nwombat failed", "c3", is_error=True),
    *used("TodoWrite", {"todos": _TODOS}, "", "c4"),
    *used("Task", {"prompt": "Look around"}, "Found **one**", "c5", child=talk("child").id),
    reply(
        f"# Fixed\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n- [x] `done`\n\n> [x](https://e.test)\n\n```python\n{_CODE}\n```"
    ),
    user("Try it another way", rewound=True),
    Message("event", [Text("Interrupted")], kind="error"),
    Message("event", [Text("A summary\nof it all")], kind="compaction"),
    user("Thanks, now ship it"),
    reply("Shipped.", gone=True, usage=Usage(1, 2, 3, 4)),
    cwd="/home/dev/shop",
    git_branch="main",
)
CHILD = talk("child", user("Look around"), parent=RICH.id)
PLANNED = talk(
    "planned",
    user("Plan the move"),
    *used("AskUserQuestion", {"questions": [{"question": "Which room?", "options": ["Hall", "Attic"]}]}, "", "c1"),
    *used("ExitPlanMode", {"plan": "# Move the shelves\n\n" + "A step.\n\n" * 60}, "Denied by the user.", "c2"),
    user("Fewer steps, please", kind="refusal"),
)
LONG = talk(
    "long",
    *(message for n in range(2500) for message in (user(f"Question q{n}x"), reply(f"Answer {n}"))),
    started="2024-05-05T10:00:00Z",
)
BIG = talk("big", *used("Bash", {"command": "make"}, "".join(f"compiled unit u{n}x of many\n" for n in range(170_000))))
HOSTILE = talk(
    EVIL,
    user(f"gremlin {EVIL}"),
    reply(
        f"[a](javascript:alert(4)) ![b](https://e.test/i.png)\n\n<iframe src=https://e.test>\n\n```{EVIL}\n{EVIL}\n```"
    ),
    Message("assistant", [Thinking(EVIL), Image("assets/b.svg", EVIL), Attachment(EVIL, EVIL)], time=EVIL, model=EVIL),
    *used(EVIL, {EVIL: EVIL}, EVIL, EVIL),
    *used("Edit", {"file_path": EVIL, "old_string": EVIL, "new_string": ""}, f"\x1b[31m{EVIL}"),
    *used("ExitPlanMode", {"plan": EVIL}, EVIL),
    *used("ask_user", {"question": EVIL, "choices": [{"label": EVIL, "description": EVIL}]}, EVIL),
    user(f"`{EVIL}` https://e.test/{EVIL}", kind="answer"),
    Message("event", [Text(EVIL)], kind=EVIL),
    **dict.fromkeys(("title", "project", "cwd", "git_branch"), EVIL),
    details={EVIL: EVIL},
)
MEMORY = Memory("claude-code", "shop/CLAUDE.md", f"---\na: b\n---\n# Rules\n\n{EVIL}", machine="m", project="acme/shop")

DOCUMENTS = [RICH, CHILD, PLANNED, LONG, BIG, HOSTILE, MEMORY, *examples.DOCUMENTS]
DOCUMENTS += [
    talk(f"many{n}", user(f"gecko {n}"), project="many", started=f"2025-06-{n % 28 + 1:02}T10:00:00Z")
    for n in range(60)
]


def page_of(document):
    return f"{'memories' if isinstance(document, Memory) else 'conversations'}/{document.id}.html"
