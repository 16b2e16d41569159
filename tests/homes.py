"""A scratch home with an archive beside it, driven through the command line."""

import base64
import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import zlib

import pytest
import zstandard

from tests.support import ROOT, run, write_lines

COMMAND = [sys.executable, "-m", "convexport"]


def claude_records(session, texts, start=0, cwd="/home/dev/code/shop", day="2026-03-01"):
    """Prompts and replies in turn."""
    for number, text in enumerate(texts, start):
        reply = {"id": f"msg-{session}-{number}", "model": "claude-test", "content": [{"type": "text", "text": text}]}
        yield {
            "parentUuid": f"{session}-{number - 1}" if number else None,
            "uuid": f"{session}-{number}",
            "sessionId": session,
            "cwd": cwd,
            "timestamp": f"{day}T10:{number // 60 % 60:02}:{number % 60:02}.000Z",
            "type": "assistant" if number % 2 else "user",
            "message": {"role": "assistant", **reply} if number % 2 else {"role": "user", "content": text},
        }


def codex_records(thread, texts, cwd="/home/dev/code/shop", **meta):
    time = "2026-03-02T09:00:00.000Z"
    yield {"timestamp": time, "type": "session_meta", "payload": {"id": thread, "timestamp": time, "cwd": cwd, **meta}}
    for number, text in enumerate(texts):
        role, kind = ("assistant", "output_text") if number % 2 else ("user", "input_text")
        payload = {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}
        yield {"timestamp": f"2026-03-02T09:00:{number + 1:02}.000Z", "type": "response_item", "payload": payload}


class Machine:
    def __init__(self, folder, name="laptop"):
        self.name = name
        self.home = folder / "home"
        self.out = folder / "archive"
        self.home.mkdir(parents=True)

    def session_file(self, session):
        return self.home / f".claude/projects/-home-dev-code-shop/{session}.jsonl"

    def claude(self, session, *texts, start=0, **fields):
        """Write a session; with `start`, add to it."""
        records = claude_records(session, texts, start, **fields)
        return write_lines(self.session_file(session), records, "a" if start else "w")

    def worked(self, session, cwd, *commands, day="2026-03-01", branch=None):
        """Write a session that ran these shell commands, each given with its output."""
        records = list(claude_records(session, [f"work of {session}", *["x", "x"] * len(commands)], cwd=cwd, day=day))
        for number, (command, output) in enumerate(commands):
            call, result = records[1 + 2 * number]["message"], records[2 + 2 * number]["message"]
            call["content"] = [{"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}]
            result["content"] = [{"type": "tool_result", "tool_use_id": f"t{number}", "content": output}]
        return write_lines(self.session_file(session), [record | {"gitBranch": branch} for record in records])

    def codex(self, number, *texts, **fields):
        thread = f"019c0000-0000-7000-8000-{number:012}"
        path = self.home / f".codex/sessions/2026/03/02/rollout-2026-03-02T09-00-00-{thread}.jsonl"
        write_lines(path, codex_records(thread, texts, **fields))
        return thread

    def write(self, path, text):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text, "utf-8")

    def settings(self, text, name="site.toml"):
        self.out.mkdir(exist_ok=True)
        (self.out / name).write_text(text, "utf-8")

    def run(self, *arguments, status=0):
        return run(*arguments, "--out", self.out, status=status)

    def build(self, *arguments, site=False, status=0):
        flags = ("--home", self.home, "--machine", self.name, *(() if site else ("--no-site",)))
        return self.run("build", *flags, *arguments, status=status)

    def counts(self, *arguments, source="claude-code"):
        """Build, and give the new, updated and unchanged conversations."""
        summary = self.build("--json", *arguments).json["sources"][source]
        return summary["new"], summary["updated"], summary["unchanged"]

    def items(self, *arguments):
        return self.run("list", "--json", *arguments).json["items"]

    def show(self, name):
        return self.run("show", name, "--json").json

    def texts(self, name):
        """What was said, with `!` before what the source no longer holds."""
        return ["!" * m["gone"] + b["text"] for m in self.show(name)["messages"] for b in m["blocks"] if "text" in b]

    def markdown(self, name):
        return self.out / self.show(name)["path"]

    def raw_copies(self):
        manifests = (self.out / "manifest").rglob("*.toml")
        return sum(
            path.read_text("utf-8").count("sha256") - path.read_text("utf-8").count("[facts]") for path in manifests
        )


def start(*arguments, **options):
    """The real command, in a process of its own."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | options.pop("env", {})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], env=environment, **(pipes | options))


def git(folder, *arguments):
    if not shutil.which("git") and not os.environ.get("PYTEST_NO_SKIPS"):
        pytest.skip("no git on PATH")
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
    done = subprocess.run(["git", *who, *map(str, arguments)], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def leaks(archive, text, raw=False):
    """The files outside `raw/` whose name or content holds `text`, in any case, the cache and packed scripts too."""
    found, needle = [], text.lower().encode()
    for path in sorted(p for p in archive.rglob("*") if p.is_file()):
        name, data = path.relative_to(archive).as_posix(), path.read_bytes()
        if name in ("site.local.toml", "site.toml") or (name.startswith("raw/") and not raw):
            continue
        if path.suffix == ".zst":
            data += zstandard.ZstdDecompressor().decompressobj().decompress(data)
        for packed in re.findall(rb"[A-Za-z0-9+/]{16,}={0,2}", data) if path.suffix == ".js" else ():
            for window in (15, -15, 31):
                with contextlib.suppress(ValueError, zlib.error):
                    data += zlib.decompress(base64.b64decode(packed), window)
        if needle in data.lower() or needle in name.lower().encode():
            found.append(name)
    return found


def line(record):
    return json.dumps(record).encode() + b"\n"
