"""Real Chromium, and one site that holds a little of everything."""

import os
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.browser.documents import DOCUMENTS, SVG
from tests.site.support import PIXEL, Shelf


@pytest.fixture(scope="package")
def browser():
    named = os.environ.get("CHROMIUM")
    path = next(filter(None, map(shutil.which, [named] if named else ["chromium", "chromium-browser"])), None)
    if path is None:
        (pytest.fail if os.environ.get("PYTEST_NO_SKIPS") else pytest.skip)(
            "no chromium on PATH; install it or set CHROMIUM"
        )
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def shelf(browser, tmp_path_factory):
    shelf = Shelf(tmp_path_factory.mktemp("served") / "some" / "sub path", *DOCUMENTS)
    shelf.write("site.toml", "[site]\npage_size = 10\n").write("assets/a.png", PIXEL).write("assets/b.svg", SVG)
    return shelf.build()


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def hosted(folder):
    """The address of a plain static host."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="package")
def served(shelf):
    with hosted(shelf.root.parent.parent) as address:
        yield address + "some/sub%20path/site/"


@pytest.fixture(scope="package")
def local(shelf):
    return shelf.site.as_uri() + "/"


@pytest.fixture(params=["local", "served"])
def base(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails on a console error, a dialog, or a request outside the page's site."""
    faults, contexts = [], []

    def visit(base, path="", **options):
        contexts.append(browser.new_context(**{"locale": "en-GB", "timezone_id": "UTC"} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith((base, "data:")) or faults.append(request.url))
        page.goto(base + path)
        return page

    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    yield visit
    for context in contexts:
        context.close()
    assert faults == []
