import pytest

from tests.why.support import CODE


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "shop/src").mkdir(parents=True)
    (tmp_path / "shop/src/cart.py").write_text(CODE + "by_hand = True\n")
    monkeypatch.chdir(tmp_path / "shop")
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2026-03-02T12:00:00Z")
    return tmp_path / "shop"
