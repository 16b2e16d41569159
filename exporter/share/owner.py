"""Learns whose archive it is: the homes, logins, hosts, git names and e-mail addresses that the mask hides.

History comes from other machines too, so the conversations are asked as well as this machine.
"""

import getpass
import os
import re
import socket
import subprocess
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from exporter import parallel
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.redact.rule import word_set
from exporter.share.clues import Clues, Identity, clues_in
from exporter.share.distinctive import STOCK, logins_made_of

SLASH = r"(?:\\{0,2}/|\\{1,8}|%(?:25)?(?i:2F|5C))"
_DRIVE = r"(?:[A-Za-z](?::|%(?:25)?3[Aa])|(?:/mnt|/cygdrive)?/[a-z](?=/))"
HOMES = rf"(?:{_DRIVE}{SLASH}(?i:Users)|(?:/System/Volumes/Data)?{SLASH}Users|(?:/var|/usr)?{SLASH}home){SLASH}"
USUAL_HOME = re.compile(rf"/?{HOMES}(?!Shared\b|Public\b)([^/\\]+)")
_PLACEHOLDERS = word_set("actions bot convexport name noreply test unknown user you your")
"""A word of these marks an identity that a test, a manual or a program uses."""


class Owner(Struct):
    homes: set[str] = set()
    logins: set[str] = set()
    hosts: set[str] = set()
    names: set[str] = set()
    """Git names of several words. One of a single word counts as a login."""
    addresses: set[str] = set()
    branches: set[str] = set()
    doubtful: set[str] = set()
    """In lower case, names that may be a program's, whatever they look like."""

    @property
    def people(self) -> set[str]:
        """In lower case, the personal logins and each word of the names."""
        words = {word for name in self.names for word in name.split()}
        return {name.lower() for name in self.logins | words} - STOCK


def owner_of(archive: ArchiveFolder, entries: Collection[Entry]) -> Owner:
    machines = {folder.name for folder in archive.root.glob("manifest/*/")}
    owner = Owner(hosts={*machines, archive.settings.machine, socket.gethostname().partition(".")[0]} - {""})
    owner.homes = {home for home in (str(Path.home()), *map(_home_of, entries)) if len(home) > 3}
    owner.logins = {found[1] for found in map(USUAL_HOME.match, owner.homes) if found}
    with suppress(KeyError, OSError, ImportError):  # the last on Windows, with no USERNAME
        owner.logins.add(getpass.getuser())
    owner.branches = {entry.git_branch for entry in entries if entry.git_branch}
    sure = set(owner.logins)
    for identity in _configured({str(archive.root), *(entry.root for entry in entries if entry.root)}):
        _add(owner, identity)
    found = list(parallel.run(clues_in, archive, list(entries), parallel.cores()))
    _add_identities(owner, found)
    # A git name of one word is often a program's, as in a workflow that commits.
    owner.doubtful = {name.lower() for name in owner.logins - sure if not re.search(r"\d", name)}
    _add_hosts(owner, found)
    commands = {command for clues in found for command in clues.commands}
    owner.doubtful |= commands | {command.partition("-")[0] for command in commands}  # `ansible` of `ansible-playbook`
    return owner


def _home_of(entry: Entry) -> str:
    cwd, project = entry.cwd or "", entry.own_project
    if found := USUAL_HOME.match(cwd):
        return found[0]
    if cwd == "/root" or cwd.startswith("/root/"):
        return "/root"
    if not entry.git_remote and cwd.replace("\\", "/").endswith(f"/{project}"):  # named relative to its home
        return cwd[: -len(project) - 1]
    return ""


def _configured(folders: set[str]) -> list[Identity]:
    """What git on this machine has for each folder that exists, since a repository can have its own identity."""
    found = [Identity(os.environ.get("GIT_AUTHOR_NAME", ""), os.environ.get("GIT_AUTHOR_EMAIL", ""))]
    for folder in filter(os.path.isdir, folders):
        command = ["git", "-C", folder, "config", "--get-regexp", r"^(user|author|committer)\.(name|email)$"]
        with suppress(OSError):  # git is not installed
            for line in subprocess.run(command, capture_output=True).stdout.decode(errors="replace").splitlines():
                key, _, value = line.partition(" ")
                found.append(Identity(value, "") if key.endswith(".name") else Identity("", value))
    return found


def _add_identities(owner: Owner, found: list[Clues]) -> None:
    """Adds those that are plainly the owner's, then each author who shares a login, a name or an address with them."""
    for identity in {one for clues in found for one in clues.own if not _is_placeholder(one)}:
        _add(owner, identity)
    authors = {one for clues in found for one in clues.authors if not _is_placeholder(one)}
    while own := {one for one in authors if _is_owner(one, owner)}:
        authors -= own
        for identity in own:
            _add(owner, identity)


def _add(owner: Owner, identity: Identity) -> None:
    if name := identity.name.strip():
        (owner.names if " " in name else owner.logins).add(name)
    if "@" in identity.address:
        owner.addresses.add(identity.address.lower())


def _is_placeholder(identity: Identity) -> bool:
    mailbox, _, domain = identity.address.lower().partition("@")
    words = re.findall(r"\w+", f"{identity.name.lower()} {mailbox}")
    return not _PLACEHOLDERS.isdisjoint(words) or domain.endswith((".invalid", "localhost")) or domain == "local"


def _is_owner(author: Identity, owner: Owner) -> bool:
    if author.name in owner.names or author.address.lower() in owner.addresses:
        return True
    words, mailbox = author.name.lower().split(), author.address.lower().partition("@")[0]
    usual = {words[-1], *logins_made_of(author.name)}
    logins = {login.lower() for login in owner.logins} - STOCK
    letters = [re.findall(r"[^\W\d_]+", login) for login in logins]
    return mailbox in logins or any(words[0] in parts or "".join(parts) in usual for parts in letters)


def _add_hosts(owner: Owner, found: list[Clues]) -> None:
    """Adds the login and host of each shell prompt, and each other machine that goes with the owner's login or name."""
    for login, host in {prompt for clues in found for prompt in clues.prompts}:
        owner.logins.add(login)
        owner.hosts.add(host)
    people = owner.people
    for login, host in {machine for clues in found for machine in clues.machines}:
        words = {form for word in host.lower().split("-") for form in (word, word.removesuffix("s"))}
        if login.lower() in people or words & people:
            owner.hosts.add(host)
