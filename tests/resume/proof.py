"""Builds homes, exports them, and compares what DSH's own libraries load with what the archive holds.

usage: python -m tests.resume.proof [SAMPLES]      (each folder of SAMPLES has a home/, and may have an import/)
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.sources.homes import fixture_home
from tests.support import FIXTURES, run

PROJECT = Path(__file__).parent / "dsh_check"


def missing():
    """Why the proof can't run here, if it can't."""
    if (
        not shutil.which("node")
        or subprocess.run(["node", "-e", "zlib.zstdCompress.name"], capture_output=True).returncode
    ):
        return "needs Node.js 22.15 or later"
    return None if (PROJECT / "node_modules").is_dir() else "needs `npm ci` in tests/resume/dsh_check"


def load(root, compression, *continuation):
    """Each session's header and messages, by id. Fails if the store or the strict checker refuses one."""
    done = subprocess.run(["node", PROJECT / "check.mjs", root, compression, *continuation], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def fixture_arguments(scratch):
    homes = [
        fixture_home(folder.name, scratch / folder.name) for folder in sorted(FIXTURES.iterdir()) if folder.is_dir()
    ]
    return [word for home in homes for word in _arguments(home, home / "export")]


def prove(arguments, scratch):
    """In both encodings. Returns the number of sessions."""
    archive = scratch / "archive"
    run("build", *arguments, "--no-site", "--out", archive)
    ids = [item["id"] for item in run("list", "--json", "--out", archive).json["items"]]
    expected = {id: _archived(run("show", id, "--json", "--out", archive).json["messages"]) for id in ids}
    for where in (["--to", scratch / "plain"], ["--install"]):
        summary = run("export", "dsh", *where, "--json", "--out", archive).json
        sessions = load(summary["root"], summary["compression"])
        assert summary["counts"].keys() <= {"written", "empty"}
        assert sessions.keys() == {item["session"] for item in summary["items"] if item["status"] == "written"}
        for id, (said, results) in expected.items():
            messages = sessions.get(f"convexport-{id}", {"messages": []})["messages"]
            assert _loaded(messages) == said, id
            blocks = (inner for m in messages for block in m["content"] for inner in block.get("content", [block]))
            text = "\n".join(block.get("text", "") for block in blocks)
            assert all(result in text for result in results), id
    return len(sessions)


def _arguments(home, export):
    return ["--home", home, *(["--import", export] if export.is_dir() else [])]


def _archived(messages):
    said, results = [], []
    for message in (message for message in messages if not message.get("rewound")):
        for block in message["blocks"]:
            if block["type"] == "tool_call":
                said.append((block["name"] or "unknown", block["input"]))
            elif block["type"] == "tool_result":
                results.append(block["text"])
            elif message["role"] in ("user", "assistant") and block.get("text", "").strip():
                said.append((message["role"] if block["type"] == "text" else "thinking", block["text"]))
    return said, results


def _loaded(messages):
    said = []
    for message in (message for message in messages if message["source"]["kind"] in ("user", "model")):
        for block in message["content"]:
            if block["type"] == "tool-call":
                said.append((block["name"], json.loads(block["arguments"])))
            elif block["text"].strip() and not block["text"].startswith(("[Image left out", "[Attachment left out")):
                said.append((message["role"] if block["type"] == "text" else "thinking", block["text"]))
    return said


def main():
    if reason := missing():
        sys.exit(f"The DSH proof {reason}.")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if samples := sorted(home for folder in sys.argv[1:] for home in Path(folder).resolve().glob("*/home")):
            label = "samples"
            arguments = [word for home in samples for word in _arguments(home, home.parent / "import")]
        else:
            label, arguments = "fixtures", fixture_arguments(scratch / "homes")
        os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "DSH_HOME"), str(scratch / label / "home")))
        print(f"{label}: DSH loads all {prove(arguments, scratch / label)} sessions, plain and compressed")


if __name__ == "__main__":
    main()
