import os

import pytest

KEPT_VARIABLES = ("PATH", "LANG", "LC_", "TMP", "TEMP", "SYSTEMROOT", "PYTEST", "PYTHON", "COVERAGE", "CHROMIUM")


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
