"""A locked site in Chromium, from a folder and over HTTPS."""

import re
import shutil
import ssl
import threading
from datetime import datetime
from functools import partial
from http.server import ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.browser import firefox
from tests.browser.conftest import _Quiet
from tests.homes import Machine
from tests.ingest.test_leaving_out import with_picture
from tests.share.test_lock import PASSPHRASE
from tests.site.support import PIXEL
from tests.sources import test_claude_code_records as claude
from tests.support import write_lines


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    top = tmp_path_factory.mktemp("locked")
    machine = Machine(top)
    with_picture(machine, "s1", "feed the giraffe", PIXEL, cwd="/home/dev/clients/wombat")
    machine.claude("s2", "count the okapis", *(f"step {number} " * 40 for number in range(1200)), "an ibex at last")
    output = "".join(f"line {number}\n" for number in range(3000)) + "a quokka"
    log = claude.chain(
        claude.user("run it"), claude.reply(claude.call("c", command="make")), claude.result("c", output)
    )
    write_lines(machine.home / claude.PROJECT / "s3.jsonl", log)
    machine.build()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONVEXPORT_PASSPHRASE", PASSPHRASE)
        machine.run("publish", "--to", top / "sub path", "--lock", "--images")
    return top / "sub path"


def self_signed(file):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=127.0.0.1")
    valid = datetime(2020, 1, 1), datetime(2120, 1, 1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid).sign(key, hashes.SHA256())
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    file.write_bytes(private + certificate.public_bytes(Encoding.PEM))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


@pytest.fixture(params=["folder", "https"])
def address(request, site, tmp_path):
    if request.param == "folder":
        yield site.as_uri() + "/"
        return
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=site.parent)) as server:
        tls = self_signed(tmp_path / "server.pem")
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}/sub%20path/"
        server.shutdown()


@pytest.fixture
def visit(visit):
    return partial(visit, ignore_https_errors=True)


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


def unlock(page, passphrase=PASSPHRASE):
    page.fill("input[type=password]", passphrase)
    page.keyboard.press("Enter")
    return page


def test_after_one_passphrase_links_pictures_listings_and_search_work(visit, address, expect):
    page, asked = visit(address, "index.html", viewport={"width": 320, "height": 640}), []
    page.on("request", lambda request: asked.append(request.url.removeprefix(address)))
    expect(page).to_have_title("Locked")
    unlock(page).get_by_role("link", name="clients/wombat").first.click()
    page.get_by_role("link", name="feed the giraffe").first.click()
    page.wait_for_selector(".file img[src]")
    assert page.evaluate("document.querySelector('.file img').decode().then(() => true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320

    page.goto(address + "index.html")
    page.get_by_role("link", name="Recent").first.click()
    page.fill("#filters input", "okapis")
    expect(page.locator(".rows .title")).to_have_text(["count the okapis"])

    page.goto(address + "index.html")
    page.locator("input[name=q]:visible").first.fill("ibex")
    page.keyboard.press("Enter")
    page.locator("#results a").first.click()
    expect(page.locator(".transcript").get_by_text("an ibex at last")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#results")).to_contain_text("count the okapis")
    public = r"data:|static/|(pages|data)/[0-9a-f]{32}\.|(index|search)\.html"
    assert [url for url in asked if not re.match(public, url) or re.match("[^#]*(ibex|okapis)", url)] == []
    page.reload()
    expect(page.locator("#results")).to_contain_text("count the okapis")
    assert "ibex" not in page.url.partition("#")[0]


def test_the_rest_of_a_long_output_comes_on_unfolding(visit, address, expect):
    page = unlock(visit(address, "index.html"))
    page.get_by_role("link", name="run it").click()
    expect(page.locator(".cut")).to_have_count(1)
    expect(page.locator(".output")).not_to_contain_text("quokka")
    page.keyboard.press("e")
    expect(page.locator(".output")).to_contain_text("line 2999\na quokka")


def test_pages_at_every_depth_have_their_styles(visit, address, expect):
    page = unlock(visit(address, "index.html"))
    for name, title in (("Statistics", "Statistics"), ("Recent", "All conversations")):
        page.get_by_role("link", name=name).first.click()
        expect(page).to_have_title(re.compile(title))
        expect(page.locator("header.bar")).to_have_css("display", "flex")


def test_the_padlock_locks_every_tab_also_one_that_is_elsewhere_just_then(visit, address, expect):
    first = visit(address, "index.html")
    tabs = [first, first.context.new_page(), first.context.new_page()]
    for tab in tabs:
        tab.goto(address + "index.html")
        expect(unlock(tab).get_by_role("link", name="Recent").first).to_be_visible()
    tabs[2].goto("about:blank")
    first.get_by_role("button", name="Lock", exact=True).click()
    expect(first.locator("input[type=password]")).to_be_visible()
    tabs[2].go_back()
    for tab in tabs:
        expect(tab.locator("input[type=password]")).to_be_visible()


def test_in_firefox_one_passphrase_opens_every_local_page_and_one_padlock_locks_them_all(site, tmp_path):
    home, search, asks = site.as_uri() + "/index.html", site.as_uri() + "/search.html", "#unlock:not([hidden])"
    with firefox.started(tmp_path) as driver:
        tabs = []
        for stay in (False, True):
            tabs.append(driver.new_tab(home))
            driver.wait_for(asks)
            driver.run(f"document.getElementById('passphrase').value = {PASSPHRASE!r}")
            if stay:
                driver.click("#stay")
            driver.click("#unlock button")
            driver.click("nav a[data-leads-to]")
            driver.wait_for("#filters")
        tabs.append(driver.new_tab(search + "#?q=giraffe"))
        driver.wait_for("#results a")
        assert driver.run("return localStorage.length") == 0  # each file has a storage of its own, as for users
        driver.click("#results a")
        driver.wait_until(firefox.MARKED + " === 'giraffe'")
        driver.click("#lock-again")
        for tab in reversed(tabs):
            driver.send("SwitchToWindow", handle=tab)
            driver.wait_for(asks)
        driver.send("Back")
        driver.wait_for(asks)
        driver.new_tab(home)
        driver.wait_for(asks)


def test_a_search_address_asks_first_and_the_site_can_be_locked_again(visit, address, expect):
    page = unlock(visit(address, "search.html?q=giraffe"), "not the passphrase")
    expect(page.get_by_role("alert")).to_contain_text("Wrong passphrase")
    unlock(page).locator("#results a").first.click()
    expect(page.locator("h1")).to_have_text("feed the giraffe")
    page.get_by_role("button", name="Lock", exact=True).click()
    expect(page.locator("input[type=password]")).to_be_visible()
    page.go_back()
    expect(page.locator("input[type=password]")).to_be_visible()
    assert "feed the" not in page.content()


def test_a_picture_opens_by_itself(browser, site):
    page = browser.new_page()
    page.goto(site.as_uri() + "/search.html?q=giraffe")
    unlock(page).locator("#results a").first.click()
    page.locator(".file img[src]").dispatch_event("click")
    page.wait_for_url("blob:**")
    assert page.evaluate("document.images[0].decode().then(() => true)")
    page.close()


@pytest.mark.parametrize("change", ["page", "swap", "data"])
def test_an_altered_file_gets_a_clear_message(browser, site, tmp_path, expect, change):
    copy = shutil.copytree(site, tmp_path / "site")
    for file in copy.glob("data/*") if change == "data" else [copy / "search.html"]:
        flipped = re.sub(r'((?:sealed=|Sealed\()".{20})(.)', lambda m: m[1] + "AB"[m[2] == "A"], file.read_text())
        file.write_text((copy / "index.html").read_text() if change == "swap" else flipped)
    page = browser.new_page()
    page.goto(copy.as_uri() + "/search.html?q=giraffe")
    expect(unlock(page).get_by_text("altered or damaged")).to_be_visible(timeout=20_000)
    page.close()
