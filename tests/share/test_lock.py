"""`publish --lock`, as seen in the folder. tests/browser/test_locked.py opens it."""

import base64
import contextlib
import re
import sys
import zlib

import pytest

from exporter.cli import publish
from tests.ingest.test_leaving_out import with_picture
from tests.support import ROOT, tree

PASSPHRASE = "violet anchor mosaic tundra café"


@pytest.fixture
def built(machine, monkeypatch):
    monkeypatch.setenv("CONVEXPORT_PASSPHRASE", PASSPHRASE)
    with_picture(machine, "s1", "feed the giraffe", cwd="/home/dev/clients/wombat")
    machine.claude("s2", "count the okapis")
    machine.settings('[site]\ntitle = "Zookeeper"\n')
    machine.build()
    return machine


def lock(machine, site, status=0):
    return machine.run("publish", "--to", site, "--lock", "--images", status=status)


@pytest.mark.slow
def test_no_plain_or_merely_deflated_text_is_in_the_folder(built, tmp_path):
    built.run("publish", "--to", tmp_path / "site", "--images")  # what lay there in the open goes
    open_names = {name for name in tree(tmp_path / "site") if not name.startswith(("static/", "."))}
    lock(built, tmp_path / "site")
    found = tree(tmp_path / "site")
    assert open_names & found.keys() == {"index.html", "search.html"}
    for name, data in found.items():
        if name.startswith("static/"):
            assert any((ROOT / "themes/default" / top / name[7:]).is_file() for top in ("static", "lock"))
            continue
        assert re.fullmatch(r"(pages|data)/[0-9a-f]{32}\.(html|js)|(index|search)\.html|lock\.json|\.[a-z-]+", name)
        for text in re.findall(rb'"([A-Za-z0-9+/]{24,}={0,2})"', data):
            sealed = base64.b64decode(text)
            assert len(zlib.compress(sealed)) > len(sealed)
            data += sealed
            for start, window in ((start, window) for start in (0, 12) for window in (15, -15, 31)):
                with contextlib.suppress(zlib.error):
                    data += zlib.decompress(sealed[start:], window)
        for word in ("giraffe", "okapi", "wombat", "Zookeeper", "claude", "private picture", built.show("s1")["id"]):
            assert word.encode() not in data, name


def test_publishing_again_rewrites_only_what_changed(built, tmp_path):
    site = tmp_path / "site"
    lock(built, site)
    before = tree(site, times=True)
    lock(built, site)
    assert tree(site, times=True) == before
    built.claude("s2", "seven", start=1)
    built.build()
    lock(built, site)
    kept = [name for name, state in tree(site, times=True).items() if before.get(name) == state]
    assert "index.html" not in kept and any(n.startswith("pages/") for n in kept) and any("data/" in n for n in kept)


@pytest.mark.slow
def test_an_altered_file_is_mended_and_a_new_passphrase_leaves_nothing_of_the_old(built, tmp_path, monkeypatch):
    site = tmp_path / "site"
    lock(built, site)
    before, file = tree(site), next(site.glob("data/*"))
    file.write_bytes(file.read_bytes()[:30] + b'AAAA");')
    lock(built, site)
    assert len(file.read_bytes()) == len(before[f"data/{file.name}"])
    monkeypatch.setenv("CONVEXPORT_PASSPHRASE", PASSPHRASE + " again")
    assert "locked anew" in lock(built, site).err
    assert not [name for name in before.keys() & tree(site).keys() if name.startswith(("pages/", "data/"))]


@pytest.mark.slow
@pytest.mark.parametrize("weak", ["", "hunter2", "Password123!", "a" * 40, "passwordpasswordpassword", "12345678" * 4])
def test_a_weak_passphrase_is_refused_and_the_one_offered_is_taken(built, tmp_path, monkeypatch, weak):
    monkeypatch.setenv("CONVEXPORT_PASSPHRASE", weak)
    err = lock(built, tmp_path / "site", status=1).err
    assert "too weak" in err and not (tmp_path / "site").exists()
    if not weak:
        monkeypatch.setenv("CONVEXPORT_PASSPHRASE", err.split()[-1])
        lock(built, tmp_path / "site")


def test_the_prompt_offers_a_passphrase_and_asks_for_it_once_more(built, tmp_path, monkeypatch):
    monkeypatch.delenv("CONVEXPORT_PASSPHRASE")
    monkeypatch.setattr(sys.stdin, "isatty", lambda: False)
    assert "CONVEXPORT_PASSPHRASE" in lock(built, tmp_path / "site", status=1).err
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(publish, "getpass", lambda prompt: "")
    assert "differ" in lock(built, tmp_path / "site", status=1).err
    offers = []

    def taking_the_offer(prompt):
        offers.extend(re.findall(r"takes (\S+)\)", prompt))
        return "" if "takes" in prompt else offers[0]

    monkeypatch.setattr(publish, "getpass", taking_the_offer)
    assert "locked" in lock(built, tmp_path / "site").out


def test_a_locked_folder_is_never_published_in_the_open(built, tmp_path):
    lock(built, tmp_path / "site")
    assert "Add --lock" in built.run("publish", "--to", tmp_path / "site", status=1).err


def test_scripts_leave_a_page_only_in_the_way_that_a_lock_can_follow():
    for script in (ROOT / "themes/default/static").glob("*.js"):
        assert not re.search(r"location\.(href =|assign|replace)", script.read_text("utf-8")), script.name
