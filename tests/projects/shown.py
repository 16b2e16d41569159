"""Git commands with the output that git gives. A commit is named by its subject."""

import hashlib


def hash_of(subject):
    return hashlib.sha1(subject.encode()).hexdigest()[:7]


def push(remote, before=""):
    address = remote if ":" in remote else f"github.com:{remote}.git"
    return f"{before}git push", f"To {address}\n   1234567..89abcde  main -> main"


def commit(subject):
    return f"git commit -am '{subject}'", f"[main {hash_of(subject)}] {subject}\n 1 file changed, 1 insertion(+)"


def log(*subjects, before=""):
    return f"{before}git log --oneline -5", "\n".join(f"{hash_of(subject)} {subject}" for subject in subjects)


def projects(machine):
    """Builds, and gives each session's project."""
    machine.build()
    return {item["native_id"]: item["project"] for item in machine.items()}
