"""Decides whether a login or a host's name can mean nothing else, so that it may be masked wherever it stands."""

import re
from functools import cache
from typing import TYPE_CHECKING

from exporter.redact.rule import word_set

if TYPE_CHECKING:
    from spellchecker import SpellChecker

STOCK = word_set("""
    admin administrator agent app appuser build builder claude coder codespace codex container cursor debian default
    deploy dev developer docker ec2-user gemini git gitpod guest home host jenkins jovyan localhost machine me node
    opc owner pi postgres public root runner sandbox shared test tester ubuntu user vagrant vscode work
""")
"""Accounts and machines that come with a system. They give nobody away, so they are masked only in a home folder."""

_SHORT = 5
"""Up to this length, nearly any run of letters is some program's name or an abbreviation."""


def is_distinctive_login(name: str) -> bool:
    """True for `jdoe42`, `anna.kowalski` and `annakow`. False for `entity`, `nixos`, `python3` and `pop-os`."""
    name = name.lower()
    parts = re.split(r"[-_. ]+", name)
    if len(parts) == 2 and "-" in name:
        return all(len(part) > 2 and part not in STOCK for part in parts) or any(map(is_distinctive_login, parts))
    if len(parts) > 1:
        return True
    if name.isalpha():
        return len(name) > _SHORT and not is_word(name)
    is_a_version = name[:-1].isalpha() and is_word(name[:-1])
    return len(name) >= _SHORT and not name.isdigit() and not is_a_version


def is_distinctive_host(name: str, people: set[str]) -> bool:
    """Machines are often named after what they run, so one word counts only if it holds one of the `people`."""
    if name.isalpha():
        return is_distinctive_login(name) and any(len(one) > 3 and one.lower() in name.lower() for one in people)
    return is_distinctive_login(name)


def is_word(word: str) -> bool:
    return word.lower() in STOCK or word in _english()


@cache
def _english() -> "SpellChecker":
    from spellchecker import SpellChecker

    return SpellChecker()
