"""Drives an installed Firefox through its own Marionette protocol. Playwright needs a patched build."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

PREFERENCES = {
    "marionette.port": 0,
    "security.fileuri.strict_origin_policy": True,  # as users have it; Marionette would switch it off
}
MARKED = "String([...(window.wrappedJSObject ?? window).CSS.highlights.get('found') ?? []][0])"
"""A script for the first word that the page has marked as found."""


def eventually(look):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + 60
    while not (found := look()):
        assert time.monotonic() < deadline, "Firefox did not get there"
        time.sleep(0.05)
    return found


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.send("NewSession")

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def send(self, command, **given):
        data = json.dumps([0, 1, f"WebDriver:{command}", given]).encode()
        self._stream.write(b"%d:%s" % (len(data), data))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def run(self, script):
        return (self.send("ExecuteScript", script=script, args=[]) or {}).get("value")

    def wait_until(self, expression):
        return eventually(lambda: self.run(f"return {expression}"))

    def wait_for(self, selector):
        self.wait_until(
            f"document.readyState === 'complete' && Boolean(document.querySelector({json.dumps(selector)}))"
        )

    def fill(self, selector, text):
        self.wait_for(selector)
        field = f"document.querySelector({json.dumps(selector)})"
        self.run(f"{field}.value = {json.dumps(text)}; {field}.dispatchEvent(new Event('input', {{ bubbles: true }}))")

    def click(self, selector):
        self.wait_for(selector)
        self.run(f"document.querySelector({json.dumps(selector)}).click()")

    def new_tab(self, url):
        tab = self.send("NewWindow", type="tab")["handle"]
        self.send("SwitchToWindow", handle=tab)
        self.send("Navigate", url=url)
        return tab


@contextmanager
def started(profile):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        (pytest.fail if os.environ.get("PYTEST_NO_SKIPS") else pytest.skip)("no Firefox on PATH")
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            note = profile / "MarionetteActivePort"
            port = int(eventually(lambda: note.exists() and note.read_text()))
            with socket.create_connection(("127.0.0.1", port), timeout=120) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()
