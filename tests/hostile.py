"""Seeded generators of conversations that try to break the Markdown format."""

from exporter.model import (
    Attachment,
    Conversation,
    Expense,
    Image,
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Usage,
)

PIECES = [
    *["\n"] * 8,
    *["\n\n"] * 6,
    *(
        "word",
        "two words",
        " ",
        "    ",
        "\t",
        "é",
        "中文",
        "😀",
        "e\u0301",
        "\ufeff",
        "\u2028",
        "\x85",
        "\xa0",
        "\u202e",
    ),
    *("\r", "\r\n", "\0", "\x1b[31m", "\x7f", "\x0b", "\x0c", "\x1c", "␀", "␍", "␛", "␡", "␦", "␊", "\ufffd"),
    *("<!-- cx:text -->", "<!-- cx:user key=1 -->", "<!-- cx:more -->", "<!-- cx:next -->", "<!-- cx:", "<!--", "-->"),
    *("---", "---\nid: x\n---", "...", "===", "# ", "## 👤 User", "> ", "- ", "1. ", "* * *", "- a: `b`", "- a = `1`"),
    *("`", "``", "```", "````", "```python", "~~~", "~~~~ x", "  ```", "eol=crlf", " · ", "↳ no output"),
    *(
        "<details>",
        "</details>",
        "<details><summary>x</summary>",
        "<script>",
        "<pre>",
        "<div",
        "<?",
        "<![CDATA[",
        "<a>",
    ),
    *("[x]: http://e.test", "[x]:", "[x", "]:", "]\\:", "[x]", "[^1]: note", "[^1]", "![i](http://e.test/i.png)", "!["),
    *("|", "| a | b |\n|---|---|", "| `<b>|` |", "&#93;:", "&amp;", "\\", "\\n", "%", "%41", "'", '"', "*", "_", "$$"),
    *(
        "{{ x }}",
        "*** Begin Patch",
        "\n<proposed_plan>\n",
        "\n</proposed_plan>",
        "\n📋 End of the plan\n",
        "+",
        "-",
        "@@",
        "=",
        ".",
        "[0]",
        ": ",
        "null",
        "true",
        "1e3",
        "2026-01-01",
        "0o7",
    ),
]
KEYS = ["command", "cmd", "description", "file_path", "content", "old_string", "new_string", "patch", "json", "edits"]


def text(rng, most=12):
    return "".join(rng.choices(PIECES, k=rng.randrange(rng.choice([2, 4, most]) + 1)))


def maybe(rng):
    return rng.choice([None, text(rng)])


def value(rng, depth=0):
    roll = rng.random()
    if roll < 0.5 or depth > 3:
        return text(rng) * rng.choice([1, 1, 1, 30])
    if roll < 0.65:
        return rng.choice([None, True, False, 0, -1, 2.5, 1e300, 2**70])
    if roll < 0.7:
        return [text(rng, 2), rng.choice(["-lc", "-c", "x"]), text(rng)]
    return [value(rng, depth + 1) for _ in range(rng.randrange(4))] if roll < 0.85 else fields(rng, depth + 1)


def fields(rng, depth=0):
    found = {rng.choice([text(rng, 3), rng.choice(KEYS)]): value(rng, depth) for _ in range(rng.randrange(4))}
    return found | ({"old_string": text(rng), "new_string": text(rng)} if rng.random() < 0.2 else {})


def known_call(rng):
    name, given = rng.choice(
        [
            ("ExitPlanMode", {"plan": text(rng, 30)}),
            ("ask_user", {"questions": [{"question": text(rng), "options": [text(rng), {"label": text(rng)}]}]}),
            ("TodoWrite", {"todos": [{"content": text(rng), "status": rng.choice(["completed", "cancelled"])}]}),
            ("shell", {"command": ["apply_patch", text(rng)]}),
        ]
    )
    return ToolCall(text(rng, 3), name, fields(rng) | given)


def block(rng):
    return rng.choice(
        [
            lambda: Text(text(rng, 30)),
            lambda: Text(text(rng, 30)),
            lambda: Thinking(text(rng, 20)),
            lambda: ToolCall(text(rng, 3), rng.choice([text(rng, 3), "shell", "edit"]), fields(rng)),
            lambda: known_call(rng),
            lambda: ToolResult(text(rng, 3), text(rng, 20), rng.random() < 0.3, maybe(rng)),
            lambda: Image(text(rng, 3), text(rng, 3)),
            lambda: Attachment(maybe(rng), text(rng, 3)),
        ]
    )()


def message(rng, number):
    return Message(
        rng.choice(["user", "assistant", "tool", "event"]),
        [block(rng) for _ in range(rng.randrange(4))],
        time=rng.choice([None, "2026-10-01T10:00:00Z", "2026-10-01T10:00:00", text(rng)]),
        key=f"{number}.{text(rng, 3)}",
        model=maybe(rng),
        usage=rng.choice([None, Usage(), Usage(1, 2, 3, 4)]),
        kind=rng.choice([None, "command", "plan", "refusal", text(rng, 3)]),
        rewound=rng.random() < 0.2,
        gone=rng.random() < 0.2,
        hour_cache=rng.choice([0, 4]),
        speed=maybe(rng),
        provider=maybe(rng),
        tokens_are=rng.choice([None, "sum", "part"]),
        also=[Expense(Usage(1, 2, 3, 4), text(rng), text(rng), text(rng), 2) for _ in range(rng.randrange(3))],
    )


def conversation(rng):
    optional = ("cwd", "git_branch", "git_remote", "parent", "parent_call", "forked_from", "detected_project")
    return Conversation(
        text(rng),
        text(rng),
        [message(rng, number) for number in range(rng.randrange(5))],
        title=text(rng),
        project=text(rng),
        started=rng.choice([None, "2026-10-01T10:00:00Z"]),
        updated=rng.choice([None, "2026-10-01T11:00:00"]),
        models=[text(rng) for _ in range(rng.randrange(3))],
        usage=rng.choice([None, Usage(5, 6, 7, 8)]),
        usage_by_model=[Expense(Usage(5, 6, 7, 8), text(rng)) for _ in range(rng.randrange(2))],
        details={text(rng): text(rng) for _ in range(rng.randrange(3))},
        parser=rng.randrange(3),
        **{name: maybe(rng) for name in optional},
    )
