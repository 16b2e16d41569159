"""Decides whether a login or a host's name can mean nothing else, so that it may be masked wherever it stands."""

import re
from collections.abc import Iterable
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


def is_distinctive_login(name: str, full_names: Iterable[str] = ()) -> bool:
    """True for `jdoe42`, `anna.kowalski` and `annakow`. False for `entity`, `nixos`, `python3` and `pop-os`.

    A short one counts too if it is made of one of the `full_names`, as `annak` is of Anna Kowalski.
    """
    name = name.lower()
    parts = re.split(r"[-_. ]+", name)
    if len(parts) == 2 and "-" in name:
        return all(len(part) > 2 and part not in STOCK for part in parts) or any(map(is_distinctive_login, parts))
    if len(parts) > 1:
        return True
    if name.isalpha():
        is_made_of_a_name = len(name) > 3 and any(name in logins_made_of(one) for one in full_names)
        return (len(name) > _SHORT or is_made_of_a_name) and not is_word(name)
    is_a_version = name[:-1].isalpha() and is_word(name[:-1])
    return len(name) >= _SHORT and not name.isdigit() and not is_a_version


def is_distinctive_host(name: str, people: set[str]) -> bool:
    """Machines are often named after what they run, so one word counts only if it holds one of the `people`."""
    if name.isalpha():
        return is_distinctive_login(name) and any(len(one) > 3 and one.lower() in name.lower() for one in people)
    return is_distinctive_login(name)


def logins_made_of(full_name: str) -> set[str]:
    """The usual ways to join a first and a last name."""
    words = full_name.lower().split()
    first, last = words[0], words[-1]
    return {first + last, first[0] + last, first + last[0], last + first[0]}


def is_word(word: str) -> bool:
    return word.lower() in STOCK or word in _english()


@cache
def _english() -> "SpellChecker":
    from spellchecker import SpellChecker

    return SpellChecker()
