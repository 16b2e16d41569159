import http.client
import re

import pytest

from tests.homes import start


@pytest.fixture
def served(machine):
    """A function that asks the running command for a path, and the path of the address that it printed."""
    machine.claude("s1", "feed the giraffe")
    machine.build(site=True)
    server = start("serve", "--port", 0, "--out", machine.out)
    try:
        ((port, printed),) = re.findall(r"http://127\.0\.0\.1:(\d+)(\S+)", server.stdout.readline())

        def get(path, **headers):
            connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=30)
            connection.request("GET", path, headers=headers)
            return connection.getresponse()

        yield get, printed
    finally:
        server.kill()
        server.communicate()


def test_only_a_browser_that_has_opened_the_printed_address_gets_content(served):
    get, printed = served
    opened = get(printed)
    assert b"giraffe" in opened.read()
    cookie = opened.headers["Set-Cookie"].partition(";")[0]
    for path in ("/", "/recent/index.html", "/static/search-server.js", "/?key=", "/?key=%C3%A9", printed[:-1]):
        for refused in (get(path), get(path, Cookie=cookie[:-1])):
            assert refused.status == 403 and not refused.headers["Set-Cookie"] and b"giraffe" not in refused.read()
        assert get(path, Cookie=f'other={{"a": 1}}; {cookie}').status == 200
    assert get("/search/meaning.js?q=giraffe").status == 403


def test_it_gives_the_site_and_nothing_else_and_only_under_this_machines_name(served):
    get, printed = served
    cookie = get(printed).headers["Set-Cookie"].partition(";")[0]
    for path in ("/../site.local.toml", "/%2e%2e/site.local.toml", "/conversations/"):
        assert get(path, Cookie=cookie).status == 404
    assert get(printed, Host="localhost").status == 200 and get(printed, Host="rebound.example").status == 403
