"""The address of a git repository, in one spelling."""

import re
from functools import cache
from urllib.parse import unquote

_REMOTE = re.compile(
    r"(?:[a-z][a-z0-9+.-]*://(?:.*@)?([^/:@]+)(?::\d*)?/|(?:[^/]*@)?([^/:@]{2,}):(?!//))/*([^?#]+)", re.I
)


def normal_remote(url: str | None) -> str | None:
    """`host/owner/name`, with no credentials. None for a local path, and for an address that names nothing."""
    found = _REMOTE.match(url.strip()) if url else None
    if found and not found[0].lower().startswith("file:"):
        host = (found[1] or found[2]).lower().removeprefix("www.").removeprefix("ssh.")
        remote = f"{host}/{unquote(found[3]).strip('/').removesuffix('.git')}"
    elif url and re.fullmatch(r"[\w-]+(\.[\w-]+)+(/[\w.~-]+)+", url):
        remote = url
    else:
        return None
    return None if is_junk(remote) else remote


def is_junk(remote: str) -> bool:
    """Whether it ends in no name, as `github.com/.` does."""
    return not re.search(r"\w", remote.rpartition("/")[2])


def project_of_remote(remote: str) -> str:
    """`acme/shop` on GitHub, else `host/acme/shop`."""
    return remote.lower().removeprefix("github.com/")


def remote_of_project(name: str) -> str:
    """For a name that `project_of_remote` gave. No owner on GitHub has a dot in its name."""
    return f"github.com/{name}" if re.fullmatch("[^./]+/[^/]+", name) else name


def name_of_joined(joined: str) -> str:
    """A `joined_project` is a remote, or else the name of a project that has none."""
    return joined.removeprefix("github.com/")


@cache
def bare_name(path: str) -> str:
    """The last name of a remote or a folder, without what tells `git-sync` from `GitSync`."""
    return re.sub(r"[\W_]+", "", path.rpartition("/")[2].lower())


def owner_and_name(path: str) -> tuple[str, str]:
    """The last two names of a remote or a folder, each as `bare_name` gives it."""
    return bare_name(path.rpartition("/")[0]), bare_name(path)
