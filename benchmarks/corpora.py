"""Made-up histories, and small changes to them."""

import json
import random
import sqlite3
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

GENERATOR = Path(__file__).with_name("make_corpus.py")
CURSOR_STORE = ".config/Cursor/User/globalStorage/state.vscdb"


def make(home: Path, *arguments: object) -> Path:
    if not (home / "needles.json").exists():
        subprocess.run([sys.executable, GENERATOR, home, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return home


def sessions(home: Path) -> list[Path]:
    """Claude Code's, the smallest first."""
    return sorted((home / ".claude/projects").glob("*/*.jsonl"), key=lambda path: (path.stat().st_size, path))


def some_of(pool: Path, home: Path, count: int) -> Path:
    """A home with `count` of the pool's small sessions, chosen at random."""
    if home.exists():
        return home
    small = [session for session in sessions(pool) if session.stat().st_size < 1_000_000]
    for session in random.Random(1).sample(small, min(count, len(small))):
        (home / session.relative_to(pool)).parent.mkdir(parents=True, exist_ok=True)
        (home / session.relative_to(pool)).hardlink_to(session)
    return home


def replies(home: Path, text: str, megabytes: float) -> Path:
    """A home with one session, in which the agent says `text` until it has said this much."""
    session = home / ".claude/projects/-work/session.jsonl"
    session.parent.mkdir(parents=True, exist_ok=True)
    shared = {"cwd": "/work", "sessionId": "session", "timestamp": "2026-01-01T00:00:00Z"}
    messages = [("user", "Go on."), ("assistant", text)] * max(1, round(megabytes * 1e6 / len(text)))
    with session.open("w", encoding="utf-8") as file:
        for number, (role, said) in enumerate(messages):
            message = {"role": role, "id": f"m{number}", "content": [{"type": "text", "text": said}]}
            chain = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}" if number else None}
            file.write(json.dumps(shared | chain | {"type": role, "message": message}) + "\n")
    return home


@contextmanager
def one_more_turn(session: Path) -> Iterator[None]:
    size = session.stat().st_size
    with session.open("rb") as file:
        file.seek(max(0, size - 1_000_000))
        last = next(r for r in map(json.loads, reversed(file.read().split(b"\n")[1:-1])) if "uuid" in r)
    call = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": "Bash", "input": {"command": "make check"}}
    turn = [
        ("user", [{"type": "text", "text": "And one more thing."}]),
        ("assistant", [call]),
        ("user", [{"type": "tool_result", "tool_use_id": call["id"], "content": "test_one_more PASSED\n" * 40}]),
        ("assistant", [{"type": "text", "text": "All of it passes."}]),
    ]
    with session.open("ab") as file:
        for role, content in turn:
            message = {"role": role, "content": content}
            if role == "assistant":
                message |= {
                    "id": f"msg_{uuid.uuid4().hex}",
                    "model": "claude-sonnet-4-5",
                    "usage": {"output_tokens": 9},
                }
            links = {"parentUuid": last["uuid"], "uuid": str(uuid.uuid4()), "type": role, "message": message}
            last = {key: last[key] for key in ("cwd", "sessionId", "timestamp")} | links
            file.write(json.dumps(last).encode() + b"\n")
    try:
        yield
    finally:
        with session.open("r+b") as file:
            file.truncate(size)


def cursor_store(home: Path, words_from: Path, megabytes: float) -> Path:
    """Conversations of 200 bubbles, with the text of another corpus. As in real stores, most bytes are not text."""
    store = home / CURSOR_STORE
    if store.exists():
        return store
    store.parent.mkdir(parents=True)
    texts, rng, number = _texts(words_from), random.Random(1), 0
    with closing(sqlite3.connect(store)) as database, database:
        database.execute("PRAGMA journal_mode = WAL")
        for table in ("ItemTable", "cursorDiskKV"):
            database.execute(f"CREATE TABLE {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        while database.execute(size).fetchone()[0] < megabytes * 1e6:
            composer, number = str(uuid.UUID(int=rng.getrandbits(128))), number + 1
            bubbles = [_bubble(index, rng.choice(texts), rng) for index in range(200)]
            headers = [{"bubbleId": bubble["bubbleId"], "type": bubble["type"]} for bubble in bubbles]
            data = {"_v": 10, "composerId": composer, "name": f"Chat {number}", "createdAt": 1_760_000_000_000 + number}
            rows = {f"bubbleId:{composer}:{bubble['bubbleId']}": json.dumps(bubble) for bubble in bubbles}
            rows[f"composerData:{composer}"] = json.dumps(data | {"fullConversationHeadersOnly": headers})
            database.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", rows.items())
    return store


def change_one_bubble(store: Path) -> None:
    with closing(sqlite3.connect(store)) as database, database:
        query = "SELECT key, value FROM cursorDiskKV WHERE key > 'bubbleId:8' AND json_extract(value, '$.type') = 1"
        key, value = database.execute(f"{query} LIMIT 1").fetchone()
        bubble = json.loads(value)
        database.execute(
            "INSERT INTO cursorDiskKV VALUES (?, ?)", (key, json.dumps(bubble | {"text": bubble["text"] + " More."}))
        )


def _bubble(index: int, text: str, rng: random.Random) -> dict[str, object]:
    bubble = {"_v": 3, "bubbleId": str(uuid.UUID(int=rng.getrandbits(128))), "type": 2 if index % 10 else 1}
    bubble |= {f"unusedList{number}": [] for number in range(80)}
    if index % 10 in (0, 5, 9):
        return bubble | {"text": text}
    call = {"name": "run_terminal_cmd", "toolCallId": f"call-{index}", "status": "completed"}
    call |= {"rawArgs": json.dumps({"command": "make check"}), "result": json.dumps({"output": text})}
    return bubble | {"text": "", "toolFormerData": call}


def _texts(home: Path) -> list[str]:
    found = []
    for session in sessions(home):
        for line in session.read_bytes().splitlines():
            content = json.loads(line).get("message", {}).get("content")
            if isinstance(content, list):
                found += [
                    text[:4000] for block in content for text in (block.get("text"), block.get("content")) if text
                ]
    return found
