import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

KEPT_VARIABLES = ("PATH", "LANG", "LC_", "TMP", "TEMP", "SYSTEMROOT", "PYTEST", "PYTHON", "COVERAGE", "CHROMIUM")
KEPT_VARIABLES += ("COMSPEC", "WINDIR", "USERNAME", "KF_RULE_CACHE_DIR")
NETWORK = {k: v for k, v in os.environ.items() if re.match(r"(?i)HF_HUB_(?!CACHE)|HF_ENDPOINT|SSL_CERT|\w+_PROXY$", k)}


@pytest.fixture(autouse=True, scope="session")
def _never_the_real_home(tmp_path_factory):
    """No test sees the developer's home, or a variable that leads to an agent's folder."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if not name.upper().startswith(KEPT_VARIABLES):
                patch.delenv(name)
        scratch = str(tmp_path_factory.mktemp("unused-home"))
        patch.setenv("HOME", scratch)
        patch.setenv("USERPROFILE", scratch)
        yield


@pytest.fixture
def machine(tmp_path):
    from tests.homes import Machine

    return Machine(tmp_path)


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    """The folder of a small real model, and what the search that fetched it and an offline one after it told."""
    from tests.site.support import Shelf, talk, user

    scratch = tmp_path_factory.mktemp("model")
    shelf = Shelf(scratch / "archive", talk("a", user("hello")))
    command = [sys.executable, "-m", "convexport", "search", "hello", "--match", "meaning", "--out", shelf.root]
    variables = os.environ | NETWORK | {"HF_HOME": str(scratch), "CONVEXPORT_MODEL": "Xenova/all-MiniLM-L6-v2"}
    told = []
    for more in ({}, {"HF_HUB_OFFLINE": "1"}):
        done = subprocess.run(command, env=variables | more, capture_output=True, encoding="utf-8")
        if "could not be downloaded" in done.stderr and not os.environ.get("PYTEST_NO_SKIPS"):
            pytest.skip("the Hugging Face hub can't be reached")
        assert done.returncode == 0, done.stderr
        told.append(done.stderr)
    return next(scratch.glob("hub/models--*/snapshots/*")), *told


@pytest.fixture
def model(downloads, monkeypatch):
    monkeypatch.setenv("CONVEXPORT_MODEL", str(downloads[0]))


@pytest.fixture(autouse=True)
def _skip_where_links_cannot_be_made(monkeypatch):
    """Windows allows them only with a privilege, and Wine reports success without making one."""
    make = Path.symlink_to

    def symlink_to(link, *arguments, **options):
        with contextlib.suppress(OSError):
            make(link, *arguments, **options)
        if not link.is_symlink() and not link.name.endswith("current"):  # pytest's own, beside each tmp_path
            pytest.skip("no symbolic links here")

    if os.name == "nt":
        monkeypatch.setattr(Path, "symlink_to", symlink_to)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "browser":
            item.add_marker("slow")
